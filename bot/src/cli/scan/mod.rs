//! `alibi scan`: finds the crashes in logs, and matches each against the earlier ones.

mod json;
mod notices;
#[cfg(test)]
mod tests;
mod text;

use std::collections::HashMap;
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use alibi_config::RepoSettings;
use alibi_signatures::{
    Catalog, Evidence, Filed, Finding, Fingerprint, FrameNote, RepoFiles, Rules, SignatureId,
};
use anyhow::Context;

use self::notices::Skipped;
use self::text::Text;
use crate::clients::logs::archive::{Content, Limits};
use crate::clients::logs::{Coverage, Log, unpack_path};
use crate::rules;

/// The exit code when some file could not be read.
const UNREADABLE: u8 = 2;
const LIMITS: Limits = Limits {
    depth: 8,
    bytes: 8 << 30,
    entries: 10_000_000,
    index_bytes: 32 << 20,
    window_bytes: 128 << 20,
};

#[derive(clap::Args)]
pub struct ScanArgs {
    /// Logs, folders or archives (zip, tar, gzip, zstd, xz, bzip2); `-` is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Print one JSON object a line, one for each distinct crash of each log
    #[arg(long)]
    json: bool,
    /// Show the frames that were dropped, and why crashes matched
    #[arg(long)]
    explain: bool,
    /// Use the [rules] of this file, which is written like .github/alibi.toml
    #[arg(long, value_name = "FILE")]
    rules: Option<PathBuf>,
    /// Tell the project's own frames by this list of its files, as `git ls-files` prints it
    #[arg(long = "files", value_name = "FILE")]
    repo_files: Option<PathBuf>,
}

pub fn run(args: ScanArgs) -> anyhow::Result<ExitCode> {
    let rules = args
        .rules
        .as_deref()
        .map(read_rules)
        .transpose()?
        .unwrap_or_default();
    let out = BufWriter::new(anstream::AutoStream::auto(io::stdout()));
    let mut session = Session::new(out, &args, &rules);
    if let Some(path) = &args.repo_files {
        session.repo_files = read_repo_files(path)?;
    }
    match session.scan_all() {
        // The reader, such as `head`, has seen enough.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(ExitCode::SUCCESS),
        result => result.context("cannot write the results"),
    }
}

struct Session<'a, W> {
    out: W,
    args: &'a ScanArgs,
    rules: &'a Rules,
    repo_files: RepoFiles,
    catalog: Catalog,
    totals: Totals,
}

#[derive(Default)]
struct Totals {
    logs: u64,
    crashes: u64,
    errors: u64,
    binaries: Skipped,
    links_to_folders: Skipped,
    /// The file and line of each signature's first crash.
    first_seen: HashMap<SignatureId, String>,
}

impl<'a, W: Write> Session<'a, W> {
    fn new(out: W, args: &'a ScanArgs, rules: &'a Rules) -> Self {
        Self {
            out,
            args,
            rules,
            repo_files: RepoFiles::default(),
            catalog: Catalog::default(),
            totals: Totals::default(),
        }
    }

    fn scan_all(&mut self) -> io::Result<ExitCode> {
        for path in &self.args.files {
            self.scan_path(path)?;
        }
        let totals = std::mem::take(&mut self.totals);
        totals.binaries.tell("binary file", "binary files");
        totals
            .links_to_folders
            .tell("link to a folder", "links to folders");
        if totals.logs > 1 && !self.args.json {
            self.text().summary(&totals)?;
        }
        self.out.flush()?;
        Ok(match totals.errors {
            0 => ExitCode::SUCCESS,
            _ => ExitCode::from(UNREADABLE),
        })
    }

    fn scan_path(&mut self, path: &Path) -> io::Result<()> {
        let given = path.to_string_lossy();
        let before = (self.totals.logs, self.totals.errors);
        unpack_path(path, LIMITS, &mut |name, content| {
            match content {
                Content::Text(bytes) => self.scan(name, bytes, Coverage::WholeText)?,
                // A file that the user named is read, whatever it looks like.
                Content::Binary(bytes) if name == given => {
                    self.scan(name, bytes, Coverage::Binary)?
                }
                Content::Binary(_) => self.totals.binaries.add(name),
                Content::LinkToFolder => self.totals.links_to_folders.add(name),
                Content::Unreadable(cause) => self.fail(name, &cause),
            }
            Ok(())
        })?;
        if (self.totals.logs, self.totals.errors) == before {
            notices::no_log(&given);
        }
        Ok(())
    }

    fn scan(&mut self, name: &str, bytes: impl Read, if_whole: Coverage) -> io::Result<()> {
        let mut log = Log::scan(name, bytes, if_whole, self.rules);
        (log.findings.crashes.iter_mut()).for_each(|it| self.repo_files.mark(it));
        self.report(&log)?;
        notices::limits_hit(&log);
        if let Coverage::Partial(cause) = &log.coverage {
            self.fail(name, cause);
        }
        Ok(())
    }

    fn fail(&mut self, name: &str, cause: &io::Error) {
        self.totals.errors += 1;
        notices::unreadable(name, cause);
    }

    fn report(&mut self, log: &Log) -> io::Result<()> {
        self.totals.logs += 1;
        let findings = log.findings.crashes.iter();
        let crashes: Vec<MatchedCrash> = findings.map(|finding| self.file(finding, log)).collect();
        if self.args.json {
            json::write(&mut self.out, log, &crashes, self.args.explain)?;
        } else {
            self.text().log(log, &crashes)?;
        }
        self.out.flush()
    }

    fn file<'f>(&mut self, finding: &'f Finding, log: &Log) -> MatchedCrash<'f> {
        let mut fingerprint = finding.fingerprint(self.rules);
        self.catalog.learn_helpers(&mut fingerprint);
        let filed = self.catalog.file(fingerprint.clone());
        let first_seen = self.totals.first_seen.get(&filed.signature).cloned();
        let here = || format!("{}:{}", log.name, finding.crash.line);
        self.totals
            .first_seen
            .entry(filed.signature)
            .or_insert_with(here);
        self.totals.crashes += 1;
        MatchedCrash {
            notes: finding.explain(&fingerprint, self.rules),
            finding,
            fingerprint,
            filed,
            first_seen,
        }
    }

    fn text(&mut self) -> Text<'_, W> {
        Text {
            out: &mut self.out,
            rules: self.rules,
            explain: self.args.explain,
        }
    }
}

/// A crash, and what the matcher made of it.
struct MatchedCrash<'a> {
    finding: &'a Finding,
    fingerprint: Fingerprint,
    filed: Filed,
    /// Where an earlier crash had its signature.
    first_seen: Option<String>,
    notes: Vec<FrameNote>,
}

impl MatchedCrash<'_> {
    /// A crash that is not specific says no more than its message does.
    fn evidence(&self) -> Evidence {
        match rules::is_specific(&self.fingerprint, self.filed.matched.ambiguous) {
            true => self.fingerprint.evidence(),
            false => Evidence::Message,
        }
    }
}

fn read_rules(path: &Path) -> anyhow::Result<Rules> {
    let context = || format!("cannot use the rules in {}", path.display());
    let text = std::fs::read_to_string(path).with_context(context)?;
    Ok(RepoSettings::parse(&text).with_context(context)?.rules)
}

fn read_repo_files(path: &Path) -> anyhow::Result<RepoFiles> {
    let context = || format!("cannot read the list of files in {}", path.display());
    let bytes = std::fs::read(path).with_context(context)?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    Ok(text.lines().map(str::trim).collect())
}
