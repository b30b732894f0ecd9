//! What a pull request is told about one crash: the answer first, then the evidence.

use std::collections::BTreeSet;

use alibi_config::OpenIssue;
use alibi_signatures::SignatureId;

use super::crash::CrashView;
use super::markdown::{code, folded, link};
use super::phrases::{self, Site, bullets, date, issue_link, job_link, paragraphs, some_of};
use crate::model::{JobRun, Tracker};
use crate::rules;
use crate::rules::{Caution, Doubt, FixAdvice, Pattern, Rate, Verdict, Witness};

const MAX_JOBS: usize = 3;

/// One signature on one pull request: its verdict, and all that the comment shows with it.
#[derive(Clone, Debug)]
pub struct CrashVerdict {
    pub signature: SignatureId,
    pub verdict: Verdict,
    /// The issue to link: for a lookalike, the lookalike's.
    pub tracker: Option<Tracker>,
    pub view: CrashView,
    pub test: Option<String>,
    pub jobs: Vec<JobRun>,
    pub in_merge_queue: bool,
    pub rate: Option<Rate>,
    pub cautions: Vec<Caution>,
    pub fix: FixAdvice,
}

/// What the sentences need to know beyond the verdict.
pub(super) struct VerdictContext<'a> {
    pub site: &'a Site,
    pub base: &'a str,
    pub open_issue: OpenIssue,
}

impl CrashVerdict {
    /// Leaves out the advice that an earlier section has `given`.
    pub(super) fn section(
        &self,
        context: &VerdictContext,
        given: &mut BTreeSet<&'static str>,
    ) -> String {
        let advice = self.advice().into_iter().filter(|line| given.insert(line));
        let mut points = self.evidence(context);
        points.extend(advice.map(str::to_owned));
        let jobs = self
            .jobs
            .iter()
            .map(|job| link(&code(&job.job.name), job.url.as_deref()));
        let queue = if self.in_merge_queue {
            ", in the merge queue"
        } else {
            ""
        };
        let headline = self.view.headline(self.test.as_deref());
        let summary = if self.view.frames.is_empty() {
            "Message"
        } else {
            "Stack"
        };
        paragraphs([
            format!("**{}**", self.answer(context)),
            format!("{headline}, in {}{queue}.", some_of(jobs, MAX_JOBS)),
            bullets(points),
            paragraphs(self.cautions.iter().map(caution)),
            folded(summary, &self.view.stack()),
        ])
    }

    fn answer(&self, context: &VerdictContext) -> String {
        let issue = self.tracker.as_ref().map(issue_link);
        let named = issue.as_deref().unwrap_or("a crash seen elsewhere");
        match &self.verdict {
            Verdict::Known(witness) => {
                let elsewhere = match (witness.trunk(), witness) {
                    (Some(branch), _) => format!("also happens on {}", code(branch)),
                    (None, Witness::Run(_)) => {
                        "also happens on an unrelated pull request".to_owned()
                    }
                    (None, Witness::Report(_)) => {
                        "was reported before this pull request".to_owned()
                    }
                };
                let known = issue.map(|issue| format!(": known issue {issue}"));
                format!("This crash {elsewhere}{}.", known.unwrap_or_default())
            }
            Verdict::Possible(_) => {
                format!("This crash resembles {named}, but check before you rely on that.")
            }
            Verdict::New => {
                "This crash has not been seen elsewhere, so this change may be the cause."
                    .to_owned()
            }
            Verdict::Unfixed => format!("This pull request closes {named}, but it still crashes."),
            Verdict::Returned => format!(
                "This change may bring back {named}: it crashed in code from after that was closed as fixed."
            ),
            Verdict::Fixed => self.fixed(named, context),
        }
    }

    fn fixed(&self, issue: &str, context: &VerdictContext) -> String {
        let how = match &self.fix.commit {
            Some(commit) => format!("was fixed by {}", context.site.commit(commit)),
            None => "was closed as fixed after the code tested here".to_owned(),
        };
        let advice = match self.fix.needs_backport {
            true => format!("{} needs a backport", code(context.base)),
            false => "update your branch".to_owned(),
        };
        format!("This crash, {issue}, {how}: {advice}.")
    }

    fn evidence(&self, context: &VerdictContext) -> Vec<String> {
        match &self.verdict {
            Verdict::Known(witness) => {
                let rate = self.rate.as_ref().map(phrases::rate);
                [seen(witness, context.site)]
                    .into_iter()
                    .chain(rate)
                    .collect()
            }
            Verdict::Possible(doubt) => doubted(doubt, context.site),
            Verdict::New => vec![self.next_step(context)],
            Verdict::Fixed | Verdict::Unfixed | Verdict::Returned => Vec::new(),
        }
    }

    fn advice(&self) -> Vec<&'static str> {
        let later_tests =
            "Tests after the crash may not have run, so this job has not checked your change.";
        match self.verdict {
            Verdict::Known(_) if self.can_usefully_rerun() => {
                vec![later_tests, "To run it again, comment `/alibi retry`."]
            }
            Verdict::Known(_) => vec![later_tests],
            Verdict::Fixed => vec!["A re-run would test the same code, so merge or rebase."],
            Verdict::Possible(_) | Verdict::New | Verdict::Unfixed | Verdict::Returned => {
                Vec::new()
            }
        }
    }

    fn can_usefully_rerun(&self) -> bool {
        let is_broken = self
            .rate
            .as_ref()
            .is_some_and(|rate| rate.pattern == Pattern::Broken);
        !is_broken && !self.in_merge_queue && self.jobs.iter().any(|job| job.actions.is_some())
    }

    fn next_step(&self, context: &VerdictContext) -> String {
        let base = code(context.base);
        let is_vague = !rules::may_be_specific(&self.view.fingerprint);
        let places = if is_vague {
            base
        } else {
            format!("{base} or on an unrelated pull request")
        };
        match (&self.tracker, context.open_issue) {
            (Some(tracker), _) => format!(
                "It is tracked in {}, but nothing from the last 30 days shows it on {places}.",
                issue_link(tracker)
            ),
            (None, OpenIssue::FirstSighting) => {
                format!("This comment changes if it shows up on {places}.")
            }
            (None, OpenIssue::Witnessed) => format!(
                "If it shows up on {places}, this comment changes and an issue opens. \
                 A maintainer can open one now with `/alibi open {}`.",
                self.signature
            ),
        }
    }
}

pub(super) fn seen(witness: &Witness, site: &Site) -> String {
    match witness {
        Witness::Run(sighting) => format!(
            "Seen on {} in {}, at {} on {}.",
            phrases::place(&sighting.origin),
            job_link(sighting),
            site.commit(&sighting.commit),
            date(sighting.began)
        ),
        Witness::Report(report) => {
            let reported = format!(
                "{} by {} on {}",
                link("Reported", Some(&report.url)),
                code(&report.author),
                date(report.at)
            );
            match &report.linked_by {
                Some(maintainer) => format!(
                    "{reported}, and linked to this crash by {}.",
                    code(maintainer)
                ),
                None => format!("{reported}."),
            }
        }
    }
}

fn doubted(doubt: &Doubt, site: &Site) -> Vec<String> {
    match doubt {
        Doubt::Vague(witness) => vec![
            seen(witness, site),
            "The logs show too little to tell one bug from another that ends the same way."
                .to_owned(),
        ],
        Doubt::Lookalike(other) => vec![format!(
            "It is similar to signature {}, which was seen elsewhere, but not close enough to call them one bug.",
            site.signature(*other)
        )],
        Doubt::Relands(title) => vec![format!(
            "This pull request seems to bring back {}, which was reverted. That change may be what crashed elsewhere.",
            code(title)
        )],
        Doubt::UnknownAncestry => {
            vec!["That issue was closed as fixed, and Alibi could not tell whether the tested code has the fix.".to_owned()]
        }
    }
}

fn caution(caution: &Caution) -> String {
    let reason = match caution {
        Caution::ChangesFile(path) => format!(
            "this pull request changes {}, which is in the crashing stack",
            code(path)
        ),
        Caution::MoreOften { crashes, runs } => {
            format!(
                "it crashed in {crashes} of {runs} runs here, far more often than its usual rate explains"
            )
        }
    };
    format!("> ⚠️ **Caution:** {reason}. This change may make it worse.")
}
