//! What a pull request is told about one crash: the answer first, then the evidence.

use alibi_config::{OpenIssue, RepoSettings};
use alibi_signatures::SignatureId;

use super::crash::CrashView;
use super::markdown::{code, folded};
use super::phrases::{Site, bullets, issue_link, job_run_link, paragraphs, some_of};
use crate::model::{Fix, JobRun, JudgedCrash, Mask, Pull, Recovery, Repo, Tracker};
use crate::rules::{self, Counted, Doubt, FixAdvice, FollowUp, Objection, Rate, Verdict, Witness};

const MAX_JOBS: usize = 3;

/// One signature on one pull request: its verdict, and all that the comment shows with it.
#[derive(Clone, Debug)]
pub struct CrashVerdict {
    pub signature: SignatureId,
    pub verdict: Verdict,
    /// Of a hidden crash, the comment gives only the verdict and the id.
    pub is_hidden: bool,
    /// The crash that it is compared with may be a hidden one.
    pub has_hidden_witness: bool,
    /// The issue to link: for a lookalike, the lookalike's. None if either is hidden.
    pub tracker: Option<Tracker>,
    /// Even one that was deleted, after which no other opens.
    pub has_had_an_issue: bool,
    /// The pull request's own report.
    pub view: CrashView,
    /// At least one.
    pub jobs: Vec<JobRun>,
    /// The crashes that have this verdict, starting with the one in `view`.
    pub judged: Vec<JudgedCrash>,
    pub in_merge_queue: bool,
    /// Other entries may have been ahead of it there.
    pub was_behind_others: bool,
    /// If no job failed of it.
    pub mask: Option<Mask>,
    /// It is a report that the job passes with elsewhere.
    pub is_tolerated: bool,
    /// It crashed more than once, over all jobs and attempts.
    pub crashed_again: bool,
    pub follow_up: FollowUp,
    /// A file of its innermost frames that the pull request changes.
    pub changed_file: Option<String>,
    pub rate: Option<Rate>,
    pub fix: FixAdvice,
    /// The end of its breakage, if that is the fix.
    pub recovery: Option<Recovery>,
    /// For a new crash, where else it was seen, and why that is no witness.
    pub nearest_miss: Option<(Witness, Objection)>,
}

/// What the sentences need to know beyond the verdict.
pub struct VerdictContext<'a> {
    pub(super) site: &'a Site,
    pub(super) base: &'a str,
    pub(super) base_is_trunk: bool,
    /// Whether an issue will open once a crash has a witness, and not before.
    pub(super) witness_opens_issue: bool,
}

impl<'a> VerdictContext<'a> {
    pub fn new(site: &'a Site, pull: &'a Pull, repo: &Repo, settings: &RepoSettings) -> Self {
        Self {
            site,
            base: &pull.base,
            base_is_trunk: rules::is_trunk(&pull.base, repo, settings),
            witness_opens_issue: repo.has_issues && settings.open_issue == OpenIssue::Witnessed,
        }
    }
}

impl CrashVerdict {
    pub(super) fn section(&self, context: &VerdictContext) -> String {
        paragraphs([
            format!("**{}**", self.answer(context)),
            self.details(bullets(self.evidence(context)), context.site),
        ])
    }

    /// For a crash that a re-run or a push has replaced.
    pub(super) fn reminder(&self, context: &VerdictContext) -> String {
        let commit = self
            .jobs
            .first()
            .map(|job| context.site.commit(&job.commit));
        paragraphs([
            format!(
                "**An earlier crash, at {}, still needs a look.** {}",
                commit.unwrap_or_default(),
                self.answer(context)
            ),
            self.details(String::new(), context.site),
        ])
    }

    fn details(&self, evidence: String, site: &Site) -> String {
        match self.is_hidden {
            true => self.in_place_of_details(site),
            false => paragraphs([self.what_and_where(), evidence, self.report()]),
        }
    }

    pub(super) fn answer(&self, context: &VerdictContext) -> String {
        if self.is_hidden {
            return self.bare_answer().to_owned();
        }
        let issue = self.tracker.as_ref().map(issue_link);
        let named = issue.as_deref().unwrap_or("a crash seen elsewhere");
        match &self.verdict {
            Verdict::Known(witness, _) => {
                let elsewhere = match (witness.trunk(), witness) {
                    (Some(branch), _) => format!("also happens on {}", code(branch)),
                    (None, Witness::Run(_)) => {
                        "also happened on an unrelated pull request".to_owned()
                    }
                    (None, Witness::Report(_)) => {
                        "was reported before this pull request".to_owned()
                    }
                };
                let known = issue.map(|issue| format!(": known issue {issue}"));
                format!("This crash {elsewhere}{}.", known.unwrap_or_default())
            }
            Verdict::Possible(Doubt::TooOften(it), _) if it.counted == Counted::FurtherRuns => {
                format!("This crash resembles {named}, but here it came back again and again.")
            }
            Verdict::Possible(Doubt::TooOften(_), _) => {
                format!("This crash resembles {named}, but happens far more often here.")
            }
            Verdict::Possible(..) => {
                format!("This crash resembles {named}, but this change may still be the cause.")
            }
            Verdict::New => "This change may be the cause of this crash.".to_owned(),
            Verdict::Unfixed => format!(
                "This pull request says that it fixes {named}, but that crash still happens."
            ),
            Verdict::Returned => match &self.recovery {
                Some(recovery) => format!(
                    "This change may bring back {}, which {}.",
                    issue.as_deref().unwrap_or("a crash"),
                    until(recovery, context.site)
                ),
                None => format!("This change may bring back {named}, which was closed as fixed."),
            },
            Verdict::Fixed(..) => match (&self.recovery, &self.fix.commit) {
                (Some(recovery), _) => format!(
                    "This crash {}{}. The code tested here lacks that commit.",
                    issue
                        .map(|it| format!("is {it}, which "))
                        .unwrap_or_default(),
                    until(recovery, context.site)
                ),
                (None, Some(commit)) => format!(
                    "This crash is {named}, which was fixed by {}. The code tested here lacks that fix.",
                    context.site.commit(commit)
                ),
                (None, None) => format!(
                    "This crash is {named}, which was closed as fixed after the code tested here."
                ),
            },
        }
    }

    fn what_and_where(&self) -> String {
        let jobs = some_of(self.jobs.iter().map(job_run_link), MAX_JOBS);
        let queue = match self.in_merge_queue {
            true => ", in the merge queue",
            false => "",
        };
        let file = self.view.whereabouts().map(|it| format!(" {it}"));
        format!(
            "{}, in {jobs}{queue}.{}",
            self.view.headline(self.view.crash.test.as_deref()),
            file.unwrap_or_default()
        )
    }

    fn report(&self) -> String {
        let summary = match self.view.frames.is_empty() {
            true => "Message",
            false => "Stack",
        };
        folded(summary, &self.view.stack())
    }
}

/// Such as "broke `master` until the revert `3fa94c1`".
fn until(recovery: &Recovery, site: &Site) -> String {
    let commit = recovery
        .fix
        .real()
        .map(|it| site.commit(it))
        .unwrap_or_default();
    let revert = if matches!(recovery.fix, Fix::Revert(_)) {
        "the revert "
    } else {
        ""
    };
    format!("broke {} until {revert}{commit}", code(&recovery.branch))
}
