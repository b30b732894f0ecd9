//! Tells where CI services put the repository on their machines.

use crate::lazy_regex::LazyRegex;

/// Actions, which repeats the repository's name; then Azure, Buildkite, Jenkins and CircleCI.
static CHECKOUT: LazyRegex = LazyRegex::new(concat!(
    r"^(?:(?:.*?/(?:_?work|__w)|[A-Z]:/a)/(?:\d+/s|(?<outer>[^/]+)/(?<inner>[^/]+))",
    r"|.*?/buildkite[^/]*/builds/[^/]+/[^/]+/[^/]+|.*?/jenkins[^/]*/workspace/[^/]+|/home/circleci/project)(?:/|$)",
));

/// A path from the repository's root, if the whole one shows where that is.
pub fn within_checkout(path: &str) -> Option<&str> {
    let found = CHECKOUT.find(path)?;
    (found.get("outer") == found.get("inner")).then(|| found.after())
}

pub fn is_absolute(path: &str) -> bool {
    path.starts_with('/') || path.get(1..3) == Some(":/")
}
