//! Signatures, as the API shows them.

use axum::Json;
use axum::response::{IntoResponse, Response};
use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use super::figures::{Issue, Rate, WeekFigures};
use crate::model;
use crate::rules;
use crate::server::site::{Problem, Refusals};
use crate::server::web::extract::{Asked, InRepo, OfSignature};
use crate::server::web::query::SignatureQuery;
use crate::server::web::read::{Reader, Variant};
use crate::store::kv::StoreError;
use crate::store::ledger::{List, SignatureState};

/// Rank and search a repository's signatures
#[utoipa::path(
    get,
    path = "/api/v1/repositories/{repository}/signatures",
    params(("repository" = u64, Path), SignatureQuery),
    responses((status = OK, body = Matches), Refusals),
)]
pub(super) async fn list_signatures(
    InRepo(reader): InRepo,
    Asked(query): Asked<SignatureQuery>,
) -> Result<Json<Matches>, Problem> {
    let search = query.search()?;
    let found = reader
        .ledger
        .search(&search, reader.audience, reader.now)
        .await?;
    let mut items = Vec::new();
    for signature in &found.signatures {
        items.push(Signature::read(&reader, signature).await?);
    }
    Ok(Json(Matches {
        items,
        next: found.next.map(|it| it.to_string()),
        also_in: found.also_in,
    }))
}

/// One page of signatures.
#[derive(Serialize, ToSchema)]
pub(super) struct Matches {
    items: Vec<Signature>,
    /// Pass this as `after` for more. Only null means the end: a page may be short or empty.
    #[schema(required)]
    next: Option<String>,
    /// The other `list`, if the search or the filters match there too.
    #[schema(required)]
    also_in: Option<List>,
}

/// Get a signature with its crash
#[utoipa::path(
    get,
    path = "/api/v1/repositories/{repository}/signatures/{signature}",
    params(("repository" = u64, Path), ("signature" = String, Path)),
    responses(
        (status = OK, body = SignatureDetails),
        (status = TEMPORARY_REDIRECT, description = "It was merged into another."),
        Refusals,
    ),
)]
pub(super) async fn get_signature(asked: OfSignature) -> Result<Response, Problem> {
    if let Some(redirect) = asked.redirect {
        return Ok(redirect.into_response());
    }
    let (reader, signature) = (asked.reader, asked.signature);
    let lead = reader.variant(signature.lead).await?;
    let candidates = reader.candidates(&signature).await?;
    let details = SignatureDetails {
        signature: Signature::read(&reader, &signature).await?,
        crash: Crash::of(lead.ok_or_else(Problem::not_found)?),
        fingerprints: signature
            .fingerprints
            .iter()
            .map(ToString::to_string)
            .collect(),
        candidates: candidates
            .iter()
            .map(|(other, _)| other.id.to_string())
            .collect(),
    };
    Ok(Json(details).into_response())
}

/// One bug.
#[derive(Serialize, ToSchema)]
pub(super) struct Signature {
    #[schema(example = "3fa94c1e")]
    id: String,
    title: String,
    #[schema(example = "double-free")]
    kind: &'static str,
    /// What it rests on: `stack`, `test` or `message`.
    evidence: &'static str,
    state: SignatureState,
    /// In the state `backport`, the trunks that have crashed and lack the fix.
    unfixed_on: Vec<String>,
    /// Whether only maintainers may see it.
    hidden: bool,
    /// Its own, and those of its issue.
    labels: Vec<String>,
    /// Those of its issue.
    assignees: Vec<String>,
    #[schema(required)]
    issue: Option<Issue>,
    /// How many pull requests it has hit, counted up to 2,000.
    pull_requests: usize,
    sightings: u64,
    #[schema(value_type = String, format = DateTime)]
    first_seen: Timestamp,
    #[schema(required, value_type = Option<String>, format = DateTime)]
    last_seen: Option<Timestamp>,
    week: WeekFigures,
    #[schema(required)]
    rate: Option<Rate>,
}

#[derive(Serialize, ToSchema)]
struct SignatureDetails {
    #[serde(flatten)]
    signature: Signature,
    crash: Crash,
    /// The ids of its fingerprints, the first of which founded it.
    fingerprints: Vec<String>,
    /// The ids of the signatures that it resembles.
    candidates: Vec<String>,
}

/// The crash that shows a signature best. Its texts come from a log: do not trust them.
#[derive(Serialize, ToSchema)]
struct Crash {
    message: String,
    /// The blamed function.
    #[schema(required)]
    culprit: Option<String>,
    #[schema(required)]
    test: Option<String>,
    /// Innermost first.
    frames: Vec<Frame>,
    excerpt: String,
}

#[derive(Serialize, ToSchema)]
struct Frame {
    #[schema(required)]
    function: Option<String>,
    #[schema(required)]
    file: Option<String>,
    #[schema(required)]
    line: Option<u32>,
    #[schema(required)]
    module: Option<String>,
}

impl Signature {
    async fn read(reader: &Reader, signature: &model::Signature) -> Result<Self, StoreError> {
        let rate = reader.ledger.main_rate(signature, reader.now).await?;
        let week = rules::Week::until(reader.now);
        Ok(Self {
            id: signature.id.to_string(),
            title: signature.title.clone(),
            kind: signature.kind.as_str(),
            evidence: signature.evidence.as_str(),
            state: reader.state(signature).await?,
            unfixed_on: (rules::awaiting_backport(signature, reader.now).into_iter())
                .map(str::to_owned)
                .collect(),
            hidden: signature.is_hidden(),
            labels: signature.all_labels().into_iter().cloned().collect(),
            assignees: reader.assignees(signature).await?,
            issue: signature
                .tracker
                .as_ref()
                .and_then(|tracker| Issue::of(tracker, &reader.links())),
            pull_requests: signature.totals.pulls.len(),
            sightings: signature.totals.sightings,
            first_seen: signature.first_seen(),
            last_seen: signature.totals.last_seen,
            week: rules::WeekFigures::of(signature, week).into(),
            rate: rate.map(Rate::from),
        })
    }
}

impl Crash {
    fn of(
        Variant {
            stored, finding, ..
        }: Variant,
    ) -> Self {
        let crash = finding.crash;
        let frames = crash.frames.into_iter().map(|frame| Frame {
            function: frame.function,
            file: frame.file,
            line: frame.line,
            module: frame.module,
        });
        Self {
            message: crash.message,
            culprit: stored.fingerprint.culprit().map(str::to_owned),
            test: crash.test,
            frames: frames.collect(),
            excerpt: crash.excerpt,
        }
    }
}
