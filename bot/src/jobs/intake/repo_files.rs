//! Tells the project's own frames by the files of the commit that crashed.

use std::sync::{Arc, PoisonError};

use alibi_signatures::RepoFiles;

use crate::clients::github::RepoClient;
use crate::jobs::app::App;
use crate::model::{LoggedCrash, RepoId, ScannedJobRun, Sha};

/// The jobs of one commit fail together, so a few lists serve most of them.
const REMEMBERED_COMMITS: usize = 4;

/// Without the list, the built-in rules decide alone. That is no reason to hold a crash back.
pub async fn mark_own_frames(
    app: &App,
    github: &RepoClient,
    repo: RepoId,
    scanned: &mut ScannedJobRun,
) {
    let names_files = |it: &LoggedCrash| {
        let crash = &it.finding.crash;
        (crash.frames.iter().chain(&crash.place)).any(|frame| frame.file.is_some())
    };
    if scanned.crashes.iter().any(names_files)
        && let Some(files) = files_at(app, github, repo, &scanned.ended.job_run.commit).await
    {
        (scanned.crashes.iter_mut()).for_each(|it| files.mark(&mut it.finding));
    }
}

async fn files_at(
    app: &App,
    github: &RepoClient,
    repo: RepoId,
    commit: &Sha,
) -> Option<Arc<RepoFiles>> {
    let recent = || {
        app.repo_files
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    };
    let key = (repo, commit.clone());
    if let Some((_, files)) = recent().iter().find(|(it, _)| *it == key) {
        return Some(Arc::clone(files));
    }
    let paths = github.paths(commit).await.inspect_err(|error| {
        tracing::warn!(%commit, "the list of files cannot be read: {error}");
    });
    let files = Arc::new(RepoFiles::from_iter(paths.ok()??));
    let mut recent = recent();
    recent.push_front((key, Arc::clone(&files)));
    recent.truncate(REMEMBERED_COMMITS);
    Some(files)
}
