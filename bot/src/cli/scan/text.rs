//! The output of `alibi scan` for people.

use std::io::{self, Write};

use alibi_signatures::{
    Evidence, Finding, Frame, FrameNote, LaterTests, Role, Rules, StackRole, TestSource,
};
use anstyle::{AnsiColor, Style};

use super::{Coverage, Log, MatchedCrash, Totals};

const TITLE: Style = AnsiColor::Red.on_default().bold();
const STRONG: Style = Style::new().bold();
const FAINT: Style = Style::new().dimmed();

const SHOWN_FRAMES: usize = 8;
const SHOWN_OTHER_FRAMES: usize = 3;
const SHOWN_OTHER_TESTS: usize = 2;
const SHOWN_FAILURES: usize = 10;
/// The folders above these differ from machine to machine.
const SHOWN_PATH_PARTS: usize = 2;

pub struct Text<'a, W> {
    pub out: &'a mut W,
    pub rules: &'a Rules,
    pub explain: bool,
}

impl<W: Write> Text<'_, W> {
    pub fn log(&mut self, log: &Log, crashes: &[MatchedCrash]) -> io::Result<()> {
        let name = printable(log.name);
        for matched in crashes {
            let title = printable(&matched.fingerprint.title());
            writeln!(
                self.out,
                "{name}:{}: {TITLE}{title}{TITLE:#}",
                matched.finding.crash.line
            )?;
            self.facts(matched)?;
            self.stacks(matched)?;
            writeln!(self.out)?;
        }
        let failed = &log.findings.failed_tests;
        let tests = printable(&listed(failed.iter().take(SHOWN_FAILURES), failed.len()));
        match (&log.coverage, crashes, failed.as_slice()) {
            (Coverage::WholeText, [], []) => writeln!(self.out, "{name}: no crash"),
            (Coverage::WholeText, [], _) => writeln!(self.out, "{name}: no crash; failed: {tests}"),
            (Coverage::Binary, [], []) => writeln!(
                self.out,
                "{name}: not text, and nothing in it is readable as a crash"
            ),
            (_, _, []) => Ok(()),
            (Coverage::WholeText, _, _) => {
                writeln!(self.out, "{name}: also failed, without a crash: {tests}\n")
            }
            _ => writeln!(self.out, "{name}: failed: {tests}\n"),
        }
    }

    fn facts(&mut self, matched: &MatchedCrash) -> io::Result<()> {
        let MatchedCrash { finding, filed, .. } = matched;
        let crash = &finding.crash;
        if !crash.message.is_empty() {
            self.fact("message", &crash.message)?;
        }
        if let Some(reason) = crash
            .reason
            .as_ref()
            .filter(|reason| !crash.message.contains(*reason))
        {
            self.fact("reason", reason)?;
        }
        if let Some(bytes) = crash.leaked_bytes {
            self.fact("lost", &counted(bytes, "byte", "bytes"))?;
        }
        self.tests(finding)?;
        self.follow_up(finding)?;
        let age = matched
            .first_seen
            .as_ref()
            .map_or("new".to_owned(), |place| format!("as at {place}"));
        self.fact("signature", &format!("{}, {age}", filed.signature))?;
        if let Some(join) = filed.matched.join.as_ref().filter(|_| self.explain) {
            self.fact("because", &join.reason)?;
        }
        match matched.evidence() {
            _ if filed.matched.ambiguous => {
                self.fact("evidence", "only the test, which has met several bugs")?
            }
            Evidence::Test => self.fact("evidence", "the test, as there is no usable stack")?,
            Evidence::Message => {
                self.fact("evidence", "only the message, which identifies no bug")?
            }
            Evidence::Stack if self.explain => self.fact("evidence", "the project's own code")?,
            Evidence::Stack => {}
        }
        for near in &filed.matched.near {
            self.fact("resembles", &format!("{}. {}", near.signature, near.reason))?;
        }
        Ok(())
    }

    fn tests(&mut self, finding: &Finding) -> io::Result<()> {
        match (&finding.crash.test, finding.test_source) {
            (Some(test), TestSource::Program) => self.fact(
                "test",
                &format!("{test} is a program or a file, not a single test"),
            )?,
            (Some(test), TestSource::Guess) => self.fact(
                "test",
                &format!("{test} is a guess, from a line that looks like a test's start"),
            )?,
            _ => {}
        }
        let others = &finding.other_tests;
        if !others.is_empty() {
            self.fact(
                "also in",
                &listed(others.iter().take(SHOWN_OTHER_TESTS), others.len()),
            )?;
        }
        if finding.passed_on_retry {
            self.fact("retried", "the runner tried it again, and it passed")?;
        }
        Ok(())
    }

    /// What `alibi-run` added.
    fn follow_up(&mut self, finding: &Finding) -> io::Result<()> {
        if finding.is_on_purpose() {
            let text = "the test or program that started it did not fail, so the server ignores it";
            self.fact("on purpose", text)?;
        }
        if let Some(further) = finding.further_runs {
            let runs = counted(further.runs.into(), "further run", "further runs");
            self.fact(
                "again",
                &format!("crashed in {} of {runs}", further.crashes),
            )?;
        }
        if let Some(tests) = &finding.later_tests {
            self.fact("afterwards", &outcome(tests))?;
        }
        Ok(())
    }

    fn fact(&mut self, label: &str, text: &str) -> io::Result<()> {
        writeln!(
            self.out,
            "  {FAINT}{label:<10}{FAINT:#} {}",
            printable(text)
        )
    }

    fn stacks(&mut self, matched: &MatchedCrash) -> io::Result<()> {
        self.stack(&matched.notes, SHOWN_FRAMES, true)?;
        for stack in &matched.finding.crash.other_stacks {
            writeln!(self.out, "  {FAINT}{}{FAINT:#}", stack.role)?;
            let mut notes = stack.explain(self.rules);
            if stack.role == StackRole::Script {
                notes.iter_mut().for_each(|note| note.role = Role::Kept);
            }
            self.stack(&notes, SHOWN_OTHER_FRAMES, false)?;
        }
        Ok(())
    }

    /// The project's own frames, or all if it has none there.
    fn stack(&mut self, notes: &[FrameNote], limit: usize, marks_blame: bool) -> io::Result<()> {
        let is_own = |note: &FrameNote| !matches!(note.role, Role::Dropped(_));
        let shows_all = self.explain || !notes.iter().any(is_own);
        let limit = if self.explain { usize::MAX } else { limit };
        let mut shown = (notes.iter().enumerate()).filter(|(_, note)| shows_all || is_own(note));
        for (depth, FrameNote { frame, role }) in shown.by_ref().take(limit) {
            let frame = described(frame);
            match role {
                Role::Blamed if marks_blame => {
                    writeln!(self.out, "  {STRONG}> #{depth:<3} {frame}{STRONG:#}")
                }
                Role::Dropped(reason) => writeln!(
                    self.out,
                    "    {FAINT}#{depth:<3} {frame} [{reason}]{FAINT:#}"
                ),
                _ => writeln!(self.out, "    #{depth:<3} {frame}"),
            }?;
        }
        match shown.count() {
            0 => Ok(()),
            rest => writeln!(self.out, "    {FAINT}and {rest} more{FAINT:#}"),
        }
    }

    pub fn summary(&mut self, totals: &Totals) -> io::Result<()> {
        let logs = counted(totals.logs, "log", "logs");
        let crashes = counted(totals.crashes, "crash", "crashes");
        let signatures = counted(totals.first_seen.len() as u64, "signature", "signatures");
        let gap = match totals.errors {
            0 => "",
            _ => "; not everything could be read",
        };
        writeln!(
            self.out,
            "{STRONG}{logs}, {crashes}, {signatures}{gap}{STRONG:#}"
        )
    }
}

fn outcome(tests: &LaterTests) -> String {
    let all = counted(tests.total(), "test", "tests");
    let which = match tests.is_whole_program {
        true => format!("{all} of the program"),
        false => format!("the {all} after it"),
    };
    let names = match &tests.failed_names[..] {
        [] => String::new(),
        names => format!(
            " ({})",
            listed(names, names.len().max(tests.failed as usize))
        ),
    };
    format!(
        "of {which}, {} passed, {} skipped, {} failed{names}, {} not run",
        tests.passed, tests.skipped, tests.failed, tests.not_run
    )
}

fn described(frame: &Frame) -> String {
    let tail = |path: &str| {
        let cut = path.rmatch_indices(['/', '\\']).nth(SHOWN_PATH_PARTS - 1);
        path[cut.map_or(0, |(index, _)| index + 1)..].to_owned()
    };
    let file = frame.file.as_deref().map(tail);
    printable(
        &Frame {
            file,
            ..frame.clone()
        }
        .to_string(),
    )
}

/// The first few of `total` names: `A, B and 31 more`.
pub fn listed<'a>(shown: impl IntoIterator<Item = &'a String>, total: usize) -> String {
    let shown: Vec<&str> = shown.into_iter().map(String::as_str).collect();
    match total - shown.len() {
        0 => shown.join(", "),
        rest => format!("{} and {rest} more", shown.join(", ")),
    }
}

pub fn counted(count: u64, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

/// Text from a log or an archive, without the characters that would steer a terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}
