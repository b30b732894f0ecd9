//! Reads from the start of a log which code the job checked out.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::{Sha, Tested};

/// The lines of `actions/checkout` and of Jenkins that tell.
static LINE: LazyLock<Regex> = LazyLock::new(|| {
    let lines = [
        r"(?:Syncing repository|  repository): (?<repository>\S+)",
        r"(?:HEAD is now at|Checking out Revision) (?<at>HASH)(?: Merge (?<head>HASH) into (?<base>HASH))?",
        r"Merging \S+ commit (?<jenkins_base>HASH) into PR head commit (?<jenkins_head>HASH)",
        r"log -1 --format='?%H'?\s+(?:\S+Z )?'?(?<tested>HASH)",
        r"\[new ref\] +refs/pull/\d+/",
    ];
    let pattern = lines.join("|").replace("HASH", "[0-9a-f]{7,64}");
    Regex::new(&pattern).expect("the pattern is valid")
});

/// What a job of `repository` that reported on `commit` tested, if its log says.
///
/// A runner that keeps its workspace first prints the previous job's `HEAD is now at`. So the hash
/// after `git log -1` decides, and without one the last line about the commit.
pub fn stated_checkout(opening: &[u8], repository: &str, commit: &Sha) -> Option<Tested> {
    let is_commit = |hash: &str| commit.as_str().starts_with(hash);
    let merge = |base: &str| base.parse().ok().map(|base| Tested::Merge { base });
    let log = String::from_utf8_lossy(opening);

    // Each finished checkout, with whether it is of this repository.
    let mut checkouts = Vec::new();
    let mut is_own = true;
    let mut announced: Option<(&str, Tested)> = None;
    for line in LINE.captures_iter(&log) {
        let part = |name| line.name(name).map(|it| it.as_str());
        if let Some(named) = part("repository") {
            is_own = is_same_or_fork(named, repository);
        } else if let Some(hash) = part("tested") {
            let tested = match announced.take() {
                _ if is_commit(hash) => Tested::Commit,
                Some((at, merge @ Tested::Merge { .. })) if hash.starts_with(at) => merge,
                _ => Tested::OtherCode,
            };
            checkouts.push((is_own || tested != Tested::OtherCode, tested));
        } else if let Some(at) = part("at") {
            let merged = part("base").filter(|_| part("head").is_some_and(is_commit));
            let tested = merged.map_or(is_commit(at).then_some(Tested::Commit), merge);
            announced = tested.map(|tested| (at, tested)).or(announced);
        } else if let Some(base) = part("jenkins_base") {
            let merged = merge(base).filter(|_| part("jenkins_head").is_some_and(is_commit));
            checkouts.extend(merged.map(|merged| (true, merged)));
        } else if checkouts.last() == Some(&(true, Tested::Commit)) {
            // A script that goes on with `gh pr checkout` shows only its fetch.
            checkouts.push((true, Tested::OtherCode));
        }
    }
    if checkouts.is_empty() {
        return announced.map(|(_, tested)| tested);
    }
    checkouts.retain(|(is_own, _)| *is_own);
    checkouts.dedup();
    // A job with several checkouts may have tested any of them.
    let are_all_of_the_commit = checkouts.iter().all(|(_, it)| *it != Tested::OtherCode);
    match checkouts.as_slice() {
        [(_, only)] => Some(only.clone()),
        [_, ..] if are_all_of_the_commit => None,
        _ => Some(Tested::OtherCode),
    }
}

fn is_same_or_fork(one: &str, other: &str) -> bool {
    let name = |full: &str| full.rsplit('/').next().map(str::to_lowercase);
    name(one) == name(other)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hash(digit: &str) -> String {
        digit.repeat(40)
    }

    /// For a job that reported on commit `a`.
    fn stated(lines: &[&str]) -> Option<Tested> {
        let log: String = (lines.concat().lines())
            .map(|line| format!("2030-06-15T12:00:00.0000000Z {line}\r\n"))
            .collect();
        stated_checkout(log.as_bytes(), "acme/widgets", &hash("a").parse().unwrap())
    }

    fn merge_line(at: &str, head: &str, base: &str) -> String {
        let (at, head, base) = (at.repeat(7), hash(head), hash(base));
        format!("HEAD is now at {at} Merge {head} into {base}\n")
    }

    fn git_log(digit: &str) -> String {
        let hash = hash(digit);
        format!("[command]/usr/bin/git log -1 --format=%H\n{hash}\n")
    }

    fn merged_with(base: &str) -> Option<Tested> {
        let base = hash(base).parse().unwrap();
        Some(Tested::Merge { base })
    }

    #[test]
    fn the_hash_after_git_log_is_what_was_tested() {
        assert_eq!(stated(&[&git_log("a")]), Some(Tested::Commit));
        assert_eq!(stated(&[&git_log("c")]), Some(Tested::OtherCode));
        let quoted = format!("git log -1 --format='%H'\n'{}'\n", hash("c"));
        assert_eq!(stated(&[&quoted]), Some(Tested::OtherCode));
        let into_ours = merge_line("c", "b", "a");
        assert_eq!(
            stated(&[&into_ours, &git_log("c")]),
            Some(Tested::OtherCode)
        );
        assert_eq!(stated(&["make check\n"]), None);
    }

    #[test]
    fn the_previous_jobs_merge_in_a_kept_workspace_does_not_count() {
        let (previous, present) = (merge_line("d", "a", "e"), merge_line("c", "a", "b"));
        assert_eq!(
            stated(&[&previous, &present, &git_log("c")]),
            merged_with("b")
        );
        assert_eq!(stated(&[&previous, &present]), merged_with("b"));
        assert_eq!(stated(&[&previous, &git_log("a")]), Some(Tested::Commit));
        assert_eq!(stated(&[&previous, &git_log("c")]), Some(Tested::OtherCode));
    }

    #[test]
    fn a_second_checkout_counts_if_it_is_of_this_repository_or_a_fork() {
        let then = |repository| {
            let syncing = format!("Syncing repository: {repository}\n");
            stated(&[&git_log("a"), &syncing, &git_log("c")])
        };
        assert_eq!(then("acme/tools"), Some(Tested::Commit));
        assert_eq!(then("acme/widgets"), Some(Tested::OtherCode));
        assert_eq!(then("author-a/widgets"), Some(Tested::OtherCode));
        let tools_alone = ["Syncing repository: acme/tools\n", &git_log("c")];
        assert_eq!(stated(&tools_alone), Some(Tested::OtherCode));
    }

    #[test]
    fn a_tests_output_cannot_name_another_base() {
        let (real, forged) = (merge_line("c", "a", "b"), merge_line("d", "a", "e"));
        assert_eq!(
            stated(&[&real, &git_log("c"), &forged, &git_log("d")]),
            None
        );
    }

    #[test]
    fn a_script_that_fetches_a_pull_request_afterwards_tests_that() {
        let fetch = " * [new ref]         refs/pull/12/head -> topic\n";
        assert_eq!(stated(&[&git_log("a"), fetch]), Some(Tested::OtherCode));
        assert_eq!(stated(&[fetch, &git_log("a")]), Some(Tested::Commit));
    }

    #[test]
    fn jenkins_says_what_it_merged() {
        let (head, base) = (hash("a"), hash("b"));
        let checkout = format!("Checking out Revision {head}\n");
        let merging = format!("Merging origin/main commit {base} into PR head commit {head}\n");
        assert_eq!(stated(&[&checkout]), Some(Tested::Commit));
        assert_eq!(stated(&[&checkout, &merging]), merged_with("b"));
        assert_eq!(stated(&[&merging, &checkout]), merged_with("b"));
    }
}
