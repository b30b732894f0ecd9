//! What `alibi-run` found out after a crash: how its further runs and the later tests ended.

use alibi_signatures::{FurtherRuns, LaterTests};

use super::phrases::{counted, job_run_link, lowered, some_of};
use super::verdicts::CrashVerdict;
use crate::model::VerdictKind;
use crate::rules::{self, Doubt, Verdict};

impl CrashVerdict {
    pub(super) fn further_runs(&self) -> Option<String> {
        let FurtherRuns { crashes, runs, .. } = self.follow_up.further_runs?;
        let lesson = match &self.verdict {
            // The one has its own numbers, and the other needs none.
            Verdict::Possible(Doubt::TooOften(_), _) | Verdict::Fixed(..) => return None,
            _ if crashes == 0 => {
                " That fits a flaky crash, though one that needs an earlier test looks the same."
            }
            Verdict::Known(..) => "",
            _ if self.follow_up.crashed_every_time() => " So it should be easy to reproduce.",
            _ => "",
        };
        Some(format!(
            "Run again by itself, the test crashed in {crashes} of {}.{lesson}",
            counted(runs.into(), "further run")
        ))
    }

    /// Without a result, a known crash carries a warning, since its job may seem as good as green.
    pub(super) fn later_tests(&self) -> Option<String> {
        let Some((job, tests)) = &self.follow_up.later_tests else {
            let is_known = self.verdict.kind() == VerdictKind::Known;
            return (is_known && rules::may_stop_later_tests(&self.view.crash)).then(|| {
                "Tests after the crash may not have run, so they may not have checked your change."
                    .to_owned()
            });
        };
        Some(match &self.jobs[..] {
            [only] if only.id == job.id => outcome(tests),
            _ => format!("In {}, {}", job_run_link(job), lowered(outcome(tests))),
        })
    }
}

/// The tests that failed are named with all else that is not explained.
fn outcome(tests: &LaterTests) -> String {
    const AGAIN: &str = "Its program was run again, without any test known to have crashed";
    const SCOPE: &str = "That counts only its own test program.";
    let total = tests.total();
    let (all, have_passed) = (counted(total, "test"), total == u64::from(tests.passed));
    match (tests.is_whole_program, total) {
        (true, 0) => "No other test of its program was run afterwards.".to_owned(),
        (true, _) if have_passed => format!("{AGAIN}: {all} passed."),
        (true, _) => format!("{AGAIN}: of {all}, {}.", counts(tests)),
        (false, 0) => "No test came after it in its program.".to_owned(),
        (false, 1) if have_passed => format!("The one test after it was run and passed. {SCOPE}"),
        (false, _) if have_passed => format!("The {all} after it were run and passed. {SCOPE}"),
        (false, _) => format!("Of the {all} after it, {}. {SCOPE}", counts(tests)),
    }
}

/// Such as "38 passed, 2 failed and 1 was skipped".
fn counts(tests: &LaterTests) -> String {
    let counts = [
        (tests.passed, "passed", "passed"),
        (tests.failed, "failed", "failed"),
        (tests.skipped, "was skipped", "were skipped"),
        (tests.not_run, "was not run", "were not run"),
    ];
    let parts = counts.into_iter().filter_map(|it| match it {
        (0, ..) => None,
        (1, one, _) => Some(format!("1 {one}")),
        (count, _, many) => Some(format!("{count} {many}")),
    });
    some_of(parts, usize::MAX)
}
