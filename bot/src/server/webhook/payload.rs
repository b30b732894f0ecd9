//! Reads the webhooks about runs, pushes, pull requests and issues.

use alibi_config::RepoSettings;
use alibi_signatures::redact;
use jiff::Timestamp;
use serde::Deserialize;

use crate::messages::marker;
use crate::model::github::{self, Comment, Issue, IssueRef, Pull, Run, User};
use crate::model::{Action, Event, InstallationId, Push, RepoId, Sha};
use crate::rules;

/// A push lists no more commits than this, so a list so long may be cut.
const MOST_LISTED_COMMITS: usize = 2048;

pub type Parsed = Result<Option<Event>, serde_json::Error>;

#[derive(Deserialize)]
pub struct Envelope {
    pub action: Option<Action>,
    pub installation: Option<Identified<InstallationId>>,
    pub repository: Option<Mentioned>,
    /// These three are in the webhooks about an installation.
    pub repositories: Option<Vec<Mentioned>>,
    pub repositories_added: Option<Vec<Mentioned>>,
    pub repositories_removed: Option<Vec<Mentioned>>,
}

/// A repository, with as much of its visibility as the webhook gives.
#[derive(Deserialize)]
pub struct Mentioned {
    pub id: RepoId,
    private: Option<bool>,
    visibility: Option<String>,
    #[serde(default, deserialize_with = "github::time_if_text")]
    pub updated_at: Option<Timestamp>,
}

impl Mentioned {
    pub fn is_private(&self) -> bool {
        github::is_private(self.private == Some(true), self.visibility.as_deref())
    }
}

#[derive(Deserialize)]
pub struct Identified<Id> {
    pub id: Id,
}

pub fn run(body: &[u8]) -> Parsed {
    #[derive(Deserialize)]
    struct Payload {
        workflow_run: Option<Run>,
    }
    Ok(serde_json::from_slice::<Payload>(body)?
        .workflow_run
        .map(Event::Run))
}

pub fn pull(body: &[u8]) -> Parsed {
    #[derive(Deserialize)]
    struct Payload {
        pull_request: Pull,
        changes: Option<Changes>,
    }
    #[derive(Deserialize)]
    struct Changes {
        base: Option<serde::de::IgnoredAny>,
    }

    let payload: Payload = serde_json::from_slice(body)?;
    Ok(Some(match payload.changes.and_then(|it| it.base) {
        Some(_) => Event::Retargeted(payload.pull_request),
        None => Event::Pull(payload.pull_request),
    }))
}

pub fn push(body: &[u8]) -> Parsed {
    #[derive(Deserialize)]
    struct Payload {
        #[serde(rename = "ref")]
        reference: String,
        after: Sha,
        #[serde(default)]
        deleted: bool,
        #[serde(default)]
        forced: bool,
        #[serde(default)]
        commits: Vec<Pushed>,
    }
    #[derive(Deserialize)]
    struct Pushed {
        id: Sha,
        message: String,
        added: Option<Vec<String>>,
        modified: Option<Vec<String>>,
        removed: Option<Vec<String>>,
    }

    let push: Payload = serde_json::from_slice(body)?;
    let Some(branch) = push
        .reference
        .strip_prefix("refs/heads/")
        .filter(|_| !push.deleted)
    else {
        return Ok(None);
    };
    let may_touch_settings = |commit: &Pushed| {
        let lists = [&commit.added, &commit.modified, &commit.removed];
        lists.iter().any(|paths| {
            paths
                .as_ref()
                .is_none_or(|paths| paths.iter().any(|path| path == RepoSettings::PATH))
        })
    };
    let is_complete = !push.forced && (1..MOST_LISTED_COMMITS).contains(&push.commits.len());
    let reverts = push.commits.iter().filter_map(|commit| {
        Some((
            commit.id.clone(),
            rules::reverted_title(&commit.message)?.to_owned(),
        ))
    });
    Ok(Some(Event::Push(Push {
        branch: branch.to_owned(),
        head: push.after,
        may_change_settings: !is_complete || push.commits.iter().any(may_touch_settings),
        reverts: reverts.collect(),
        cherry_picks: (push.commits.iter())
            .flat_map(|commit| rules::cherry_picks(&commit.id, &commit.message))
            .collect(),
    })))
}

pub fn issue(action: Action, body: &[u8]) -> Parsed {
    #[derive(Deserialize)]
    struct Payload {
        issue: Issue,
        changes: Option<Changes>,
    }
    #[derive(Deserialize)]
    struct Changes {
        new_issue: Option<Issue>,
        new_repository: Option<Visibility>,
    }
    #[derive(Deserialize)]
    struct Visibility {
        #[serde(default)]
        private: bool,
    }

    let Payload { mut issue, changes } = serde_json::from_slice(body)?;
    issue.body = redact(&issue.body).into_owned();
    Ok(Some(match action {
        Action::Transferred => {
            let (new_issue, target) =
                changes.map_or((None, None), |it| (it.new_issue, it.new_repository));
            Event::IssueMoved {
                issue,
                is_private: target.is_some_and(|it| it.private),
                to: new_issue.and_then(|new| IssueRef::from_url(&new.html_url)),
            }
        }
        _ => Event::Issue { action, issue },
    }))
}

pub fn comment(action: Action, body: &[u8]) -> Parsed {
    #[derive(Deserialize)]
    struct Payload {
        issue: Issue,
        comment: Comment,
        sender: Option<User>,
    }

    let Payload {
        mut issue,
        mut comment,
        sender,
    } = serde_json::from_slice(body)?;
    let is_marked = comment.user.is_bot() && marker::leading(&comment.body).is_some();
    let matters = match action {
        // What a maintainer changes in Alibi's comment stays until there is news.
        Action::Edited if is_marked => sender.is_some_and(|sender| sender.is_bot()),
        _ if !issue.is_pull_request() => true,
        Action::Created => is_marked || comment.body.contains("/alibi"),
        _ => false,
    };
    if !matters {
        return Ok(None);
    }
    issue.body.clear();
    comment.body = redact(&comment.body).into_owned();
    Ok(Some(Event::Comment {
        action,
        issue,
        comment,
    }))
}
