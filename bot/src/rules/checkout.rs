//! Reads from the start of a log which code the job checked out.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::{Sha, Tested};

/// The lines of Actions, of Git and of Jenkins that tell.
static LINE: LazyLock<Regex> = LazyLock::new(|| {
    let lines = [
        r"(?<step>##\[group\]Run )",
        r"(?:Syncing repository|  repository): (?<repository>\S+)",
        r"Cloning into '(?<clone>[^'\n]+)'",
        r"From (?<remote>\S+/\S+)|(?<submodule>Submodule path ')",
        r"(?:HEAD is now at|Checking out Revision) (?<at>HASH)(?: Merge (?<head>HASH) into (?<base>HASH))?",
        r"Merging \S+ commit (?<jenkins_base>HASH) into PR head commit (?<jenkins_head>HASH)",
        r"log -1 --format='?%H'?\s+(?:\S+Z )?'?(?<tested>HASH)",
        // A script's change of code, which names no commit.
        r"(?:Switched to [a-z ]*|Reset )branch '|refs/pull/\d+/\w+ +-> ",
        r"Merge made by |Updating HASH\.\.HASH|Successfully rebased ",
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

    let mut seen = Checkouts::default();
    let mut announced: Option<(&str, Tested)> = None;
    for line in LINE.captures_iter(&log) {
        let part = |name| line.name(name).map(|it| it.as_str());
        if part("step").is_some() {
            seen.start_step();
        } else if let Some(named) = part("repository") {
            seen.is_of_another_repository = !is_same_or_fork(named, repository);
        } else if let Some(folder) = part("clone") {
            // In a job without a checkout, any clone may be this repository's.
            seen.is_in_another_clone = !seen.own.is_empty() && !is_same_or_fork(folder, repository);
        } else if let Some(remote) = part("remote") {
            seen.is_in_another_clone &= !is_same_or_fork(remote, repository);
        } else if part("submodule").is_some() {
            seen.is_in_another_clone = false;
        } else if let Some(hash) = part("tested") {
            seen.finish(match announced.take() {
                _ if is_commit(hash) => Tested::Commit,
                Some((at, merge @ Tested::Merge { .. })) if hash.starts_with(at) => merge,
                _ => Tested::OtherCode,
            });
        } else if let Some(at) = part("at") {
            let merged = part("base").filter(|_| part("head").is_some_and(is_commit));
            match merged.map_or(is_commit(at).then_some(Tested::Commit), merge) {
                Some(tested) => announced = Some((at, tested)),
                None => seen.note_move(),
            }
        } else if let Some(base) = part("jenkins_base") {
            let merged = merge(base).filter(|_| part("jenkins_head").is_some_and(is_commit));
            seen.own.extend(merged);
        } else {
            seen.note_move();
        }
    }
    seen.tested(announced.map(|(_, tested)| tested))
}

/// What a log has shown of its checkouts so far.
#[derive(Default)]
struct Checkouts {
    /// The finished checkouts of this repository, and the steps that moved on from them.
    own: Vec<Tested>,
    has_others: bool,
    /// Only Actions marks its steps, and only there can a script's Git be told from the runner's.
    has_steps: bool,
    /// Git has moved to other code, and no finished checkout has said where.
    has_moved: bool,
    is_of_another_repository: bool,
    is_in_another_clone: bool,
}

impl Checkouts {
    /// Each step starts in the workspace again.
    fn start_step(&mut self) {
        // A merge still names the base that the code has at least.
        if self.has_moved && self.own.last() == Some(&Tested::Commit) {
            self.own.push(Tested::OtherCode);
        }
        self.has_steps = true;
        self.is_of_another_repository = false;
        self.is_in_another_clone = false;
    }

    fn note_move(&mut self) {
        self.has_moved |=
            self.has_steps && !self.is_of_another_repository && !self.is_in_another_clone;
    }

    fn finish(&mut self, tested: Tested) {
        if self.is_of_another_repository && tested == Tested::OtherCode {
            self.has_others = true;
        } else {
            self.own.push(tested);
            self.has_moved = false;
        }
    }

    fn tested(mut self, announced: Option<Tested>) -> Option<Tested> {
        self.start_step();
        self.own.dedup();
        match self.own.as_slice() {
            [] if self.has_others => Some(Tested::OtherCode),
            [] => announced.or(self.has_moved.then_some(Tested::OtherCode)),
            [only] => Some(only.clone()),
            // A job with several checkouts may have tested any of them.
            several => several
                .contains(&Tested::OtherCode)
                .then_some(Tested::OtherCode),
        }
    }
}

fn is_same_or_fork(one: &str, other: &str) -> bool {
    let name = |full: &str| {
        let last = full.trim_end_matches(".git").rsplit('/').next();
        last.map(str::to_lowercase)
    };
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

    const STEP: &str = "##[group]Run ./ci/step.sh\n";
    const MOVES: [&str; 8] = [
        "Switched to and reset branch 'topic'\n",
        "Reset branch 'master'\n",
        "Updating aaaaaaa..ccccccc\nFast-forward\n",
        " * [new ref]         refs/pull/12/head -> topic\n",
        " * branch            refs/pull/12/head -> FETCH_HEAD\n",
        "Switched to a new branch 'topic'\n",
        "HEAD is now at ccccccc Release 1.0\n",
        "Merge made by the 'ort' strategy.\n",
    ];

    #[test]
    fn a_script_that_moves_on_from_the_checkout_tests_other_code() {
        let own = git_log("a");
        let tools = format!("{STEP}  repository: acme/tools\n{}", git_log("d"));
        let clone = "Cloning into 'deps/fmt'...\n";
        let fetch = "From https://github.com/acme/widgets.git\n";
        let submodule = "Submodule path 'deps/fmt': checked out 'ddddddd'\n";
        for moves in MOVES {
            for lines in [
                [STEP, &own, STEP, clone, fetch, moves],
                [STEP, &own, STEP, clone, submodule, moves],
                [STEP, &own, STEP, moves, "", ""],
                [STEP, &own, &tools, STEP, moves, ""],
                [STEP, &own, STEP, moves, &tools, ""],
                [STEP, &own, STEP, moves, STEP, &own],
                [STEP, "Cloning into 'src'...\n", moves, "", "", ""],
            ] {
                assert_eq!(stated(&lines), Some(Tested::OtherCode), "{lines:?}");
            }
        }
    }

    #[test]
    fn a_move_before_the_checkout_or_in_another_repository_is_harmless() {
        let own = git_log("a");
        for moves in MOVES {
            for lines in [
                [STEP, moves, STEP, moves, &own],
                [&own, STEP, moves, &own, STEP],
                [&own, STEP, "Cloning into 'deps/fmt'...\n", moves, STEP],
                [&own, STEP, "  repository: acme/tools\n", moves, STEP],
            ] {
                assert_eq!(stated(&lines), Some(Tested::Commit), "{lines:?}");
            }
        }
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
