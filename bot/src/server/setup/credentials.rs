//! Where the credentials from the setup page are kept. They are never part of an export.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use alibi_config::{AppClient, AppCredentials, ServerConfig, ServerSettings};
use anyhow::Context;
use secrecy::ExposeSecret;
use serde::{Deserialize, Serialize};

use crate::store::kv::{Record, Store, StoreError};

/// The App's credentials, in a file that its owner alone can read or, where replicas share a store,
/// in a record there.
pub struct CredentialStore {
    file: PathBuf,
    shared: Option<Store>,
}

#[derive(Serialize, Deserialize)]
struct StoredApp {
    app_id: u64,
    private_key: String,
    webhook_secret: String,
    /// These two are absent for an App that an earlier release made.
    client_id: Option<String>,
    client_secret: Option<String>,
}

impl Record for StoredApp {
    const TABLE: &'static str = "runtime.setup.app";
    type Key = ();
}

impl CredentialStore {
    /// A store that isn't shared is not needed, so this works beside a running server.
    pub fn new(settings: &ServerSettings, store: Option<&Store>) -> Self {
        Self {
            file: settings.data_dir.join("app.json"),
            shared: store.filter(|store| store.is_shared()).cloned(),
        }
    }

    pub fn place(&self) -> String {
        match self.shared {
            Some(_) => "the database".to_owned(),
            None => self.file.display().to_string(),
        }
    }

    pub async fn load(&self) -> anyhow::Result<Option<AppCredentials>> {
        Ok(self.read().await?.map(Into::into))
    }

    /// The client in the settings, or else the stored one, if that is of the App at work.
    pub async fn client(&self, settings: &ServerConfig) -> anyhow::Result<Option<AppClient>> {
        if settings.sign_in.client.is_some() || settings.app.is_some() {
            return Ok(settings.sign_in.client.clone());
        }
        let pair = self
            .read()
            .await?
            .and_then(|app| app.client_id.zip(app.client_secret));
        Ok(pair.map(|(id, secret)| AppClient::new(id, secret.into())))
    }

    /// Like `load`, but a server that has moved from sled to PostgreSQL brings its App along.
    pub async fn load_and_share(&self) -> anyhow::Result<Option<AppCredentials>> {
        if self.shared.is_some()
            && self.load().await?.is_none()
            && let Some(app) = self.read_file()?
        {
            self.write(app).await?;
        }
        self.load().await
    }

    /// Never replaces credentials. Returns whether these are the first.
    pub async fn save(
        &self,
        credentials: &AppCredentials,
        client: Option<&AppClient>,
    ) -> anyhow::Result<bool> {
        let app = StoredApp {
            app_id: credentials.id,
            private_key: credentials.private_key.expose_secret().to_owned(),
            webhook_secret: credentials.webhook_secret.expose_secret().to_owned(),
            client_id: client.map(|it| it.id.clone()),
            client_secret: client.map(|it| it.secret.expose_secret().to_owned()),
        };
        self.write(app).await
    }

    async fn read(&self) -> anyhow::Result<Option<StoredApp>> {
        match &self.shared {
            Some(store) => Ok(store.txn().get(&()).await?),
            None => self.read_file(),
        }
    }

    async fn write(&self, app: StoredApp) -> anyhow::Result<bool> {
        let Some(store) = &self.shared else {
            let written = create_private(&self.file, &serde_json::to_vec_pretty(&app)?);
            return written.with_context(|| format!("can't write {}", self.file.display()));
        };
        let mut txn = store.txn();
        if txn.watch::<StoredApp>(&()).await?.is_some() {
            return Ok(false);
        }
        txn.put(&(), &app);
        match txn.commit_durably().await {
            Err(StoreError::Conflict) => Ok(false),
            result => Ok(result.map(|()| true)?),
        }
    }

    fn read_file(&self) -> anyhow::Result<Option<StoredApp>> {
        let path = self.file.display();
        let bytes = match fs::read(&self.file) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            result => result.with_context(|| format!("can't read {path}"))?,
        };
        // The parser's own message may quote a secret.
        let app = serde_json::from_slice::<StoredApp>(&bytes).ok();
        let app = app.with_context(|| {
            format!("{path} is damaged: restore it, or remove it to set up a new App")
        })?;
        Ok(Some(app))
    }
}

/// The file appears whole or not at all, and is never open to others. False if there is one.
fn create_private(path: &Path, contents: &[u8]) -> io::Result<bool> {
    let folder = path.parent().unwrap_or(Path::new("."));
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(contents)?;
    file.as_file().sync_all()?;
    match file.persist_noclobber(path) {
        Err(failure) if failure.error.kind() == io::ErrorKind::AlreadyExists => return Ok(false),
        result => result?,
    };
    if cfg!(unix) {
        File::open(folder)?.sync_all()?;
    }
    Ok(true)
}

impl From<StoredApp> for AppCredentials {
    fn from(app: StoredApp) -> Self {
        Self {
            id: app.app_id,
            private_key: app.private_key.into(),
            webhook_secret: app.webhook_secret.into(),
        }
    }
}
