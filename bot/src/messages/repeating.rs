//! The commands that run a crashed test again and again: to see it crash, to prove a fix, to bisect.

use super::crash::CrashView;
use super::issue::{EXCERPT, SignatureSummary};
use super::markdown::{code, commands, folded, link};
use super::phrases::{counted, paragraphs, scope, share};
use crate::model::{ReportSource, Tested};
use crate::rules::{self, ASSUMED_ONE_IN, Proof};

const TEST_COMMAND: &str = "YOUR_TEST_COMMAND";
/// Runs the words after it, unless the build fails. To `git bisect run`, 125 means "skip this commit".
const AFTER_A_BUILD: &str = r#"sh -c 'YOUR_BUILD_COMMAND || exit 125; "$@"' sh"#;

impl SignatureSummary {
    /// `excerpt` is what the text quotes of the log, if anything.
    pub(super) fn how_to_repeat(&self, excerpt: Option<&str>) -> String {
        let (Some(source), None) = (&self.source, &self.signature.recovery) else {
            return String::new();
        };
        let proof = Proof::at(&self.rates, Some(source));
        let repeat = repeat_command(&self.view, &proof);
        // After a fix, the report's commit no longer shows what brought the crash back.
        let is_bad = source.tested == Tested::Commit && self.signature.fixed_at.is_none();
        let range = match &self.signature.suspects {
            Some(it) => format!("{} {}", it.first_crash, it.last_green),
            None if is_bad => format!("{} A_GOOD_COMMIT", source.commit),
            None => "A_BAD_COMMIT A_GOOD_COMMIT".to_owned(),
        };
        let bisect = [
            format!("git bisect start {range}"),
            format!("git bisect run {AFTER_A_BUILD} \\"),
            format!("  {repeat}"),
        ];
        let text = paragraphs([
            format!(
                "Install `alibi-run` from Alibi's releases or its folder `deploy/run`, and save {} as `crash.log`. This runs the test until it crashes that way, or has had {}:",
                self.crash_log(source, excerpt),
                counted(proof.clean_runs.into(), "clean run")
            ),
            commands(&[repeat]).unwrap_or_default(),
            format!(
                "{} The rate may differ on your machine or for a test that runs alone, so see it crash before you trust a fix.",
                reasoning(&proof)
            ),
            "To find the commit that brought it, bisect from a bad commit and a good one. Try the good one with the command above first, since one green run may be luck.".to_owned(),
            commands(&bisect).unwrap_or_default(),
        ]);
        folded("How to catch it again, prove a fix and bisect", &text)
    }

    fn crash_log(&self, source: &ReportSource, excerpt: Option<&str>) -> String {
        if excerpt.is_some_and(|it| rules::is_known_by(it, &self.view.crash)) {
            return format!("the text under \"{EXCERPT}\" below");
        }
        let job = link(&code(&source.job), source.url.as_deref());
        match self.view.artifact_file() {
            Some(file) => format!("the report in {file} from {job}"),
            None => format!("the log of {job}"),
        }
    }
}

/// One line for a shell, with the issue's command if that can be shown as it is.
pub(super) fn repeat_command(view: &CrashView, proof: &Proof) -> String {
    let line = |command: &str| {
        let runs = proof.clean_runs;
        format!("alibi-run --repeat {runs} --like crash.log -- {command}")
    };
    let own = (view.reproduction.command.as_deref()).map(|it| line(&as_arguments(it)));
    own.filter(|it| commands(&[it]).is_some())
        .unwrap_or_else(|| line(TEST_COMMAND))
}

/// Only a shell knows `cd`, and variables before a program.
fn as_arguments(command: &str) -> String {
    match command.split(' ').next() {
        Some("cd") => format!("sh -c '{}'", command.replace('\'', r"'\''")),
        Some(word) if word.contains('=') => format!("env {command}"),
        _ => command.to_owned(),
    }
}

/// Where the number of runs comes from.
pub(super) fn reasoning(proof: &Proof) -> String {
    let runs = counted(proof.clean_runs.into(), "clean run");
    let Some(basis) = &proof.basis else {
        return format!(
            "Alibi does not know how often it crashes. If it is at least 1 run in {ASSUMED_ONE_IN}, luck gives {runs} in a row less than a 1% chance."
        );
    };
    let caveat = match basis.is_rough() {
        true => " That is a rough figure, from so few crashes.",
        false => "",
    };
    format!(
        "It crashed in {} of {} on {}. At that rate, luck gives {runs} in a row less than a 1% chance.{caveat}",
        share(basis.tally),
        code(&basis.job),
        scope(&basis.scope)
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_that_needs_a_shell_gets_one() {
        for (command, arguments) in [
            ("./a_test --gtest_filter=A.B", "./a_test --gtest_filter=A.B"),
            ("GTEST_SHUFFLE=1 ./a_test", "env GTEST_SHUFFLE=1 ./a_test"),
            (
                "cd b && ctest -R '^a$'",
                r"sh -c 'cd b && ctest -R '\''^a$'\'''",
            ),
        ] {
            assert_eq!(as_arguments(command), arguments);
        }
    }
}
