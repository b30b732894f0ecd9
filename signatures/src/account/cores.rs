//! Gives the stacks of core files, which are printed after the whole run, to their crashes.

use crate::{Crash, Finding, Kind, fingerprint::names_own_code, test_names};

/// The crashes of a log, with each core's stack in the crash that it explains or as one of its own.
pub fn attach(crashes: Vec<Finding>, cores: Vec<Finding>) -> Vec<Finding> {
    let sources: Vec<_> = crashes
        .iter()
        .map(|it| (it.crash.line, it.test_source, it.passed_on_retry))
        .collect();
    let [crashes, cores] = [crashes, cores].map(|all| all.into_iter().map(|it| it.crash).collect());
    let found = |crash: Crash| {
        let mut finding = Finding::from(crash);
        if let Some(it) = sources.iter().find(|it| it.0 == finding.crash.line) {
            (finding.test_source, finding.passed_on_retry) = (it.1, it.2);
        }
        finding
    };
    attach_to(crashes, cores).into_iter().map(found).collect()
}

fn attach_to(crashes: Vec<Crash>, cores: Vec<Crash>) -> Vec<Crash> {
    let (mut done, mut waiting): (Vec<_>, Vec<_>) = crashes
        .into_iter()
        .partition(|crash| names_own_code(&crash.frames) || crash.kind == Kind::Leak);
    let mut graft_where = |cores: Vec<Crash>, fits: fn(&Crash, &Crash) -> bool| -> Vec<Crash> {
        let graft = |core: Crash| {
            let mut fitting = (0..waiting.len()).filter(|&index| {
                may_have_left(&waiting[index], &core) && fits(&waiting[index], &core)
            });
            let (Some(index), None) = (fitting.next(), fitting.next()) else {
                return Some(core);
            };
            done.push(with_stack(waiting.remove(index), core));
            None
        };
        cores.into_iter().filter_map(graft).collect()
    };
    let cores = graft_where(cores, |crash, core| {
        let tests = crash.test.as_deref().zip(core.test.as_deref());
        tests.is_some_and(|(ours, theirs)| test_names::same(ours, theirs))
    });
    let cores = graft_where(cores, |_, _| true);

    // Which core is whose is unknown, but there is one for each.
    let is_explained = |crash: &Crash| cores.iter().any(|core| may_have_left(crash, core));
    if waiting.iter().filter(|crash| is_explained(crash)).count() <= cores.len() {
        waiting.retain(|crash| !is_explained(crash));
    }
    [done, waiting, cores].concat()
}

/// Whether a crash came first, and ends in the core's signal.
fn may_have_left(crash: &Crash, core: &Crash) -> bool {
    let signal = |kind| match kind {
        Kind::Segfault | Kind::StackOverflow => Kind::Segfault,
        Kind::BusError | Kind::IllegalInstruction | Kind::Arithmetic => kind,
        _ => Kind::Abort,
    };
    // A stack names a case as `Suite.Case`. A plain name is that of a whole process.
    let cases = crash.test.as_ref().zip(core.test.as_ref());
    let is_other_case = cases.is_some_and(|(ours, theirs)| {
        ours.contains('.') && !ours.contains('/') && !test_names::same(ours, theirs)
    });
    !is_other_case && crash.line < core.line && signal(crash.kind) == signal(core.kind)
}

fn with_stack(crash: Crash, core: Crash) -> Crash {
    let is_bare = matches!(crash.kind, Kind::Abort | Kind::Segfault);
    Crash {
        kind: if is_bare { core.kind } else { crash.kind },
        frames: core.frames,
        from_handler: false,
        test: crash.test.or(core.test),
        excerpt: if is_bare { core.excerpt } else { crash.excerpt },
        ..crash
    }
}
