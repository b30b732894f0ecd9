//! Every kind of job in the queue, and what it carries.

use alibi_signatures::SignatureId;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::{
    ArtifactId, CheckId, CommentId, EndedJobRun, Event, InstallationId, IssueNumber, RepoId, RunId,
    ScannedJobRun, Thread, VerdictsOf, WithdrawalStep, github,
};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Job {
    /// Work that changes a repository's ledger. One such job runs at a time for each repository.
    Repo {
        #[serde(rename = "home")]
        target: RepoTarget,
        task: Task,
    },
    /// Reads a job run's logs. It changes nothing, so many run at once.
    #[serde(rename = "inspect")]
    Scan {
        #[serde(rename = "home")]
        target: RepoTarget,
        #[serde(rename = "inspection")]
        ended: Box<EndedJobRun>,
    },
    /// Reads the artifacts that a log names, since it leaves open why its job failed.
    ReadArtifacts {
        target: RepoTarget,
        console: Box<ScannedJobRun>,
        ids: Vec<ArtifactId>,
        #[serde(default)]
        runs: alibi_signatures::TestRuns,
    },
    /// Asks whether a cancelled job timed out, and has its log read if so.
    AskTimeout {
        target: RepoTarget,
        ended: Box<EndedJobRun>,
        check: CheckId,
    },
    /// Brings the list of an installation's repositories up to date.
    Installation(InstallationId),
    /// Tries an installation's exhausted jobs again, since its suspension or permissions changed.
    Resume(InstallationId),
    RecoverDeliveries,
    HourlyRound,
}

impl Job {
    pub fn target(&self) -> Option<RepoTarget> {
        match self {
            Self::Repo { target, .. }
            | Self::Scan { target, .. }
            | Self::ReadArtifacts { target, .. }
            | Self::AskTimeout { target, .. } => Some(*target),
            _ => None,
        }
    }
}

/// The repository that a job is for, and the installation that reaches it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct RepoTarget {
    pub installation: InstallationId,
    pub repo: RepoId,
}

/// What a [`Job::Repo`] does.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Task {
    Event(Box<Event>),
    /// Files what a log held.
    Record(Box<ScannedJobRun>),
    /// Reads the repository's name, visibility and settings again.
    Refresh,
    /// GitHub lists the repository among the installation's, and not as it is stored.
    Listed(Box<github::Repository>),
    /// The App was removed from the repository.
    Retire,
    /// Opens or reopens the signature's issue, if that is due.
    PublishSignature(SignatureId),
    /// Somebody asked on the dashboard for the signature's issue.
    OpenIssue(SignatureId),
    /// Sees whether the signature's breakage has ended.
    CheckBreakage(SignatureId),
    /// Works out what has become of these verdicts, for the track record.
    FindOutcomes(VerdictsOf),
    PublishIssue(IssueNumber),
    PublishPull(IssueNumber),
    PublishDigest(DigestReason),
    #[serde(rename = "remark")]
    Reply(Reply),
    /// Takes back what Alibi has posted about crashes that are now hidden.
    Withdraw(WithdrawalStep),
    ReportSettings(BrokenSettings),
    Rerun(RunId),
    /// Removes the spare copies of a comment of Alibi's.
    #[serde(rename = "fold_comments")]
    DeleteSpareComments {
        thread: IssueNumber,
        marker: String,
    },
    /// Closes an issue of Alibi's if it is a spare copy.
    #[serde(rename = "fold_issue")]
    CloseSpareIssue {
        number: IssueNumber,
        marker: String,
    },
    #[serde(rename = "import")]
    PastIssues(PastIssuesStep),
    #[serde(rename = "history")]
    PastRuns(PastRunsStep),
    /// Looks for issues to close or to renew.
    Sweep,
    Prune(PruneStep),
    /// Only has the repository cleaned, which any task does first if that is due.
    Clean,
    /// Brings one batch of what an earlier release stored into the dashboard's index.
    Reindex,
}

/// Something that is said once: the answer to a command, or a pointer to an older issue.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reply {
    pub thread: IssueNumber,
    pub text: Option<String>,
    /// The time of what it answers.
    pub after: Timestamp,
    pub command: Option<Acknowledged>,
    /// It was worded under `dry_run`, so it may name an imagined issue and is never posted.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_imagined: bool,
}

/// A comment with commands, which gets a reaction.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Acknowledged {
    pub comment: CommentId,
    pub succeeded: bool,
}

impl Reply {
    pub fn comment(thread: IssueNumber, text: String, after: Timestamp) -> Self {
        Self {
            thread,
            text: Some(text),
            after,
            command: None,
            is_imagined: false,
        }
    }

    pub fn answer(command: &github::Comment, succeeded: bool, text: Option<String>) -> Self {
        Self {
            thread: command.issue,
            text,
            after: command.created_at,
            command: Some(Acknowledged {
                comment: command.id,
                succeeded,
            }),
            is_imagined: false,
        }
    }
}

/// Why the weekly digest is written.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DigestReason {
    NewWeek,
    /// It may describe a crash that is now hidden.
    Withdrawal,
}

/// A task that waits for a broken first settings file to be mended, or a withdrawal that waits for
/// the end of `dry_run`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HeldTask {
    pub task: Task,
    pub at: Timestamp,
}

/// What is wrong with a settings file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BrokenSettings {
    pub line: Option<usize>,
    pub message: String,
}

/// One step of reading the open issues of a repository that is new.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PastIssuesStep {
    Issues(Option<github::PageLink>),
    /// The comments of the oldest issue that is still unread.
    NextThread,
    /// A page of the whole repository's comments.
    Comments(github::PageLink),
    /// The comments of an issue that was reopened. It is no part of the first reading.
    Thread(Thread),
    /// The titles alone, for a repository whose first reading did not keep them.
    Titles(Option<github::PageLink>),
}

/// One step of reading what happened on the trunks before the installation.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PastRunsStep {
    /// Without a branch, the runs of all, for trunks that are named by a pattern.
    Runs {
        branch: Option<String>,
        page: Option<github::PageLink>,
    },
    Jobs(RunId),
    Reverts(Option<github::PageLink>),
}

/// How far a round of pruning has come.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PruneStep {
    First,
    After { table: String, key: Value },
}
