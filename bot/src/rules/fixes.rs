//! Whether tested code has a signature's fix: by ancestry, not by date.

use jiff::Timestamp;

use crate::model::{
    CherryPick, Fix, Fixes, Issue, IssueKind, IssueState, Recovery, Sha, Sighting, Signature,
    Tested,
};
use crate::rules::{Ancestry, CommitGraph, Hit, Question, base_of, unstated_ancestry};

/// Each costs a call whenever some code is checked for the fix.
const MOST_NAMED: usize = 20;

/// The code that one job run tested.
pub struct TestedCode<'a> {
    pub commit: &'a Sha,
    pub tested: &'a Tested,
    pub base: Option<&'a str>,
    pub checked_out_at: Timestamp,
}

impl<'a> TestedCode<'a> {
    pub fn of(sighting: &'a Sighting) -> Self {
        Self {
            commit: &sighting.commit,
            tested: &sighting.tested,
            base: base_of(sighting).map(String::as_str),
            checked_out_at: sighting.began,
        }
    }
}

/// What to tell a pull request that lacks the fix.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FixAdvice {
    /// None if the issue was closed without a commit.
    pub commit: Option<Sha>,
    /// Whether its base has the fix, so that updating the branch can help.
    pub in_base: Ancestry,
}

impl Fixes {
    /// The fixes that stand: those of its recovery, or of its issue's closing.
    pub fn present(signature: &Signature, issue: Option<&Issue>) -> Option<Self> {
        let recovered = signature.recovery.as_ref();
        (recovered.map(|it| Self::at_recovery(signature, it)))
            .or_else(|| Self::of(signature, issue?))
    }

    pub fn at_recovery(signature: &Signature, recovery: &Recovery) -> Self {
        Self {
            closed_at: recovery.at,
            closing: Some(recovery.fix.clone()),
            doubtful: Vec::from_iter(recovery.untested.clone()),
            named: signature.fixes.clone(),
        }
    }

    /// The fixes of a signature whose issue is closed as completed.
    /// None for an overflow issue, whose closing says nothing about any one of its signatures.
    pub fn of(signature: &Signature, issue: &Issue) -> Option<Self> {
        let IssueState::Completed { at, fix } = &issue.state else {
            return None;
        };
        (issue.kind != IssueKind::Overflow).then(|| match &signature.recovery {
            Some(recovery) => Self::at_recovery(signature, recovery),
            None => Self {
                closed_at: *at,
                closing: fix.clone(),
                doubtful: Vec::new(),
                named: signature.fixes.clone(),
            },
        })
    }

    /// Counts the cherry-picks of a fix as fixes too. That of a stand-in only may be one.
    pub fn add_backports(&mut self, picks: &[CherryPick]) {
        for CherryPick { original, commit } in picks {
            let is_original = |it: &Sha| it.as_str().starts_with(original.as_str());
            let is_known = self.real().chain(&self.doubtful).any(|it| it == commit);
            if is_known || self.named.len() + self.doubtful.len() >= MOST_NAMED {
                continue;
            }
            if self.real().any(is_original) {
                self.named.push(commit.clone());
            } else if self.stand_in().is_some_and(is_original) {
                self.doubtful.push(commit.clone());
            }
        }
    }

    pub fn stand_in(&self) -> Option<&Sha> {
        match &self.closing {
            Some(Fix::StandIn(head)) => Some(head),
            _ => None,
        }
    }

    /// The fixes of the signature's last few closings. Format 1 may hold only the last one's time.
    pub fn past(signature: &Signature) -> Vec<Self> {
        let is_unlisted = |at: &_| signature.past_fixes.iter().all(|it| it.closed_at != *at);
        let unlisted = signature.fixed_at.filter(is_unlisted).map(Self::unknown);
        signature
            .past_fixes
            .iter()
            .cloned()
            .chain(unlisted)
            .collect()
    }

    /// For a closing of which only the time is known.
    fn unknown(closed_at: Timestamp) -> Self {
        Self {
            closed_at,
            closing: None,
            doubtful: Vec::new(),
            named: Vec::new(),
        }
    }

    /// Whether a sighting shows the crash in spite of these fixes. If no commit is known, the time
    /// alone decides.
    pub fn precede(&self, graph: &CommitGraph, sighting: &Sighting) -> Result<bool, Question> {
        let code = TestedCode::of(sighting);
        Ok(sighting.began >= self.closed_at
            && (!self.has_commits() || self.ancestry(graph, &code)? == Ancestry::Has))
    }

    /// Whether any of a pull request's crashed job runs had the fix. If one had, it did not help.
    pub fn ancestry_of_hits(
        &self,
        graph: &CommitGraph,
        hits: &[Hit],
        base: &str,
    ) -> Result<Ancestry, Question> {
        hits.iter().try_fold(Ancestry::Lacks, |found, hit| {
            let code = TestedCode {
                commit: &hit.job_run.commit,
                tested: &hit.tested,
                base: Some(base),
                checked_out_at: hit.job_run.checked_out_at,
            };
            Ok(found.or(self.ancestry(graph, &code)?))
        })
    }

    /// Whether the commit has the fix, or the base that the job run merged it with.
    pub fn ancestry(&self, graph: &CommitGraph, code: &TestedCode) -> Result<Ancestry, Question> {
        if *code.tested == Tested::OtherCode {
            return Ok(Ancestry::Unknown);
        }
        let own = self.within(graph, code.commit)?;
        Ok(own.or(match code.tested {
            _ if own == Ancestry::Has => own,
            Tested::Commit | Tested::OtherCode => own,
            Tested::Merge { base } => self.within(graph, base)?,
            Tested::Unstated { base_at_least } => {
                let then = base_at_least.as_ref().map(|base| self.within(graph, base));
                let then = then.transpose()?;
                let now = code
                    .base
                    .map_or(Ok(Ancestry::Unknown), |it| self.on_branch(graph, it))?;
                unstated_ancestry(then, now, self.landed_after(code.checked_out_at))
            }
        }))
    }

    /// Whether the branch has the fix today.
    pub fn on_branch(&self, graph: &CommitGraph, branch: &str) -> Result<Ancestry, Question> {
        (graph.tip(branch)?).map_or(Ok(Ancestry::Unknown), |tip| self.within(graph, tip))
    }

    /// Prefers a fix that the base has, such as a backport.
    pub fn advice(&self, graph: &CommitGraph, base: &str) -> Result<FixAdvice, Question> {
        let in_base = self.on_branch(graph, base)?;
        let mut commit = self.real().next();
        if let Some(tip) = graph.tip(base)? {
            for fix in self.real() {
                if graph.contains(tip, fix)? == Ancestry::Has {
                    commit = Some(fix);
                    break;
                }
            }
        }
        let commit = commit.cloned();
        Ok(FixAdvice { commit, in_base })
    }

    /// Only a commit that closed the issue is known to have landed at the closing.
    fn landed_after(&self, time: Timestamp) -> bool {
        matches!(self.closing, Some(Fix::Commit(_)))
            && self.named.is_empty()
            && time < self.closed_at
    }

    fn has_commits(&self) -> bool {
        self.closing.is_some() || !self.named.is_empty()
    }

    fn within(&self, graph: &CommitGraph, commit: &Sha) -> Result<Ancestry, Question> {
        if !self.has_commits() {
            return Ok(Ancestry::Unknown);
        }
        let mut found = Ancestry::Lacks;
        for fix in self.real().chain(self.stand_in()) {
            if found != Ancestry::Has {
                found = found.or(graph.contains(commit, fix)?);
            }
        }
        for maybe in &self.doubtful {
            if found == Ancestry::Lacks && graph.contains(commit, maybe)? != Ancestry::Lacks {
                found = Ancestry::Unknown;
            }
        }
        Ok(found)
    }

    /// The commits that may be called the fix.
    pub fn real(&self) -> impl Iterator<Item = &Sha> {
        self.closing.iter().filter_map(Fix::real).chain(&self.named)
    }
}

/// Whether `base` is another branch, which never had the breakage. It lacks the fix only because it
/// needs none, and a pull request that crashes there may be bringing the faulty change along.
pub fn is_beside_breakage(
    recovery: &Recovery,
    graph: &CommitGraph,
    base: &str,
) -> Result<bool, Question> {
    if recovery.branch == base {
        return Ok(false);
    }
    Ok(match graph.tip(base)? {
        Some(tip) => graph.contains(tip, &recovery.first_crash)? != Ancestry::Has,
        None => true,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::Ancestry::{Has, Lacks, Unknown};
    use crate::rules::examples::{
        completed, days_ago, issue, job_run, now, seen_crash, sha, signature, straight_history,
    };

    /// Closed two days ago.
    fn fixes(closing: Option<Fix>, named: &[u64]) -> Fixes {
        let mut signature = signature(1);
        signature.fixes = named.iter().map(|&number| sha(number)).collect();
        Fixes::of(&signature, &completed(IssueKind::Own, closing)).unwrap()
    }

    fn fixed_by(number: u64) -> Fixes {
        fixes(Some(Fix::Commit(sha(number))), &[])
    }

    /// For commit 1 of a pull request, on a history whose tip is 9.
    fn ancestry(fixes: &Fixes, tested: Tested, age_in_days: i64) -> Ancestry {
        let code = TestedCode {
            commit: &sha(1),
            tested: &tested,
            base: Some("master"),
            checked_out_at: days_ago(age_in_days),
        };
        fixes.ancestry(&straight_history(9), &code).unwrap()
    }

    #[test]
    fn only_a_completed_issue_about_one_bug_has_fixes() {
        assert!(Fixes::of(&signature(1), &issue(7, IssueKind::Own)).is_none());
        assert!(Fixes::of(&signature(1), &completed(IssueKind::Overflow, None)).is_none());
    }

    #[test]
    fn a_merge_has_the_fix_if_its_base_has() {
        let merged_with = |base| Tested::Merge { base: sha(base) };
        assert_eq!(ancestry(&fixed_by(5), Tested::Commit, 1), Lacks);
        assert_eq!(ancestry(&fixed_by(5), merged_with(4), 1), Lacks);
        assert_eq!(ancestry(&fixed_by(5), merged_with(6), 1), Has);
    }

    #[test]
    fn a_silent_log_is_dated_only_against_the_commit_that_closed_the_issue() {
        let silent = || Tested::Unstated {
            base_at_least: None,
        };
        assert_eq!(ancestry(&fixed_by(5), silent(), 3), Lacks);
        assert_eq!(ancestry(&fixed_by(5), silent(), 1), Unknown);
        assert_eq!(
            ancestry(&fixes(Some(Fix::StandIn(sha(5))), &[]), silent(), 3),
            Unknown
        );
        assert_eq!(
            ancestry(&fixes(Some(Fix::Commit(sha(5))), &[6]), silent(), 3),
            Unknown
        );
    }

    #[test]
    fn without_any_fix_commit_nothing_is_known() {
        assert_eq!(ancestry(&fixes(None, &[]), Tested::Commit, 1), Unknown);
    }

    #[test]
    fn one_crash_with_the_fix_outweighs_those_without() {
        let hit = |base| Hit {
            job_run: job_run(1),
            tested: Tested::Merge { base: sha(base) },
            crash: seen_crash(1),
            mask: None,
        };
        let of = |hits: &[Hit]| fixed_by(5).ancestry_of_hits(&straight_history(9), hits, "master");
        assert_eq!(of(&[hit(4), hit(3)]), Ok(Lacks));
        assert_eq!(of(&[hit(4), hit(6), hit(3)]), Ok(Has));
    }

    #[test]
    fn advice_names_a_fix_that_the_base_has_or_asks_for_a_backport() {
        let advice = |fixes: Fixes| {
            let advice = fixes.advice(&straight_history(6), "master").unwrap();
            (advice.commit, advice.in_base == Lacks)
        };
        assert_eq!(advice(fixed_by(8)), (Some(sha(8)), true));
        assert_eq!(
            advice(fixes(Some(Fix::Commit(sha(8))), &[5])),
            (Some(sha(5)), false)
        );
        assert_eq!(
            advice(fixes(Some(Fix::StandIn(sha(5))), &[])),
            (None, false)
        );
    }

    #[test]
    fn github_is_asked_only_what_can_change_the_answer() {
        let code = TestedCode {
            commit: &sha(6),
            tested: &Tested::Merge { base: sha(7) },
            base: None,
            checked_out_at: now(),
        };
        let (fixes, mut graph) = (
            fixes(Some(Fix::Commit(sha(5))), &[4]),
            CommitGraph::default(),
        );
        let question = Question::Contains {
            commit: sha(6),
            ancestor: sha(5),
        };
        assert_eq!(fixes.ancestry(&graph, &code), Err(question));
        graph.ancestries.insert((sha(6), sha(5)), Has);
        assert_eq!(fixes.ancestry(&graph, &code), Ok(Has));
    }
}
