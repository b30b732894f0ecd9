//! The track record, as the API shows it.

use axum::Json;
use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use crate::model::{self, Bearing, Outcome, Tally};
use crate::server::site::{Problem, Refusals};
use crate::server::web::extract::{Asked, InRepo};
use crate::server::web::parts::OutcomeTable;
use crate::server::web::read::{Links, ShownVerdict, TrackRecordQuery};
use crate::store::ledger::VerdictList;

/// Count what became of the excuses and the `new` verdicts of the last 90 days, and list them
#[utoipa::path(
    get,
    path = "/api/v1/repositories/{repository}/track-record",
    params(("repository" = u64, Path), TrackRecordQuery),
    responses((status = OK, body = TrackRecord), Refusals),
)]
pub(super) async fn get_track_record(
    InRepo(reader): InRepo,
    Asked(query): Asked<TrackRecordQuery>,
) -> Result<Json<TrackRecord>, Problem> {
    let list = query.list().unwrap_or(VerdictList::All);
    let shown = reader.track_record(&query, list).await?;
    let (counts, links) = (&shown.record.counts, reader.links());
    let items = (shown.verdicts.into_iter()).map(|it| RecordedVerdict::of(it, &links));
    Ok(Json(TrackRecord {
        since: shown.record.first_day.map(|day| day.start()),
        until: reader.now,
        excuses: VerdictCounts::of(&OutcomeTable::of(&Outcome::OF_EXCUSES, counts)),
        new: VerdictCounts::of(&OutcomeTable::of(&Outcome::OF_NEW, counts)),
        dry_run: counts.dry_run,
        items: items.collect(),
        next: shown.next.map(|next| next.to_string()),
    }))
}

#[derive(Serialize, ToSchema)]
pub(super) struct TrackRecord {
    /// The start of the day of the oldest verdict on record. Null if there is none.
    #[schema(required, value_type = Option<String>, format = DateTime)]
    since: Option<Timestamp>,
    #[schema(value_type = String, format = DateTime)]
    until: Timestamp,
    /// The verdicts `known` and `fixed`.
    excuses: VerdictCounts,
    new: VerdictCounts,
    /// How many of all these were given under `dry_run`, and never posted.
    dry_run: u64,
    /// One page of the verdicts, newest first.
    items: Vec<RecordedVerdict>,
    /// Pass this as `after` for more. Only null means the end.
    #[schema(required)]
    next: Option<String>,
}

/// The four bearings add up to `total`, and so do the `outcomes`.
#[derive(Serialize, ToSchema)]
struct VerdictCounts {
    total: u64,
    doubtful: u64,
    supported: u64,
    inconclusive: u64,
    unknown: u64,
    outcomes: Vec<OutcomeCount>,
}

#[derive(Serialize, ToSchema)]
struct OutcomeCount {
    outcome: Outcome,
    bearing: Bearing,
    count: u64,
}

/// What one head of a pull request was told about one signature, and what became of that.
#[derive(Serialize, ToSchema)]
struct RecordedVerdict {
    #[schema(value_type = String, format = DateTime)]
    at: Timestamp,
    /// `known`, `fixed` or `new`.
    verdict: String,
    outcome: Outcome,
    bearing: Bearing,
    /// The verdict that withdrew an excuse, or the excuse that followed `new`.
    #[schema(required)]
    later_verdict: Option<String>,
    pull_request: u64,
    pull_request_url: String,
    /// The pull request's head.
    commit: String,
    /// The crash's signature today. Null once that is no longer kept.
    #[schema(required)]
    signature: Option<String>,
    /// The first job that crashed.
    job: String,
    #[schema(required)]
    job_url: Option<String>,
    dry_run: bool,
    /// For an excuse whose pull request was merged.
    #[schema(required)]
    rates: Option<RatesAroundMerge>,
}

/// How often one family of jobs had the crash on the base branch.
#[derive(Serialize, ToSchema)]
struct RatesAroundMerge {
    job: String,
    before: CrashedRuns,
    after: CrashedRuns,
}

#[derive(Serialize, ToSchema)]
struct CrashedRuns {
    crashes: u32,
    runs: u32,
}

impl VerdictCounts {
    fn of(table: &OutcomeTable) -> Self {
        let row = |&(outcome, count): &(Outcome, u64)| OutcomeCount {
            outcome,
            bearing: outcome.bearing(),
            count,
        };
        Self {
            total: table.total(),
            doubtful: table.with(Bearing::Doubtful),
            supported: table.with(Bearing::Supported),
            inconclusive: table.with(Bearing::Inconclusive),
            unknown: table.with(Bearing::Unknown),
            outcomes: table.rows.iter().map(row).collect(),
        }
    }
}

impl RecordedVerdict {
    fn of(shown: ShownVerdict, links: &Links) -> Self {
        let recorded = shown.recorded;
        Self {
            at: recorded.told_at,
            verdict: recorded.verdict.as_str().to_owned(),
            outcome: shown.outcome,
            bearing: shown.outcome.bearing(),
            later_verdict: (recorded.since.turned_into).map(|it| it.as_str().to_owned()),
            pull_request: recorded.pull.0,
            pull_request_url: links.pull(&recorded.pull),
            commit: recorded.head.to_string(),
            signature: shown.signature.map(|it| it.id.to_string()),
            job: recorded.job.name,
            job_url: shown.job_url,
            dry_run: recorded.is_dry_run,
            rates: recorded.since.rates.map(RatesAroundMerge::of),
        }
    }
}

impl RatesAroundMerge {
    fn of(rates: model::RatesAroundMerge) -> Self {
        let runs = |Tally { crashes, runs }| CrashedRuns { crashes, runs };
        Self {
            job: rates.job,
            before: runs(rates.before),
            after: runs(rates.after),
        }
    }
}
