//! Which crashes are one incident. One stray write can damage the heap under many tests, and each
//! then aborts in code that is only a bystander.

use alibi_signatures::Crash;
use jiff::Timestamp;

use crate::model::{Fixes, Issue, IssueKind, IssueState, Sighting, Signature};
use crate::rules::{CommitGraph, JobStats, Question, base_of};

/// What a crash can be in an incident.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// A checker's report of a bad write.
    Cause,
    /// The allocator's notice of the damage.
    Bystander,
}

impl Part {
    pub fn of(crash: &Crash) -> Option<Self> {
        let cause = crash.is_bad_write().then_some(Self::Cause);
        cause.or(crash.is_heap_damage().then_some(Self::Bystander))
    }
}

/// The first of a signature's `sightings` on a trunk, since it last came back.
pub fn first_trunk_crash<'a>(
    signature: &Signature,
    sightings: &'a [Sighting],
) -> Option<&'a Sighting> {
    let counts = |it: &&Sighting| Some(it.began) >= signature.fixed_at;
    (sightings.iter().filter(counts)).find(|it| it.origin.trunk().is_some())
}

/// A signature that can be part of an incident, and how it came to a trunk.
#[derive(Clone, Debug)]
pub struct Sign {
    pub signature: Signature,
    pub part: Part,
    pub first: Sighting,
    /// When the family of that first crash had last passed.
    pub last_green: Option<Timestamp>,
}

impl Sign {
    /// Whether it showed in a family that an incident has hit, while the checker that reported that
    /// incident's cause has not passed since.
    pub fn is_amid(&self, of_cause: &[JobStats], of_incident: &[JobStats]) -> bool {
        let is_there = |it: &&JobStats| Some(&it.scope) == self.first.origin.scope().as_ref();
        (of_cause.iter().filter(is_there)).any(|it| it.crashes_since_a_pass() > 0)
            && (of_incident.iter().filter(is_there)).any(|it| it.includes(&self.first.job))
    }

    /// Whether it joins an issue, some crash of which goes on at its first commit. `tracked` are the
    /// issue's signatures, and `signs` are those among them that can be part of an incident.
    pub fn joins(&self, issue: &Issue, tracked: &[Signature], signs: &[Sign]) -> bool {
        let is_in_time = match issue.state {
            IssueState::Open => true,
            // A slow job may report after the fix.
            IssueState::Completed { at, .. } => self.signature.totals.last_on_trunk < Some(at),
            IssueState::NotPlanned | IssueState::Duplicate | IssueState::Gone => false,
        };
        let starts_one = issue.kind == IssueKind::Own
            && signs.iter().any(|it| it.first.commit == self.first.commit);
        // The damage moves from test to test, and a checker may run only at night.
        let is_in_one = is_incident(tracked)
            && (self.part == Part::Bystander
                || signs
                    .iter()
                    .all(|it| self.last_green < Some(it.first.began)));
        // Two bad writes are two bugs.
        let has_its_place =
            self.part == Part::Bystander || signs.iter().all(|it| it.part != Part::Cause);
        is_in_time
            && (starts_one || is_in_one)
            && has_its_place
            && !is_apart(&self.signature, tracked)
    }
}

/// Whether a maintainer has split the signature from one of the others.
pub fn is_apart(signature: &Signature, others: &[Signature]) -> bool {
    others.iter().any(|it| signature.apart.contains(&it.id))
}

/// Whether an issue with these signatures tracks an incident.
pub fn is_incident(tracked: &[Signature]) -> bool {
    tracked.iter().any(|it| it.is_bystander)
}

/// Whether an incident may take a signature from the issue that has it. Not if a person chose that.
pub fn may_leave(signature: &Signature, issue: &Issue) -> bool {
    let is_alibis_choice = issue.kind != IssueKind::Adopted && signature.linked_by.is_none();
    is_alibis_choice && issue.is_open() && !signature.is_bystander
}

/// The sightings without those on pull requests to `base` that may lack an incident's `fixes`.
pub fn without_stale(
    sightings: &[Sighting],
    base: &String,
    fixes: &Fixes,
    graph: &CommitGraph,
) -> Result<Vec<Sighting>, Question> {
    let mut kept = Vec::new();
    for sighting in sightings {
        let is_concerned = sighting.origin.pull().is_some() && base_of(sighting) == Some(base);
        if !is_concerned || fixes.precede(graph, sighting)? {
            kept.push(sighting.clone());
        }
    }
    Ok(kept)
}

/// The signature with the crashes of all `members`, to read their sightings together.
pub fn as_one(signature: &Signature, members: &[Signature]) -> Signature {
    Signature {
        fingerprints: members
            .iter()
            .flat_map(|it| it.fingerprints.clone())
            .collect(),
        ..signature.clone()
    }
}

/// The signatures that an issue is about: neither its guests nor its bystanders.
pub fn leads(mut tracked: Vec<Signature>) -> Vec<Signature> {
    tracked.retain(Signature::leads_its_issue);
    tracked
}

#[cfg(test)]
mod tests {
    use alibi_signatures::SignatureId;

    use super::Part::{Bystander, Cause};
    use super::*;
    use crate::rules::examples::{days_ago, issue, on_pull, sighting, signature, trunk};

    /// It first showed so many days ago, at a commit of that day, and its job had passed a day before.
    fn sign(id: u32, part: Part, age: i64) -> Sign {
        Sign {
            signature: signature(id),
            part,
            first: sighting(trunk("master"), age),
            last_green: Some(days_ago(age + 1)),
        }
    }

    fn joins(joiner: &Sign, kind: IssueKind, signs: &[Sign]) -> bool {
        let mut tracked = Vec::from_iter(signs.iter().map(|it| it.signature.clone()));
        tracked[1..]
            .iter_mut()
            .for_each(|it| it.is_bystander = true);
        joiner.joins(&issue(7, kind), &tracked, signs)
    }

    #[test]
    fn two_signs_of_one_commit_start_an_incident_unless_both_are_bad_writes() {
        let starts = |part, age, kind, lead| joins(&sign(2, part, age), kind, &[sign(1, lead, 3)]);
        assert!(starts(Bystander, 3, IssueKind::Own, Cause));
        assert!(starts(Cause, 3, IssueKind::Own, Bystander));
        assert!(!starts(Cause, 3, IssueKind::Own, Cause));
        assert!(!starts(Bystander, 2, IssueKind::Own, Cause));
        assert!(!starts(Bystander, 3, IssueKind::Adopted, Cause));
    }

    #[test]
    fn an_incident_takes_later_signs_but_no_checker_that_passed_it_and_nothing_split_off() {
        let incident = [sign(1, Bystander, 3), sign(2, Bystander, 3)];
        let joins = |it: &Sign| joins(it, IssueKind::Adopted, &incident);
        let (mut bystander, mut nightly) = (sign(3, Bystander, 1), sign(3, Cause, 1));
        assert!(joins(&bystander) && !joins(&nightly));
        nightly.last_green = Some(days_ago(4));
        bystander.signature.apart.insert(SignatureId(2));
        assert!(!joins(&bystander) && joins(&nightly));
    }

    #[test]
    fn a_crash_first_shows_on_a_trunk_after_its_last_fix() {
        let seen = [
            sighting(trunk("master"), 9),
            sighting(on_pull(1, "master"), 4),
            sighting(trunk("master"), 3),
        ];
        let mut signature = signature(1);
        assert_eq!(first_trunk_crash(&signature, &seen), Some(&seen[0]));
        signature.fixed_at = Some(days_ago(5));
        assert_eq!(first_trunk_crash(&signature, &seen), Some(&seen[2]));
    }
}
