//! Alibi's own check runs.

use serde_json::Value;

use super::RepoClient;
use crate::clients::github::Result;
use crate::model::Sha;

impl RepoClient {
    /// Whether this App has made a check of that name on the commit.
    pub async fn has_own_check(&self, commit: &Sha, name: &str) -> Result<bool> {
        let request = self.get(&format!("commits/{commit}/check-runs"));
        let checks: Vec<Value> =
            (self.session.all_pages(request.query("check_name", name))).await?;
        let app_id = self.session.app_id();
        Ok(checks
            .iter()
            .any(|check| app_id.is_some_and(|id| check["app"]["id"] == id)))
    }
}
