//! The clues that take several lines.

use crate::{
    lazy_regex::LazyRegex,
    read::line::{Line, Stream},
    reproduce::Variables,
};

const MAX_SCRIPT_BYTES: usize = 16 * 1024;
/// Actions ends its header. The limit is for a line that only looks like the start of one.
const MAX_HEADER_LINES: usize = 1000;

static ECHO: LazyRegex = LazyRegex::new(r"\x1b\[36;1m(?<line>[^\x1b]*)");
static VARIABLE: LazyRegex = LazyRegex::new(r"^  (?<name>\w+):(?: (?<value>.*))?$");
/// The variables in which the Actions of `alibi-run` and `backtrace` hand on the user's script.
const SCRIPT_VARIABLES: [&str; 2] = ["INPUT_RUN", "BACKTRACE_RUN"];
static SYSTEM_WORDS: LazyRegex = LazyRegex::new(r"^[A-Za-z\d][\w .-]{0,40}$");

#[derive(Clone, Debug)]
pub enum Passage {
    Header(Header),
    /// The name and the version of the runner's system, so far.
    System(Vec<String>),
    /// ctest lists a test's variables.
    Variables(Stream),
}

/// What Actions prints before a step: its script, its inputs and its variables.
#[derive(Clone, Debug, Default)]
pub struct Header {
    pub variables: Variables,
    title: String,
    script: String,
    /// Such as `shell:` or `env:`.
    section: Option<String>,
    /// The last lines were those of such a variable.
    is_in_handed_script: bool,
    has_shell: bool,
    lines: usize,
}

impl Header {
    pub fn new(title: &str) -> Self {
        Self {
            title: title.to_owned(),
            ..Self::default()
        }
    }

    /// Returns whether more follows.
    pub fn read(&mut self, raw: &[u8], line: &Line) -> bool {
        let raw = String::from_utf8_lossy(raw);
        let word = line.text.split(' ').next().unwrap_or_default();
        self.is_in_handed_script &= !VARIABLE.is_match(line.text) && !word.starts_with("##[");
        if self.is_in_handed_script {
            self.add_to_script(line.text);
        } else if matches!(word, "shell:" | "with:" | "env:") {
            self.has_shell |= word == "shell:";
            self.section = Some(word.to_owned());
        } else if self.section.is_none() && !word.starts_with("##[") {
            let echo = ECHO.find(&raw).and_then(|it| it.get("line"));
            self.add_to_script(echo.unwrap_or(line.text));
        } else if self.section.as_deref() == Some("env:")
            && let Some(found) = VARIABLE.find(line.text)
        {
            let [name, value] = ["name", "value"].map(|it| found.get(it).unwrap_or_default());
            self.read_variable(name, value);
        }
        self.lines += 1;
        line.text != "##[endgroup]" && self.lines < MAX_HEADER_LINES
    }

    /// The inputs of an Action are no settings of the program.
    fn read_variable(&mut self, name: &str, value: &str) {
        if SCRIPT_VARIABLES.contains(&name) && self.script.contains("$GITHUB_ACTION_PATH/") {
            self.script.clear();
            self.add_to_script(value);
            self.is_in_handed_script = true;
        } else if !name.starts_with("INPUT_") {
            self.variables.set(name, value);
        }
    }

    fn add_to_script(&mut self, line: &str) {
        if self.script.len() <= MAX_SCRIPT_BYTES {
            self.script.extend([line, "\n"]);
        }
    }

    /// The script. An action, or a script that was cut, stands as one unknown command.
    pub fn script(&self) -> &str {
        match self.script.len() {
            0 if self.has_shell => &self.title,
            1..=MAX_SCRIPT_BYTES => &self.script,
            _ => "?",
        }
    }
}

/// Such as `Ubuntu` or `24.04.1`.
pub fn names_system(text: &str) -> bool {
    SYSTEM_WORDS.is_match(text)
}
