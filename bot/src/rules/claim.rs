//! What a run says about whose code it tested.

use crate::model::github::RunEvent::{
    MergeGroup, Other, PullRequest, PullRequestTarget, Push, Schedule, WorkflowDispatch,
};
use crate::model::{Branch, Claim, IssueNumber, RepoId, WorkflowRun};

pub fn claim_of_run(run: &WorkflowRun, repo: RepoId, is_trunk: impl Fn(&str) -> bool) -> Claim {
    // A fork names its own branch, which is often `master`.
    let own_branch = run
        .branch
        .as_deref()
        .filter(|_| run.head_repo == Some(repo));
    if let Some(number) = own_branch.and_then(merge_queue_pull) {
        return Claim::MergeQueue(number);
    }
    match (run.event, own_branch) {
        (Push | Schedule | WorkflowDispatch, Some(branch)) if is_trunk(branch) => {
            Claim::Trunk(branch.to_owned())
        }
        (Push | WorkflowDispatch | PullRequest | PullRequestTarget, _) => Claim::Head,
        // Other triggers run on the default branch, whatever code they then check out.
        (Schedule | MergeGroup | Other, _) => Claim::Nobody,
    }
}

/// What is known of a build outside Actions, which never says outright what it ran on.
pub struct Clues<'a> {
    pub link: &'a str,
    /// Some of those that contain the commit.
    pub branches: &'a [Branch],
    pub stated_branch: Option<&'a String>,
    /// The trunks that once pointed to the commit.
    pub pushed_to: &'a [String],
    pub heads_a_pull: bool,
    pub default_branch: &'a str,
}

pub fn claim_of_build(clues: &Clues, is_trunk: impl Fn(&str) -> bool) -> Claim {
    let containing = || clues.branches.iter().map(|branch| &branch.name);
    let tips = clues.branches.iter().filter(|branch| branch.is_at_commit);
    let tips: Vec<_> = tips.map(|branch| &branch.name).collect();
    let linked = containing().chain(clues.pushed_to);
    let linked: Vec<_> = linked.filter(|it| names_branch(clues.link, it)).collect();
    let linked_trunk = linked.iter().copied().find(|it| is_trunk(it));

    let mut trunks: Vec<_> = tips.iter().copied().chain(clues.pushed_to).collect();
    trunks.retain(|it| is_trunk(it));
    // A trunk also contains commits that were only built as a pull request or as another branch.
    if trunks.is_empty() && !clues.heads_a_pull && (tips.is_empty() || linked_trunk.is_some()) {
        trunks = containing().filter(|it| is_trunk(it)).collect();
    }
    if names_a_pull(clues.link) || (linked_trunk.is_none() && !linked.is_empty()) {
        trunks.clear();
    }
    let default = trunks
        .iter()
        .copied()
        .find(|it| *it == clues.default_branch);
    let named = [clues.stated_branch, linked_trunk, default]
        .into_iter()
        .flatten();
    if let Some(trunk) = named.chain(trunks.clone()).find(|it| trunks.contains(it)) {
        return Claim::Trunk(trunk.clone());
    }

    let mut others = tips.into_iter().chain(linked).chain(clues.stated_branch);
    match others.clone().find_map(|it| merge_queue_pull(it)) {
        Some(number) => Claim::MergeQueue(number),
        None if names_a_pull(clues.link) || others.any(|it| !is_trunk(it)) => Claim::Head,
        None => Claim::Unstated,
    }
}

/// Reads `gh-readonly-queue/{base}/pr-{number}-{commit}`.
fn merge_queue_pull(branch: &str) -> Option<IssueNumber> {
    let (_base, entry) = branch
        .strip_prefix("gh-readonly-queue/")?
        .rsplit_once("/pr-")?;
    let (number, _commit) = entry.split_once('-')?;
    number.parse().ok().map(IssueNumber)
}

/// Whether a link is to the build of a pull request, as Jenkins and Prow name them.
fn names_a_pull(link: &str) -> bool {
    let is_numbered = |(_, rest): (&str, &str)| rest.starts_with(|c: char| c.is_ascii_digit());
    link.split_once("/PR-").is_some_and(is_numbered) || link.contains("/pr-logs/")
}

fn names_branch(link: &str, branch: &str) -> bool {
    let path = link.replace("%252F", "/").replace("%2F", "/");
    path.contains(&format!("/{branch}/"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::WorkflowId;
    use crate::model::github::RunEvent;
    use crate::rules::examples::now;

    const HOME: RepoId = RepoId(1);
    const FORK: RepoId = RepoId(2);

    fn claim(event: RunEvent, head_repo: RepoId, branch: &str) -> Claim {
        let run = WorkflowRun {
            workflow: WorkflowId(1),
            event,
            branch: Some(branch.to_owned()),
            head_repo: Some(head_repo),
            head_owner: None,
            began: now(),
            attempt: 1,
            has_ended: true,
        };
        claim_of_run(&run, HOME, |branch| branch == "master")
    }

    #[test]
    fn only_the_repositorys_own_runs_are_on_a_trunk() {
        assert_eq!(
            claim(Schedule, HOME, "master"),
            Claim::Trunk("master".to_owned())
        );
        assert_eq!(claim(Push, FORK, "master"), Claim::Head);
        assert_eq!(claim(PullRequest, HOME, "master"), Claim::Head);
        assert_eq!(claim(Other, HOME, "master"), Claim::Nobody);
    }

    #[test]
    fn a_fork_cannot_pose_as_the_merge_queue() {
        let branch = "gh-readonly-queue/release/1.x/pr-12-0a1b2c3";
        assert_eq!(
            claim(MergeGroup, HOME, branch),
            Claim::MergeQueue(IssueNumber(12))
        );
        assert_eq!(claim(PullRequest, FORK, branch), Claim::Head);
    }

    /// A branch that ends in `!` points to the commit, and the others only contain it.
    fn build(link: &str, branches: &[&str], heads_a_pull: bool) -> Claim {
        let branch = |name: &&str| Branch {
            name: name.trim_end_matches('!').to_owned(),
            is_at_commit: name.ends_with('!'),
        };
        let clues = Clues {
            link,
            branches: &branches.iter().map(branch).collect::<Vec<_>>(),
            stated_branch: None,
            pushed_to: &[],
            heads_a_pull,
            default_branch: "master",
        };
        claim_of_build(&clues, |branch| matches!(branch, "master" | "release/1"))
    }

    #[test]
    fn the_link_tells_two_trunks_at_one_commit_apart() {
        let trunk = |name: &str| Claim::Trunk(name.to_owned());
        let both = ["release/1!", "master!"];
        assert_eq!(
            build("/job/release%252F1/3/", &both, false),
            trunk("release/1")
        );
        assert_eq!(build("/builds/3", &both, false), trunk("master"));
        assert_eq!(build("/builds/3", &["master"], false), trunk("master"));
    }

    #[test]
    fn a_commit_that_a_trunk_contains_may_have_been_built_as_something_else() {
        assert_eq!(build("/job/v1/3/", &["master!", "v1!"], false), Claim::Head);
        assert_eq!(build("/builds/3", &["master", "v1!"], false), Claim::Head);
        assert_eq!(build("/job/PR-12/3/", &["master!"], false), Claim::Head);
        assert_eq!(build("/builds/3", &["master"], true), Claim::Unstated);
    }
}
