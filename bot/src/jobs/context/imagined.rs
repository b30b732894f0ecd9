//! Under `dry_run`, answers for issues and comments as GitHub would if Alibi's writes had been made.
//!
//! What Alibi would have created exists only in the ledger, under a number that GitHub never gives.
//! What it would have changed in a real issue or comment is laid over GitHub's answer.

use alibi_signatures::redact;
use jiff::Timestamp;

use super::RepoContext;
use crate::clients::github::{Call, CloseAs, Closing, GitHubError, NewIssue};
use crate::model::github::{Comment, Issue, Label, State, StateReason, User};
use crate::model::{CommentId, DryRunComment, DryRunPost, DryRunThread, IssueNumber};
use crate::rules;
use crate::store::kv::StoreError;

type Result<T = ()> = std::result::Result<T, GitHubError>;

/// Reading what Alibi may have written. Unlike [`RepoContext::github`], these see a dry run's writes.
impl RepoContext<'_> {
    pub async fn issue(&self, number: IssueNumber) -> Result<Issue> {
        match self.imagined_thread(number).await? {
            Some(thread) if number.is_imagined() => Ok(thread.shown),
            Some(thread) => {
                let present = self.github.issue(number).await?;
                Ok(rules::with_imagined_changes(present, &thread))
            }
            None => self.github.issue(number).await,
        }
    }

    /// What closed the issue. Where Alibi did, that is no commit.
    pub async fn closing(&self, shown: &Issue) -> Result<Closing> {
        let thread = self.imagined_thread(shown.number).await?;
        let is_imagined = |it: DryRunThread| {
            let real = it.real.and_then(|real| real.closed_at);
            it.shown.closed_at == shown.closed_at && real != shown.closed_at
        };
        match shown.number.is_imagined() || thread.is_some_and(is_imagined) {
            true => Ok(Closing::default()),
            false => self.github.closing(shown.number).await,
        }
    }

    pub async fn comment(&self, id: CommentId) -> Result<Comment> {
        match self.imagined_comment(id).await? {
            Some(comment) if comment.is_deleted => Err(GitHubError::Gone(Call::imagined())),
            Some(comment) => Ok(comment.shown),
            None => self.github.comment(id).await,
        }
    }

    /// All of a thread's comments, or at least those updated since then, oldest first.
    pub async fn comments(
        &self,
        number: IssueNumber,
        since: Option<Timestamp>,
    ) -> Result<Vec<Comment>> {
        let mut comments = match number.is_imagined() {
            true => Vec::new(),
            false => self.github.comments(number, since).await?,
        };
        if let Some(thread) = self.imagined_thread(number).await? {
            for changed in stored(self.ledger.dry_run_comments(&thread).await)? {
                let id = changed.shown.id;
                let exists = id.is_imagined() || comments.iter().any(|it| it.id == id);
                comments.retain(|it| it.id != id);
                comments.extend((exists && !changed.is_deleted).then_some(changed.shown));
            }
            comments.sort_by_key(|it| it.id);
        }
        Ok(comments)
    }

    async fn imagined_thread(&self, number: IssueNumber) -> Result<Option<DryRunThread>> {
        match self.is_dry_run() {
            true => stored(self.ledger.dry_run_thread(number).await),
            false => Ok(None),
        }
    }

    async fn imagined_comment(&self, id: CommentId) -> Result<Option<DryRunComment>> {
        match self.is_dry_run() {
            true => stored(self.ledger.dry_run_comment(id).await),
            false => Ok(None),
        }
    }
}

pub(super) async fn open_issue(ctx: &mut RepoContext<'_>, new: &NewIssue) -> Result<Issue> {
    let author = User::named(ctx.own_login().await?);
    let mut shown = Issue::imagined(ctx.dry_run().next_issue(), author, ctx.now);
    (shown.title, shown.body) = (new.title.clone(), new.body.clone());
    shown.labels = labels(&new.labels);
    shown.assignees = new.assignees.iter().map(|it| User::named(it)).collect();
    let thread = new_thread(ctx, None, shown);
    save(ctx, &thread);
    Ok(thread.shown)
}

pub(super) async fn change(
    ctx: &mut RepoContext<'_>,
    number: IssueNumber,
    change: impl FnOnce(&mut DryRunThread),
) -> Result {
    let mut thread = thread_to_write(ctx, number).await?;
    change(&mut thread);
    save(ctx, &thread);
    Ok(())
}

pub(super) async fn set_state(
    ctx: &mut RepoContext<'_>,
    number: IssueNumber,
    closing: Option<CloseAs>,
) -> Result {
    let (state, reason) = match closing {
        None => (State::Open, StateReason::Reopened),
        Some(CloseAs::Completed) => (State::Closed, StateReason::Completed),
        Some(CloseAs::Duplicate { .. }) => (State::Closed, StateReason::Duplicate),
    };
    let (at, by) = (ctx.now, User::named(ctx.own_login().await?));
    change(ctx, number, |DryRunThread { shown, .. }| {
        (shown.state, shown.state_reason) = (state, Some(reason));
        (shown.closed_at, shown.closed_by) = closing.map(|_| (at, by)).unzip();
    })
    .await
}

pub(super) async fn create_comment(
    ctx: &mut RepoContext<'_>,
    number: IssueNumber,
    body: &str,
) -> Result<Comment> {
    let user = User::named(ctx.own_login().await?);
    let comment = Comment {
        id: ctx.dry_run().next_comment(),
        body: body.to_owned(),
        user,
        issue: number,
        html_url: String::new(),
        created_at: ctx.now,
        updated_at: ctx.now,
    };
    save_comment(ctx, comment, false).await
}

pub(super) async fn edit_comment(
    ctx: &mut RepoContext<'_>,
    id: CommentId,
    body: &str,
) -> Result<Comment> {
    let mut comment = ctx.comment(id).await.map_err(|error| match error {
        GitHubError::Gone(call) => GitHubError::NotFound(call),
        error => error,
    })?;
    (comment.body, comment.updated_at) = (body.to_owned(), ctx.now);
    save_comment(ctx, comment, false).await
}

pub(super) async fn delete_comment(ctx: &mut RepoContext<'_>, id: CommentId) -> Result {
    match ctx.comment(id).await {
        Err(GitHubError::Gone(_) | GitHubError::NotFound(_)) => Ok(()),
        comment => save_comment(ctx, comment?, true).await.map(drop),
    }
}

pub(super) fn labels(names: &[String]) -> Vec<Label> {
    names.iter().map(|it| Label { name: it.clone() }).collect()
}

async fn save_comment(
    ctx: &mut RepoContext<'_>,
    shown: Comment,
    is_deleted: bool,
) -> Result<Comment> {
    let mut thread = thread_to_write(ctx, shown.issue).await?;
    let post = DryRunPost::Comment(shown.id);
    if thread.shown.locked && shown.id.is_imagined() && !thread.posts.contains(&post) {
        let (status, message) = (403, "the thread is locked".to_owned());
        return Err(GitHubError::Refused {
            call: Call::imagined(),
            status,
            message,
        });
    }
    thread.add(post);
    save(ctx, &thread);
    let comment = DryRunComment { shown, is_deleted };
    ctx.ledger.save_dry_run_comment(&comment);
    Ok(comment.shown)
}

/// A real thread is read first, which fails as the write would if the thread is gone.
async fn thread_to_write(ctx: &mut RepoContext<'_>, number: IssueNumber) -> Result<DryRunThread> {
    let (known, written_at) = (ctx.imagined_thread(number).await?, ctx.now);
    if number.is_imagined() {
        let thread = known.ok_or_else(|| GitHubError::Gone(Call::imagined()))?;
        return Ok(DryRunThread {
            written_at,
            ..thread
        });
    }
    // People's words may hold secrets, and the dashboard needs only the title.
    let mut real = ctx.github.issue(number).await?;
    (real.title, real.body) = (redact(&real.title).into_owned(), String::new());
    Ok(match known {
        Some(thread) => DryRunThread {
            shown: rules::with_imagined_changes(real.clone(), &thread),
            real: Some(real),
            written_at,
            ..thread
        },
        None => new_thread(ctx, Some(real.clone()), real),
    })
}

fn new_thread(ctx: &mut RepoContext<'_>, real: Option<Issue>, shown: Issue) -> DryRunThread {
    DryRunThread {
        position: ctx.dry_run().next_position(),
        real,
        shown,
        posts: Vec::new(),
        written_at: ctx.now,
    }
}

/// With the repository's record, which holds the counts.
fn save(ctx: &mut RepoContext<'_>, thread: &DryRunThread) {
    ctx.ledger.save_dry_run_thread(thread);
    ctx.save_repo();
}

/// The store stands in for GitHub here, so its failure is an outage that the job waits out.
fn stored<T>(read: std::result::Result<T, StoreError>) -> Result<T> {
    read.map_err(|error| GitHubError::Unavailable(format!("a dry run's records: {error}")))
}
