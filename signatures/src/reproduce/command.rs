//! Writes the command that runs a crashed test again.

use super::{
    Circumstances, Framework, Invocation, Notes, Reproduction, Variables,
    circumstances::executable_of,
    harmless::{self, Kept, quoted},
    invocation::{Runner, is_python, program_name},
};
use crate::{
    Finding, Kind,
    checkout::{is_absolute, within_checkout},
    reporter::Reporter,
};

const MAX_BYTES: usize = 2000;

/// The parts of a command. `head` and `flags` have been checked and quoted.
#[derive(Default)]
struct Command {
    directory: Option<String>,
    variables: Variables,
    /// Empty if no program may be given to run.
    head: Vec<String>,
    flags: Vec<String>,
    program: Option<String>,
    is_partial: bool,
}

/// A crash, with what is known to be about it.
struct Subject<'a> {
    finding: &'a Finding,
    circumstances: &'a Circumstances,
    notes: Notes,
}

impl Circumstances {
    /// `suite` is the name that a runner such as ctest has for the crashed process.
    pub fn reproduction(&self, finding: &Finding, suite: Option<&str>) -> Reproduction {
        let judged = (self.process.ctest.as_ref()).and_then(|it| it.name.as_deref());
        // The last verdict of ctest was on another test.
        if judged.is_some() && judged != suite {
            let rest = Self {
                process: Default::default(),
                ..self.clone()
            };
            return rest.reproduction(finding, suite);
        }
        let subject = Subject {
            finding,
            circumstances: self,
            notes: self.notes_for(&finding.crash).cloned().unwrap_or_default(),
        };
        let command = (subject.by_bazel(suite))
            .or_else(|| subject.by_cargo())
            .or_else(|| subject.by_ctest(suite))
            .unwrap_or_else(|| subject.directly());
        let platform = self.platform.as_deref().into_iter();
        let platform = Vec::from_iter(platform.chain(subject.notes.platform.as_deref()));
        Reproduction {
            platform: (!platform.is_empty()).then(|| platform.join(", ")),
            ..command.finish()
        }
    }
}

impl Subject<'_> {
    fn by_bazel(&self, suite: Option<&str>) -> Option<Command> {
        let target = suite.filter(|it| harmless::is_bazel_target(it))?;
        let mut test = Command::default();
        self.choose_tests(&mut test, Runner::Program);
        let mut command = self.runner(Runner::Bazel, &["bazel", "test", target])?;
        // bazel passes on only the variables that it is told to, and makes the shards itself.
        command.variables = Variables::default();
        let given = self.circumstances.invocation_by(Runner::Bazel);
        for word in given.iter().flat_map(|it| &it.words) {
            if let Some(assignment) = word.strip_prefix("--test_env=") {
                command.variables.assign(assignment);
            }
        }
        let passed = command.take_variables();
        (command.flags).extend(passed.iter().map(|it| format!("--test_env={it}")));
        (command.flags).extend(test.flags.iter().map(|it| format!("--test_arg={it}")));
        Some(command)
    }

    fn by_cargo(&self) -> Option<Command> {
        (self.notes.framework == Some(Framework::Cargo)).then_some(())?;
        let mut command = self.runner(Runner::Cargo, &["cargo", "test"])?;
        command.add_notes(Runner::Cargo, &self.notes);
        if let Some(case) = self.lone_case().filter(|it| harmless::is_case(it)) {
            (command.flags).extend(quoted(case).map(|it| format!("-- --exact {it}")));
        }
        Some(command)
    }

    /// Only ctest knows the arguments of a test whose command it did not print.
    fn by_ctest(&self, suite: Option<&str>) -> Option<Command> {
        let process = &self.circumstances.process;
        let entry = process.ctest.as_ref()?;
        if process.invocation.is_some() && !self.directly().head.is_empty() {
            return None;
        }
        let directory = match within_checkout(&entry.directory) {
            Some("") => ".",
            _ => harmless::path(&entry.directory)?,
        };
        let pattern = format!("^{}$", regex::escape(suite?).replace(r"\-", "-"));
        let head = [
            "ctest",
            "--test-dir",
            directory,
            "--output-on-failure",
            "-R",
            &pattern,
        ];
        let mut command = self.runner(Runner::Ctest, &head)?;
        command.directory = None;
        command.variables = self.notes.variables.clone().over(&command.variables);
        // googletest reads each of its flags from a variable too.
        for flag in &self.notes.flags {
            let (name, value) = flag.split_once('=').unwrap_or((flag, "1"));
            command.is_partial |= !name.starts_with("--gtest_");
            (command.variables).set(&name.trim_start_matches('-').to_uppercase(), value);
        }
        Some(command)
    }

    /// The start of a runner's command, with the flags of the one in the log that say how to build.
    fn runner(&self, runner: Runner, head: &[&str]) -> Option<Command> {
        let given = self.circumstances.invocation_by(runner);
        let arguments = given.map_or(&[][..], |it| it.runner().1);
        let own = arguments.split(|it| it == "--").next().unwrap_or_default();
        let kept = harmless::arguments(runner, own);
        Some(Command {
            directory: given.and_then(|it| it.directory.clone()),
            variables: given
                .map_or_else(|| self.circumstances.variables(), |it| it.variables.clone()),
            head: head.iter().map(|it| quoted(it)).collect::<Option<_>>()?,
            flags: kept.words,
            // ctest's other flags only choose, schedule and report tests.
            is_partial: kept.is_partial && runner != Runner::Ctest,
            program: None,
        })
    }

    fn directly(&self) -> Command {
        let found = self.circumstances.invocation_of(&self.finding.crash);
        let mut invocation = found.unwrap_or_else(|| Invocation {
            variables: self.circumstances.variables(),
            ..Invocation::default()
        });
        if self.notes.framework == Some(Framework::Pytest)
            && invocation.runner().0 != Runner::Pytest
        {
            let given = self.circumstances.invocation_by(Runner::Pytest).cloned();
            invocation.words = vec!["pytest".to_owned()];
            invocation = given.unwrap_or(invocation);
        }
        if let Some(path) = self.truer_path(&invocation) {
            invocation.words[0] = path;
        }
        let (runner, arguments) = invocation.runner();
        let program = invocation
            .words
            .first()
            .and_then(|it| harmless::program(it));
        let head = match runner {
            Runner::Pytest | Runner::Unittest => python(&invocation, runner),
            _ => Vec::from_iter(program.clone().filter(|it| harmless::is_test_program(it))),
        };
        if head.is_empty() && !self.is_named(&invocation) {
            let mut command = Command {
                variables: self.circumstances.variables(),
                ..Command::default()
            };
            command.add_notes(Runner::Program, &self.notes);
            return command;
        }
        let mut command = Command {
            directory: invocation.directory.clone(),
            variables: invocation.variables.clone(),
            program: program.filter(|it| !is_absolute(it)),
            ..Command::default()
        };
        command.add_flags(harmless::arguments(runner, arguments));
        if head.is_empty() {
            command.add_notes(runner, &self.notes);
            return command;
        }
        // A path from the repository's root needs no other folder.
        if invocation
            .words
            .first()
            .is_some_and(|it| within_checkout(it).is_some())
        {
            command.directory = None;
        }
        command.head = [self.launchers(&invocation), head].concat();
        self.choose_tests(&mut command, runner);
        command
    }

    /// The program's path in the report, if the command's own does not lead there from the
    /// repository's root. A log does not show every change of folder.
    fn truer_path(&self, invocation: &Invocation) -> Option<String> {
        let word = invocation.words.first()?;
        let path = executable_of(&self.finding.crash)?.replace('\\', "/");
        let is_same = invocation.runner().0 == Runner::Program
            && program_name(&path) == invocation.name()
            && harmless::program(&path).is_some();
        let directory = invocation.directory.as_deref().and_then(harmless::path);
        let given = [directory.unwrap_or_default(), word].join("/");
        let is_reached = steps(&given) == steps(within_checkout(&path)?) && word.contains('/');
        (is_same && !is_reached).then_some(path)
    }

    /// Whether the report itself names this program, which may else be a script that ran another.
    fn is_named(&self, invocation: &Invocation) -> bool {
        let crash = &self.finding.crash;
        let modules = crash.frames.iter().filter_map(|it| it.module.as_deref());
        let firsthand = self.circumstances.firsthand.as_deref();
        let mut names = (modules.chain(crash.program.as_deref()))
            .map(program_name)
            .chain(firsthand.map(Invocation::name));
        let is_built = invocation
            .words
            .first()
            .and_then(|it| harmless::program(it))
            .is_some();
        is_built && names.any(|it| it == invocation.name())
    }

    fn launchers(&self, invocation: &Invocation) -> Vec<String> {
        let crash = &self.finding.crash;
        let mut words = Vec::from_iter(invocation.ranks.map(|it| format!("mpirun -np {it}")));
        if invocation.valgrind.is_some() || Reporter::of(crash) == Reporter::Valgrind {
            let flags =
                harmless::valgrind_flags(invocation.valgrind.as_deref().unwrap_or_default());
            words.push("valgrind".to_owned());
            if crash.kind == Kind::Leak && !flags.words.iter().any(|it| it.contains("leak-check")) {
                words.push("--leak-check=full".to_owned());
            }
            words.extend(flags.words);
        }
        words
    }

    /// Replays a run that was shuffled or filtered. Any other is narrowed to the crashed test.
    fn choose_tests(&self, command: &mut Command, runner: Runner) {
        command.add_notes(runner, &self.notes);
        let mut settings = command.flags.iter().chain(command.variables.0.keys());
        let is_chosen = settings.any(|it| {
            let name = it
                .split(['=', ' '])
                .next()
                .unwrap_or_default()
                .to_lowercase();
            let words = ["rand", "rng", "order", "shuffle", "shard", "filter"];
            words.iter().any(|word| name.contains(word))
        });
        let test = self.finding.crash.test.as_deref().unwrap_or_default();
        let is_alone = self.finding.crash.kind != Kind::HeapCorruption;
        match (runner, self.lone_case()) {
            _ if is_chosen => {}
            (Runner::Pytest, _) if is_alone && harmless::is_python_test(test) => {
                command.narrow_pytest(test, self.circumstances.started.as_deref());
            }
            (Runner::Unittest, Some(case)) if harmless::is_case(case) && case.contains('.') => {
                command.flags = Vec::from_iter(quoted(case));
            }
            (Runner::Program, Some(case))
                if self.notes.framework == Some(Framework::GoogleTest) =>
            {
                command.add_flags(harmless::arguments(
                    runner,
                    &[format!("--gtest_filter={case}")],
                ));
            }
            _ => {}
        }
    }

    /// The crashed case, unless an earlier one may have done the damage.
    fn lone_case(&self) -> Option<&str> {
        let Finding {
            crash, test_source, ..
        } = self.finding;
        let is_alone = test_source.is_case() && crash.kind != Kind::HeapCorruption;
        crash.test.as_deref().filter(|_| is_alone)
    }
}

/// The names on a relative path, without its detours.
fn steps(path: &str) -> Vec<&str> {
    let mut steps = Vec::new();
    for step in path.split('/').filter(|it| !matches!(*it, "" | ".")) {
        if step != ".." || steps.pop_if(|it| *it != "..").is_none() {
            steps.push(step);
        }
    }
    steps
}

/// Such as `python3 -X dev -m pytest`.
fn python(invocation: &Invocation, runner: Runner) -> Vec<String> {
    let module = match runner {
        Runner::Unittest => "unittest",
        _ => "pytest",
    };
    if !is_python(invocation.name()) {
        return vec![module.to_owned()];
    }
    let is_dev = invocation.words.windows(2).any(|it| it == ["-X", "dev"]);
    let mode = if is_dev { " -X dev" } else { "" };
    vec![format!("{}{mode} -m {module}", invocation.name())]
}

impl Command {
    fn add_flags(&mut self, kept: Kept) {
        self.is_partial |= kept.is_partial;
        self.flags.extend(kept.words);
    }

    /// A name that was read off a stack lacks its folder and its class, unlike one that pytest `started`.
    fn narrow_pytest(&mut self, test: &str, started: Option<&str>) {
        let (file, name) = test.split_once("::").unwrap_or((test, ""));
        let is_whole = name.is_empty() || file.contains('/') || name.contains([':', '[']);
        let started = started.filter(|it| harmless::is_python_test(it) && it.contains(file));
        let path = started.or(is_whole.then_some(test));
        if let Some(path) = path.and_then(quoted) {
            self.flags.retain(|it| it.starts_with('-'));
            self.flags.push(path);
        }
        if !is_whole && !path.is_some_and(|it| it.contains("::")) {
            self.flags.retain(|it| !it.starts_with("-k"));
            self.flags.extend(quoted(name).map(|it| format!("-k {it}")));
        }
    }

    /// What a framework says that it did overrides what it was told.
    fn add_notes(&mut self, runner: Runner, notes: &Notes) {
        let name = |flag: &str| flag.split(['=', ' ']).next().unwrap_or_default().to_owned();
        for noted in notes.flags.iter().map(|it| name(it)) {
            self.flags.retain(|it| name(it) != noted);
            (self.variables.0).remove(&noted.trim_start_matches('-').to_uppercase());
        }
        self.add_flags(harmless::arguments(runner, &notes.flags));
        self.variables = notes.variables.clone().over(&self.variables);
    }

    /// The assignments that may be repeated.
    fn take_variables(&mut self) -> Vec<String> {
        let mut words = Vec::new();
        for (name, value) in std::mem::take(&mut self.variables.0) {
            let kept = harmless::value_of(&name, &value);
            self.is_partial |= kept.is_partial;
            words.extend(kept.words);
        }
        words
    }

    fn finish(mut self) -> Reproduction {
        let has_head = !self.head.is_empty();
        let words = [self.take_variables(), self.head, self.flags].concat();
        if words.iter().map(|it| it.len() + 1).sum::<usize>() > MAX_BYTES {
            return Reproduction::default();
        }
        if !has_head {
            return Reproduction {
                is_partial: self.is_partial && (self.program.is_some() || !words.is_empty()),
                program: self.program,
                options: words,
                ..Reproduction::default()
            };
        }
        let directory = self.directory.as_deref().and_then(harmless::path);
        // With `..` in both, the program could be one outside the repository.
        let directory = directory.filter(|it| !it.starts_with(".."));
        let cd = directory
            .map(|it| format!("cd {it} && "))
            .unwrap_or_default();
        Reproduction {
            command: Some(cd + &words.join(" ")),
            is_partial: self.is_partial,
            ..Reproduction::default()
        }
    }
}
