//! What a file in an artifact is, by its path: a log, a bazel test's output, or something that only
//! quotes crashes.

use std::sync::LazyLock;

use alibi_signatures::{OutputOf, TestSource};
use regex::Regex;

const PACKED: [&str; 7] = ["gz", "zst", "xz", "bz2", "zip", "tar", "tgz"];
const LOG_ENDINGS: [&str; 14] = [
    "log",
    "txt",
    "out",
    "err",
    "stdout",
    "stderr",
    "output",
    "trace",
    "backtrace",
    "bt",
    "crash",
    "report",
    "tap",
    "valgrind",
];

static TEST_DATA: LazyLock<Regex> = LazyLock::new(|| {
    let folders = r"test[-_]?data|fixtures?|corpus|goldens?|expected|_*snapshots_*|docs?|node_modules|site-packages|\.git|[^/]*\.runfiles";
    let pattern = format!(
        r"(?i)(?:^|/)(?:{folders})/|(?:^|[/._-])(?:expected|golden|readme|changelog)[^/]*$"
    );
    Regex::new(&pattern).expect("the pattern is valid")
});
/// What bazel puts below a target's folder.
static BELOW_TARGET: LazyLock<Regex> = LazyLock::new(|| {
    let pattern =
        r"(?:^|/)(?:(?:shard|run)_\d+_of_\d+\w*/|test_attempts/|test\.outputs/|test\.log)";
    Regex::new(pattern).expect("the pattern is valid")
});

/// Whether a file is input to tests or to readers, and no output of this job.
pub fn is_test_data(path: &str) -> bool {
    TEST_DATA.is_match(path)
}

/// Whether a file is named as logs are: `server.log`, `asan.812` or `stderr`, but not `cart.cc`.
pub fn is_named_like_a_log(path: &str) -> bool {
    let name = file_name(path).to_lowercase();
    let mut endings = name.split('.').skip(1).filter(|it| !PACKED.contains(it));
    endings.clone().last().is_none_or(|last| {
        LOG_ENDINGS.contains(&last) || last.ends_with("san") || last.starts_with(char::is_numeric)
    }) || endings.any(|it| it == "log")
}

/// Whether bazel made it for an attempt after which it made another.
pub fn is_earlier_attempt(path: &str) -> bool {
    file_name(path).starts_with("attempt_") && path.contains("_attempts/")
}

/// Whose output a log is. Bazel keeps those of passing tests too. It names the target in the `head`
/// of a log, and in its path, which is all there is to go by for a test's other files.
pub fn owner_of_log(path: &str, head: &str, job_ran_bazel: bool) -> OutputOf {
    let stated = (head.lines().take(3)).find_map(|it| it.strip_prefix("Executing tests from "));
    let by_path = || {
        let folder = &path[..BELOW_TARGET.find(path).filter(|_| job_ran_bazel)?.start()];
        let is_root = |part: &str| {
            let ending = part.rsplit_once('.').unwrap_or_default().1;
            part.ends_with("testlogs") || PACKED.contains(&ending)
        };
        let parts = Vec::from_iter(folder.split('/'));
        let below_root = parts.rsplit(|part| is_root(part)).next()?;
        Some(bazel_label(&below_root.join("/")))
    };
    match stated.map(|it| it.trim().to_owned()).or_else(by_path) {
        Some(label) if is_earlier_attempt(path) => {
            OutputOf::EarlierAttempt(label, TestSource::Program)
        }
        Some(label) => OutputOf::Test(label, TestSource::Program),
        None => OutputOf::Anything,
    }
}

/// `//col:scan_test` for `col/scan_test`.
pub fn bazel_label(folder: &str) -> String {
    let (package, target) = folder.rsplit_once('/').unwrap_or(("", folder));
    format!("//{package}:{target}")
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn logs_are_told_from_sources_and_test_data() {
        let is_log = |path: &str| is_named_like_a_log(path) && !is_test_data(path);
        for path in [
            "asan.cart_test.812",
            "build/Testing/Temporary/LastTest.log",
            "logs/server.log.1.gz",
            "db.ci.root.log.INFO.20260302-093000.812",
            "stderr",
            "unexpected_exit.log",
            "cart.UBSAN",
        ] {
            assert!(is_log(path), "{path}");
        }
        for path in [
            "src/cart.cc",
            "src/log.cc",
            "NOTES.md",
            "tests/testdata/asan.log",
            "cart.expected.txt",
            "cart_test.runfiles/crash.txt",
        ] {
            assert!(!is_log(path), "{path}");
        }
    }

    #[test]
    fn a_bazel_log_belongs_to_its_target() {
        let target = || "//col:scan_test".to_owned();
        let its_own = OutputOf::Test(target(), TestSource::Program);
        for path in [
            "col/scan_test/shard_3_of_8/test.log",
            "k8-fastbuild/testlogs/col/scan_test/test.log",
            "logs.tar.gz/col/scan_test/test.outputs/outputs.zip/asan.812",
        ] {
            assert_eq!(owner_of_log(path, "", true), its_own, "{path}");
            assert_eq!(owner_of_log(path, "", false), OutputOf::Anything);
        }
        let head =
            "exec ${PAGER:-/usr/bin/less} \"$0\" || exit 1\nExecuting tests from //col:scan_test\n";
        assert_eq!(owner_of_log("test.log", head, false), its_own);
        assert_eq!(
            owner_of_log("col/scan_test/test_attempts/attempt_1.log", "", true),
            OutputOf::EarlierAttempt(target(), TestSource::Program)
        );
    }
}
