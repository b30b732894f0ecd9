//! Cuts a command line that is quoted from a log down to its program and its harmless flags.

use std::borrow::Cow;

use super::{
    harmless,
    invocation::{Invocation, Runner, is_assignment, is_python, program_name},
};
use crate::{formats::command_line_in, lazy_regex::LazyRegex};

/// Stands for what is left out.
const GAP: &str = "…";
/// The rest of a longer command is left out unread.
const MAX_WORDS: usize = 256;

static PROGRAM: LazyRegex = LazyRegex::new(r"^(?:[A-Z]:)?[\w./\\~$][\w./\\@${}+-]*$");
static LIST: LazyRegex = LazyRegex::new(r#"^[\[(]['"]"#);
static FLAG: LazyRegex = LazyRegex::new(r" --?[A-Za-z]");

/// The line with its command abridged. Any other line, and a harmless command, stay as they are.
pub fn abridged(line: &str) -> Cow<'_, str> {
    abridged_from(line, 0, true)
}

/// The same for a banner that begins at `start`. A program's own last words may land on the line of
/// its command, so only a parent's words or further flags show that the command goes on there.
pub fn abridged_from(line: &str, start: usize, is_parents: bool) -> Cow<'_, str> {
    let rest = line.get(start..).unwrap_or(line);
    let abridge = || {
        let found = command_line_in(line).filter(|it| start < it.range.end)?;
        if start > found.range.start && !is_parents && !FLAG.is_match(rest) {
            return None;
        }
        let shown = abridge(line.get(found.range.clone())?, found.has_program)?;
        let before = line.get(start..found.range.start).unwrap_or_default();
        Some([before, &shown, line.get(found.range.end..)?].concat())
    };
    abridge().map_or(Cow::Borrowed(rest), Cow::Owned)
}

/// Nothing if all of it may be shown.
fn abridge(command: &str, has_program: bool) -> Option<String> {
    let (words, mut shown) = (words(command), Shown::default());
    if has_program {
        let is_lead = |it: &&String| *it == "|" || *it == GAP || is_assignment(it);
        let (lead, rest) = words.split_at(words.iter().take_while(is_lead).count());
        lead.iter().for_each(|it| shown.add_lead(it));
        shown.add_command(rest);
    } else {
        shown.add(harmless::arguments(Runner::Program, &words));
    }
    shown.has_gap.then(|| shown.words.join(" "))
}

#[derive(Default)]
struct Shown {
    words: Vec<String>,
    has_gap: bool,
}

impl Shown {
    fn add_gap(&mut self) {
        self.has_gap = true;
        if self.words.last().is_none_or(|it| it != GAP) {
            self.words.push(GAP.to_owned());
        }
    }

    fn add(&mut self, kept: harmless::Kept) {
        self.words.extend(kept.words);
        if kept.is_partial {
            self.add_gap();
        }
    }

    fn add_if(&mut self, word: &str, is_harmless: bool) {
        match is_harmless {
            true => self.words.push(word.to_owned()),
            false => self.add_gap(),
        }
    }

    /// A variable, or the bar of a pipeline.
    fn add_lead(&mut self, word: &str) {
        match word.split_once('=') {
            Some((name, value)) if harmless::knows_variable(name) => {
                self.add(harmless::value_of(name, value));
            }
            parts => self.add_if(word, parts.is_none()),
        }
    }

    fn add_command(&mut self, words: &[String]) {
        let Some(first) = words.first() else { return };
        if !PROGRAM.is_match(first) {
            return self.add_gap();
        }
        self.words.push(first.clone());
        let invocation = Invocation::of(words);
        let launchers = words.len() - invocation.words.len();
        if launchers > 0 {
            // What seems to be the launched program may be the value of a launcher's flag.
            let program = invocation.words.first().filter(|it| is_tested(it));
            if launchers > 1 || program.is_none() && words.len() > 1 {
                self.add_gap();
            }
            let Some(program) = program else { return };
            self.words.push(program.clone());
        }
        let (runner, arguments) = invocation.runner();
        for word in &invocation.words[1..invocation.words.len() - arguments.len()] {
            self.add_if(
                word,
                matches!(&**word, "-m" | "pytest" | "unittest" | "test"),
            );
        }
        self.add(harmless::arguments(runner, arguments));
    }
}

fn is_tested(program: &str) -> bool {
    PROGRAM.is_match(program)
        && (harmless::is_test_program(program) || is_python(program_name(program)))
}

/// The words of a shell's command or of Python's list, without their quotes. Unlike a shell, it
/// takes a command that was cut, and leaves the backslashes of Windows.
fn words(command: &str) -> Vec<String> {
    let is_list = LIST.is_match(command);
    let command = match is_list {
        true => command[1..].trim_end_matches([']', ')']),
        false => command,
    };
    let (mut words, mut word) = (Vec::new(), String::new());
    let (mut quote, mut depth, mut is_escaped) = (None, 0usize, false);
    for c in command.chars() {
        match (quote, c) {
            _ if is_escaped => word.push(c),
            (Some(open), _) if open == c => quote = None,
            (None, '\'' | '"' | '`') => quote = Some(c),
            (None, ',') if is_list => {}
            (None, ' ' | '\t') if depth == 0 && words.len() < MAX_WORDS => {
                words.extend((!word.is_empty()).then(|| std::mem::take(&mut word)));
            }
            (None, '(' | '{' | ')' | '}') => {
                depth = depth.saturating_add_signed(if "({".contains(c) { 1 } else { -1 });
                word.push(c);
            }
            _ => word.push(c),
        }
        is_escaped = c == '\\' && !is_escaped && quote != Some('\'');
    }
    words.extend((!word.is_empty()).then_some(word));
    words
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Rules, Scanner};

    const SECRET: &str = "Tr0ub4dor";

    /// Pairs of lines: as the log has it, and as it is shown.
    fn pairs() -> impl Iterator<Item = (&'static str, &'static str)> {
        let pairs = include_str!("abridged.txt").trim_end().split("\n\n");
        pairs.map(|it| it.split_once('\n').unwrap_or((it, it)))
    }

    fn assert_unpublished(log: &str) -> usize {
        let rules = Rules::default();
        let mut scanner = Scanner::new(&rules);
        scanner.feed(log.as_bytes());
        let crashes = scanner.findings().crashes;
        for finding in &crashes {
            let kept = format!("{finding:?} {:?}", finding.fingerprint(&rules));
            assert!(!kept.contains("ub4dor"), "{log}\n{kept}");
        }
        crashes.len()
    }

    #[test]
    fn a_command_keeps_its_program_and_its_harmless_flags() {
        let wrong = pairs().filter(|(line, shown)| abridged(line) != *shown);
        let wrong = Vec::from_iter(wrong.map(|(line, _)| abridged(line)));
        assert!(wrong.is_empty(), "{wrong:#?}");
    }

    #[test]
    fn an_abridged_command_stays_as_it_is() {
        for (_, shown) in pairs() {
            assert_eq!(abridged(shown), shown);
        }
    }

    #[test]
    fn no_part_of_a_crash_holds_an_argument() {
        let long = format!("{SECRET} {}{SECRET}", "-x ".repeat(3000));
        for (line, _) in pairs() {
            for line in [line.to_owned(), line.replace(SECRET, &long)] {
                assert_unpublished(&format!("{line}\n"));
                let log = format!("free(): invalid pointer\n{line}\nAborted (core dumped)\n");
                assert!(assert_unpublished(&log) > 0, "{log}");
            }
        }
    }

    #[test]
    fn nor_one_from_the_further_lines_of_a_command() {
        for lines in [
            "+ ./report --key 'first\nTr0ub4dor'",
            "$ ./report \\\n  Tr0ub4dor",
            "##[group]Run report\nreport Tr0ub4dor\nenv:\n  DB: Tr0ub4dor\n##[endgroup]",
            "Test command: /b/a_test\nEnvironment variables:\n DB=Tr0ub4dor",
        ] {
            let log = format!(
                "free(): invalid pointer\n{lines}\nProgram terminated with signal SIGABRT, Aborted.\n\
                 #0  0x0000555555555131 in shop::Total () at cart.cc:6\n"
            );
            assert!(assert_unpublished(&log) > 0, "{log}");
        }
    }

    #[test]
    fn nor_one_from_the_text_of_an_exception() {
        let log = "terminate called after throwing an instance of 'std::runtime_error'\n  \
                   what():  Command './migrate Tr0ub4dor' failed\n";
        assert_eq!(assert_unpublished(log), 1);
    }

    #[test]
    fn last_words_on_the_line_of_a_command_stay() {
        let line = "$ ./a_test --dsn Tr0ub4dor free(): invalid pointer";
        let start = line.find("free").unwrap();
        assert_eq!(abridged_from(line, start, false), "free(): invalid pointer");
    }
}
