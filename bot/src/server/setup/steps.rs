//! Who may set the App up, and what becomes of GitHub's answer.

use alibi_config::{AppClient, AppCredentials};
use secrecy::ExposeSecret;
use serde::Deserialize;

use super::Setup;
use super::obstacle::Obstacle;
use crate::clients::github::{Registration, check_key, convert_manifest};
use crate::server::secret::random_secret;

/// The new App.
pub struct Created {
    pub name: String,
    pub install_url: String,
    /// A webhook secret that GitHub doesn't have yet.
    pub secret_to_enter: Option<String>,
}

/// What GitHub adds to the address when it sends the browser back.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Callback {
    code: String,
    state: String,
}

impl Setup {
    /// Returns the `state` that goes with the token.
    pub(super) async fn admit(&self, token: &str) -> Result<String, Obstacle> {
        self.require_unfinished().await?;
        let state = self.0.invitations.state_for(token).await?;
        state.ok_or(Obstacle::WrongToken)
    }

    async fn require_unfinished(&self) -> Result<(), Obstacle> {
        match self.credentials().await.map_err(Obstacle::StoreDown)? {
            Some(_) => Err(Obstacle::AlreadySetUp),
            None => Ok(()),
        }
    }

    /// Exchanges GitHub's code for the new App's credentials, and stores them.
    pub(super) async fn adopt(
        &self,
        Callback { code, state }: Callback,
    ) -> Result<Created, Obstacle> {
        self.require_unfinished().await?;
        if !self.0.invitations.knows_state(&state).await? {
            return Err(Obstacle::WrongState);
        }
        self.0.store.check().await?;

        let settings = &self.0.settings;
        let Registration {
            id,
            slug,
            name,
            html_url,
            pem,
            webhook_secret,
            client_id,
            client_secret,
        } = convert_manifest(&settings.github_api_url, &code).await?;
        let lacks_secret = webhook_secret.is_none();
        let credentials = AppCredentials {
            id,
            private_key: pem,
            webhook_secret: match webhook_secret {
                Some(secret) => secret,
                None => random_secret().map_err(Obstacle::NotStored)?.into(),
            },
        };
        let client = (client_id.zip(client_secret)).map(|(id, secret)| AppClient::new(id, secret));
        check_key(&credentials).map_err(Obstacle::NotStored)?;
        if !self
            .0
            .credential_store
            .save(&credentials, client.as_ref())
            .await
            .map_err(Obstacle::NotStored)?
        {
            return Err(Obstacle::AlreadySetUp);
        }
        tracing::info!(app = slug, "the App is set up");

        let secret = credentials.webhook_secret.expose_secret().to_owned();
        self.0.credentials.send_replace(Some(credentials));
        Ok(Created {
            name,
            install_url: format!("{html_url}/installations/new"),
            secret_to_enter: lacks_secret.then_some(secret),
        })
    }
}
