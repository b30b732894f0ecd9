//! Who may set the App up, and what becomes of GitHub's answer.

use std::time::Duration;

use alibi_config::{AppClient, AppCredentials};

use super::Setup;
use super::conversion::{AppPages, Callback, Conversion, Failure};
use super::obstacle::Obstacle;
use crate::clients::github::{GitHubError, Registration, check_key, convert_manifest};
use crate::server::secret::random_secret;

/// How often a request looks at a conversion that another has begun.
const POLL: Duration = Duration::from_millis(100);

impl Setup {
    /// Lets the holder of a link into steps 1 and 2. Returns the `state` that goes with the token.
    pub(super) async fn admit(&self, token: &str) -> Result<String, Obstacle> {
        let is_finished = self.app_id().await?.is_some();
        match (is_finished, self.0.invitations.state_for(token).await?) {
            (false, Some(state)) => Ok(state),
            (false, None) => Err(Obstacle::WrongToken),
            (true, Some(_)) => Err(Obstacle::LinkUsed(token.to_owned())),
            (true, None) => Err(Obstacle::AlreadySetUp),
        }
    }

    /// Returns once this callback's App is the server's, however often it is called.
    pub(super) async fn adopt(&self, callback: &Callback) -> Result<(), Obstacle> {
        let (conversions, mut has_waited) = (&self.0.conversions, false);
        loop {
            // In this order, since a conversion notes its App before it stores the credentials.
            let app_id = self.app_id().await?;
            let earlier = conversions.find(callback).await?;
            match (app_id, earlier) {
                (Some(id), Some(earlier)) if earlier.made(id) => return Ok(()),
                (Some(_), _) => return Err(self.too_late(callback).await?),
                (None, None) if !self.0.invitations.knows_state(&callback.state).await? => {
                    return Err(Obstacle::WrongState);
                }
                (
                    None,
                    Some(Conversion {
                        failure: Some(failure),
                        ..
                    }),
                ) if has_waited => {
                    return Err(Obstacle::Failed(failure));
                }
                (None, _) => {}
            }
            self.0.store.check().await?;
            let Some(mut conversion) = conversions.begin(callback).await? else {
                has_waited = true;
                tokio::time::sleep(POLL).await;
                continue;
            };
            if let Err(failure) = self.convert(callback, &mut conversion).await {
                conversion.failure = Some(failure.clone());
                conversions.save(callback, &conversion).await;
                return Err(Obstacle::Failed(failure));
            }
        }
    }

    async fn app_id(&self) -> Result<Option<u64>, Obstacle> {
        let credentials = self.credentials().await.map_err(Obstacle::StoreDown)?;
        Ok(credentials.map(|it| it.id))
    }

    /// Why a callback that did not make the server's App gets no further.
    async fn too_late(&self, callback: &Callback) -> Result<Obstacle, Obstacle> {
        let app = match self.app_id().await? {
            Some(id) if self.0.invitations.knows_state(&callback.state).await? => {
                self.0.conversions.of_app(id).await?.and_then(|it| it.app)
            }
            _ => None,
        };
        Ok(app.map_or(Obstacle::AlreadySetUp, |app| Obstacle::SecondApp(app.name)))
    }

    /// Exchanges the code for the App's credentials, and stores them unless there are some.
    async fn convert(
        &self,
        callback: &Callback,
        conversion: &mut Conversion,
    ) -> Result<(), Failure> {
        let settings = &self.0.settings;
        let Registration {
            app,
            pem,
            webhook_secret,
            client_secret,
        } = convert_manifest(&settings.github_api_url, &callback.code).await?;
        conversion.app = Some(AppPages::of(&app, settings));
        conversion.made_secret = webhook_secret.is_none();
        self.0.conversions.save(callback, conversion).await;

        let credentials = AppCredentials {
            id: app.id,
            private_key: pem,
            webhook_secret: match webhook_secret {
                Some(secret) => secret,
                None => random_secret().map_err(not_stored)?.into(),
            },
        };
        let client = app.client_id.zip(client_secret);
        let client = client.map(|(id, secret)| AppClient::new(id, secret));
        check_key(&credentials).map_err(not_stored)?;
        let is_first = self.0.credential_store.save(&credentials, client.as_ref());
        if is_first.await.map_err(not_stored)? {
            tracing::info!(app = app.slug, "the App is set up");
            self.0.credentials.send_replace(Some(credentials));
        }
        Ok(())
    }
}

fn not_stored(error: anyhow::Error) -> Failure {
    tracing::error!("the set-up failed: {error:#}");
    Failure::NotStored
}

impl From<GitHubError> for Failure {
    fn from(error: GitHubError) -> Self {
        match error {
            GitHubError::NotFound(_) | GitHubError::Refused { status: 422, .. } => {
                Self::CodeRefused
            }
            other => Self::GitHubDown(other.to_string()),
        }
    }
}
