//! What every page needs, whether of the dashboard or of the set-up: its frame, the assets, error
//! pages, the security headers and leniency towards a trailing slash.

mod assets;
mod headers;
mod layout;
mod problem;
mod slashes;

use axum::routing::get;
use axum::{Router, middleware};

pub use self::headers::policy_with_forms_to;
pub use self::layout::{Layout, Page};
pub use self::problem::{Problem, Refusals};

/// Adds all that to `routes`.
pub fn around(routes: Router) -> Router {
    let routes = routes
        .route("/assets/{name}", get(assets::serve))
        .fallback(async || Problem::not_found())
        .method_not_allowed_fallback(async |method| Problem::wrong_method(&method));
    // A router's own layers run after it has chosen the route.
    Router::new()
        .fallback_service(routes)
        .layer(middleware::from_fn(slashes::ignore_trailing))
        .layer(middleware::from_fn(problem::present))
        .layer(middleware::map_response(headers::secure))
}
