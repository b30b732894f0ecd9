//! Lets an address end in a slash.

use axum::extract::Request;
use axum::http::header::LOCATION;
use axum::http::{Method, Uri};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};

/// What programs ask for. Not all of them follow a redirect.
const FOR_PROGRAMS: [&str; 4] = ["/api/", "/healthz", "/readyz", "/metrics"];

/// Sends a browser to the page's own address, which its relative links need. Anything else is
/// answered in place: GitHub follows no redirect, and would lose the delivery.
pub async fn ignore_trailing(mut request: Request, next: Next) -> Response {
    let (path, query) = (request.uri().path(), request.uri().query());
    let bare = path.trim_end_matches('/');
    let Some((_, name)) = bare.rsplit_once('/').filter(|_| bare != path) else {
        return next.run(request).await;
    };
    // Being relative, it keeps a proxy's path and cannot lead to another host.
    let up = "../".repeat(path.len() - bare.len());
    let query = query.map(|it| format!("?{it}")).unwrap_or_default();
    let is_read = [Method::GET, Method::HEAD].contains(request.method());
    if is_read && !FOR_PROGRAMS.iter().any(|it| bare.starts_with(it)) {
        return Redirect::permanent(&format!("{up}{name}{query}")).into_response();
    }

    if let Ok(uri) = Uri::try_from(format!("{bare}{query}")) {
        *request.uri_mut() = uri;
    }
    let mut response = next.run(request).await;
    let location = response.headers().get(LOCATION);
    let location = location.and_then(|it| it.to_str().ok());
    let relative = location.filter(|it| !it.starts_with('/') && url::Url::parse(it).is_err());
    if let Some(location) = relative.and_then(|it| format!("{up}{it}").parse().ok()) {
        response.headers_mut().insert(LOCATION, location);
    }
    response
}
