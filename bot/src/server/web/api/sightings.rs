//! Sightings, as the API shows them.

use axum::Json;
use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use super::Listing;
use crate::model;
use crate::server::site::{Problem, Refusals};
use crate::server::web::extract::{Asked, OfSignature};
use crate::server::web::query::Paging;
use crate::server::web::read::web_address;

/// List a signature's sightings, newest first
#[utoipa::path(
    get,
    path = "/api/v1/repositories/{repository}/signatures/{signature}/sightings",
    params(("repository" = u64, Path), ("signature" = String, Path), Paging),
    responses((status = OK, body = Listing<Sighting>), Refusals),
)]
pub(super) async fn list_sightings(
    OfSignature {
        reader, signature, ..
    }: OfSignature,
    Asked(paging): Asked<Paging>,
) -> Result<Json<Listing<Sighting>>, Problem> {
    let (after, limit) = (paging.after()?, paging.limit()?);
    let page = reader
        .ledger
        .sighting_page(&signature, after, limit)
        .await?;
    let items = page.sightings.into_iter().map(Sighting::of).collect();
    Ok(Listing::new(items, page.next))
}

/// One attempt of one job that showed the signature, in however many ways.
#[derive(Serialize, ToSchema)]
pub(super) struct Sighting {
    /// When the run's first attempt began.
    #[schema(value_type = String, format = DateTime)]
    at: Timestamp,
    origin: Origin,
    /// The trunk, or the pull request's base.
    #[schema(required)]
    branch: Option<String>,
    #[schema(required)]
    pull_request: Option<u64>,
    commit: String,
    job: String,
    /// The job's page.
    #[schema(required)]
    url: Option<String>,
    /// For a leak, the bytes that the job lost to this signature.
    #[schema(required)]
    leaked_bytes: Option<u64>,
}

/// Whose code the job tested.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
enum Origin {
    Trunk,
    PullRequest,
    MergeQueue,
    Other,
}

impl Sighting {
    fn of(sighting: model::Sighting) -> Self {
        let (origin, branch, pull) = match sighting.origin {
            model::Origin::Trunk(branch) => (Origin::Trunk, Some(branch), None),
            model::Origin::Pull { number, base } => (Origin::PullRequest, base, Some(number)),
            model::Origin::MergeQueue { number, .. } => (Origin::MergeQueue, None, Some(number)),
            model::Origin::Other => (Origin::Other, None, None),
        };
        Self {
            at: sighting.began,
            origin,
            branch,
            pull_request: pull.map(|number| number.0),
            leaked_bytes: sighting.leaked_bytes,
            commit: sighting.commit.to_string(),
            job: sighting.job.name,
            url: sighting.url.as_deref().and_then(web_address),
        }
    }
}
