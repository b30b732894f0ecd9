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
        if matches!(word, "shell:" | "with:" | "env:") {
            self.has_shell |= word == "shell:";
            self.section = Some(word.to_owned());
        } else if self.section.is_none() && !word.starts_with("##[") {
            if self.script.len() <= MAX_SCRIPT_BYTES {
                let echo = ECHO.find(&raw).and_then(|it| it.get("line"));
                self.script.extend([echo.unwrap_or(line.text), "\n"]);
            }
        } else if self.section.as_deref() == Some("env:")
            && let Some(found) = VARIABLE.find(line.text)
        {
            let [name, value] = ["name", "value"].map(|it| found.get(it).unwrap_or_default());
            self.variables.set(name, value);
        }
        self.lines += 1;
        line.text != "##[endgroup]" && self.lines < MAX_HEADER_LINES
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
