//! What all jobs share: the clients, the clock and the settings.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, PoisonError};

use alibi_config::{RepoConfig, RepoSettings, ServerConfig};
use alibi_signatures::RepoFiles;

use crate::clients::ci::CiHosts;
use crate::clients::github::{GitHub, GitHubError, RepoClient};
use crate::clock::Clock;
use crate::metrics::Metrics;
use crate::model::{InstallationId, Job, Repo, RepoId, Sha};
use crate::store::kv::StoreError;
use crate::store::ledger::Ledger;
use crate::store::queue::{Attempt, ReplayState};

#[derive(Clone)]
pub struct App {
    pub github: GitHub,
    pub ci: CiHosts,
    pub clock: Clock,
    pub metrics: Metrics,
    pub settings: Arc<ServerConfig>,
    pub repo_settings: Arc<SettingsCache>,
    pub repo_files: Arc<FilesCache>,
}

/// Each repository's settings, as text and parsed. Their globs take time to compile.
type SettingsCache = Mutex<HashMap<RepoId, (String, Arc<RepoConfig>)>>;

/// The files of the commits that crashed last, newest first.
type FilesCache = Mutex<VecDeque<((RepoId, Sha), Arc<RepoFiles>)>>;

impl App {
    pub(super) fn client_for(&self, repo: &Repo) -> RepoClient {
        self.github
            .repo(repo.installation, repo.id, &repo.full_name)
    }

    /// For a job outside the repository's lane. If the App was removed from it, the job is dropped.
    pub(super) async fn installed_repo(
        &self,
        attempt: &mut Attempt<Job>,
        id: RepoId,
    ) -> Result<Option<Repo>, StoreError> {
        let stored = Ledger::new(attempt.txn.clone(), id).repo().await?;
        let installed = stored.filter(|repo| repo.installed);
        if installed.is_none() {
            attempt.ending = ReplayState::Dropped;
        }
        Ok(installed)
    }

    pub(super) fn settings_of(&self, repo: &Repo) -> Arc<RepoConfig> {
        let mut cache = self
            .repo_settings
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        if let Some((_, settings)) = cache
            .get(&repo.id)
            .filter(|(text, _)| *text == repo.settings)
        {
            return Arc::clone(settings);
        }
        // Only valid text is stored. Should another version of Alibi refuse it, stay silent.
        let silent = |_| {
            RepoConfig::from(RepoSettings {
                dry_run: true,
                ..RepoSettings::default()
            })
        };
        let settings = Arc::new(RepoConfig::parse(&repo.settings).unwrap_or_else(silent));
        cache.insert(repo.id, (repo.settings.clone(), Arc::clone(&settings)));
        settings
    }

    /// Whether GitHub still lists an installation, as it does one that is suspended.
    pub(super) async fn has_installation(&self, id: InstallationId) -> Result<bool, GitHubError> {
        Ok(self
            .github
            .installations()
            .await?
            .iter()
            .any(|it| it.id == id))
    }
}
