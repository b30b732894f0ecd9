//! One issue or pull request on the page of a dry run.

use alibi_signatures::redact;
use jiff::Timestamp;

use crate::model::github::{self, State, StateReason};
use crate::model::{CommentId, DryRunPost, DryRunThread, IssueNumber, IssueState};
use crate::server::web::parts::Markdown;
use crate::server::web::read::Reader;
use crate::store::kv::StoreError;

pub struct Entry {
    pub number: IssueNumber,
    /// None if it is imagined.
    pub url: Option<String>,
    pub title: String,
    pub state: Standing,
    pub labels: Vec<String>,
    pub assignees: Vec<String>,
    /// What it is, and what Alibi would have done to it apart from the posts.
    pub summary: String,
    pub written_at: Timestamp,
    pub body: Option<Markdown>,
    pub posts: Vec<Post>,
    /// The link to the posts that follow, if there are more.
    pub more: Option<String>,
}

pub enum Post {
    Comment {
        /// What Alibi would have done.
        deed: &'static str,
        at: Timestamp,
        text: Option<Markdown>,
    },
    Reaction {
        emoji: String,
        url: String,
    },
}

/// A state in GitHub's words.
#[derive(Clone, Copy)]
pub enum Standing {
    Open,
    Closed,
    Completed,
    NotPlanned,
    Duplicate,
    Merged,
    Gone,
}

impl Entry {
    pub async fn read(
        reader: &Reader,
        thread: DryRunThread,
        skip: usize,
        most: usize,
    ) -> Result<Self, StoreError> {
        let (shown, links) = (&thread.shown, reader.links());
        let number = shown.number;
        let url = match shown.is_pull_request() {
            true => links.pull(&number),
            false => links.issue(&number),
        };
        let mut posts = Vec::new();
        for post in thread.posts.iter().skip(skip).take(most) {
            posts.extend(match post {
                DryRunPost::Comment(id) => comment(reader, *id).await?,
                DryRunPost::Reaction { to, emoji } => Some(Post::Reaction {
                    emoji: emoji.clone(),
                    url: format!("{url}#issuecomment-{to}"),
                }),
            });
        }
        let (title, state) = title_and_state(reader, shown).await?;
        let end = skip.saturating_add(most);
        Ok(Self {
            number,
            url: (!number.is_imagined()).then_some(url),
            title,
            state,
            labels: shown.labels.iter().map(|it| it.name.clone()).collect(),
            assignees: shown.assignees.iter().map(|it| it.login.clone()).collect(),
            summary: summary(&thread),
            written_at: thread.written_at,
            body: (!shown.body.is_empty()).then(|| Markdown::of(&shown.body, &links)),
            posts,
            more: (thread.posts.len() > end).then(|| format!("?thread={number}&skip={end}")),
        })
    }

    /// The title's parts, each with whether it is code. GitHub sets no other Markdown in a title.
    pub fn title_parts(&self) -> Vec<(&str, bool)> {
        match self.title.matches('`').count() % 2 {
            0 => (self.title.split('`').zip([false, true].into_iter().cycle())).collect(),
            _ => vec![(&self.title, false)],
        }
    }
}

/// Nothing for one that would have been made and deleted again.
async fn comment(reader: &Reader, id: CommentId) -> Result<Option<Post>, StoreError> {
    let Some(comment) = reader.ledger.dry_run_comment(id).await? else {
        return Ok(None);
    };
    let (shown, is_deleted) = (comment.shown, comment.is_deleted);
    let deed = match (id.is_imagined(), is_deleted) {
        (true, true) => return Ok(None),
        (true, false) if shown.updated_at == shown.created_at => "commented",
        (true, false) => "commented, and last edited the comment",
        (false, false) => "edited its comment",
        (false, true) => "deleted a comment of its own",
    };
    Ok(Some(Post::Comment {
        deed,
        at: shown.updated_at,
        text: (!is_deleted).then(|| Markdown::of(&shown.body, &reader.links())),
    }))
}

/// People may have changed a real thread since Alibi's last write, which the ledger follows.
async fn title_and_state(
    reader: &Reader,
    shown: &github::Issue,
) -> Result<(String, Standing), StoreError> {
    if let Some(pull) = reader.ledger.pull(shown.number).await? {
        let state = match (pull.open, pull.merge) {
            (true, _) => Standing::Open,
            (false, Some(_)) => Standing::Merged,
            (false, None) => Standing::Closed,
        };
        return Ok((redact(&pull.title).into_owned(), state));
    }
    let heard = reader.ledger.issue_title(shown.number).await?;
    let heard = heard.filter(|it| it.updated_at > shown.updated_at);
    let tracker = reader.ledger.issue(shown.number).await?;
    let state = match (tracker.map(|it| it.state), &heard) {
        (Some(IssueState::Open), _) => Standing::Open,
        (Some(IssueState::Completed { .. }), _) => Standing::Completed,
        (Some(IssueState::NotPlanned), _) => Standing::NotPlanned,
        (Some(IssueState::Duplicate), _) => Standing::Duplicate,
        (Some(IssueState::Gone), _) => Standing::Gone,
        (None, Some(heard)) if heard.while_open.is_some() => Standing::Open,
        (None, None) if shown.state == State::Open => Standing::Open,
        (None, _) => Standing::Closed,
    };
    let title = heard.and_then(|it| it.while_open);
    Ok((title.unwrap_or_else(|| shown.title.clone()), state))
}

fn summary(thread: &DryRunThread) -> String {
    let (Some(real), shown) = (&thread.real, &thread.shown) else {
        return "Alibi would have opened this issue.".to_owned();
    };
    let change_of_state = match shown.state_reason {
        Some(StateReason::Reopened) => "reopened it",
        _ => "closed it",
    };
    let changes = [
        (shown.title != real.title, "changed its title"),
        (!shown.body.is_empty(), "rewritten its description"),
        (shown.labels != real.labels, "changed its labels"),
        (shown.state != real.state, change_of_state),
    ];
    let made = changes.iter().filter(|(is_made, _)| *is_made);
    let made = Vec::from_iter(made.map(|(_, change)| *change));
    let kind = match real.is_pull_request() {
        true => "pull request",
        false => "issue",
    };
    match made.is_empty() {
        true => format!("A real {kind}."),
        false => format!("A real {kind}. Alibi would have {}.", made.join(" and ")),
    }
}

impl Standing {
    pub fn name(self) -> &'static str {
        match self {
            Self::Open => "Open",
            Self::Closed => "Closed",
            Self::Completed => "Closed as completed",
            Self::NotPlanned => "Closed as not planned",
            Self::Duplicate => "Closed as duplicate",
            Self::Merged => "Merged",
            Self::Gone => "Deleted or transferred",
        }
    }

    /// The class of its badge.
    pub fn tone(self) -> &'static str {
        match self {
            Self::Open => "open",
            Self::Completed | Self::Merged => "fixed",
            Self::Closed | Self::NotPlanned | Self::Duplicate | Self::Gone => "closed",
        }
    }
}
