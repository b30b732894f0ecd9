//! Tracking issues, the titles of others, the crashes that people pasted, and the threads that are still to be read.

use super::table::Table;
use super::{Ledger, Result};
use crate::model::{
    CommentId, Issue, IssueNumber, IssueTitle, Paste, PastedHalf, PastedIn, Signature, Thread,
};
use crate::store::kv::{Key, Scan};

impl Table for Issue {
    const NAME: &'static str = "issues";
    type Key = (IssueNumber,);
}

impl Table for Paste {
    const NAME: &'static str = "pastes";
    type Key = (IssueNumber, PastedIn);
}

impl Table for PastedHalf {
    const NAME: &'static str = "pasted_halves";
    type Key = (IssueNumber, PastedIn);
}

impl Table for IssueTitle {
    const NAME: &'static str = "issue_titles";
    type Key = (IssueNumber,);
}

/// A row is an open issue whose comments have not been read.
impl Table for Thread {
    const NAME: &'static str = "unread_threads";
    type Key = (IssueNumber,);
}

/// The comment's id, or 0 for the body.
impl Key for PastedIn {
    fn encode(&self, bytes: &mut Vec<u8>) {
        match self {
            Self::Body => 0u64.encode(bytes),
            Self::Comment(id) => id.encode(bytes),
        }
    }

    fn decode(bytes: &mut &[u8]) -> Option<Self> {
        Some(match u64::decode(bytes)? {
            0 => Self::Body,
            id => Self::Comment(CommentId(id)),
        })
    }
}

impl Ledger {
    pub async fn issue(&self, number: IssueNumber) -> Result<Option<Issue>> {
        self.get((number,)).await
    }

    pub async fn issues(&self) -> Result<Vec<Issue>> {
        self.all(()).await
    }

    /// The signature's tracking issue, if that is in this repository.
    pub async fn issue_of(&self, signature: &Signature) -> Result<Option<Issue>> {
        match signature.issue() {
            Some(number) => self.issue(number).await,
            None => Ok(None),
        }
    }

    /// The signatures whose tracker the issue is.
    pub async fn tracked_by(&self, issue: &Issue) -> Result<Vec<Signature>> {
        let mut signatures = self.signatures(&issue.signatures).await?;
        signatures.retain(|signature| signature.issue() == Some(issue.number));
        Ok(signatures)
    }

    pub fn save_issue(&mut self, issue: &Issue) {
        self.put((issue.number,), issue);
    }

    pub fn delete_issue(&mut self, number: IssueNumber) {
        self.delete::<Issue>((number,));
    }

    pub async fn paste(&self, issue: IssueNumber, text: PastedIn) -> Result<Option<Paste>> {
        self.get((issue, text)).await
    }

    pub async fn pastes_in(&self, issue: IssueNumber) -> Result<Vec<Paste>> {
        self.all((issue,)).await
    }

    /// The issue's earliest text that holds a crash.
    pub async fn first_pasted_in(&self, issue: IssueNumber) -> Result<Option<PastedIn>> {
        let first = self.scan::<Paste>((issue,), Scan::first(1)).await?.pop();
        Ok(first.map(|((_, text), _)| text))
    }

    /// The issues in which one of the signature's crashes is pasted, oldest first.
    pub async fn issues_with_paste_of(&self, signature: &Signature) -> Result<Vec<IssueNumber>> {
        let mut pastes = self.scan::<Paste>((), Scan::all()).await?;
        pastes.retain(|(_, paste)| paste.first_of(signature).is_some());
        pastes.dedup_by_key(|((issue, _), _)| *issue);
        Ok(pastes.into_iter().map(|((issue, _), _)| issue).collect())
    }

    pub fn save_paste(&mut self, issue: IssueNumber, text: PastedIn, paste: &Paste) {
        self.put((issue, text), paste);
    }

    pub async fn half(&self, issue: IssueNumber, text: PastedIn) -> Result<Option<PastedHalf>> {
        self.get((issue, text)).await
    }

    /// In the order of the thread.
    pub async fn halves_in(&self, issue: IssueNumber) -> Result<Vec<(PastedIn, PastedHalf)>> {
        let rows = self.scan::<PastedHalf>((issue,), Scan::all()).await?;
        Ok(rows.into_iter().map(|((_, text), it)| (text, it)).collect())
    }

    pub fn set_half(&mut self, issue: IssueNumber, text: PastedIn, half: Option<&PastedHalf>) {
        match half {
            Some(half) => self.put((issue, text), half),
            None => self.delete::<PastedHalf>((issue, text)),
        }
    }

    pub async fn issue_title(&self, number: IssueNumber) -> Result<Option<IssueTitle>> {
        self.get((number,)).await
    }

    /// Those of people's open issues, oldest first.
    pub async fn issue_titles(&self) -> Result<Vec<(IssueNumber, String)>> {
        let rows = self.scan::<IssueTitle>((), Scan::all()).await?.into_iter();
        Ok((rows.filter_map(|((number,), it)| Some((number, it.while_open?)))).collect())
    }

    pub fn save_issue_title(&mut self, number: IssueNumber, title: &IssueTitle) {
        self.put((number,), title);
    }

    pub async fn unread_thread(&self, number: IssueNumber) -> Result<Option<Thread>> {
        self.get((number,)).await
    }

    pub async fn unread_threads(&self) -> Result<Vec<Thread>> {
        self.all(()).await
    }

    pub async fn oldest_unread_thread(&self) -> Result<Option<Thread>> {
        let oldest = self.scan::<Thread>((), Scan::first(1)).await?.pop();
        Ok(oldest.map(|(_, thread)| thread))
    }

    pub fn mark_unread(&mut self, thread: &Thread) {
        self.put((thread.number,), thread);
    }

    pub fn mark_read(&mut self, thread: &Thread) {
        self.delete::<Thread>((thread.number,));
    }
}
