//! `--again`: runs what crashed some more times. Their output stays out of the log, where it would
//! count as further crashes.

use anyhow::Result;

use super::{
    Crash,
    framework::{Framework, Outcome},
    runs::{Ran, Runs},
};
use crate::report::counted;

pub fn case(
    crash: &Crash,
    framework: &dyn Framework,
    case: &str,
    times: u32,
    runs: &mut Runs,
) -> Result<()> {
    count(crash, case, times, runs, |runs| {
        let (ran, outcomes) = framework.run(&[case.to_owned()], runs)?;
        let has_passed = ran.ending.status == 0 && matches!(outcomes[..], [(_, Outcome::Passed)]);
        Ok((ran, has_passed))
    })
}

/// For a crash whose case is unknown.
pub fn all_cases(
    crash: &Crash,
    framework: &dyn Framework,
    cases: &[String],
    times: u32,
    runs: &mut Runs,
) -> Result<()> {
    count(crash, &crash.program.launch.name(), times, runs, |runs| {
        let mut left = cases.to_vec();
        loop {
            let (ran, outcomes) = framework.run(&left, runs)?;
            let before = left.len();
            left.retain(|case| outcomes.iter().all(|(it, _)| it != case));
            let has_passed = ran.ending.status == 0 && left.len() < before;
            if left.is_empty() || !has_passed {
                return Ok((ran, has_passed));
            }
        }
    })
}

/// For a program without cases.
pub fn whole_program(crash: &Crash, times: u32, runs: &mut Runs) -> Result<()> {
    let launch = &crash.program.launch;
    if times > 0 && !crash.program.runs_alone {
        crash.note(format_args!(
            "{} is not run again, as it may need its input or the program that started it",
            launch.name()
        ));
        return Ok(());
    }
    count(crash, &launch.name(), times, runs, |runs| {
        let ran = runs.run(launch.command())?;
        let has_passed = ran.ending.status == 0;
        Ok((ran, has_passed))
    })
}

/// `run` says whether all went well, since a run that fails otherwise may never reach the crash.
fn count(
    crash: &Crash,
    what: &str,
    times: u32,
    runs: &mut Runs,
    run: impl Fn(&mut Runs) -> Result<(Ran, bool)>,
) -> Result<()> {
    let (mut crashed, mut passed) = (0, 0);
    runs.within_half(|runs| {
        for _ in 0..times {
            if runs.are_over() {
                break;
            }
            let (ran, has_passed) = run(runs)?;
            crashed += u32::from(ran.has_crashed());
            passed += u32::from(has_passed && !ran.has_crashed());
        }
        anyhow::Ok(())
    })?;
    let share = format!(
        "{what} crashed in {crashed} of {}",
        counted(crashed + passed, "further run")
    );
    match times - crashed - passed {
        0 if times == 0 => {}
        0 => crash.note(share),
        others if others == times => crash.note(format_args!(
            "no further run of {what} either crashed or passed"
        )),
        others => crash.note(format_args!(
            "{share}; {others} more neither crashed nor passed"
        )),
    }
    Ok(())
}
