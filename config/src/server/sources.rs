//! The three places that a server setting can come from, and which of them wins.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use secrecy::SecretString;
use toml::{Spanned, Value};

use super::{Result, ServerSettingsError, ci};
use crate::SettingsError;
use crate::document::{Document, read_text};

const PLAIN: [&str; 8] = [
    "listen",
    "data_dir",
    "app_id",
    "github_api_url",
    "public_url",
    "write_interval_ms",
    "client_id",
    "require_sign_in",
];
/// Each has a twin ending in `_file`, which names a file that holds the value.
const SECRET: [&str; 5] = [
    "private_key",
    "webhook_secret",
    "database_url",
    "admin_token",
    "client_secret",
];

/// Server settings on the command line. A secret is given as a file, since other users of the
/// machine can read a process's arguments.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Server settings", about = None, long_about = None)]
pub struct ServerFlags {
    /// A TOML file of server settings (ALIBI_CONFIG)
    #[arg(long, value_name = "FILE")]
    pub config: Option<String>,
    /// The address to listen on (ALIBI_LISTEN; default 127.0.0.1:3000)
    #[arg(long, value_name = "ADDRESS")]
    pub listen: Option<String>,
    /// The folder for Alibi's data (ALIBI_DATA_DIR; default: the platform's data folder)
    #[arg(long, value_name = "FOLDER")]
    pub data_dir: Option<String>,
    /// The URL at which GitHub and people reach this server (ALIBI_PUBLIC_URL)
    #[arg(long, value_name = "URL")]
    pub public_url: Option<String>,
    /// GitHub's API; for Enterprise Server, its URL with /api/v3 (ALIBI_GITHUB_API_URL)
    #[arg(long, value_name = "URL")]
    pub github_api_url: Option<String>,
    /// The GitHub App's id (ALIBI_APP_ID)
    #[arg(long, value_name = "ID")]
    pub app_id: Option<String>,
    /// The App's .pem file (ALIBI_PRIVATE_KEY_FILE, or its text in ALIBI_PRIVATE_KEY)
    #[arg(long, value_name = "FILE")]
    pub private_key_file: Option<String>,
    /// A file with the App's webhook secret (or ALIBI_WEBHOOK_SECRET)
    #[arg(long, value_name = "FILE")]
    pub webhook_secret_file: Option<String>,
    /// A file with a PostgreSQL URL (or ALIBI_DATABASE_URL; default: sled, in the data folder)
    #[arg(long, value_name = "FILE")]
    pub database_url_file: Option<String>,
    /// A file with the token for the admin API and private pages (or ALIBI_ADMIN_TOKEN)
    #[arg(long, value_name = "FILE")]
    pub admin_token_file: Option<String>,
    /// Milliseconds between writes to GitHub (ALIBI_WRITE_INTERVAL_MS; default 1000)
    #[arg(long, value_name = "MS")]
    pub write_interval_ms: Option<String>,
}

/// All that was given, the strongest layer first.
pub(super) struct Sources {
    layers: Vec<Layer>,
    pub ci: ci::Hosts,
}

type Layer = BTreeMap<String, RawSetting>;

/// A setting's text, and how an error should name it.
struct RawSetting {
    text: String,
    place: String,
    /// What a relative path starts from.
    folder: PathBuf,
}

impl Sources {
    pub fn gather(
        flags: &ServerFlags,
        variables: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    ) -> Result<Self> {
        let mut sources = Self {
            layers: vec![flag_layer(flags), variable_layer(variables)],
            ci: ci::Hosts::default(),
        };
        if let Some(config) = sources.find("config") {
            let (path, text) = (config.path(), config.read_file()?);
            sources.add_file(&path, &text).map_err(|error| {
                ServerSettingsError::new(path.display().to_string(), error.to_string())
            })?;
        }
        Ok(sources)
    }

    pub fn parsed<T>(&self, name: &str, parse: fn(&str) -> Result<T, String>) -> Result<Option<T>> {
        let parse =
            |setting: &RawSetting| parse(setting.text.trim()).map_err(|why| setting.error(why));
        self.find(name).map(parse).transpose()
    }

    pub fn path(&self, name: &str) -> Option<PathBuf> {
        self.find(name).map(RawSetting::path)
    }

    pub fn secret(
        &self,
        name: &str,
        parse: fn(&str) -> Result<SecretString, String>,
    ) -> Result<Option<SecretString>> {
        for layer in &self.layers {
            let (setting, text) = match (layer.get(name), layer.get(&format!("{name}_file"))) {
                (None, None) => continue,
                (Some(value), None) => (value, value.text.clone()),
                (None, Some(file)) => (file, file.read_file()?),
                (Some(value), Some(file)) => {
                    return Err(value.error(format!("{} is set too: keep one", file.place)));
                }
            };
            return match text.trim_start_matches('\u{feff}').trim() {
                "" => Err(setting.error("the file is empty")),
                text => parse(text).map(Some).map_err(|why| setting.error(why)),
            };
        }
        Ok(None)
    }

    fn find(&self, name: &str) -> Option<&RawSetting> {
        self.layers.iter().find_map(|layer| layer.get(name))
    }

    fn add_file(&mut self, path: &Path, text: &str) -> Result<(), SettingsError> {
        let document = Document::new(text)?;
        let folder = path.parent().unwrap_or(Path::new(""));
        let mut layer = Layer::new();
        for (key, value) in document.parse::<BTreeMap<Spanned<String>, Value>>()? {
            let line = document.line_at(key.span().start);
            let name = key.into_inner();
            if name == "ci" {
                continue;
            }
            let text = text_of(&name, value).map_err(|message| SettingsError {
                line: Some(line),
                message,
            })?;
            let place = format!("{}: line {line}: {name}", path.display());
            layer.extend(RawSetting::new(&text, place, folder).map(|setting| (name, setting)));
        }
        self.layers.push(layer);
        self.ci = ci::hosts(document, folder)?;
        Ok(())
    }
}

impl RawSetting {
    /// Blank counts as unset, since that is what Compose makes of `${UNSET}`.
    fn new(text: &str, place: String, folder: &Path) -> Option<Self> {
        (!text.trim().is_empty()).then(|| Self {
            text: text.to_owned(),
            place,
            folder: folder.to_owned(),
        })
    }

    fn path(&self) -> PathBuf {
        self.folder.join(&self.text)
    }

    fn read_file(&self) -> Result<String> {
        // The error below would print the key.
        if self.text.contains("PRIVATE KEY") {
            return Err(self.error("expected a path. The key itself goes in ALIBI_PRIVATE_KEY"));
        }
        let path = self.path();
        read_text(&path)
            .map_err(|error| self.error(format!("can't read {}: {error}", path.display())))
    }

    fn error(&self, problem: impl Into<String>) -> ServerSettingsError {
        ServerSettingsError::new(&self.place, problem)
    }
}

fn flag_layer(flags: &ServerFlags) -> Layer {
    let values = [
        ("config", &flags.config),
        ("listen", &flags.listen),
        ("data_dir", &flags.data_dir),
        ("public_url", &flags.public_url),
        ("github_api_url", &flags.github_api_url),
        ("app_id", &flags.app_id),
        ("private_key_file", &flags.private_key_file),
        ("webhook_secret_file", &flags.webhook_secret_file),
        ("database_url_file", &flags.database_url_file),
        ("admin_token_file", &flags.admin_token_file),
        ("write_interval_ms", &flags.write_interval_ms),
    ];
    let setting = |(name, value): (&str, &Option<String>)| {
        let flag = format!("--{}", name.replace('_', "-"));
        let setting = RawSetting::new(value.as_ref()?, flag, Path::new(""))?;
        Some((name.to_owned(), setting))
    };
    values.into_iter().filter_map(setting).collect()
}

/// Unknown variables pass: Kubernetes sets `ALIBI_PORT` and others for a service of that name.
fn variable_layer(
    variables: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
) -> Layer {
    let setting = |variable: &str, value: &str| {
        let name = variable.strip_prefix("ALIBI_")?.to_ascii_lowercase();
        Some((
            name,
            RawSetting::new(value, variable.into(), Path::new(""))?,
        ))
    };
    (variables.into_iter())
        .filter_map(|(variable, value)| setting(variable.as_ref(), value.as_ref()))
        .collect()
}

fn text_of(name: &str, value: Value) -> Result<String, String> {
    if !PLAIN.contains(&name) && !SECRET.contains(&name.strip_suffix("_file").unwrap_or(name)) {
        let known = [PLAIN.as_slice(), &SECRET, &["ci"]].concat().join("`, `");
        return Err(format!(
            "unknown setting `{name}`, expected one of `{known}`"
        ));
    }
    match value {
        Value::String(text) => Ok(text),
        Value::Integer(number) => Ok(number.to_string()),
        Value::Boolean(is_on) if name == "require_sign_in" => Ok(is_on.to_string()),
        _ => Err(format!("`{name}` takes a text or a whole number")),
    }
}
