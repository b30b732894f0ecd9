//! What a file in an artifact is, by its path: a log, a bazel test's output, or something that only
//! quotes crashes.

use std::sync::LazyLock;

use alibi_signatures::{OutputOf, TestSource};
use regex::Regex;

const PACKED: [&str; 7] = ["gz", "zst", "xz", "bz2", "zip", "tar", "tgz"];
/// The endings of sources, documents and data, which may only quote a crash.
const NO_LOGS: &str = "c cc cpp cxx c++ h hh hpp hxx inc inl ipp tcc cu cuh m mm s asm ll i ii rs go \
    zig swift java kt scala cs f f90 py pyi pyx rb pl pm t php lua r jl js mjs cjs jsx ts tsx dart \
    sh bash bat ps1 sql test cmake mk am ac in bzl bazel ninja d proto patch diff supp snap \
    md markdown rst adoc tex pdf htm html css svg xml ipynb yml yaml toml ini cfg conf gcov info \
    o a so dylib dll exe lib pdb core dmp";

static TEST_DATA: LazyLock<Regex> = LazyLock::new(|| {
    let folders = r"test[-_]?data|fixtures?|corpus|goldens?|expected|_*snapshots_*|docs?|node_modules|site-packages|\.git|[^/]*\.runfiles";
    let pattern = format!(
        r"(?i)(?:^|/)(?:{folders})/|(?:^|[/.])(?:expected|golden|readme|changelog)(?:\.\w+)?$|[_-](?:expected|golden)\.(?:txt|out)$|(?:^|/)(?:expected|golden)[_-][^/]*\.(?:txt|out)$"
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

/// Whether a file may be a log, as `asan.812` or `stderr.shopd` may, but not `cart.cc` or `core.7.xz`.
pub fn may_be_a_log(path: &str) -> bool {
    let name = file_name(path).to_lowercase();
    let parts = Vec::from_iter(name.split('.').filter(|it| !PACKED.contains(it)));
    match parts[..] {
        ["core", ref rest @ ..] if rest.iter().all(|it| it.parse::<u64>().is_ok()) => false,
        [_, ref endings @ .., last] => {
            endings.contains(&"log") || !NO_LOGS.split(' ').any(|it| it == last)
        }
        _ => true,
    }
}

/// Whether anything is lost if a file cannot be unpacked.
pub fn may_be_read(path: &str) -> bool {
    may_be_a_log(path) || file_name(path).contains(".xml")
}

/// Whether bazel made it for an attempt after which it made another.
pub fn is_earlier_attempt(path: &str) -> bool {
    file_name(path).starts_with("attempt_") && path.contains("_attempts/")
}

/// Whose output a log is. Bazel keeps those of passing tests too. It names the target in the `head`
/// of a log, and in its path, which is all there is to go by for a test's other files.
pub fn owner_of_log(path: &str, head: &str, failed_targets: &[String]) -> OutputOf {
    let stated = (head.lines().take(3)).find_map(|it| it.strip_prefix("Executing tests from "));
    let by_path = || target_by_path(path, failed_targets);
    match stated.map(|it| it.trim().to_owned()).or_else(by_path) {
        Some(label) if is_earlier_attempt(path) => {
            OutputOf::EarlierAttempt(label, TestSource::Program)
        }
        Some(label) => OutputOf::Test(label, TestSource::Program),
        None => OutputOf::Anything,
    }
}

/// An upload may add folders before a target's, or leave out those that all its files share.
fn target_by_path(path: &str, failed: &[String]) -> Option<String> {
    let folder = &path[..BELOW_TARGET
        .find(path)
        .filter(|_| !failed.is_empty())?
        .start()];
    let is_root = |part: &&str| {
        let ending = part.rsplit_once('.').unwrap_or_default().1;
        part.ends_with("testlogs") || PACKED.contains(&ending)
    };
    let parts = Vec::from_iter(folder.split('/').filter(|it| !matches!(*it, "" | ".")));
    let below_root = parts.rsplit(is_root).next()?;
    let shared = |label: &str| {
        let own = Vec::from_iter(label.split(['/', ':']).filter(|it| !it.is_empty()));
        let fits = own.ends_with(below_root) || below_root.ends_with(&own);
        fits.then(|| own.len().min(below_root.len()))
    };
    let Some(most) = failed.iter().filter_map(|it| shared(it)).max() else {
        // It is of a target that did not fail, unless its folder is just one for logs.
        let is_nameless = matches!(below_root, [only] if only.contains("log"));
        return (!is_nameless).then(|| bazel_label(&below_root.join("/")));
    };
    let mut best = failed.iter().filter(|it| shared(it) == Some(most));
    best.next()
        .filter(|first| best.all(|it| it == *first))
        .cloned()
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
        let is_log = |path: &str| may_be_a_log(path) && !is_test_data(path);
        for path in [
            "asan.cart_test.812",
            "build/Testing/Temporary/LastTest.log",
            "logs/server.log.1.gz",
            "db.ci.root.log.INFO.20260302-093000.812",
            "stderr",
            "unexpected_exit.log",
            "cart.UBSAN",
            "test_golden_images.log",
            "expected_test.log",
            "core.12.gdb",
            "server.stacktrace",
            "crash.dump",
            "stderr.shopd",
            "asan_log.123.shopd",
        ] {
            assert!(is_log(path), "{path}");
        }
        for path in [
            "src/cart.cc",
            "src/log.cc",
            "NOTES.md",
            "core.1.xz",
            "expected_output.txt",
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
            "test.log",
            "shard_3_of_8/test.log",
            "scan_test/test.log",
            "logs/col/scan_test/test.outputs/asan.1",
            "k8-fastbuild/testlogs/col/scan_test/test.log",
            "logs.tar.gz/col/scan_test/test.outputs/outputs.zip/asan.812",
        ] {
            assert_eq!(owner_of_log(path, "", &[target()]), its_own, "{path}");
            assert_eq!(owner_of_log(path, "", &[]), OutputOf::Anything);
        }
        let two = [target(), "//col:sort_test".to_owned()];
        assert_eq!(owner_of_log("test.log", "", &two), OutputOf::Anything);
        assert_ne!(owner_of_log("row/scan_test/test.log", "", &two), its_own);
        let head =
            "exec ${PAGER:-/usr/bin/less} \"$0\" || exit 1\nExecuting tests from //col:scan_test\n";
        assert_eq!(owner_of_log("test.log", head, &[]), its_own);
        assert_eq!(
            owner_of_log("col/scan_test/test_attempts/attempt_1.log", "", &two),
            OutputOf::EarlierAttempt(target(), TestSource::Program)
        );
    }
}
