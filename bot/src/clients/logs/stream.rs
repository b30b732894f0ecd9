//! Streams one log through the scanner.

use std::sync::LazyLock;
use std::{io, thread};

use alibi_signatures::{Findings, Rules, Scanner};
use bytes::Bytes;
use futures_util::StreamExt;
use tokio::sync::Semaphore;
use tokio::task;

use super::uploads::UploadLines;
use crate::clients::outbound::LogStream;
use crate::model::ArtifactId;

const MAX_LOG_BYTES: u64 = 2 * 1024 * 1024 * 1024;
/// How much of a log's start is kept, to find its checkout. That is among a job's first steps.
const OPENING_BYTES: usize = 1024 * 1024;
/// Chunks are gathered up to this size before they go to a scanning thread.
const BATCH_BYTES: usize = 512 * 1024;

pub struct ReadLog {
    pub findings: Findings,
    pub bytes: u64,
    /// Whether it went on beyond the limit.
    pub is_cut: bool,
    pub opening: Vec<u8>,
    /// The artifacts that it says its job uploaded.
    pub artifacts: Vec<ArtifactId>,
}

/// Scans a log in constant memory, off the threads that answer webhooks.
pub async fn read_log(log: LogStream, rules: &Rules) -> io::Result<ReadLog> {
    read_up_to(log, rules, MAX_LOG_BYTES).await
}

async fn read_up_to(mut log: LogStream, rules: &Rules, limit: u64) -> io::Result<ReadLog> {
    let mut readers = (Scanner::new(rules), UploadLines::default());
    let (mut bytes, mut is_cut, mut opening) = (0, false, Vec::new());
    let (mut batch, mut batched) = (Vec::new(), 0);
    while !is_cut && let Some(chunk) = log.next().await {
        let mut chunk = chunk?;
        is_cut = chunk.len() as u64 > limit - bytes;
        chunk.truncate(usize::try_from(limit - bytes).unwrap_or(usize::MAX));
        bytes += chunk.len() as u64;
        opening.extend_from_slice(&chunk[..chunk.len().min(OPENING_BYTES - opening.len())]);
        batched += chunk.len();
        batch.push(chunk);
        if batched >= BATCH_BYTES {
            let full = std::mem::take(&mut batch);
            readers = on_a_spare_core(move || fed(readers, &full)).await?;
            batched = 0;
        }
    }
    let finish = move || {
        let (scanner, uploads) = fed(readers, &batch);
        (scanner.findings(), uploads.finish())
    };
    let (findings, artifacts) = on_a_spare_core(finish).await?;
    Ok(ReadLog {
        findings,
        bytes,
        is_cut,
        opening,
        artifacts,
    })
}

/// Leaves one core to the webhooks, which cannot wait.
async fn on_a_spare_core<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> io::Result<T> {
    static SPARE_CORES: LazyLock<Semaphore> = LazyLock::new(|| {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        Semaphore::new((cores - 1).max(1))
    });
    let _core = SPARE_CORES.acquire().await;
    Ok(task::spawn_blocking(work).await?)
}

fn fed(mut readers: (Scanner, UploadLines), chunks: &[Bytes]) -> (Scanner, UploadLines) {
    for chunk in chunks {
        readers.0.feed(chunk);
        readers.1.feed(chunk);
    }
    readers
}

#[cfg(test)]
mod tests {
    use super::*;

    const CRASH: &str = "free(): invalid pointer\nAborted (core dumped)\n";

    fn log(chunks: Vec<io::Result<&'static str>>) -> LogStream {
        Box::pin(futures_util::stream::iter(chunks).map(|chunk| chunk.map(Bytes::from)))
    }

    #[tokio::test]
    async fn a_log_is_scanned_up_to_the_limit_and_marked_as_cut() {
        let (rules, limit) = (Rules::default(), CRASH.len() as u64);
        let whole = read_up_to(log(vec![Ok(CRASH)]), &rules, limit)
            .await
            .unwrap();
        assert_eq!((whole.is_cut, whole.findings.crashes.len()), (false, 1));

        let longer = log(vec![
            Ok(CRASH),
            Ok("[ RUN      ] Other.Test\nSegmentation fault\n"),
        ]);
        let cut = read_up_to(longer, &rules, limit).await.unwrap();
        assert_eq!(
            (cut.is_cut, cut.bytes, cut.findings.crashes.len()),
            (true, limit, 1)
        );
    }

    #[tokio::test]
    async fn a_log_that_breaks_off_gives_no_report() {
        let broken = log(vec![Ok(CRASH), Err(io::Error::other("reset"))]);
        assert!(read_log(broken, &Rules::default()).await.is_err());
    }
}
