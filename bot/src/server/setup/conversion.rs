//! The exchange of GitHub's code for the App's credentials, which GitHub calls a conversion.
//!
//! A code works once. So each conversion is noted in the store, where a reload, a second tab or
//! another replica finds it and waits for it, in place of spending the code again.

use alibi_config::ServerSettings;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::clients::github::Identity;
use crate::clock::Clock;
use crate::server::secret::hash;
use crate::store::kv::{Record, Scan, Store, StoreError};

/// The call to GitHub ends within a minute. After this long, its server must have died.
const LONGEST_RUN: SignedDuration = SignedDuration::from_secs(75);
/// How long the address that GitHub sent the browser back to keeps working.
const LIFETIME: SignedDuration = SignedDuration::from_hours(7 * 24);

/// What GitHub adds to the address when it sends the browser back.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Callback {
    pub code: String,
    pub state: String,
}

/// Keyed by the hash of its callback. It succeeded if the stored credentials are its `app`'s.
#[derive(Serialize, Deserialize)]
pub struct Conversion {
    pub began_at: Timestamp,
    pub app: Option<AppPages>,
    /// Whether GitHub made no webhook secret, so that Alibi made one.
    pub made_secret: bool,
    pub failure: Option<Failure>,
}

impl Record for Conversion {
    const TABLE: &'static str = "runtime.setup.conversion";
    type Key = String;
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Failure {
    CodeRefused,
    GitHubDown(String),
    NotStored,
    /// Its server was stopped meanwhile.
    Interrupted,
}

/// The App's name, and its pages on GitHub. None of it is secret.
#[derive(Clone, Serialize, Deserialize)]
pub struct AppPages {
    pub id: u64,
    pub name: String,
    pub install_url: String,
    pub settings_url: String,
}

impl AppPages {
    pub fn of(app: &Identity, settings: &ServerSettings) -> Self {
        let organization = app.owner.as_ref().filter(|owner| owner.is_organization());
        let owner = organization.map(|owner| format!("organizations/{}/", owner.login));
        let (github, owner) = (settings.github_web_url(), owner.unwrap_or_default());
        Self {
            id: app.id,
            name: app.name.clone(),
            install_url: format!("{}/installations/new", app.html_url),
            settings_url: format!("{github}{owner}settings/apps/{}", app.slug),
        }
    }
}

impl Conversion {
    pub fn made(&self, app_id: u64) -> bool {
        self.app.as_ref().is_some_and(|app| app.id == app_id)
    }

    pub fn is_running(&self, now: Timestamp) -> bool {
        self.failure.is_none() && now < self.began_at + LONGEST_RUN
    }
}

pub struct Conversions {
    pub store: Store,
    pub clock: Clock,
}

impl Conversions {
    pub async fn find(&self, callback: &Callback) -> Result<Option<Conversion>, StoreError> {
        let found = self.store.txn().get(&callback.key()).await?;
        Ok(found.filter(|it| self.is_recent(it)))
    }

    /// The one that made this App, unless that was made by hand or by an earlier release.
    pub async fn of_app(&self, id: u64) -> Result<Option<Conversion>, StoreError> {
        let all = self
            .store
            .txn()
            .scan::<Conversion>(&(), Scan::all())
            .await?;
        Ok(all.into_iter().map(|(_, it)| it).find(|it| it.made(id)))
    }

    /// None if somebody else has begun it.
    pub async fn begin(&self, callback: &Callback) -> Result<Option<Conversion>, StoreError> {
        let (mut txn, key, now) = (self.store.txn(), callback.key(), self.clock.now());
        let earlier = txn.watch::<Conversion>(&key).await?;
        if earlier.is_some_and(|it| it.is_running(now)) {
            return Ok(None);
        }
        let conversion = Conversion {
            began_at: now,
            app: None,
            made_secret: false,
            failure: None,
        };
        txn.put(&key, &conversion);
        match txn.commit_durably().await {
            Err(StoreError::Conflict) => Ok(None),
            result => result.map(|()| Some(conversion)),
        }
    }

    /// A failure is only logged, since the App's key must be stored whether or not this note is.
    pub async fn save(&self, callback: &Callback, conversion: &Conversion) {
        let mut txn = self.store.txn();
        txn.put(&callback.key(), conversion);
        if let Err(error) = txn.commit_durably().await {
            tracing::warn!("cannot note how the set-up went: {error}");
        }
    }

    /// At a start without an App: drops the old ones, and ends those that no replica can be running.
    pub async fn tidy(&self) -> Result<(), StoreError> {
        let mut txn = self.store.txn();
        for (key, mut conversion) in txn.scan::<Conversion>(&(), Scan::all()).await? {
            if !self.is_recent(&conversion) {
                txn.delete::<Conversion>(&key);
            } else if !self.store.is_shared() {
                conversion.failure.get_or_insert(Failure::Interrupted);
                txn.put(&key, &conversion);
            }
        }
        txn.commit().await
    }

    fn is_recent(&self, conversion: &Conversion) -> bool {
        self.clock.now() < conversion.began_at + LIFETIME
    }
}

impl Callback {
    fn key(&self) -> String {
        hash(&format!("{} {}", hash(&self.state), self.code))
    }
}
