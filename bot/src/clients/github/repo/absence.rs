//! Tells a file that is absent from one for which GitHub gave a stray 404.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::RepoClient;
use super::code::escape_each;
use crate::clients::github::error::optional;
use crate::clients::github::{GitHubError, Result};

#[derive(Deserialize)]
struct Entry {
    name: String,
    r#type: String,
}

impl RepoClient {
    /// Whether an answer other than a 404 shows that the default branch has no file at `path`: the
    /// nearest folder that can be listed lacks the way to it, or the repository is empty.
    pub async fn surely_lacks(&self, path: &str, default_branch: &str) -> Result<bool> {
        let (mut sought, mut kind) = (path, "file");
        while !sought.is_empty() {
            let (folder, name) = sought.rsplit_once('/').unwrap_or(("", sought));
            if let Some(entries) = self.entries(folder).await? {
                return Ok(!entries
                    .iter()
                    .any(|it| it.name == name && it.r#type == kind));
            }
            (sought, kind) = (folder, "dir");
        }
        let request = self.get(&format!("git/ref/heads/{}", escape_each(default_branch)));
        match self.session.fetch::<IgnoredAny>(request).await {
            Err(GitHubError::Refused { status: 409, .. }) => Ok(true),
            answer => optional(answer).map(|_| false),
        }
    }

    async fn entries(&self, folder: &str) -> Result<Option<Vec<Entry>>> {
        let request = self.get(&format!("contents/{}", escape_each(folder)));
        let call = request.call();
        match optional(self.session.fetch(request).await)? {
            Some(list @ Value::Array(_)) => {
                serde_json::from_value(list).map_err(|why| call.unreadable(why))
            }
            // A file, a link or a submodule.
            Some(_) => Ok(Some(Vec::new())),
            None => Ok(None),
        }
    }
}
