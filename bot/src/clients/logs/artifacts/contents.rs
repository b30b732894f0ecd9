//! Scans the logs and JUnit XML in one artifact.

use std::fs::File;
use std::io::{self, ErrorKind, Read};

use alibi_config::RepoSettings;
use alibi_signatures::{ArtifactFile, Attachments, Findings, Scanner};

use crate::clients::logs::archive::{Content, Limits, Source, unpack};
use crate::clients::logs::log::{Format, open};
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
    found: Attachments,
    settings: RepoSettings,
    console: Findings,
    failed_targets: Vec<String>,
}

impl Contents {
    pub fn new(settings: &RepoSettings, console: &Findings) -> Self {
        let crashed = console.crashes.iter().flat_map(|it| &it.crash.test);
        let tests = console.failed_tests.iter().chain(crashed);
        Self {
            found: Attachments::default(),
            settings: settings.clone(),
            console: console.clone(),
            failed_targets: tests.filter(|it| it.starts_with("//")).cloned().collect(),
        }
    }

    /// One account of the console and of all that has been read.
    pub fn joined(&self) -> Findings {
        let mut found = self.found.clone();
        found.mask_like(&self.console);
        self.console.clone().join(found, &self.settings.rules)
    }

    /// Reads all that it can, and returns why the first thing that it could not was not read.
    pub fn read(&mut self, artifact: &str, file: File) -> Option<ArtifactGap> {
        if file.metadata().is_ok_and(|it| it.len() == 0) {
            return Some(ArtifactGap::Broken);
        }
        let (blank, mut failure) = (Scanner::new(&self.settings.rules), None);
        let result = unpack("", Source::File(file), LIMITS, &mut |name, content| {
            // An upload of one file has that file's name.
            let path = name
                .strip_prefix('/')
                .unwrap_or(artifact)
                .replace('\\', "/");
            let result = match content {
                _ if rules::is_test_data(&path) && !name.is_empty() => Ok(()),
                Content::Text(bytes) => self.scan(artifact, &path, bytes, &blank),
                Content::Binary(_) | Content::LinkToFolder => Ok(()),
                Content::Unreadable(_) if !name.is_empty() && !rules::may_be_read(&path) => Ok(()),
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

    fn scan(
        &mut self,
        artifact: &str,
        path: &str,
        bytes: impl Read,
        blank: &Scanner,
    ) -> io::Result<()> {
        let (head, bytes) = open(bytes);
        let format = Format::of(&head);
        let owner = match format {
            // Its failures are not the test's last word, and the log beside it has its crash.
            Format::Junit if rules::is_earlier_attempt(path) => return Ok(()),
            Format::Junit | Format::Ctest => None,
            Format::Plain if !rules::may_be_a_log(path) => return Ok(()),
            Format::Plain => Some(rules::owner_of_log(path, &head, &self.failed_targets)),
        };
        let is_whole = format.read(bytes, blank, &mut |mut found: Findings, of| {
            // A crash that is not tracked must explain no failed test.
            (found.crashes).retain(|it| rules::is_tracked(it, &self.settings));
            for finding in &mut found.crashes {
                finding.found_in = Some(ArtifactFile::new(artifact, path));
            }
            self.found.add(found, owner.clone().unwrap_or(of));
        })?;
        is_whole
            .then_some(())
            .ok_or(ErrorKind::UnexpectedEof.into())
    }
}
