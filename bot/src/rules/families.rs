//! Families of jobs: those of a workflow whose names differ only in numbers, such as shards and
//! versions. A test moves between shards, and a new version renames a job, so rates count families.

use std::borrow::Cow;
use std::sync::LazyLock;

use jiff::Timestamp;
use regex::{Captures, Regex};

use crate::model::CiJob;

/// Stands for any number in the name of a family.
const ANY: &str = "*";

static NUMBER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[0-9]+(?:\.[0-9]+)*|\*").expect("the pattern is valid"));

/// The same for all jobs of a family. A job without a number is its own family.
pub fn family_of(job: &CiJob) -> CiJob {
    CiJob {
        workflow: job.workflow,
        name: family_name(&job.name).into_owned(),
    }
}

pub fn family_name(job: &str) -> Cow<'_, str> {
    NUMBER.replace_all(job, ANY)
}

pub fn may_have_siblings(job: &str) -> bool {
    NUMBER.is_match(job)
}

/// The start that a family's jobs share in one run. Outside Actions each has its own, and only the
/// commit ties them.
pub fn shared_start(job: &CiJob, began: Timestamp) -> Option<Timestamp> {
    job.workflow.map(|_| began)
}

/// What to call some jobs of one family: `test (gcc-13, *)` for `test (gcc-13, 1)` and `test (gcc-13, 2)`.
pub fn common_name<'a>(first: &'a str, others: impl IntoIterator<Item = &'a str>) -> String {
    others.into_iter().fold(first.to_owned(), |name, other| {
        if name == other {
            return name;
        }
        let mut theirs = NUMBER.find_iter(other).map(|it| it.as_str());
        let if_shared = |ours: &Captures| theirs.next().filter(|it| *it == &ours[0]).unwrap_or(ANY);
        NUMBER.replace_all(&name, if_shared).into_owned()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_numbers_may_differ() {
        let are_kin = |one, other| family_name(one) == family_name(other);
        assert!(are_kin("test (ubuntu-22.04, 1)", "test (ubuntu-24.04, 12)"));
        assert!(are_kin("py3.9", "py3.10.1"));
        assert!(!are_kin("test (gcc, 1)", "test (clang, 1)"));
        assert!(!are_kin("test", "test 1"));
    }

    #[test]
    fn a_common_name_keeps_the_numbers_that_all_share() {
        assert_eq!(common_name("x86_64", ["x86_64"]), "x86_64");
        assert_eq!(
            common_name("py3.9 (1, 6)", ["py3.9 (2, 6)", "py3.9 (1, 6)"]),
            "py3.9 (*, 6)"
        );
    }
}
