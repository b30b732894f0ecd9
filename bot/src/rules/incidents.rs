//! Which crashes are one incident. One stray write can damage the heap under many tests, and each
//! then aborts in code that is only a bystander.

use alibi_signatures::Crash;

use crate::model::{Issue, IssueKind, IssueState, Sha, Sighting, Signature};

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

/// Whether a signature may join the issue that tracks `members`, whose `lead` first showed at the
/// same commit. Two bad writes are two bugs. A slow job may report after the fix.
pub fn may_join(
    (signature, part): (&Signature, Part),
    lead: Part,
    issue: &Issue,
    members: &[Signature],
) -> bool {
    let is_in_time = match issue.state {
        IssueState::Open => true,
        IssueState::Completed { at, .. } => signature.totals.last_on_trunk < Some(at),
        IssueState::NotPlanned | IssueState::Duplicate | IssueState::Gone => false,
    };
    issue.kind == IssueKind::Own
        && is_in_time
        && (part, lead) != (Part::Cause, Part::Cause)
        && members.iter().all(|it| !signature.apart.contains(&it.id))
}

/// The commit at which the incident among an issue's signatures first showed.
pub fn incident_at(tracked: &[Signature]) -> Option<&Sha> {
    tracked.iter().find_map(|it| it.bystander_at.as_ref())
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

    #[test]
    fn an_incident_has_one_cause_and_takes_back_nothing_that_was_split_from_it() {
        let joins = |joiner: &Signature, part, lead, kind| {
            may_join((joiner, part), lead, &issue(7, kind), &[signature(1)])
        };
        let mut joiner = signature(2);
        assert!(joins(&joiner, Bystander, Cause, IssueKind::Own));
        assert!(joins(&joiner, Cause, Bystander, IssueKind::Own));
        assert!(!joins(&joiner, Cause, Cause, IssueKind::Own));
        assert!(!joins(&joiner, Bystander, Cause, IssueKind::Adopted));
        joiner.apart.insert(SignatureId(1));
        assert!(!joins(&joiner, Bystander, Cause, IssueKind::Own));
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
