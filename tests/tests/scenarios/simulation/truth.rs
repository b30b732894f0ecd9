//! What really happened in a history, and what Alibi must have said about it.

use std::collections::{BTreeMap, BTreeSet};

use crate::prelude::*;

/// Few enough that neither the overflow issue nor the limit on detailed crashes comes into play.
pub const SIMULATED_BUGS: [Bug; 3] = [BUGS[0], BUGS[1], BUGS[2]];

#[derive(Default)]
pub struct Truth {
    /// In the order of their ends.
    pub job_runs: Vec<JobRun>,
    /// The issues in which a person pasted a crash.
    pub reports: BTreeMap<Number, Bug>,
    /// Alibi's issues that a person has ever closed.
    pub closed: BTreeSet<Number>,
    /// Pairs of Alibi's issues that a maintainer asked to have merged.
    pub merged: Vec<[Number; 2]>,
    pub commands: Vec<CommentId>,
    pub asked_to_open: usize,
}

/// One attempt of one job.
pub struct JobRun {
    pub on: Trigger,
    pub commit: Sha,
    pub job: String,
    pub bug: Option<Bug>,
}

impl Truth {
    /// Holds at every moment.
    pub fn assert_no_false_alibi(&self, bot: &TestBot) {
        for pull in pulls(bot) {
            for (bug, verdict) in told(bot, &pull) {
                let is_excused = matches!(verdict, Known | Fixed);
                let kin = self.kin_of(bot, bug);
                assert!(
                    !is_excused || kin.iter().any(|&bug| self.has_witness(bot, &pull, bug)),
                    "{} is told {verdict:?} about {} without a witness",
                    pull.number,
                    bug.area,
                );
            }
        }
    }

    /// Holds once the faults have ended and Alibi has caught up.
    pub async fn assert_all_is_told_once(&self, bot: &TestBot) {
        let crashes = self.job_runs.iter().filter(|it| it.bug.is_some());
        assert_eq!(bot.sightings().await, crashes.count(), "sightings");
        assert_eq!(bot.exhausted_jobs().await, 0, "exhausted jobs");
        for bug in SIMULATED_BUGS {
            self.assert_one_issue(bot, bug);
        }
        for pull in pulls(bot).iter().filter(|pull| pull.is_open()) {
            self.assert_current_verdicts(bot, pull);
        }
        self.assert_commands_answered(bot);
        let removals = bot.github.calls(Route("DELETE /issues/comments/N"));
        assert!(removals.is_empty(), "a comment was posted twice");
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
        if self.was_on_trunk(bug) && !is_reported {
            assert!(!issues.is_empty(), "{} has no issue", bug.area);
        }
    }

    fn assert_current_verdicts(&self, bot: &TestBot, pull: &Thread) {
        let head = &pull.pull.as_ref().expect("a pull request").head;
        let latest: BTreeMap<_, _> = (self.job_runs.iter())
            .filter(|it| it.commit == *head)
            .map(|it| (&it.job, it.bug))
            .collect();
        let standing: BTreeSet<_> = latest.into_values().flatten().collect();
        let told = told(bot, pull);

        for &bug in standing
            .iter()
            .filter(|&&it| self.kin_of(bot, it).len() == 1)
        {
            let verdict = told.get(&bug);
            assert!(
                verdict.is_some(),
                "{} isn't told of {}",
                pull.number,
                bug.area
            );
            let was_closed = issues_for(bot, bug)
                .iter()
                .any(|it| self.closed.contains(it));
            if self.was_on_trunk(bug) && !was_closed {
                assert_eq!(verdict, Some(&Known), "{} on {}", bug.area, pull.number);
            }
        }
        for bug in told.keys().filter(|bug| !standing.contains(bug)) {
            let was_in_queue = self
                .crashes_of(*bug)
                .any(|on| *on == Trigger::MergeQueue(pull.number));
            assert!(
                was_in_queue,
                "{} is still told of {}",
                pull.number, bug.area
            );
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

    fn has_witness(&self, bot: &TestBot, pull: &Thread, bug: Bug) -> bool {
        let is_reported = (self.reports.range(..pull.number)).any(|(_, &it)| it == bug);
        is_reported
            || self.was_on_trunk(bug)
            || self.crashes_of(bug).any(|on| match on {
                Trigger::Pull(other) => bot.thread(*other).author != pull.author,
                _ => false,
            })
    }

    fn was_on_trunk(&self, bug: Bug) -> bool {
        self.crashes_of(bug).any(|on| *on == TRUNK.into())
    }

    fn crashes_of(&self, bug: Bug) -> impl Iterator<Item = &Trigger> {
        let crashes = self.job_runs.iter().filter(move |it| it.bug == Some(bug));
        crashes.map(|job_run| &job_run.on)
    }

    /// The bug, and those that a maintainer has declared to be the same.
    fn kin_of(&self, bot: &TestBot, bug: Bug) -> BTreeSet<Bug> {
        let bug_of = |issue| {
            let title = bot.thread(issue).title;
            (SIMULATED_BUGS.into_iter()).find(|bug| title.contains(&bug.culprit()))
        };
        let mut kin = BTreeSet::from([bug]);
        for _ in SIMULATED_BUGS {
            for pair in self.merged.iter().map(|pair| pair.map(bug_of)) {
                if pair.iter().flatten().any(|bug| kin.contains(bug)) {
                    kin.extend(pair.into_iter().flatten());
                }
            }
        }
        kin
    }
}

fn pulls(bot: &TestBot) -> Vec<Thread> {
    bot.with_repo(|repo| {
        let pulls = repo.present_threads().filter(|it| it.pull.is_some());
        pulls.cloned().collect()
    })
}

/// Every issue that Alibi ever opened for the bug, deleted ones too.
fn issues_for(bot: &TestBot, bug: Bug) -> Vec<Number> {
    bot.with_repo(|repo| {
        (repo.threads.values())
            .filter(|it| it.author == BOT && it.title.contains(&bug.culprit()))
            .map(|issue| issue.number)
            .collect()
    })
}

/// A comment shows its crashes in the order of its markers.
fn told(bot: &TestBot, pull: &Thread) -> BTreeMap<Bug, Verdict> {
    let verdicts = bot.verdicts(pull.number);
    if verdicts.is_empty() {
        return BTreeMap::new();
    }
    let comment = bot.comment(pull.number).0;
    let shown: BTreeMap<_, _> = (SIMULATED_BUGS.into_iter())
        .filter_map(|bug| Some((comment.find(&bug.culprit())?, bug)))
        .collect();
    assert_eq!(shown.len(), verdicts.len(), "{comment}");
    shown.into_values().zip(verdicts).collect()
}
