//! What the dashboard calls the writes that leave no trace in an issue or a pull request.

use std::fmt;

use crate::model::{IssueNumber, RunId};

/// Under `dry_run`, the latest write of each name is kept.
pub enum WriteAction {
    Rerun { run: RunId, pull: IssueNumber },
    ReportSettings,
}

impl fmt::Display for WriteAction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rerun { run, pull } => write!(f, "re-run jobs of run {run} on #{pull}"),
            Self::ReportSettings => write!(f, "report broken settings"),
        }
    }
}

/// The jobs of a re-run, as Markdown.
pub fn rerun_jobs<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    super::phrases::bullets(names.into_iter().map(super::markdown::code))
}
