//! Issues and their comments. Listings of issues include pull requests.

use std::collections::HashSet;

use jiff::Timestamp;
use serde::Deserialize;

use super::{RepoClient, to_the_second};
use crate::clients::github::transport::Request;
use crate::clients::github::{Call, Comment, GitHubError, Issue, Page, Result};
use crate::model::github::{Label, Labelling, StateReason, User};
use crate::model::{CommentId, IssueNumber};

impl RepoClient {
    /// GitHub is never asked for one that a dry run imagined. Such an issue is gone.
    pub async fn issue(&self, number: IssueNumber) -> Result<Issue> {
        if number.is_imagined() {
            return Err(GitHubError::Gone(Call::imagined()));
        }
        self.session
            .fetch(self.get(&format!("issues/{number}")))
            .await
    }

    /// An issue of another repository, if that is public or has the App too.
    pub async fn issue_in(&self, full_name: &str, number: IssueNumber) -> Result<Issue> {
        let request = Request::get(format!("repos/{full_name}/issues/{number}"));
        self.session.fetch_following(request).await
    }

    /// Oldest first.
    pub async fn open_issues(&self) -> Result<Page<Issue>> {
        let request = self.get("issues?state=open&sort=created&direction=asc");
        self.session.first_page(request).await
    }

    /// The closed ones that were updated since then, the latest first.
    pub async fn closed_issues(&self, since: Timestamp) -> Result<Page<Issue>> {
        let request = self.get("issues?state=closed&sort=updated&direction=desc");
        let request = request.query("since", &to_the_second(since));
        self.session.first_page(request).await
    }

    /// All that were updated since then, open or not, oldest first.
    pub async fn issues_since(&self, since: Timestamp) -> Result<Vec<Issue>> {
        // In this order, an update during the listing can repeat an issue but never hide one.
        let request = self.get("issues?state=all&sort=created&direction=asc");
        let request = request.query("since", &to_the_second(since));
        let mut issues: Vec<Issue> = self.session.all_pages(request).await?;
        let mut seen = HashSet::new();
        issues.retain(|issue| seen.insert(issue.id));
        Ok(issues)
    }

    /// All that one account opened, newest first.
    pub async fn issues_by(&self, login: &str) -> Result<Vec<Issue>> {
        let request = self.get("issues?state=all").query("creator", login);
        self.session.all_pages(request).await
    }

    /// The labels that were added to it, among its first hundred events.
    pub async fn labellings(&self, number: IssueNumber) -> Result<Vec<Labelling>> {
        #[derive(Deserialize)]
        struct Event {
            event: String,
            actor: Option<User>,
            label: Option<Label>,
        }

        let request = self.get(&format!("issues/{number}/events"));
        let events: Page<Event> = self.session.first_page(request).await?;
        let labelled = events.items.into_iter().filter(|it| it.event == "labeled");
        let whole = |it: Event| {
            Some(Labelling {
                actor: it.actor?,
                label: it.label?,
            })
        };
        Ok(labelled.filter_map(whole).collect())
    }

    /// When it was last closed as completed, which a reopened issue no longer says itself.
    pub async fn last_completed_at(&self, number: IssueNumber) -> Result<Option<Timestamp>> {
        #[derive(Deserialize)]
        struct Event {
            event: String,
            created_at: Option<Timestamp>,
            state_reason: Option<StateReason>,
        }

        let request = self.get(&format!("issues/{number}/events"));
        let events: Vec<Event> = self.session.all_pages(request).await?;
        let is_fix = |it: &&Event| {
            it.event == "closed" && matches!(it.state_reason, None | Some(StateReason::Completed))
        };
        Ok(events
            .iter()
            .filter(is_fix)
            .filter_map(|it| it.created_at)
            .max())
    }

    pub async fn comment(&self, id: CommentId) -> Result<Comment> {
        if id.is_imagined() {
            return Err(GitHubError::Gone(Call::imagined()));
        }
        let request = self.get(&format!("issues/comments/{id}"));
        self.session.fetch(request).await
    }

    /// All of a thread's comments, or those updated since then, oldest first.
    pub async fn comments(
        &self,
        number: IssueNumber,
        since: Option<Timestamp>,
    ) -> Result<Vec<Comment>> {
        let mut request = self.get(&format!("issues/{number}/comments"));
        if let Some(since) = since {
            request = request.query("since", &to_the_second(since));
        }
        let mut comments: Vec<Comment> = self.session.all_pages(request).await?;
        let mut seen = HashSet::new();
        comments.retain(|comment| seen.insert(comment.id));
        Ok(comments)
    }

    /// The comments of every thread, oldest first. GitHub ends the list at 30,000, without a word.
    pub async fn all_comments(&self) -> Result<Page<Comment>> {
        let request = self.get("issues/comments?sort=created&direction=asc");
        self.session.first_page(request).await
    }

    /// The comments of every thread that have changed since then, newest first.
    pub async fn comments_since(&self, since: Timestamp) -> Result<Page<Comment>> {
        let request = self.get("issues/comments?sort=created&direction=desc");
        let request = request.query("since", &to_the_second(since));
        self.session.first_page(request).await
    }

    /// The last comment in any thread.
    pub async fn newest_comment(&self) -> Result<Option<Comment>> {
        let request = self.get("issues/comments?sort=created&direction=desc&per_page=1");
        let mut newest: Vec<Comment> = self.session.fetch(request).await?;
        Ok(newest.pop())
    }
}
