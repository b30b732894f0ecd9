//! The settings for signing in to the dashboard.

use secrecy::SecretString;

use super::sources::Sources;
use super::{Result, ServerSettingsError, token};

/// Who may read the dashboard, and how they say who they are.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SignInSettings {
    /// `None` leaves it to the setup page.
    pub client: Option<AppClient>,
    /// Whether even public repositories show only after a sign-in.
    pub is_required: bool,
}

/// What lets people sign in with GitHub through the App.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AppClient {
    /// The Client ID on the App's settings page.
    pub id: String,
    /// A client secret that was generated there.
    pub secret: SecretString,
}

impl AppClient {
    /// The client with this id and secret.
    pub fn new(id: String, secret: SecretString) -> Self {
        Self { id, secret }
    }
}

impl SignInSettings {
    pub(super) fn read(sources: &Sources) -> Result<Self> {
        let lacking = |name| {
            let problem =
                "not set. Signing in with GitHub needs both the client's id and its secret";
            Err(ServerSettingsError::new(name, problem))
        };
        let id = sources.parsed("client_id", |text| Ok(text.to_owned()))?;
        Ok(Self {
            client: match (id, sources.secret("client_secret", token)?) {
                (None, None) => None,
                (Some(id), Some(secret)) => Some(AppClient { id, secret }),
                (None, Some(_)) => return lacking("ALIBI_CLIENT_ID"),
                (Some(_), None) => return lacking("ALIBI_CLIENT_SECRET"),
            },
            is_required: sources
                .parsed("require_sign_in", switch)?
                .unwrap_or_default(),
        })
    }
}

fn switch(text: &str) -> Result<bool, String> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "1" => Ok(true),
        "false" | "0" => Ok(false),
        _ => Err(format!("expected true or false, not `{text}`")),
    }
}

#[cfg(test)]
mod tests {
    use crate::{ServerConfig, ServerFlags};

    fn load(variables: &[(&str, &str)]) -> Result<ServerConfig, String> {
        let loaded = ServerConfig::load_with(&ServerFlags::default(), variables.iter().copied());
        loaded.map_err(|error| error.to_string())
    }

    #[test]
    fn the_client_is_given_whole_and_its_secret_is_not_shown() {
        let (id, secret) = (
            ("ALIBI_CLIENT_ID", "Iv1.a"),
            ("ALIBI_CLIENT_SECRET", "hunter2"),
        );
        let config = load(&[id, secret]).unwrap();
        assert!(!format!("{config:?}").contains("hunter2"));
        assert_eq!(config.sign_in.client.unwrap().id, "Iv1.a");
        assert!(
            load(&[id])
                .unwrap_err()
                .starts_with("ALIBI_CLIENT_SECRET: not set")
        );
        assert!(
            load(&[secret])
                .unwrap_err()
                .starts_with("ALIBI_CLIENT_ID: not set")
        );
    }

    #[test]
    fn an_unclear_switch_stops_the_start_and_does_not_leave_the_dashboard_open() {
        let with =
            |value| load(&[("ALIBI_REQUIRE_SIGN_IN", value)]).map(|it| it.sign_in.is_required);
        assert_eq!(
            (with("True"), with("0"), with("")),
            (Ok(true), Ok(false), Ok(false))
        );
        assert!(with("yes please").unwrap_err().contains("true or false"));
    }
}
