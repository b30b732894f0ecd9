//! What an operator provides: a data folder, a database if any, and settings.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use alibi_config::{ServerConfig, ServerFlags, ServerSettings};
use parking_lot::Mutex;
use tempfile::TempDir;
use tokio::process::Command;
use url::Url;

use crate::github::{CLIENT_ID, CLIENT_SECRET, GitHub, JENKINS_TOKEN, JENKINS_USER};

pub const ADMIN_TOKEN: &str = "stand-in-admin-token";

pub struct Deployment {
    folder: TempDir,
    variables: Mutex<BTreeMap<String, String>>,
    open_files: Mutex<Option<u32>>,
}

impl Deployment {
    /// Settings for the stand-in's App and Jenkins, with a store that nothing else uses. That is
    /// on PostgreSQL if `ALIBI_TEST_DATABASE_URL` is set.
    pub fn new(github: &GitHub) -> Self {
        let deployment = Self {
            folder: TempDir::with_prefix("alibi-").expect("cannot make a temporary folder"),
            variables: Mutex::default(),
            open_files: Mutex::default(),
        };
        let world = github.world();
        let config = deployment.folder().join("alibi.toml");
        let jenkins = format!(
            "[[ci]]\nkind = 'jenkins'\nurl = '{}'\nuser = '{JENKINS_USER}'\ntoken = '{JENKINS_TOKEN}'",
            world.site.hosts.jenkins
        );
        std::fs::write(&config, jenkins).expect("cannot write the settings");

        deployment.set("ALIBI_CONFIG", config.display());
        deployment.set("ALIBI_LISTEN", "127.0.0.1:0");
        deployment.set("ALIBI_GITHUB_API_URL", &world.site.hosts.github);
        deployment.set("ALIBI_APP_ID", world.app.id);
        deployment.set("ALIBI_PRIVATE_KEY", world.app.private_key());
        deployment.set("ALIBI_WEBHOOK_SECRET", &world.app.webhook_secret);
        deployment.set("ALIBI_CLIENT_ID", CLIENT_ID);
        deployment.set("ALIBI_CLIENT_SECRET", CLIENT_SECRET);
        deployment.set("ALIBI_ADMIN_TOKEN", ADMIN_TOKEN);
        deployment.set("ALIBI_WRITE_INTERVAL_MS", 0);
        deployment.use_empty_store();
        deployment
    }

    /// Points later servers at a new data folder, or a new schema.
    pub fn use_empty_store(&self) {
        let name = format!("store_{:x}", fastrand::u64(..));
        self.set("ALIBI_DATA_DIR", self.folder().join(&name).display());
        if let Ok(url) = std::env::var("ALIBI_TEST_DATABASE_URL") {
            let mut url = Url::parse(&url).expect("ALIBI_TEST_DATABASE_URL is no URL");
            (url.query_pairs_mut()).append_pair("options", &format!("-csearch_path={name}"));
            self.set("ALIBI_DATABASE_URL", url);
        }
    }

    /// Sets a variable for servers and commands that start from now on.
    pub fn set(&self, name: &str, value: impl ToString) {
        self.variables.lock().insert(name.into(), value.to_string());
    }

    pub fn unset(&self, name: &str) {
        self.variables.lock().remove(name);
    }

    pub fn get(&self, name: &str) -> Option<String> {
        self.variables.lock().get(name).cloned()
    }

    /// Sets the hard limit for processes that start from now on. It needs a Unix shell.
    pub fn limit_open_files(&self, most: u32) {
        *self.open_files.lock() = Some(most);
    }

    /// Leaves the App to the setup page.
    pub fn forget_credentials(&self) {
        for name in ["ALIBI_APP_ID", "ALIBI_PRIVATE_KEY", "ALIBI_WEBHOOK_SECRET"] {
            self.unset(name);
        }
        self.forget_client();
    }

    /// As for an App that was made without one.
    pub fn forget_client(&self) {
        self.unset("ALIBI_CLIENT_ID");
        self.unset("ALIBI_CLIENT_SECRET");
    }

    /// A temporary folder for whatever files a scenario needs.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn data_dir(&self) -> PathBuf {
        self.settings().data_dir
    }

    pub fn settings(&self) -> ServerSettings {
        self.config().settings
    }

    pub fn config(&self) -> ServerConfig {
        let variables = self.variables.lock().clone();
        ServerConfig::load_with(&ServerFlags::default(), variables).expect("bad settings")
    }

    /// `alibi` with these arguments, and these settings as its whole environment.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(program());
        if let Some(most) = *self.open_files.lock() {
            command = Command::new("/bin/sh");
            let script = format!(r#"ulimit -n {most} && exec "$0" "$@""#);
            command.args(["-c", &script]).arg(program());
        }
        command
            .args(arguments)
            .env_clear()
            .envs(self.variables.lock().iter())
            .current_dir(self.folder())
            .kill_on_drop(true);
        command
    }
}

/// Cargo puts test programs in `deps/`, one folder below the package's own.
fn program() -> PathBuf {
    let this = std::env::current_exe().expect("cannot find this program");
    let name = format!("alibi-under-test{}", std::env::consts::EXE_SUFFIX);
    (this.ancestors().map(|folder| folder.join(&name)))
        .find(|path| path.is_file())
        .expect("alibi-under-test has not been built")
}
