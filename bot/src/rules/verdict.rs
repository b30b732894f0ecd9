//! What a pull request is told about one crash.

use alibi_signatures::SignatureId;

use crate::model::{Origin, PostedVerdict, VerdictKind};
use crate::rules::{Ancestry, Witness};

/// All that bears on one crash of one pull request.
#[derive(Clone, Debug, Default)]
pub struct Case {
    /// Whether the crash rests on a stack, or on a test that names one bug.
    pub specific: bool,
    /// The pull request says that it closes the tracking issue.
    pub claims_to_fix: bool,
    /// For an issue closed as completed, whether the tested code has the fix.
    pub fix: Option<Ancestry>,
    /// The best sign, of any age, that it ever happened without this pull request.
    pub once_seen: Option<Witness>,
    pub witness: Option<Witness>,
    /// A similar signature that has a witness.
    pub witnessed_lookalike: Option<SignatureId>,
    /// The title of a reverted commit that the pull request brings back.
    pub relands: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub enum Verdict {
    Unfixed,
    Fixed,
    Returned,
    Known(Witness),
    Possible(Doubt),
    New,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Doubt {
    /// This crash or its witness could be any of several bugs.
    Vague(Witness),
    Lookalike(SignatureId),
    Relands(String),
    UnknownAncestry,
}

/// Gives the first verdict that applies, unless a doubt takes its place.
pub fn verdict(case: &Case) -> Verdict {
    let firm = firm_verdict(case);
    match doubt(case, firm.as_ref()) {
        Some(doubt) => Verdict::Possible(doubt),
        None => firm.unwrap_or(Verdict::New),
    }
}

fn firm_verdict(case: &Case) -> Option<Verdict> {
    match case.fix {
        _ if case.claims_to_fix => Some(Verdict::Unfixed),
        Some(Ancestry::Lacks) if case.once_seen.is_some() => Some(Verdict::Fixed),
        Some(Ancestry::Has) => Some(Verdict::Returned),
        Some(Ancestry::Lacks | Ancestry::Unknown) | None => {
            case.witness.clone().map(Verdict::Known)
        }
    }
}

fn doubt(case: &Case, firm: Option<&Verdict>) -> Option<Doubt> {
    if case.fix == Some(Ancestry::Unknown) {
        return Some(Doubt::UnknownAncestry);
    }
    let Some(firm) = firm else {
        return case.witnessed_lookalike.map(Doubt::Lookalike);
    };
    if let Some(title) = &case.relands {
        return Some(Doubt::Relands(title.clone()));
    }
    // `fixed` excuses too, so its evidence must be as specific as that of `known`.
    let evidence = if *firm == Verdict::Fixed {
        &case.once_seen
    } else {
        &case.witness
    };
    let vague = evidence
        .as_ref()
        .filter(|evidence| !(case.specific && evidence.is_specific()));
    vague.cloned().map(Doubt::Vague)
}

impl Verdict {
    pub fn kind(&self) -> VerdictKind {
        match self {
            Self::Unfixed => VerdictKind::Unfixed,
            Self::Fixed => VerdictKind::Fixed,
            Self::Returned => VerdictKind::Returned,
            Self::Known(_) => VerdictKind::Known,
            Self::Possible(_) => VerdictKind::Possible,
            Self::New => VerdictKind::New,
        }
    }
}

/// Whether a further sighting could change what a pull request was told.
pub fn could_change_verdict(posted: &PostedVerdict, origin: &Origin) -> bool {
    match (posted.verdict, origin) {
        (None, _) | (_, Origin::MergeQueue { .. } | Origin::Other) => false,
        (Some(VerdictKind::Known), Origin::Trunk(_)) => !posted.seen_on_base,
        (Some(VerdictKind::Known), Origin::Pull { .. }) => false,
        (Some(_), Origin::Trunk(_) | Origin::Pull { .. }) => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Sighting;
    use crate::rules::examples::{sighting, trunk};

    fn master() -> Witness {
        Witness::Run(sighting(trunk("master"), 1))
    }

    fn alone() -> Case {
        Case {
            specific: true,
            ..Case::default()
        }
    }

    fn witnessed() -> Case {
        Case {
            witness: Some(master()),
            once_seen: Some(master()),
            ..alone()
        }
    }

    fn with_fix(ancestry: Ancestry, case: Case) -> Case {
        Case {
            fix: Some(ancestry),
            ..case
        }
    }

    #[test]
    fn unfixed_when_the_cure_still_crashes() {
        let case = Case {
            claims_to_fix: true,
            ..with_fix(Ancestry::Has, witnessed())
        };
        assert_eq!(verdict(&case), Verdict::Unfixed);
    }

    #[test]
    fn fixed_when_the_tested_code_lacks_the_fix() {
        assert_eq!(
            verdict(&with_fix(Ancestry::Lacks, witnessed())),
            Verdict::Fixed
        );
        let long_ago = Case {
            witness: None,
            ..witnessed()
        };
        assert_eq!(
            verdict(&with_fix(Ancestry::Lacks, long_ago)),
            Verdict::Fixed
        );
    }

    #[test]
    fn closing_the_issue_of_a_crash_seen_nowhere_else_excuses_nothing() {
        assert_eq!(verdict(&with_fix(Ancestry::Lacks, alone())), Verdict::New);
    }

    #[test]
    fn returned_when_the_tested_code_has_the_fix() {
        assert_eq!(
            verdict(&with_fix(Ancestry::Has, witnessed())),
            Verdict::Returned
        );
    }

    #[test]
    fn known_with_a_witness() {
        assert_eq!(verdict(&witnessed()), Verdict::Known(master()));
    }

    #[test]
    fn new_without_one() {
        assert_eq!(verdict(&alone()), Verdict::New);
        assert_eq!(
            verdict(&Case {
                witness: None,
                ..witnessed()
            }),
            Verdict::New
        );
    }

    #[test]
    fn a_vague_crash_is_only_possible() {
        let vague = || Case {
            specific: false,
            ..witnessed()
        };
        let possible = Verdict::Possible(Doubt::Vague(master()));
        assert_eq!(verdict(&vague()), possible);
        assert_eq!(
            verdict(&Case {
                claims_to_fix: true,
                ..vague()
            }),
            possible
        );
        assert_eq!(verdict(&with_fix(Ancestry::Has, vague())), possible);
        assert_eq!(
            verdict(&with_fix(
                Ancestry::Lacks,
                Case {
                    witness: None,
                    ..vague()
                }
            )),
            possible
        );
    }

    #[test]
    fn a_vague_witness_is_only_possible() {
        let vague = Witness::Run(Sighting {
            specific: false,
            ..sighting(trunk("master"), 1)
        });
        let case = Case {
            witness: Some(vague.clone()),
            ..alone()
        };
        assert_eq!(verdict(&case), Verdict::Possible(Doubt::Vague(vague)));
    }

    #[test]
    fn a_lookalike_is_only_possible_and_spoils_no_real_witness() {
        let witnessed_lookalike = Some(SignatureId(7));
        let possible = Verdict::Possible(Doubt::Lookalike(SignatureId(7)));
        assert_eq!(
            verdict(&Case {
                witnessed_lookalike,
                ..alone()
            }),
            possible
        );
        assert_eq!(
            verdict(&Case {
                witnessed_lookalike,
                ..witnessed()
            }),
            Verdict::Known(master())
        );
    }

    #[test]
    fn a_reland_is_not_excused_by_the_crash_that_it_caused() {
        let reland = |case| Case {
            relands: Some("Add a cache".to_owned()),
            ..case
        };
        let possible = Verdict::Possible(Doubt::Relands("Add a cache".to_owned()));
        assert_eq!(verdict(&reland(witnessed())), possible);
        assert_eq!(
            verdict(&reland(with_fix(Ancestry::Lacks, witnessed()))),
            possible
        );
        assert_eq!(verdict(&reland(alone())), Verdict::New);
    }

    #[test]
    fn unknown_ancestry_is_only_possible() {
        let case = with_fix(Ancestry::Unknown, witnessed());
        assert_eq!(verdict(&case), Verdict::Possible(Doubt::UnknownAncestry));
    }
}
