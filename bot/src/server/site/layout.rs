//! What `base.html` needs, and the response that a template makes.

use std::convert::Infallible;

use askama::Template;
use axum::extract::FromRequestParts;
use axum::http::Uri;
use axum::http::request::Parts;
use axum::response::{Html, IntoResponse, Response};
use url::form_urlencoded::byte_serialize;

use super::{Problem, assets};

/// Where a page is. Every template has one in its field `layout`.
#[derive(Clone, Debug)]
pub struct Layout {
    /// The way up to the front page. Links are relative, so a proxy may serve them under any path.
    pub root: String,
    /// The page's address from there, with its query.
    here: String,
}

impl Layout {
    pub fn at(uri: &Uri) -> Self {
        let root = match uri.path().matches('/').count() {
            0 | 1 => "./".to_owned(),
            slashes => "../".repeat(slashes - 1),
        };
        let here = uri.path_and_query().map_or("", |path| path.as_str());
        Self {
            root,
            here: here.trim_start_matches('/').to_owned(),
        }
    }

    pub fn asset(&self, name: &str) -> String {
        format!("{}assets/{name}?{:x}", self.root, *assets::VERSION)
    }

    /// Whether this is the page at that address from the front page, with whatever query.
    pub fn is_at(&self, address: &str) -> bool {
        self.here.split('?').next() == Some(address)
    }

    /// The address of the sign-in form, which leads back to this page.
    pub fn sign_in(&self) -> String {
        let next: String = byte_serialize(self.here.as_bytes()).collect();
        format!("{}sign-in?next={next}", self.root)
    }
}

impl<S: Sync> FromRequestParts<S> for Layout {
    type Rejection = Infallible;

    async fn from_request_parts(request: &mut Parts, _: &S) -> Result<Self, Infallible> {
        Ok(Self::at(&request.uri))
    }
}

/// A template as a response.
pub struct Page<T>(pub T);

impl<T: Template> IntoResponse for Page<T> {
    fn into_response(self) -> Response {
        match self.0.render() {
            Ok(html) => Html(html).into_response(),
            Err(error) => Problem::internal(&error).into_response(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_root_is_relative_to_the_page() {
        let root = |path| Layout::at(&Uri::from_static(path)).root;
        assert_eq!(root("/"), "./");
        assert_eq!(root("/operator?next=a/b"), "./");
        assert_eq!(root("/repositories/7"), "../");
        assert_eq!(root("/repositories/7/signatures/3fa94c1e"), "../../../");
    }
}
