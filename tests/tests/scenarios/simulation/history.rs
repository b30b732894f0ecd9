//! What people and CI do, chosen at random.

use fastrand::Rng;

use super::truth::{JobRun, SIMULATED_BUGS, Truth};
use crate::prelude::*;

const AUTHORS: [&str; 3] = ["alice", "bob", "carol"];
const JOBS: [&str; 2] = ["linux", "macos"];

pub struct History {
    pub truth: Truth,
    bot: TestBot,
    rng: Rng,
}

impl History {
    pub fn new(bot: &TestBot, rng: Rng) -> Self {
        Self {
            truth: Truth::default(),
            bot: bot.clone(),
            rng,
        }
    }

    /// A step that lacks what it acts on, such as an open pull request, does nothing.
    pub fn step(&mut self) {
        self.bot.clock.advance(MINUTE * self.rng.u32(1..20));
        match self.rng.u8(..100) {
            0..10 => self.push_to_trunk(),
            10..22 => self.open_pull(),
            22..28 => self.push_to_pull(),
            28..68 => self.finish_job(),
            68..73 => self.fail_on_jenkins(),
            73..78 => self.rerun(),
            78..81 => self.enqueue(),
            81..84 => self.end_pull(),
            84..86 => self.report(),
            86..91 => self.close_or_reopen_issue(),
            _ => self.command(),
        };
    }

    /// Whether there were any.
    pub fn finish_running_jobs(&mut self) -> bool {
        std::iter::from_fn(|| self.finish_job()).count() > 0
    }

    fn push_to_trunk(&mut self) -> Option<()> {
        self.bot.with_repo(|repo| {
            repo.push(TRUNK, Change::new(MAINTAINER, "Carry on"));
            repo.start_run(TRUNK.into(), &JOBS);
        });
        Some(())
    }

    fn open_pull(&mut self) -> Option<()> {
        let proposal = Proposal::by(self.rng.choice(AUTHORS)?);
        let proposal = match self.rng.u8(..3) {
            0 => proposal.without_fork(),
            1 => proposal.on_branch(TRUNK),
            _ => proposal,
        };
        self.bot.with_repo(|repo| {
            let pull = repo.open_pull(proposal);
            repo.start_run(pull.into(), &JOBS);
        });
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
        let job = self.rng.choice(run.latest().running_jobs())?;
        let bug = self
            .rng
            .choice(SIMULATED_BUGS)
            .filter(|_| self.rng.u8(..5) < 3);
        let outcome = match bug {
            Some(bug) if self.rng.bool() => bug.by_another_path().into(),
            Some(bug) => bug.into(),
            None if self.rng.u8(..3) == 0 => FAILED_TEST.into(),
            None => Outcome::Passed,
        };
        self.bot
            .with_repo(|repo| repo.finish_job(run.id, &job, outcome));
        self.truth.job_runs.push(JobRun {
            on: run.trigger,
            commit: run.head,
            job,
            bug,
        });
        Some(())
    }

    fn fail_on_jenkins(&mut self) -> Option<()> {
        let (on, commit) = match self.any_open_pull().filter(|_| self.rng.bool()) {
            Some(thread) => (thread.number.into(), thread.pull?.head),
            None => (TRUNK.into(), self.bot.with_repo(|repo| repo.tip(TRUNK))),
        };
        let bug = self.rng.choice(SIMULATED_BUGS)?;
        let url = self.bot.github.world().jenkins_build(bug.to_string());
        (self.bot).with_repo(|repo| repo.set_status(&on, JENKINS_CONTEXT, "error", Some(&url)));
        self.truth.job_runs.push(JobRun {
            on,
            commit,
            job: JENKINS_CONTEXT.into(),
            bug: Some(bug),
        });
        Some(())
    }

    fn rerun(&mut self) -> Option<()> {
        let run = self.any_run(|run| run.latest().conclusion() == Some("failure"))?;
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
        let issue = self.any_thread(|it| it.author == BOT)?;
        let number = issue.number;
        self.truth.closed.insert(number);
        self.bot.with_repo(|repo| match self.rng.u8(..8) {
            _ if !issue.is_open() => repo.reopen(number, MAINTAINER),
            0 => repo.delete_issue(number, MAINTAINER),
            1 => repo.close(number, MAINTAINER, CloseReason::NotPlanned, Closer::Hand),
            2 => repo.close(number, MAINTAINER, CloseReason::Completed, Closer::Hand),
            _ => _ = repo.push(TRUNK, Change::new(MAINTAINER, format!("Fixes {number}"))),
        });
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
            let target = self.any_thread(|it| it.author == BOT && it.number != thread.number)?;
            (thread.author == BOT).then_some(())?;
            self.truth.merged.push([thread.number, target.number]);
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
