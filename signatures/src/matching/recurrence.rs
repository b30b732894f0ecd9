//! Whether a crash that is being hunted has shown again.

use super::{Catalog, kinds};
use crate::{Evidence, Fingerprint, Kind, formats::signal_of, test_names};

impl Fingerprint {
    /// Whether `other` may be this crash again. Unlike for [`agree`](crate::agree), doubt counts as
    /// yes: a hunt that misses its crash would prove a false fix.
    pub fn may_recur_as(&self, other: &Fingerprint) -> bool {
        let mut catalog = Catalog::default();
        let mut signature = |it: &Fingerprint| catalog.file(it.clone()).signature;
        // The stack of a corrupted heap shows only the victim.
        let is_placed = |it: &Fingerprint| {
            it.evidence() == Evidence::Stack && it.kind() != Kind::HeapCorruption
        };
        let dies_alike = || match self.case().zip(other.case()) {
            Some((ours, theirs)) => {
                test_names::same(ours, theirs) && kinds::may_be_one_bug(self, other)
            }
            None => {
                signal_of(self.kind()) == signal_of(other.kind())
                    && kinds::may_be_one_bug(self, other)
            }
        };
        signature(self) == signature(other)
            || !(is_placed(self) && is_placed(other)) && dies_alike()
    }
}

#[cfg(test)]
mod tests {
    use crate::{Findings, Rules};

    fn recurs(sought: &str, found: &str) -> bool {
        let rules = Rules::default();
        let [sought, found] = [sought, found]
            .map(|log| Findings::in_text(log, &rules).crashes[0].fingerprint(&rules));
        sought.may_recur_as(&found)
    }

    fn segfault_in(function: &str) -> String {
        format!(
            "alibi-run: process 8 (shop) died of SIGSEGV\n  #0 0x55d0c0a011a9 in {function} at a.c:8\n"
        )
    }

    #[test]
    fn two_stacks_must_match() {
        assert!(recurs(
            &segfault_in("cart_total"),
            &segfault_in("cart_total")
        ));
        assert!(!recurs(
            &segfault_in("cart_total"),
            &segfault_in("till_open")
        ));
    }

    #[test]
    fn without_a_stack_it_is_enough_that_signal_and_case_do_not_differ() {
        let found = format!("[ RUN      ] Cart.Totals\n{}", segfault_in("cart_total"));
        assert!(recurs("Segmentation fault", &found));
        assert!(recurs(
            "[ RUN      ] Cart.Totals\nSegmentation fault",
            &found
        ));
        assert!(!recurs(
            "[ RUN      ] Cart.Adds\nSegmentation fault",
            &found
        ));
        assert!(!recurs("free(): invalid pointer", &found));
    }
}
