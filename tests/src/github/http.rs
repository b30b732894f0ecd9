//! Requests and replies as plain values, so that every handler is an ordinary function.

use std::collections::BTreeMap;

use axum::http::{HeaderMap, HeaderName, Method, StatusCode, Uri, header};
use bytes::Bytes;
use serde::Serialize;
use serde_json::{Value, json};
use url::form_urlencoded;

/// A handler's result. Both sides are sent alike; the split is there for `?`.
pub type Answer = Result<Reply, Reply>;

/// Where a repository's long lists give out. A scenario lowers these to stay small.
pub struct ListLimits {
    /// The list of all its comments ends here, without a word.
    pub comments: usize,
    /// A fuller page of a run's jobs gives 502.
    pub jobs_a_page: usize,
}

impl Default for ListLimits {
    fn default() -> Self {
        Self {
            comments: 30_000,
            jobs_a_page: 100,
        }
    }
}

pub struct Request {
    pub method: Method,
    /// With the stand-in's own base URL in front.
    pub url: String,
    pub uri: Uri,
    /// The path, split and decoded.
    pub segments: Vec<String>,
    pub query: BTreeMap<String, String>,
    pub headers: HeaderMap,
    pub body: Bytes,
    /// The body, or null.
    pub json: Value,
}

impl Request {
    pub async fn read(request: axum::extract::Request, base: &str) -> Option<Self> {
        let (head, body) = request.into_parts();
        let body = axum::body::to_bytes(body, usize::MAX).await.ok()?;
        let decode = |segment| percent_encoding::percent_decode_str(segment).decode_utf8_lossy();
        let segments = head.uri.path().split('/').filter(|it| !it.is_empty());
        Some(Self {
            url: format!("{base}{}", head.uri.path()),
            segments: segments.map(|it| decode(it).into_owned()).collect(),
            query: form(head.uri.query().unwrap_or_default().as_bytes()),
            json: serde_json::from_slice(&body).unwrap_or_default(),
            method: head.method,
            uri: head.uri,
            headers: head.headers,
            body,
        })
    }

    pub fn path(&self) -> Vec<&str> {
        self.segments.iter().map(String::as_str).collect()
    }

    pub fn param(&self, name: &str) -> Option<&str> {
        self.query.get(name).map(String::as_str)
    }

    pub fn header(&self, name: HeaderName) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// The strings of an array in the body.
    pub fn strings(&self, field: &str) -> Option<Vec<&str>> {
        let items = self.json[field].as_array()?;
        Some(items.iter().filter_map(Value::as_str).collect())
    }

    /// One page of a list. As on GitHub's longer lists, only a `Link` leads to the next.
    pub fn page(&self, items: impl IntoIterator<Item = Value>) -> Reply {
        self.page_within(items, |page| json!(page))
    }

    /// One page of a list that GitHub wraps in an object, beside its length.
    pub fn page_under(&self, key: &str, items: Vec<Value>) -> Reply {
        let total = items.len();
        self.page_within(items, |page| json!({"total_count": total, key: page}))
    }

    /// One page of a list whose pages have numbers, with a link to the last.
    pub fn numbered_page(&self, items: &[Value]) -> Reply {
        let (size, page) = (self.page_size(), self.count("page").unwrap_or(1));
        let reply = Reply::ok(items.chunks(size).nth(page - 1).unwrap_or_default());
        let last = items.len().div_ceil(size);
        if page >= last {
            return reply;
        }
        let links = [("next", page + 1), ("last", last)];
        let links = links.map(|(relation, page)| self.link(relation, "page", page));
        reply.with("link", links.join(", "))
    }

    pub fn page_size(&self) -> usize {
        self.count("per_page").unwrap_or(30).min(100)
    }

    fn count(&self, name: &str) -> Option<usize> {
        self.param(name)?.parse().ok()
    }

    fn link(&self, relation: &str, name: &str, value: usize) -> String {
        let query = form_urlencoded::Serializer::new(String::new())
            .extend_pairs(self.query.iter().filter(|(key, _)| *key != name))
            .append_pair(name, &value.to_string())
            .finish();
        format!(r#"<{}?{query}>; rel="{relation}""#, self.url)
    }

    fn page_within(
        &self,
        items: impl IntoIterator<Item = Value>,
        wrap: impl Fn(Vec<Value>) -> Value,
    ) -> Reply {
        if self.count("page").is_some_and(|page| page > 1) {
            return Reply::invalid("Pagination with the page parameter is not supported");
        }
        let (size, start) = (self.page_size(), self.count("cursor").unwrap_or(0));
        let mut rest = items.into_iter().skip(start);
        let reply = Reply::ok(wrap(rest.by_ref().take(size).collect()));
        if rest.next().is_none() {
            return reply;
        }
        reply.with("link", self.link("next", "cursor", start + size))
    }
}

pub fn form(encoded: &[u8]) -> BTreeMap<String, String> {
    form_urlencoded::parse(encoded).into_owned().collect()
}

/// A number in a path. Anything else there names nothing.
pub fn number(segment: &str) -> Result<u64, Reply> {
    segment.parse().map_err(|_| Reply::not_found())
}

pub struct Reply {
    pub status: StatusCode,
    pub headers: Vec<(&'static str, String)>,
    pub body: Bytes,
}

impl Reply {
    pub fn new(status: StatusCode, content_type: &str, body: impl Into<Bytes>) -> Self {
        Self {
            status,
            headers: vec![(header::CONTENT_TYPE.as_str(), content_type.into())],
            body: body.into(),
        }
    }

    pub fn empty(status: StatusCode) -> Self {
        Self::new(status, "text/plain", "")
    }

    pub fn json(status: StatusCode, body: impl Serialize) -> Self {
        Self::new(status, "application/json", json!(body).to_string())
    }

    pub fn ok(body: impl Serialize) -> Self {
        Self::json(StatusCode::OK, body)
    }

    pub fn created(body: impl Serialize) -> Self {
        Self::json(StatusCode::CREATED, body)
    }

    pub fn redirect(status: StatusCode, to: impl ToString) -> Self {
        Self::error(status, "Moved").with("location", to)
    }

    pub fn error(status: StatusCode, message: &str) -> Self {
        Self::json(status, json!({"message": message}))
    }

    pub fn not_found() -> Self {
        Self::error(StatusCode::NOT_FOUND, "Not Found")
    }

    pub fn forbidden(message: &str) -> Self {
        Self::error(StatusCode::FORBIDDEN, message)
    }

    pub fn gone(message: &str) -> Self {
        Self::error(StatusCode::GONE, message)
    }

    pub fn invalid(message: &str) -> Self {
        Self::error(StatusCode::UNPROCESSABLE_ENTITY, message)
    }

    pub fn unknown_route() -> Self {
        Self::error(StatusCode::NOT_IMPLEMENTED, "The stand-in lacks this call")
    }

    pub fn with(mut self, header: &'static str, value: impl ToString) -> Self {
        self.headers.push((header, value.to_string()));
        self
    }
}
