//! The hourly round over all installations and repositories.

use jiff::SignedDuration;

use super::cleaning::request_cleaning;
use super::reindexing::request_reindexing;
use crate::clients::github::GitHubError;
use crate::jobs::app::App;
use crate::jobs::context::JobResult;
use crate::model::{Doubted, InstallationId, Job, PruneStep, Repo, RepoTarget, Task, days};
use crate::store::ledger::{all_repos, raise_doubt};
use crate::store::queue::Attempt;

const HOUR: SignedDuration = SignedDuration::from_hours(1);

pub async fn hourly_round(app: &App, attempt: &mut Attempt<Job>) -> JobResult {
    request_cleaning(attempt).await?;
    request_reindexing(attempt).await?;
    let installations = app.github.installations().await?;
    for installation in installations.iter().filter(|it| it.suspended_at.is_none()) {
        attempt.enqueue(Job::Installation(installation.id));
    }
    for repo in all_repos(&attempt.txn).await? {
        match installations.iter().find(|it| it.id == repo.installation) {
            _ if !repo.installed && app.clock.now() < repo.pruned_at + days(1) => {}
            _ if !repo.installed => attempt.enqueue(Job::Repo {
                target: repo.target(),
                task: Task::Prune(PruneStep::First),
            }),
            // The webhook about the suspension may have been lost.
            Some(installation) if installation.suspended_at.is_some() => {
                if repo.is_public() {
                    attempt.enqueue(Job::Installation(installation.id));
                }
            }
            Some(_) => attempt.enqueue(Job::Repo {
                target: repo.target(),
                task: Task::Sweep,
            }),
            None => attempt.enqueue(Job::Installation(repo.installation)),
        }
    }
    attempt.enqueue_at(Job::HourlyRound, app.clock.now() + HOUR);
    Ok(())
}

/// Goes by what GitHub lists now, since the webhooks about an installation come in any order.
pub async fn sync_installation(
    app: &App,
    attempt: &mut Attempt<Job>,
    installation: InstallationId,
) -> JobResult {
    let listed = match app.github.repositories(installation).await {
        // Suspended: it hears of no change, so its repositories are hidden until it is back.
        Err(GitHubError::NoAccess(_)) if app.has_installation(installation).await? => {
            let doubted = Doubted::Installation(installation);
            raise_doubt(&mut attempt.txn, doubted, app.clock.now());
            return Ok(());
        }
        Err(GitHubError::NoAccess(_)) => Vec::new(),
        listed => listed?,
    };
    let mut stored = all_repos(&attempt.txn).await?;
    stored.retain(|repo| repo.installed && repo.installation == installation);
    // The tasks below may wait or fail, and hiding must not.
    let is_listed_as_public =
        |repo: &Repo| listed.iter().any(|it| it.id == repo.id && !it.is_private());
    for repo in stored
        .iter()
        .filter(|it| it.is_public() && !is_listed_as_public(it))
    {
        let doubted = Doubted::Repo {
            id: repo.id,
            private_as_of: None,
        };
        raise_doubt(&mut attempt.txn, doubted, app.clock.now());
    }
    for repo in stored
        .iter()
        .filter(|repo| listed.iter().all(|it| it.id != repo.id))
    {
        attempt.enqueue(Job::Repo {
            target: repo.target(),
            task: Task::Retire,
        });
    }
    for shown in listed
        .iter()
        .filter(|shown| !stored.iter().any(|repo| repo.is_as_listed(shown)))
    {
        attempt.enqueue(Job::Repo {
            target: RepoTarget {
                installation,
                repo: shown.id,
            },
            task: Task::Listed(Box::new(shown.clone())),
        });
    }
    Ok(())
}
