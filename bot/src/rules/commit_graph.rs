//! What is known of how commits are related, for rules that need GitHub's answers as they go.
//!
//! Each answer costs a call, and one often makes the next needless. So a rule stops at the first
//! [`Question`] that it lacks, and its caller asks GitHub and runs the rule again.

use std::collections::HashMap;

use crate::model::Sha;
use crate::rules::Ancestry;

#[derive(Debug, Default)]
pub struct CommitGraph {
    /// By commit and possible ancestor.
    pub ancestries: HashMap<(Sha, Sha), Ancestry>,
    /// By branch. None for a branch that cannot be read.
    pub tips: HashMap<String, Option<Sha>>,
}

/// A fact that the graph lacks.
#[derive(Debug, PartialEq)]
pub enum Question {
    Contains { commit: Sha, ancestor: Sha },
    TipOf(String),
}

impl CommitGraph {
    pub(super) fn contains(&self, commit: &Sha, ancestor: &Sha) -> Result<Ancestry, Question> {
        let pair = (commit.clone(), ancestor.clone());
        let known = self.ancestries.get(&pair).copied();
        known.ok_or(Question::Contains {
            commit: pair.0,
            ancestor: pair.1,
        })
    }

    pub(super) fn tip(&self, branch: &str) -> Result<Option<&Sha>, Question> {
        let known = self.tips.get(branch).map(Option::as_ref);
        known.ok_or_else(|| Question::TipOf(branch.to_owned()))
    }
}
