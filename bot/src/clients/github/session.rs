//! The way of a call: the rate limit's gate, the pace, the token and the cache.

use std::sync::Arc;
use std::time::{Duration, Instant};

use http::{Method, StatusCode};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokio::sync::{Mutex, Semaphore};

use super::app::AppKey;
use super::cache::Cached;
use super::limits::Gate;
use super::transport::{Answer, Request};
use super::{Booking, Credential, GitHubError, IssueRef, RateLimit, Result, Shared, WriteKind};
use crate::clients::outbound::{LogStream, redirect};
use crate::model::InstallationId;

/// Few enough that a rate limit meets only a handful of calls that were already under way.
const CALLS_AT_ONCE: usize = 8;
/// A token lasts an hour. Going by its age needs no agreement between clocks.
const TOKEN_USE: Duration = Duration::from_secs(50 * 60);

/// Makes calls as one installation, or as the App itself.
#[derive(Clone)]
pub struct Session {
    shared: Arc<Shared>,
    installation: Option<InstallationId>,
    state: Arc<InstallationState>,
}

/// What all of one installation's calls share.
pub struct InstallationState {
    gate: Gate,
    slots: Semaphore,
    token: Mutex<Option<Token>>,
}

#[derive(Deserialize)]
struct Token {
    #[serde(rename = "token")]
    secret: SecretString,
    #[serde(skip, default = "Instant::now")]
    issued: Instant,
}

impl Default for InstallationState {
    fn default() -> Self {
        Self {
            gate: Gate::default(),
            slots: Semaphore::new(CALLS_AT_ONCE),
            token: Mutex::default(),
        }
    }
}

impl Session {
    pub(super) fn new(
        shared: Arc<Shared>,
        installation: Option<InstallationId>,
        state: Arc<InstallationState>,
    ) -> Self {
        Self {
            shared,
            installation,
            state,
        }
    }

    pub async fn fetch<T: DeserializeOwned>(&self, request: Request) -> Result<T> {
        self.call(&request).await?.json()
    }

    /// Like `fetch`, but follows one redirect within the API.
    pub async fn fetch_following<T: DeserializeOwned>(&self, request: Request) -> Result<T> {
        let answer = self.send(&request).await?;
        match self.redirected_path(&answer) {
            Some(path) => self.fetch(Request::get(path)).await,
            None if answer.status.is_success() => answer.json(),
            None => Err(answer.error()),
        }
    }

    /// Makes a call that must succeed.
    pub async fn call(&self, request: &Request) -> Result<Answer> {
        let answer = self.send(request).await?;
        match answer.status {
            status if status.is_success() => Ok(answer),
            // Repositories are addressed by id, so only an issue can have moved.
            StatusCode::MOVED_PERMANENTLY | StatusCode::TEMPORARY_REDIRECT
                if request.path.contains("/issues/") =>
            {
                let to = self.new_home(&answer).await?;
                Err(GitHubError::Moved {
                    call: answer.call,
                    to,
                })
            }
            _ => Err(answer.error()),
        }
    }

    /// Makes a call that is answered with a redirect to a file.
    pub async fn download(&self, request: &Request) -> Result<LogStream> {
        let answer = self.send(request).await?;
        match redirect(&self.shared.options.api_url, answer.status, &answer.headers) {
            Some(url) => self.shared.transport.download(answer.call, url).await,
            None => Err(answer.error()),
        }
    }

    pub fn app_id(&self) -> Option<u64> {
        match &self.shared.credential {
            Credential::App(key) => Some(key.id.0),
            Credential::Token(_) => None,
        }
    }

    pub fn rate_limit(&self) -> Option<RateLimit> {
        self.state.gate.rate_limit(self.shared.options.clock.now())
    }

    /// Makes the next such request unconditional.
    pub fn forget(&self, request: &Request) {
        self.shared.cache.remove(request);
    }

    async fn send(&self, request: &Request) -> Result<Answer> {
        self.state.gate.pass(self.shared.options.clock.now())?;
        if let Some(kind) = request.write {
            self.await_turn(request, kind).await?;
        }
        let _slot = self.state.slots.acquire().await;
        match (&self.shared.credential, self.installation) {
            (Credential::Token(token), _) => self.exchange(request, token).await,
            (Credential::App(key), None) => self.exchange(request, &key.jwt()?).await,
            (Credential::App(key), Some(id)) => self.as_installation(request, key, id).await,
        }
    }

    async fn await_turn(&self, request: &Request, kind: WriteKind) -> Result<()> {
        let (Credential::App(_), Some(installation)) = (&self.shared.credential, self.installation)
        else {
            return Err(GitHubError::Refused {
                call: request.call(),
                status: StatusCode::FORBIDDEN.as_u16(),
                message: "Alibi never writes with a personal token".into(),
            });
        };
        match self.shared.options.pacer.book(installation, kind).await {
            Ok(Booking::After(wait)) => tokio::time::sleep(wait).await,
            Ok(Booking::NotBefore(until)) => return Err(GitHubError::RateLimited { until }),
            Err(error) => return Err(request.call().unavailable(format!("pacing: {error:#}"))),
        }
        Ok(())
    }

    /// A request whose token was rejected had no effect, so even a write can be sent again.
    async fn as_installation(
        &self,
        request: &Request,
        key: &AppKey,
        id: InstallationId,
    ) -> Result<Answer> {
        let mut rejected = None;
        for _ in 0..2 {
            let token = self.token(key, id, rejected.as_ref()).await?;
            let answer = self.exchange(request, &token).await?;
            if answer.status != StatusCode::UNAUTHORIZED {
                return Ok(answer);
            }
            rejected = Some(token);
        }
        Err(request.call().unavailable("it rejected a new token"))
    }

    /// The lock is held while renewing, so that calls side by side ask for one token.
    async fn token(
        &self,
        key: &AppKey,
        id: InstallationId,
        rejected: Option<&SecretString>,
    ) -> Result<SecretString> {
        let mut current = self.state.token.lock().await;
        current.take_if(|token| {
            token.issued.elapsed() > TOKEN_USE
                || rejected.is_some_and(|it| it.expose_secret() == token.secret.expose_secret())
        });
        if let Some(token) = &*current {
            return Ok(token.secret.clone());
        }

        let path = format!("app/installations/{id}/access_tokens");
        let request = Request::new(Method::POST, path);
        let answer = self.exchange(&request, &key.jwt()?).await?;
        if answer.status.is_success() {
            return Ok(current.insert(answer.json()?).secret.clone());
        }
        Err(match answer.error() {
            GitHubError::NotFound(call) | GitHubError::NoAccess(call) => {
                GitHubError::NoAccess(call)
            }
            // A revoked key is the operator's to mend. It says nothing about the call itself.
            _ => answer.call.unavailable(format!(
                "no token for the installation ({}: {}); try `alibi doctor`",
                answer.status.as_u16(),
                answer.message()
            )),
        })
    }

    async fn exchange(&self, request: &Request, token: &SecretString) -> Result<Answer> {
        let Shared { options, cache, .. } = &*self.shared;
        self.state.gate.pass(options.clock.now())?;
        let (call, cached) = (request.call(), cache.get(request));
        let outgoing = request
            .to_http(&options.api_url, token, cached.as_ref().map(Cached::etag))
            .map_err(|error| call.unavailable(format!("bad request: {error}")))?;

        let answer = self.shared.transport.send(&call, outgoing).await;
        self.report(request, answer.as_ref().ok());
        let answer = answer?;
        self.state.gate.learn(&answer, options.clock.now())?;
        Ok(cache.complete(request, answer, cached))
    }

    fn report(&self, request: &Request, answer: Option<&Answer>) {
        let status = answer.map(|answer| answer.status.as_u16());
        tracing::debug!(method = %request.method, path = request.path, status, "called GitHub");
        let Some(observer) = &self.shared.options.observer else {
            return;
        };
        observer.call(request.method.as_str(), status);
        if let (Some(id), Some(limit)) = (self.installation, answer.and_then(RateLimit::of)) {
            observer.rate_limit(id, limit);
        }
    }

    /// Where a transferred issue went. The redirect may name its repository only by id.
    async fn new_home(&self, answer: &Answer) -> Result<Option<IssueRef>> {
        #[derive(Deserialize)]
        struct Located {
            html_url: String,
        }

        let Some(path) = self.redirected_path(answer) else {
            return Ok(None);
        };
        if path.starts_with("repos/") {
            return Ok(IssueRef::from_url(&path));
        }
        let issue_path = path.splitn(5, '/').take(4).collect::<Vec<_>>().join("/");
        let located = self
            .send(&Request::get(issue_path))
            .await?
            .json::<Located>();
        Ok(located.ok().and_then(|it| IssueRef::from_url(&it.html_url)))
    }

    fn redirected_path(&self, answer: &Answer) -> Option<String> {
        let api_url = &self.shared.options.api_url;
        let url = redirect(api_url, answer.status, &answer.headers)?;
        Some(url.as_str().strip_prefix(api_url.as_str())?.to_owned())
    }
}
