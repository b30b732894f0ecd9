//! Whether some code has a commit.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ancestry {
    Has,
    Lacks,
    #[default]
    Unknown,
}

impl Ancestry {
    /// For code that has the fix if either of its parts does.
    pub fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::Has, _) | (_, Self::Has) => Self::Has,
            (Self::Unknown, _) | (_, Self::Unknown) => Self::Unknown,
            (Self::Lacks, Self::Lacks) => Self::Lacks,
        }
    }
}

/// What the base may have added to a job that does not say whether, or with what, it merged.
pub fn unstated_ancestry(
    base_then: Option<Ancestry>,
    base_now: Ancestry,
    began_before_the_fix: bool,
) -> Ancestry {
    if base_then == Some(Ancestry::Has) {
        Ancestry::Has
    } else if base_now == Ancestry::Lacks || began_before_the_fix {
        Ancestry::Lacks
    } else {
        Ancestry::Unknown
    }
}

#[cfg(test)]
mod tests {
    use super::Ancestry::{Has, Lacks, Unknown};
    use super::*;

    #[test]
    fn doubt_about_one_part_is_doubt_about_the_whole() {
        assert_eq!(
            [Lacks.or(Unknown), Unknown.or(Has), Lacks.or(Lacks)],
            [Unknown, Has, Lacks]
        );
    }

    #[test]
    fn a_silent_job_lacks_the_fix_only_if_its_base_cannot_have_had_it() {
        assert_eq!(unstated_ancestry(None, Lacks, false), Lacks);
        assert_eq!(unstated_ancestry(None, Has, true), Lacks);
        assert_eq!(unstated_ancestry(Some(Lacks), Has, false), Unknown);
        assert_eq!(unstated_ancestry(Some(Has), Has, false), Has);
    }
}
