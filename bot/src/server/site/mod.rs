//! What every page needs, whether of the dashboard or of the set-up: its frame, the assets, error
//! pages and the security headers.

mod assets;
mod headers;
mod layout;
mod problem;

use axum::routing::get;
use axum::{Router, middleware};

pub use self::headers::policy_with_forms_to;
pub use self::layout::{Layout, Page};
pub use self::problem::{Problem, Refusals};

/// Adds all that to `routes`.
pub fn around<S: Clone + Send + Sync + 'static>(routes: Router<S>) -> Router<S> {
    routes
        .route("/assets/{name}", get(assets::serve))
        .fallback(async || Problem::not_found())
        .method_not_allowed_fallback(async |method| Problem::wrong_method(&method))
        .layer(middleware::from_fn(problem::present))
        .layer(middleware::map_response(headers::secure))
}
