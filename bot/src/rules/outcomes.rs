//! What later verdicts, merges and splits mean for a recorded verdict, and which outcome it counts under.

use alibi_signatures::FingerprintId;

use crate::model::{
    OnBase, Outcome, Pull, RateTrend, RecordedVerdict, Repetition, Signature, VerdictKind,
};

/// The first outcome that applies. Doubt comes before good news.
pub fn outcome_of(recorded: &RecordedVerdict) -> Outcome {
    use Outcome::*;
    use Repetition::{Crashed, Passed};
    let since = &recorded.since;
    let (rerun, later_push) = (since.rerun, since.later_push);
    let trend = since.rates.as_ref().map(|it| it.trend);
    match recorded.verdict.is_excuse() {
        true if trend == Some(RateTrend::Jumped) => ExcuseRateJumped,
        true if since.lost_its_witness => ExcuseSplitFromWitness,
        true if since.turned_into.is_some() => ExcuseWithdrawn,
        true if rerun == Some(Crashed) => ExcuseCrashedAgain,
        true if rerun == Some(Passed) => ExcusePassedOnRerun,
        true if trend == Some(RateTrend::Steady) => ExcuseRateSteady,
        true if since.was_regrouped => ExcuseSplitWithWitness,
        true => ExcuseUnknown,
        false if since.turned_into.is_some() => NewLaterExcused,
        false if since.on_base == Some(OnBase::WhileUnmerged) => NewOnBaseWhileUnmerged,
        false if since.merged_with_older.is_some() => NewMergedWithOlder,
        false if since.on_base == Some(OnBase::AfterMerge) => NewOnBaseAfterMerge,
        false if rerun == Some(Crashed) || later_push == Some(Crashed) => NewCrashedAgain,
        false if rerun == Some(Passed) => NewPassedOnRerun,
        false if later_push == Some(Passed) => NewPassedAfterPush,
        false if since.was_regrouped => NewRegrouped,
        false => NewUnknown,
    }
}

/// Whether the track record counts such verdicts. The others neither excuse nor suspect a change outright.
pub fn is_counted(verdict: VerdictKind) -> bool {
    verdict.is_excuse() || verdict == VerdictKind::New
}

/// Whether telling one after the other is telling the same thing. `known` may become `fixed`.
pub fn says_the_same(one: VerdictKind, other: VerdictKind) -> bool {
    one == other || (one.is_excuse() && other.is_excuse())
}

impl RecordedVerdict {
    pub fn is_about(&self, signature: &Signature) -> bool {
        (self.judged.iter()).any(|it| signature.fingerprints.contains(&it.fingerprint))
    }

    /// The pull request's present head has this verdict on the same signature.
    pub fn note_verdict(&mut self, pull: &Pull, verdict: VerdictKind) {
        let has_turned = match self.verdict.is_excuse() {
            true if self.head != pull.head => false,
            true => {
                let stood = std::mem::replace(&mut self.can_be_withdrawn, verdict.is_excuse());
                stood && !verdict.is_excuse()
            }
            false => verdict.is_excuse(),
        };
        if has_turned {
            self.since.turned_into.get_or_insert(verdict);
        }
    }

    /// Its signature is being merged with `other`, in either direction.
    pub fn note_merge(&mut self, other: &Signature) {
        if self.verdict.is_excuse() {
            self.can_be_withdrawn = false;
            return;
        }
        self.since.was_regrouped = true;
        let totals = &other.totals;
        let is_only_pasted = totals.sightings == 0;
        let is_from_elsewhere = is_only_pasted
            || totals.last_on_trunk.is_some()
            || totals.pulls.iter().any(|&pull| pull != self.pull);
        if is_from_elsewhere && other.created_at < self.told_at {
            self.since.merged_with_older.get_or_insert(other.lead);
        }
    }

    /// A maintainer has split the `leaving` fingerprints from those that are `staying`.
    pub fn note_split(&mut self, leaving: &[FingerprintId], staying: &[FingerprintId]) {
        let are_parted = |one, other| {
            (leaving.contains(&one) && staying.contains(&other))
                || (staying.contains(&one) && leaving.contains(&other))
        };
        let since = &mut self.since;
        for crash in &self.judged {
            let is_parted_from = |other| are_parted(crash.fingerprint, other);
            since.was_regrouped |= leaving.contains(&crash.fingerprint);
            since.lost_its_witness |= crash.witness.is_some_and(is_parted_from);
            (since.merged_with_older).take_if(|older| is_parted_from(*older));
        }
    }

    /// A split has left these fingerprints without a maintainer's link, which may have been a witness.
    pub fn note_unlinked(&mut self, unlinked: &[FingerprintId]) {
        let by_link = self.judged.iter().filter(|it| it.witness.is_none());
        let mut by_link = by_link.map(|it| it.fingerprint);
        self.since.lost_its_witness |=
            self.verdict.is_excuse() && by_link.any(|it| unlinked.contains(&it));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{IssueNumber, RatesAroundMerge, Tally};
    use crate::rules::examples::{days_ago, now, pull, recorded_verdict, sha, signature};
    use VerdictKind::{Fixed, Known, New, Possible};

    fn after_verdicts(first: VerdictKind, head: u64, later: &[VerdictKind]) -> Outcome {
        let mut recorded = recorded_verdict(first);
        let pull = Pull {
            head: sha(head),
            ..pull()
        };
        for &verdict in later {
            recorded.note_verdict(&pull, verdict);
        }
        outcome_of(&recorded)
    }

    #[test]
    fn an_excuse_is_withdrawn_only_on_its_own_head_and_stays_so() {
        let withdrawn = Outcome::ExcuseWithdrawn;
        assert_eq!(after_verdicts(Known, 1, &[Possible, Known]), withdrawn);
        assert_eq!(after_verdicts(Known, 1, &[Fixed]), Outcome::ExcuseUnknown);
        assert_eq!(after_verdicts(Known, 2, &[New]), Outcome::ExcuseUnknown);
    }

    #[test]
    fn only_an_excuse_overturns_new() {
        assert_eq!(after_verdicts(New, 2, &[Known]), Outcome::NewLaterExcused);
        assert_eq!(after_verdicts(New, 1, &[Possible]), Outcome::NewUnknown);
    }

    #[test]
    fn the_verdict_that_a_merge_of_signatures_brings_withdraws_nothing() {
        let mut recorded = recorded_verdict(Known);
        recorded.note_merge(&signature(3));
        for verdict in [Possible, Possible, Known] {
            recorded.note_verdict(&pull(), verdict);
        }
        assert_eq!(outcome_of(&recorded), Outcome::ExcuseUnknown);

        recorded.note_verdict(&pull(), Possible);
        assert_eq!(outcome_of(&recorded), Outcome::ExcuseWithdrawn);
    }

    #[test]
    fn a_split_casts_doubt_only_if_it_parts_the_crash_from_its_witness() {
        let after = |leaving: &[u64], staying: &[u64]| {
            let ids = |all: &[u64]| Vec::from_iter(all.iter().copied().map(FingerprintId));
            let mut recorded = recorded_verdict(Known);
            recorded.note_split(&ids(leaving), &ids(staying));
            outcome_of(&recorded)
        };
        assert_eq!(after(&[1], &[2]), Outcome::ExcuseSplitFromWitness);
        assert_eq!(after(&[2], &[1]), Outcome::ExcuseSplitFromWitness);
        assert_eq!(after(&[1, 2], &[3]), Outcome::ExcuseSplitWithWitness);
        assert_eq!(after(&[3], &[1, 2]), Outcome::ExcuseUnknown);
    }

    #[test]
    fn new_is_doubted_by_a_merge_with_an_older_crash_from_elsewhere_until_that_is_undone() {
        let merged_with = |pull, created_at| {
            let (mut recorded, mut other) = (recorded_verdict(New), signature(3));
            other.created_at = created_at;
            other.totals.sightings = 1;
            other.totals.pulls.insert(IssueNumber(pull));
            recorded.note_merge(&other);
            recorded
        };
        for harmless in [merged_with(1, days_ago(9)), merged_with(2, now())] {
            assert_eq!(outcome_of(&harmless), Outcome::NewRegrouped);
        }
        let mut doubted = merged_with(2, days_ago(9));
        assert_eq!(outcome_of(&doubted), Outcome::NewMergedWithOlder);

        doubted.note_split(&[FingerprintId(3)], &[FingerprintId(1)]);
        assert_eq!(outcome_of(&doubted), Outcome::NewRegrouped);
    }

    #[test]
    fn doubt_outranks_good_news() {
        let mut excuse = recorded_verdict(Known);
        excuse.since.rerun = Some(Repetition::Passed);
        assert_eq!(outcome_of(&excuse), Outcome::ExcusePassedOnRerun);
        excuse.since.rates = Some(RatesAroundMerge {
            job: "linux".to_owned(),
            before: Tally::default(),
            after: Tally::default(),
            trend: RateTrend::Jumped,
            is_final: true,
        });
        assert_eq!(outcome_of(&excuse), Outcome::ExcuseRateJumped);

        let mut new = recorded_verdict(New);
        new.since.on_base = Some(OnBase::AfterMerge);
        assert_eq!(outcome_of(&new), Outcome::NewOnBaseAfterMerge);
        new.note_verdict(&pull(), Known);
        assert_eq!(outcome_of(&new), Outcome::NewLaterExcused);
    }
}
