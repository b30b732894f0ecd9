//! The list of a ledger's tables, against which an import checks each record.

use super::doubts::{InstallationDoubt, RepoDoubt};
use super::dry_run::DryRunPosition;
use super::fixes::{AwaitedPass, Backport};
use super::index::Postings;
use super::job_runs::AutoRerun;
use super::listing::{Alias, Card, CrashNames, Mention, RepoTotals, SearchText, WordUsers};
use super::passing_logs::{PassedWith, RetriedCrash, Sample};
use super::pasted::FiledText;
use super::reindexing::Reindexing;
use super::reports::Report;
use super::sightings::LatestSighting;
use super::signatures::FirstCrash;
use super::table::Row;
use super::track_record::{ListedVerdict, OutcomeCounts};
use super::verdicts::{VerdictOnCrash, WatchedMerge};
use super::week::Activity;
use crate::model::{
    CountedLog, CountedVerdict, DailyPasses, Deferred, DryRunComment, DryRunThread, DryRunWrite,
    FamilyRun, HandledComment, Head, HeldTask, Issue, IssueIntent, IssueTitle, Paste, PastePlace,
    PastedHalf, PendingStatus, PostedComment, PostedVerdict, Pull, RecordedJobRun, Repo,
    ReportedJobRun, RerunRequest, Revert, Sighting, Signature, StoredFingerprint, Thread,
    TrunkCrash, TrunkPush, TrunkTip, WorkflowRun,
};
use crate::store::kv::schema::TableSchema;

/// Every table must have this, which only the list below gives.
#[diagnostic::on_unimplemented(message = "add `{Self}` to the list in `store/ledger/schema.rs`")]
pub(super) trait Listed {}

macro_rules! tables {
    ($($table:ty,)*) => {
        $(impl Listed for $table {})*

        pub fn schema() -> Vec<TableSchema> {
            vec![
                TableSchema::of::<RepoDoubt>(),
                TableSchema::of::<InstallationDoubt>(),
                $(TableSchema::of::<Row<$table>>()),*
            ]
        }
    };
}

tables! {
    Activity,
    Alias,
    AutoRerun,
    AwaitedPass,
    Backport,
    Card,
    CountedLog,
    CountedVerdict,
    CrashNames,
    DailyPasses,
    Deferred,
    DryRunComment,
    DryRunPosition,
    DryRunThread,
    DryRunWrite,
    FamilyRun,
    FiledText,
    FirstCrash,
    HandledComment,
    Head,
    HeldTask,
    Issue,
    IssueIntent,
    IssueTitle,
    LatestSighting,
    ListedVerdict,
    Mention,
    OutcomeCounts,
    PassedWith,
    Paste,
    PastePlace,
    PastedHalf,
    PendingStatus,
    PostedComment,
    PostedVerdict,
    Postings,
    Pull,
    RecordedJobRun,
    Reindexing,
    Repo,
    RepoTotals,
    Report,
    ReportedJobRun,
    RerunRequest,
    RetriedCrash,
    Revert,
    Sample,
    SearchText,
    Sighting,
    Signature,
    StoredFingerprint,
    Thread,
    TrunkCrash,
    TrunkPush,
    TrunkTip,
    VerdictOnCrash,
    WatchedMerge,
    WordUsers,
    WorkflowRun,
}
