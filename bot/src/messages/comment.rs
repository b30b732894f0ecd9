//! The one comment on a pull request. It leads with the answer, and ends with one next step.

use std::collections::BTreeMap;

use super::claims::{self, FixClaim};
use super::phrases::{counted, footer, paragraphs, some_of};
use super::stacks::how_to_get_a_stack;
use super::verdicts::{CrashVerdict, VerdictContext};
use super::{marker, unexplained};
use crate::model::{Sha, VerdictKind};
use crate::rules::{Absence, Unexplained};

const MAX_DETAILED: usize = 5;
const MAX_MARKERS: usize = 300;

pub struct PullView<'a> {
    pub context: &'a VerdictContext<'a>,
    pub head: &'a Sha,
    /// Bad news first.
    pub crashes: &'a [CrashVerdict],
    /// The crashes that no longer stand, but may still be this change's.
    pub earlier: &'a [CrashVerdict],
    pub claims: &'a [FixClaim],
    pub has_claimed_a_fix: bool,
    pub unexplained: &'a Unexplained<'a>,
    pub absence: Absence,
}

impl PullView<'_> {
    /// A crash that only a re-run has replaced, so that no push can have fixed it.
    pub fn earlier_on_head(&self) -> Option<&CrashVerdict> {
        (self.earlier.iter()).find(|it| it.jobs.iter().any(|job| job.commit == *self.head))
    }
}

pub fn pull_comment(view: &PullView) -> String {
    let PullView {
        context, crashes, ..
    } = *view;
    let verdicts = (crashes.iter().take(MAX_MARKERS))
        .map(|it| marker::verdict(it.signature, it.verdict.kind()));
    let detailed = &crashes[..crashes.len().min(MAX_DETAILED)];
    let earlier = &view.earlier[..view.earlier.len().min(MAX_DETAILED - detailed.len())];
    let (hidden, public): (Vec<_>, Vec<_>) =
        detailed.iter().chain(earlier).partition(|it| it.is_hidden);
    let markers: Vec<_> = std::iter::once(marker::PULL_REQUEST.to_owned())
        .chain(verdicts)
        .chain(hidden.iter().map(|it| marker::hidden(it.signature)))
        .collect();
    let sections = (detailed.iter().map(|it| it.section(context)))
        .chain(earlier.iter().map(|it| it.reminder(context)))
        .chain(view.claims.iter().map(FixClaim::section));
    let ids = (detailed.iter().chain(earlier))
        .map(|it| format!(" · {}", context.site.signature(it.signature)));

    paragraphs([
        markers.join("\n"),
        warning(view).to_owned(),
        lead(view),
        Vec::from_iter(sections).join("\n\n---\n\n"),
        undetailed(crashes.len()),
        how_to_get_a_stack(public.iter().map(|it| &it.view)),
        unexplained::listing(view.unexplained),
        next_step(view, earlier).map_or(String::new(), |step| format!("**Next:** {step}")),
        footer(&format!(
            "Alibi, for {}{}",
            context.site.commit(view.head),
            ids.collect::<String>()
        )),
    ])
}

/// Excuses alone must not head a comment whose failures they do not all explain.
fn warning(view: &PullView) -> &'static str {
    match view.crashes.first() {
        Some(worst) if worst.verdict.kind().is_excuse() => match view.earlier_on_head() {
            Some(_) => "**This commit also had an earlier crash, which is not explained.**",
            None => unexplained::warning(view.unexplained),
        },
        _ => "",
    }
}

/// That of the worst news. A re-run is no help while something else has failed.
fn next_step(view: &PullView, earlier: &[CrashVerdict]) -> Option<String> {
    let worst = view.crashes.first();
    let pressing = worst.filter(|it| it.verdict.kind() != VerdictKind::Known);
    let unexplained = (!view.unexplained.is_empty())
        .then(|| "look at what is not explained. It may come from this change.".to_owned());
    (pressing.map(|it| it.next_step(view.context)))
        .or_else(|| view.earlier_on_head().map(CrashVerdict::where_to_look))
        .or(unexplained)
        .or_else(|| worst.map(|it| it.next_step(view.context)))
        .or_else(|| {
            let step = earlier.first()?.where_to_look();
            Some(format!("unless you have fixed it since, {step}"))
        })
        .or_else(|| {
            view.claims
                .iter()
                .any(FixClaim::is_public)
                .then(|| claims::NEXT_STEP.to_owned())
        })
}

/// A single crash leads with its own answer. So does a claimed fix, unless there is more to say.
fn lead(view: &PullView) -> String {
    let is_quiet =
        view.earlier.is_empty() && matches!(view.absence, Absence::NewCommit | Absence::Ignored);
    match view.crashes {
        [] if is_quiet && !view.claims.is_empty() => String::new(),
        [] if is_quiet && view.has_claimed_a_fix => {
            format!("{} {}", absence(view), claims::WITHDRAWN)
        }
        [] => absence(view).to_owned(),
        [_] => String::new(),
        crashes => {
            let mut counts = BTreeMap::<_, usize>::new();
            for crash in crashes {
                *counts.entry(crash.verdict.kind()).or_default() += 1;
            }
            let parts = counts
                .into_iter()
                .map(|(kind, count)| format!("{count} {}", summed_up(kind, count)));
            format!(
                "**Alibi found {} crashes: {}.**\n\n---",
                crashes.len(),
                some_of(parts, usize::MAX)
            )
        }
    }
}

fn summed_up(kind: VerdictKind, count: usize) -> &'static str {
    match (kind, count) {
        (VerdictKind::New, _) => "may come from this change",
        (VerdictKind::Returned, _) => "may be back after a fix",
        (VerdictKind::Unfixed, 1) => "is not fixed yet",
        (VerdictKind::Unfixed, _) => "are not fixed yet",
        (VerdictKind::Possible, _) => "may or may not be known",
        (VerdictKind::Fixed, 1) => "has a fix that this branch lacks",
        (VerdictKind::Fixed, _) => "have fixes that this branch lacks",
        (VerdictKind::Known, 1) => "is known",
        (VerdictKind::Known, _) => "are known",
    }
}

fn absence(view: &PullView) -> &'static str {
    match view.absence {
        Absence::NewCommit => "**Alibi has found no crash on the latest commit so far.**",
        Absence::RerunPassed => {
            "**The job that crashed passed when it was run again.** So the crash does not happen every time. That does not mean that it is gone."
        }
        Absence::RerunFailed => {
            "**The job that crashed was run again, and failed without a crash that Alibi could see.**"
        }
        Absence::Retried => {
            "**No crash explains this failure.** A test crashed, but passed when the runner tried it again."
        }
        Absence::Masked => {
            "**No job failed of a crash in its latest run.** There was a crash that did not fail its job, and one like it has been seen without this change."
        }
        Absence::Ignored => {
            "**Alibi has nothing to report:** the maintainers told it to ignore this crash."
        }
    }
}

fn undetailed(crashes: usize) -> String {
    match crashes.saturating_sub(MAX_DETAILED) as u64 {
        0 => String::new(),
        more => format!(
            "Not shown: {}. The worst news comes first.",
            counted(more, "more crash report")
        ),
    }
}
