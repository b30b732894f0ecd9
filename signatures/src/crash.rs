//! What the scanner finds in a log.

use std::{borrow::Cow, fmt};

use serde::{Deserialize, Serialize};

use crate::{Kind, Limit, redact, reporter::Reporter};

pub(crate) const NULL_POINTER: &str = "null pointer";

/// Everything found in one log.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Report {
    /// The distinct crashes, in the order of the log.
    pub crashes: Vec<Crash>,
    /// The tests that failed without crashing.
    pub failed_tests: Vec<String>,
    /// The limits that cut something off.
    pub limits_hit: Vec<Limit>,
}

/// One crash, with all that is needed to fingerprint it again. Its texts are bounded and redacted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Crash {
    /// What went wrong.
    pub kind: Kind,
    /// The line that says so.
    pub message: String,
    /// The stack of the thread that crashed, innermost frame first. Often empty.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub frames: Vec<Frame>,
    /// A signal handler printed the stack, so it may start with the handler's own frames.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub from_handler: bool,
    /// The further stacks that a checker printed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_stacks: Vec<Stack>,
    /// The test that was running.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub test: Option<String>,
    /// The file name of the program that died, or where a runner says its test lives: `crate shop`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub program: Option<String>,
    /// Who reported it, such as `glibc` or `AddressSanitizer`.
    #[serde(default)]
    pub tool: String,
    /// The place that a failed check names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub place: Option<Frame>,
    /// The failed condition, or the type of the exception.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
    /// The text of the exception or the panic.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The report's lines, as far as they were understood. `…` stands for the rest.
    #[serde(default)]
    pub excerpt: String,
    /// The line of the log on which the report starts, counted from 1.
    #[serde(default)]
    pub line: u64,
    /// For a leak, the bytes lost at this site.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub leaked_bytes: Option<u64>,
}

impl Crash {
    /// A crash of which only the kind and the message are known.
    pub fn new(kind: Kind, message: String) -> Self {
        Self {
            kind,
            message,
            frames: Vec::new(),
            from_handler: false,
            other_stacks: Vec::new(),
            test: None,
            program: None,
            tool: String::new(),
            place: None,
            subject: None,
            reason: None,
            excerpt: String::new(),
            line: 0,
            leaked_bytes: None,
        }
    }

    /// The frames of the further stack with this role, if there is one.
    pub(crate) fn stack(&self, role: StackRole) -> &[Frame] {
        let stack = self.other_stacks.iter().find(|stack| stack.role == role);
        stack.map_or(&[], |stack| &stack.frames)
    }

    /// Whether its stack may start with a handler's frames. A checker leaves its own out.
    pub(crate) fn may_show_handler(&self) -> bool {
        self.from_handler && !Reporter::of(self).is_checker()
    }

    /// Whether a checker stopped at what would otherwise have been a segfault.
    pub(crate) fn is_null_pointer(&self) -> bool {
        let subject = self.subject.as_deref().unwrap_or_default();
        self.kind == Kind::UndefinedBehavior && subject.contains(NULL_POINTER)
    }

    pub(crate) fn redact(&mut self) {
        let others = self
            .other_stacks
            .iter_mut()
            .flat_map(|stack| &mut stack.frames);
        let frames = self.frames.iter_mut().chain(others).chain(&mut self.place);
        let in_frames = frames.flat_map(|frame| {
            [
                &mut frame.function,
                &mut frame.symbol,
                &mut frame.file,
                &mut frame.module,
            ]
        });
        let optional = [
            &mut self.test,
            &mut self.program,
            &mut self.subject,
            &mut self.reason,
        ];
        let texts = in_frames.chain(optional).flatten();
        for text in texts.chain([&mut self.message, &mut self.excerpt]) {
            if let Cow::Owned(redacted) = redact(text) {
                *text = redacted;
            }
        }
    }
}

/// A stack other than the crashing one.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stack {
    /// What happened there.
    pub role: StackRole,
    /// Innermost frame first.
    pub frames: Vec<Frame>,
}

/// What a further stack shows. Displays as a heading, such as "Freed at".
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum StackRole {
    /// Where the memory was released.
    Freed,
    /// Where the memory came from.
    Allocated,
    /// The other access of a race.
    OtherThread,
    /// The calls of the script, such as Python's, that was running.
    Script,
}

/// One call on a stack. Any part may be missing. Displays as one line.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Frame {
    /// The demangled name, without arguments and template arguments.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub function: Option<String>,
    /// The symbol as the linker knows it, where the log shows a mangled one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    /// The source file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The line in the source file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// The path of the program or library.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub module: Option<String>,
    /// Bytes from the start of the function or, without one, of the module.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offset: Option<u64>,
}

impl Frame {
    pub(crate) fn is_same_function(&self, other: &Frame) -> bool {
        let names = self.function.as_deref().zip(other.function.as_deref());
        names.is_some_and(|(ours, theirs)| is_same_name(ours, theirs))
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.function.as_deref().unwrap_or("??"))?;
        if let Some(file) = &self.file {
            write!(f, " at {file}")?;
            return self.line.map_or(Ok(()), |line| write!(f, ":{line}"));
        }
        match (
            self.module.as_deref().map(file_name),
            &self.function,
            self.offset,
        ) {
            (Some(module), None, Some(offset)) => write!(f, " in {module}+{offset:#x}"),
            (Some(module), _, _) => write!(f, " in {module}"),
            (None, _, _) => Ok(()),
        }
    }
}

impl fmt::Display for StackRole {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            StackRole::Freed => "Freed at",
            StackRole::Allocated => "Allocated at",
            StackRole::OtherThread => "The other thread",
            StackRole::Script => "The running script",
        })
    }
}

/// The last part of a Unix or Windows path.
pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

pub(crate) fn is_header(path: &str) -> bool {
    let extension = path.rsplit('.').next().unwrap_or_default();
    ["h", "hh", "hpp", "hxx", "inl", "ipp"].contains(&extension)
}

/// Whether two names are of one function. Some tools leave out the class of one that was inlined.
pub(crate) fn is_same_name(a: &str, b: &str) -> bool {
    let ends_with = |long: &str, short: &str| {
        long.strip_suffix(short)
            .is_some_and(|rest| rest.ends_with("::"))
    };
    a == b || ends_with(a, b) || ends_with(b, a)
}

/// Nothing unless both are known. A program may call itself `python3`, and its file be `python3.11`.
pub(crate) fn are_one_program(a: &Option<String>, b: &Option<String>) -> Option<bool> {
    let (a, b) = a.as_deref().zip(b.as_deref())?;
    let stem = |name: &'_ str| {
        name.trim_end_matches(|it: char| it == '.' || it.is_ascii_digit())
            .to_owned()
    };
    Some(a == b || a.starts_with("python") && stem(a) == stem(b))
}

/// Whether two facts are both known, and not the same.
pub(crate) fn differ<T: PartialEq>(a: &Option<T>, b: &Option<T>) -> bool {
    a.is_some() && b.is_some() && a != b
}
