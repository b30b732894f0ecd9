//! Tells from a function's name whether it is a helper that many bugs pass through.

use super::{
    constructors::is_constructor,
    names::{Name, manages, say_only},
    words::WORDS,
};
use crate::stack;

/// What a function at the top of a stack was doing when the crash came.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operation {
    /// Calling the allocator.
    Memory,
    /// Stopping the program.
    Dying,
    /// Following a pointer to nowhere.
    Fault,
    /// Touching data.
    Access,
    /// Nothing that a helper does for others.
    Own,
}

/// How likely a function is to be a helper, going by its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum HelperLikelihood {
    /// Such as `Journal::DropExpired`.
    No,
    /// Such as `Journal::Reset`. Its caller tells bugs apart, and may take the blame.
    Perhaps,
    /// Such as `Packet::Reset`. It is blamed only if a test calls it.
    Probably,
    /// Such as `Buffer::Reset` or `Journal::Unref`. It is never blamed.
    Certainly,
}

pub fn judge(function: &str, operation: Operation) -> HelperLikelihood {
    Name::split(function).judge(operation)
}

/// Whether a function only gets raw memory, so that all it calls is an allocator too.
pub fn is_allocator(function: &str) -> bool {
    Name::split(function).is_allocator()
}

/// Whether a function only reports a failed check, so that all it calls does too.
pub fn is_reporting(function: &str) -> bool {
    let name = Name::split(function);
    name.says(|word| word.starts_with("assert")) && name.says(|word| WORDS.reports.has(word))
}

/// Whether a function does a routine step for another class, as `Sheet::Clear` does for `Till::Close`.
pub fn serves(function: &str, caller: &str, operation: Operation) -> bool {
    let (name, caller) = (Name::split(function), Name::split(caller));
    // A lone word is a method that lost its class, which may be the caller's.
    let is_placed = !name.owner.is_empty() || name.action.len() > 1;
    // A caller in C is mostly the same method's binding.
    let is_stranger = !caller.owner.is_empty() && caller.owner != name.owner;
    is_placed && is_stranger && name.is_routine(operation)
}

/// Whether a function runs tasks for anyone, as a thread pool or an event loop does.
pub fn is_dispatcher(function: &str) -> bool {
    let Name { owner, action, .. } = Name::split(function);
    let is_runner = |word: &String| WORDS.runners.has(word);
    // In C, the first word may be the library's prefix.
    let action = &action[usize::from(owner.is_empty() && action.len() > 2)..];
    let only_runs = |word: &str| WORDS.runs.has(word) || WORDS.runners.has(word);
    let names_a_runner = owner.iter().chain(action).any(is_runner) || is_runner(&owner.concat());
    let runs = match action {
        // The constructor, whose lambda is the thread.
        [] => owner.iter().any(|word| word.starts_with("thread")),
        _ => say_only(action, only_runs) && names_a_runner,
    };
    runs || stack::is_known_dispatcher(function)
}

fn is_verb(word: &str, operation: Operation) -> bool {
    WORDS.allocates.has(word)
        || manages(word)
        || operation != Operation::Memory && (WORDS.accesses.has(word) || WORDS.inspects.has(word))
}

fn is_data(word: &str) -> bool {
    WORDS.data.has(word) || is_container(word)
}

/// C libraries glue their initial on, as in `gstring`.
fn is_container(word: &str) -> bool {
    WORDS.containers.has(word) || word.get(1..).is_some_and(|rest| WORDS.containers.has(rest))
}

impl Name {
    fn judge(&self, operation: Operation) -> HelperLikelihood {
        match operation {
            Operation::Own => HelperLikelihood::No,
            Operation::Dying if self.is_dying() => HelperLikelihood::Certainly,
            Operation::Memory if self.is_in_allocator() => HelperLikelihood::Certainly,
            _ if self.is_allocator() || self.only_owns() => HelperLikelihood::Certainly,
            _ if self.is_general(operation) => self.judge_general(operation),
            Operation::Fault if self.is_accessor() => HelperLikelihood::Probably,
            Operation::Memory | Operation::Dying if self.is_plumbing() => {
                HelperLikelihood::Probably
            }
            _ if self.is_routine(operation) => HelperLikelihood::Perhaps,
            Operation::Memory if self.allocation().is_some() || is_constructor(self) => {
                HelperLikelihood::Perhaps
            }
            _ => HelperLikelihood::No,
        }
    }

    /// Whether it says only what any container does.
    fn is_general(&self, operation: Operation) -> bool {
        let has_verb = self.is_special || self.says(|word| is_verb(word, operation));
        // `FreeBlock` is general, but `read_packet` in C is not.
        let is_object = |word: &str| {
            is_container(word)
                || operation == Operation::Memory && !self.owner.is_empty() && is_data(word)
        };
        let is_general =
            |word: &String| is_verb(word, operation) || is_object(word) || WORDS.fillers.has(word);
        has_verb && self.without_prefix(operation).iter().all(is_general)
    }

    fn judge_general(&self, operation: Operation) -> HelperLikelihood {
        let is_about_memory = self.says(|word| WORDS.allocates.has(word) || is_container(word));
        // Two letters, as in `av_free`, are a library's initials and no type.
        let has_initials = self.owner.is_empty()
            && matches!(&self.action[..], [prefix, _, ..] if prefix.len() <= 2);
        let is_plain = self.is_in_namespace() && !self.is_special || has_initials;
        match operation {
            Operation::Memory if is_about_memory => HelperLikelihood::Certainly,
            _ if self.is_in(is_container) || self.is_operator => HelperLikelihood::Certainly,
            Operation::Memory if self.is_in(is_data) || is_plain => HelperLikelihood::Probably,
            Operation::Access if is_about_memory && self.owner.is_empty() => {
                HelperLikelihood::Probably
            }
            Operation::Fault if self.is_accessor() => HelperLikelihood::Probably,
            _ => HelperLikelihood::Perhaps,
        }
    }

    /// Whether it is the kind of small step that fails when it is used wrongly.
    fn is_routine(&self, operation: Operation) -> bool {
        let is_of_data = self.is_short(operation) && self.is_in(is_data);
        let has_lifetime = |word: &str| WORDS.makes.has(word) || WORDS.releases.has(word);
        match operation {
            Operation::Memory => {
                is_of_data
                    || self.is_general(operation) && self.says(has_lifetime)
                    || !self.is_method && self.action.last().is_some_and(|word| word == "free")
            }
            // A bare `Get` looks something up, which is real work.
            Operation::Fault if self.action == ["get"] => is_of_data,
            Operation::Fault => is_of_data || self.only_inspects(),
            Operation::Dying => self.says(|word| WORDS.demands.has(word)),
            Operation::Access | Operation::Own => false,
        }
    }

    /// Whether it has one word at most, apart from fillers.
    fn is_short(&self, operation: Operation) -> bool {
        let words = self.without_prefix(operation).iter();
        words.filter(|word| !WORDS.fillers.has(word)).count() <= 1
    }

    /// `Entry::key` only hands out a field, but `Cursor::Next` may do much more.
    fn is_accessor(&self) -> bool {
        self.only_inspects() && (!self.is_method || self.is_in(is_data))
    }

    fn only_inspects(&self) -> bool {
        let mut words = self.without_prefix(Operation::Fault);
        // In C, the type's name comes before the question.
        while let [first, rest @ ..] = words
            && (self.owner.is_empty() && !rest.is_empty() && is_data(first))
        {
            words = rest;
        }
        say_only(words, |word| WORDS.inspects.has(word))
    }

    /// Whether it is named as `Cart::Unref`, `cart_free` and `shop_strdup` are.
    fn only_owns(&self) -> bool {
        // In C, all but the last word are the library's or the type's name.
        let is_lone = self.action.len() == 1 || self.owner.is_empty() && self.action.len() <= 3;
        let last = self.action.last().filter(|_| is_lone);
        last.is_some_and(|word| WORDS.owns.has(word) || word.ends_with("dup"))
    }

    /// C has no namespaces, so an unknown first word is the library's prefix.
    fn without_prefix(&self, operation: Operation) -> &[String] {
        match self.action.as_slice() {
            [first, rest @ ..] if self.owner.is_empty() && !is_verb(first, operation) => rest,
            all => all,
        }
    }

    /// Whether the owner's name has such a word, and no telling one.
    fn is_in(&self, holds: fn(&str) -> bool) -> bool {
        let is_plain = |word: &str| holds(word) || is_verb(word, Operation::Access);
        self.owner.iter().any(|word| holds(word)) && say_only(&self.owner, is_plain)
    }

    /// Whether it is a plain function with a short name in a namespace such as `detail` or `sys`.
    fn is_plumbing(&self) -> bool {
        self.is_in_namespace()
            && self.action.len() <= 3
            && self.owner.iter().all(|word| WORDS.plumbing.has(word))
    }

    /// Its last word, if that is one such as `alloc` or `xmalloc`.
    fn allocation(&self) -> Option<&String> {
        let last = self.action.iter().rfind(|word| !WORDS.fillers.has(word));
        last.filter(|word| WORDS.allocates.has(word))
    }

    /// Whether it hands out raw memory. A plain `alloc` may also build an object.
    fn is_allocator(&self) -> bool {
        let is_raw = |word: &String| {
            word.ends_with("alloc") && !["alloc", "dealloc"].contains(&word.as_str())
        };
        let is_of_memory = self
            .action
            .first()
            .is_some_and(|word| word.starts_with("mem"));
        self.allocation()
            .is_some_and(|word| is_raw(word) || is_of_memory)
    }

    /// Whether it is in a namespace such as `mem`, or allocates in a class such as `PageAllocator`.
    fn is_in_allocator(&self) -> bool {
        let is_memory = |word: &String| ["mem", "memory", "heap", "alloc"].contains(&word.as_str());
        let is_allocator = self.owner.last().is_some_and(|word| word == "allocator");
        self.is_in_namespace() && self.owner.iter().all(is_memory)
            || is_allocator && self.says(|word| WORDS.allocates.has(word))
    }

    fn is_dying(&self) -> bool {
        let own = if self.is_special {
            &self.owner
        } else {
            &self.action
        };
        let is_outcome = |word: &str| WORDS.outcomes.has(word);
        let reports =
            |word: &str| WORDS.reports.has(word) || WORDS.demands.has(word) || is_outcome(word);
        // `Logger::Flush` and `Cart::CheckOk` only report, but `Cart::Flush` does more.
        let is_reporter =
            !self.is_method || say_only(&self.owner, reports) || self.says(is_outcome);
        own.iter().any(|word| WORDS.dies.has(word))
            || say_only(own, reports) && is_reporter
            || self.is_method && self.owner.iter().all(|word| is_outcome(word))
    }
}

#[cfg(test)]
mod tests {
    use super::{HelperLikelihood::*, Operation::*, *};

    #[test]
    fn a_name_shows_how_general_a_function_is() {
        for (function, operation, expected) in [
            ("shop_xmalloc", Memory, Certainly),
            ("shop_obj_new_debug", Memory, Certainly),
            ("shop::ByteBuffer::Grow", Memory, Certainly),
            ("shop::RefPtr::~RefPtr", Memory, Certainly),
            ("shop::Span::operator[]", Access, Certainly),
            ("shop::Result::ValueOrDie", Dying, Certainly),
            ("shop::LogMessageFatal::~LogMessageFatal", Dying, Certainly),
            ("shop::mem::Forget", Memory, Certainly),
            ("shop::Packet::Clear", Memory, Probably),
            ("shop::Entry::key", Fault, Probably),
            ("cart_item_key", Fault, Probably),
            ("shop::sys::Yield", Memory, Probably),
            ("sh_free", Memory, Certainly),
            ("shop::Cart::Unref", Access, Certainly),
            ("shop::Mesh::Bake", Fault, No),
            ("shop::Outcome::Confirm", Dying, Certainly),
            ("shop::Cart::CheckOk", Dying, Certainly),
            ("shop::Cart::Verify", Dying, No),
            ("shop::Cart::size", Fault, Perhaps),
            ("cart_new", Memory, Perhaps),
            ("shop::Cart::Clear", Memory, Perhaps),
            ("shop::Cart::size", Access, Perhaps),
            ("shop::Cart::Rotate", Memory, No),
            ("cart_rotate_debug", Memory, No),
            ("shop::Cart::DropExpired", Memory, No),
            ("shop::Cart::VerifyTotal", Dying, No),
            ("shop::Cart::OnPaymentFailed", Access, No),
        ] {
            assert_eq!(judge(function, operation), expected, "{function}");
        }
    }

    #[test]
    fn a_dispatcher_is_known_by_doing_nothing_but_run_things() {
        for function in [
            "shop::ThreadPool::WorkerLoop",
            "shop::Scheduler::RunOnce",
            "shop::JobQueue::Drain",
            "shop_worker_main",
        ] {
            assert!(is_dispatcher(function), "{function}");
        }
        for function in ["shop::Scheduler::Cancel", "shop::Checkout::Run"] {
            assert!(!is_dispatcher(function), "{function}");
        }
    }
}
