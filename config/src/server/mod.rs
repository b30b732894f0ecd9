//! The server's settings, from flags, then `ALIBI_*` variables, then a TOML file.

mod ci;
mod config;
mod sign_in;
mod sources;
#[cfg(test)]
mod tests;

use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::time::Duration;

use secrecy::{ExposeSecret, SecretString};
use url::Url;

pub use ci::{CiHost, CiKind, LimitedCiHost, RewriteRule};
pub use config::ServerConfig;
pub use sign_in::{AppClient, SignInSettings};
pub use sources::ServerFlags;
use sources::Sources;

/// The server's settings, without the later ones of [`ServerConfig`]. Its `Debug` form shows no secret.
#[derive(Clone, Debug)]
pub struct ServerSettings {
    /// The address to listen on.
    pub listen: SocketAddr,
    /// The folder for the sled store and for credentials made on the setup page.
    pub data_dir: PathBuf,
    /// `None` leaves the App to the setup page.
    pub app: Option<AppCredentials>,
    /// The root of GitHub's REST API. Its path ends in a slash.
    pub github_api_url: Url,
    /// Where GitHub and people reach this server. Its path ends in a slash.
    pub public_url: Option<Url>,
    /// A PostgreSQL URL. `None` means sled.
    pub database_url: Option<SecretString>,
    /// `None` turns the admin API off.
    pub admin_token: Option<SecretString>,
    /// The time between one installation's writes to GitHub. Zero turns pacing off.
    pub write_interval: Duration,
    /// The hosts outside GitHub from which any repository's logs are fetched. One that is listed
    /// with `repositories` is in [`ServerConfig::limited_ci`] instead.
    pub ci: Vec<CiHost>,
}

/// What makes the server one particular GitHub App.
#[derive(Clone, Debug)]
pub struct AppCredentials {
    /// The App ID on its settings page.
    pub id: u64,
    /// An RSA key in PEM form.
    pub private_key: SecretString,
    /// What GitHub signs deliveries with.
    pub webhook_secret: SecretString,
}

/// A setting that stops the start: which one, and how to mend it.
#[derive(Debug, thiserror::Error)]
#[error("{setting}: {problem}")]
pub struct ServerSettingsError {
    setting: String,
    problem: String,
}

type Result<T, E = ServerSettingsError> = std::result::Result<T, E>;

impl ServerSettingsError {
    fn new(setting: impl Into<String>, problem: impl Into<String>) -> Self {
        Self {
            setting: setting.into(),
            problem: problem.into(),
        }
    }
}

impl ServerSettings {
    /// Reads the flags, this process's environment, and the file that either names.
    pub fn load(flags: &ServerFlags) -> Result<Self> {
        ServerConfig::load(flags).map(|config| config.settings)
    }

    /// Like [`load`](Self::load), with `variables` as the environment.
    pub fn load_with(
        flags: &ServerFlags,
        variables: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    ) -> Result<Self> {
        ServerConfig::load_with(flags, variables).map(|config| config.settings)
    }

    fn read(sources: &Sources) -> Result<Self> {
        let github_api_url = sources.parsed("github_api_url", api_url)?;
        Ok(Self {
            listen: (sources.parsed("listen", address)?)
                .unwrap_or((Ipv4Addr::LOCALHOST, 3000).into()),
            data_dir: sources.path("data_dir").map_or_else(platform_folder, Ok)?,
            app: credentials(sources)?,
            github_api_url: github_api_url.unwrap_or_else(|| fixed_url("https://api.github.com")),
            public_url: sources.parsed("public_url", parse_base_url)?,
            database_url: sources.secret("database_url", database_url)?,
            admin_token: sources.secret("admin_token", token)?,
            write_interval: (sources.parsed("write_interval_ms", interval)?)
                .unwrap_or(Duration::from_secs(1)),
            ci: sources.ci.for_all.clone(),
        })
    }

    /// The root of the GitHub pages that go with the API. Its path ends in a slash.
    pub fn github_web_url(&self) -> Url {
        let api = self.github_api_url.as_str();
        let web = match api.strip_suffix("api/v3/") {
            Some(enterprise_server) => enterprise_server.to_owned(),
            None => api.replacen("://api.", "://", 1),
        };
        Url::parse(&web).unwrap_or_else(|_| self.github_api_url.clone())
    }
}

/// Reads an HTTP URL below which others lie, and ends its path in a slash so that they can be
/// joined to it. The error never quotes the text, which may hold a password.
pub fn parse_base_url(text: &str) -> Result<Url, String> {
    let mut url = Url::parse(text.trim())
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or("expected a URL that starts with https:// or http://")?;
    if !url.username().is_empty() || url.password().is_some() {
        return Err("the URL must not hold a user name or password".into());
    }
    if url.query().is_some() || url.fragment().is_some() {
        return Err("the URL must end before any `?` or `#`".into());
    }
    url.set_path(&format!("{}/", url.path().trim_end_matches('/')));
    Ok(url)
}

fn fixed_url(text: &'static str) -> Url {
    Url::parse(text).expect("a URL in the source code is valid")
}

fn credentials(sources: &Sources) -> Result<Option<AppCredentials>> {
    let id = sources.parsed("app_id", app_id)?;
    let private_key = sources.secret("private_key", private_key)?;
    let webhook_secret = sources.secret("webhook_secret", |text| Ok(text.into()))?;
    let missing = match (id, private_key, webhook_secret) {
        (None, None, None) => return Ok(None),
        (Some(id), Some(private_key), Some(webhook_secret)) => {
            return Ok(Some(AppCredentials {
                id,
                private_key,
                webhook_secret,
            }));
        }
        (None, ..) => "ALIBI_APP_ID",
        (_, None, _) => "ALIBI_PRIVATE_KEY or ALIBI_PRIVATE_KEY_FILE",
        (.., None) => "ALIBI_WEBHOOK_SECRET",
    };
    let problem = "not set. An App needs its id, private key and webhook secret: \
                   set all three, or none to use the setup page";
    Err(ServerSettingsError::new(missing, problem))
}

fn platform_folder() -> Result<PathBuf> {
    let problem = "this user has no home folder, so name a folder for Alibi's data";
    directories::ProjectDirs::from("", "", "alibi")
        .map(|folders| folders.data_local_dir().to_owned())
        .ok_or_else(|| ServerSettingsError::new("ALIBI_DATA_DIR", problem))
}

fn address(text: &str) -> Result<SocketAddr, String> {
    (text.to_socket_addrs().ok())
        .and_then(|mut addresses| addresses.next())
        .ok_or_else(|| format!("`{text}` is not an address and port, such as 0.0.0.0:3000"))
}

fn app_id(text: &str) -> Result<u64, String> {
    (text.parse().ok().filter(|&id| id > 0))
        .ok_or_else(|| "expected the number after \"App ID\" on the App's settings page".into())
}

fn api_url(text: &str) -> Result<Url, String> {
    let url = parse_base_url(text)?;
    if url.host_str() == Some("github.com") {
        return Err("GitHub's API is at https://api.github.com, which is the default".into());
    }
    Ok(url)
}

fn interval(text: &str) -> Result<Duration, String> {
    (text.parse().ok().filter(|&millis| millis <= 60_000))
        .map(Duration::from_millis)
        .ok_or_else(|| format!("`{text}` is not a number of milliseconds from 0 to 60000"))
}

fn private_key(text: &str) -> Result<SecretString, String> {
    // Many platforms can only hold a variable on one line.
    let pem = SecretString::from(text.replace("\\n", "\n"));
    if !pem.expose_secret().contains("PRIVATE KEY-----") {
        return Err(
            "not a private key. Expected the contents of the .pem file that \
                    \"Generate a private key\" on the App's settings page downloads"
                .into(),
        );
    }
    Ok(pem)
}

fn database_url(text: &str) -> Result<SecretString, String> {
    if !text.starts_with("postgres://") && !text.starts_with("postgresql://") {
        return Err("expected postgres://USER:PASSWORD@HOST/DATABASE, or nothing for sled".into());
    }
    Ok(text.into())
}

/// A secret that is sent in an HTTP header.
fn token(text: &str) -> Result<SecretString, String> {
    if text.is_empty() || !text.chars().all(|c| c.is_ascii_graphic() || c == ' ') {
        return Err("a token is one line of printable ASCII".into());
    }
    Ok(text.into())
}
