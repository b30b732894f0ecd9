//! Which kinds of crash one bug can show itself as.

use crate::{Fingerprint, Kind};

/// Whether one bug could be reported as both, by different tools or in different runs.
pub fn may_be_one_bug(a: &Fingerprint, b: &Fingerprint) -> bool {
    use Kind::*;
    let either_way = |holds: fn(&Fingerprint, &Fingerprint) -> bool| holds(a, b) || holds(b, a);
    // Where a tool tells two faults apart, it is believed.
    let are_told_apart = either_way(|a, b| a.kind() == DoubleFree && b.kind() == InvalidFree)
        || a.by_checker
            && b.by_checker
            && (a.kind().may_damage_heap() || b.kind().may_damage_heap());
    let is_unexplained_abort = either_way(|a, b| a.kind() == Abort && ends_in_abort(b.kind()));
    let is_about_memory = |it: &Fingerprint| it.kind().may_damage_heap() || may_fault(it);
    a.kind() == b.kind()
        || is_unexplained_abort
        || is_about_memory(a) && is_about_memory(b) && !are_told_apart
}

/// Whether they are one way of dying, for logs that show nothing else.
pub fn die_alike(a: &Fingerprint, b: &Fingerprint) -> bool {
    let is_segfault = |it: &Fingerprint| matches!(it.kind(), Kind::Segfault | Kind::StackOverflow);
    a.kind() == b.kind() || is_segfault(a) && is_segfault(b)
}

fn may_fault(fingerprint: &Fingerprint) -> bool {
    use Kind::*;
    let is_bad_access = |check: &str| {
        ["null pointer", "out of bounds", "insufficient space"]
            .iter()
            .any(|words| check.contains(words))
    };
    match fingerprint.kind() {
        Segfault | BusError | StackOverflow | UseAfterFree | BufferOverflow => true,
        UndefinedBehavior => fingerprint.subject.as_deref().is_some_and(is_bad_access),
        _ => false,
    }
}

fn ends_in_abort(kind: Kind) -> bool {
    use Kind::*;
    matches!(
        kind,
        Assertion
            | UncaughtException
            | PureVirtual
            | DoubleFree
            | InvalidFree
            | HeapCorruption
            | Panic
    )
}
