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

use self::{
    framework::{Framework, Listing},
    runs::Runs,
};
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
    let (ending, findings) = tee::run_and_scan(launch.command(), true);
    if ending.stopped_by.is_some() {
        return ending.status;
    }
    let crashes = crashes_of(launch, &ending, &findings.crashed_processes);
    let mut runs = Runs::new(wishes.time_limit);
    for crash in crashes.iter().take(MAX_CRASHES) {
        if let Err(error) = follow_up(crash, wishes, &mut runs) {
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

fn follow_up(crash: &Crash, wishes: Wishes, runs: &mut Runs) -> anyhow::Result<()> {
    if runs.are_over() {
        return Ok(());
    }
    let launch = &crash.program.launch;
    let Some(framework) = framework_of(&crash.program, runs)? else {
        return again::whole_program(crash, wishes.again, runs).map(|()| {
            if wishes.finish {
                crash.note(format_args!(
                    "--finish knows googletest, Catch2 and pytest, and {} is none of them",
                    launch.name()
                ));
            }
        });
    };
    let listing: Listing = framework.list(runs)?;
    let index = listing.position(crash.case.as_deref());
    match index {
        Some(index) => again::case(
            crash,
            &*framework,
            &listing.cases[index],
            wishes.again,
            runs,
        )?,
        None => again::all_cases(crash, &*framework, &listing.cases, wishes.again, runs)?,
    }
    // xdist replaces a worker that dies, and goes on.
    if !wishes.finish
        || crash
            .program
            .pytest
            .as_ref()
            .is_some_and(|it| it.was_in_worker)
    {
        return Ok(());
    }
    for (later, case) in finish::finish(crash, &*framework, &listing, index, runs)?
        .iter()
        .take(MAX_CRASHES)
    {
        again::case(later, &*framework, case, wishes.again, runs)?;
    }
    Ok(())
}

fn framework_of<'a>(
    program: &'a Program,
    runs: &mut Runs,
) -> anyhow::Result<Option<Box<dyn Framework + 'a>>> {
    let launch = &program.launch;
    Ok(if program.pytest.is_some() || pytest::is_named_by(launch) {
        Some(Box::new(pytest::Pytest::new(launch)?))
    } else {
        match framework::first_in_file(&launch.program, &[googletest::MARKS, catch2::MARKS]) {
            Some(0) => Some(Box::new(googletest::Googletest(launch))),
            Some(_) => Some(Box::new(catch2::Catch2::new(launch, runs)?)),
            None => None,
        }
    })
}
