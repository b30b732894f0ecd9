//! The headers that keep a page harmless even if text from a log were to slip through as HTML.

use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
};
use axum::http::{HeaderName, HeaderValue};
use axum::response::Response;
use url::Url;

/// No script at all, and no style or image but our own files.
const POLICY: &str = "default-src 'none'; style-src 'self'; img-src 'self'; base-uri 'none'; \
                      frame-ancestors 'none'; form-action 'self'";

/// Adds each header that the handler has not chosen itself.
pub async fn secure(mut response: Response) -> Response {
    let defaults = [
        (CONTENT_SECURITY_POLICY, POLICY),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        // An address may hold the setup token, or name a private repository's crash.
        (REFERRER_POLICY, "no-referrer"),
        (CACHE_CONTROL, "no-store"),
    ];
    for (name, value) in defaults {
        let header = response.headers_mut().entry(name);
        header.or_insert(HeaderValue::from_static(value));
    }
    response
}

/// The header for a page whose form leads to another site. That may pass the browser on to any
/// other, as for a single sign-on, and Chromium holds such redirects to the same policy.
pub fn policy_with_forms_to(site: &Url) -> [(HeaderName, String); 1] {
    let (origin, scheme) = (site.origin().ascii_serialization(), site.scheme());
    [(
        CONTENT_SECURITY_POLICY,
        format!("{POLICY} {origin} {scheme}:"),
    )]
}
