//! `--again` and `--finish`: what is run for each crash once the command has ended.

mod again;
mod catch2;
mod finish;
mod framework;
mod googletest;
mod pytest;
mod runs;

use std::time::Duration;

use alibi_signatures::CrashedProcess;
use anyhow::{Result, bail};

use self::{framework::Framework, runs::Runs};
use crate::{
    launch::Launch,
    report::{self, say},
    run::{Ending, Program},
    tee,
};

/// A broken build may crash in every test.
const MAX_CRASHES: usize = 20;

#[derive(Clone, Copy, Debug)]
pub struct Wishes {
    pub again: u32,
    pub finish: bool,
    pub time_limit: Duration,
}

impl Wishes {
    pub fn are_any(self) -> bool {
        self.again > 0 || self.finish
    }
}

/// One program that crashed in one case, in one process or in several.
#[derive(Debug)]
struct Crash {
    processes: Vec<u32>,
    program: Program,
    /// As the output names it.
    case: Option<String>,
}

impl Crash {
    fn note(&self, text: impl std::fmt::Display) {
        self.processes
            .iter()
            .for_each(|&id| report::note(id, &text));
    }
}

/// Gives the command's own status, whatever the later runs show.
pub fn run_and_follow_up(launch: &Launch, wishes: Wishes) -> i32 {
    let tee::Scanned {
        ending, findings, ..
    } = tee::run_and_scan(launch.command(), true);
    if ending.stopped_by.is_some() {
        return ending.status;
    }
    let crashes = crashes_of(launch, &ending, &findings.crashed_processes);
    let mut runs = Runs::new(wishes.time_limit);
    for crash in crashes.iter().take(MAX_CRASHES) {
        if !runs.are_over()
            && let Err(error) = follow_up(crash, wishes, &mut runs)
        {
            crash.note(format_args!("{error:#}"));
        }
    }
    if crashes.len() > MAX_CRASHES {
        say(format_args!(
            "only the first {MAX_CRASHES} crashes were followed up"
        ));
    }
    if runs.ran_out_of_time() {
        say(format_args!(
            "the time limit of {} s cut this short; --time-limit sets it",
            wishes.time_limit.as_secs()
        ));
    }
    ending.status
}

fn crashes_of(command: &Launch, ending: &Ending, crashed: &[CrashedProcess]) -> Vec<Crash> {
    // Without a tracer, only the command itself is known.
    let itself = Program {
        launch: command.clone(),
        runs_alone: true,
        is_output_public: true,
        pytest: None,
    };
    let mut crashes: Vec<Crash> = Vec::new();
    for CrashedProcess { id, case, .. } in crashed {
        let known = (ending.programs.get(id)).or((ending.process == Some(*id)).then_some(&itself));
        let Some(program) = known else { continue };
        let case = (program.pytest.as_ref().map(|it| it.id.clone())).or(case.clone());
        match crashes
            .iter_mut()
            .find(|it| (&it.program, &it.case) == (program, &case))
        {
            Some(same) if same.processes.contains(id) => {}
            Some(same) => same.processes.push(*id),
            None => crashes.push(Crash {
                processes: vec![*id],
                program: program.clone(),
                case,
            }),
        }
    }
    crashes
}

fn follow_up(crash: &Crash, wishes: Wishes, runs: &mut Runs) -> Result<()> {
    let listed = framework_of(&crash.program, runs).and_then(|it| Ok((it.list(runs)?, it)));
    let (listing, framework) = match listed {
        Ok(listed) => listed,
        Err(obstacle) => {
            again::whole_program(crash, wishes.again, runs)?;
            return if wishes.finish {
                Err(obstacle.context("cannot finish"))
            } else {
                Ok(())
            };
        }
    };
    let (framework, times) = (&*framework, wishes.again);
    let index = listing.position(crash.case.as_deref());
    match index {
        Some(index) => again::case(crash, framework, &listing.cases[index], times, runs)?,
        None => again::all_cases(crash, framework, &listing.cases, times, runs)?,
    }
    // xdist replaces a worker that dies, and which cases it then ran is unknown.
    let was_in_worker = (crash.program.pytest.as_ref()).is_some_and(|it| it.was_in_worker);
    if wishes.finish && !was_in_worker {
        let later = finish::finish(crash, framework, &listing, index, runs)?;
        for (crash, case) in later.iter().take(MAX_CRASHES) {
            again::case(crash, framework, case, times, runs)?;
        }
    }
    Ok(())
}

fn framework_of<'a>(program: &'a Program, runs: &mut Runs) -> Result<Box<dyn Framework + 'a>> {
    let launch = &program.launch;
    if program.pytest.is_some() || pytest::is_named_by(launch) {
        return Ok(Box::new(pytest::Pytest::new(launch)?));
    }
    match framework::first_in_file(&launch.program, &[googletest::MARKS, catch2::MARKS]) {
        Some(0) => Ok(Box::new(googletest::Googletest(launch))),
        Some(_) => Ok(Box::new(catch2::Catch2::new(launch, runs)?)),
        None => bail!(
            "{} is no program of googletest, Catch2 or pytest",
            launch.name()
        ),
    }
}
