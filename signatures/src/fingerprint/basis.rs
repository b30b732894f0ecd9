//! What identifies a crash, from the most that a log can show down to the least.

use serde::{Deserialize, Serialize};

use super::{Call, Calls, normalize};
use crate::{
    Crash, Frame, Kind, StackRole, blame,
    crash::{file_name, is_header},
    lazy_regex::LazyRegex,
    stack::{self, OwnStack, Project, Role, name},
};

const MAX_STEPS: usize = 12;
const MAX_SCRIPT_CALLS: usize = 5;
/// Fewer frames of a stripped build or of a script may be no more than a helper.
const MIN_FRAMES: usize = 3;

/// Versions, hashes and the random names of unpacked libraries.
static MODULE_VARIANT: LazyRegex =
    LazyRegex::new(r"\.(?:so|cpython|abi3|dylib|\d).*|-[0-9a-f]{8,}|\d{6,}\.*");

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Basis {
    /// Named functions of the project's own.
    Calls(Calls),
    /// A failed check: its condition, and the source file if it names one.
    Place,
    /// The running test, and the kind of crash.
    Test,
    /// The project's frames in a stripped build.
    Offsets(Vec<Step>),
    /// The calls of the script that was running.
    Script(Vec<String>),
    Message {
        text: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        program: Option<String>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Step {
    pub module: String,
    pub offset: u64,
}

impl Basis {
    /// `is_case` says whether the crash's test is a single one. A program tells less than any frames.
    pub fn of(crash: &Crash, own: &OwnStack, is_case: bool, project: Project) -> Self {
        let calls = Calls::of(crash, own, project);
        // Whoever runs function objects for others has no part in what they do.
        let is_blind = own.calls_blindly && !own.unnamed.is_empty();
        let has_helpers = calls.functions.iter().any(Call::passes_blame);
        match &crash.test {
            _ if calls.tell_a_bug() && !is_blind => Basis::Calls(calls),
            _ if names_a_place(crash, project) => Basis::Place,
            Some(_) if has_helpers => Basis::Calls(calls),
            Some(_) if is_case => Basis::Test,
            test => (steps(own).map(Basis::Offsets))
                .or_else(|| script(crash).map(Basis::Script))
                .or_else(|| has_helpers.then_some(Basis::Calls(calls)))
                .or_else(|| test.as_ref().map(|_| Basis::Test))
                .unwrap_or_else(|| Basis::Message {
                    text: normalize::message(crash),
                    program: crash.program.clone(),
                }),
        }
    }
}

/// The project's function in which a check failed, where the check says so itself.
pub fn checking_function<'a>(crash: &'a Crash, project: Project) -> Option<&'a str> {
    let is_own = stack::assign(crash.place.as_slice(), false, project) == [Role::Kept];
    crash.place.as_ref().filter(|_| is_own).map(name)
}

/// Whether a failed check is enough to know a crash by. One that may be a helper's is not.
pub fn names_a_place(crash: &Crash, project: Project) -> bool {
    let Some(condition) = &crash.subject else {
        return false;
    };
    let place = crash.place.as_ref();
    let Some((place, file)) = place.and_then(|it| Some((it, it.file.as_deref()?))) else {
        // A release build may leave the file out.
        return crash.kind == Kind::Assertion && !blame::is_common_condition(condition);
    };
    let is_specific = !blame::is_common_condition(condition) && !blame::is_common_file(file);
    match (crash.kind, checking_function(crash, project)) {
        _ if stack::is_system_file(file) && !project.has(place) => false,
        (Kind::UndefinedBehavior, _) => true,
        (Kind::Assertion, None) => is_specific && place.function.is_none(),
        (Kind::Assertion, Some(function)) => {
            (is_specific || !is_header(file)) && !blame::checks_for_others(function)
        }
        _ => false,
    }
}

/// The shared library of the innermost unnamed frame. A program's name varies with the build.
pub fn library(own: &OwnStack) -> Option<String> {
    let module = file_name(own.unnamed.first()?.module.as_deref()?);
    let is_library = [".so", ".dylib", ".dll"]
        .iter()
        .any(|it| module.contains(it));
    is_library.then(|| MODULE_VARIANT.replace_all(module, ""))
}

fn steps(own: &OwnStack) -> Option<Vec<Step>> {
    let step = |frame: &&Frame| {
        let module = MODULE_VARIANT.replace_all(file_name(frame.module.as_deref()?), "");
        Some(Step {
            module,
            offset: frame.offset?,
        })
    };
    let steps = own.unnamed.iter().filter_map(step).take(MAX_STEPS);
    Some(steps.collect()).filter(|steps: &Vec<Step>| steps.len() >= MIN_FRAMES)
}

fn script(crash: &Crash) -> Option<Vec<String>> {
    let call = |frame: &Frame| {
        let file = frame.file.as_deref().map_or("", file_name);
        (!file.starts_with('<')).then(|| format!("{file}:{}", name(frame)))
    };
    let calls = crash.stack(StackRole::Script).iter().filter_map(call);
    Some(calls.take(MAX_SCRIPT_CALLS).collect())
        .filter(|calls: &Vec<String>| calls.len() >= MIN_FRAMES)
}
