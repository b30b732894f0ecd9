//! The rule for an excuse, written apart from the server's and applied to what really happened.

use jiff::SignedDuration;

use super::crashes::{Crash, SIMULATED_BUGS, Shows};
use super::truth::{Fix, JobRun, Truth, pulls, told};
use crate::prelude::*;

const EVIDENCE_WINDOW: SignedDuration = SignedDuration::from_hours(30 * 24);

/// How much of the history has reached the server.
#[derive(Clone, Copy, PartialEq)]
pub enum Knows {
    /// It may not have heard of a fix whose issue was reopened at once.
    Part,
    All,
}

/// One crashed job run of a pull request.
pub struct Accused<'a> {
    pub truth: &'a Truth,
    pub repo: &'a Repo,
    pub pull: &'a Thread,
    pub run: &'a JobRun,
    pub crash: Crash,
}

impl Truth {
    pub fn assert_no_false_alibi(&self, bot: &TestBot, knows: Knows) {
        for pull in &pulls(bot) {
            // A closed pull request's comment is not corrected.
            let knows = if pull.is_open() { knows } else { Knows::Part };
            for (verdict, run, crash) in told(self, bot, pull) {
                let is_just = bot.with_repo(|repo| {
                    let accused = Accused {
                        truth: self,
                        repo,
                        pull,
                        run,
                        crash,
                    };
                    match verdict {
                        Known => accused.has_witness(knows),
                        Fixed => accused.lacks_a_fix() && accused.was_once_seen(),
                        Unfixed | Returned | Possible | New => true,
                    }
                });
                assert!(
                    is_just,
                    "{} is told {verdict:?} about {crash:?}",
                    pull.number
                );
            }
        }
    }
}

impl Accused<'_> {
    pub fn has_witness(&self, knows: Knows) -> bool {
        let has = |fix: &&Fix| knows == Knows::All && fix.is_in(self.repo, &self.run.tested);
        let fixes: Vec<_> = self.fixes().filter(has).collect();
        let is_after =
            |run: &JobRun, fix: &&Fix| run.began >= fix.at && fix.is_in(self.repo, &run.tested);
        let mut runs = self
            .independent_runs()
            .filter(|(_, base)| *base == self.base());
        runs.any(|(run, _)| self.is_recent(run) && fixes.iter().all(|fix| is_after(run, fix)))
            || self
                .reports()
                .any(|report| fixes.iter().all(|fix| report.created_at >= fix.at))
    }

    /// Whether the base itself has shown the same log lately, which leaves no room for doubt.
    pub fn has_twin_on_base(&self) -> bool {
        let is_twin = |run: &JobRun| run.crash == Some(self.crash) && self.is_recent(run);
        (self.truth.job_runs.iter()).any(|run| run.on == self.base().into() && is_twin(run))
    }

    fn was_once_seen(&self) -> bool {
        self.independent_runs().next().is_some() || self.reports().next().is_some()
    }

    fn lacks_a_fix(&self) -> bool {
        let is_its = |fix: &&Fix| self.truth.kin_of(fix.bug).any(|bug| self.crash.may_be(bug));
        (self.truth.fixes.iter().filter(is_its)).any(|fix| !fix.is_in(self.repo, &self.run.tested))
    }

    /// The fixes that are surely of this crash. After a merge, an issue may stand for another.
    fn fixes(&self) -> impl Iterator<Item = &Fix> {
        let is_sure = self.crash.has_stack() && !self.truth.was_merged(self.crash.bug);
        (self.truth.fixes.iter()).filter(move |fix| is_sure && fix.bug == self.crash.bug)
    }

    /// The runs that agree and did not test the pull request's code, each with the branch that it speaks for.
    fn independent_runs(&self) -> impl Iterator<Item = (&JobRun, &str)> {
        let agreeing =
            (self.truth.job_runs.iter()).filter(|run| run.crash.is_some_and(|it| self.agrees(it)));
        agreeing.filter_map(|run| match &run.on {
            Trigger::Push(branch) if [TRUNK, RELEASE].contains(&&**branch) => {
                Some((run, &**branch))
            }
            Trigger::Pull(other) | Trigger::MergeQueue(other)
                if self.repo.thread(*other).author != self.pull.author =>
            {
                Some((run, &*self.repo.pull(*other).base))
            }
            _ => None,
        })
    }

    fn reports(&self) -> impl Iterator<Item = &Thread> {
        let earlier = self.truth.reports.range(..self.pull.number);
        let agreeing = earlier.filter(|&(_, &bug)| {
            self.agrees(Crash {
                bug,
                shows: Shows::Stack,
            })
        });
        agreeing.map(|(issue, _)| self.repo.thread(*issue))
    }

    fn agrees(&self, witness: Crash) -> bool {
        let ours = self.crash;
        let changes_its_file =
            self.truth.changing_the_ledger.contains(&self.pull.number) && ours.bug != PARSER;
        let is_declared = SIMULATED_BUGS.into_iter().any(|bug| {
            ours.may_be(bug)
                && self.truth.was_merged(bug)
                && self.truth.kin_of(bug).any(|it| witness.may_be(it))
        });
        match ours.shows {
            Shows::BareSignal => false,
            _ if is_declared => true,
            Shows::Diagnosis => {
                ours.may_be(witness.bug) && matches!(witness.shows, Shows::Stack | Shows::Diagnosis)
            }
            _ if changes_its_file => witness == ours,
            Shows::Stack | Shows::AnotherPath => witness.has_stack() && witness.bug == ours.bug,
        }
    }

    fn is_recent(&self, run: &JobRun) -> bool {
        run.began > self.run.ended - EVIDENCE_WINDOW
    }

    fn base(&self) -> &str {
        &self.repo.pull(self.pull.number).base
    }
}

/// A trunk beside the default branch.
pub const RELEASE: &str = "release";
