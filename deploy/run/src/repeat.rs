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
    tee,
};

const GOOD: i32 = 0;
const BAD: i32 = 1;
const UNTESTABLE: i32 = 125;
/// Anything under 128 would have git blame a commit for a mistyped path.
const BAD_INPUT: i32 = 255;

pub fn repeat(launch: &Launch, wanted_runs: u32, like: Option<&Path>) -> i32 {
    let sought = match like.map(crashes_in).transpose() {
        Ok(sought) => sought,
        Err(error) => {
            say(format_args!("{error:#}"));
            return BAD_INPUT;
        }
    };
    let (mut clean, mut failed) = (0, 0);
    // Each run reads an input file from the same place.
    let input = Handle::stdin().ok();
    let start = input
        .as_ref()
        .and_then(|it| Some((it.as_file(), it.as_file().stream_position().ok()?)));
    while clean < wanted_runs && failed < wanted_runs {
        if let Some((mut file, position)) = start {
            let _ = file.seek(SeekFrom::Start(position));
        }
        let tee::Scanned {
            ending,
            findings,
            ran_no_test,
        } = tee::run_and_scan(launch.command(), false);
        if let Some(signal) = ending.stopped_by {
            return 128 + signal;
        }
        if ending.process.is_none() {
            return ending.status;
        }
        let run = u64::from(clean) + u64::from(failed) + 1;
        let crashes = Vec::from_iter(ending.crashes(&findings).map(fingerprint));
        // The very crash that is sought counts, whatever seems to have passed in spite of it.
        let survived = findings
            .crashes
            .iter()
            .filter(|it| sought.is_some() && it.is_on_purpose());
        let mut all = survived.map(fingerprint).chain(crashes.clone());
        if all.any(|it| is_sought(&it, sought.as_deref())) {
            let how = like.map(|it| format!(" as in {}", it.display()));
            say(format_args!("run {run} crashed{}", how.unwrap_or_default()));
            return BAD;
        }
        let flaw = match ending.status {
            0 if ran_no_test => "ran no test",
            0 => {
                clean += 1;
                say(format_args!(
                    "run {run} was clean, {clean} of {wanted_runs}"
                ));
                continue;
            }
            _ if crashes.iter().any(|it| is_sought(it, None)) => "crashed in another way",
            _ => "failed in another way",
        };
        failed += 1;
        say(format_args!("run {run} {flaw}, and does not count"));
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
        counted(failed, "run")
    ));
    UNTESTABLE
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
