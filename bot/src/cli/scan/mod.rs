//! `alibi scan`: finds the crashes in logs, and matches each against the earlier ones.

mod json;
mod text;

use std::collections::HashMap;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use alibi_config::RepoSettings;
use alibi_signatures::{
    Catalog, Crash, Evidence, Filed, Fingerprint, FrameNote, Rules, SignatureId, explain,
};
use anyhow::Context;

use self::text::Text;
use crate::clients::logs::{Log, MAX_UNPACKED_BYTES, scan_file};
use crate::rules;

/// The exit code when some file could not be read.
const UNREADABLE: u8 = 2;

#[derive(clap::Args)]
pub struct ScanArgs {
    /// Logs to read: text, gzip or the zip that GitHub Actions serves; `-` is standard input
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
}

pub fn run(args: ScanArgs) -> anyhow::Result<ExitCode> {
    let rules = args
        .rules
        .as_deref()
        .map(read_rules)
        .transpose()?
        .unwrap_or_default();
    let mut session = Session {
        out: BufWriter::new(anstream::AutoStream::auto(io::stdout())),
        args: &args,
        rules: &rules,
        catalog: Catalog::default(),
        totals: Totals::default(),
    };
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
    catalog: Catalog,
    totals: Totals,
}

#[derive(Default)]
struct Totals {
    logs: u64,
    crashes: u64,
    /// The file and line of each signature's first crash.
    first_seen: HashMap<SignatureId, String>,
}

impl<W: Write> Session<'_, W> {
    fn scan_all(&mut self) -> io::Result<ExitCode> {
        let mut code = ExitCode::SUCCESS;
        for path in &self.args.files {
            let mut written = Ok(());
            let read = scan_file(path, self.rules, &mut |log| {
                if written.is_ok() {
                    written = self.report(&log);
                }
            });
            written?;
            if let Err(error) = read {
                _ = writeln!(
                    io::stderr(),
                    "error: cannot read {}: {error}",
                    path.display()
                );
                code = ExitCode::from(UNREADABLE);
            }
        }
        if self.totals.logs > 1 && !self.args.json {
            let totals = std::mem::take(&mut self.totals);
            self.text().summary(&totals)?;
        }
        self.out.flush()?;
        Ok(code)
    }

    fn report(&mut self, log: &Log) -> io::Result<()> {
        self.totals.logs += 1;
        let crashes = log.report.crashes.iter();
        let crashes: Vec<MatchedCrash> = crashes.map(|crash| self.file(crash, log)).collect();
        if self.args.json {
            json::write(&mut self.out, log, &crashes, self.args.explain)?;
        } else {
            self.text().log(log, &crashes)?;
        }
        self.out.flush()?;
        warn_of_limits(log);
        Ok(())
    }

    fn file<'c>(&mut self, crash: &'c Crash, log: &Log) -> MatchedCrash<'c> {
        let fingerprint = Fingerprint::of(crash, self.rules);
        let filed = self.catalog.file(fingerprint.clone());
        let first_seen = self.totals.first_seen.get(&filed.signature).cloned();
        let here = || format!("{}:{}", log.name, crash.line);
        self.totals
            .first_seen
            .entry(filed.signature)
            .or_insert_with(here);
        self.totals.crashes += 1;
        MatchedCrash {
            crash,
            fingerprint,
            filed,
            first_seen,
            notes: explain(crash, self.rules),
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
    crash: &'a Crash,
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

fn warn_of_limits(log: &Log) {
    let cut = log.is_cut.then(|| {
        format!(
            "Only the first {} GiB were unpacked.",
            MAX_UNPACKED_BYTES >> 30
        )
    });
    for limit in log
        .report
        .limits_hit
        .iter()
        .map(ToString::to_string)
        .chain(cut)
    {
        _ = writeln!(
            io::stderr(),
            "warning: {}: {limit}",
            text::printable(&log.name)
        );
    }
}
