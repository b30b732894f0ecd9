//! Alibi's settings: their types, defaults and validation.
//!
//! [`ServerConfig`] belongs to whoever runs the server. [`RepoConfig`] belongs to a repository's
//! maintainers, and so is untrusted input to the server.

#![warn(missing_docs)]

mod document;
mod globs;
mod repo_config;
mod repository;
mod route;
mod schema;
mod server;

pub use document::SettingsError;
pub use globs::Globs;
pub use repo_config::RepoConfig;
pub use repository::{OpenIssue, RepoSettings};
pub use route::Route;
pub use server::{
    AppClient, AppCredentials, CiHost, CiKind, LimitedCiHost, RewriteRule, ServerConfig,
    ServerFlags, ServerSettings, ServerSettingsError, SignInSettings, parse_base_url,
};
