//! Whether a crash is specific: whether it identifies one bug. Only such a crash adopts an issue or
//! opens one from pull requests. An excuse takes more: see `agreement`.

use std::collections::BTreeSet;

use alibi_signatures::{Evidence, Fingerprint, FingerprintId};

/// Whether a crash identifies one bug. A bare message does not. Nor does an ambiguous test: one
/// that has met several bugs.
pub fn is_specific(fingerprint: &Fingerprint, is_ambiguous: bool) -> bool {
    fingerprint.evidence() != Evidence::Message && !is_ambiguous
}

/// Whether a crash is specific, unless matching finds it ambiguous.
pub fn may_be_specific(fingerprint: &Fingerprint) -> bool {
    is_specific(fingerprint, false)
}

/// The fingerprints that are ambiguous today. A test can meet its second bug at any time, so what
/// was stored as specific is checked against these before it is used.
#[derive(Debug, Default)]
pub struct Ambiguous(pub BTreeSet<FingerprintId>);

impl Ambiguous {
    pub fn is_still_specific(&self, id: FingerprintId, was_specific: bool) -> bool {
        was_specific && !self.0.contains(&id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::examples::{BARE_MESSAGE, WITH_STACK, fingerprint};

    #[test]
    fn a_stack_or_an_unambiguous_test_is_specific_and_a_message_never() {
        let in_test = fingerprint("[ RUN      ] Cache.Evicts\nfree(): invalid pointer\nAborted\n");
        assert_eq!(in_test.evidence(), Evidence::Test);
        assert!(is_specific(&in_test, false));
        assert!(!is_specific(&in_test, true));
        assert!(may_be_specific(&fingerprint(WITH_STACK)));
        assert!(!may_be_specific(&fingerprint(BARE_MESSAGE)));
    }

    #[test]
    fn a_stored_crash_can_stop_being_specific_but_never_start() {
        let ambiguous = Ambiguous([FingerprintId(1)].into());
        assert!(!ambiguous.is_still_specific(FingerprintId(1), true));
        assert!(ambiguous.is_still_specific(FingerprintId(2), true));
        assert!(!ambiguous.is_still_specific(FingerprintId(2), false));
    }
}
