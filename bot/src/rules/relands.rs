//! Whether a pull request brings back a reverted change or ports a suspect, which may be what crashed elsewhere.

use jiff::Timestamp;

use crate::model::{Day, Pull, Revert, Signature, github};
use crate::rules::{EVIDENCE_WINDOW, holds_title, reverted_title};

/// From when a revert is recent. It is a whole day, so that GitHub can answer "not modified".
pub fn reverts_count_from(now: Timestamp) -> Timestamp {
    Day::of(now - EVIDENCE_WINDOW).start()
}

/// The title of a recently reverted commit that the pull request brings back. The base's `latest`
/// commits are read too, since a revert's own webhook may still be on its way.
pub fn relanded_title<'a>(
    pull: &Pull,
    stored: &'a [Revert],
    latest: &'a [github::Commit],
    now: Timestamp,
) -> Option<&'a str> {
    let stored = stored.iter().filter(|it| it.at > reverts_count_from(now));
    let latest = latest.iter().filter_map(|it| reverted_title(&it.message));
    let mut reverted = stored.map(|it| it.title.as_str()).chain(latest);
    reverted.find(|title| relands(pull, title))
}

/// Whether the pull request's title, or that of one of its commits, holds the reverted one.
pub fn relands(pull: &Pull, reverted: &str) -> bool {
    pull.titles().any(|title| holds_title(title, reverted))
}

/// Whether the pull request takes a suspect of the crash to another branch: it picks such a commit,
/// or has the title of one of the `suspects`.
pub fn ports_a_suspect(pull: &Pull, signature: &Signature, suspects: &[Pull]) -> bool {
    let others = || suspects.iter().filter(|it| it.base != pull.base);
    let merges = others().filter_map(|it| it.merge.as_ref());
    let mut commits: Vec<_> = merges
        .map(|it| &it.commit)
        .chain(others().map(|it| &it.head))
        .collect();
    commits.extend(signature.suspects.as_ref().map(|it| &it.first_crash));
    (pull.cherry_picks.iter()).any(|it| commits.contains(&&it.original))
        || others().any(|it| relands(pull, &it.title))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::examples::{commit, days_ago, now, pull};

    fn revert(title: &str, age_in_days: i64) -> Revert {
        Revert {
            title: title.to_owned(),
            at: days_ago(age_in_days),
        }
    }

    #[test]
    fn only_a_recent_revert_of_this_change_counts() {
        let is_reland = |revert| relanded_title(&pull(), &[revert], &[], now()).is_some();
        assert!(is_reland(revert("Add a cache", 30)));
        assert!(!is_reland(revert("Add a cache", 31)));
        assert!(!is_reland(revert("Add a lock", 1)));
    }

    #[test]
    fn a_revert_that_the_ledger_has_not_heard_of_counts() {
        let latest = [
            commit(2, "Tidy up"),
            commit(3, "Revert \"Add a cache (#1)\" (#2)"),
        ];
        assert_eq!(
            relanded_title(&pull(), &[], &latest, now()),
            Some("Add a cache")
        );
    }

    #[test]
    fn a_new_title_does_not_hide_the_old_commit() {
        let renamed = Pull {
            title: "Second try".to_owned(),
            ..pull()
        };
        assert!(relands(&renamed, "Add a cache"));
        assert!(!relands(&renamed, "Add a lock"));
    }
}
