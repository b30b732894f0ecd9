//! People's issues whose titles name a crash's test or function. They may be about the same bug.

use alibi_signatures::Fingerprint;

use crate::model::IssueNumber;

const MOST_NAMESAKES: usize = 5;
/// A shorter name is as likely an ordinary word, or another function's.
const SHORTEST_NAME: usize = 8;

/// The newest few among `titles`, which are oldest first.
pub fn namesakes(crash: &Fingerprint, titles: &[(IssueNumber, String)]) -> Vec<IssueNumber> {
    let names = crash.test().into_iter().chain(crash.culprit());
    let names: Vec<_> = names.flat_map(spellings).collect();
    let naming =
        (titles.iter().rev()).filter(|(_, title)| names.iter().any(|it| names_it(title, it)));
    naming
        .take(MOST_NAMESAKES)
        .map(|(number, _)| *number)
        .collect()
}

/// The ends of a qualified name that people would write, without a test's parameters: `b::C` and
/// `a::b::C`, and `C` alone if it is plainly a name in code.
fn spellings(name: &str) -> impl Iterator<Item = &str> {
    let name = name.split('[').next().unwrap_or(name);
    let name = name
        .trim_end_matches(|it: char| it.is_ascii_digit())
        .strip_suffix('/')
        .unwrap_or(name);
    let starts = name.match_indices([':', '.', '/']).map(|(at, _)| at + 1);
    let ends = std::iter::once(0)
        .chain(starts)
        .map(move |start| &name[start..]);
    ends.filter(|it| it.len() >= SHORTEST_NAME && !it.starts_with(':') && looks_like_code(it))
}

fn looks_like_code(name: &str) -> bool {
    let mut pairs = name.chars().zip(name.chars().skip(1));
    name.contains(['_', ':', '.', ' '])
        || pairs.any(|(one, next)| one.is_lowercase() && next.is_uppercase())
}

fn names_it(title: &str, name: &str) -> bool {
    let goes_on = |it: char| it.is_alphanumeric() || it == '_';
    title.match_indices(name).any(|(start, _)| {
        !title[..start].ends_with(goes_on) && !title[start + name.len()..].starts_with(goes_on)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_named(name: &str, title: &str) -> bool {
        spellings(name).any(|it| names_it(title, it))
    }

    #[test]
    fn a_title_may_leave_out_the_scope_and_the_parameters() {
        assert!(is_named(
            "LedgerTest.Flushes",
            "[CI] LedgerTest.Flushes crashes"
        ));
        assert!(is_named(
            "Sizes/CartTest.Empties/12",
            "CartTest.Empties is flaky"
        ));
        assert!(is_named(
            "test/ops.py::TestOps::test_conv2d[cpu]",
            "DISABLED test_conv2d (TestOps)"
        ));
        assert!(is_named("shop::Cart::Clear", "Segfault in Cart::Clear()"));
        assert!(is_named("shop::LoadCoupons", "`LoadCoupons` leaks"));
    }

    #[test]
    fn an_ordinary_word_or_a_longer_name_is_no_match() {
        assert!(!is_named(
            "shop::Cart::Initialize",
            "Initialize the cart lazily"
        ));
        assert!(!is_named("test_conv2d", "test_conv2d_transpose fails"));
        assert!(!is_named("main", "Crash in main"));
    }
}
