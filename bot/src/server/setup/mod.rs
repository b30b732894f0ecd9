//! The first start: a page that makes the GitHub App, for whoever holds the link that was printed.

mod arrivals;
mod conversion;
mod credentials;
pub mod deliveries;
mod done;
mod form;
mod invitation;
pub mod manifest;
mod obstacle;
mod pages;
mod steps;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use alibi_config::{AppCredentials, ServerSettings};
use axum::Router;
use secrecy::{ExposeSecret, SecretString};
use tokio::sync::{OnceCell, watch};

pub use credentials::CredentialStore;
pub use done::Reader;

use arrivals::Arrivals;
use conversion::Conversions;
use invitation::Invitations;

use crate::clients::github::GitHub;
use crate::clients::outbound;
use crate::clock::Clock;
use crate::store::kv::Store;

/// How soon a replica notices that another has finished the set-up.
const POLL: Duration = Duration::from_secs(1);

/// Has the App's credentials, or waits for the setup page to make them.
#[derive(Clone)]
pub struct Setup(Arc<Inner>);

struct Inner {
    settings: ServerSettings,
    store: Store,
    credential_store: CredentialStore,
    clock: Clock,
    invitations: Invitations,
    conversions: Conversions,
    arrivals: Arrivals,
    /// Made when step 3 first needs it.
    github: OnceCell<GitHub>,
    /// `None` if there was nothing to set up at the start.
    token: Option<SecretString>,
    credentials: watch::Sender<Option<AppCredentials>>,
}

impl Setup {
    pub async fn new(
        settings: &ServerSettings,
        store: &Store,
        clock: &Clock,
    ) -> anyhow::Result<Self> {
        let credential_store = CredentialStore::new(settings, Some(store));
        let credentials = match &settings.app {
            Some(given) => Some(given.clone()),
            None => credential_store.load_and_share().await?,
        };
        let invitations = Invitations::new(store, clock);
        let conversions = Conversions {
            store: store.clone(),
            clock: clock.clone(),
        };
        let token = match credentials {
            Some(_) => None,
            None => {
                conversions.tidy().await?;
                Some(invitations.issue().await?)
            }
        };
        Ok(Self(Arc::new(Inner {
            settings: settings.clone(),
            store: store.clone(),
            credential_store,
            clock: clock.clone(),
            invitations,
            conversions,
            arrivals: Arrivals::new(store, clock),
            github: OnceCell::new(),
            token,
            credentials: watch::Sender::new(credentials),
        })))
    }

    pub fn routes<S>(&self) -> Router<S> {
        pages::routes().with_state(self.clone())
    }

    /// A delivery with the App's signature has come.
    pub fn note_arrival(&self) {
        self.0.arrivals.note();
    }

    /// The link to print, if there is something to set up. Whoever has it can choose the App.
    pub fn link(&self, listening_on: SocketAddr) -> Option<String> {
        let token = self.0.token.as_ref()?.expose_secret();
        let root = match &self.0.settings.public_url {
            Some(url) => url.to_string(),
            None => outbound::local_url(listening_on),
        };
        Some(format!("{root}setup?token={token}"))
    }

    /// Until there are some it looks afresh, since another replica may just have made them.
    pub async fn credentials(&self) -> anyhow::Result<Option<AppCredentials>> {
        let is_known = self.0.credentials.borrow().is_some();
        if !is_known && let Some(stored) = self.0.credential_store.load().await? {
            self.0.credentials.send_replace(Some(stored));
        }
        Ok(self.0.credentials.borrow().clone())
    }

    /// Returns once there are credentials, whichever replica's page made them.
    pub async fn finished(&self) -> AppCredentials {
        let mut changes = self.0.credentials.subscribe();
        loop {
            match self.credentials().await {
                Ok(Some(credentials)) => return credentials,
                Ok(None) => {}
                Err(error) => tracing::debug!("can't look for the App's credentials: {error:#}"),
            }
            _ = tokio::time::timeout(POLL, changes.changed()).await;
        }
    }
}
