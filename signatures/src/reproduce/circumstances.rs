//! What a log had shown when a report began, and which of that is about the crashed program.

use std::sync::Arc;

use super::{
    Shell, harmless,
    invocation::{Invocation, Runner, Variables, is_python, program_name},
};
use crate::{Crash, Kind, lazy_regex::LazyRegex, stack::is_in_system_module};

/// bash's report of a death, which ends with the command.
static DEATH: LazyRegex = LazyRegex::new(
    r"line \d+: +\d+ [A-Z][\w/]+(?: [a-z]+){0,2}?(?:: \d+)?(?: *\(core dumped\) *| {2,})(?<command>\S.*)",
);
/// These keep the shell's variables from what they start.
const SEALED: [&str; 7] = [
    "bazel", "bazelisk", "docker", "env", "podman", "ssh", "sudo",
];

/// It is cheap to copy, since most lines that look like a report are none.
#[derive(Clone, Debug, Default)]
pub struct Circumstances {
    pub platform: Option<Arc<str>>,
    pub commands: Arc<Commands>,
    pub process: Arc<Process>,
    /// What valgrind or the shell says that this very process was.
    pub firsthand: Option<Arc<Invocation>>,
    /// The case or the file of tests that the runner said it had started.
    pub started: Option<String>,
}

/// The commands that the shell may be running: the one that it traced last, or all of a script's.
#[derive(Clone, Debug, Default)]
pub struct Commands {
    pub list: Vec<Invocation>,
    /// They have started several programs, or have ended. So only its name ties a crash to one.
    pub needs_name: bool,
}

/// What a runner and a test program have said about the latest process of one stream.
#[derive(Clone, Debug, Default)]
pub struct Process {
    /// As `ctest -V` prints it.
    pub invocation: Option<Invocation>,
    pub ctest: Option<CtestEntry>,
    pub notes: Notes,
}

#[derive(Clone, Debug)]
pub struct CtestEntry {
    /// From its verdict, which may be yet to come.
    pub name: Option<String>,
    pub directory: String,
}

/// What a test framework prints as it starts.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Notes {
    pub framework: Option<Framework>,
    /// The flags that make it run the same tests in the same order.
    pub flags: Vec<String>,
    pub variables: Variables,
    pub platform: Option<String>,
    pub has_ended: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Framework {
    GoogleTest,
    Catch2,
    Pytest,
    Cargo,
}

impl Circumstances {
    /// Takes in a later line of the report. Returns whether the shell names the dead program in it.
    pub fn hear(&mut self, text: &str) -> bool {
        let command = DEATH.find(text).and_then(|it| it.get("command"));
        if self.firsthand.is_none() {
            let invocation = command.and_then(Shell::first_command);
            self.firsthand = invocation
                .filter(|it| !it.name().contains('$'))
                .map(Arc::new);
        }
        command.is_some()
    }

    pub fn only_platform(self) -> Self {
        Self {
            platform: self.platform,
            ..Self::default()
        }
    }

    /// The notes, unless they are those of an earlier program. Only leaks are reported after a run.
    pub(super) fn notes_for(&self, crash: &Crash) -> Option<&Notes> {
        let notes = &self.process.notes;
        let test = crash.test.as_deref().unwrap_or_default();
        let calls = |prefix: &str| {
            let mut functions = crash.frames.iter().filter_map(|it| it.function.as_ref());
            functions.any(|it| it.starts_with(prefix))
        };
        let is_its = match notes.framework? {
            Framework::GoogleTest if notes.has_ended => {
                crash.kind == Kind::Leak && (test.contains('.') || calls("testing::"))
            }
            Framework::GoogleTest => test.contains('.') || calls("testing::"),
            Framework::Catch2 if notes.has_ended => crash.kind == Kind::Leak && calls("Catch::"),
            Framework::Catch2 | Framework::Cargo => !notes.has_ended,
            Framework::Pytest => {
                let is_pytest = |it: Invocation| it.runner().0 == Runner::Pytest;
                test.contains(".py") || self.invocation_of(crash).is_some_and(is_pytest)
            }
        };
        is_its.then_some(notes)
    }

    /// The command that started the crashed program itself.
    pub(super) fn invocation_of(&self, crash: &Crash) -> Option<Invocation> {
        let executable = executable_of(crash);
        let firsthand = self.firsthand.as_deref();
        let said = (crash.program.as_deref()).filter(|it| !it.contains(' ') && !it.contains('='));
        let name = (executable.map(program_name))
            .or(firsthand.map(Invocation::name))
            .or(said.map(program_name));
        let fits = |it: &&Invocation| name.is_none_or(|name| runs(it, name));
        let inheriting = |it: &Invocation| Invocation {
            variables: it.variables.clone().over(&self.variables()),
            ..it.clone()
        };
        if let Some(given) = self.process.invocation.as_ref().filter(fits) {
            return Some(inheriting(given));
        }

        let Commands { list, needs_name } = &*self.commands;
        let firsthand = firsthand.filter(fits);
        // Something has printed a run's end, and then a crash: another program may have followed.
        let has_ended = self.process.notes.has_ended && crash.kind != Kind::Leak;
        let mut candidates = list.iter().filter(fits).filter(|it| match firsthand {
            Some(firsthand) => list.len() == 1 || it.words == firsthand.words,
            None => name.is_some() || list.len() == 1 && !needs_name && !has_ended,
        });
        if let (Some(only), None) = (candidates.next(), candidates.next()) {
            return Some(only.clone());
        }
        let bare = executable.map(|path| Invocation {
            words: vec![path.replace('\\', "/")],
            ..Invocation::default()
        });
        firsthand.or(bare.as_ref()).map(inheriting)
    }

    /// The one command that starts this runner.
    pub(super) fn invocation_by(&self, runner: Runner) -> Option<&Invocation> {
        let mut all = (self.commands.list.iter()).filter(|it| it.runner().0 == runner);
        all.next().filter(|_| all.next().is_none())
    }

    /// The variables that the crashed program has, whichever of the commands led to it.
    pub fn variables(&self) -> Variables {
        let list = &self.commands.list;
        let mut common = list
            .first()
            .map(|it| it.variables.clone())
            .unwrap_or_default();
        common.0.retain(|name, value| {
            let passes = |it: &Invocation| !SEALED.contains(&it.name());
            (list.iter()).all(|it| passes(it) && it.variables.0.get(name) == Some(value))
        });
        common
    }
}

fn runs(invocation: &Invocation, name: &str) -> bool {
    let is_script = matches!(invocation.runner().0, Runner::Pytest | Runner::Unittest);
    invocation.name() == name || is_script && is_python(name)
}

/// The program that a stack starts in, or else the test program that it passes through.
pub(super) fn executable_of(crash: &Crash) -> Option<&str> {
    let mut own = crash
        .frames
        .iter()
        .rev()
        .filter(|it| !is_in_system_module(it));
    own.find_map(|frame| {
        let module = frame.module.as_deref()?;
        let is_library = [".so", ".dylib", ".dll"]
            .iter()
            .any(|it| module.contains(it));
        let is_start = matches!(frame.function.as_deref(), Some("_start" | "main"));
        (!is_library && (is_start || harmless::is_test_program(module))).then_some(module)
    })
}
