//! The track record: each excuse and each `new` that a pull request was told, and what happened next.

use std::collections::BTreeSet;

use alibi_signatures::{FingerprintId, SignatureId};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::{CiJob, IssueNumber, Outcome, Sha, VerdictKind};

/// What one head of a pull request was told about one signature. A head that was told both `new` and
/// an excuse has two of these.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RecordedVerdict {
    pub pull: IssueNumber,
    /// Its place among the pull request's recorded verdicts.
    pub ordinal: u32,
    pub head: Sha,
    /// `known`, `fixed` or `new`, as first told.
    pub verdict: VerdictKind,
    pub told_at: Timestamp,
    /// The fingerprint that the comment showed. It leads to the signature, whatever is merged or split.
    pub crash: FingerprintId,
    /// All the crashes that the verdict covers, with their latest witnesses.
    pub judged: Vec<JudgedCrash>,
    /// Those that crashed: the head, and its commits in the merge queue.
    pub commits: BTreeSet<Sha>,
    /// The first job that crashed.
    pub job: CiJob,
    pub job_url: Option<String>,
    /// It was only ever given under `dry_run`.
    pub is_dry_run: bool,
    /// As its signature is.
    pub is_hidden: bool,
    /// It was an excuse when last judged, and no merge of signatures has come since.
    pub can_be_withdrawn: bool,
    pub since: Aftermath,
}

/// One crash that a verdict covers.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct JudgedCrash {
    pub fingerprint: FingerprintId,
    /// The crash of the witness that excused it. A maintainer's link has none.
    pub witness: Option<FingerprintId>,
}

/// All that is known to have happened since a verdict. Its outcome is the weightiest of these facts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Aftermath {
    /// What took the place of an excuse, or the excuse that took the place of `new`.
    pub turned_into: Option<VerdictKind>,
    pub rerun: Option<Repetition>,
    /// For `new`, how the same jobs ended on the latest head that has a result.
    pub later_push: Option<Repetition>,
    /// A maintainer split the crash off or, for `new`, merged its signature.
    pub was_regrouped: bool,
    /// For an excuse, a split put the crash and its witness in different signatures.
    pub lost_its_witness: bool,
    /// For `new`, an older crash from elsewhere that a maintainer merged it with.
    pub merged_with_older: Option<FingerprintId>,
    /// For `new`.
    pub on_base: Option<OnBase>,
    /// For an excuse, once its pull request is merged.
    pub rates: Option<RatesAroundMerge>,
}

/// How the jobs that had crashed ended when they ran again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Repetition {
    Passed,
    Crashed,
}

/// When the base branch first showed a crash that was called new.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OnBase {
    WhileUnmerged,
    AfterMerge,
}

/// How often one family of jobs had the crash on the base branch, before and after a merge.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RatesAroundMerge {
    /// The common name of the family's jobs.
    pub job: String,
    pub before: Tally,
    pub after: Tally,
    pub trend: RateTrend,
    /// No further run can change it.
    pub is_final: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RateTrend {
    Jumped,
    Steady,
    Unclear,
}

/// So many of so many runs crashed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    pub crashes: u32,
    pub runs: u32,
}

/// The verdicts whose outcomes may have changed.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum VerdictsOf {
    Pull(IssueNumber),
    /// Those that its runs on a trunk bear on.
    Signature(SignatureId),
}

/// A verdict with the outcome under which it is counted and listed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CountedVerdict {
    pub recorded: RecordedVerdict,
    pub outcome: Outcome,
}
