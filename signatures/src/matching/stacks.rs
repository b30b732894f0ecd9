//! Compares two crashes that both show a stack.

use super::{
    compare::{JoinReason, NearReason, Relation, are_in_other_tests, differ, share_test},
    kinds::{die_alike, may_be_one_bug},
    paths::{Overlap, position},
};
use crate::{
    Fingerprint, Kind,
    fingerprint::{Calls, MAX_INLINED, Step, is_common_condition, is_entry, is_same_function},
};

/// Frames this close were compiled together, and keep their distance when other code changes.
const NEARBY_BYTES: u64 = 0x1000;
/// So many frames without a name may be a static function or two. More are a library of their own.
const MAX_PLAIN_HIDDEN: usize = 2;

pub fn compare_calls(a: &Fingerprint, ours: &Calls, b: &Fingerprint, theirs: &Calls) -> Relation {
    let pair = Pair { a, ours, b, theirs };
    match pair.relation() {
        Relation::Same(_) if !may_be_one_bug(a, b) => Relation::Near(NearReason::OtherKind),
        Relation::Same(_) if a.kind() == b.kind() && differ(&a.subject, &b.subject) => {
            Relation::Near(NearReason::OtherSubject)
        }
        // One function may throw one type for several reasons.
        Relation::Same(_)
            if a.kind() == Kind::UncaughtException
                && differ(&a.reason, &b.reason)
                && !share_test(a, b) =>
        {
            Relation::Near(NearReason::OtherSubject)
        }
        Relation::Near(_) if !may_be_one_bug(a, b) => Relation::Different,
        relation => relation,
    }
}

/// Whether two bad accesses, wherever they are, went to memory of the same provenance.
pub fn touch_one_block(ours: &Calls, theirs: &Calls) -> bool {
    let is_known = !(ours.site.is_empty() && ours.origin.is_empty());
    is_known && ours.site == theirs.site && ours.origin == theirs.origin
}

struct Pair<'a> {
    a: &'a Fingerprint,
    ours: &'a Calls,
    b: &'a Fingerprint,
    theirs: &'a Calls,
}

impl Pair<'_> {
    fn relation(&self) -> Relation {
        let Self { a, ours, b, theirs } = *self;
        let are_both = |kind| a.kind() == kind && b.kind() == kind;
        if are_both(Kind::StackOverflow) {
            return self.compare_cycles();
        }
        if are_both(Kind::DataRace) && self.are_one_race() {
            return Relation::Same(JoinReason::Race);
        }
        // A race is in the functions that touch the variable, however general their names.
        let may_meet_below = !are_both(Kind::DataRace) || a.culprit() == b.culprit();
        if may_meet_below && self.meet_at(ours.anchor, theirs.anchor) {
            return self.at_one_function(ours.anchor, theirs.anchor);
        }
        if self.meet_at(0, 0) {
            return self.at_one_function(0, 0);
        }
        let swapped = Pair {
            a: b,
            ours: theirs,
            b: a,
            theirs: ours,
        };
        let is_victim = a.kind() == Kind::HeapCorruption || b.kind() == Kind::HeapCorruption;
        let apart = if is_victim && share_test(a, b) && die_alike(a, b) {
            Relation::Near(NearReason::OtherVictim)
        } else {
            Relation::Different
        };
        (self.inlined().or_else(|| swapped.inlined())).unwrap_or(apart)
    }

    fn compare_cycles(&self) -> Relation {
        let Self { a, ours, b, theirs } = *self;
        let part = match (
            is_within(&ours.functions, &theirs.functions),
            is_within(&theirs.functions, &ours.functions),
        ) {
            (true, true) if ours.is_whole || theirs.is_whole => {
                return Relation::Same(JoinReason::Stack);
            }
            (false, false) => return Relation::Different,
            (true, _) => ours,
            (_, true) => theirs,
        };
        // Inlining shortens a cycle, but a stack that was cut short may be of any cycle.
        if share_test(a, b) {
            Relation::Same(JoinReason::InlinedInTest)
        } else if part.is_whole {
            Relation::Same(JoinReason::Inlined)
        } else {
            Relation::Near(NearReason::UnknownCaller)
        }
    }

    /// Whether the functions at these depths are one.
    fn meet_at(&self, our_depth: usize, their_depth: usize) -> bool {
        let Self { a, b, .. } = *self;
        let (Some(ours), Some(theirs)) = (
            self.ours.functions.get(our_depth),
            self.theirs.functions.get(their_depth),
        ) else {
            return false;
        };
        if !is_same_function(ours, theirs) {
            return false;
        }
        // A bare name, or one that every program has, is one function only within one file.
        let is_vague = ours != theirs || !ours.contains("::") || is_entry(ours);
        let are_culprits = a.culprit() == Some(ours) && b.culprit() == Some(theirs);
        !(is_vague && are_culprits && differ(&a.file, &b.file))
    }

    /// Which thread came first is chance, and so is which two users of a variable meet.
    fn are_one_race(&self) -> bool {
        let racers = |fingerprint: &'_ Fingerprint, calls: &'_ Calls| {
            Some([
                fingerprint.culprit()?.to_owned(),
                calls.site.first()?.clone(),
            ])
        };
        let (Some(ours), Some(theirs)) = (racers(self.a, self.ours), racers(self.b, self.theirs))
        else {
            return false;
        };
        let are_specific = self.ours.anchor == 0 && self.theirs.anchor == 0;
        let is_one_test = share_test(self.a, self.b);
        let overlap = ours.iter().any(|racer| position(&theirs, racer).is_some());
        // A function that races with itself may be a helper, such as a counter's.
        let is_pair = |[one, other]: &[String; 2]| !is_same_function(one, other);
        match (is_pair(&ours), is_pair(&theirs)) {
            _ if are_specific && overlap && is_one_test => true,
            (true, true) => (are_specific || is_one_test) && is_within(&ours, &theirs),
            (false, false) => false,
            _ => are_specific && overlap,
        }
    }

    fn at_one_function(&self, our_depth: usize, their_depth: usize) -> Relation {
        let Self { a, ours, b, theirs } = *self;
        let sites = Overlap::of(&ours.site, &theirs.site);
        if sites.is_conflict() {
            return Relation::Near(NearReason::OtherSite);
        }
        let (our_helpers, our_path) = ours.functions.split_at(our_depth);
        let (their_helpers, their_path) = theirs.functions.split_at(their_depth);
        let is_far = ours.hidden.max(theirs.hidden) > MAX_PLAIN_HIDDEN && !share_test(a, b);
        if Overlap::of(our_helpers, their_helpers).fork.is_some()
            || is_far && ours.hidden.abs_diff(theirs.hidden) > MAX_PLAIN_HIDDEN
        {
            return Relation::Near(NearReason::Inlined);
        }
        // A second stack that stands in the same function adds no fact.
        let is_elsewhere = |site: &String| position(&ours.functions, site).is_none();
        let is_one_site = sites.is_agreement() || sites.shared > 1 && ours.anchor == 0;
        if is_one_site && ours.site.first().is_some_and(is_elsewhere) {
            return Relation::Same(JoinReason::Site);
        }
        let are_two_places = is_further_out(a, our_helpers, their_helpers)
            || is_further_out(b, their_helpers, our_helpers);
        if are_two_places && a.kind() == b.kind() && !share_test(a, b) {
            return Relation::Near(NearReason::Inlined);
        }
        let path = Overlap::of(our_path, their_path);
        let is_alone = ours.is_tested(our_depth) || theirs.is_tested(their_depth);
        let is_general = our_depth < ours.anchor || their_depth < theirs.anchor;
        match path.fork {
            Some([in_ours, in_theirs]) => self.forked(our_depth + in_ours, their_depth + in_theirs),
            None if ours.functions == theirs.functions && (path.shared > 1 || share_test(a, b)) => {
                Relation::Same(JoinReason::Stack)
            }
            None if path.shared > 1 => Relation::Same(JoinReason::Caller),
            None if share_test(a, b) => Relation::Same(JoinReason::FunctionAndTest),
            None if ours.is_cut || theirs.is_cut => self.without_caller(),
            // A name that lost its class may be any class's.
            None if our_path.first() != their_path.first() && a.file != b.file => {
                Relation::Unrelated
            }
            // Only a general name is shared, and one stack doesn't show who called it.
            None if is_general && !(is_alone && a.culprit() == b.culprit()) => {
                Relation::Near(NearReason::UnknownCaller)
            }
            None if is_far && ours.hidden != theirs.hidden => Relation::Near(NearReason::Inlined),
            None if !die_alike(a, b) => Relation::Near(NearReason::OtherKind),
            None if is_alone => Relation::Same(JoinReason::Alone),
            None => Relation::Same(JoinReason::Function),
        }
    }

    /// For a function whose caller one stack doesn't show, unless both are in one test.
    fn without_caller(&self) -> Relation {
        if !self.fail_one_check() {
            Relation::Near(NearReason::UnknownCaller)
        } else if are_in_other_tests(self.a, self.b) {
            Relation::Near(NearReason::OtherTest)
        } else {
            Relation::Same(JoinReason::Function)
        }
    }

    /// For stacks that start alike, and differ at these depths.
    fn forked(&self, our_depth: usize, their_depth: usize) -> Relation {
        let Self { a, ours, b, theirs } = *self;
        let is_private = ours.is_private(our_depth) && theirs.is_private(their_depth);
        if our_depth >= ours.telling && their_depth >= theirs.telling {
            Relation::Same(JoinReason::Caller)
        } else if is_private && die_alike(a, b) && (a.subject.is_none() || self.fail_one_check()) {
            Relation::Same(JoinReason::Class)
        } else {
            Relation::Near(NearReason::OtherCaller)
        }
    }

    /// Whether both fail one check that is not just any helper's.
    fn fail_one_check(&self) -> bool {
        let Self { a, b, .. } = *self;
        let condition = a.subject.as_deref().filter(|_| a.subject == b.subject);
        a.kind() == Kind::Assertion && condition.is_some_and(|text| !is_common_condition(text))
    }

    fn throw_one_exception(&self) -> bool {
        let Self { a, b, .. } = *self;
        a.kind() == Kind::UncaughtException
            && a.subject.is_some()
            && (&a.subject, &a.reason) == (&b.subject, &b.reason)
    }

    /// Whether our culprit is a caller of theirs, because our build inlined the callee.
    fn inlined(&self) -> Option<Relation> {
        let Self { a, ours, b, theirs } = *self;
        let our_path = &ours.functions[position(&ours.functions, a.culprit()?)?..];
        let depth = position(&theirs.functions, &our_path[0])?;
        let missing = depth.checked_sub(position(&theirs.functions, b.culprit()?)?)?;
        if missing > MAX_INLINED {
            return None;
        }
        let path = Overlap::of(our_path, &theirs.functions[depth..]);
        let fail_alike = self.fail_one_check() || self.throw_one_exception();
        // With debug information, a stack shows the functions that were inlined.
        let may_hide_frames = a.file.is_none();
        let is_explained = may_hide_frames
            && (path.shared > 2 || path.fork.is_none() && (share_test(a, b) || fail_alike));
        // The function that allocated a block is the first to notice that its callee overran it.
        let is_victim = a.kind() != Kind::BufferOverflow
            && b.kind() == Kind::BufferOverflow
            && die_alike(a, b)
            && ours.site.is_empty()
            && position(&theirs.origin, &our_path[0]).is_some();
        Some(if Overlap::of(&ours.site, &theirs.site).is_conflict() {
            Relation::Different
        } else if is_victim {
            Relation::Same(JoinReason::Overrun)
        } else if is_explained && share_test(a, b) {
            Relation::Same(JoinReason::InlinedInTest)
        } else if is_explained {
            Relation::Same(JoinReason::Inlined)
        } else {
            Relation::Near(NearReason::Inlined)
        })
    }
}

/// Whether a crash is known to be in a caller of the other's first helper. Debug information shows
/// what was inlined, and only `free` is often reached by a tail call.
fn is_further_out(crash: &Fingerprint, helpers: &[String], others: &[String]) -> bool {
    use Kind::{DoubleFree, HeapCorruption, InvalidFree};
    crash.file.is_some()
        && !matches!(crash.kind(), DoubleFree | InvalidFree | HeapCorruption)
        && (others.first()).is_some_and(|top| position(helpers, top).is_none())
}

fn is_within(part: &[String], whole: &[String]) -> bool {
    part.iter()
        .all(|function| position(whole, function).is_some())
}

/// Whether two stripped stacks are of the same code in different builds.
pub fn have_one_shape(a: &[Step], b: &[Step]) -> bool {
    let distances = |steps: &[Step]| -> Vec<Option<i128>> {
        let distance = |pair: &[Step]| {
            let is_nearby = pair[0].module == pair[1].module
                && pair[0].offset.abs_diff(pair[1].offset) < NEARBY_BYTES;
            is_nearby.then(|| i128::from(pair[0].offset) - i128::from(pair[1].offset))
        };
        steps.windows(2).map(distance).collect()
    };
    let have_same_modules = a
        .iter()
        .map(|step| &step.module)
        .eq(b.iter().map(|step| &step.module));
    // The top frames may be helpers, so most of the way down has to be known.
    let ours = distances(a);
    let is_telling = ours.iter().flatten().count() >= 2.max(ours.len() * 2 / 3);
    a == b || have_same_modules && is_telling && ours == distances(b)
}
