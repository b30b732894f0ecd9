//! Starts a dry run, and at its end takes all that it imagined out of the ledger.
//!
//! The end queues no issue and no new comment: a crash gets its real issue when it next happens.

use super::adoption::next_adopter;
use crate::jobs::context::{JobResult, RepoContext};
use crate::messages::{self, marker};
use crate::model::{
    DryRun, Issue, IssueChange, IssueKind, IssueNumber, IssueState, Signature, SignatureChange,
    Task, Tracker, WeeklyDigest,
};
use crate::rules;
use crate::store::ledger::Turn;

const THREADS_A_COMMIT: usize = 100;

/// Applies a change of the setting. It commits as it goes, and after a kill it can start again.
/// Nothing is written to GitHub until it is done.
pub async fn follow_dry_run(ctx: &mut RepoContext<'_>) -> JobResult {
    match (ctx.settings.dry_run, ctx.repo.dry_run.clone()) {
        (true, None) => {
            ctx.dry_run();
            ctx.save_repo();
            Ok(())
        }
        (false, Some(dry_run)) => end(ctx, &dry_run).await,
        _ => Ok(()),
    }
}

async fn end(ctx: &mut RepoContext<'_>, dry_run: &DryRun) -> JobResult {
    let issues = ctx.ledger.issues().await?.into_iter();
    let (imagined, real): (Vec<_>, Vec<_>) = issues.partition(|it| it.number.is_imagined());
    let overflows = Vec::from_iter(real.iter().filter(|it| it.kind == IssueKind::Overflow));
    ctx.repo.overflow = overflows.last().map(|it| it.number);
    let digest = ctx.repo.weekly_digest.filter(|it| !it.issue.is_imagined());
    ctx.repo.weekly_digest = digest.map(|it| WeeklyDigest {
        written_at: it.written_at.min(dry_run.since),
        ..it
    });
    for issue in &real {
        undo_changes(ctx, issue.clone(), dry_run).await?;
    }
    for issue in overflows {
        unlist(ctx, issue, dry_run).await?;
    }
    for issue in imagined {
        forget_issue(ctx, &issue, dry_run).await?;
        ctx.save_repo();
        ctx.checkpoint().await?;
    }
    forget_threads(ctx).await?;
    ctx.ledger.forget_dry_run_writes().await?;
    ctx.repo.dry_run = None;
    ctx.save_repo();
    ctx.checkpoint().await
}

/// Makes the record of a real issue say what GitHub shows.
async fn undo_changes(ctx: &mut RepoContext<'_>, mut issue: Issue, dry_run: &DryRun) -> JobResult {
    let before = issue.clone();
    let thread = ctx.ledger.dry_run_thread(issue.number).await?;
    if let Some(thread) = &thread {
        rules::undo_imagined_writes(&mut issue, thread, dry_run);
    }
    let awaits_closing = matches!(
        issue.pending,
        Some(IssueChange::CloseDuplicate { of: Tracker::Here(of) }) if of.is_imagined()
    );
    if awaits_closing {
        issue.pending = None;
    } else if thread.is_none() {
        return Ok(());
    }
    ctx.ledger.save_issue(&issue);
    if issue.pending.is_some() {
        ctx.enqueue(Task::PublishIssue(issue.number));
    }
    let was_spare = awaits_closing || before.state == IssueState::Duplicate && issue.is_open();
    let given = ctx.ledger.signatures(&issue.signatures).await?;
    let mut original = None;
    for (index, mut signature) in given.into_iter().enumerate() {
        // As the duplicate of an imagined issue, it gets its signatures back.
        if was_spare && signature.issue().is_some_and(IssueNumber::is_imagined) {
            signature.tracker = Some(Tracker::Here(issue.number));
            signature.is_bystander &= index > 0;
            signature.is_guest &= index > 0;
        }
        if let Some(thread) = &thread {
            rules::forget_imagined_reopening(&mut signature, thread, dry_run);
        }
        rules::forget_imagined_fixes(&mut signature, dry_run);
        ctx.ledger.save_signature(&signature).await?;
        original = original.or(signature.tracker);
    }
    // As the duplicate of a real one it is closed now, since nothing else would come back to it.
    match original.filter(|it| was_spare && *it != Tracker::Here(issue.number)) {
        Some(original) => super::close_if_spare(ctx, Some(issue), original).await,
        None => Ok(()),
    }
}

/// Takes out of a real overflow issue what only the dry run listed there.
async fn unlist(ctx: &mut RepoContext<'_>, overflow: &Issue, dry_run: &DryRun) -> JobResult {
    let listing = Some(SignatureChange::ListedInOverflow(overflow.number));
    for mut signature in ctx.ledger.tracked_by(overflow).await? {
        let before = signature.history.len();
        (signature.history).retain(|it| it.change != listing || it.at < dry_run.since);
        if signature.history.len() < before {
            untrack(ctx, &mut signature).await?;
            ctx.ledger.save_signature(&signature).await?;
        }
    }
    Ok(())
}

async fn forget_issue(ctx: &mut RepoContext<'_>, issue: &Issue, dry_run: &DryRun) -> JobResult {
    let name = format!("#{}", IssueNumber::IMAGINED_PREFIX);
    for &id in &issue.signatures {
        let Some(mut signature) = ctx.ledger.exact_signature(id).await? else {
            continue;
        };
        (signature.history).retain(|it| !messages::history_line(it).contains(&name));
        rules::forget_imagined_fixes(&mut signature, dry_run);
        if signature.issue() == Some(issue.number) {
            untrack(ctx, &mut signature).await?;
        }
        ctx.ledger.save_signature(&signature).await?;
    }
    // An issue that never opened takes nothing from the day's budget.
    if let (IssueKind::Own, Some(opened_for)) = (issue.kind, issue.signatures.first()) {
        ctx.repo.openings.retain(|it| it.signature != *opened_for);
    }
    ctx.ledger.delete_issue(issue.number);
    Ok(())
}

/// A person may have reported the crash meanwhile. Their issue then tracks it.
async fn untrack(ctx: &mut RepoContext<'_>, signature: &mut Signature) -> JobResult {
    (signature.tracker, signature.linked_by) = (None, None);
    (signature.is_guest, signature.is_bystander) = (false, false);
    if signature.recovery.is_none() {
        signature.unfixed_on.clear();
    }
    if signature.merged_into.is_none()
        && let Some(issue) = next_adopter(ctx, signature).await?
    {
        signature.note(ctx.now, None, SignatureChange::Adopted(issue.number));
        signature.tracker = Some(Tracker::Here(issue.number));
        super::give(ctx, signature, issue);
    }
    Ok(())
}

/// A pull request's real comment that the dry run would have changed is corrected, since its
/// verdict may be an excuse that has been withdrawn.
async fn forget_threads(ctx: &mut RepoContext<'_>) -> JobResult {
    loop {
        let page = ctx.ledger.dry_run_threads(Turn::First, THREADS_A_COMMIT);
        let threads = page.await?.rows;
        if threads.is_empty() {
            return Ok(());
        }
        for thread in threads {
            let number = thread.shown.number;
            ctx.ledger.forget_dry_run_thread(&thread).await?;
            let posted = ctx.ledger.posted_comment(number, marker::PULL_REQUEST);
            if (posted.await?).is_some_and(|it| it.comment.is_some() && it.shows.is_none()) {
                ctx.enqueue(Task::PublishPull(number));
            }
        }
        ctx.checkpoint().await?;
    }
}
