//! What really happened in a history, and what Alibi must have said about it.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use super::crashes::{Crash, SIMULATED_BUGS, bug_of};
use super::oracle::{Accused, Knows};
use crate::prelude::*;

#[derive(Default)]
pub struct Truth {
    /// In the order of their ends.
    pub job_runs: Vec<JobRun>,
    /// The issues in which a person pasted a crash.
    pub reports: BTreeMap<Number, Bug>,
    /// The bugs whose issue a person has ever closed.
    pub closed: BTreeSet<Bug>,
    pub fixes: Vec<Fix>,
    /// The pairs that a maintainer asked to have merged.
    pub merged: Vec<[Bug; 2]>,
    /// The pull requests that change the file of the two bugs that are alike.
    pub changing_the_ledger: BTreeSet<Number>,
    pub commands: Vec<CommentId>,
    pub asked_to_open: usize,
}

/// One attempt of one job.
pub struct JobRun {
    pub on: Trigger,
    /// The commit that it reported on.
    pub commit: Sha,
    pub tested: Checkout,
    pub job: String,
    /// The end of the link to it.
    pub link: String,
    pub began: Timestamp,
    /// Of this attempt.
    pub started: Timestamp,
    pub ended: Timestamp,
    pub crash: Option<Crash>,
}

/// A closing of a bug's issue as completed.
pub struct Fix {
    pub bug: Bug,
    pub commit: Sha,
    pub at: Timestamp,
}

impl Fix {
    pub fn is_in(&self, repo: &Repo, code: &Checkout) -> bool {
        let mut parts = code.merged_with.iter().chain([&code.commit]);
        parts.any(|part| repo.git.contains(part, &self.commit))
    }
}

impl Truth {
    /// Holds once the faults have ended and Alibi has caught up.
    pub async fn assert_all_is_told_once(&self, bot: &TestBot) {
        let crashes = self.job_runs.iter().filter(|it| it.crash.is_some());
        assert_eq!(bot.sightings().await, crashes.count(), "sightings");
        assert_eq!(bot.exhausted_jobs().await, 0, "exhausted jobs");
        for bug in SIMULATED_BUGS {
            self.assert_one_issue(bot, bug);
        }
        for pull in pulls(bot).iter().filter(|pull| pull.is_open()) {
            self.assert_current_verdicts(bot, pull);
        }
        self.assert_commands_answered(bot);
        // Alibi deletes a spare comment, and the pointer on an issue that has come to track the crash.
        let deleted = bot.with_repo(|repo| repo.deleted_comments.clone());
        let mut threads = BTreeSet::new();
        for (thread, comment) in deleted.iter().filter(|(_, it)| it.author == BOT) {
            let is_pointer = comment.body.starts_with("<!-- alibi:pointer -->");
            assert!(
                is_pointer && threads.insert(thread),
                "a comment was posted twice"
            );
        }
    }

    fn assert_one_issue(&self, bot: &TestBot, bug: Bug) {
        let issues = issues_for(bot, bug);
        // Only `/alibi open` may replace an issue, and only one that was deleted.
        let replaced = &issues[..issues.len().saturating_sub(1)];
        let is_deleted = |issue: &Number| matches!(bot.thread(*issue).fate, Fate::Deleted);
        assert!(
            replaced.len() <= self.asked_to_open && replaced.iter().all(is_deleted),
            "{} has the issues {issues:?}",
            bug.area
        );
        let is_reported = self.reports.values().any(|&reported| reported == bug);
        let is_on_trunk =
            |run: &JobRun| run.on == TRUNK.into() && run.crash.is_some_and(|it| it.bug == bug);
        if bug == PARSER && self.job_runs.iter().any(is_on_trunk) && !is_reported {
            let is_listed = |issue| bot.text(issue).contains(bug.culprit());
            let is_tracked = !issues.is_empty() || bot.issues().into_iter().any(is_listed);
            assert!(is_tracked, "{} has no issue", bug.area);
        }
    }

    fn assert_current_verdicts(&self, bot: &TestBot, pull: &Thread) {
        let head = &pull.pull.as_ref().expect("a pull request").head;
        let on_head = self.job_runs.iter().filter(|it| it.commit == *head);
        let latest: BTreeMap<_, _> = on_head.clone().map(|it| (&it.job, it)).collect();
        let (verdicts, told) = (bot.verdicts(pull.number), told(self, bot, pull));
        let is_cleared = verdicts.iter().all(|it| *it == Known);

        for (run, crash) in latest.values().filter_map(|run| Some((*run, run.crash?))) {
            let what = format!("{crash:?} on {}", pull.number);
            let verdict = told
                .iter()
                .find(|(_, it, _)| it.link == run.link)
                .map(|it| it.0);
            // Only a crash that shares its signature with worse news, or with many, goes unnamed.
            let is_alone =
                self.crashes_like(crash, pull.number) == 1 && !self.was_merged(crash.bug);
            assert!(
                !verdicts.is_empty() && (verdict.is_some() || !is_alone),
                "{what} is not told"
            );
            let (has_witness, has_twin) = bot.with_repo(|repo| {
                let accused = Accused {
                    truth: self,
                    repo,
                    pull,
                    run,
                    crash,
                };
                (accused.has_witness(Knows::All), accused.has_twin_on_base())
            });
            assert!(has_witness || !is_cleared, "{what} hides behind an excuse");
            if has_twin && crash.has_stack() && is_alone && !self.closed.contains(&crash.bug) {
                assert_eq!(verdict, Some(Known), "{what}");
            }
        }
        for (verdict, run, crash) in told {
            let is_replaced =
                (on_head.clone()).any(|it| it.job == run.job && it.started > run.ended);
            // A replaced crash may be the worst news of a signature that crashed again.
            let may_share_signature =
                |it: Crash| it.bug.area == crash.bug.area || self.was_merged(it.bug);
            let outlasts = verdict != Known
                && (latest.values()).any(|it| it.crash.is_some_and(may_share_signature));
            let stands = run.commit == *head && (!is_replaced || outlasts)
                || run.on == Trigger::MergeQueue(pull.number);
            assert!(stands, "{} is still told of {crash:?}", pull.number);
        }
    }

    fn assert_commands_answered(&self, bot: &TestBot) {
        for &command in &self.commands {
            let thread = bot.with_repo(|repo| Some(repo.find_comment(command)?.0.number));
            let Some(thread) = thread else {
                // It went with a deleted issue.
                continue;
            };
            assert_eq!(bot.reactions(command).len(), 1, "{command:?} in {thread}");
            let marker = format!("<!-- alibi:reply {} -->", command.0);
            assert!(bot.text(thread).0.matches(&marker).count() <= 1, "{marker}");
        }
    }

    /// How many crashes of a pull request, on any head, could share a signature with this one.
    fn crashes_like(&self, crash: Crash, pull: Number) -> usize {
        let own = (self.job_runs.iter())
            .filter(|it| [Trigger::Pull(pull), Trigger::MergeQueue(pull)].contains(&it.on));
        own.filter(|it| it.crash.is_some_and(|it| it.bug.area == crash.bug.area))
            .count()
    }

    pub fn was_merged(&self, bug: Bug) -> bool {
        self.merged.iter().flatten().any(|it| *it == bug)
    }

    /// The bug, and those that a maintainer has declared to be the same.
    pub fn kin_of(&self, bug: Bug) -> impl Iterator<Item = Bug> {
        let mut kin = BTreeSet::from([bug]);
        for _ in SIMULATED_BUGS {
            for pair in &self.merged {
                if pair.iter().any(|bug| kin.contains(bug)) {
                    kin.extend(pair);
                }
            }
        }
        kin.into_iter()
    }
}

pub fn pulls(bot: &TestBot) -> Vec<Thread> {
    bot.with_repo(|repo| {
        let pulls = repo.present_threads().filter(|it| it.pull.is_some());
        pulls.cloned().collect()
    })
}

/// Every issue that Alibi ever opened for the bug, deleted ones too.
fn issues_for(bot: &TestBot, bug: Bug) -> Vec<Number> {
    bot.with_repo(|repo| {
        (repo.threads.values())
            .filter(|it| it.author == BOT && bug_of(it) == Some(bug))
            .map(|issue| issue.number)
            .collect()
    })
}

/// Each verdict with the crashed job runs that it names. A comment's sections come in the order of
/// its markers, and in each the line below the answer links the jobs.
pub fn told<'a>(
    truth: &'a Truth,
    bot: &TestBot,
    pull: &Thread,
) -> Vec<(Verdict, &'a JobRun, Crash)> {
    let verdicts = bot.verdicts(pull.number);
    if verdicts.is_empty() {
        return Vec::new();
    }
    let comment = bot.comment(pull.number).0;
    let headlines =
        (comment.lines()).filter(|line| line.contains(", in [") && !line.starts_with(['-', '*']));
    let mut told = Vec::new();
    for (verdict, headline) in verdicts.iter().zip(headlines) {
        let named =
            (truth.job_runs.iter()).filter(|run| headline.contains(&format!("{})", run.link)));
        let named: Vec<_> = named
            .map(|run| (*verdict, run, run.crash.expect("it crashed")))
            .collect();
        assert!(!named.is_empty(), "{comment}");
        told.extend(named);
    }
    assert!(!told.is_empty(), "{comment}");
    told
}
