//! Every call that changes a repository on GitHub.

use alibi_config::RepoSettings;
use http::Method;
use serde::Serialize;
use serde_json::{Value, json};

use super::error::optional;
use super::session::Session;
use super::transport::Request;
use super::{Comment, GitHub, Issue, RepoClient, Result, WriteKind};
use crate::clients::outbound::escape;
use crate::model::{CommentId, IssueId, IssueNumber, JobId, RepoId, RunId, Sha};

/// Writes to one repository.
#[derive(Clone)]
pub struct RepoWriter {
    session: Session,
    id: RepoId,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct NewIssue {
    pub title: String,
    pub body: String,
    pub labels: Vec<String>,
    /// GitHub may refuse the whole issue (422) if one of them can't be assigned.
    pub assignees: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CloseAs {
    Completed,
    Duplicate { of_id: Option<IssueId> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Reaction {
    #[serde(rename = "+1")]
    ThumbsUp,
    #[serde(rename = "confused")]
    Confused,
}

/// A fault on one line of one file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FailedCheck {
    pub name: String,
    pub commit: Sha,
    pub title: String,
    /// Markdown.
    pub summary: String,
    pub path: String,
    pub line: usize,
}

impl GitHub {
    /// The writer for a repository with these settings. There is none under `dry_run`.
    pub fn writer(&self, repo: &RepoClient, settings: &RepoSettings) -> Option<RepoWriter> {
        (!settings.dry_run).then(|| RepoWriter {
            session: repo.session.clone(),
            id: repo.id,
        })
    }
}

impl RepoWriter {
    pub async fn create_issue(&self, issue: &NewIssue) -> Result<Issue> {
        self.session
            .fetch(self.create("issues").json(json!(issue)))
            .await
    }

    pub async fn edit_issue_body(&self, number: IssueNumber, body: &str) -> Result<Issue> {
        self.update_issue(number, json!({ "body": body })).await
    }

    pub async fn retitle_issue(&self, number: IssueNumber, title: &str) -> Result<Issue> {
        self.update_issue(number, json!({ "title": title })).await
    }

    pub async fn reopen_issue(&self, number: IssueNumber) -> Result<Issue> {
        let fields = json!({ "state": "open", "state_reason": "reopened" });
        self.update_issue(number, fields).await
    }

    pub async fn close_issue(&self, number: IssueNumber, how: CloseAs) -> Result<Issue> {
        let fields = match how {
            CloseAs::Completed => json!({ "state": "closed", "state_reason": "completed" }),
            CloseAs::Duplicate { of_id: None } => {
                json!({ "state": "closed", "state_reason": "duplicate" })
            }
            CloseAs::Duplicate { of_id: Some(of_id) } => {
                json!({ "state": "closed", "state_reason": "duplicate", "duplicate_issue_id": of_id })
            }
        };
        self.update_issue(number, fields).await
    }

    /// Leaves the issue's other labels as they are.
    pub async fn add_labels(&self, number: IssueNumber, labels: &[String]) -> Result<()> {
        if labels.is_empty() {
            return Ok(());
        }
        let request = self.change(Method::POST, &format!("issues/{number}/labels"));
        self.send(request.json(json!({ "labels": labels }))).await
    }

    /// Succeeds also if the issue doesn't have the label.
    pub async fn remove_label(&self, number: IssueNumber, label: &str) -> Result<()> {
        // As part of a URL these would name all the labels, or the issue.
        if matches!(label, "" | "." | "..") {
            return Ok(());
        }
        let path = format!("issues/{number}/labels/{}", escape(label));
        optional(self.send(self.change(Method::DELETE, &path)).await).map(drop)
    }

    pub async fn create_comment(&self, number: IssueNumber, body: &str) -> Result<Comment> {
        let request = self.create(&format!("issues/{number}/comments"));
        self.session
            .fetch(request.json(json!({ "body": body })))
            .await
    }

    pub async fn edit_comment(&self, id: CommentId, body: &str) -> Result<Comment> {
        let request = self.change(Method::PATCH, &format!("issues/comments/{id}"));
        self.session
            .fetch(request.json(json!({ "body": body })))
            .await
    }

    /// Succeeds also if the comment is already gone.
    pub async fn delete_comment(&self, id: CommentId) -> Result<()> {
        let request = self.change(Method::DELETE, &format!("issues/comments/{id}"));
        optional(self.send(request).await).map(drop)
    }

    /// Reacting twice leaves one reaction.
    pub async fn react(&self, comment: CommentId, reaction: Reaction) -> Result<()> {
        let request = self.create(&format!("issues/comments/{comment}/reactions"));
        self.send(request.json(json!({ "content": reaction })))
            .await
    }

    /// Refused while any job of the run is running, and for a job of an earlier attempt.
    pub async fn rerun_job(&self, id: JobId) -> Result<()> {
        let path = format!("actions/jobs/{id}/rerun");
        self.send(self.change(Method::POST, &path)).await
    }

    /// Refused while any job of the run is running.
    pub async fn rerun_failed_jobs(&self, run: RunId) -> Result<()> {
        let path = format!("actions/runs/{run}/rerun-failed-jobs");
        self.send(self.change(Method::POST, &path)).await
    }

    /// The only check that Alibi can make is a failed one.
    pub async fn create_failed_check(&self, check: &FailedCheck) -> Result<()> {
        let annotation = json!({
            "path": check.path,
            "start_line": check.line,
            "end_line": check.line,
            "annotation_level": "failure",
            "message": check.title,
        });
        let body = json!({
            "name": check.name,
            "head_sha": check.commit,
            "status": "completed",
            "conclusion": "failure",
            "output": { "title": check.title, "summary": check.summary, "annotations": [annotation] },
        });
        self.send(self.create("check-runs").json(body)).await
    }

    async fn update_issue(&self, number: IssueNumber, fields: Value) -> Result<Issue> {
        let request = self.change(Method::PATCH, &format!("issues/{number}"));
        self.session.fetch(request.json(fields)).await
    }

    fn create(&self, path: &str) -> Request {
        self.request(Method::POST, path, WriteKind::Creation)
    }

    fn change(&self, method: Method, path: &str) -> Request {
        self.request(method, path, WriteKind::Change)
    }

    fn request(&self, method: Method, path: &str, kind: WriteKind) -> Request {
        let path = format!("repositories/{}/{path}", self.id);
        Request {
            write: Some(kind),
            ..Request::new(method, path)
        }
    }

    /// For a write whose answer says nothing new.
    async fn send(&self, request: Request) -> Result<()> {
        self.session.call(&request).await.map(drop)
    }
}
