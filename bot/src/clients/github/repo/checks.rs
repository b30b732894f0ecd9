//! Check runs.

use serde_json::Value;

use super::RepoClient;
use crate::clients::github::Result;
use crate::model::{CheckId, Sha};

impl RepoClient {
    /// The messages of a check's first hundred annotations.
    pub async fn annotations(&self, check: CheckId) -> Result<Vec<String>> {
        let request = self.get(&format!("check-runs/{check}/annotations"));
        let page = self.session.first_page::<Value>(request).await?;
        let messages = page.items.iter().filter_map(|it| it["message"].as_str());
        Ok(messages.map(str::to_owned).collect())
    }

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
