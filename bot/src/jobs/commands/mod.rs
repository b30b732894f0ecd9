//! Carries out `/alibi` commands. One that cannot be carried out changes nothing and says why.

mod changes;

mod queries;
mod regrouping;

use std::collections::BTreeSet;

use alibi_signatures::SignatureId;

use crate::clients::github::GitHubError;
use crate::jobs::context::{JobResult, RepoContext};
use crate::jobs::shared::announce;
use crate::messages;
use crate::model::{
    Action, Command, CommentId, Event, HandledComment, IssueNumber, Refusal, Reply, Signature,
    SignatureChange, SignatureCommand, Task, github,
};
use crate::rules;
use crate::store::kv::StoreError;
use crate::store::queue::JobError;

/// How many handled comments are looked at to count one person's commands.
const LATEST_COUNTED: usize = 500;

/// Why a command ended early: the asker's mistake, which gets a reply, or ours, which is retried.
enum Stop {
    Refused(Refusal),
    Failed(JobError),
}

/// What a command gives: a text, if it has something to show.
type Answer = Result<Option<String>, Stop>;

/// Who asks, and where.
struct Request<'a> {
    thread: &'a github::Issue,
    comment: CommentId,
    by: &'a str,
    role: github::Role,
}

/// Carries out the commands in an event, if it is a person's new comment.
pub async fn run_in(ctx: &mut RepoContext<'_>, event: &Event) -> JobResult {
    match event {
        // Replying to a bot could start a conversation that never ends.
        Event::Comment {
            action: Action::Created,
            issue,
            comment,
        } if !comment.user.is_bot() => run_comment(ctx, issue, comment).await,
        _ => Ok(()),
    }
}

/// `/alibi open`, as the operator gives it with a button.
pub async fn open_from_dashboard(ctx: &mut RepoContext<'_>, id: SignatureId) -> JobResult {
    let untracked = ctx
        .ledger
        .signature(id)
        .await?
        .filter(|it| it.tracker.is_none() && !it.is_hidden());
    let Some(mut signature) = untracked else {
        return Ok(());
    };
    signature.wants_own_issue = true;
    signature.note(ctx.now, None, SignatureChange::AskedOnDashboard);
    announce(ctx, &signature).await
}

/// The changes, the note that they were made and the queued reply are one commit.
async fn run_comment(
    ctx: &mut RepoContext<'_>,
    thread: &github::Issue,
    comment: &github::Comment,
) -> JobResult {
    let lines = rules::parse_commands(&comment.body);
    if lines.is_empty() || ctx.ledger.is_handled(comment.id).await? {
        return Ok(());
    }
    let by = &comment.user.login;
    let request = Request {
        thread,
        comment: comment.id,
        by,
        role: ctx.github.role(by).await?,
    };
    if request.role < github::Role::Triage
        && rules::is_over_hourly_limit(
            by,
            &ctx.ledger.latest_handled_comments(LATEST_COUNTED).await?,
            ctx.now,
        )
    {
        tracing::warn!(repo = %ctx.repo.id, comment = %comment.id, "too many commands from one person");
        return Ok(());
    }

    let (mut answers, mut succeeded) = (Vec::new(), true);
    let (mut seen, mut hidden) = (BTreeSet::new(), Vec::new());
    for line in lines {
        let answer = match line.command {
            Ok(command) => carry_out(ctx, &request, command).await,
            Err(refusal) => Err(refusal.into()),
        };
        let answer = match answer {
            Ok(None) => continue,
            Ok(Some(shown)) => shown,
            Err(Stop::Refused(refusal)) => {
                succeeded = false;
                messages::refusal(line.text, &refusal)
            }
            Err(Stop::Failed(error)) => return Err(error),
        };
        // Not one that an earlier answer has described, before it was hidden.
        let mut named = messages::described_in_comment(&answer);
        named.retain(|id| seen.insert(*id));
        hidden.extend(ctx.ledger.hidden_among(named).await?);
        answers.push(answer);
    }
    let reply = (!answers.is_empty()).then(|| messages::reply(comment.id, answers, &hidden));
    let (at, by) = (ctx.now, by.clone());
    ctx.ledger
        .save_handled_comment(comment.id, &HandledComment { at, by });
    ctx.enqueue(Task::Reply(Reply::answer(comment, succeeded, reply)));
    Ok(())
}

async fn carry_out(ctx: &mut RepoContext<'_>, request: &Request<'_>, command: Command) -> Answer {
    let needed = rules::needed_role(&command);
    if request.role < needed {
        return Err(Refusal::Forbidden(needed).into());
    }
    match command {
        Command::Help => Ok(Some(messages::help())),
        Command::Retry => queries::retry(ctx, request).await,
        Command::MergeAll(target) => regrouping::merge_all(ctx, request, target).await,
        Command::SplitSignature(id) => regrouping::split_signature(ctx, request, id).await,
        Command::SplitFingerprint(id) => regrouping::split_fingerprint(ctx, request, id).await,
        Command::On(id, action) => {
            let signature = match id {
                Some(id) => named(ctx, id).await?,
                None => only_signature_on(ctx, request.thread.number)
                    .await?
                    .ok_or(Refusal::NoSignatureHere)?,
            };
            act(ctx, request, signature, action).await
        }
    }
}

async fn act(
    ctx: &mut RepoContext<'_>,
    request: &Request<'_>,
    signature: Signature,
    action: SignatureCommand,
) -> Answer {
    match action {
        SignatureCommand::Label(labels) => changes::label(ctx, request, signature, labels).await,
        SignatureCommand::Unlabel(labels) => {
            changes::unlabel(ctx, request, signature, labels).await
        }
        SignatureCommand::Merge(target) => regrouping::merge(ctx, request, signature, target).await,
        SignatureCommand::Link(tracker) => regrouping::link(ctx, request, signature, tracker).await,
        SignatureCommand::Open => changes::open(ctx, request, signature).await,
        SignatureCommand::Ignore(span) => changes::ignore(ctx, request, signature, span).await,
        SignatureCommand::Unignore => changes::unignore(ctx, request, signature).await,
        SignatureCommand::Hide => changes::hide(ctx, request, signature).await,
        SignatureCommand::Unhide => changes::unhide(ctx, request, signature).await,
        SignatureCommand::FixedBy(target) => {
            changes::fixed_by(ctx, request, signature, target).await
        }
        SignatureCommand::Explain => queries::explain(ctx, request, signature).await,
    }
}

async fn named(ctx: &RepoContext<'_>, id: SignatureId) -> Result<Signature, Stop> {
    Ok(ctx
        .ledger
        .signature(id)
        .await?
        .ok_or(Refusal::NoSuchSignature(id))?)
}

/// An issue that was closed as a duplicate still stands for the signatures that it had.
async fn signatures_on(ctx: &RepoContext<'_>, thread: IssueNumber) -> JobResult<Vec<Signature>> {
    Ok(
        match (
            ctx.ledger.issue(thread).await?,
            ctx.ledger.pull(thread).await?,
        ) {
            (Some(issue), _) if issue.is_open() => ctx.ledger.tracked_by(&issue).await?,
            (Some(issue), _) => ctx.ledger.signatures(&issue.signatures).await?,
            (None, Some(pull)) if pull.signatures.is_empty() => {
                ctx.ledger.signatures(&pull.suspected).await?
            }
            (None, Some(pull)) => ctx.ledger.signatures(&pull.signatures).await?,
            (None, None) => Vec::new(),
        },
    )
}

/// An issue's own guests and bystanders do not count.
async fn only_signature_on(
    ctx: &RepoContext<'_>,
    thread: IssueNumber,
) -> Result<Option<Signature>, Stop> {
    let mut signatures = signatures_on(ctx, thread).await?;
    signatures.retain(|it| it.leads_its_issue() || it.issue() != Some(thread));
    match signatures.len() {
        0 | 1 => Ok(signatures.pop()),
        _ => {
            let choices = signatures
                .into_iter()
                .map(|it| (it.id, (!it.is_hidden()).then_some(it.title)));
            Err(Refusal::SeveralSignatures(choices.collect()).into())
        }
    }
}

impl From<Refusal> for Stop {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

impl From<JobError> for Stop {
    fn from(error: JobError) -> Self {
        Self::Failed(error)
    }
}

impl From<StoreError> for Stop {
    fn from(error: StoreError) -> Self {
        Self::Failed(error.into())
    }
}

impl From<GitHubError> for Stop {
    fn from(error: GitHubError) -> Self {
        Self::Failed(error.into())
    }
}

/// Turns "there is no such thing" into the asker's mistake.
fn found<T>(answer: Result<T, GitHubError>, otherwise: Refusal) -> Result<T, Stop> {
    match answer {
        Err(GitHubError::NotFound(_) | GitHubError::Gone(_) | GitHubError::Moved { .. }) => {
            Err(otherwise.into())
        }
        answer => Ok(answer?),
    }
}
