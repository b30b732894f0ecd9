//! The dashboard and the JSON API. Pages are rendered here and need no script.

mod access;
mod api;
mod cookies;
mod extract;
mod pages;
mod parts;
mod query;
mod read;
mod session;
mod sign_in;

use axum::Router;

pub use self::parts::counted;
pub use self::sign_in::callback_route;

use crate::server::context::Context;

pub fn routes(context: &Context) -> Router {
    let routes = pages::routes()
        .merge(api::routes())
        .merge(sign_in::routes());
    routes.with_state(context.clone())
}
