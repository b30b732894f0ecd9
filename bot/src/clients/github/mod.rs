//! GitHub's API, as far as Alibi uses it.
//!
//! Every call has a timeout, and none is repeated here unless GitHub rejected its token: whether a
//! write can safely be tried again is for the caller to know. Each installation has its own token,
//! rate limit and pace, so one that is throttled holds up no other.

mod app;
mod cache;
mod deliveries;
mod error;
mod limits;

mod pacing;
mod page;
mod registration;
mod repo;
mod session;
#[cfg(test)]
mod tests;
mod transport;
mod user;
mod writer;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use alibi_config::{AppCredentials, ServerSettings};
use secrecy::SecretString;
use tokio::sync::OnceCell;
use url::Url;

pub use app::{Identity, Installation, check_key};
pub use deliveries::DeliveryAttempt;
pub use error::{Call, GitHubError};
pub use limits::RateLimit;

pub use pacing::{Booking, LocalPacer, Pacer, Schedule, WriteKind};
pub use page::Page;
pub use registration::{Registration, convert_manifest};
pub use repo::{Closing, RepoClient};
pub use user::Grant;
pub use writer::{CloseAs, FailedCheck, NewIssue, Reaction, RepoWriter};

use crate::clients::outbound;
use crate::clock::Clock;
use crate::model::github::*;
use crate::model::{InstallationId, RepoId};
use app::AppKey;
use cache::Cache;
use session::{InstallationState, Session};
use transport::Transport;

type Result<T, E = GitHubError> = std::result::Result<T, E>;

/// The App's connection to GitHub. Clones share tokens, limits and the cache.
#[derive(Clone)]
pub struct GitHub(Arc<Shared>);

/// Where GitHub is, and what the client works with.
#[derive(Clone)]
pub struct Options {
    pub api_url: Url,
    pub clock: Clock,
    pub pacer: Arc<dyn Pacer>,
    pub observer: Option<Arc<dyn Observer>>,
    pub stall_limit: Duration,
}

/// Hears of every call, for metrics.
pub trait Observer: Send + Sync {
    /// `status` is `None` when no answer came.
    fn call(&self, method: &str, status: Option<u16>);
    fn rate_limit(&self, installation: InstallationId, limit: RateLimit);
}

struct Shared {
    credential: Credential,
    options: Options,
    transport: Transport,
    cache: Cache,
    identity: OnceCell<Identity>,
    states: Mutex<HashMap<Option<InstallationId>, Arc<InstallationState>>>,
}

enum Credential {
    App(AppKey),
    /// A person's own token, with which Alibi only reads.
    Token(SecretString),
}

impl Options {
    /// Paces writes within this process, and has no observer.
    pub fn new(settings: &ServerSettings, clock: Clock) -> Self {
        Self {
            api_url: settings.github_api_url.clone(),
            pacer: Arc::new(LocalPacer::new(settings.write_interval, clock.clone())),
            clock,
            observer: None,
            stall_limit: outbound::STALL_LIMIT,
        }
    }
}

impl GitHub {
    /// Checks that the key can sign, but makes no call. Needs a Tokio runtime.
    pub fn app(credentials: &AppCredentials, options: Options) -> anyhow::Result<Self> {
        Self::new(Credential::App(AppKey::new(credentials)?), options)
    }

    /// Reads with a person's token, whichever installation is named, and refuses every write.
    pub fn with_token(token: SecretString, options: Options) -> anyhow::Result<Self> {
        Self::new(Credential::Token(token), options)
    }

    /// A client for one repository. `full_name` may be out of date: calls go by `id`.
    pub fn repo(&self, installation: InstallationId, id: RepoId, full_name: &str) -> RepoClient {
        RepoClient::new(self.session(Some(installation)), id, full_name)
    }

    fn new(credential: Credential, options: Options) -> anyhow::Result<Self> {
        let transport = Transport::new(options.stall_limit)?;
        Ok(Self::over(transport, credential, options))
    }

    /// A client with a cache and limits of its own.
    fn over(transport: Transport, credential: Credential, options: Options) -> Self {
        Self(Arc::new(Shared {
            credential,
            options,
            transport,
            cache: Cache::default(),
            identity: OnceCell::new(),
            states: Mutex::default(),
        }))
    }

    /// Calls as an installation or, with `None`, as the App itself.
    fn session(&self, installation: Option<InstallationId>) -> Session {
        let mut states = self.0.states.lock().unwrap_or_else(PoisonError::into_inner);
        let state = states.entry(installation).or_default().clone();
        Session::new(self.0.clone(), installation, state)
    }
}
