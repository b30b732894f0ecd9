//! Recorded jobs: what is left of a console once its files are joined with it.

use std::fs::{self, File};
use std::path::Path;

use alibi_config::RepoSettings;
use alibi_signatures::{Findings, Kind};

use super::contents::Contents;
use crate::clients::logs::{Coverage, Log};

fn joined(job: &str, file: &str, settings: &RepoSettings) -> Findings {
    let jobs = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures/artifacts");
    let console = fs::read(jobs.join(job).join("console.log")).unwrap();
    let console = Log::scan("", &console[..], Coverage::WholeText, &settings.rules).findings;
    let mut contents = Contents::new(settings, &console);
    let gap = contents.read(file, File::open(jobs.join(job).join(file)).unwrap());
    assert_eq!(gap, None);
    contents.joined()
}

#[test]
fn a_failed_test_stays_unexplained_unless_it_crashed() {
    let price = &["price", "PriceTest.RoundsHalfUp"][..];
    for (job, file, crashes, failed) in [
        ("log-path", "asan.812", 1, &["cart"][..]),
        ("log-path-abort", "asan.812", 1, &[]),
        ("log-path-on-purpose", "asan.812", 0, price),
        ("ctest-junit", "junit.xml", 3, price),
        ("ctest-last-test", "LastTest.log", 3, price),
        ("googletest", "junit.xml", 0, &price[1..]),
        (
            "pytest",
            "junit.xml",
            1,
            &["tests/test_shop.py::test_rounds"],
        ),
    ] {
        let all = joined(job, file, &RepoSettings::default());
        assert_eq!(all.crashes.len(), crashes, "{job}");
        assert_eq!(all.failed_tests, failed, "{job}");
    }
}

#[test]
fn a_leak_in_the_console_and_in_junit_is_one_of_the_same_size() {
    let all = joined("ctest-leak", "junit.xml", &RepoSettings::default());
    let [leak] = &all.crashes[..] else {
        panic!("{all:?}");
    };
    assert_eq!(leak.crash.leaked_bytes, Some(256));
    assert!(leak.other_tests.is_empty() && all.failed_tests.is_empty());
}

#[test]
fn a_crash_of_a_kind_that_is_not_tracked_explains_nothing() {
    let settings = RepoSettings {
        kinds: vec![Kind::Segfault],
        ..RepoSettings::default()
    };
    let all = joined("log-path", "asan.812", &settings);
    assert!(all.crashes.is_empty());
    assert_eq!(all.failed_tests, ["cart"]);
}

#[test]
fn ctests_log_is_read_test_by_test_without_a_console_too() {
    let log =
        include_bytes!("../../../../../tests/fixtures/artifacts/ctest-last-test/LastTest.log");
    let all = Log::scan("", &log[..], Coverage::WholeText, &Default::default()).findings;
    assert!(!format!("{all:?}").contains("AppendLine"));
    let lines = Vec::from_iter(log.split(|&it| it == b'\n'));
    let crash = &all.crashes[0].crash;
    assert!(String::from_utf8_lossy(lines[crash.line as usize - 1]).contains(&crash.message));
}
