//! One command, as a log shows it.

use std::collections::BTreeMap;

use super::harmless;
use crate::{crash::file_name, lazy_regex::LazyRegex};

/// A longer command line is not read.
pub const MAX_COMMAND_BYTES: usize = 8192;

static ASSIGNMENT: LazyRegex = LazyRegex::new(r"^[A-Za-z_]\w*=");
static REDIRECTION: LazyRegex = LazyRegex::new(r"^\d?[<>]");
static WINDOWS_PATH: LazyRegex = LazyRegex::new(r#"(?:^|[ "])(?:\.|[A-Z]:)\\\w|\\[\w-]+\.exe"#);
static PYTHON: LazyRegex = LazyRegex::new(r"^python[\d.]{0,5}$");

/// Stands for all the variables that are not kept. Its empty value is never repeated.
const OTHERS: &str = "…";

/// Those that [`harmless`] knows by name, and [`OTHERS`]. Their values are still unchecked.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Variables(pub BTreeMap<String, String>);

/// A program and its arguments, without the launchers before it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Invocation {
    pub directory: Option<String>,
    pub variables: Variables,
    /// The flags of valgrind, if it ran under that.
    pub valgrind: Option<Vec<String>>,
    /// How many processes mpirun started.
    pub ranks: Option<u16>,
    pub words: Vec<String>,
}

/// What a command starts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Runner {
    Program,
    Ctest,
    Bazel,
    Cargo,
    Pytest,
    Unittest,
}

impl Variables {
    pub fn set(&mut self, name: &str, value: &str) {
        let is_kept = harmless::knows_variable(name) && value.len() <= MAX_COMMAND_BYTES;
        let (name, value) = if is_kept { (name, value) } else { (OTHERS, "") };
        self.0.insert(name.to_owned(), value.to_owned());
    }

    /// Takes in `NAME=value`. Returns whether the word has that form.
    pub fn assign(&mut self, word: &str) -> bool {
        let parts = word.split_once('=').filter(|_| is_assignment(word));
        parts.map(|(name, value)| self.set(name, value)).is_some()
    }

    /// These, and those of `outer` that they do not override.
    pub fn over(mut self, outer: &Variables) -> Self {
        for (name, value) in &outer.0 {
            self.0.entry(name.clone()).or_insert_with(|| value.clone());
        }
        self
    }
}

impl Invocation {
    /// Reads a single command. One that cannot be read is an unknown program's.
    pub fn parse(text: &str) -> Self {
        let words = match text {
            _ if text.len() > MAX_COMMAND_BYTES => None,
            _ if WINDOWS_PATH.is_match(text) => shlex::split(&text.replace('\\', "/")),
            _ => shlex::split(text),
        };
        let mut words = words.unwrap_or_else(|| vec!["?".to_owned()]);
        let end = words.iter().position(|it| REDIRECTION.is_match(it));
        words.truncate(end.unwrap_or(words.len()));
        Self::of(&words)
    }

    pub fn of(words: &[String]) -> Self {
        let (mut invocation, mut rest) = (Self::default(), words);
        while let Some(after) = invocation.take_launcher(rest) {
            rest = after;
        }
        invocation.words = rest.to_vec();
        invocation
    }

    /// The file name of its program.
    pub fn name(&self) -> &str {
        self.words.first().map_or("", |path| program_name(path))
    }

    /// What it starts, and the arguments for that.
    pub fn runner(&self) -> (Runner, &[String]) {
        let arguments = self.words.get(1..).unwrap_or_default();
        let after =
            |word: &str| Some(&arguments[arguments.iter().position(|it| it == word)? + 1..]);
        let known = match self.name() {
            "ctest" => Some((Runner::Ctest, arguments)),
            "pytest" | "py.test" | "pytest-3" => Some((Runner::Pytest, arguments)),
            "bazel" | "bazelisk" => after("test").map(|rest| (Runner::Bazel, rest)),
            "cargo" => after("test").map(|rest| (Runner::Cargo, rest)),
            name if is_python(name) => match after("-m").and_then(<[_]>::split_first) {
                Some((module, rest)) if module == "pytest" => Some((Runner::Pytest, rest)),
                Some((module, rest)) if module == "unittest" => Some((Runner::Unittest, rest)),
                _ => None,
            },
            _ => None,
        };
        known.unwrap_or((Runner::Program, arguments))
    }

    /// The words after the first, and after its flags, if that only sets up the command that follows.
    fn take_launcher<'a>(&mut self, words: &'a [String]) -> Option<&'a [String]> {
        let (first, rest) = words.split_first()?;
        if self.variables.assign(first) {
            return Some(rest);
        }
        // `is_command` is also told whether the word follows a flag, whose value it may be.
        let until = |is_command: fn(&str, bool) -> bool| {
            let is_command = |pair: &[String]| {
                let follows_flag = pair[0].starts_with('-') && !pair[0].contains('=');
                !pair[1].starts_with('-') && is_command(&pair[1], follows_flag)
            };
            Some(rest.split_at(words.windows(2).position(is_command)?))
        };
        let after = |word: &str| Some(&rest[rest.iter().position(|it| it == word)? + 1..]);
        match program_name(first) {
            "if" | "then" | "else" | "do" | "!" | "{" | "exec" | "time" | "nohup" => Some(rest),
            // With a flag, it may take variables away.
            "env" => rest.first().filter(|it| !it.starts_with('-')).map(|_| rest),
            "timeout" | "nice" | "stdbuf" | "xvfb-run" | "catchsegv" => {
                let is_value = |it: &str| it.bytes().all(|c| !c.is_ascii_lowercase());
                let is_own = |it: &&String| {
                    it.starts_with(|c: char| c == '-' || c.is_ascii_digit()) || is_value(it)
                };
                Some(&rest[rest.iter().take_while(is_own).count()..])
            }
            "valgrind" => {
                let (flags, command) = until(|_, _| true)?;
                self.valgrind = Some(flags.to_vec());
                Some(command)
            }
            "mpirun" | "mpiexec" => {
                let (flags, command) = until(|it, follows_flag| {
                    let may_be_value =
                        follows_flag && !it.starts_with("./") && !harmless::is_test_program(it);
                    it.contains('/') && !may_be_value || is_python(it)
                })?;
                let count = flags.windows(2).find(|it| it[0] == "-n" || it[0] == "-np");
                self.ranks = count.and_then(|it| it[1].parse().ok());
                Some(command)
            }
            "gdb" => after("--args"),
            "lldb" | "alibi-run" => after("--"),
            "uv" | "poetry" => after("run"),
            _ => None,
        }
    }
}

pub fn is_assignment(word: &str) -> bool {
    ASSIGNMENT.is_match(word)
}

pub fn program_name(path: &str) -> &str {
    file_name(path).trim_end_matches(".exe")
}

pub fn is_python(name: &str) -> bool {
    PYTHON.is_match(name)
}
