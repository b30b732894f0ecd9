//! Writes to issues and comments: on GitHub, or under `dry_run` only in the ledger.

use super::{RepoContext, imagined};
use crate::clients::github::{CloseAs, GitHubError, NewIssue, Reaction, RepoWriter};
use crate::model::{CommentId, DryRunPost, IssueNumber, github};

type Result<T = ()> = std::result::Result<T, GitHubError>;

/// It answers alike either way, so the code that publishes need not know which it is.
pub struct Writer<'w, 'a> {
    pub(super) ctx: &'w mut RepoContext<'a>,
    /// None under `dry_run`.
    pub(super) live: Option<RepoWriter>,
}

impl<'a> Writer<'_, 'a> {
    /// For reading between two writes.
    pub fn ctx(&self) -> &RepoContext<'a> {
        self.ctx
    }

    pub async fn create_issue(&mut self, new: &NewIssue) -> Result<github::Issue> {
        match &self.live {
            Some(live) => live.create_issue(new).await,
            None => imagined::open_issue(self.ctx, new).await,
        }
    }

    pub async fn edit_issue_body(&mut self, number: IssueNumber, body: &str) -> Result {
        match &self.live {
            Some(live) => live.edit_issue_body(number, body).await.map(drop),
            None => imagined::change(self.ctx, number, |it| it.shown.body = body.into()).await,
        }
    }

    pub async fn retitle_issue(&mut self, number: IssueNumber, title: &str) -> Result {
        match &self.live {
            Some(live) => live.retitle_issue(number, title).await.map(drop),
            None => imagined::change(self.ctx, number, |it| it.shown.title = title.into()).await,
        }
    }

    /// Reopens it if there is no `closing`.
    pub async fn set_state(&mut self, number: IssueNumber, closing: Option<CloseAs>) -> Result {
        match (&self.live, closing) {
            (Some(live), Some(how)) => live.close_issue(number, how).await.map(drop),
            (Some(live), None) => live.reopen_issue(number).await.map(drop),
            (None, _) => imagined::set_state(self.ctx, number, closing).await,
        }
    }

    /// `labels` are ones that the issue lacks.
    pub async fn add_labels(&mut self, number: IssueNumber, labels: &[String]) -> Result {
        if let Some(live) = &self.live {
            return live.add_labels(number, labels).await;
        }
        let labels = imagined::labels(labels);
        imagined::change(self.ctx, number, |it| it.shown.labels.extend(labels)).await
    }

    pub async fn remove_label(&mut self, number: IssueNumber, label: &str) -> Result {
        if let Some(live) = &self.live {
            return live.remove_label(number, label).await;
        }
        let stays = |it: &github::Label| !it.name.eq_ignore_ascii_case(label);
        imagined::change(self.ctx, number, |it| it.shown.labels.retain(stays)).await
    }

    pub async fn create_comment(
        &mut self,
        thread: IssueNumber,
        body: &str,
    ) -> Result<github::Comment> {
        match &self.live {
            Some(live) => live.create_comment(thread, body).await,
            None => imagined::create_comment(self.ctx, thread, body).await,
        }
    }

    pub async fn edit_comment(&mut self, id: CommentId, body: &str) -> Result<github::Comment> {
        match &self.live {
            Some(live) => live.edit_comment(id, body).await,
            None => imagined::edit_comment(self.ctx, id, body).await,
        }
    }

    /// Succeeds also if the comment is already gone.
    pub async fn delete_comment(&mut self, id: CommentId) -> Result {
        match &self.live {
            Some(live) => live.delete_comment(id).await,
            None => imagined::delete_comment(self.ctx, id).await,
        }
    }

    pub async fn react(&mut self, thread: IssueNumber, to: CommentId, how: Reaction) -> Result {
        if let Some(live) = &self.live {
            return live.react(to, how).await;
        }
        let emoji = match how {
            Reaction::ThumbsUp => "👍".to_owned(),
            Reaction::Confused => "😕".to_owned(),
        };
        let reaction = DryRunPost::Reaction { to, emoji };
        imagined::change(self.ctx, thread, |it| it.add(reaction)).await
    }
}
