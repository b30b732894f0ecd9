//! How often a crash happens, in words.

use super::markdown::code;
use super::phrases::{counted, scope, some_of};
use crate::model::Scope;
use crate::rules::{Pattern, Rate};

const MAX_JOBS: usize = 3;

pub(super) fn rate(rate: &Rate) -> String {
    let (job, place) = (code(&rate.job), scope(&rate.scope));
    let days = counted(rate.days.unsigned_abs(), "day");
    let Rate {
        crashes,
        runs,
        streak,
        in_passes,
        unread,
        ..
    } = *rate;
    let share = format!(
        "crashed in {crashes} of {} of {job} on {place} in {days}",
        counted(runs.into(), "run")
    );
    let left_out = match unread {
        0 => "",
        _ => " That counts only the passing runs whose logs Alibi read.",
    };
    match &rate.pattern {
        Pattern::Broken if crashes < runs + unread || in_passes > 0 => {
            format!("Broken: {job} has crashed {streak} times on {place} since it last passed.")
        }
        Pattern::Broken => {
            format!(
                "Broken: {job} has crashed {crashes} times on {place} in {days}, and not passed."
            )
        }
        Pattern::Stopped(commit) => format!(
            "{job} crashed in every run on {place} for a while, and has passed from {} on.",
            code(commit.short())
        ),
        Pattern::Flaky if in_passes > 0 => {
            format!(
                "Flaky: it {share}. In {in_passes} of those the job passed all the same.{left_out}"
            )
        }
        Pattern::Flaky => format!("Flaky: it {share}.{left_out}"),
        Pattern::Masked => format!("It {share}, but the job passed all the same.{left_out}"),
        Pattern::Unclear => unclear(&[rate]),
    }
}

/// A sentence for each of the first few jobs, and one for all about which it is too early to tell.
pub(super) fn rates(rates: &[Rate]) -> Vec<String> {
    let (undecided, decided): (Vec<_>, Vec<_>) =
        rates.iter().partition(|it| it.pattern == Pattern::Unclear);
    let sentences = decided.into_iter().take(MAX_JOBS).map(rate);
    let rest = (!undecided.is_empty()).then(|| unclear(&undecided));
    sentences.chain(rest).collect()
}

/// `rates` has at least one. Those of another scope than the first are left out.
fn unclear(rates: &[&Rate]) -> String {
    let first = rates[0];
    let jobs = rates.iter().filter(|it| it.scope == first.scope);
    let (jobs, place) = (
        some_of(jobs.map(|it| code(&it.job)), MAX_JOBS),
        scope(&first.scope),
    );
    let so_far = match first.runs - first.crashes + first.unread {
        _ if first.scope == Scope::Pulls => format!("{jobs} crashed on pull requests"),
        passes @ 1.. if rates.len() == 1 => {
            format!(
                "{jobs} passed {} on {place} and then crashed",
                counted(passes.into(), "run")
            )
        }
        _ => format!("{jobs} crashed on {place}, with no pass since"),
    };
    format!("{so_far}. It is too early to tell whether that happens every time.")
}
