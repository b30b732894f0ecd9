//! What the operator's page calls each write that `dry_run` held back.

use std::fmt;

use super::marker;
use crate::model::{CommentId, IssueNumber, RunId};

/// A write to GitHub. Under `dry_run`, the latest write of each name is kept.
pub enum WriteAction<'a> {
    OpenIssue {
        marker: &'a str,
    },
    EditIssue(IssueNumber),
    RetitleIssue(IssueNumber),
    CloseIssue(IssueNumber),
    ReopenIssue(IssueNumber),
    Label(IssueNumber),
    Unlabel(IssueNumber),
    Comment {
        thread: IssueNumber,
        marker: &'a str,
    },
    EditComment(CommentId),
    DeleteComment(CommentId),
    React(CommentId),
    Rerun(RunId),
    ReportSettings,
}

impl fmt::Display for WriteAction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OpenIssue { marker } => write!(f, "open an issue ({})", marker::name(marker)),
            Self::EditIssue(number) => write!(f, "edit #{number}"),
            Self::RetitleIssue(number) => write!(f, "retitle #{number}"),
            Self::CloseIssue(number) => write!(f, "close #{number}"),
            Self::ReopenIssue(number) => write!(f, "reopen #{number}"),
            Self::Label(number) => write!(f, "label #{number}"),
            Self::Unlabel(number) => write!(f, "unlabel #{number}"),
            Self::Comment { thread, marker } => {
                write!(f, "comment on #{thread} ({})", marker::name(marker))
            }
            Self::EditComment(id) => write!(f, "edit comment {id}"),
            Self::DeleteComment(id) => write!(f, "delete comment {id}"),
            Self::React(id) => write!(f, "react to comment {id}"),
            Self::Rerun(run) => write!(f, "re-run jobs of run {run}"),
            Self::ReportSettings => write!(f, "report broken settings"),
        }
    }
}
