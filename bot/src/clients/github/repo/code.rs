//! Files, branches and commits.

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::{RepoClient, to_the_second};
use crate::clients::github::error::optional;
use crate::clients::github::{Commit, Comparison, GitHubError, Page, Result};
use crate::clients::outbound::escape;
use crate::model::Sha;
use crate::model::github::ChangedFile;

impl RepoClient {
    /// A file's text on the default branch.
    pub async fn file(&self, path: &str) -> Result<Option<String>> {
        let mut request = self.get(&format!("contents/{}", escape_each(path)));
        let Some(answer) = optional(self.session.call(&request).await)? else {
            return Ok(None);
        };
        let entry: Value = answer.json()?;
        let bytes = match (entry["encoding"].as_str(), entry["content"].as_str()) {
            (Some("base64"), Some(content)) => {
                let decoded = BASE64_STANDARD.decode(content.replace('\n', ""));
                decoded.map_err(|why| answer.call.unreadable(why))?
            }
            // Above 1 MB the content is left out, which must not pass for an empty file.
            (Some(_), _) => {
                request.accept = "application/vnd.github.raw+json";
                self.session.call(&request).await?.body.into()
            }
            // A folder or a submodule.
            (None, _) => return Ok(None),
        };
        Ok(Some(String::from_utf8_lossy(&bytes).into_owned()))
    }

    /// The paths of a commit's files. `None` if there are more than GitHub lists.
    pub async fn paths(&self, commit: &Sha) -> Result<Option<Vec<String>>> {
        #[derive(Deserialize)]
        struct Tree {
            tree: Vec<Entry>,
            truncated: bool,
        }
        #[derive(Deserialize)]
        struct Entry {
            path: String,
            r#type: String,
        }

        let request = self.get(&format!("git/trees/{commit}?recursive=1"));
        let Tree { tree, truncated } = self.session.fetch(request).await?;
        let files = tree.into_iter().filter(|entry| entry.r#type == "blob");
        Ok((!truncated).then(|| files.map(|entry| entry.path).collect()))
    }

    /// `None` if there is no such branch, even if a tag has that name.
    pub async fn branch_head(&self, name: &str) -> Result<Option<Sha>> {
        #[derive(Deserialize)]
        struct Reference {
            object: Object,
        }
        #[derive(Deserialize)]
        struct Object {
            sha: Sha,
        }

        let request = self.get(&format!("git/ref/heads/{}", escape_each(name)));
        let reference = optional(no_commit_is_not_found(self.session.fetch(request).await))?;
        Ok(reference.map(|reference: Reference| reference.object.sha))
    }

    /// The commit that a hash, whole or short, or a branch names.
    pub async fn commit(&self, revision: &str) -> Result<Commit> {
        let request = self.get(&format!("commits/{}", escape_each(revision)));
        // What is paged is the list of changed files, with their patches.
        no_commit_is_not_found(self.session.fetch(request.query("per_page", "1")).await)
    }

    /// The first 300 paths that a commit changes.
    pub async fn commit_files(&self, commit: &Sha) -> Result<Vec<String>> {
        #[derive(Deserialize)]
        struct Changes {
            #[serde(default)]
            files: Vec<ChangedFile>,
        }

        let request = self.get(&format!("commits/{commit}"));
        let Changes { files } = self.session.fetch(request).await?;
        Ok(files.into_iter().flat_map(ChangedFile::paths).collect())
    }

    /// Newest first.
    pub async fn recent_commits(&self, branch: &str, since: Timestamp) -> Result<Page<Commit>> {
        let request =
            (self.get("commits").query("sha", branch)).query("since", &to_the_second(since));
        no_commit_is_not_found(self.session.first_page(request).await)
    }

    /// The branch's newest commit that is no younger than `time`.
    pub async fn head_at(&self, branch: &str, time: Timestamp) -> Result<Option<Sha>> {
        let request = self.get("commits?per_page=1").query("sha", branch);
        let request = request.query("until", &to_the_second(time));
        let commits: Vec<Commit> = no_commit_is_not_found(self.session.fetch(request).await)?;
        Ok(commits.into_iter().next().map(|commit| commit.sha))
    }

    pub async fn compare(&self, base: &Sha, head: &Sha) -> Result<Comparison> {
        let request = self.get(&format!("compare/{base}...{head}"));
        self.session.fetch(request).await
    }
}

/// GitHub answers 409 for an empty repository, and 422 for a hash that it doesn't have.
fn no_commit_is_not_found<T>(result: Result<T>) -> Result<T> {
    result.map_err(|error| match error {
        GitHubError::Refused {
            call,
            status: 409 | 422,
            ..
        } => GitHubError::NotFound(call),
        other => other,
    })
}

/// Keeps slashes. Git allows no name to be `..`, which would lead out of the repository's URLs.
pub(super) fn escape_each(path: &str) -> String {
    let segments = path.split('/').filter(|&segment| segment != "..");
    segments.map(escape).collect::<Vec<_>>().join("/")
}
