//! What identifies a crash, from the most that a log can show down to the least.

use serde::{Deserialize, Serialize};

use super::{
    helpers::{HelperLikelihood, Operation, judge},
    names::{Name, share_class},
    normalize,
    own::{MAX_CALLS, OwnFrames, is_header, operation_at},
    roles::{self, is_root, name},
};
use crate::{Crash, Frame, Kind, Rules, StackRole, crash::file_name, lazy_regex::LazyRegex};

const MAX_SITE_CALLS: usize = 3;
const MAX_STEPS: usize = 12;

/// Versions, hashes and the random names of unpacked libraries.
static MODULE_VARIANT: LazyRegex =
    LazyRegex::new(r"\.(?:so|cpython|abi3|dylib|\d).*|-[0-9a-f]{8,}|\d{6,}\.*");

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Basis {
    /// Named functions of the project's own.
    Calls(Calls),
    /// The source file that a failed check names. The condition says where in it.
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

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Calls {
    /// The culprit with its callers, up to the test, after what are probably its helpers. For a
    /// stack overflow, the cycle in order of name.
    pub functions: Vec<String>,
    /// The index of the first function whose name is not that of a possible helper.
    #[serde(skip_serializing_if = "is_zero")]
    pub anchor: usize,
    /// How many of the functions another stack must share, if it goes another way below them.
    #[serde(skip_serializing_if = "is_zero")]
    pub telling: usize,
    /// A test called the last of the functions itself, or they were seen to recur.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_whole: bool,
    /// The culprit may be a helper whose caller is out of sight.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_cut: bool,
    /// How many frames without a name lie above the culprit.
    #[serde(skip_serializing_if = "is_zero")]
    pub hidden: usize,
    /// Where the memory was freed, or where the other thread was.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub site: Vec<String>,
    /// Where the memory came from.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub origin: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Step {
    pub module: String,
    pub offset: u64,
}

impl Calls {
    pub fn anchor(&self) -> &str {
        self.functions.get(self.anchor).map_or("", String::as_str)
    }

    /// Whether a test itself called the function at this depth.
    pub fn is_tested(&self, depth: usize) -> bool {
        self.is_whole && depth + 1 == self.functions.len()
    }

    /// Whether the anchor has no general name, and only its class leads to it from this depth.
    /// A helper has its callers elsewhere.
    pub fn is_private(&self, depth: usize) -> bool {
        let is_method = |function: &String| {
            share_class(function, self.anchor()) && !Name::split(function).is_special
        };
        let path = self.functions.get(self.anchor..=depth);
        judge(self.anchor(), Operation::Access) <= HelperLikelihood::Unlikely
            && path.is_some_and(|path| path.len() > 1 && path.iter().all(is_method))
    }
}

impl Basis {
    pub fn of(crash: &Crash, own: &OwnFrames, rules: &Rules) -> Self {
        if own.tell_a_bug(crash.test.is_some()) {
            return Basis::Calls(calls(crash, own, rules));
        }
        if names_a_place(crash) {
            return Basis::Place;
        }
        if crash.test.is_some() {
            return Basis::Test;
        }
        steps(own)
            .map(Basis::Offsets)
            .or_else(|| script(crash).map(Basis::Script))
            .unwrap_or_else(|| {
                // A shell's line holds the command's arguments, and a handler's the time of day.
                let is_telling = !matches!(
                    crash.kind,
                    Kind::Segfault | Kind::BusError | Kind::IllegalInstruction | Kind::Arithmetic
                ) && crash.tool != "shell";
                let text = if is_telling {
                    normalize::stable(&crash.message)
                } else {
                    String::new()
                };
                Basis::Message {
                    text,
                    program: crash.program.clone(),
                }
            })
    }
}

fn calls(crash: &Crash, own: &OwnFrames, rules: &Rules) -> Calls {
    if crash.kind == Kind::StackOverflow {
        return own.cycle();
    }
    let site_of = |role| {
        let mut own = OwnFrames::in_stack(crash.stack(role), false, operation_at(role), rules);
        // It may be what frees too early, and one stack may have no other name.
        let operation = own.operation;
        own.helpers
            .retain(|helper| judge(name(helper), operation) == HelperLikelihood::Perhaps);
        let mut functions = own.functions();
        functions.retain(|function| {
            !is_root(function) && judge(function, own.operation) != HelperLikelihood::Certainly
        });
        functions.truncate(MAX_SITE_CALLS);
        functions
    };
    let functions = own.functions();
    let may_help = |function: &&String| judge(function, own.operation) >= HelperLikelihood::Perhaps;
    Calls {
        anchor: functions
            .iter()
            .take_while(may_help)
            .count()
            .min(functions.len() - 1),
        telling: own.telling(&functions, crash.kind),
        is_whole: own.is_whole(),
        is_cut: own.is_cut(),
        functions,
        hidden: own.unnamed.len(),
        site: match crash.kind {
            Kind::DataRace => site_of(StackRole::OtherThread),
            _ => site_of(StackRole::Freed),
        },
        origin: site_of(StackRole::Allocated),
    }
}

/// Whether a failed check's file and condition are enough to know it by.
fn names_a_place(crash: &Crash) -> bool {
    // With a function that is not the project's own, the place is a helper's or a library's.
    let place = crash
        .place
        .as_ref()
        .filter(|place| place.function.is_none());
    let Some(file) = place.and_then(|place| place.file.as_deref()) else {
        return false;
    };
    let is_specific = |condition| !normalize::is_common_condition(condition);
    match crash.kind {
        _ if roles::is_system_file(file) => false,
        Kind::Assertion => {
            crash.subject.as_deref().is_some_and(is_specific)
                && !normalize::is_common_file(file)
                && !is_header(file)
        }
        Kind::UndefinedBehavior => true,
        _ => false,
    }
}

fn steps(own: &OwnFrames) -> Option<Vec<Step>> {
    let step = |frame: &&Frame| {
        let module = MODULE_VARIANT.replace_all(file_name(frame.module.as_deref()?), "");
        Some(Step {
            module,
            offset: frame.offset?,
        })
    };
    let steps: Vec<Step> = own
        .unnamed
        .iter()
        .filter_map(step)
        .take(MAX_STEPS)
        .collect();
    // One or two frames may be no more than a helper.
    (steps.len() > 2).then_some(steps)
}

fn script(crash: &Crash) -> Option<Vec<String>> {
    let call = |frame: &Frame| {
        let file = frame.file.as_deref().map_or("", file_name);
        (!file.starts_with('<')).then(|| format!("{file}:{}", name(frame)))
    };
    let calls: Vec<String> = crash
        .stack(StackRole::Script)
        .iter()
        .filter_map(call)
        .take(MAX_CALLS)
        .collect();
    (calls.len() > 2).then_some(calls)
}

/// Some tools leave out the class and the namespace of a function that was inlined.
pub fn is_same_function(a: &str, b: &str) -> bool {
    let ends_with = |long: &str, short: &str| {
        long.strip_suffix(short)
            .is_some_and(|rest| rest.ends_with("::"))
    };
    a == b || ends_with(a, b) || ends_with(b, a)
}

fn is_zero(number: &usize) -> bool {
    *number == 0
}
