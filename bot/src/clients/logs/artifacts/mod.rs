//! Fetches the artifacts of one job, and joins what they hold with its console.

mod contents;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::io;
use std::ops::RangeInclusive;

use alibi_config::RepoConfig;
use alibi_signatures::Findings;
use futures_util::StreamExt;
use jiff::Timestamp;
use tokio::io::{AsyncSeekExt, AsyncWriteExt, BufWriter};
use tokio::sync::Semaphore;
use tokio::task;

use self::contents::Contents;
use crate::clients::github::{GitHubError, RepoClient};
use crate::model::github::Artifact;
use crate::model::{ArtifactGap, ArtifactId, RunId, UnreadArtifact};
use crate::rules;

const MOST_PAGES: usize = 10;
const SPOOL_BUFFER_BYTES: usize = 512 * 1024;
/// The artifacts that are on disk or being unpacked at once. They take no turn from a console.
static AT_ONCE: Semaphore = Semaphore::const_new(2);

type Result<T> = std::result::Result<T, GitHubError>;

/// What a job's log says that it uploaded.
pub struct Uploads<'a> {
    pub run: RunId,
    pub ids: &'a [ArtifactId],
    /// From the job's start to its end.
    pub ran: RangeInclusive<Timestamp>,
    /// If so, an outage leaves an artifact unread, and is no error.
    pub is_last_try: bool,
}

/// A job's findings, with what its artifacts added.
pub struct Joined {
    pub findings: Findings,
    /// The artifacts that were not read whole.
    pub unread: Vec<UnreadArtifact>,
    /// The last call that left one of them unavailable.
    pub failure: Option<GitHubError>,
}

/// An error is one that may pass.
pub async fn read_artifacts(
    github: &RepoClient,
    uploads: Uploads<'_>,
    config: &RepoConfig,
    console: Findings,
) -> Result<Joined> {
    let mut failure = None;
    let named = match list(github, &uploads).await {
        Ok(named) => named,
        Err(error) => {
            let why = uploads.gap_after(error, &mut failure)?;
            return Ok(Joined {
                findings: console,
                unread: UnreadArtifact::unlisted(uploads.ids, why),
                failure,
            });
        }
    };

    let (mut contents, mut unread) = (Contents::new(config, &console), Vec::new());
    let mut downloads = 0;
    for (artifact, mut gap) in rules::choose_artifacts(named, &uploads.ran, &config.artifacts) {
        if rules::may_stop_after(downloads, &console) {
            let joined;
            (joined, contents) = off_the_async_threads(|| (contents.joined(), contents)).await?;
            if !rules::needs_artifacts(&joined) {
                return Ok(Joined {
                    findings: joined,
                    unread,
                    failure,
                });
            }
        }
        if gap.is_none() {
            downloads += 1;
            let (turn, name) = (AT_ONCE.acquire().await, artifact.name.clone());
            (contents, gap) = match download(github, artifact.id).await {
                Ok(file) => {
                    off_the_async_threads(move || {
                        let (gap, _turn) = (contents.read(&name, file), turn);
                        (contents, gap)
                    })
                    .await?
                }
                Err(NoCopy::GitHub(error)) => {
                    (contents, Some(uploads.gap_after(error, &mut failure)?))
                }
                Err(NoCopy::TooLarge) => (contents, Some(ArtifactGap::TooLarge)),
                Err(NoCopy::Disk(error)) => {
                    tracing::warn!("cannot copy an artifact to the temporary folder: {error}");
                    (contents, Some(ArtifactGap::Unavailable))
                }
            };
        }
        unread.extend(gap.map(|why| UnreadArtifact::new(&artifact.name, why)));
    }
    let findings = off_the_async_threads(move || contents.joined()).await?;
    Ok(Joined {
        findings,
        unread,
        failure,
    })
}

impl Uploads<'_> {
    /// Why an artifact stays unread, unless it is worth another try.
    fn gap_after(
        &self,
        error: GitHubError,
        failure: &mut Option<GitHubError>,
    ) -> Result<ArtifactGap> {
        match error {
            GitHubError::Gone(_) => Ok(ArtifactGap::Expired),
            GitHubError::RateLimited { .. } | GitHubError::NoAccess(_) => Err(error),
            GitHubError::Unavailable(_) if !self.is_last_try => Err(error),
            _ => {
                *failure = Some(error);
                Ok(ArtifactGap::Unavailable)
            }
        }
    }
}

/// A log is untrusted, so only the ids that its own run lists count.
async fn list(github: &RepoClient, uploads: &Uploads<'_>) -> Result<Vec<Artifact>> {
    let (mut page, mut named) = (github.artifacts(uploads.run).await?, Vec::new());
    for number in 1.. {
        named.extend((page.items.into_iter()).filter(|it| uploads.ids.contains(&it.id)));
        // An upload between two pages shifts the list.
        named.sort_by_key(|it: &Artifact| it.id);
        named.dedup_by_key(|it| it.id);
        let is_wanted = named.len() < uploads.ids.len() && number < MOST_PAGES;
        match page.next.filter(|_| is_wanted) {
            Some(link) => page = github.next_page(&link).await?,
            None => break,
        }
    }
    Ok(named)
}

enum NoCopy {
    GitHub(GitHubError),
    Disk(io::Error),
    TooLarge,
}

impl From<io::Error> for NoCopy {
    fn from(error: io::Error) -> Self {
        Self::Disk(error)
    }
}

/// Copies it to a nameless file, since a zip's index is at its end.
async fn download(github: &RepoClient, id: ArtifactId) -> std::result::Result<File, NoCopy> {
    let file = tokio::fs::File::from_std(tempfile::tempfile()?);
    let (mut file, mut bytes) = (BufWriter::with_capacity(SPOOL_BUFFER_BYTES, file), 0);
    let mut body = github.artifact(id).await.map_err(NoCopy::GitHub)?;
    while let Some(chunk) = body.next().await {
        let chunk = chunk.map_err(|it| NoCopy::GitHub(GitHubError::Unavailable(it.to_string())))?;
        bytes += chunk.len() as u64;
        if bytes > rules::LARGEST_ARTIFACT {
            return Err(NoCopy::TooLarge);
        }
        file.write_all(&chunk).await?;
    }
    file.flush().await?;
    file.rewind().await?;
    Ok(file.into_inner().into_std().await)
}

async fn off_the_async_threads<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T> {
    let failed = |error| GitHubError::Unavailable(format!("reading an artifact: {error}"));
    task::spawn_blocking(work).await.map_err(failed)
}
