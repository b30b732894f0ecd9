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
mod week_query;

use axum::Router;

pub use self::api::WeekJson;
pub use self::parts::counted;
pub use self::read::Links;
pub use self::sign_in::callback_route;
pub use self::week_query::WeekPage;

use crate::server::context::Context;

pub fn routes(context: &Context) -> Router {
    let routes = pages::routes()
        .merge(api::routes())
        .merge(sign_in::routes());
    routes.with_state(context.clone())
}
