//! What a pull request is told when it says that it fixes a crash: how to show that it does.

use alibi_signatures::SignatureId;

use super::crash::CrashView;
use super::markdown::commands;
use super::phrases::{counted, paragraphs};
use super::repeating::{reasoning, repeat_command};
use crate::model::IssueNumber;
use crate::rules::Proof;

pub(super) const NEXT_STEP: &str =
    "run that command without your change, to see the crash, and then with it.";
pub(super) const WITHDRAWN: &str =
    "This pull request no longer says that it closes the open issue of a crash.";

/// A crash whose open tracking issue the pull request closes.
pub struct FixClaim {
    pub signature: SignatureId,
    pub issue: IssueNumber,
    /// The issue's report, unless the crash is hidden.
    pub view: Option<CrashView>,
    pub proof: Proof,
}

impl FixClaim {
    pub fn is_public(&self) -> bool {
        self.view.is_some()
    }

    pub(super) fn section(&self) -> String {
        let Self { issue, proof, .. } = self;
        let Some(view) = &self.view else {
            return format!("Ask a maintainer how to show that this pull request fixes #{issue}.");
        };
        let answer = match proof.basis {
            Some(_) => format!(
                "It takes {} to",
                counted(proof.clean_runs.into(), "clean run")
            ),
            None => "One clean run would not".to_owned(),
        };
        paragraphs([
            format!("**{answer} show that this pull request fixes #{issue}.**"),
            reasoning(proof),
            format!(
                "This command runs the test that often. #{issue} says how to get `alibi-run` and `crash.log`."
            ),
            commands(&[repeat_command(view, proof)]).unwrap_or_default(),
        ])
    }
}
