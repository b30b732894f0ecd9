//! Repositories, as the API shows them.

use axum::Json;
use axum::extract::State;
use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use super::Listing;
use crate::model::Repo;
use crate::server::context::Context;
use crate::server::site::{Problem, Refusals};
use crate::server::web::access::Viewer;
use crate::server::web::extract::{Asked, InRepo};
use crate::server::web::query::Paging;
use crate::server::web::read::visible_repos;
use crate::store::kv::StoreError;
use crate::store::ledger::{Audience, Ledger};

/// List repositories, in the order of their ids
#[utoipa::path(
    get,
    path = "/api/v1/repositories",
    params(Paging),
    responses((status = OK, body = Listing<Repository>), Refusals),
)]
pub(super) async fn list_repositories(
    State(context): State<Context>,
    viewer: Viewer,
    Asked(paging): Asked<Paging>,
) -> Result<Json<Listing<Repository>>, Problem> {
    let (after, limit) = (paging.after()?, paging.limit()?);
    let txn = context.store.txn();
    let repos = visible_repos(&txn, &viewer).await?.into_iter();
    let mut repos = repos.filter(|(repo, _)| Some(repo.id.0) > after);
    let mut items = Vec::new();
    for (repo, audience) in repos.by_ref().take(limit) {
        items.push(Repository::read(&context.ledger(repo.id), repo, audience).await?);
    }
    let next = repos.next().and(items.last()).map(|last| last.id);
    Ok(Listing::new(items, next))
}

/// Get a repository
#[utoipa::path(
    get,
    path = "/api/v1/repositories/{repository}",
    params(("repository" = u64, Path)),
    responses((status = OK, body = Repository), Refusals),
)]
pub(super) async fn get_repository(InRepo(reader): InRepo) -> Result<Json<Repository>, Problem> {
    Ok(Json(
        Repository::read(&reader.ledger, reader.repo, reader.audience).await?,
    ))
}

#[derive(Serialize, ToSchema)]
pub(super) struct Repository {
    /// GitHub's id, which survives renames.
    id: u64,
    full_name: String,
    /// Its page on GitHub.
    url: String,
    private: bool,
    installed: bool,
    /// How many signatures CI has shown.
    signatures: u64,
    /// How many more were only pasted in issues.
    pasted_signatures: u64,
    #[schema(required, value_type = Option<String>, format = DateTime)]
    last_seen: Option<Timestamp>,
}

impl Repository {
    async fn read(ledger: &Ledger, repo: Repo, audience: Audience) -> Result<Self, StoreError> {
        let totals = ledger.totals(audience).await?;
        Ok(Self {
            id: repo.id.0,
            full_name: repo.full_name,
            url: repo.html_url,
            private: repo.private,
            installed: repo.installed,
            signatures: totals.seen,
            pasted_signatures: totals.pasted,
            last_seen: totals.last_seen,
        })
    }
}
