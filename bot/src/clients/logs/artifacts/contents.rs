//! Scans the logs and JUnit XML in one artifact.

use std::fs::File;
use std::io::{self, ErrorKind, Read};

use alibi_config::RepoSettings;
use alibi_signatures::{Attachments, Findings, Scanner};

use crate::clients::logs::archive::{Content, Limits, Source, unpack};
use crate::clients::logs::log::{OnOutput, open, scan_plain};
use crate::clients::logs::{ctest, junit};
use crate::model::ArtifactGap;
use crate::rules;

const LIMITS: Limits = Limits {
    depth: 4,
    bytes: 4 << 30,
    entries: 20_000,
    index_bytes: 4 << 20,
    window_bytes: 8 << 20,
};

/// What the artifacts of one job have held so far.
pub struct Contents {
    pub found: Attachments,
    settings: RepoSettings,
    job_ran_bazel: bool,
}

impl Contents {
    pub fn new(settings: &RepoSettings, console: &Findings) -> Self {
        let crashed = console.crashes.iter().flat_map(|it| &it.crash.test);
        let mut tests = console.failed_tests.iter().chain(crashed);
        Self {
            found: Attachments::default(),
            settings: settings.clone(),
            job_ran_bazel: tests.any(|it| it.starts_with("//")),
        }
    }

    /// Reads all that it can, and returns why the first thing that it could not was not read.
    pub fn read(&mut self, artifact: &str, file: File) -> Option<ArtifactGap> {
        let (unused, mut failure) = (Scanner::new(&self.settings.rules), None);
        let result = unpack("", Source::File(file), LIMITS, &mut |name, content| {
            // An upload of one file has that file's name.
            let path = name
                .strip_prefix('/')
                .unwrap_or(artifact)
                .replace('\\', "/");
            let result = match content {
                _ if rules::is_test_data(&path) && !name.is_empty() => Ok(()),
                Content::Text(bytes) => self.scan(&path, bytes, &unused),
                Content::Binary(_) | Content::LinkToFolder => Ok(()),
                Content::Unreadable(cause) => Err(cause),
            };
            failure = failure.take().or(result.err());
            Ok(())
        });
        failure.or(result.err()).map(|cause| match cause.kind() {
            ErrorKind::FileTooLarge | ErrorKind::OutOfMemory => ArtifactGap::TooLarge,
            ErrorKind::Unsupported => ArtifactGap::Unsupported,
            ErrorKind::StorageFull => ArtifactGap::Unavailable,
            _ => ArtifactGap::Broken,
        })
    }

    fn scan(&mut self, path: &str, bytes: impl Read, unused: &Scanner) -> io::Result<()> {
        // A crash of a kind that is not tracked must explain no failed test.
        let on_output: &mut OnOutput = &mut |mut found: Findings, of| {
            (found.crashes).retain(|it| self.settings.kinds.contains(&it.crash.kind));
            self.found.add(found, of);
        };
        let (head, bytes) = open(bytes);
        if junit::is_junit(&head) {
            // Its failures are not the test's last word, and the log beside it has its crash.
            if rules::is_earlier_attempt(path) {
                return Ok(());
            }
            let is_whole = junit::read(bytes, unused, on_output)?;
            is_whole
                .then_some(())
                .ok_or(io::ErrorKind::UnexpectedEof.into())
        } else if ctest::is_ctest_log(&head) {
            ctest::read(bytes, unused, on_output)
        } else if rules::is_named_like_a_log(path) {
            let (found, result) = scan_plain(bytes, unused.clone());
            on_output(found, rules::owner_of_log(path, &head, self.job_ran_bazel));
            result
        } else {
            Ok(())
        }
    }
}
