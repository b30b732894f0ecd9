//! Keeps a repository's details and settings up to date.

use alibi_config::RepoSettings;

use super::hold::release_held;
use crate::jobs::context::{JobResult, RepoContext};
use crate::model::{BrokenSettings, PastIssuesStep, Repo, Task, digest};
use crate::store::queue::JobError;

/// Reads the repository's name, visibility and settings again.
pub async fn refresh(ctx: &mut RepoContext<'_>) -> JobResult {
    // Read first, since GitHub's answer settles only the doubts that came before the question.
    let doubts = ctx.ledger.doubts(ctx.repo.installation).await?;
    let shown = ctx.github.repository().await?;
    ctx.repo = Repo {
        private: shown.is_private() || doubts.outdate(&shown),
        doubts,
        settled_doubts: doubts,
        full_name: shown.full_name,
        html_url: shown.html_url,
        default_branch: shown.default_branch,
        has_issues: shown.has_issues,
        settings_are_stale: false,
        ..ctx.repo.clone()
    };
    read_settings(ctx).await?;
    ctx.reload();
    ctx.save_repo();
    release_held(ctx).await
}

/// The file's text, which is empty if there is no file.
async fn settings_file(ctx: &RepoContext<'_>) -> JobResult<String> {
    let (path, branch) = (RepoSettings::PATH, &ctx.repo.default_branch);
    match ctx.github.file(path).await? {
        Some(text) => Ok(text),
        // GitHub sometimes answers 404 for a file that exists, and a post cannot be undone.
        None if ctx.github.surely_lacks(path, branch).await? => Ok(String::new()),
        None => Err(JobError::Retry(anyhow::anyhow!(
            "GitHub answers 404 for {path}, but no folder's listing shows that it is absent"
        ))),
    }
}

async fn read_settings(ctx: &mut RepoContext<'_>) -> JobResult {
    let text = settings_file(ctx).await?;
    let Err(error) = RepoSettings::parse(&text) else {
        ctx.repo.settings = text;
        ctx.repo.reported_settings = None;
        return Ok(());
    };
    let broken = digest(&text);
    if ctx.repo.reported_settings.replace(broken.clone()) != Some(broken) {
        tracing::warn!(repo = %ctx.repo.id, "the settings file is broken: {error}");
        let (line, message) = (error.line, error.message);
        ctx.enqueue(Task::ReportSettings(BrokenSettings { line, message }));
    }
    Ok(())
}

/// Starts to read the open issues. No issue opens until that is done.
pub fn start_past_issues(ctx: &mut RepoContext<'_>) {
    ctx.repo.reading_past_issues = true;
    ctx.save_repo();
    ctx.enqueue(Task::PastIssues(PastIssuesStep::Issues(None)));
}
