//! Which crashes are one incident. One stray write can damage the heap under many tests, and each
//! then aborts in code that is only a bystander.

use alibi_signatures::Crash;
use jiff::Timestamp;

use crate::model::{Fixes, Issue, IssueKind, Sighting, Signature};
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

/// An issue that may take a sign.
pub struct Host<'a> {
    pub issue: &'a Issue,
    pub tracked: &'a [Signature],
    /// Those among them that can be part of an incident.
    pub signs: &'a [Sign],
    /// The families of all of them together.
    pub stats: &'a [JobStats],
}

impl Sign {
    /// Whether it showed in a family that an incident has hit, while the checker that reported that
    /// incident's cause has not passed.
    pub fn is_amid(&self, of_cause: &[JobStats], of_incident: &[JobStats]) -> bool {
        let is_there = |it: &&JobStats| Some(&it.scope) == self.first.origin.scope().as_ref();
        (self.first.origin.trunk()).is_some_and(|branch| is_unbroken_streak(of_cause, branch))
            && (of_incident.iter().filter(is_there)).any(|it| it.includes(&self.first.job))
    }

    /// Whether it joins an issue, some crash of which goes on at its first commit.
    pub fn joins(&self, host: &Host) -> bool {
        let Some(start) = host
            .signs
            .iter()
            .map(|it| &it.first)
            .min_by_key(|it| it.began)
        else {
            return false;
        };
        let is_incident = is_incident(host.tracked);
        let shows_with_it =
            self.first.commit == start.commit && (is_incident || host.issue.kind == IssueKind::Own);
        // The damage moves from test to test, and a checker may run only at night.
        let shows_later = is_incident
            && self.first.began > start.began
            && (self.first.origin.trunk()).is_some_and(|it| is_unbroken_streak(host.stats, it))
            && (self.part == Part::Bystander || self.last_green < Some(start.began));
        // Two bad writes are two bugs.
        let has_its_place =
            self.part == Part::Bystander || host.signs.iter().all(|it| it.part != Part::Cause);
        (shows_with_it || shows_later) && has_its_place && !is_apart(&self.signature, host.tracked)
    }
}

/// Whether some family has not passed on the branch since its first crash there. Damage that comes
/// and goes for weeks is no reason to think that a new abort is the same.
pub fn is_unbroken_streak(all_stats: &[JobStats], branch: &str) -> bool {
    let mut there = all_stats.iter().filter(|it| it.has_crashed_on(branch));
    there.any(|it| it.crashes_since_a_pass() == it.crashes.len())
}

/// The members that an incident's end is judged by: its lead, and those that showed at its first
/// commit. Each comes with its first crash on a trunk.
pub fn founders(members: Vec<(Signature, Option<Sighting>)>) -> Vec<Signature> {
    let firsts = members.iter().filter_map(|(_, first)| first.as_ref());
    let start = firsts.min_by_key(|it| it.began).map(|it| it.commit.clone());
    let founding = (members.into_iter()).filter(|(it, first)| {
        !it.is_bystander || first.as_ref().map(|it| &it.commit) == start.as_ref()
    });
    founding.map(|(it, _)| it).collect()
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
    use crate::rules::examples::{days_ago, issue, job_stats, on_pull, sighting, signature, trunk};

    /// It first showed so many days ago, at a commit of that day, and its job had passed a day before.
    fn sign(id: u32, part: Part, age: i64) -> Sign {
        Sign {
            signature: signature(id),
            part,
            first: sighting(trunk("master"), age),
            last_green: Some(days_ago(age + 1)),
        }
    }

    fn joins_after(story: &str, joiner: &Sign, kind: IssueKind, signs: &[Sign]) -> bool {
        let mut tracked = Vec::from_iter(signs.iter().map(|it| it.signature.clone()));
        (tracked[1..].iter_mut()).for_each(|it| it.is_bystander = true);
        joiner.joins(&Host {
            issue: &issue(7, kind),
            tracked: &tracked,
            signs,
            stats: &[job_stats(story)],
        })
    }

    fn joins(joiner: &Sign, kind: IssueKind, signs: &[Sign]) -> bool {
        joins_after(".xxxx", joiner, kind, signs)
    }

    #[test]
    fn an_incident_takes_no_older_abort_and_no_later_one_once_it_has_passed() {
        let incident = [sign(1, Bystander, 3), sign(2, Bystander, 3)];
        let joins =
            |story, age| joins_after(story, &sign(3, Bystander, age), IssueKind::Own, &incident);
        assert!(joins("xxxx", 1) && !joins("xxxx", 5) && !joins("x.xx", 1));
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
