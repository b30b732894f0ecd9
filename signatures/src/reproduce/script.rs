//! Follows a shell through its commands, for the variables and the folder that each one has.

use super::invocation::{Invocation, Variables};

/// More commands in one script are not told apart.
const MAX_COMMANDS: usize = 64;

/// These run no test, though some print the report of one that ran earlier.
const QUIET: &str = "[ [[ } : cat chmod cp date done echo esac exit false fi find for gdb grep head \
    lldb ls mkdir mv printf pwd rm sed set sleep sort sysctl tail tee test touch true ulimit wait";

#[derive(Clone, Debug, Default)]
pub struct Shell {
    exported: Variables,
    /// bash traces the assignments before a command on lines of their own.
    assigned: Variables,
    directory: Option<String>,
    has_moved: bool,
}

impl Shell {
    pub fn with(exported: Variables) -> Self {
        Self {
            exported,
            ..Self::default()
        }
    }

    /// The commands of a script that may run a test.
    pub fn read_script(&mut self, script: &str) -> Vec<Invocation> {
        let mut commands = Vec::new();
        for text in split(&script.replace("\\\n", " ")) {
            commands.extend(self.run(Invocation::parse(text)));
            self.assigned = Variables::default();
            if commands.len() > MAX_COMMANDS {
                return Vec::new();
            }
        }
        commands
    }

    /// The command in a shell's report of a death. Of a pipeline, that is the first.
    pub fn first_command(text: &str) -> Option<Invocation> {
        split(text).first().map(|it| Invocation::parse(it))
    }

    /// A command that `set -x` printed, if it may run a test.
    pub fn read_trace(&mut self, command: Invocation) -> Option<Invocation> {
        let is_setup = matches!(command.name(), "" | "cd" | "pushd" | "export");
        let command = self.run(command);
        // A trace does not show where a subshell ends, and so its `cd`.
        if !is_setup {
            self.lose_track();
        }
        command
    }

    /// To be called when commands have run unseen.
    pub fn lose_track(&mut self) {
        *self = Self::with(std::mem::take(&mut self.exported));
    }

    fn run(&mut self, mut command: Invocation) -> Option<Invocation> {
        command.variables = command.variables.over(&std::mem::take(&mut self.assigned));
        let arguments = command.words.get(1..).unwrap_or_default();
        match command.name() {
            "" => self.assigned = command.variables,
            "export" => arguments.iter().for_each(|it| _ = self.exported.assign(it)),
            "unset" => self.exported.0.retain(|name, _| !arguments.contains(name)),
            "cd" | "pushd" | "popd" => self.enter(arguments.first()),
            name if QUIET.split(' ').any(|it| it == name) => {}
            _ => {
                command.variables = command.variables.over(&self.exported);
                command.directory = self.directory.clone();
                return Some(command);
            }
        }
        None
    }

    /// Only the first move is followed.
    fn enter(&mut self, folder: Option<&String>) {
        self.directory = folder.filter(|_| !self.has_moved).cloned();
        self.has_moved = true;
    }
}

/// Cuts a script at the operators that stand outside quotes, and drops its comments.
fn split(script: &str) -> Vec<&str> {
    let (mut parts, mut start, mut quote) = (Vec::new(), 0, None);
    let mut previous = '\n';
    for (index, c) in script.char_indices() {
        match (quote, c) {
            (Some('#'), '\n') => (quote, start) = (None, index + 1),
            (None | Some('"'), _) if previous == '\\' => {}
            (Some(open), _) => quote = (open != c || open == '#').then_some(open),
            (None, '\'' | '"') => quote = Some(c),
            (None, '#') if previous.is_whitespace() => {
                parts.push(&script[start..index]);
                (quote, start) = (Some('#'), script.len());
            }
            (None, '&') if previous == '>' => {}
            (None, ';' | '&' | '|' | '(' | ')' | '`' | '\n') => {
                parts.push(&script[start..index]);
                start = index + 1;
            }
            (None, _) => {}
        }
        previous = c;
    }
    parts.push(&script[start..]);
    parts.retain(|it| !it.trim().is_empty());
    parts
}
