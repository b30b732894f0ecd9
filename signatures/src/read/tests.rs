//! Short logs, each with what must be read in it.
//!
//! A case in `cases/` is a line `@@ title`, lines that start with `=> `, and the log.

use crate::{Finding, Findings, Fingerprint, Rules, Scanner};

fn check(cases: &str, describe: impl Fn(&Findings) -> Vec<String>) {
    let mut faults = String::new();
    for case in format!("\n{cases}").split("\n@@ ").skip(1) {
        let (title, rest) = case.split_once('\n').unwrap();
        let (wanted, log): (Vec<_>, Vec<_>) = rest.lines().partition(|it| it.starts_with("=> "));
        let wanted: Vec<_> = wanted.iter().map(|line| &line["=> ".len()..]).collect();
        let mut scanner = Scanner::new(&Rules::default());
        scanner.feed(log.join("\n").as_bytes());
        let found = describe(&scanner.findings());
        if found != wanted {
            faults += &format!("{title}\n  wanted {wanted:?}\n  found  {found:?}\n");
        }
    }
    assert!(faults.is_empty(), "{faults}");
}

/// `kind | culprit | test` for each crash.
fn blame(findings: &Findings) -> Vec<String> {
    let describe = |Finding { crash, .. }: &Finding| {
        let fingerprint = Fingerprint::of(crash, &Rules::default());
        let [culprit, test] =
            [fingerprint.culprit(), crash.test.as_deref()].map(|name| name.unwrap_or("-"));
        format!("{} | {culprit} | {test}", crash.kind)
    };
    findings.crashes.iter().map(describe).collect()
}

/// The same, followed by what the notes of `alibi-run` add.
fn noted(findings: &Findings) -> Vec<String> {
    let describe = |(blame, finding): (String, &Finding)| {
        let runs = (finding.further_runs).map(|it| format!("{} of {}", it.crashes, it.runs));
        let later = finding.later_tests.as_ref().map(|it| {
            let which = if it.is_whole_program { "all" } else { "later" };
            let counts = [it.passed, it.skipped, it.failed, it.not_run].map(|it| it.to_string());
            let text = format!("{which} {} {}", counts.join("/"), it.failed_names.join(" "));
            text.trim_end().to_owned()
        });
        let purpose = finding.is_on_purpose().then(|| "on purpose".to_owned());
        Vec::from_iter([Some(blame), runs, later, purpose].into_iter().flatten()).join(" | ")
    };
    let crashes = blame(findings).into_iter().zip(&findings.crashes);
    crashes.map(describe).collect()
}

/// `kind | source test` for each crash, then `failed test` for each other failure.
fn outcomes(findings: &Findings) -> Vec<String> {
    let describe = |finding: &Finding| {
        let test = match &finding.crash.test {
            Some(test) => format!("{:?} {test}", finding.test_source),
            None => "-".to_owned(),
        };
        let retry = match (finding.passed_on_retry, finding.was_retried) {
            (true, _) => " | passed on retry",
            (false, true) => " | retried",
            (false, false) => "",
        };
        format!("{} | {test}{retry}", finding.crash.kind)
    };
    let failures = (findings.failed_tests.iter()).map(|test| format!("failed {test}"));
    let crashes = findings.crashes.iter().map(describe);
    crashes.chain(failures).collect()
}

/// `kind | file:line | subject` for each crash.
fn checks(findings: &Findings) -> Vec<String> {
    let describe = |Finding { crash, .. }: &Finding| {
        let place = (crash.place.as_ref())
            .and_then(|place| Some(format!("{}:{}", place.file.as_ref()?, place.line?)));
        let [place, subject] = [&place, &crash.subject].map(|it| it.as_deref().unwrap_or("-"));
        format!("{} | {place} | {subject}", crash.kind)
    };
    findings.crashes.iter().map(describe).collect()
}

#[test]
fn reports_are_read_in_their_odd_forms() {
    check(include_str!("cases/reports.txt"), blame);
}

#[test]
fn a_crash_is_given_its_test() {
    check(include_str!("cases/runners.txt"), blame);
}

#[test]
fn talk_of_crashes_is_no_crash() {
    check(include_str!("cases/quiet.txt"), blame);
}

#[test]
fn a_test_is_a_case_a_program_or_a_guess() {
    check(include_str!("cases/sources.txt"), outcomes);
}

#[test]
fn a_retry_counts_only_if_it_passed() {
    check(include_str!("cases/retries.txt"), outcomes);
}

#[test]
fn each_program_has_its_own_report() {
    check(include_str!("cases/programs.txt"), outcomes);
}

#[test]
fn a_failed_check_gives_its_place_and_condition() {
    check(include_str!("cases/checks.txt"), checks);
}

#[test]
fn the_lines_of_alibi_run_join_the_crash_that_they_are_about() {
    check(include_str!("cases/alibi_run.txt"), noted);
}
