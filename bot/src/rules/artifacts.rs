//! Whether a job's artifacts are read, and which.

use std::ops::RangeInclusive;

use alibi_config::Globs;
use alibi_signatures::Findings;
use jiff::{SignedDuration, Timestamp};

use crate::model::github::Artifact;
use crate::model::{ArtifactGap, LoggedCrash};

/// Each costs a call, and so does their list.
const MOST_ARTIFACTS: usize = 8;
/// Results and logs are often uploaded apart.
const FEWEST_ARTIFACTS: usize = 2;
pub const LARGEST_ARTIFACT: u64 = 1 << 30;
/// A runner's clock may differ from GitHub's.
const CLOCK_SLACK: SignedDuration = SignedDuration::from_secs(30);
const WORDS_FOR_LOGS: [&str; 10] = [
    "log",
    "result",
    "report",
    "junit",
    "xml",
    "crash",
    "asan",
    "tsan",
    "ubsan",
    "sanitizer",
];

/// Whether a console leaves open why its job failed. It holds only crashes of the tracked kinds.
pub fn needs_artifacts(console: &Findings) -> bool {
    let crashes = || {
        console
            .crashes
            .iter()
            .filter(|it| !it.passed_on_retry && !it.is_stray())
    };
    crashes().all(|it| it.crash.frames.is_empty())
        || crashes().any(|it| !it.doubtful_tests().is_empty())
        || !console.failed_tests.is_empty()
}

/// Whether a job has crashes, but none that is tied to its failure.
pub fn has_only_strays(crashes: &[LoggedCrash]) -> bool {
    let all = || crashes.iter().map(|it| &it.finding);
    all().any(|it| it.is_stray()) && all().all(|it| it.is_stray() || it.passed_on_retry)
}

/// Whether the other artifacts can be left once the failure is explained. If the console does not
/// say what failed, any of them may hold a further failure.
pub fn may_stop_after(downloads: usize, console: &Findings) -> bool {
    downloads >= FEWEST_ARTIFACTS
        && !(console.failed_tests.is_empty() && console.crashes.is_empty())
}

/// Of the artifacts that a log names, those that are wanted and that its job can have uploaded
/// while it `ran`. The likeliest to hold logs come first, and each has the reason not to read it.
pub fn choose_artifacts(
    mut named: Vec<Artifact>,
    ran: &RangeInclusive<Timestamp>,
    wanted: &Globs,
) -> Vec<(Artifact, Option<ArtifactGap>)> {
    let is_meanwhile = |at: Timestamp| {
        ran.start().duration_since(at) <= CLOCK_SLACK
            && at.duration_since(*ran.end()) <= CLOCK_SLACK
    };
    named.retain(|it| wanted.matches(&it.name) && it.created_at.is_none_or(is_meanwhile));
    named.sort_by_key(|it| {
        let name = it.name.to_lowercase();
        let sounds_like_logs = WORDS_FOR_LOGS.iter().any(|word| name.contains(word));
        (!sounds_like_logs, it.size_in_bytes, it.id)
    });
    let mut chosen = 0;
    let judge = |artifact: Artifact| {
        let gap = match artifact {
            Artifact { expired: true, .. } => Some(ArtifactGap::Expired),
            _ if artifact.size_in_bytes > LARGEST_ARTIFACT => Some(ArtifactGap::TooLarge),
            _ if chosen == MOST_ARTIFACTS => Some(ArtifactGap::TooMany),
            _ => None,
        };
        chosen += usize::from(gap.is_none());
        (artifact, gap)
    };
    named.into_iter().map(judge).collect()
}

#[cfg(test)]
mod tests {
    use alibi_config::RepoConfig;
    use alibi_signatures::Rules;

    use super::*;
    use crate::model::ArtifactId;
    use crate::rules::examples::{BARE_MESSAGE, WITH_STACK};

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    fn artifact(name: &str, size_in_bytes: u64, created: i64) -> Artifact {
        Artifact {
            id: ArtifactId(1),
            name: name.to_owned(),
            size_in_bytes,
            expired: name.starts_with("old"),
            created_at: Some(at(created)),
        }
    }

    fn chosen(named: Vec<Artifact>, settings: &str) -> Vec<String> {
        let wanted = RepoConfig::parse(settings).unwrap().artifacts;
        let all = choose_artifacts(named, &(at(100)..=at(200)), &wanted);
        Vec::from_iter(all.iter().map(|(it, gap)| format!("{} {gap:?}", it.name)))
    }

    #[test]
    fn only_a_stack_with_no_failed_test_beside_it_is_enough() {
        let read = |log: &str| Findings::in_text(log, &Rules::default());
        assert!(needs_artifacts(&read("")) && needs_artifacts(&read(BARE_MESSAGE)));

        let mut console = read(WITH_STACK);
        assert!(!needs_artifacts(&console));
        console.crashes[0].passed_on_retry = true;
        assert!(needs_artifacts(&console));
        console.crashes[0].passed_on_retry = false;
        console.failed_tests.push("price".to_owned());
        assert!(needs_artifacts(&console));
    }

    #[test]
    fn logs_are_read_first_and_then_the_smallest() {
        let named = vec![
            artifact("wheels", 9, 150),
            artifact("coverage", 5, 150),
            artifact("Test-Results", 99, 150),
            artifact("old-logs", 1, 150),
            artifact("all-logs", LARGEST_ARTIFACT + 1, 150),
        ];
        let expected = [
            "old-logs Some(Expired)",
            "Test-Results None",
            "all-logs Some(TooLarge)",
            "coverage None",
            "wheels None",
        ];
        assert_eq!(chosen(named, ""), expected);
        let many = chosen(vec![artifact("logs", 1, 150); 9], "");
        assert_eq!(many[7..], ["logs None", "logs Some(TooMany)"]);
    }

    #[test]
    fn one_from_before_or_after_the_job_or_with_an_unwanted_name_is_not_the_jobs() {
        let named = vec![
            artifact("logs-before", 1, 60),
            artifact("logs-own", 1, 201),
            artifact("logs-after", 1, 240),
            artifact("wheels", 1, 150),
        ];
        assert_eq!(chosen(named, "artifacts = ['logs-*']"), ["logs-own None"]);
    }
}
