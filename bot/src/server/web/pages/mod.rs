//! The dashboard's pages. Each has its template in `templates/dashboard/`.

mod dry_run;
mod exhausted_jobs;
mod front;
mod operator;
mod repository;
mod signature;
mod track_record;
mod week;

use axum::Router;
use axum::routing::{get, post};

use crate::server::context::Context;

pub fn routes() -> Router<Context> {
    Router::new()
        .route("/", get(front::show))
        .route("/repositories/{repository}", get(repository::show))
        .route("/repositories/{repository}/week", get(week::show))
        .route(
            "/repositories/{repository}/signatures/{signature}",
            get(signature::show),
        )
        .route(
            "/repositories/{repository}/signatures/{signature}/issue",
            post(repository::open_issue),
        )
        .route("/repositories/{repository}/dry-run", get(dry_run::show))
        .route(
            "/repositories/{repository}/track-record",
            get(track_record::show),
        )
        .route(
            "/operator",
            get(operator::show).post(exhausted_jobs::replay),
        )
        .route(
            "/operator/setup",
            get(operator::setup).post(operator::setup),
        )
}
