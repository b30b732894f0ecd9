//! The whole of the server's settings. [`ServerSettings`] cannot gain a field, so later ones are here.

use std::ops::Deref;

use super::sources::Sources;
use super::{LimitedCiHost, Result, ServerFlags, ServerSettings, SignInSettings};

/// Everything that `alibi serve` can be told. Its `Debug` form shows no secret.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ServerConfig {
    /// The other settings, which this type also dereferences to.
    pub settings: ServerSettings,
    /// The CI hosts that serve only some repositories. Those in `ci` serve all.
    pub limited_ci: Vec<LimitedCiHost>,
    /// Who may read the dashboard.
    pub sign_in: SignInSettings,
}

impl ServerConfig {
    /// Reads the flags, this process's environment, and the file that either names.
    pub fn load(flags: &ServerFlags) -> Result<Self> {
        let lossy = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
        let variables = std::env::vars_os().map(|(name, value)| (lossy(name), lossy(value)));
        Self::load_with(flags, variables)
    }

    /// Like [`load`](Self::load), with `variables` as the environment.
    pub fn load_with(
        flags: &ServerFlags,
        variables: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    ) -> Result<Self> {
        let sources = Sources::gather(flags, variables)?;
        Ok(Self {
            settings: ServerSettings::read(&sources)?,
            sign_in: SignInSettings::read(&sources)?,
            limited_ci: sources.ci.limited,
        })
    }
}

impl From<ServerSettings> for ServerConfig {
    fn from(settings: ServerSettings) -> Self {
        Self {
            settings,
            limited_ci: Vec::new(),
            sign_in: SignInSettings::default(),
        }
    }
}

impl Deref for ServerConfig {
    type Target = ServerSettings;

    fn deref(&self) -> &ServerSettings {
        &self.settings
    }
}
