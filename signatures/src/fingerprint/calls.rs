//! The project's own functions in a crash's stacks. They are its identity; which of them are
//! helpers is only a note beside it.

use serde::{Deserialize, Serialize};

use crate::{
    Crash, Frame, Kind, StackRole,
    blame::{self, Operation},
    crash::{file_name, is_same_name},
    stack::{self, OwnStack, Project, Role, name},
};

const MAX_CALLS: usize = 8;
const MAX_OTHER_CALLS: usize = 5;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Calls {
    /// The stack that crashed, down to the test. For a stack overflow, the cycle in order of name.
    pub functions: Vec<Call>,
    /// The last of the functions has no unknown caller, or they were seen to recur.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_whole: bool,
    /// How many frames without a name lie above them.
    #[serde(skip_serializing_if = "is_zero")]
    pub hidden: usize,
    /// Where the memory was freed, or where the other thread was.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub site: Vec<Call>,
    /// Where the memory came from.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub origin: Vec<Call>,
    /// The test's function that called them. It is blamed if they all are helpers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test_function: Option<String>,
}

/// One function on a stack.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "StoredCall")]
pub struct Call {
    pub function: String,
    /// The name of its source file. A stack that gives one also shows what was inlined.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub helper: Option<Helper>,
}

/// Why a function is taken for one that many bugs pass through.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Helper {
    /// By its name, or because its file is not the repository's.
    Guessed,
    /// By the repository's other crashes.
    Learnt,
    /// It runs tasks for anyone, by its name. It is no helper of its caller's, but tells as little.
    Dispatcher,
}

/// Version 1 of the rules stored only the name.
#[derive(Deserialize)]
#[serde(untagged)]
enum StoredCall {
    Name(String),
    Whole {
        function: String,
        file: Option<String>,
        helper: Option<Helper>,
    },
}

impl Calls {
    pub fn of(crash: &Crash, own: &OwnStack, project: Project) -> Self {
        if let Some(cycle) = cycle(crash, project) {
            return cycle;
        }
        let other = |role| {
            let own = OwnStack::other(crash, role, project);
            path(&own, Operation::at(role), MAX_OTHER_CALLS, project)
        };
        Self {
            functions: path(own, Operation::of(crash), MAX_CALLS, project),
            is_whole: own.is_whole && own.frames.len() <= MAX_CALLS,
            hidden: own.unnamed.len(),
            site: other(match crash.kind {
                Kind::DataRace => StackRole::OtherThread,
                _ => StackRole::Freed,
            }),
            origin: other(StackRole::Allocated),
            test_function: own.test.and_then(|frame| frame.function.clone()),
        }
    }

    /// The stack that crashed, and the two that a checker may add.
    pub fn paths(&self) -> [&[Call]; 3] {
        [&self.functions, &self.site, &self.origin]
    }

    /// Whether they show more than helpers and dispatchers.
    pub fn tell_a_bug(&self) -> bool {
        self.paths().into_iter().flatten().any(Call::is_telling)
    }

    /// The innermost function that is no helper.
    pub fn culprit(&self) -> Option<&str> {
        let own = self.functions.iter().find(|call| !call.passes_blame());
        (own.map(|call| &call.function))
            .or(self.test_function.as_ref())
            .map(String::as_str)
    }
}

impl Call {
    fn of(frame: &Frame, helper: Option<Helper>) -> Self {
        Self {
            function: name(frame).to_owned(),
            file: frame.file.as_deref().map(|it| file_name(it).to_owned()),
            helper,
        }
    }

    /// Whether having it in common says anything about two stacks.
    pub fn is_telling(&self) -> bool {
        self.helper.is_none()
    }

    /// Whether its caller is blamed in its place.
    pub fn passes_blame(&self) -> bool {
        matches!(self.helper, Some(Helper::Guessed | Helper::Learnt))
    }

    /// Whether both are one function.
    pub fn is(&self, other: &Call) -> bool {
        let (ours, theirs) = (&self.function, &other.function);
        // A bare name, or one that every program has, is one function only within one file.
        let is_vague = || ours != theirs || !ours.contains("::") || stack::is_entry(ours);
        let are_other_files =
            self.file.is_some() && other.file.is_some() && self.file != other.file;
        is_same_name(ours, theirs) && !(are_other_files && is_vague())
    }

    /// Its class or namespace, and the rest of its name.
    pub fn split(&self) -> (&str, &str) {
        (self.function.rsplit_once("::")).unwrap_or(("", &self.function))
    }
}

impl From<StoredCall> for Call {
    fn from(stored: StoredCall) -> Self {
        let (function, file, helper) = match stored {
            StoredCall::Name(function) => (function, None, None),
            StoredCall::Whole {
                function,
                file,
                helper,
            } => (function, file, helper),
        };
        Self {
            function,
            file,
            helper,
        }
    }
}

fn path(own: &OwnStack, operation: Operation, limit: usize, project: Project) -> Vec<Call> {
    let helpers = blame::count_helpers(own, operation, project);
    let frames = own.frames.iter().take(limit).enumerate();
    let helper = |depth, frame: &Frame| {
        // A line shows that a dispatcher itself was at work, unless it had called something.
        let is_at_work =
            depth == 0 && frame.file.is_some() && own.unnamed.is_empty() && !own.calls_blindly;
        let dispatches = !is_at_work && blame::is_dispatcher(name(frame));
        (depth < helpers)
            .then_some(Helper::Guessed)
            .or(dispatches.then_some(Helper::Dispatcher))
    };
    (frames.map(|(depth, frame)| Call::of(frame, helper(depth, frame)))).collect()
}

/// The functions that recur in a stack overflow, if its stack is long enough to show any.
fn cycle(crash: &Crash, project: Project) -> Option<Calls> {
    if crash.kind != Kind::StackOverflow {
        return None;
    }
    let roles = stack::assign(&crash.frames, crash.may_show_handler(), project);
    let own = (crash.frames.iter().zip(roles)).filter(|(_, role)| *role == Role::Kept);
    let own: Vec<&Frame> = own.map(|(frame, _)| frame).collect();
    let recurs = |frame: &&&Frame| own.iter().filter(|it| name(it) == name(frame)).count() > 2;
    let recurring = own.iter().filter(recurs);
    let mut functions: Vec<Call> = recurring.map(|frame| Call::of(frame, None)).collect();
    functions.sort_by(|a, b| a.function.cmp(&b.function));
    functions.dedup_by(|a, b| a.function == b.function);
    functions.truncate(MAX_CALLS);
    (!functions.is_empty()).then(|| Calls {
        functions,
        is_whole: true,
        ..Calls::default()
    })
}

fn is_zero(number: &usize) -> bool {
    *number == 0
}
