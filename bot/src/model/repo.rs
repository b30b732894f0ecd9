//! A repository that the App is installed on.

use alibi_signatures::{Kind, SignatureId};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::{DryRun, InstallationId, IssueNumber, RepoId, RepoTarget, Sha, github};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Repo {
    pub id: RepoId,
    pub installation: InstallationId,
    pub full_name: String,
    pub html_url: String,
    pub default_branch: String,
    /// GitHub's last answer. Who may see the repository is for [`Self::is_public`] to say.
    pub private: bool,
    /// Read with this record, from rows that are written outside the repository's lane.
    #[serde(skip)]
    pub doubts: Doubts,
    /// The doubts that had been raised when GitHub was asked for that answer.
    #[serde(default, skip_serializing_if = "Doubts::are_none")]
    pub settled_doubts: Doubts,
    pub has_issues: bool,
    /// Cleared when the App is removed. The history stays, in case it is installed again.
    pub installed: bool,
    /// The last settings file that was valid.
    pub settings: String,
    /// Set while a push may have changed that file. Nothing is published until it has been read.
    pub settings_are_stale: bool,
    /// The digest of the broken settings file that the maintainers were told about.
    pub reported_settings: Option<String>,
    /// No issue opens while people's issues are still being read.
    #[serde(rename = "importing")]
    pub reading_past_issues: bool,
    /// Whether the titles of its open issues have been read.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_issue_titles: bool,
    /// The digest of the rules that made the stored fingerprints.
    pub fingerprinted_with: String,
    /// The `hide_kinds` that its signatures are hidden by. None while a change is being applied.
    #[serde(default = "no_kinds")]
    pub hidden_kinds: Option<Vec<Kind>>,
    /// False while its records hold what an earlier release quoted of logs.
    #[serde(default)]
    pub is_cleaned: bool,
    /// False while the dashboard's index is as an earlier release made it.
    #[serde(default)]
    pub is_indexed: bool,
    /// The issues that count against the budget.
    pub openings: Vec<Opening>,
    /// The latest overflow issue.
    pub overflow: Option<IssueNumber>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub weekly_digest: Option<WeeklyDigest>,
    /// Set while the ledger may hold what a dry run imagined.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dry_run: Option<DryRun>,
    /// When the daily pruning last ended.
    #[serde(rename = "tidied_at")]
    pub pruned_at: Timestamp,
}

impl Repo {
    /// A repository as GitHub lists it, before its settings and its issues have been read.
    pub fn new(listed: &github::Repository, installation: InstallationId, now: Timestamp) -> Self {
        Self {
            id: listed.id,
            installation,
            full_name: listed.full_name.clone(),
            html_url: listed.html_url.clone(),
            default_branch: listed.default_branch.clone(),
            private: listed.is_private(),
            doubts: Doubts::default(),
            settled_doubts: Doubts::default(),
            has_issues: listed.has_issues,
            installed: true,
            settings: String::new(),
            settings_are_stale: false,
            reported_settings: None,
            reading_past_issues: true,
            has_issue_titles: false,
            fingerprinted_with: String::new(),
            hidden_kinds: no_kinds(),
            is_cleaned: true,
            is_indexed: true,
            openings: Vec::new(),
            overflow: None,
            weekly_digest: None,
            dry_run: None,
            pruned_at: now,
        }
    }

    pub fn target(&self) -> RepoTarget {
        RepoTarget {
            installation: self.installation,
            repo: self.id,
        }
    }

    /// Whether the week's view is still being filled, after an installation or an upgrade.
    pub fn is_catching_up(&self) -> bool {
        self.reading_past_issues || !self.is_indexed
    }

    /// Whether anyone may see what Alibi knows of it.
    pub fn is_public(&self) -> bool {
        self.installed && !self.private && !self.is_in_doubt()
    }

    /// Whether something since GitHub's last answer says that it may not be public.
    pub fn is_in_doubt(&self) -> bool {
        self.doubts != self.settled_doubts
    }

    /// Whether its settings file is broken, with no good settings to go back to. The file may have
    /// been meant to turn on `dry_run`.
    pub fn is_on_hold(&self) -> bool {
        self.reported_settings.is_some() && self.has_no_settings()
    }

    /// Whether its last good file, if it had one, set nothing.
    pub fn has_no_settings(&self) -> bool {
        let mut lines = self
            .settings
            .trim_start_matches('\u{feff}')
            .lines()
            .map(str::trim);
        lines.all(|line| line.is_empty() || line.starts_with('#'))
    }

    pub fn is_as_listed(&self, listed: &github::Repository) -> bool {
        self.id == listed.id
            && self.full_name == listed.full_name
            && self.default_branch == listed.default_branch
            && self.private == listed.is_private()
            && !self.is_in_doubt()
            && self.has_issues == listed.has_issues
    }
}

fn no_kinds() -> Option<Vec<Kind>> {
    Some(Vec::new())
}

/// When it was last put in doubt that a repository is public: for itself, and for its installation.
///
/// Those two times only tell one doubt from another, so replicas' clocks need not agree.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Doubts {
    pub repo: Option<Timestamp>,
    pub installation: Option<Timestamp>,
    /// The repository's `updated_at` in the webhook that called it private.
    pub private_as_of: Option<Timestamp>,
}

impl Doubts {
    /// Whether GitHub's answer is older than that webhook, as one from a server that lags can be.
    pub fn outdate(&self, answer: &github::Repository) -> bool {
        answer.updated_at.is_some() && answer.updated_at < self.private_as_of
    }

    fn are_none(&self) -> bool {
        *self == Self::default()
    }
}

/// What may no longer be public.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Doubted {
    Repo {
        id: RepoId,
        private_as_of: Option<Timestamp>,
    },
    /// All its repositories.
    Installation(InstallationId),
}

/// An issue that Alibi opened, or is about to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Opening {
    pub signature: SignatureId,
    pub commit: Sha,
    pub at: Timestamp,
}

/// The issue that holds the weekly digest.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct WeeklyDigest {
    pub issue: IssueNumber,
    /// Set back when the text is to be renewed early.
    pub written_at: Timestamp,
}
