//! Reads from the start of a log whether the job built a commit or a merge of it.

use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::model::{Sha, Tested};

/// As `actions/checkout` and Jenkins' GitHub Branch Source print it.
static MERGES: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    [
        pattern(r"Merge (?<head>[0-9a-f]{40}) into (?<base>[0-9a-f]{40})"),
        pattern(
            r"Merging \S+ commit (?<base>[0-9a-f]{40}) into PR head commit (?<head>[0-9a-f]{40})",
        ),
    ]
});
static CHECKOUT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:HEAD is now at|Checking out Revision) (?<head>[0-9a-f]{7,40})"));

fn pattern(text: &str) -> Regex {
    Regex::new(&format!("(?-u){text}")).expect("the pattern is valid")
}

pub fn stated_checkout(opening: &[u8], commit: &Sha) -> Option<Tested> {
    let is_the_commit =
        |found: &regex::bytes::Captures| commit.as_str().as_bytes().starts_with(&found["head"]);
    match MERGES
        .iter()
        .find_map(|merge| merge.captures_iter(opening).find(is_the_commit))
    {
        Some(merge) => Some(Tested::Merge {
            base: str::from_utf8(&merge["base"]).ok()?.parse().ok()?,
        }),
        None => CHECKOUT
            .captures_iter(opening)
            .find(is_the_commit)
            .map(|_| Tested::Commit),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_lines_about_the_jobs_own_commit_count() {
        let (head, base) = ("a".repeat(40), "b".repeat(40));
        let stated = |log: String| stated_checkout(log.as_bytes(), &head.parse().unwrap());
        let merge = Some(Tested::Merge {
            base: base.parse().unwrap(),
        });

        assert_eq!(
            stated(format!("HEAD is now at ccccccc Merge {head} into {base}")),
            merge
        );
        assert_eq!(
            stated(format!(
                "Checking out Revision {head}\nMerging origin/main commit {base} into PR head commit {head}"
            )),
            merge
        );
        assert_eq!(
            stated("HEAD is now at aaaaaaa Add a cache".to_owned()),
            Some(Tested::Commit)
        );
        assert_eq!(
            stated(format!("HEAD is now at ccccccc Merge {base} into {head}")),
            None
        );
    }
}
