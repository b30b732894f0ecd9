//! Learns of a repository, and of whether the App is still installed on it.

use crate::clients::github::GitHubError;
use crate::jobs::app::App;
use crate::jobs::context::{JobResult, RepoContext};
use crate::jobs::shared::{refresh, start_past_issues};
use crate::model::{InstallationId, Job, Repo, RepoTarget, Task, github};
use crate::store::ledger::Ledger;
use crate::store::queue::Attempt;

/// The context for a task, unless the App is not installed on its repository. A repository that is
/// new, back or transferred is taken on first.
pub async fn open_repo<'a>(
    app: &'a App,
    attempt: &'a mut Attempt<Job>,
    target: RepoTarget,
    task: &Task,
) -> JobResult<Option<RepoContext<'a>>> {
    let stored = Ledger::new(attempt.txn.clone(), target.repo).repo().await?;
    let is_as_stored =
        (stored.as_ref()).is_some_and(|repo| repo.installed && repo.target() == target);
    let listed = match task {
        Task::Listed(repository) if !is_as_stored => Some(*repository.clone()),
        // A late webhook may name an installation that has lost the repository.
        Task::Event(_) | Task::Refresh if !is_as_stored => listed(app, target).await?,
        _ => None,
    };
    let Some(listed) = listed else {
        let stored = stored.filter(|repo| {
            repo.installed || matches!(task, Task::Prune(_) | Task::Clean | Task::Reindex)
        });
        return Ok(stored.map(|repo| RepoContext::new(app, attempt, repo)));
    };

    let is_new_or_back = stored.as_ref().is_none_or(|repo| !repo.installed);
    let repo = Repo {
        installation: target.installation,
        installed: true,
        ..stored.unwrap_or_else(|| Repo::new(&listed, target.installation, app.clock.now()))
    };
    let mut ctx = RepoContext::new(app, attempt, repo);
    refresh(&mut ctx).await?;
    if is_new_or_back {
        start_past_issues(&mut ctx);
    }
    ctx.checkpoint().await?;
    Ok(Some(ctx))
}

/// The repository, if GitHub lists it among the installation's.
async fn listed(app: &App, target: RepoTarget) -> JobResult<Option<github::Repository>> {
    match app.github.repositories(target.installation).await {
        Err(GitHubError::NoAccess(_)) if !app.has_installation(target.installation).await? => {
            Ok(None)
        }
        listed => Ok(listed?.into_iter().find(|it| it.id == target.repo)),
    }
}

pub async fn relist(ctx: &mut RepoContext<'_>, listed: &github::Repository) -> JobResult {
    match ctx.repo.is_as_listed(listed) {
        true => Ok(()),
        false => refresh(ctx).await,
    }
}

pub fn retire(ctx: &mut RepoContext<'_>, installation: InstallationId) -> JobResult {
    if ctx.repo.installation == installation {
        ctx.repo.installed = false;
        ctx.save_repo();
    }
    Ok(())
}
