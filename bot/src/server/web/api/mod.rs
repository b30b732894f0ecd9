//! The JSON API for reading. Its types are its own, so that the ledger's records can change.

mod figures;
mod repositories;
mod sightings;
mod signatures;
mod track_record;
mod week;

use axum::http::StatusCode;
use axum::routing::get;
use axum::{Json, Router};
use serde::Serialize;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{RefOr, Response};
use utoipa::{OpenApi, ToSchema};

pub use self::week::Week as WeekJson;
use crate::server::admin;
use crate::server::context::Context;
use crate::server::site::Problem;

pub fn routes() -> Router<Context> {
    const REPO: &str = "/api/v1/repositories/{repository}";
    Router::new()
        .route("/api/v1", get(async || Json(description())))
        .route("/api/v1/openapi.json", get(async || Json(description())))
        .route("/api/v1/repositories", get(repositories::list_repositories))
        .route(REPO, get(repositories::get_repository))
        .route(&format!("{REPO}/week"), get(week::get_week))
        .route(
            &format!("{REPO}/track-record"),
            get(track_record::get_track_record),
        )
        .route(
            &format!("{REPO}/signatures"),
            get(signatures::list_signatures),
        )
        .route(
            &format!("{REPO}/signatures/{{signature}}"),
            get(signatures::get_signature),
        )
        .route(
            &format!("{REPO}/signatures/{{signature}}/sightings"),
            get(sightings::list_sightings),
        )
}

#[derive(OpenApi)]
#[openapi(
    info(
        title = "Alibi",
        description = "The crashes that Alibi has seen in CI. A private repository and a hidden crash \
                       show only with the admin token, or with the cookie of a sign-in that has \
                       access. Later versions may add fields, and values to enumerations.",
    ),
    servers((url = "../..")),
    security((), ("admin_token" = [])),
    paths(
        repositories::list_repositories,
        repositories::get_repository,
        signatures::list_signatures,
        signatures::get_signature,
        sightings::list_sightings,
        week::get_week,
        track_record::get_track_record,
    ),
    components(schemas(Problem)),
)]
struct Description;

fn description() -> utoipa::openapi::OpenApi {
    let mut description = Description::openapi().merge_from(admin::Description::openapi());
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    let components = description.components.get_or_insert_default();
    components.add_security_scheme("admin_token", bearer);
    let paths = description.paths.paths.values_mut();
    let operations = paths.flat_map(|path| path.get.iter_mut().chain(&mut path.post));
    for (status, response) in operations.flat_map(|it| &mut it.responses.responses) {
        describe_by_status(response, status);
    }
    description
}

/// OpenAPI 3.1 requires a description of each response, also where the status says it all.
fn describe_by_status(response: &mut RefOr<Response>, status: &str) {
    if let RefOr::T(Response { description, .. }) = response
        && description.is_empty()
        && let Some(reason) = (status.parse().ok()).and_then(|it| StatusCode::canonical_reason(&it))
    {
        reason.clone_into(description);
    }
}

/// One page of a list.
#[derive(Serialize, ToSchema)]
struct Listing<T> {
    items: Vec<T>,
    /// Pass this as `after` for more. Only null means the end: a page may be short or empty.
    #[schema(required)]
    next: Option<String>,
}

impl<T> Listing<T> {
    fn new(items: Vec<T>, next: Option<impl ToString>) -> Json<Self> {
        let next = next.map(|next| next.to_string());
        Json(Self { items, next })
    }
}
