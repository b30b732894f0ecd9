//! `--repeat`: runs a command until it crashes, with the exit codes that `git bisect run` expects.

use std::{
    fs::File,
    io::{self, Seek, SeekFrom},
    path::Path,
};

use alibi_signatures::{Finding, Fingerprint, Kind, Rules, Scanner};
use anyhow::{Context, ensure};
use same_file::Handle;

use crate::{
    launch::Launch,
    report::{counted, say},
    tee::{self, Scanned},
};

const GOOD: i32 = 0;
const BAD: i32 = 1;
const UNTESTABLE: i32 = 125;
/// Anything under 128 would have git blame a commit for a mistyped path.
const BAD_INPUT: i32 = 255;

/// What one run shows.
enum Outcome {
    Crashed,
    Clean,
    /// It shows nothing either way, for this reason.
    Void(&'static str),
}

pub fn repeat(launch: &Launch, wanted_runs: u32, like: Option<&Path>) -> i32 {
    let sought = match like.map(crashes_in).transpose() {
        Ok(sought) => sought,
        Err(error) => {
            say(format_args!("{error:#}"));
            return BAD_INPUT;
        }
    };
    let (mut clean, mut void) = (0, 0);
    while clean < wanted_runs && void < wanted_runs {
        let scanned = keeping_input(|| tee::run_and_scan(launch.command(), false));
        if let Some(signal) = scanned.ending.stopped_by {
            return 128 + signal;
        }
        if scanned.ending.process.is_none() {
            return scanned.ending.status;
        }
        let run = u64::from(clean) + u64::from(void) + 1;
        match outcome(&scanned, sought.as_deref()) {
            Outcome::Crashed => {
                let how = like.map(|it| format!(" as in {}", it.display()));
                say(format_args!("run {run} crashed{}", how.unwrap_or_default()));
                return BAD;
            }
            Outcome::Clean => {
                clean += 1;
                say(format!("run {run} was clean, {clean} of {wanted_runs}"));
            }
            Outcome::Void(reason) => {
                void += 1;
                say(format_args!("run {run} {reason}, and does not count"));
            }
        }
    }
    if clean == wanted_runs {
        say(format_args!(
            "the crash did not show in {}",
            counted(clean, "clean run")
        ));
        return GOOD;
    }
    say(format_args!(
        "cannot tell, as {} did not count",
        counted(void, "run")
    ));
    UNTESTABLE
}

fn outcome(run: &Scanned, sought: Option<&[Fingerprint]>) -> Outcome {
    let crashes = || run.ending.crashes(&run.findings);
    // The very crash that is sought counts, whatever seems to have passed in spite of it.
    let on_purpose =
        (run.findings.crashes.iter()).filter(|it| sought.is_some() && it.is_on_purpose());
    match run.ending.status {
        _ if (crashes().chain(on_purpose)).any(|it| is_sought(&fingerprint(it), sought)) => {
            Outcome::Crashed
        }
        0 if run.ran_no_test => Outcome::Void("ran no test"),
        0 => Outcome::Clean,
        _ if crashes().any(|it| it.crash.kind != Kind::Panic) => {
            Outcome::Void("crashed in another way")
        }
        _ => Outcome::Void("failed in another way"),
    }
}

/// Winds an input file back afterwards, so that the next run reads the same.
fn keeping_input<T>(run: impl FnOnce() -> T) -> T {
    let input = Handle::stdin().ok();
    let file = input.as_ref().map(Handle::as_file);
    let start = file.and_then(|mut it| it.stream_position().ok());
    let result = run();
    if let Some((mut file, start)) = file.zip(start) {
        let _ = file.seek(SeekFrom::Start(start));
    }
    result
}

fn crashes_in(log: &Path) -> anyhow::Result<Vec<Fingerprint>> {
    let mut scanner = Scanner::new(&Rules::default());
    (File::open(log).and_then(|mut file| io::copy(&mut file, &mut scanner)))
        .with_context(|| format!("cannot read {}", log.display()))?;
    let crashes = scanner.findings().crashes;
    let is_all_on_purpose = crashes.iter().all(Finding::is_on_purpose);
    let crashes = crashes
        .iter()
        .filter(|it| is_all_on_purpose || !it.is_on_purpose());
    let mut crashes = Vec::from_iter(crashes.map(fingerprint));
    // Beside a crash, a panic is only a failed test.
    if crashes.iter().any(|it| is_sought(it, None)) {
        crashes.retain(|it| is_sought(it, None));
    }
    ensure!(
        !crashes.is_empty(),
        "{} shows no crash; --like takes a log as plain text",
        log.display()
    );
    Ok(crashes)
}

fn fingerprint(finding: &Finding) -> Fingerprint {
    finding.fingerprint(&Rules::default())
}

fn is_sought(crash: &Fingerprint, sought: Option<&[Fingerprint]>) -> bool {
    match sought {
        Some(sought) => sought.iter().any(|it| it.may_recur_as(crash)),
        None => crash.kind() != Kind::Panic,
    }
}
