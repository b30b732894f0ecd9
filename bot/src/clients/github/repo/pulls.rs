//! Pull requests.

use super::RepoClient;
use crate::clients::github::{Commit, Page, Pull, Result};
use crate::model::IssueNumber;
use crate::model::github::ChangedFile;

impl RepoClient {
    pub async fn pull(&self, number: IssueNumber) -> Result<Pull> {
        self.session
            .fetch(self.get(&format!("pulls/{number}")))
            .await
    }

    /// Oldest first. GitHub lists 250 at most.
    pub async fn pull_commits(&self, number: IssueNumber) -> Result<Vec<Commit>> {
        let request = self.get(&format!("pulls/{number}/commits"));
        self.session.all_pages(request).await
    }

    /// The paths that it changes, a renamed file under both. GitHub lists 3,000 at most.
    pub async fn pull_files(&self, number: IssueNumber) -> Result<Vec<String>> {
        let request = self.get(&format!("pulls/{number}/files"));
        let files: Vec<ChangedFile> = self.session.all_pages(request).await?;
        Ok(files.into_iter().flat_map(ChangedFile::paths).collect())
    }

    /// The latest hundred from one branch of this repository or a fork, open or not, newest first.
    pub async fn pulls_from(&self, owner: &str, branch: &str) -> Result<Vec<Pull>> {
        let head = format!("{owner}:{branch}");
        let request = self.get("pulls?state=all").query("head", &head);
        Ok(self.session.first_page(request).await?.items)
    }

    /// Recently updated first.
    pub async fn open_pulls(&self) -> Result<Page<Pull>> {
        let request = self.get("pulls?state=open&sort=updated&direction=desc");
        self.session.first_page(request).await
    }
}
