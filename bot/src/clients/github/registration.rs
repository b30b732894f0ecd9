//! The last step of the manifest flow, and the one call that needs no credentials.

use secrecy::SecretString;
use serde::Deserialize;
use url::Url;

use super::transport::Answer;
use super::{Call, GitHubError, Identity, Result};
use crate::clients::outbound::{self, escape};

/// An App that has just been made.
#[derive(Deserialize)]
pub struct Registration {
    #[serde(flatten)]
    pub app: Identity,
    pub pem: SecretString,
    pub webhook_secret: Option<SecretString>,
    pub client_secret: Option<SecretString>,
}

/// A code works once, within an hour. It is as secret as the key that it fetches.
pub async fn convert_manifest(api_url: &Url, code: &str) -> Result<Registration> {
    let call = Call::new(&http::Method::POST, "app-manifests/{code}/conversions");
    if code.trim_matches('.').is_empty() {
        return Err(GitHubError::NotFound(call));
    }
    // Giving up may lose the key, so it waits through a longer silence than other calls.
    let limit = 2 * outbound::STALL_LIMIT;
    let http = outbound::client(limit).map_err(|error| call.unavailable(error))?;
    let request = http
        .post(format!(
            "{api_url}app-manifests/{}/conversions",
            escape(code)
        ))
        .header(http::header::ACCEPT, "application/vnd.github+json")
        .header(http::header::CONTENT_LENGTH, 0)
        .timeout(limit);
    Answer::to(call, request).await?.json()
}
