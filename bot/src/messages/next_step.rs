//! The one thing that the author of a pull request should do next.

use alibi_signatures::Kind;

use super::markdown::code;
use super::phrases::{issue_link, job_run_link};
use super::verdicts::{CrashVerdict, VerdictContext};
use crate::rules::{Ancestry, Doubt, Mismatch, Pattern, Verdict};

impl CrashVerdict {
    /// A sentence that follows "Next:".
    pub(super) fn next_step(&self, context: &VerdictContext) -> String {
        let base = code(context.base);
        match &self.verdict {
            Verdict::Known(..) => self.after_known(&base),
            Verdict::Fixed(..) => self.to_get_the_fix(&base, ", to get the fix"),
            Verdict::Possible(Doubt::UnknownAncestry, _) => {
                self.to_get_the_fix(&base, ", and see whether it still crashes")
            }
            _ if self.is_hidden => self.where_to_look(),
            Verdict::Possible(Doubt::Lookalike(_, Err(Mismatch::SameDamage)), _) => format!(
                "run {} with AddressSanitizer, and see whether the bad write is in your change.",
                self.what_to_run()
            ),
            Verdict::Possible(Doubt::Mismatch(Mismatch::ChangesFile(path)), _) => {
                format!("check your change to {} against the stack.", code(path))
            }
            Verdict::Possible(Doubt::TooOften(_), _) => format!(
                "run {} repeatedly with and without your change, and compare how often it crashes.",
                self.what_to_run()
            ),
            Verdict::New if self.was_behind_others => format!(
                "add this pull request to the merge queue again. If it crashes with none ahead of it, {}",
                self.where_to_look()
            ),
            Verdict::Possible(..) | Verdict::New | Verdict::Returned | Verdict::Unfixed => {
                self.where_to_look()
            }
        }
    }

    pub(super) fn where_to_look(&self) -> String {
        match (self.view.blamed_place(), self.view.fingerprint.kind()) {
            _ if self.is_hidden => {
                "read the crash in the job's log, and check whether your change affects it."
                    .to_owned()
            }
            (_, Kind::HeapCorruption) => format!(
                "run {} with AddressSanitizer, to find the write that damaged the heap.",
                self.what_to_run()
            ),
            (Some(place), Kind::Leak) => {
                format!("look at {place}, where the lost memory was allocated.")
            }
            (Some(place), _) => {
                format!("look at {place}, and check whether your change affects it.")
            }
            (None, _) if self.view.could_get_a_stack() => format!(
                "run {} under `alibi-run`, as in \"How to get a stack\", to see where it crashes.",
                self.what_to_run()
            ),
            (None, _) => format!(
                "run {} under a debugger or a sanitizer, to see where it crashes.",
                self.what_to_run()
            ),
        }
    }

    /// Updating the branch helps only if the base has the fix.
    fn to_get_the_fix(&self, base: &str, purpose: &str) -> String {
        let step = self.renew(&format!("update your branch from {base}"));
        match self.fix.in_base {
            Ancestry::Has => format!("{step}{purpose}."),
            Ancestry::Lacks => format!(
                "{base} needs a backport of the fix. Ask a maintainer for it, then {}.",
                self.renew("update your branch")
            ),
            Ancestry::Unknown => format!("check that {base} has the fix, then {step}."),
        }
    }

    /// The merge queue takes the base as it is at each entry.
    fn renew(&self, update: &str) -> String {
        match self.in_merge_queue {
            true => "add this pull request to the merge queue again".to_owned(),
            false => update.to_owned(),
        }
    }

    fn after_known(&self, base: &str) -> String {
        match self.rate.as_ref().map(|it| &it.pattern) {
            Some(Pattern::Broken) => {
                let issue = self.tracker.as_ref();
                let issue = issue.map(|it| format!(" (follow {})", issue_link(it)));
                return format!(
                    "wait for a fix on {base}{}, then {}. A re-run would most likely crash again.",
                    issue.unwrap_or_default(),
                    self.renew("update your branch")
                );
            }
            Some(Pattern::Stopped(commit)) if !self.in_merge_queue => {
                return format!(
                    "if the code tested here lacks {}, update your branch from {base}. Otherwise run the job again.",
                    code(commit.short())
                );
            }
            _ => {}
        }
        let step = if self.in_merge_queue {
            "add this pull request to the merge queue again."
        } else if self.jobs.iter().any(|job| job.actions.is_some()) {
            "comment `/alibi retry` to run the job again."
        } else {
            "run the job again on its CI service, or ask a maintainer to."
        };
        match self.follow_up.crashed_every_time() {
            true => format!("{step} But it may well crash again, as it did in every further run."),
            false => step.to_owned(),
        }
    }

    fn what_to_run(&self) -> String {
        let job = self.jobs.first().map(job_run_link).unwrap_or_default();
        (self.view.crash.test.as_deref()).map_or_else(|| format!("the tests of {job}"), code)
    }
}
