//! The admin API, through which `alibi jobs`, `export` and `import` reach a running server.

use std::io;

use axum::body::Body;
use axum::extract::rejection::{JsonRejection, QueryRejection};
use axum::extract::{Query, Request, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use futures_util::TryStreamExt;
use serde::{Deserialize, Serialize};
use tokio_util::io::StreamReader;
use utoipa::{IntoParams, OpenApi};

use crate::server::context::Context;
use crate::server::operator::{JobList, Operator, Replay, Replayed};
use crate::server::port;
use crate::server::site::{Problem, Refusals};
use crate::store::kv::{Existing, StoreError, Total};

pub const JOBS: &str = "/api/v1/admin/jobs";
pub const REPLAY: &str = "/api/v1/admin/jobs/replay";
pub const EXPORT: &str = "/api/v1/admin/export";
pub const IMPORT: &str = "/api/v1/admin/import";

#[derive(OpenApi)]
#[openapi(paths(list_jobs, replay_jobs, export, import))]
pub struct Description;

#[derive(Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ImportOptions {
    /// Discard what the store holds.
    #[serde(default)]
    pub replace: bool,
}

pub fn routes(context: &Context) -> Router {
    Router::new()
        .route(JOBS, get(list_jobs))
        .route(REPLAY, post(replay_jobs))
        .route(EXPORT, get(export))
        .route(IMPORT, post(import))
        .route_layer(middleware::from_fn(port::protect))
        .route_layer(middleware::from_fn_with_state(context.clone(), admit))
        .with_state(context.clone())
}

async fn admit(State(context): State<Context>, request: Request, next: Next) -> Response {
    if context.settings.admin_token.is_none() {
        let error = "the admin API is off: start the server with ALIBI_ADMIN_TOKEN";
        return Problem::new(StatusCode::NOT_FOUND, error).into_response();
    }
    if !context.is_admin(request.headers()) {
        let error = "the admin token is missing or wrong";
        return Problem::new(StatusCode::UNAUTHORIZED, error).into_response();
    }
    next.run(request).await
}

/// The queue's size, its exhausted jobs, and how the last day's replays went.
#[utoipa::path(
    get,
    path = JOBS,
    responses((status = OK, body = JobList), Refusals),
    security(("admin_token" = [])),
)]
async fn list_jobs(State(context): State<Context>) -> Result<Json<JobList>, Problem> {
    Operator::of(&context)
        .jobs()
        .await
        .map(Json)
        .map_err(problem)
}

/// Gives exhausted jobs all their attempts again.
#[utoipa::path(
    post,
    path = REPLAY,
    request_body = Replay,
    responses((status = OK, body = Replayed), Refusals),
    security(("admin_token" = [])),
)]
async fn replay_jobs(
    State(context): State<Context>,
    replay: Result<Json<Replay>, JsonRejection>,
) -> Result<Json<Replayed>, Problem> {
    let Json(replay) = replay.map_err(|it| Problem::bad_request(it.body_text()))?;
    let replayed = Operator::of(&context).replay(replay).await;
    replayed.map(Json).map_err(problem)
}

/// The whole store as it is at this moment, as JSON Lines.
#[utoipa::path(
    get,
    path = EXPORT,
    responses((status = OK, content_type = "application/jsonl"), Refusals),
    security(("admin_token" = [])),
)]
async fn export(State(context): State<Context>) -> Result<Response, Problem> {
    let lines = Body::from_stream(context.store.export().await.map_err(problem)?);
    Ok(([(CONTENT_TYPE, "application/jsonl")], lines).into_response())
}

/// Loads an export, plain or gzipped: all of it, or nothing.
#[utoipa::path(
    post,
    path = IMPORT,
    params(ImportOptions),
    request_body(content_type = "application/jsonl"),
    responses((status = OK, body = Total), (status = CONFLICT, body = Problem), Refusals),
    security(("admin_token" = [])),
)]
async fn import(
    State(context): State<Context>,
    options: Result<Query<ImportOptions>, QueryRejection>,
    body: Body,
) -> Result<Json<Total>, Problem> {
    let Query(options) = options.map_err(|it| Problem::bad_request(it.body_text()))?;
    let mut input = StreamReader::new(body.into_data_stream().map_err(io::Error::other));
    let result = (Operator::of(&context).import(&mut input, options.existing())).await;
    // A client that is still sending would miss the answer.
    _ = tokio::io::copy_buf(&mut input, &mut tokio::io::sink()).await;
    let total = result.map_err(problem)?;
    tracing::info!(total.records, "imported an export");
    context.queue_periodic_jobs().await;
    Ok(Json(total))
}

impl ImportOptions {
    pub fn existing(&self) -> Existing {
        match self.replace {
            true => Existing::Replace,
            false => Existing::Refuse,
        }
    }
}

/// An operator is told the cause, which [`Problem`] keeps from the public.
fn problem(error: StoreError) -> Problem {
    let status = match error {
        StoreError::BadExport { .. } => StatusCode::BAD_REQUEST,
        StoreError::NotEmpty => StatusCode::CONFLICT,
        _ => StatusCode::SERVICE_UNAVAILABLE,
    };
    Problem::new(status, error.to_string())
}
