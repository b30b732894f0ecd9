//! The one comment on a pull request.

use std::collections::{BTreeMap, BTreeSet};

use alibi_config::OpenIssue;

use super::markdown::{code, link};
use super::marker;
use super::phrases::{Site, bullets, counted, footer, paragraphs, some_of};
use super::verdicts::{CrashVerdict, VerdictContext};
use crate::model::{LogGap, RecordedJobRun, Sha, VerdictKind};
use crate::rules::Absence;

const MAX_DETAILED: usize = 5;
const MAX_MARKERS: usize = 300;
const MAX_JOBS: usize = 5;
const MAX_TESTS: usize = 10;

pub struct PullView<'a> {
    pub site: &'a Site,
    pub base: &'a str,
    pub head: &'a Sha,
    pub open_issue: OpenIssue,
    /// Bad news first.
    pub crashes: &'a [CrashVerdict],
    /// The failed jobs that stand, crashed or not.
    pub failures: &'a [&'a RecordedJobRun],
    pub absence: Absence,
}

pub fn pull_comment(view: &PullView) -> String {
    let PullView {
        site,
        base,
        open_issue,
        crashes,
        ..
    } = *view;
    let verdicts = crashes
        .iter()
        .take(MAX_MARKERS)
        .map(|it| marker::verdict(it.signature, it.verdict.kind()));
    let markers: Vec<_> = std::iter::once(marker::PULL_REQUEST.to_owned())
        .chain(verdicts)
        .collect();
    let context = VerdictContext {
        site,
        base,
        open_issue,
    };
    let mut advice_given = BTreeSet::new();
    let sections: Vec<_> = crashes
        .iter()
        .take(MAX_DETAILED)
        .map(|it| it.section(&context, &mut advice_given))
        .collect();
    let ids = crashes
        .iter()
        .take(MAX_DETAILED)
        .map(|it| format!(" · {}", site.signature(it.signature)));

    paragraphs([
        markers.join("\n"),
        lead(view),
        sections.join("\n\n---\n\n"),
        undetailed(crashes.len()),
        unexplained(view),
        footer(&format!(
            "Alibi, for {}{}",
            site.commit(view.head),
            ids.collect::<String>()
        )),
    ])
}

/// A single crash leads with its own answer.
fn lead(view: &PullView) -> String {
    match view.crashes {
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
                "**CI crashed in {} ways: {}.**\n\n---",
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
        (VerdictKind::Possible, _) => "may be known",
        (VerdictKind::Fixed, 1) => "has a fix that this branch lacks",
        (VerdictKind::Fixed, _) => "have fixes that this branch lacks",
        (VerdictKind::Known, 1) => "is known",
        (VerdictKind::Known, _) => "are known",
    }
}

fn absence(view: &PullView) -> &'static str {
    match view.absence {
        Absence::NewCommit => {
            "**No crash has been found on the latest commit so far.** The earlier report was about an older one."
        }
        Absence::RerunPassed => {
            "**The job that crashed passed when it was run again.** So the crash does not happen every time, but its cause is still there."
        }
        Absence::RerunFailed => {
            "**The job that crashed was run again, and failed without a crash that Alibi could see.**"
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
            counted(more, "more signature")
        ),
    }
}

/// A verdict covers a crash, not a job, so what else failed must not look excused.
fn unexplained(view: &PullView) -> String {
    // After a new push, ordinary failures are none of Alibi's business.
    if view.crashes.is_empty() && view.absence != Absence::RerunFailed {
        return String::new();
    }
    let failures = || {
        view.failures
            .iter()
            .filter_map(|recorded| Some((recorded, recorded.failure()?)))
    };
    let name = |recorded: &RecordedJobRun| {
        link(
            &code(&recorded.job_run.job.name),
            recorded.job_run.url.as_deref(),
        )
    };

    let crashless =
        failures().filter(|(_, failure)| failure.crashes.is_empty() && failure.gap.is_none());
    let crashless = crashless.map(|(recorded, _)| name(recorded));
    let has_verdict = |recorded: &RecordedJobRun| {
        let mut jobs = view.crashes.iter().flat_map(|crash| &crash.jobs);
        jobs.any(|job| job.id == recorded.job_run.id)
    };
    let ignored =
        failures().filter(|(recorded, it)| !it.crashes.is_empty() && !has_verdict(recorded));
    let ignored = ignored.map(|(recorded, _)| name(recorded));
    let unread = failures().filter_map(|(recorded, failure)| {
        Some(format!("{} ({})", name(recorded), gap(failure.gap?)))
    });
    let mut tests: Vec<&String> = Vec::new();
    for (_, failure) in failures().filter(|(_, failure)| !failure.crashes.is_empty()) {
        let room = (MAX_TESTS + 1).saturating_sub(tests.len());
        let new: Vec<_> = failure
            .failed_tests
            .iter()
            .filter(|test| !tests.contains(test))
            .take(room)
            .collect();
        tests.extend(new);
    }

    let lists = [
        ("Failed without a crash", some_of(crashless, MAX_JOBS)),
        (
            "Failed with a crash that the maintainers told Alibi to ignore",
            some_of(ignored, MAX_JOBS),
        ),
        (
            "Other tests that failed in a crashed job",
            some_of(tests.iter().map(|test| code(test)), MAX_TESTS),
        ),
        (
            "Failed, with a log that Alibi could not read in full",
            some_of(unread, MAX_JOBS),
        ),
    ];
    let lists = lists.into_iter().filter(|(_, list)| !list.is_empty());
    match bullets(lists.map(|(heading, list)| format!("{heading}: {list}."))) {
        lines if lines.is_empty() => lines,
        lines => format!("**No verdict covers these, so they still need a look:**\n\n{lines}"),
    }
}

fn gap(gap: LogGap) -> &'static str {
    match gap {
        LogGap::NoLink => "it links no log",
        LogGap::UnlistedHost => "its host is not in Alibi's settings",
        LogGap::Expired => "the log is gone",
        LogGap::Refused => "access was refused",
        LogGap::Unavailable => "the log could not be fetched",
        LogGap::OtherCommit => "it links the build of another commit",
        LogGap::TooLong => "cut at 2 GiB",
        LogGap::TooManyCrashes => "it has more crashes than Alibi keeps",
    }
}
