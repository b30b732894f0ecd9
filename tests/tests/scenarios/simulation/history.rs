//! What people and CI do, chosen at random.

use fastrand::Rng;

use super::crashes::{Crash, SIMULATED_BUGS, bug_of};
use super::oracle::RELEASE;
use super::truth::{Fix, JobRun, Truth};
use crate::prelude::*;

const AUTHORS: [&str; 3] = ["alice", "bob", "carol"];
const SIDE_BRANCH: &str = "experiment";
const JOBS: [&str; 2] = ["linux", "macos"];

pub struct History {
    pub truth: Truth,
    bot: TestBot,
    rng: Rng,
}

impl History {
    /// With a second trunk and a branch that is none. Some histories have a crash from a month ago.
    pub async fn begin(bot: &TestBot, rng: Rng) -> Self {
        let mut history = Self {
            truth: Truth::default(),
            bot: bot.clone(),
            rng,
        };
        bot.configure(&format!("trunks = [{RELEASE:?}]\nissues_per_day = 100"))
            .await;
        bot.act(|repo| [RELEASE, SIDE_BRANCH].map(|it| repo.create_branch(it)))
            .await;
        if history.rng.bool() {
            bot.act(|repo| repo.start_run(TRUNK.into(), &JOBS)).await;
            history.finish_running_jobs();
            bot.settle().await;
            for issue in bot.issues() {
                // Or Alibi might close it, which the truth would not know.
                bot.act(|repo| repo.assign(issue, MAINTAINER, MAINTAINER))
                    .await;
            }
            bot.clock.advance(31 * DAY);
            bot.settle().await;
        }
        history
    }

    /// A step that lacks what it acts on, such as an open pull request, does nothing.
    pub fn step(&mut self) {
        self.bot.clock.advance(MINUTE * self.rng.u32(1..20));
        match self.rng.u8(..100) {
            0..9 => self.push_to_branch(),
            9..12 => self.dispatch(),
            12..24 => self.open_pull(),
            24..28 => self.push_to_pull(),
            28..66 => self.finish_job(),
            66..70 => self.fail_on_jenkins(),
            70..74 => self.rerun(),
            74..77 => self.run_pull_again(),
            77..79 => self.enqueue(),
            79..81 => self.end_pull(),
            81..83 => self.report(),
            83..93 => self.close_or_reopen_issue(),
            _ => self.command(),
        };
    }

    /// Whether there were any.
    pub fn finish_running_jobs(&mut self) -> bool {
        std::iter::from_fn(|| self.finish_job()).count() > 0
    }

    fn push_to_branch(&mut self) -> Option<()> {
        let branch = self
            .rng
            .choice([TRUNK, TRUNK, TRUNK, RELEASE, SIDE_BRANCH])?;
        self.bot.with_repo(|repo| {
            repo.push(branch, Change::new(MAINTAINER, "Carry on"));
            repo.start_run(branch.into(), &JOBS);
        });
        Some(())
    }

    /// From the default branch, but of a pull request.
    fn dispatch(&mut self) -> Option<()> {
        let (event, tests) = (
            "workflow_dispatch",
            Box::new(self.any_open_pull()?.number.into()),
        );
        self.bot
            .with_repo(|repo| repo.start_run(Trigger::Detour { event, tests }, &JOBS));
        Some(())
    }

    fn open_pull(&mut self) -> Option<()> {
        let author = self.rng.choice(AUTHORS)?;
        let mut proposal = match self.rng.u8(..5) {
            0 => Proposal::by(author).without_fork(),
            1 => Proposal::by(author).on_branch(TRUNK),
            2 => Proposal::by(author).against(RELEASE),
            _ => Proposal::by(author),
        };
        let changes_the_ledger = self.rng.u8(..3) == 0;
        if changes_the_ledger {
            let change = Change::new(author, format!("Tidy up for {author}"));
            proposal = proposal.with_commit(change.writing(&LEDGER.file(), ""));
        }
        let pull = self.bot.with_repo(|repo| repo.open_pull(proposal));
        self.bot
            .with_repo(|repo| repo.start_run(pull.into(), &JOBS));
        (self.truth.changing_the_ledger).extend(changes_the_ledger.then_some(pull));
        Some(())
    }

    /// The same head, merged with the base as it is now.
    fn run_pull_again(&mut self) -> Option<()> {
        let on = Trigger::Pull(self.any_open_pull()?.number);
        let is_running = |run: &Run| run.trigger == on && run.latest().conclusion().is_none();
        self.any_run(is_running).is_none().then_some(())?;
        self.bot.with_repo(|repo| repo.start_run(on, &JOBS));
        Some(())
    }

    fn push_to_pull(&mut self) -> Option<()> {
        let pull = self.any_open_pull()?;
        let change = Change::new(&pull.author, format!("Rework {}", pull.title));
        self.bot.with_repo(|repo| {
            repo.push_to_pull(pull.number, change);
            repo.start_run(pull.number.into(), &JOBS);
        });
        Some(())
    }

    fn finish_job(&mut self) -> Option<()> {
        let run = self.any_run(|run| run.latest().conclusion().is_none())?;
        let running = run.latest().jobs.iter().filter(|job| job.outcome.is_none());
        let job = self.rng.choice(Vec::from_iter(running))?;
        let crash = Some(Crash::any(&mut self.rng)).filter(|_| self.rng.u8(..5) < 3);
        let may_time_out = job.started_at + MINUTE <= self.bot.clock.now();
        let outcome = match crash {
            Some(crash) if may_time_out && self.rng.u8(..6) == 0 => {
                Outcome::cancelled(crash.log(), Stop::Timeout)
            }
            Some(crash) if self.rng.u8(..5) == 0 => {
                let logs = Upload::zip("logs", [("tests.log", crash.log())]);
                (self.bot).with_repo(|repo| repo.upload(run.id, &job.name, logs));
                "The tests failed.\n".into()
            }
            Some(crash) => (&crash.log()).into(),
            None if self.rng.u8(..3) == 0 => FAILED_TEST.into(),
            None => Outcome::Passed,
        };
        self.bot
            .with_repo(|repo| repo.finish_job(run.id, &job.name, outcome));
        self.truth.job_runs.push(JobRun {
            on: run.trigger.clone(),
            commit: run.head.clone(),
            tested: run.checkout.clone(),
            job: job.name.clone(),
            link: format!("/job/{}", job.id),
            began: run.created_at(),
            started: job.started_at,
            ended: self.bot.clock.now(),
            crash,
        });
        Some(())
    }

    fn fail_on_jenkins(&mut self) -> Option<()> {
        let (on, commit) = match self.any_open_pull().filter(|_| self.rng.bool()) {
            Some(thread) => (thread.number.into(), thread.pull?.head),
            None => (TRUNK.into(), self.bot.with_repo(|repo| repo.tip(TRUNK))),
        };
        let (crash, now) = (Crash::any(&mut self.rng), self.bot.clock.now());
        let url = self.bot.github.world().jenkins_build(crash.log());
        (self.bot).with_repo(|repo| repo.set_status(&on, JENKINS_CONTEXT, "error", Some(&url)));
        self.truth.job_runs.push(JobRun {
            on,
            commit: commit.clone(),
            tested: Checkout {
                commit,
                merged_with: None,
            },
            job: JENKINS_CONTEXT.into(),
            link: url,
            began: now,
            started: now,
            ended: now,
            crash: Some(crash),
        });
        Some(())
    }

    fn rerun(&mut self) -> Option<()> {
        let run = self.any_run(|run| run.latest().conclusion() == Some("failure"))?;
        // Or two runs of one job would overlap, and neither replace the other.
        self.any_run(|it| it.trigger == run.trigger && it.head == run.head && it.id > run.id)
            .is_none()
            .then_some(())?;
        self.bot
            .with_repo(|repo| repo.rerun(run.id, Job::has_failed));
        Some(())
    }

    fn enqueue(&mut self) -> Option<()> {
        let trigger = Trigger::MergeQueue(self.any_open_pull()?.number);
        self.bot.with_repo(|repo| repo.start_run(trigger, &JOBS));
        Some(())
    }

    fn end_pull(&mut self) -> Option<()> {
        let pull = self.any_open_pull()?.number;
        self.bot.with_repo(|repo| match self.rng.bool() {
            true => _ = repo.merge(pull, MAINTAINER),
            false => repo.close(pull, MAINTAINER, CloseReason::NotPlanned, Closer::Hand),
        });
        Some(())
    }

    fn report(&mut self) -> Option<()> {
        let bug = self.rng.choice(SIMULATED_BUGS)?;
        let issue = (self.bot).with_repo(|repo| repo.open_issue("rita", "A crash", &pasted(bug)));
        self.truth.reports.insert(issue, bug);
        Some(())
    }

    fn close_or_reopen_issue(&mut self) -> Option<()> {
        let issue = self.any_thread(|it| bug_of(it).is_some())?;
        let (number, bug) = (issue.number, bug_of(&issue)?);
        self.truth.closed.insert(bug);
        let (is_completed, commit) = self.bot.with_repo(|repo| {
            match self.rng.u8(..8) {
                _ if !issue.is_open() => repo.reopen(number, MAINTAINER),
                0 => repo.delete_issue(number, MAINTAINER),
                1 => repo.close(number, MAINTAINER, CloseReason::NotPlanned, Closer::Hand),
                2 => repo.close(number, MAINTAINER, CloseReason::Completed, Closer::Hand),
                _ => _ = repo.push(TRUNK, Change::new(MAINTAINER, format!("Fixes {number}"))),
            }
            let reason = repo.threads[&number].close_reason();
            (reason == Some(CloseReason::Completed), repo.tip(TRUNK))
        });
        let at = self.bot.clock.now();
        (self.truth.fixes).extend(is_completed.then_some(Fix { bug, commit, at }));
        Some(())
    }

    fn command(&mut self) -> Option<()> {
        let thread = self.any_thread(|it| it.author == BOT || it.comments_by_bot().count() > 0)?;
        let simple = [
            "label gpu",
            "explain",
            "open",
            "retry",
            "help",
            "lable",
            "merge",
        ];
        let mut command = self.rng.choice(simple)?.to_owned();
        if command == "merge" {
            let target =
                self.any_thread(|it| bug_of(it).is_some() && it.number != thread.number)?;
            self.truth.merged.push([bug_of(&thread)?, bug_of(&target)?]);
            command = format!("merge into {}", target.number);
        }
        self.truth.asked_to_open += usize::from(command == "open");
        let text = format!("/alibi {command}");
        let comment = (self.bot).with_repo(|repo| repo.comment(thread.number, MAINTAINER, &text));
        self.truth.commands.push(comment);
        Some(())
    }

    fn any_open_pull(&mut self) -> Option<Thread> {
        self.any_thread(|it| it.pull.is_some() && it.is_open())
    }

    fn any_thread(&mut self, fits: impl Fn(&Thread) -> bool) -> Option<Thread> {
        // The number of draws must not depend on what the server has done so far.
        let mut rng = self.rng.fork();
        self.bot.with_repo(|repo| {
            let fitting: Vec<_> = repo.present_threads().filter(|it| fits(it)).collect();
            rng.choice(fitting).cloned()
        })
    }

    fn any_run(&mut self, fits: impl Fn(&Run) -> bool) -> Option<Run> {
        let mut rng = self.rng.fork();
        self.bot.with_repo(|repo| {
            let fitting: Vec<_> = repo.runs.values().filter(|it| fits(it)).collect();
            rng.choice(fitting).cloned()
        })
    }
}
