//! Signing a person in through the App's client, and asking what they may see.

use std::collections::BTreeMap;

use alibi_config::AppClient;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use url::Url;

use super::transport::Request;
use super::{Credential, GitHub, GitHubError, Installation, Result};
use crate::model::{Access, Account, RepoId};

/// What GitHub sent a browser back with, and what proves that Alibi had sent it there.
pub struct Grant<'a> {
    pub code: &'a str,
    pub verifier: &'a str,
    pub redirect_uri: &'a str,
}

/// Reads with a person's token, which reaches only what both they and the App may see.
pub struct UserClient(GitHub);

impl GitHub {
    /// Exchanges a code, which works once, for the person's token.
    pub async fn user_token(
        &self,
        web_url: &Url,
        client: &AppClient,
        grant: Grant<'_>,
    ) -> Result<SecretString> {
        #[derive(Deserialize)]
        struct Exchanged {
            access_token: Option<SecretString>,
            #[serde(default)]
            error: String,
        }

        let form = [
            ("client_id", client.id.as_str()),
            ("client_secret", client.secret.expose_secret()),
            ("code", grant.code),
            ("code_verifier", grant.verifier),
            ("redirect_uri", grant.redirect_uri),
        ];
        let path = "login/oauth/access_token";
        let answer = self.0.transport.post_form(web_url, path, &form).await?;
        let Exchanged {
            access_token,
            error,
        } = answer.json()?;
        // GitHub's refusals come with the status 200.
        access_token.ok_or(GitHubError::Refused {
            call: answer.call,
            status: 200,
            message: error,
        })
    }

    /// It shares only the connections, so no cached answer passes between a person and the App.
    pub fn as_user(&self, token: SecretString) -> UserClient {
        let (transport, options) = (self.0.transport.clone(), self.0.options.clone());
        UserClient(Self::over(transport, Credential::Token(token), options))
    }
}

impl UserClient {
    pub async fn account(&self) -> Result<Account> {
        self.0.session(None).fetch(Request::get("user")).await
    }

    /// The App's repositories that the person has been given access to.
    pub async fn access(&self) -> Result<BTreeMap<RepoId, Access>> {
        #[derive(Deserialize)]
        struct Listed {
            id: RepoId,
            #[serde(default)]
            permissions: BTreeMap<String, bool>,
        }

        let (session, mut access) = (self.0.session(None), BTreeMap::new());
        let installations: Vec<Installation> = session
            .all_pages(Request::get("user/installations"))
            .await?;
        for Installation { id, .. } in installations.iter().filter(|it| it.suspended_at.is_none()) {
            let request = Request::get(format!("user/installations/{id}/repositories"));
            let listed: Vec<Listed> = match session.all_pages(request).await {
                // As when an organisation wants a single sign-on first. That must not shut the others.
                Err(
                    GitHubError::Refused { status: 403, .. }
                    | GitHubError::NotFound(_)
                    | GitHubError::NoAccess(_),
                ) => continue,
                listed => listed?,
            };
            access.extend(
                listed
                    .into_iter()
                    .map(|it| match it.permissions.get("push") {
                        Some(true) => (it.id, Access::Write),
                        _ => (it.id, Access::Read),
                    }),
            );
        }
        Ok(access)
    }
}
