//! The App itself: its key, its identity and its installations.

use std::collections::BTreeMap;

use alibi_config::AppCredentials;
use jiff::Timestamp;
use jsonwebtoken::EncodingKey;
use octocrab::models::AppId;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;

use super::transport::Request;
use super::{Credential, GitHub, GitHubError, Repository, Result, User};
use crate::clients::outbound::escape;
use crate::model::InstallationId;

/// The App as GitHub has it registered.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Identity {
    pub id: u64,
    pub slug: String,
    #[serde(default)]
    pub name: String,
    pub owner: Option<User>,
    /// The author of all that the App writes, such as `alibi[bot]`.
    #[serde(skip)]
    pub login: String,
    #[serde(default)]
    pub html_url: String,
    #[serde(default)]
    pub permissions: BTreeMap<String, String>,
    pub client_id: Option<String>,
    #[serde(default)]
    pub events: Vec<String>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Installation {
    pub id: InstallationId,
    pub account: Option<User>,
    pub suspended_at: Option<Timestamp>,
    /// What the account has accepted, which may lag behind what the App asks for.
    #[serde(default)]
    pub permissions: BTreeMap<String, String>,
    #[serde(default)]
    pub html_url: String,
}

impl GitHub {
    /// Asks GitHub once. A personal token is no App, and its identity matches no author.
    pub async fn identity(&self) -> Result<&Identity> {
        let fetch = || async {
            if let Credential::Token(_) = self.0.credential {
                return Ok(Identity::default());
            }
            let mut identity: Identity = self.session(None).fetch(Request::get("app")).await?;
            identity.login = format!("{}[bot]", identity.slug);
            Ok(identity)
        };
        self.0.identity.get_or_try_init(fetch).await
    }

    /// Suspended ones too.
    pub async fn installations(&self) -> Result<Vec<Installation>> {
        let request = Request::get("app/installations");
        self.session(None).all_pages(request).await
    }

    pub async fn repositories(&self, installation: InstallationId) -> Result<Vec<Repository>> {
        let request = Request::get("installation/repositories");
        self.session(Some(installation)).all_pages(request).await
    }

    /// Looks up `owner/name` with a personal token, following a rename.
    pub async fn repository_named(&self, owner: &str, name: &str) -> Result<Repository> {
        let request = Request::get(format!("repos/{}/{}", escape(owner), escape(name)));
        self.session(None).fetch_following(request).await
    }

    /// Where GitHub sends deliveries, if anywhere.
    pub async fn webhook_url(&self) -> Result<Option<String>> {
        #[derive(Deserialize)]
        struct Hook {
            url: Option<String>,
        }

        let hook = self
            .session(None)
            .fetch(Request::get("app/hook/config"))
            .await;
        let url = super::error::optional::<Hook>(hook)?.and_then(|hook| hook.url);
        Ok(url.filter(|url| !url.is_empty()))
    }
}

/// Whether the key can sign. Only GitHub can tell whether it is the App's.
pub fn check_key(credentials: &AppCredentials) -> anyhow::Result<()> {
    AppKey::new(credentials).map(drop)
}

pub(super) struct AppKey {
    pub id: AppId,
    key: EncodingKey,
}

impl AppKey {
    pub fn new(credentials: &AppCredentials) -> anyhow::Result<Self> {
        let pem = credentials.private_key.expose_secret().as_bytes();
        let id = AppId(credentials.id);
        let key = EncodingKey::from_rsa_pem(pem).map(|key| Self { id, key });
        key.ok().filter(|key| key.jwt().is_ok()).ok_or_else(|| {
            anyhow::anyhow!(
                "ALIBI_PRIVATE_KEY or ALIBI_PRIVATE_KEY_FILE: not a whole, unencrypted RSA key. \
                 Use the .pem file that \"Generate a private key\" on the App's settings page \
                 downloads"
            )
        })
    }

    /// Dated by the system's clock, which is the one that GitHub compares with.
    pub fn jwt(&self) -> Result<SecretString> {
        octocrab::auth::create_jwt(self.id, &self.key)
            .map(SecretString::from)
            .map_err(|error| GitHubError::Unavailable(format!("can't sign as the App: {error}")))
    }
}
