//! A folder in which programs are built and run, as in a CI job.

use std::{
    fs,
    path::PathBuf,
    process::{Command, Stdio},
};

use alibi_signatures::{Finding, Findings, Rules, Scanner};
use tempfile::TempDir;

pub const C: &str = "cc -g -O1 -pthread $SOURCES/oven.c -o oven";
pub const GOOGLETEST: &str =
    "g++ -g $SOURCES/oven_test.cc -lgtest -lgtest_main -pthread -o oven_test";
pub const RUST: &str = "rustc -g -O $SOURCES/oven.rs -o oven";
pub const PYTHON: &str = "cc -g -shared -fPIC $(pkg-config --cflags python3) $SOURCES/oven_module.c -o oven.so; cp $SOURCES/test_oven.py .";

pub struct Job(TempDir);

/// What a script printed on both outputs, and how it ended.
pub struct Log {
    pub status: i32,
    pub text: String,
}

impl Job {
    /// `alibi-run` is on the `PATH` of all scripts, and `$SOURCES` is the folder of the programs.
    pub fn new(build: &str) -> Self {
        let job = Self(TempDir::new().unwrap());
        fs::create_dir(job.path("bin")).unwrap();
        std::os::unix::fs::symlink(super::ALIBI_RUN, job.path("bin/alibi-run")).unwrap();
        let built = job.run(&format!("set -e\n{build}"));
        assert_eq!(built.status, 0, "{}", built.text);
        job
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// The script's last command takes the shell's place, so that no shell remarks on a death.
    pub fn run(&self, script: &str) -> Log {
        let output = Command::new("timeout")
            .args(["-s", "KILL", "120", "bash", "-c"])
            .arg(format!(
                "exec 2>&1; ulimit -c 0; PATH=$PWD/bin:$PATH\n{script}"
            ))
            .env("SOURCES", super::SOURCES)
            .current_dir(&self.0)
            .stdin(Stdio::null())
            .output()
            .unwrap();
        Log {
            status: output.status.code().expect("it hung, or a signal ended it"),
            text: String::from_utf8_lossy(&output.stdout).into_owned(),
        }
    }
}

impl Log {
    pub fn findings(&self) -> Findings {
        let mut scanner = Scanner::new(&Rules::default());
        scanner.feed(self.text.as_bytes());
        scanner.findings()
    }

    /// Each crash is `kind in culprit during test`, and then what `alibi-run` found out.
    #[track_caller]
    pub fn assert(&self, status: i32, crashes: &[&str]) -> &Self {
        let found = Vec::from_iter(self.findings().crashes.iter().map(describe));
        assert_eq!(
            (self.status, found),
            (
                status,
                Vec::from_iter(crashes.iter().map(|it| it.to_string()))
            ),
            "{}",
            self.text
        );
        self
    }

    #[track_caller]
    pub fn is(&self, status: i32, text: &str) {
        assert_eq!((self.status, self.text.as_str()), (status, text));
    }

    #[track_caller]
    pub fn has(&self, text: &str) -> &Self {
        assert!(self.text.contains(text), "no {text:?} in:\n{}", self.text);
        self
    }

    #[track_caller]
    pub fn lacks(&self, text: &str) -> &Self {
        assert!(!self.text.contains(text), "{text:?} in:\n{}", self.text);
        self
    }
}

fn describe(finding: &Finding) -> String {
    let fingerprint = finding.fingerprint(&Rules::default());
    let later = finding.later_tests.as_ref().map(|it| {
        let which = if it.is_whole_program { "all" } else { "later" };
        let failed = it.failed_names.join(" and ");
        format!(
            ", {which}: {} passed, {} skipped, [{failed}] failed, {} not run",
            it.passed, it.skipped, it.not_run
        )
    });
    let parts = [
        Some(finding.crash.kind.to_string()),
        fingerprint.culprit().map(|it| format!(" in {it}")),
        fingerprint.test().map(|it| format!(" during {it}")),
        finding.is_on_purpose().then(|| ", on purpose".to_owned()),
        finding
            .passed_on_retry
            .then(|| ", passed on retry".to_owned()),
        (finding.further_runs).map(|it| format!(", {} of {}", it.crashes, it.runs)),
        later,
    ];
    parts.into_iter().flatten().collect()
}
