//! The part of a pull request's comment that names what no verdict covers.

use super::markdown::code;
use super::phrases::{bullets, job_run_link, some_of};
use crate::model::{ArtifactGap, JobRun, LogGap, UnreadArtifact};
use crate::rules::Unexplained;

const MAX_JOBS: usize = 5;
const MAX_TESTS: usize = 10;

/// Stands above excuses, which would otherwise read as the whole story.
pub(super) fn warning(unexplained: &Unexplained) -> &'static str {
    if !unexplained.unread.is_empty() {
        "**Alibi could not read every failed job's log in full, so there may be more than this.**"
    } else if !unexplained.unread_artifacts.is_empty() {
        "**Alibi has not read every failed job's artifacts, so there may be more than this.**"
    } else if unexplained.doubts_a_cause() {
        "**This may not explain what failed.**"
    } else if !unexplained.is_empty() {
        "**This explains only part of what failed.**"
    } else {
        ""
    }
}

pub(super) fn listing(unexplained: &Unexplained) -> String {
    let jobs = |jobs: &[&JobRun]| some_of(jobs.iter().copied().map(job_run_link), MAX_JOBS);
    let tests = unexplained.tests.iter().map(|test| code(test));
    let unread = (unexplained.unread.iter())
        .map(|(job, why)| format!("{} ({})", job_run_link(job), gap(*why)));
    let artifacts =
        (unexplained.unread_artifacts.iter()).map(|(job, UnreadArtifact { name, why })| {
            format!(
                "{} of {} ({})",
                code(name),
                job_run_link(job),
                artifact_gap(*why)
            )
        });
    let lists = [
        (
            "Failed, with no crash that Alibi could see in the log",
            jobs(&unexplained.crashless),
        ),
        (
            "Failed, though the test that crashed passed when it was tried again",
            jobs(&unexplained.retried),
        ),
        (
            "Failed, though the job has passed elsewhere with the same report",
            jobs(&unexplained.tolerated),
        ),
        (
            "Failed, and nothing in the log ties that to the crash in its artifact",
            jobs(&unexplained.stray),
        ),
        (
            "Cancelled or timed out, perhaps not because of the crash",
            jobs(&unexplained.unfinished),
        ),
        (
            "Failed with a crash that the maintainers told Alibi to ignore",
            jobs(&unexplained.ignored),
        ),
        (
            "Other tests that failed in a crashed job",
            some_of(tests, MAX_TESTS),
        ),
        (
            "Tests failed after the crash, and Alibi did not see which",
            jobs(&unexplained.nameless),
        ),
        (
            "Failed, with a log that Alibi could not read in full",
            some_of(unread, MAX_JOBS),
        ),
        (
            "Artifacts that Alibi has not read in full",
            some_of(artifacts, MAX_JOBS),
        ),
    ];
    let lists = lists.into_iter().filter(|(_, list)| !list.is_empty());
    match bullets(lists.map(|(heading, list)| format!("{heading}: {list}."))) {
        lines if lines.is_empty() => lines,
        lines => format!("**Not explained:**\n\n{lines}"),
    }
}

fn gap(gap: LogGap) -> &'static str {
    match gap {
        LogGap::NoLink => "it links no log",
        LogGap::UnlistedHost => "its host is not in Alibi's settings for this repository",
        LogGap::Expired => "the log is gone",
        LogGap::Refused => "access was refused",
        LogGap::Unavailable => "the log could not be fetched",
        LogGap::OtherCommit => "it links the build of another commit",
        LogGap::TooLong => "cut at 2 GiB",
        LogGap::TooManyCrashes => "it has more crashes than Alibi keeps",
    }
}

fn artifact_gap(gap: ArtifactGap) -> &'static str {
    match gap {
        ArtifactGap::Expired => "it has expired",
        ArtifactGap::TooLarge => "it is beyond Alibi's limits",
        ArtifactGap::TooMany => "the job has more artifacts than Alibi reads",
        ArtifactGap::Broken => "something in it is damaged or cut short",
        ArtifactGap::Unsupported => "it is encrypted, or packed in a way that Alibi does not know",
        ArtifactGap::Unavailable => "it could not be fetched",
        ArtifactGap::Postponed => "it waits for GitHub's rate limit",
    }
}
