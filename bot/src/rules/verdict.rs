//! What a pull request is told about one crash.

use alibi_signatures::SignatureId;

use crate::model::{Origin, PostedVerdict, VerdictKind};
use crate::rules::{Ancestry, Comparison, Ground, Mismatch, Repeats, Witness};

/// All that bears on one crash of one pull request.
#[derive(Clone, Debug, Default)]
pub struct Case {
    /// The pull request says that it closes the tracking issue.
    pub claims_to_fix: bool,
    /// For an issue closed as completed, whether the tested code has the fix.
    pub fix: Option<Ancestry>,
    /// The best witness. With a `fix`, it may be of any age and from any branch.
    pub seen: Option<Comparison>,
    /// The witness of another signature, whose crash is like this one.
    pub lookalike: Option<(SignatureId, Comparison)>,
    /// Its crashes here, if they are too many for the usual rate.
    pub too_often: Option<Repeats>,
    /// The title of a reverted commit that the pull request brings back.
    pub relands: Option<String>,
    /// It takes a suspect of this crash to its base, which has not shown the crash.
    pub ports_a_suspect: bool,
}

#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub enum Verdict {
    Unfixed,
    Fixed(Witness, Ground),
    Returned,
    Known(Witness, Ground),
    /// With the witness that it resembles, if there is one.
    Possible(Doubt, Option<Witness>),
    New,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Doubt {
    Mismatch(Mismatch),
    /// Only another signature has a witness, whose crash compares like this.
    Lookalike(SignatureId, Result<Ground, Mismatch>),
    TooOften(Repeats),
    Relands(String),
    PortsASuspect,
    UnknownAncestry,
}

/// Gives the first verdict that applies, unless a doubt takes its place.
pub fn verdict(case: &Case) -> Verdict {
    let seen = &case.seen;
    let possible = |doubt| Verdict::Possible(doubt, seen.clone().map(|it| it.witness));
    let firm = match (case.fix, seen.clone()) {
        (Some(Ancestry::Unknown), _) => return possible(Doubt::UnknownAncestry),
        (
            _,
            Some(Comparison {
                outcome: Err(mismatch),
                ..
            }),
        ) if is_only_alike(&mismatch) => {
            return possible(Doubt::Mismatch(mismatch));
        }
        _ if case.claims_to_fix => Verdict::Unfixed,
        (Some(Ancestry::Has), _) => Verdict::Returned,
        (fix, Some(Comparison { witness, outcome })) => match (outcome, &case.too_often) {
            (Err(mismatch), _) => return possible(Doubt::Mismatch(mismatch)),
            (_, Some(repeats)) => return possible(Doubt::TooOften(repeats.clone())),
            (Ok(_), None) if case.ports_a_suspect => return possible(Doubt::PortsASuspect),
            (Ok(ground), None) if fix.is_some() => Verdict::Fixed(witness, ground),
            (Ok(ground), None) => Verdict::Known(witness, ground),
        },
        (_, None) => {
            return (case.lookalike.clone()).map_or(Verdict::New, |(id, it)| {
                Verdict::Possible(Doubt::Lookalike(id, it.outcome), Some(it.witness))
            });
        }
    };
    (case.relands.clone()).map_or(firm, |title| possible(Doubt::Relands(title)))
}

/// Whether it may be another bug altogether. The other mismatches only speak against an excuse.
fn is_only_alike(mismatch: &Mismatch) -> bool {
    matches!(
        mismatch,
        Mismatch::SeveralBugs | Mismatch::Alike(_) | Mismatch::Unlike
    )
}

impl Verdict {
    /// The other signature that it resembles.
    pub fn lookalike(&self) -> Option<SignatureId> {
        match self {
            Self::Possible(Doubt::Lookalike(id, _), _) => Some(*id),
            _ => None,
        }
    }

    pub fn kind(&self) -> VerdictKind {
        match self {
            Self::Unfixed => VerdictKind::Unfixed,
            Self::Fixed(..) => VerdictKind::Fixed,
            Self::Returned => VerdictKind::Returned,
            Self::Known(..) => VerdictKind::Known,
            Self::Possible(..) => VerdictKind::Possible,
            Self::New => VerdictKind::New,
        }
    }
}

/// Whether a further sighting could change what a pull request was told.
pub fn could_change_verdict(posted: &PostedVerdict, origin: &Origin) -> bool {
    match (posted.verdict, origin) {
        // It says where else the crash was seen, witness or not.
        (Some(VerdictKind::New), _) => true,
        (_, Origin::MergeQueue { base: None, .. } | Origin::Other) => false,
        (None, _) => posted.mentioned,
        (Some(VerdictKind::Known), _) => origin.trunk().is_some() && !posted.seen_on_base,
        (Some(_), _) => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Scope;
    use crate::rules::Ancestry::{Has, Lacks, Unknown};
    use crate::rules::examples::{sha, sighting, trunk};
    use crate::rules::{Counted, Tally};
    use VerdictKind::*;

    fn master(outcome: Result<Ground, Mismatch>) -> Comparison {
        let witness = Witness::Run(Box::new(sighting(trunk("master"), 1)));
        Comparison { witness, outcome }
    }

    fn seen(outcome: Result<Ground, Mismatch>) -> Case {
        Case {
            seen: Some(master(outcome)),
            ..Case::default()
        }
    }

    fn witnessed() -> Case {
        seen(Ok(Ground::Stack))
    }

    /// With an open issue, then without and with its fix, then as the cure that still crashes.
    fn verdicts(case: Case) -> [VerdictKind; 4] {
        let states = [
            (None, false),
            (Some(Lacks), false),
            (Some(Has), false),
            (None, true),
        ];
        states.map(|(fix, claims_to_fix)| {
            let case = Case {
                fix,
                claims_to_fix,
                ..case.clone()
            };
            verdict(&case).kind()
        })
    }

    #[test]
    fn a_witness_that_agrees_gives_the_firm_verdicts() {
        assert_eq!(verdicts(witnessed()), [Known, Fixed, Returned, Unfixed]);
    }

    #[test]
    fn a_crash_seen_nowhere_else_is_never_excused() {
        assert_eq!(verdicts(Case::default()), [New, New, Returned, Unfixed]);
    }

    #[test]
    fn a_witness_that_is_only_alike_neither_excuses_nor_accuses() {
        for mismatch in [
            Mismatch::Alike(String::new()),
            Mismatch::SeveralBugs,
            Mismatch::Unlike,
        ] {
            assert_eq!(verdicts(seen(Err(mismatch))), [Possible; 4]);
        }
    }

    #[test]
    fn what_speaks_against_an_excuse_softens_no_bad_news() {
        let tally = |crashes, runs| Tally { crashes, runs };
        let too_often = Some(Repeats {
            counted: Counted::Crashes(sha(1)),
            here: tally(4, 4),
            usual: tally(1, 15),
            usual_on: Scope::Pulls,
        });
        for case in [
            Case {
                too_often,
                ..witnessed()
            },
            seen(Err(Mismatch::ChangesFile(String::new()))),
        ] {
            assert_eq!(verdicts(case), [Possible, Possible, Returned, Unfixed]);
        }
    }

    #[test]
    fn a_lookalike_is_only_possible_and_spoils_no_real_witness() {
        let with_lookalike = |case| Case {
            lookalike: Some((SignatureId(7), master(Ok(Ground::Stack)))),
            ..case
        };
        assert_eq!(verdict(&with_lookalike(Case::default())).kind(), Possible);
        assert_eq!(verdict(&with_lookalike(witnessed())).kind(), Known);
    }

    #[test]
    fn a_reland_is_not_excused_by_the_crash_that_it_caused() {
        let reland = |case| Case {
            relands: Some("Add a cache".to_owned()),
            ..case
        };
        assert_eq!(verdicts(reland(witnessed())), [Possible; 4]);
        assert_eq!(verdict(&reland(Case::default())), Verdict::New);
    }

    #[test]
    fn unknown_ancestry_is_only_possible() {
        let case = Case {
            fix: Some(Unknown),
            ..witnessed()
        };
        assert!(matches!(
            verdict(&case),
            Verdict::Possible(Doubt::UnknownAncestry, _)
        ));
    }
}
