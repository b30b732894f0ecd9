//! Requests to one listed host: where they may go, and where its credentials may.

use std::sync::Arc;
use std::time::Duration;

use alibi_config::{CiHost, CiKind, LimitedCiHost};
use async_compression::tokio::bufread::GzipDecoder;
use http::{StatusCode, header};
use reqwest::{RequestBuilder, Response};
use secrecy::ExposeSecret;
use serde::de::DeserializeOwned;
use tokio_util::io::{ReaderStream, StreamReader};
use url::Url;

use super::limit::Gate;
use super::link::{below, not_a_build};
use super::{LogError, LogRef, Part, Result};
use crate::clients::outbound::{self, LogStream, describe};
use crate::clock::Clock;

const CALL_LIMIT: Duration = Duration::from_secs(60);
const JSON: &str = "application/json";
const CHUNK_SIZE: usize = 64 * 1024;

#[derive(Clone)]
pub struct Host {
    pub listed: Arc<CiHost>,
    /// None for a host that serves every repository.
    limit: Option<Arc<LimitedCiHost>>,
    http: reqwest::Client,
    gate: Arc<Gate>,
}

/// Why a URL may be fetched.
#[derive(Clone, Copy, PartialEq)]
enum Access {
    /// It lies in a listed place. Below the API's URL it gets the credentials.
    Listed,
    /// The host's API gave it, with a signature. Neither it nor a redirect from it gets credentials.
    Signed,
}

impl Host {
    pub fn new(
        listed: &CiHost,
        limit: Option<&LimitedCiHost>,
        http: reqwest::Client,
        clock: Clock,
    ) -> Self {
        Self {
            listed: Arc::new(listed.clone()),
            limit: limit.cloned().map(Arc::new),
            http,
            gate: Arc::new(Gate::new(clock)),
        }
    }

    pub fn is_for(&self, repository: &str) -> bool {
        self.limit.as_ref().is_none_or(|it| it.is_for(repository))
    }

    /// The part of a link's path that follows the listed `url`.
    pub fn below<'a>(&self, link: &'a Url) -> Option<&'a str> {
        below(&self.listed.url, link)
    }

    pub fn is_busy(&self) -> bool {
        self.gate.is_busy()
    }

    pub fn serves(&self, url: &Url) -> bool {
        below(&self.listed.api_url, url).is_some()
    }

    /// A URL of this host's API.
    pub fn url(&self, path: &str) -> Result<Url> {
        Url::parse(&format!("{}{path}", self.listed.api_url)).map_err(|_| not_a_build())
    }

    pub fn log_ref(&self, name: Option<String>, parts: Vec<impl Into<Part>>) -> LogRef {
        let host = self.listed.url.clone();
        let parts = parts.into_iter().map(Into::into).collect();
        LogRef { name, host, parts }
    }

    pub async fn json<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        let url = self.url(path)?;
        parse(self.get(url, Access::Listed, JSON, CALL_LIMIT).await?).await
    }

    /// Reads a presigned URL from an answer of the API, on whichever host it is.
    pub async fn signed_json<T: DeserializeOwned>(&self, url: &Url) -> Result<T> {
        match self
            .get(url.clone(), Access::Signed, JSON, CALL_LIMIT)
            .await
        {
            // The token is not at fault, and the next try gets a new signature.
            Err(LogError::Denied(why)) => Err(LogError::Unavailable(why)),
            body => parse(body?).await,
        }
    }

    pub async fn log(&self, url: &Url) -> Result<LogStream> {
        let time_limit = outbound::DOWNLOAD_LIMIT;
        match (self.get(url.clone(), Access::Listed, "text/plain", time_limit)).await {
            // A bucket has no way to say that an upload is still to come.
            Err(LogError::Gone) if matches!(self.listed.kind, CiKind::Rewrite(_)) => {
                Err(LogError::NotYet)
            }
            other => other,
        }
    }

    /// Reads something that any valid token may read.
    pub async fn probe(&self, path: &str) -> Result<()> {
        self.json::<serde::de::IgnoredAny>(path).await.map(drop)
    }

    /// Any answer will do.
    pub async fn knock(&self) -> Result<()> {
        let request = self.http.head(self.listed.api_url.clone());
        send(request.timeout(CALL_LIMIT)).await.map(drop)
    }

    async fn get(
        &self,
        asked: Url,
        access: Access,
        accept: &str,
        time_limit: Duration,
    ) -> Result<LogStream> {
        self.gate.pass()?;
        let mut url = asked.clone();
        for _ in 0..=outbound::MOST_REDIRECTS {
            let request = self.request(&url, &asked, access)?;
            let response = send(request.header(header::ACCEPT, accept).timeout(time_limit)).await?;
            if response.status() == StatusCode::TOO_MANY_REQUESTS {
                return Err(self.gate.close(response.headers()));
            }
            match outbound::redirect(&url, response.status(), response.headers()) {
                Some(next) => url = next,
                None => return accepted(response).map(|it| unpacked(it, &asked)),
            }
        }
        Err(LogError::Refused("it redirects without end".into()))
    }

    /// The one place that decides whether a URL is fetched, and whether with credentials.
    fn request(&self, url: &Url, asked: &Url, access: Access) -> Result<RequestBuilder> {
        let request = self.http.get(url.clone());
        if access == Access::Listed && self.serves(url) {
            return Ok(self.authorize(request));
        }
        let is_signed = access == Access::Signed && url.origin() == asked.origin();
        if is_signed || (self.listed.redirects.iter()).any(|it| below(it, url).is_some()) {
            return Ok(request);
        }
        // Many hosts answer a bad token in this way. Either cause is the operator's to mend.
        let origin = url.origin().ascii_serialization();
        Err(LogError::Denied(format!(
            "it leads to a sign-in page, or to a place on {origin} that `redirects` lacks"
        )))
    }

    fn authorize(&self, request: RequestBuilder) -> RequestBuilder {
        let Some(token) = self.listed.token.as_ref().map(ExposeSecret::expose_secret) else {
            return request;
        };
        match (&self.listed.kind, self.listed.user.as_deref()) {
            (CiKind::CircleCi, _) => request.header("Circle-Token", token),
            // Without the header, a bad token gets a redirect to a sign-in page.
            (CiKind::Azure, user) => request
                .header("X-TFS-FedAuthRedirect", "Suppress")
                .basic_auth(user.unwrap_or_default(), Some(token)),
            (CiKind::Buildkite, _) | (CiKind::Rewrite(_), None) => request.bearer_auth(token),
            (_, user) => request.basic_auth(user.unwrap_or_default(), Some(token)),
        }
    }
}

async fn send(request: RequestBuilder) -> Result<Response> {
    (request.send().await).map_err(|error| LogError::Unavailable(describe(&error)))
}

/// A sign-in page comes with a 200 or a 203, and must not pass for a log without a crash.
fn accepted(response: Response) -> Result<Response> {
    let media_type = response.headers().get(header::CONTENT_TYPE);
    let is_page = media_type.is_some_and(|it| it.as_bytes().starts_with(b"text/html"));
    let status = response.status();
    match status.as_u16() {
        200 | 203 if is_page => Err(LogError::Denied("it answered with a web page".into())),
        200 | 203 => Ok(response),
        204 | 404 | 410 => Err(LogError::Gone),
        401 | 403 => Err(LogError::Denied(format!("it answered {status}"))),
        _ if is_passing(status) => Err(LogError::Unavailable(status.to_string())),
        _ => Err(LogError::Refused(format!("it answered {status}"))),
    }
}

fn is_passing(status: StatusCode) -> bool {
    status.is_server_error() || matches!(status.as_u16(), 407 | 408)
}

fn unpacked(response: Response, asked: &Url) -> LogStream {
    let encoding = response.headers().get(header::CONTENT_ENCODING);
    if encoding.is_none_or(|it| it != "gzip") && !asked.path().ends_with(".gz") {
        return outbound::log_stream(response);
    }
    let mut text = GzipDecoder::new(StreamReader::new(outbound::log_stream(response)));
    text.multiple_members(true);
    Box::pin(ReaderStream::with_capacity(text, CHUNK_SIZE))
}

async fn parse<T: DeserializeOwned>(body: LogStream) -> Result<T> {
    let body = outbound::collect(body).await;
    serde_json::from_slice(&body.map_err(LogError::Unavailable)?)
        .map_err(|error| LogError::Unavailable(format!("unreadable answer: {error}")))
}
