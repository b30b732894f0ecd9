//! Gives the stacks of core files, which are printed after the whole run, to their crashes.

use super::RawReport;
use crate::{Crash, Kind, formats::signal_of, stack::names_own_code, test_names};

/// The reports of a log, with each core's stack in the crash that it explains or as one of its own.
pub fn attach(reports: Vec<RawReport>, cores: Vec<RawReport>) -> Vec<RawReport> {
    let (mut done, mut waiting): (Vec<_>, Vec<_>) = reports.into_iter().partition(|report| {
        names_own_code(&crash(report).frames) || crash(report).kind == Kind::Leak
    });
    let mut graft_where = |cores: Vec<RawReport>, fits: fn(&Crash, &Crash) -> bool| {
        let graft = |core: RawReport| {
            let mut fitting = (0..waiting.len()).filter(|&index| {
                let (crash, core) = (crash(&waiting[index]), crash(&core));
                may_have_left(crash, core) && fits(crash, core)
            });
            let (Some(index), None) = (fitting.next(), fitting.next()) else {
                return Some(core);
            };
            done.push(with_stack(waiting.remove(index), core));
            None
        };
        Vec::from_iter(cores.into_iter().filter_map(graft))
    };
    let cores = graft_where(cores, |crash, core| {
        let tests = crash.test.as_deref().zip(core.test.as_deref());
        tests.is_some_and(|(ours, theirs)| test_names::same(ours, theirs))
    });
    let cores = graft_where(cores, |_, _| true);

    // Which core is whose is unknown, but there is one for each.
    let is_explained =
        |report: &RawReport| (cores.iter()).any(|core| may_have_left(crash(report), crash(core)));
    if waiting.iter().filter(|it| is_explained(it)).count() <= cores.len() {
        waiting.retain(|report| !is_explained(report));
    }
    [done, waiting, cores].concat()
}

fn crash(report: &RawReport) -> &Crash {
    &report.finding.crash
}

/// Whether a crash came first, and ends in the core's signal.
fn may_have_left(crash: &Crash, core: &Crash) -> bool {
    // A stack names a case as `Suite.Case`. A plain name is that of a whole process.
    let cases = crash.test.as_ref().zip(core.test.as_ref());
    let is_other_case = cases.is_some_and(|(ours, theirs)| {
        ours.contains('.') && !ours.contains('/') && !test_names::same(ours, theirs)
    });
    !is_other_case && crash.line < core.line && signal_of(crash.kind) == signal_of(core.kind)
}

fn with_stack(mut report: RawReport, core: RawReport) -> RawReport {
    let (finding, core) = (&mut report.finding, core.finding);
    if matches!(finding.crash.kind, Kind::Abort | Kind::Segfault) {
        (finding.crash.kind, finding.crash.excerpt) = (core.crash.kind, core.crash.excerpt);
    }
    if finding.crash.test.is_none() {
        (finding.crash.test, finding.test_source) = (core.crash.test, core.test_source);
    }
    (finding.crash.frames, finding.crash.from_handler) = (core.crash.frames, false);
    report
}
