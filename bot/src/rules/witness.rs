//! Chooses the witness that speaks best for one crash of a pull request.

use std::collections::BTreeMap;

use alibi_signatures::{Fingerprint, FingerprintId};
use jiff::Timestamp;

use crate::model::{Fixes, Origin, Pull, Sha, Sighting};
use crate::rules::{
    Ancestry, Authors, CommitGraph, ComparedCrash, Comparer, Ground, Hit, IssueReport, Mismatch,
    Objection, Question, objection_to_report, objection_to_run,
};

/// How many candidates are checked for past fixes. Each costs calls.
const MOST_CHECKED: usize = 10;

#[derive(Clone, Debug, PartialEq)]
pub enum Witness {
    Run(Box<Sighting>),
    Report(IssueReport),
}

impl Witness {
    pub fn trunk(&self) -> Option<&str> {
        match self {
            Self::Run(sighting) => match &sighting.origin {
                Origin::Trunk(branch) => Some(branch),
                _ => None,
            },
            Self::Report(_) => None,
        }
    }

    fn time(&self) -> Timestamp {
        match self {
            Self::Run(sighting) => sighting.began,
            Self::Report(report) => report.at,
        }
    }

    /// The same for all the crashes of one job run, or of one text.
    fn place(&self) -> String {
        match self {
            Self::Run(it) => format!("{:?}", (it.began, &it.commit, &it.job, &it.url)),
            Self::Report(report) => report.url.clone(),
        }
    }
}

/// Everywhere that one signature has been seen. Which of it is a witness depends on the pull request.
#[derive(Clone, Debug, Default)]
pub struct WitnessCandidates {
    /// Each with its own crash, unless it is a maintainer's link. Runs come newest first.
    pub list: Vec<(Witness, Option<ComparedCrash>)>,
    pub authors: Authors,
    pub declared: Vec<(FingerprintId, Fingerprint)>,
    pub past_fixes: Vec<Fixes>,
}

/// One crash of a pull request.
#[derive(Clone, Copy)]
pub struct PullCrash<'a> {
    pub pull: &'a Pull,
    pub crash: &'a ComparedCrash,
    /// Where it happened.
    pub hits: &'a [Hit],
    /// The paths that the pull request changes, if they are known.
    pub changed: Option<&'a [String]>,
}

/// A witness, and how its crash compares with the pull request's.
#[derive(Clone, Debug, PartialEq)]
pub struct Comparison {
    pub witness: Witness,
    pub outcome: Result<Ground, Mismatch>,
}

impl WitnessCandidates {
    /// Gives each leak the sum of those in its job run or its text.
    pub fn with_leaks_summed(mut self) -> Self {
        let leaks = self.list.iter_mut().filter_map(|(witness, crash)| {
            let crash = crash.as_mut().filter(|it| it.leaked_bytes.is_some())?;
            Some((witness.place(), crash))
        });
        let mut places = BTreeMap::<_, Vec<_>>::new();
        for (place, crash) in leaks {
            places.entry(place).or_default().push(crash);
        }
        for crashes in places.into_values() {
            // A text may repeat one report.
            let sizes = BTreeMap::from_iter(crashes.iter().map(|it| (it.id, it.leaked_bytes)));
            let sum = sizes.into_values().flatten().reduce(u64::saturating_add);
            for crash in crashes {
                crash.leaked_in_all = sum;
            }
        }
        self
    }

    /// The best witness.
    pub fn witness(
        &self,
        ours: PullCrash,
        graph: &CommitGraph,
        now: Timestamp,
    ) -> Result<Option<Comparison>, Question> {
        self.best(ours, graph, |it| {
            self.objection(it, ours.pull, now).is_none()
        })
    }

    /// The best sign, of any age and on any branch, that it ever happened without the pull request.
    pub fn once_seen(
        &self,
        ours: PullCrash,
        graph: &CommitGraph,
        now: Timestamp,
    ) -> Result<Option<Comparison>, Question> {
        self.best(ours, graph, |it| self.is_independent(it, ours.pull, now))
    }

    /// Whether a comparison may come to depend on the files that the pull request changes.
    pub fn needs_files(&self, pull: &Pull, crash: &ComparedCrash, now: Timestamp) -> bool {
        self.list.iter().any(|(witness, theirs)| {
            let has_lines = theirs.iter().chain([crash]).any(|it| !it.lines.is_empty());
            has_lines && self.is_independent(witness, pull, now)
        })
    }

    /// For a pull request without a witness: what came nearest to being one, and why it is none.
    pub fn nearest_miss(&self, pull: &Pull, now: Timestamp) -> Option<(Witness, Objection)> {
        let misses = self.list.iter().map(|(witness, _)| {
            let objection = self.objection(witness, pull, now);
            (witness, objection.unwrap_or(Objection::BeforeFix))
        });
        let (witness, objection) = misses.min_by_key(|(it, why)| (*why, it.trunk().is_none()))?;
        (objection != Objection::Own).then(|| (witness.clone(), objection))
    }

    /// Whether the commit was a merge queue entry that may have had others ahead of it.
    pub fn was_behind_others(&self, commit: &Sha) -> bool {
        self.list.iter().any(|(witness, _)| {
            matches!(witness, Witness::Run(it) if it.commit == *commit && it.origin.is_behind_others())
        })
    }

    fn objection(&self, witness: &Witness, pull: &Pull, now: Timestamp) -> Option<Objection> {
        match witness {
            Witness::Run(sighting) => objection_to_run(sighting, &self.authors, pull, now),
            Witness::Report(report) => objection_to_report(report, pull),
        }
    }

    fn is_independent(&self, witness: &Witness, pull: &Pull, now: Timestamp) -> bool {
        (self.objection(witness, pull, now)).is_none_or(Objection::is_independent)
    }

    /// The fingerprint that a witness showed. Of several in one job run, `ours` comes first.
    pub fn crash_of(&self, witness: &Witness, ours: FingerprintId) -> Option<FingerprintId> {
        let shown = self.list.iter().filter(|(it, _)| it == witness);
        let ids = shown.filter_map(|(_, crash)| Some(crash.as_ref()?.id));
        ids.min_by_key(|&id| id != ours)
    }

    /// Prefers one that agrees, then a trunk, then the closest, then the first given.
    fn best(
        &self,
        ours: PullCrash,
        graph: &CommitGraph,
        counts: impl Fn(&Witness) -> bool,
    ) -> Result<Option<Comparison>, Question> {
        let comparer = Comparer {
            crash: ours.crash,
            changed: ours.changed,
            declared: &self.declared,
        };
        let counting = self.list.iter().filter(|(witness, _)| counts(witness));
        let mut ranked: Vec<_> = counting
            .map(|(witness, crash)| (witness, comparer.compare(crash.as_ref())))
            .collect();
        ranked.sort_by_cached_key(|(witness, outcome)| {
            let is_unlike = *outcome == Err(Mismatch::Unlike);
            (
                outcome.is_err(),
                is_unlike,
                witness.trunk().is_none(),
                outcome.clone(),
            )
        });
        let last_fix = self.past_fixes.iter().map(|it| it.closed_at).max();
        let mut checked = 0;
        for (witness, outcome) in ranked {
            // Only a candidate from after a fix costs calls of its own.
            checked += usize::from(last_fix.is_some_and(|at| at <= witness.time()));
            if checked <= MOST_CHECKED && !self.is_before_a_fix(witness, ours, graph)? {
                let witness = witness.clone();
                return Ok(Some(Comparison { witness, outcome }));
            }
        }
        Ok(None)
    }

    /// Whether the pull request may have a fix that the witness is not known to have.
    fn is_before_a_fix(
        &self,
        witness: &Witness,
        ours: PullCrash,
        graph: &CommitGraph,
    ) -> Result<bool, Question> {
        for fixes in &self.past_fixes {
            let is_after = match witness {
                Witness::Run(sighting) => fixes.precede(graph, sighting)?,
                Witness::Report(report) => report.at >= fixes.closed_at,
            };
            if !is_after
                && fixes.ancestry_of_hits(graph, ours.hits, &ours.pull.base)? != Ancestry::Lacks
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Fix, IssueNumber, Tested};
    use crate::rules::examples::{
        BARE_MESSAGE, WITH_STACK, authorship, compared, days_ago, job_run, now, on_pull, pull,
        seen_crash, sha, sighting, straight_history, trunk,
    };

    fn candidates(seen: &[(Sighting, &str)]) -> WitnessCandidates {
        let list = seen.iter().map(|(sighting, log)| {
            (
                Witness::Run(Box::new(sighting.clone())),
                Some(compared(log)),
            )
        });
        WitnessCandidates {
            list: list.collect(),
            authors: [(IssueNumber(2), authorship(&["author-b"], "Two"))].into(),
            ..WitnessCandidates::default()
        }
    }

    /// For a pull request with [`WITH_STACK`] that was merged with commit `base` of 1 to 9.
    fn witness(candidates: &WitnessCandidates, base: u64) -> Option<Comparison> {
        let hit = Hit {
            job_run: job_run(1),
            tested: Tested::Merge { base: sha(base) },
            crash: seen_crash(1),
            mask: None,
        };
        let ours = PullCrash {
            pull: &pull(),
            crash: &compared(WITH_STACK),
            hits: &[hit],
            changed: Some(&[]),
        };
        (candidates.witness(ours, &straight_history(9), now())).unwrap()
    }

    #[test]
    fn the_base_is_preferred_to_a_newer_pull_unless_only_that_agrees() {
        let is_on_master = |on_master| {
            let seen = candidates(&[
                (sighting(on_pull(2, "master"), 1), WITH_STACK),
                (sighting(trunk("master"), 9), on_master),
            ]);
            witness(&seen, 9).unwrap().witness.trunk().is_some()
        };
        assert_eq!([WITH_STACK, BARE_MESSAGE].map(is_on_master), [true, false]);
    }

    #[test]
    fn code_with_a_past_fix_needs_a_later_witness_that_has_it_too() {
        let vouches = |commit, age_in_days, base| {
            let sighting = Sighting {
                commit: sha(commit),
                ..sighting(trunk("master"), age_in_days)
            };
            let mut seen = candidates(&[(sighting, WITH_STACK)]);
            seen.past_fixes.push(Fixes {
                doubtful: Vec::new(),
                closed_at: days_ago(2),
                closing: Some(Fix::Commit(sha(5))),
                named: Vec::new(),
            });
            witness(&seen, base).is_some()
        };
        assert!(!vouches(4, 3, 6));
        assert!(!vouches(4, 1, 6));
        assert!(vouches(6, 1, 6));
        assert!(vouches(4, 3, 4));
    }

    #[test]
    fn the_nearest_miss_is_never_the_pull_itself() {
        let own = (sighting(on_pull(1, "master"), 1), WITH_STACK);
        let old = (sighting(trunk("master"), 31), WITH_STACK);
        let miss = |seen: &[_]| Some(candidates(seen).nearest_miss(&pull(), now())?.1);
        assert_eq!(miss(&[own.clone(), old]), Some(Objection::TooOld));
        assert_eq!(miss(&[own]), None);
    }
}
