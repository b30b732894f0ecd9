//! The artifacts of an Actions run.

use super::RepoClient;
use crate::clients::github::{Page, Result};
use crate::clients::outbound::LogStream;
use crate::model::github::Artifact;
use crate::model::{ArtifactId, RunId};

impl RepoClient {
    pub async fn artifacts(&self, run: RunId) -> Result<Page<Artifact>> {
        let request = self.get(&format!("actions/runs/{run}/artifacts"));
        self.session.first_page(request).await
    }

    /// A zip, or one file as it was uploaded. `Gone` means that it expired.
    pub async fn artifact(&self, id: ArtifactId) -> Result<LogStream> {
        let request = self.get(&format!("actions/artifacts/{id}/zip"));
        self.session.download(&request).await
    }
}
