//! Reads the crashes in a repository's open issues, a call at a time, so that it can resume anywhere.

use super::issues::note_title;
use super::rate_limit::require_spare_calls;
use super::{past_runs, pastes};
use crate::clients::github::{GitHubError, Page};
use crate::jobs::context::{JobResult, RepoContext};
use crate::jobs::shared::resume_deferred;
use crate::model::{PastIssuesStep, Task, Thread, github};

/// With fewer commented issues than this, no other way to their comments is worth a call to try.
const FEW_THREADS: usize = 20;
/// Where GitHub's list of all comments ends.
const MOST_COMMENT_PAGES: usize = 300;

pub async fn read_past_issues(ctx: &mut RepoContext<'_>, step: PastIssuesStep) -> JobResult {
    require_spare_calls(&ctx.github)?;
    let next = match step {
        PastIssuesStep::Issues(page) => read_issues(ctx, page).await?,
        PastIssuesStep::NextThread => read_next_thread(ctx).await?,
        PastIssuesStep::Comments(page) => match ctx.github.next_page(&page).await {
            // GitHub refuses to go deep into some lists.
            Err(GitHubError::Refused { .. }) => Some(PastIssuesStep::NextThread),
            page => read_comments(ctx, page?).await?,
        },
        PastIssuesStep::Thread(thread) => return read_thread(ctx, &thread).await,
        PastIssuesStep::Titles(page) => {
            if let Some(next) = open_issues(ctx, page).await?.and_then(|it| it.next) {
                ctx.enqueue(Task::PastIssues(PastIssuesStep::Titles(Some(next))));
            }
            return Ok(());
        }
    };
    match next {
        Some(step) => ctx.enqueue(Task::PastIssues(step)),
        None => finish(ctx).await?,
    }
    Ok(())
}

async fn read_issues(
    ctx: &mut RepoContext<'_>,
    link: Option<github::PageLink>,
) -> JobResult<Option<PastIssuesStep>> {
    let Some(page) = open_issues(ctx, link).await? else {
        return Ok(None);
    };
    for issue in &page.items {
        pastes::read_body(ctx, issue, issue.created_at).await?;
        if issue.comments > 0 {
            ctx.ledger.mark_unread(&Thread::of(issue));
        }
    }
    match page.next {
        Some(next) => Ok(Some(PastIssuesStep::Issues(Some(next)))),
        None => start_on_comments(ctx).await,
    }
}

/// A page of open issues, whose titles it notes. Nothing where issues are turned off.
async fn open_issues(
    ctx: &mut RepoContext<'_>,
    link: Option<github::PageLink>,
) -> JobResult<Option<Page<github::Issue>>> {
    let page = match &link {
        Some(link) => ctx.github.next_page(link).await,
        None => ctx.github.open_issues().await,
    };
    let mut page = match page {
        Err(GitHubError::Gone(_)) => return Ok(None),
        page => page?,
    };
    page.items.retain(|issue| !issue.is_pull_request());
    for issue in &page.items {
        if !ctx.is_own(&issue.user).await? {
            note_title(ctx, issue, true).await?;
        }
    }
    if page.next.is_none() {
        ctx.repo.has_issue_titles = true;
        ctx.save_repo();
    }
    Ok(Some(page))
}

/// Takes the cheaper way: a call for each issue, or one for each hundred comments ever made.
async fn start_on_comments(ctx: &mut RepoContext<'_>) -> JobResult<Option<PastIssuesStep>> {
    let threads = ctx.ledger.unread_threads().await?.len();
    if threads > FEW_THREADS {
        let page = ctx.github.all_comments().await?;
        if page.next.is_none()
            || page
                .last_page
                .is_some_and(|pages| (pages as usize) < threads.min(MOST_COMMENT_PAGES))
        {
            return read_comments(ctx, page).await;
        }
    }
    Ok((threads > 0).then_some(PastIssuesStep::NextThread))
}

async fn read_comments(
    ctx: &mut RepoContext<'_>,
    page: Page<github::Comment>,
) -> JobResult<Option<PastIssuesStep>> {
    for comment in &page.items {
        if let Some(thread) = ctx.ledger.unread_thread(comment.issue).await? {
            pastes::read_comment(ctx, &thread, comment).await?;
        }
    }
    if let Some(next) = page.next {
        return Ok(Some(PastIssuesStep::Comments(next)));
    }
    // A list that lacks the newest comment was cut off, and any issue may have more.
    let newest = ctx.github.newest_comment().await?;
    let is_whole = newest.is_none_or(|newest| page.items.iter().any(|it| it.id == newest.id));
    Ok((!is_whole).then_some(PastIssuesStep::NextThread))
}

async fn read_next_thread(ctx: &mut RepoContext<'_>) -> JobResult<Option<PastIssuesStep>> {
    let Some(thread) = ctx.ledger.oldest_unread_thread().await? else {
        return Ok(None);
    };
    read_thread(ctx, &thread).await?;
    ctx.ledger.mark_read(&thread);
    Ok(Some(PastIssuesStep::NextThread))
}

async fn read_thread(ctx: &mut RepoContext<'_>, thread: &Thread) -> JobResult {
    let comments = match ctx.github.comments(thread.number, None).await {
        Err(GitHubError::NotFound(_) | GitHubError::Gone(_) | GitHubError::Moved { .. }) => {
            return Ok(());
        }
        comments => comments?,
    };
    for comment in &comments {
        pastes::read_comment(ctx, thread, comment).await?;
    }
    Ok(())
}

async fn finish(ctx: &mut RepoContext<'_>) -> JobResult {
    for thread in ctx.ledger.unread_threads().await? {
        ctx.ledger.mark_read(&thread);
    }
    ctx.repo.reading_past_issues = false;
    ctx.save_repo();
    resume_deferred(ctx).await?;
    past_runs::start(ctx);
    Ok(())
}
