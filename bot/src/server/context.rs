//! What the routes and the background tasks share. The App joins it once its credentials are known.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use alibi_config::{AppClient, AppCredentials, ServerConfig};
use aws_lc_rs::{constant_time, digest, hmac};
use axum::http::HeaderMap;
use axum::http::header::AUTHORIZATION;
use secrecy::ExposeSecret;
use tokio::sync::OnceCell;

use super::pacer::StoredPacer;
use super::sessions::Sessions;
use crate::clients::ci::CiHosts;
use crate::clients::github::{GitHub, Options};
use crate::clock::Clock;
use crate::jobs::{App, PERIODIC_JOBS};
use crate::metrics::Metrics;
use crate::model::{Job, RepoId};
use crate::server::setup::{CredentialStore, Setup};
use crate::store::kv::Store;
use crate::store::ledger::Ledger;
use crate::store::queue::Queue;

#[derive(Clone)]
pub struct Context {
    /// `listen` holds the port that was really bound.
    pub settings: Arc<ServerConfig>,
    pub store: Store,
    pub queue: Queue<Job>,
    pub clock: Clock,
    pub metrics: Metrics,
    pub(super) setup: Setup,
    active: Arc<OnceCell<Active>>,
    /// Whether deliveries may have been missed since the periodic jobs were last queued.
    is_behind: Arc<AtomicBool>,
}

pub(super) struct Active {
    pub app: App,
    pub webhook_key: hmac::Key,
}

impl Context {
    pub(super) async fn open(settings: ServerConfig, clock: Clock) -> anyhow::Result<Self> {
        let store = Store::open(&settings).await?;
        Ok(Self {
            setup: Setup::new(&settings, &store, &clock).await?,
            settings: Arc::new(settings),
            queue: Queue::new(store.clone(), clock.clone()),
            store,
            clock,
            metrics: Metrics::new(),
            active: Arc::default(),
            is_behind: Arc::default(),
        })
    }

    pub fn ledger(&self, repo: RepoId) -> Ledger {
        Ledger::new(self.store.txn(), repo)
    }

    pub(super) fn sessions(&self) -> Sessions<'_> {
        Sessions {
            store: &self.store,
            now: self.clock.now(),
        }
    }

    /// What people sign in with GitHub through, if the App has been given it.
    pub(super) async fn app_client(&self) -> anyhow::Result<Option<AppClient>> {
        CredentialStore::new(&self.settings, Some(&self.store))
            .client(&self.settings)
            .await
    }

    /// Whether the request carries `Authorization: Bearer` with the admin token.
    pub fn is_admin(&self, headers: &HeaderMap) -> bool {
        let authorization = headers.get(AUTHORIZATION).and_then(|it| it.to_str().ok());
        authorization
            .and_then(|it| it.split_once(' '))
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
            .is_some_and(|(_, token)| self.is_admin_token(token.trim()))
    }

    /// Compares digests, so that the time taken shows neither the token's text nor its length.
    pub fn is_admin_token(&self, given: &str) -> bool {
        let hash = |text: &str| digest::digest(&digest::SHA256, text.as_bytes());
        self.settings.admin_token.as_ref().is_some_and(|token| {
            let (token, given) = (hash(token.expose_secret()), hash(given));
            constant_time::verify_slices_are_equal(token.as_ref(), given.as_ref()).is_ok()
        })
    }

    /// The App, put to work by whoever first asks once its credentials are known.
    pub(super) async fn active(&self) -> anyhow::Result<Option<&Active>> {
        if !self.active.initialized()
            && let Some(credentials) = self.setup.credentials().await?
        {
            (self.active.get_or_try_init(|| self.activate(credentials))).await?;
        }
        Ok(self.active.get())
    }

    /// Has the periodic jobs, which recover missed deliveries, run as soon as the store is back.
    pub(super) fn fall_behind(&self) {
        self.is_behind.store(true, Ordering::Relaxed);
    }

    pub(super) async fn catch_up(&self) {
        if self.is_behind.swap(false, Ordering::Relaxed) {
            self.queue_periodic_jobs().await;
        }
    }

    pub(super) async fn queue_periodic_jobs(&self) {
        for job in PERIODIC_JOBS {
            if self.queue.enqueue(job).await.is_err() {
                return self.fall_behind();
            }
        }
    }

    async fn activate(&self, credentials: AppCredentials) -> anyhow::Result<Active> {
        let options = Options {
            pacer: Arc::new(StoredPacer {
                store: self.store.clone(),
                clock: self.clock.clone(),
                interval: self.settings.write_interval,
            }),
            observer: Some(Arc::new(self.metrics.clone())),
            ..Options::new(&self.settings, self.clock.clone())
        };
        let app = App {
            github: GitHub::app(&credentials, options)?,
            ci: CiHosts::new(&self.settings, &self.clock)?,
            clock: self.clock.clone(),
            metrics: self.metrics.clone(),
            settings: Arc::clone(&self.settings),
            repo_settings: Arc::default(),
            repo_files: Arc::default(),
        };
        let secret = credentials.webhook_secret.expose_secret();
        let webhook_key = hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes());
        self.queue_periodic_jobs().await;
        Ok(Active { app, webhook_key })
    }
}
