//! Keeps a repository's details and settings up to date.

use alibi_config::RepoSettings;

use crate::clients::github::GitHubError;
use crate::jobs::context::{JobResult, RepoContext};
use crate::model::{BrokenSettings, PastIssuesStep, Repo, Task, digest};
use crate::rules;

/// Reads the repository's name, visibility and settings again.
pub async fn refresh(ctx: &mut RepoContext<'_>) -> JobResult {
    let shown = ctx.github.repository().await?;
    ctx.repo = Repo {
        full_name: shown.full_name,
        html_url: shown.html_url,
        default_branch: shown.default_branch,
        private: shown.private,
        has_issues: shown.has_issues,
        settings_are_stale: false,
        ..ctx.repo.clone()
    };
    read_settings(ctx).await?;
    ctx.reload();
    ctx.save_repo();
    Ok(())
}

async fn read_settings(ctx: &mut RepoContext<'_>) -> JobResult {
    let text = match ctx.github.file(RepoSettings::PATH).await? {
        // GitHub sometimes answers 404 for a file that exists. Keep `dry_run` on until the 404 has
        // come several times, since a post cannot be undone.
        None if ctx.settings.dry_run && !ctx.believes_missing() => {
            return Err(GitHubError::NotFound.into());
        }
        text => text.unwrap_or_default(),
    };
    let Err(error) = RepoSettings::parse(&text) else {
        ctx.repo.settings = text;
        ctx.repo.reported_settings = None;
        return Ok(());
    };
    ctx.repo.settings = rules::fallback_settings(&ctx.repo.settings, &text).to_owned();
    let broken = digest(&text);
    if ctx.repo.reported_settings.replace(broken.clone()) != Some(broken) {
        tracing::warn!(repo = %ctx.repo.id, "the last good settings stay in force: {error}");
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
