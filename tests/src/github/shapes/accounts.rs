//! Users, repositories, the App and its installations.

use serde_json::{Value, json};

use super::id_of;
use crate::github::{Installation, InstallationState, Repo, SLUG, Site, TRUNK, World};

impl Site {
    pub(in crate::github) fn user_json(&self, login: &str) -> Value {
        json!({
            "id": id_of(login),
            "login": login,
            "type": if login.ends_with("[bot]") { "Bot" } else { "User" },
            "html_url": format!("{}/{login}", self.hosts.github),
        })
    }
}

impl World {
    pub(in crate::github) fn app_json(&self) -> Value {
        json!({
            "id": self.app.id,
            "slug": SLUG,
            "client_id": crate::github::CLIENT_ID,
            "name": "Acme Alibi",
            "owner": self.site.user_json("acme"),
            "html_url": format!("{}/apps/{SLUG}", self.site.hosts.github),
            "permissions": self.app.permissions,
            "events": self.app.events,
            "installations_count": self.installations.len(),
        })
    }

    pub(in crate::github) fn installation_json(&self, installation: &Installation) -> Value {
        let is_suspended = installation.state == InstallationState::Suspended;
        let (host, id) = (&self.site.hosts.github, installation.id.0);
        json!({
            "id": id,
            "app_id": self.app.id,
            "app_slug": SLUG,
            "account": self.site.user_json(&installation.account),
            "html_url": format!("{host}/settings/installations/{id}"),
            "repository_selection": "selected",
            "permissions": self.app.permissions,
            "events": self.app.events,
            "suspended_at": is_suspended.then(|| self.site.now()),
        })
    }
}

impl Repo {
    pub fn html_url(&self) -> String {
        format!("{}/{}", self.site.hosts.github, self.full_name())
    }

    pub(in crate::github) fn api_url(&self) -> String {
        format!("{}/repos/{}", self.site.hosts.github, self.full_name())
    }

    /// All that installation events say of a repository.
    pub(in crate::github) fn brief_json(&self) -> Value {
        json!({
            "id": self.id,
            "name": self.name,
            "full_name": self.full_name(),
            "private": self.private,
        })
    }

    pub(in crate::github) fn json(&self) -> Value {
        json!({
            "id": self.id,
            "name": self.name,
            "full_name": self.full_name(),
            "owner": self.site.user_json(&self.owner),
            "private": self.private,
            "visibility": if self.private { "private" } else { "public" },
            "updated_at": self.updated_at,
            "fork": false,
            "archived": false,
            "has_issues": self.has_issues,
            "default_branch": TRUNK,
            "url": self.api_url(),
            "html_url": self.html_url(),
        })
    }

    /// The repository that holds a branch: this one, or somebody's fork.
    pub(super) fn head_repo_json(&self, fork: Option<&str>) -> Value {
        let mut repo = self.json();
        if let Some(owner) = fork {
            let full_name = format!("{owner}/{}", self.name);
            repo["id"] = json!(id_of(&format!("{owner}/{}", self.id.0)));
            repo["url"] = json!(format!("{}/repos/{full_name}", self.site.hosts.github));
            repo["html_url"] = json!(format!("{}/{full_name}", self.site.hosts.github));
            repo["full_name"] = json!(full_name);
            repo["owner"] = self.site.user_json(owner);
            repo["fork"] = json!(true);
        }
        repo
    }
}
