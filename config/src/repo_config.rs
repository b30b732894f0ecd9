//! The whole of a repository's file. [`RepoSettings`] cannot gain a field, so later keys are here.

use std::ops::Deref;

use alibi_signatures::Kind;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::document::Document;
use crate::{Globs, RepoSettings, SettingsError, route, schema};

/// The fields of [`RepoConfig`] that are keys of the file.
const OWN_KEYS: &[&str] = &["artifacts", "passing_jobs", "hide_kinds", "digest"];

/// Alibi's settings for one repository. Every one is optional.
#[derive(Clone, Debug, JsonSchema)]
#[schemars(default, deny_unknown_fields, title = "Alibi repository settings")]
#[non_exhaustive]
pub struct RepoConfig {
    /// The other settings, which this type also dereferences to.
    #[schemars(flatten)]
    pub settings: RepoSettings,
    /// The names of the artifacts that may be read. By default all; `[]` reads none.
    pub artifacts: Globs,
    /// Jobs whose logs are read even when they pass.
    pub passing_jobs: Globs,
    /// The kinds of crash that get no issue, and whose details only maintainers see.
    #[schemars(with = "Vec<schema::Kind>")]
    pub hide_kinds: Vec<Kind>,
    /// Keep one issue with the week's crashes, and rewrite it each Monday.
    pub digest: bool,
}

#[derive(Default, Deserialize)]
struct OwnKeys {
    artifacts: Option<Globs>,
    passing_jobs: Option<Globs>,
    hide_kinds: Option<Vec<Kind>>,
    digest: Option<bool>,
}

impl RepoConfig {
    /// Reads the text of a settings file. An unknown key is an error, so that a typo is noticed.
    pub fn parse(text: &str) -> Result<Self, SettingsError> {
        let document = Document::new(text)?;
        let settings = document.parse_without(OWN_KEYS)?;
        route::check_complete(document)?;
        Ok(Self::new(settings, document.parse()?))
    }

    fn new(settings: RepoSettings, own: OwnKeys) -> Self {
        Self {
            settings,
            artifacts: own.artifacts.unwrap_or_else(Globs::all),
            passing_jobs: own.passing_jobs.unwrap_or_default(),
            hide_kinds: own.hide_kinds.unwrap_or_default(),
            digest: own.digest.unwrap_or_default(),
        }
    }
}

impl From<RepoSettings> for RepoConfig {
    fn from(settings: RepoSettings) -> Self {
        Self::new(settings, OwnKeys::default())
    }
}

impl Default for RepoConfig {
    fn default() -> Self {
        RepoSettings::default().into()
    }
}

impl Deref for RepoConfig {
    type Target = RepoSettings;

    fn deref(&self) -> &RepoSettings {
        &self.settings
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_artifacts_and_no_passing_job_are_named_by_default() {
        let config = RepoConfig::parse("").unwrap();
        assert!(config.artifacts.matches("logs/linux") && config.passing_jobs.is_empty());
    }

    #[test]
    fn its_own_keys_are_read_beside_the_others() {
        let text = "artifacts = []\nretry = true\npassing_jobs = ['unit-*']";
        let config = RepoConfig::parse(text).unwrap();
        assert!(config.artifacts.is_empty() && config.passing_jobs.matches("unit-1"));
        assert!(config.retry && RepoSettings::parse(text).unwrap().retry);
    }

    #[test]
    fn a_mistake_in_its_own_keys_is_named_with_its_line() {
        for (text, cause) in [
            ("\nartifacts = ['v[1']", "bad pattern"),
            ("\nhide_kinds = ['overflow']", "`buffer-overflow`"),
            ("\nartefacts = []", "`rules`, `artifacts`, `passing_jobs`"),
        ] {
            let error = RepoConfig::parse(text).unwrap_err();
            assert_eq!(error.line, Some(2), "{error}");
            assert!(error.message.contains(cause), "{error}");
        }
    }
}
