//! The scanner and the matcher through their public API. `../README.md` describes the inputs.

mod backtrace;
mod dressing;
mod fixture;
mod formats;
mod lab;
mod limits;
mod long_runs;
mod matching;
mod quoting;
mod robustness;
mod rules_version;
mod suppressions;
mod workshop;

use alibi_signatures::{Crash, Fingerprint, Report, Rules, Scanner};

fn scan(log: impl AsRef<[u8]>) -> Report {
    let mut scanner = Scanner::new(&Rules::default());
    scanner.feed(log.as_ref());
    scanner.finish()
}

fn fingerprint(crash: &Crash) -> Fingerprint {
    Fingerprint::of(crash, &Rules::default())
}

/// Each crash as `kind | culprit | test | evidence`, with `-` for what is unknown.
fn describe(report: &Report) -> Vec<String> {
    let describe_one = |crash| {
        let print = fingerprint(crash);
        let (kind, evidence) = (print.kind().as_str(), print.evidence().as_str());
        let (culprit, test) = (print.culprit().unwrap_or("-"), print.test().unwrap_or("-"));
        format!("{kind} | {culprit} | {test} | {evidence}")
    };
    report.crashes.iter().map(describe_one).collect()
}

/// Fails with every fault at once, so that one run shows how far a change reaches.
#[track_caller]
fn assert_no_faults(faults: &[String]) {
    assert!(
        faults.is_empty(),
        "{} faults:\n{}",
        faults.len(),
        faults.join("\n")
    );
}
