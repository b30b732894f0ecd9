//! Compares two crashes that both show the project's functions.

use super::{
    compare::{fail_alike, share_case},
    kinds::may_be_one_bug,
    paths::{Likeness, Overlap, Path, Top, position},
    reasons::{JoinReason, NearReason, Relation},
};
use crate::{
    Fingerprint, Kind, blame,
    crash::{differ, is_header},
    fingerprint::{Calls, MAX_INLINED},
};

/// So many frames without a name may be a static function or two. More are a library of their own.
const MAX_PLAIN_HIDDEN: usize = 2;
/// So many shared functions speak for inlining, where one stack starts in a caller of the other.
const SHARED_IF_INLINED: usize = 3;

/// A crash with its stacks.
#[derive(Clone, Copy)]
pub struct Stacks<'a> {
    pub crash: &'a Fingerprint,
    pub calls: &'a Calls,
}

/// Nothing if the stacks neither link the crashes nor tell them apart.
pub fn compare_stacks(a: Stacks, b: Stacks) -> Option<Relation> {
    let relation = match (a.crash.kind(), b.crash.kind()) {
        (Kind::StackOverflow, Kind::StackOverflow) => compare_cycles(a, b),
        (Kind::DataRace, Kind::DataRace) => compare_races(a, b),
        _ if overran(a, b) || overran(b, a) => return Some(Relation::Same(JoinReason::Overrun)),
        _ => compare_paths(a, b)?,
    };
    let (a, b) = (a.crash, b.crash);
    // One function may throw one type for several reasons.
    let are_other_exceptions =
        a.kind() == Kind::UncaughtException && differ(&a.reason, &b.reason) && !share_case(a, b);
    Some(match relation {
        Relation::Same(JoinReason::Block)
            if a.kind().may_damage_heap() && b.kind().may_damage_heap() =>
        {
            relation
        }
        Relation::Same(_) if !may_be_one_bug(a, b) => Relation::Near(NearReason::OtherKind),
        Relation::Same(_)
            if a.kind() == b.kind() && differ(&a.subject, &b.subject) || are_other_exceptions =>
        {
            Relation::Near(NearReason::OtherSubject)
        }
        Relation::Near(_) if !may_be_one_bug(a, b) => Relation::Different,
        relation => relation,
    })
}

fn compare_paths(a: Stacks, b: Stacks) -> Option<Relation> {
    use Likeness::*;
    let crashed = Overlap::of(a.crashed(), b.crashed());
    let site = Overlap::of(a.site(), b.site());
    let origin = Overlap::of(a.origin(), b.origin());
    // A wrapper that nobody knows may top one of the two, so the other has to go further.
    let is_one_block = site.likeness.min(origin.likeness) >= Parting
        && (!site.parts || !origin.parts || site.likeness.max(origin.likeness) == Same);
    // Only helpers may free the memory, as when a test has a whole tree deleted.
    let has_one_origin = (a.calls.origin.iter().zip(&b.calls.origin)).all(|(a, b)| a.is(b));
    let are_all_alike = site.shared > 0
        && !site.parts
        && !crashed.parts
        && origin.likeness == Same
        && has_one_origin;
    // One function may free two objects, each with a bug of its own.
    let is_other_block = site.likeness == Apart || site.shared > 0 && origin.likeness == Apart;
    Some(match (crashed.likeness, site.likeness) {
        (Apart, _) if is_other_block => Relation::Different,
        _ if is_other_block => Relation::Near(NearReason::OtherSite),
        (Same | Short, Same | Short) if !crashed.parts && !crashed.has_gaps && !site.has_gaps => {
            Relation::Same(JoinReason::AllStacks)
        }
        _ if is_one_block || are_all_alike => Relation::Same(JoinReason::Block),
        (Parting | Short | Same, Short | Same) if !crashed.is_inlined => {
            Relation::Same(JoinReason::Site)
        }
        (Apart, Parting | Short | Same) => Relation::Near(NearReason::OtherUse),
        (Apart, _) if have_one_victim(a.crash, b.crash) => Relation::Near(NearReason::OtherVictim),
        (Apart, _) => Relation::Different,
        (Unknown, _) => return None,
        _ if crashed.is_inlined || a.is_far_from(b) => compare_inlined(a, b, crashed),
        (Same, _) if crashed.parts => Relation::Same(JoinReason::Caller),
        (Same, _) if crashed.has_gaps => Relation::Same(JoinReason::Gaps),
        (Same, _) => Relation::Same(JoinReason::Stack),
        (Short, _) => compare_short(a, b),
        (Parting, _) if fail_one_check(a.crash, b.crash) => Relation::Same(JoinReason::Check),
        (Parting, _) => Relation::Near(NearReason::OtherCaller),
    })
}

/// For stacks that share one function, after which one of them ends.
fn compare_short(a: Stacks, b: Stacks) -> Relation {
    let is_alone = |it: Stacks| it.calls.is_whole && it.calls.functions.len() == 1;
    // Two tests would hint at two callers, and so would a call to the allocator or to `abort`.
    let is_plain = |it: Stacks| it.crash.test().is_none() && it.crashed().top == Top::Works;
    // A name that lost its class may be any class's.
    let tops = a.calls.functions.first().zip(b.calls.functions.first());
    let is_vague = tops.is_some_and(|(a, b)| a.function != b.function && a.file != b.file);
    if share_case(a.crash, b.crash) {
        Relation::Same(JoinReason::FunctionAndTest)
    } else if is_vague {
        Relation::Near(NearReason::UnknownCaller)
    } else if is_alone(a) || is_alone(b) {
        Relation::Same(JoinReason::Alone)
    } else if fail_alike(a.crash, b.crash) {
        Relation::Same(JoinReason::Check)
    } else if is_plain(a) && is_plain(b) && a.crash.kind() == b.crash.kind() {
        Relation::Same(JoinReason::Function)
    } else {
        Relation::Near(NearReason::UnknownCaller)
    }
}

/// For stacks of which one starts in a caller of the other.
fn compare_inlined(a: Stacks, b: Stacks, overlap: Overlap) -> Relation {
    let is_one_kind = a.crash.kind() == b.crash.kind();
    let is_one_bare = a.crashed().shows_inlined() != b.crashed().shows_inlined();
    let is_long = overlap.shared >= SHARED_IF_INLINED;
    if !overlap.parts && share_case(a.crash, b.crash) {
        Relation::Same(JoinReason::InlinedInTest)
    } else if a.is_far_from(b) {
        Relation::Near(NearReason::Inlined)
    } else if !overlap.parts && fail_alike(a.crash, b.crash)
        || is_one_bare && (is_long || is_one_kind && !overlap.parts)
    {
        Relation::Same(JoinReason::Inlined)
    } else {
        Relation::Near(NearReason::Inlined)
    }
}

fn compare_cycles(a: Stacks, b: Stacks) -> Relation {
    let is_within = |part: Stacks, whole: Stacks| {
        (part.calls.functions.iter()).all(|it| position(&whole.calls.functions, it).is_some())
    };
    let part = match (is_within(a, b), is_within(b, a)) {
        (true, true) if a.calls.is_whole || b.calls.is_whole => {
            return Relation::Same(JoinReason::Stack);
        }
        (false, false) => return Relation::Different,
        (true, _) => a,
        (_, true) => b,
    };
    // Inlining shortens a cycle, but a stack that was cut short may be of any cycle.
    if share_case(a.crash, b.crash) {
        Relation::Same(JoinReason::InlinedInTest)
    } else if part.calls.is_whole {
        Relation::Same(JoinReason::Inlined)
    } else {
        Relation::Near(NearReason::UnknownCaller)
    }
}

/// Which thread came first is chance, and so is which two users of a variable meet.
fn compare_races(a: Stacks, b: Stacks) -> Relation {
    use Likeness::*;
    let ([one, other], [first, second]) = (a.racers(), b.racers());
    // A function that races with itself may be a helper, and so may a counter's `Add` and `Get`.
    let is_pair = (one.calls.first().zip(other.calls.first()))
        .is_some_and(|(a, b)| !a.is(b) && ![a, b].iter().all(|it| blame::is_general(&it.function)));
    let compare = |[first, second]: [Path; 2]| {
        let (x, y) = (Overlap::of(one, first), Overlap::of(other, second));
        let [x, y] = [x, y].map(|it| if it.is_inlined { Apart } else { it.likeness });
        let (least, most) = (x.min(y), x.max(y));
        if least >= Parting && is_pair || least >= Unknown && most >= Short {
            Relation::Same(JoinReason::Race)
        } else if most < Parting {
            Relation::Different
        } else if share_case(a.crash, b.crash) {
            Relation::Same(JoinReason::FunctionAndTest)
        } else {
            Relation::Near(NearReason::OtherCaller)
        }
    };
    compare([first, second]).max(compare([second, first]))
}

/// Whether one crash overran a block, and the other found the heap damaged in the function that
/// both made that block and had it filled.
fn overran(overflow: Stacks, victim: Stacks) -> bool {
    let Calls {
        functions, origin, ..
    } = overflow.calls;
    let owner = functions.iter().find(|it| position(origin, it).is_some());
    let noticed_in = |owner| position(&victim.calls.functions, owner);
    let is_owner_on_top =
        |depth: usize| depth < MAX_INLINED && victim.calls.functions[depth].is_telling();
    // glibc's "double free or corruption" may be either.
    let is_damage = victim.crash.kind() == Kind::HeapCorruption
        || (victim.crash.diagnosis.as_deref()).is_some_and(|words| words.contains("corruption"));
    overflow.crash.kind() == Kind::BufferOverflow
        && is_damage
        && owner.and_then(noticed_in).is_some_and(is_owner_on_top)
}

fn have_one_victim(a: &Fingerprint, b: &Fingerprint) -> bool {
    (a.kind() == Kind::HeapCorruption || b.kind() == Kind::HeapCorruption) && share_case(a, b)
}

/// Whether both fail one check that is about its own function. One in a header, and one for a null
/// pointer, fail on what a caller passed.
fn fail_one_check(a: &Fingerprint, b: &Fingerprint) -> bool {
    let is_own = match a.kind() {
        Kind::UncaughtException => a.reason.is_some(),
        _ => a.line.is_some() && !a.is_null_pointer() && !a.file.as_deref().is_some_and(is_header),
    };
    is_own && fail_alike(a, b)
}

impl<'a> Stacks<'a> {
    fn crashed(self) -> Path<'a> {
        use Kind::*;
        let top = match self.crash.kind() {
            _ if self.crash.is_null_pointer() => Top::Calls,
            DoubleFree | InvalidFree | HeapCorruption => Top::Frees,
            Leak | OutOfMemory | Abort | Assertion | UncaughtException | Panic => Top::Wraps,
            _ => Top::Works,
        };
        let calls = &self.calls.functions;
        Path { calls, top }
    }

    fn site(self) -> Path<'a> {
        let (calls, top) = (&self.calls.site, Top::Frees);
        Path { calls, top }
    }

    fn origin(self) -> Path<'a> {
        let (calls, top) = (&self.calls.origin, Top::Wraps);
        Path { calls, top }
    }

    fn racers(self) -> [Path<'a>; 2] {
        let top = Top::Works;
        [&self.calls.functions, &self.calls.site].map(|calls| Path { calls, top })
    }

    /// Whether one of them is in the shared function, and the other deep in what that called.
    fn is_far_from(self, other: Stacks) -> bool {
        let (ours, theirs) = (self.calls.hidden, other.calls.hidden);
        ours.max(theirs) > MAX_PLAIN_HIDDEN && ours != theirs
    }
}
