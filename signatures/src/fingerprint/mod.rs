//! A crash without what varies between runs and builds.

mod basis;
mod calls;
mod explain;
mod keys;
mod normalize;

use serde::{Deserialize, Serialize};

pub use self::explain::{FrameNote, explain};
pub(crate) use self::{
    basis::{Basis, Step},
    calls::{Call, Calls, Helper},
    keys::MAX_INLINED,
    normalize::diagnosis,
};
use crate::{
    Crash, Finding, Kind, Rules, TestSource, blame,
    crash::{NULL_POINTER, file_name},
    reporter::Reporter,
    stack::{OwnStack, Project},
    test_names,
};

/// The version of the built-in rules. When it rises, fingerprint the stored crashes again.
pub const RULES_VERSION: u32 = 2;

/// What a fingerprint rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Evidence {
    /// The project's own frames, or the place that a failed assertion names.
    Stack,
    /// The kind of abort and the running test, which is a single case.
    Test,
    /// Only the message, and the program if the log names it. Identifies no bug.
    Message,
}

impl Evidence {
    /// The name in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Evidence::Stack => "stack",
            Evidence::Test => "test",
            Evidence::Message => "message",
        }
    }
}

/// A crash without addresses, process ids, folders, line numbers and compilers' spellings.
///
/// One bug has several fingerprints: one for each test, tool and path that it was seen by.
/// [`find_match`](crate::find_match) tells which belong together.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint {
    version: u32,
    kind: Kind,
    pub(crate) basis: Basis,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) culprit: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    test: Option<String>,
    #[serde(default, skip_serializing_if = "TestSource::is_case")]
    test_source: TestSource,
    /// The crate, package or suite of the test.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) scope: Option<String>,
    /// The name of the source file that a failed check names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) file: Option<String>,
    /// The check's line, unless the check may be any helper's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) line: Option<u32>,
    /// The failed condition, the exception's type, or the kind of undefined behaviour.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) subject: Option<String>,
    /// The exception's text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) reason: Option<String>,
    /// What the report says went wrong, where it has no subject.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) diagnosis: Option<String>,
    /// The stripped library that crashed, where only the test is known otherwise.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) library: Option<String>,
    /// A checker such as AddressSanitizer told the kind.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) by_checker: bool,
}

impl Finding {
    /// Fingerprints the crash, with all that its log and its repository's files say about it.
    pub fn fingerprint(&self, rules: &Rules) -> Fingerprint {
        Fingerprint::new(&self.crash, self.test_source, Project::of(self, rules))
    }
}

impl Fingerprint {
    /// Fingerprints a crash by the built-in rules and the repository's own. It takes the crash's
    /// test for a single case; [`Finding::fingerprint`] knows whether it is.
    pub fn of(crash: &Crash, rules: &Rules) -> Self {
        Self::new(crash, TestSource::Case, Project::new(rules))
    }

    fn new(crash: &Crash, test_source: TestSource, project: Project) -> Self {
        let own = OwnStack::crashed(crash, project);
        let basis = Basis::of(crash, &own, test_source.is_case(), project);
        let culprit = match &basis {
            Basis::Calls(calls) => calls.culprit(),
            _ => basis::checking_function(crash, project),
        };
        let test = own
            .test
            .filter(|_| own.frames.is_empty() && own.unnamed.is_empty() && !own.calls_blindly);
        let outside = || blame::outside_project(crash).or(test)?.function.as_deref();
        // A checker's summary only repeats a frame of its stack.
        let check = (crash.place.as_ref())
            .filter(|place| place.function.is_none() || crash.subject.is_some())
            .filter(|_| crash.kind != Kind::DataRace);
        Self {
            version: RULES_VERSION,
            kind: crash.kind,
            culprit: culprit.or_else(outside).map(str::to_owned),
            test: crash.test.clone(),
            test_source,
            scope: test_names::scope(crash),
            file: check.and_then(|it| Some(file_name(it.file.as_deref()?).to_owned())),
            line: check
                .and_then(|it| it.line)
                .filter(|_| basis::names_a_place(crash, project)),
            subject: normalize::subject(crash),
            reason: crash.reason.as_deref().map(normalize::stable),
            diagnosis: normalize::diagnosis(crash),
            library: basis::library(&own).filter(|_| basis == Basis::Test),
            by_checker: Reporter::of(crash).is_checker(),
            basis,
        }
    }

    /// The [`RULES_VERSION`] that made it.
    pub fn version(&self) -> u32 {
        self.version
    }

    /// What went wrong.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// What it rests on.
    pub fn evidence(&self) -> Evidence {
        match &self.basis {
            Basis::Calls(calls) if calls.tell_a_bug() => Evidence::Stack,
            Basis::Place | Basis::Offsets(_) | Basis::Script(_) => Evidence::Stack,
            _ if self.case().is_some() => Evidence::Test,
            _ => Evidence::Message,
        }
    }

    /// The innermost named function of the project's own that is no mere helper. Without native
    /// frames, that of the running script, or else of its interpreter.
    pub fn culprit(&self) -> Option<&str> {
        self.culprit.as_deref()
    }

    /// The test that was running.
    pub fn test(&self) -> Option<&str> {
        self.test.as_deref()
    }

    /// The test that was running, if it is known to be a single case.
    pub(crate) fn case(&self) -> Option<&str> {
        self.test().filter(|_| self.test_source.is_case())
    }

    /// Whether a checker stopped at what would otherwise have been a segfault.
    pub(crate) fn is_null_pointer(&self) -> bool {
        self.kind == Kind::UndefinedBehavior && self.subject.as_deref() == Some(NULL_POINTER)
    }

    /// A title for an issue, such as "Double free in `shop::Cart::Clear` (CartTest.Empties)".
    /// The names in it come from a log, and are not escaped.
    pub fn title(&self) -> String {
        let kind = self.kind.name();
        // The stack of a corrupted heap shows the victim.
        let within = if self.kind == Kind::HeapCorruption {
            "detected in"
        } else {
            "in"
        };
        let unnamed = match &self.basis {
            Basis::Offsets(steps) => steps.first().map(|step| step.module.as_str()),
            Basis::Message { program, .. } => program.as_deref(),
            _ => None,
        };
        let file = self.file.as_deref().filter(|_| self.basis == Basis::Place);
        match (self.culprit().or(file).or(unnamed), self.test()) {
            (Some(place), Some(test)) => format!("{kind} {within} `{place}` ({test})"),
            (Some(place), None) => format!("{kind} {within} `{place}`"),
            (None, Some(test)) => format!("{kind} {within} {test}"),
            (None, None) => kind.to_owned(),
        }
    }
}

#[cfg(test)]
mod tests;
