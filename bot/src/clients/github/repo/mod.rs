//! Calls that read one repository.

mod absence;
mod actions;
mod artifacts;
mod checks;
mod closing;
mod code;
mod issues;
mod pulls;

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::DeserializeOwned;

pub use self::closing::Closing;
use super::error::optional;
use super::session::Session;
use super::transport::Request;
use super::{Page, PageLink, RateLimit, Repository, Result, Role};
use crate::clients::outbound::escape;
use crate::model::RepoId;

/// Reads one repository. It goes by the id, so it follows renames and transfers, and never reaches
/// another repository that has taken the old name. Only `issue_in` reads from elsewhere.
#[derive(Clone)]
pub struct RepoClient {
    pub(super) session: Session,
    pub(super) id: RepoId,
    full_name: String,
}

impl RepoClient {
    pub(super) fn new(session: Session, id: RepoId, full_name: &str) -> Self {
        Self {
            session,
            id,
            full_name: full_name.to_owned(),
        }
    }

    /// The client for the same repository under its new name.
    pub fn renamed(&self, full_name: &str) -> Self {
        Self::new(self.session.clone(), self.id, full_name)
    }

    pub async fn repository(&self) -> Result<Repository> {
        let request = Request::get(format!("repositories/{}", self.id));
        self.session.fetch(request).await
    }

    /// A custom role counts as the built-in permission that it grants.
    pub async fn role(&self, login: &str) -> Result<Role> {
        #[derive(Default, Deserialize)]
        struct Access {
            permission: String,
            role_name: Option<String>,
        }

        let request = self.get(&format!("collaborators/{}/permission", escape(login)));
        let access: Access = optional(self.session.fetch(request).await)?.unwrap_or_default();
        Ok(match (&*access.permission, access.role_name.as_deref()) {
            ("admin", _) => Role::Admin,
            ("write" | "maintain", _) => Role::Write,
            ("triage", _) | ("read", Some("triage")) => Role::Triage,
            ("read", _) => Role::Read,
            _ => Role::None,
        })
    }

    pub async fn next_page<T: DeserializeOwned>(&self, link: &PageLink) -> Result<Page<T>> {
        self.session.page(link).await
    }

    /// What is left of the installation's hour. `None` when no answer in this hour has said.
    pub fn rate_limit(&self) -> Option<RateLimit> {
        self.session.rate_limit()
    }

    fn get(&self, path: &str) -> Request {
        Request::get(format!("repositories/{}/{path}", self.id))
    }
}

/// GitHub's filters take whole seconds.
fn to_the_second(time: Timestamp) -> String {
    format!("{time:.0}")
}
