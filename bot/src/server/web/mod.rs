//! The dashboard and the JSON API. Pages are rendered here and need no script.

mod access;
mod api;
mod extract;
mod pages;
mod parts;
mod query;
mod read;
mod session;

use axum::Router;

pub use self::parts::counted;

use crate::server::context::Context;

pub fn routes(context: &Context) -> Router {
    let routes = pages::routes().merge(api::routes());
    routes.with_state(context.clone())
}
