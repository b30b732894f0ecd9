//! The routes for probes and monitoring.

use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::routing::get;

use crate::server::context::Context;

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub fn routes(context: &Context) -> Router {
    Router::new()
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(readiness))
        .route("/metrics", get(metrics))
        .with_state(context.clone())
}

/// A server without an App is ready too: its setup page must be reachable.
async fn readiness(State(context): State<Context>) -> impl IntoResponse {
    match context.store.check().await {
        Ok(()) => (StatusCode::OK, "ready\n"),
        Err(_) => (
            StatusCode::SERVICE_UNAVAILABLE,
            "the store is unavailable; the server's log says why\n",
        ),
    }
}

async fn metrics(State(context): State<Context>) -> impl IntoResponse {
    let queue = context.queue.overview().await.ok();
    let text = context.metrics.render(queue.as_ref(), context.clock.now());
    ([(CONTENT_TYPE, OPEN_METRICS)], text)
}
