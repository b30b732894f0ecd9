//! What Alibi has written on GitHub or set out to write, and the commands that it ran.

use super::table::Table;
use super::{Ledger, Result};
use crate::model::{CommentId, HandledComment, IssueIntent, IssueNumber, PostedComment};
use crate::store::kv::Scan;

impl Table for PostedComment {
    const NAME: &'static str = "posted";
    /// The thread and the comment's marker.
    type Key = (IssueNumber, String);
}

impl Table for IssueIntent {
    const NAME: &'static str = "intents";
    /// The issue's marker.
    type Key = (String,);
}

impl Table for HandledComment {
    const NAME: &'static str = "obeyed";
    type Key = (CommentId,);
}

impl Ledger {
    pub async fn posted_comment(
        &self,
        thread: IssueNumber,
        marker: &str,
    ) -> Result<Option<PostedComment>> {
        self.get((thread, marker.to_owned())).await
    }

    pub fn save_posted_comment(
        &mut self,
        thread: IssueNumber,
        marker: &str,
        posted: &PostedComment,
    ) {
        self.put((thread, marker.to_owned()), posted);
    }

    pub fn delete_posted_comment(&mut self, thread: IssueNumber, marker: &str) {
        self.delete::<PostedComment>((thread, marker.to_owned()));
    }

    pub async fn issue_intent(&self, marker: &str) -> Result<Option<IssueIntent>> {
        self.get((marker.to_owned(),)).await
    }

    pub fn save_issue_intent(&mut self, marker: &str, intent: &IssueIntent) {
        self.put((marker.to_owned(),), intent);
    }

    pub fn delete_issue_intent(&mut self, marker: &str) {
        self.delete::<IssueIntent>((marker.to_owned(),));
    }

    pub async fn is_handled(&self, comment: CommentId) -> Result<bool> {
        Ok(self.get::<HandledComment>((comment,)).await?.is_some())
    }

    /// Newest first.
    pub async fn latest_handled_comments(&self, most: usize) -> Result<Vec<HandledComment>> {
        let rows = self.scan::<HandledComment>((), Scan::last(most)).await?;
        Ok(rows.into_iter().map(|(_, handled)| handled).collect())
    }

    pub fn save_handled_comment(&mut self, comment: CommentId, handled: &HandledComment) {
        self.put((comment,), handled);
    }
}
