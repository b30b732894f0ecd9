//! One request and its answer, through octocrab.
//!
//! Octocrab's retries, redirects and token cache stay off: they repeat writes, turn a redirected
//! write into a read, and renew tokens without regard to the rate limit.

use std::io;
use std::time::Duration;

use bytes::Bytes;
use futures_util::TryStreamExt;
use http::header::{self, AsHeaderName};
use http::{HeaderMap, HeaderValue, Method, StatusCode};
use http_body_util::BodyExt;
use octocrab::Octocrab;
use octocrab::service::middleware::retry::RetryConfig;
use secrecy::{ExposeSecret, SecretString};
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

use super::{Call, GitHubError, Result, WriteKind};
use crate::clients::outbound::{self, LogStream, describe, escape};

const API_VERSION: &str = "2022-11-28";

#[derive(Clone)]
pub struct Transport {
    octocrab: Octocrab,
    http: reqwest::Client,
    call_limit: Duration,
}

/// A call to the API.
pub struct Request {
    pub method: Method,
    /// Below the API's root, with the query.
    pub path: String,
    pub accept: &'static str,
    pub body: Option<Value>,
    /// How it is paced, if it changes a repository.
    pub write: Option<WriteKind>,
}

pub struct Answer {
    /// What it answers.
    pub call: Call,
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Bytes,
    pub from_cache: bool,
}

impl Transport {
    pub fn new(stall_limit: Duration) -> anyhow::Result<Self> {
        let http = outbound::client(stall_limit)?;
        let octocrab = Octocrab::builder()
            .add_retry_config(RetryConfig::None)
            .add_header(header::USER_AGENT, outbound::USER_AGENT.into())
            .add_header("x-github-api-version".parse()?, API_VERSION.into())
            .build_with_reqwest(http.clone())?;
        Ok(Self {
            octocrab,
            http,
            call_limit: 2 * stall_limit,
        })
    }

    pub async fn send(&self, call: &Call, request: http::Request<String>) -> Result<Answer> {
        let exchange = async {
            let response = self.octocrab.send(request.map(Into::into)).await;
            let (head, body) = response.map_err(|error| describe(&error))?.into_parts();
            Ok(Answer {
                call: call.clone(),
                status: head.status,
                headers: head.headers,
                body: outbound::collect(body.into_data_stream()).await?,
                from_cache: false,
            })
        };
        (tokio::time::timeout(self.call_limit, exchange).await)
            .unwrap_or_else(|_| Err("the answer took too long".to_owned()))
            .map_err(|why| call.unavailable(why))
    }

    /// Posts secrets to GitHub's web host. Only a success is an answer.
    pub async fn post_form(
        &self,
        web_url: &Url,
        path: &str,
        form: &[(&str, &str)],
    ) -> Result<Answer> {
        let request = self
            .http
            .post(format!("{web_url}{path}"))
            .header(header::ACCEPT, "application/json");
        let request = request.form(form).timeout(self.call_limit);
        Answer::to(Call::new(&Method::POST, path), request).await
    }

    /// Fetches a signed link to a log. Its host rejects credentials, and must not see them.
    /// The link is a secret, so errors name `call`, which gave it.
    pub async fn download(&self, call: Call, mut url: Url) -> Result<LogStream> {
        let unavailable = |why| call.unavailable(format!("the log's host: {why}"));
        for _ in 0..=outbound::MOST_REDIRECTS {
            let request = self.http.get(url.clone()).timeout(outbound::DOWNLOAD_LIMIT);
            let response = (request.send().await).map_err(|error| unavailable(describe(&error)))?;
            let next = outbound::redirect(&url, response.status(), response.headers());
            url = match (response.status(), next) {
                (StatusCode::OK, _) => {
                    let named = move |error| io::Error::other(format!("{call}: {error}"));
                    return Ok(Box::pin(outbound::log_stream(response).map_err(named)));
                }
                (StatusCode::NOT_FOUND, _) => return Err(GitHubError::NotFound(call)),
                (StatusCode::GONE, _) => return Err(GitHubError::Gone(call)),
                (_, Some(next)) => next,
                (status, None) => return Err(unavailable(status.to_string())),
            };
        }
        Err(unavailable("too many redirects".to_owned()))
    }
}

impl Request {
    pub fn new(method: Method, path: impl Into<String>) -> Self {
        Self {
            method,
            path: path.into(),
            accept: "application/vnd.github+json",
            body: None,
            write: None,
        }
    }

    pub fn get(path: impl Into<String>) -> Self {
        Self::new(Method::GET, path)
    }

    pub fn query(mut self, name: &str, value: &str) -> Self {
        let separator = if self.path.contains('?') { '&' } else { '?' };
        self.path = format!("{}{separator}{name}={}", self.path, escape(value));
        self
    }

    pub fn json(mut self, body: Value) -> Self {
        self.body = Some(body);
        self
    }

    pub fn call(&self) -> Call {
        Call::new(&self.method, &self.path)
    }

    pub fn url(&self, api_url: &Url) -> String {
        match api_url.as_str().strip_suffix("/api/v3/") {
            Some(enterprise) if self.path == "graphql" => format!("{enterprise}/api/graphql"),
            _ => format!("{api_url}{}", self.path),
        }
    }

    pub fn to_http(
        &self,
        api_url: &Url,
        token: &SecretString,
        etag: Option<&HeaderValue>,
    ) -> Result<http::Request<String>, http::Error> {
        let mut bearer = HeaderValue::try_from(format!("Bearer {}", token.expose_secret()))?;
        bearer.set_sensitive(true);
        let body = self.body.as_ref().map(Value::to_string).unwrap_or_default();
        let mut request = http::Request::builder()
            .method(&self.method)
            .uri(self.url(api_url))
            .header(header::ACCEPT, self.accept)
            .header(header::AUTHORIZATION, bearer);
        if let Some(etag) = etag {
            request = request.header(header::IF_NONE_MATCH, etag);
        }
        if self.method != Method::GET {
            request = request
                .header(header::CONTENT_TYPE, "application/json")
                .header(header::CONTENT_LENGTH, body.len());
        }
        request.body(body)
    }
}

impl Answer {
    /// For a request that holds a secret, and so avoids octocrab, which logs those that fail.
    pub async fn to(call: Call, request: reqwest::RequestBuilder) -> Result<Self> {
        let response =
            (request.send().await).map_err(|error| call.unavailable(describe(&error)))?;
        let answer = Self {
            status: response.status(),
            headers: response.headers().clone(),
            body: (outbound::collect(response.bytes_stream()).await)
                .map_err(|why| call.unavailable(why))?,
            from_cache: false,
            call,
        };
        match answer.status.is_success() {
            true => Ok(answer),
            false => Err(answer.error()),
        }
    }

    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_slice(&self.body).map_err(|why| self.call.unreadable(why))
    }

    pub fn header(&self, name: impl AsHeaderName) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// GitHub's reason for a refusal, with the details of a failed validation.
    pub fn message(&self) -> String {
        let body: Value = self.json().unwrap_or_default();
        let reason = body["message"].as_str().or(self.status.canonical_reason());
        let details = body["errors"].as_array().into_iter().flatten();
        let details = details.filter_map(|detail| {
            let text = detail.as_str().or(detail["message"].as_str());
            text.or(detail["field"].as_str())
        });
        let parts: Vec<_> = reason.into_iter().chain(details).collect();
        parts.join(": ").chars().take(300).collect()
    }

    /// What an answer that is neither a success nor a rate limit means.
    pub fn error(&self) -> GitHubError {
        let (call, message) = (self.call.clone(), self.message());
        let says = |words| message.to_ascii_lowercase().contains(words);
        match self.status.as_u16() {
            403 if says("suspended") => GitHubError::NoAccess(call),
            404 => GitHubError::NotFound(call),
            // A retired API version answers 410 to everything, which must not read as "deleted".
            410 if !says("version") => GitHubError::Gone(call),
            status @ 400..500 if !matches!(status, 407 | 408 | 410) => GitHubError::Refused {
                call,
                status,
                message,
            },
            status => call.unavailable(format!("{status} {message}")),
        }
    }
}
