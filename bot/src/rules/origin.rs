//! Whose code a job run tested. Doubt gives an origin that is no witness.

use alibi_config::RepoSettings;
use jiff::Timestamp;

use crate::model::github::RunEvent;
use crate::model::{
    Claim, EndedJobRun, Head, IssueNumber, JobRun, Origin, Pull, Repo, RepoId, ScannedJobRun,
    Scope, Sha, Tested, WorkflowRun, github,
};
use crate::rules::Ancestry;

/// What must be checked before a claim counts as an origin.
#[derive(Debug, PartialEq)]
pub enum OriginCheck<'a> {
    Settled(Origin),
    /// It is on this trunk if the trunk contains the commit.
    Trunk(&'a str),
    /// It belongs to the pull request that the commit heads. With none, to a trunk that contains it.
    Pull {
        or_trunk: Option<&'a str>,
    },
    /// It is this pull request's own if no other entry was ahead of it.
    MergeQueue(IssueNumber),
}

pub fn is_trunk(branch: &str, repo: &Repo, settings: &RepoSettings) -> bool {
    branch == repo.default_branch || settings.trunks.matches(branch)
}

/// Whether the run's branch and commit say only where its workflow file came from. Such a run may
/// check out any code, so its log has the last word.
pub fn may_test_other_code(ended: &EndedJobRun) -> bool {
    matches!(
        event_of(ended),
        Some(RunEvent::Schedule | RunEvent::WorkflowDispatch)
    )
}

/// Whether the checkout that its log `stated` takes away its claim.
pub fn tested_other_code(ended: &EndedJobRun, stated: Option<&Tested>) -> bool {
    may_test_other_code(ended) && stated == Some(&Tested::OtherCode)
}

/// Whether its log shows other code than it claims, or could not be read to rule that out.
pub fn is_unconfirmed(scanned: &ScannedJobRun) -> bool {
    match &scanned.stated_checkout {
        None => may_test_other_code(&scanned.ended) && scanned.gap.is_some(),
        stated => tested_other_code(&scanned.ended, stated.as_ref()),
    }
}

/// The repository's own branch or tag that a job run with this origin was built from, if the
/// setting `trunks` could make it a witness.
pub fn unlisted_branch(ended: &EndedJobRun, origin: &Origin, repo: RepoId) -> Option<String> {
    let branch = match &ended.run {
        Some(run) => (run.branch.clone()).filter(|_| {
            run.head_repo == Some(repo)
                && (run.event == RunEvent::Push || may_test_other_code(ended))
        }),
        None => ended.stated_branch.clone(),
    };
    branch
        .filter(|_| *origin == Origin::Other && matches!(ended.claim, Claim::Head | Claim::Nobody))
}

pub fn origin_check<'a>(ended: &'a EndedJobRun, default_branch: &'a str) -> OriginCheck<'a> {
    match &ended.claim {
        // A tag's push looks like that of a branch of its name.
        Claim::Trunk(branch) if event_of(ended) == Some(RunEvent::Push) => {
            OriginCheck::Trunk(branch)
        }
        Claim::Trunk(branch) => OriginCheck::Settled(Origin::Trunk(branch.clone())),
        &Claim::MergeQueue(number) => OriginCheck::MergeQueue(number),
        Claim::Head => OriginCheck::Pull { or_trunk: None },
        Claim::Unstated => OriginCheck::Pull {
            or_trunk: Some(ended.stated_branch.as_deref().unwrap_or(default_branch)),
        },
        Claim::Nobody => OriginCheck::Settled(Origin::Other),
    }
}

/// The origin of a job run, given whether the trunk has its commit.
pub fn origin_on_trunk(branch: &str, ancestry: Ancestry) -> Origin {
    match ancestry {
        Ancestry::Has => Origin::Trunk(branch.to_owned()),
        Ancestry::Lacks | Ancestry::Unknown => Origin::Other,
    }
}

/// Whether the workflow run was for the pull request's branch. Two forks may hold one commit.
pub fn is_run_of(pull: &Pull, run: &WorkflowRun) -> bool {
    pull.head_repo == run.head_repo && Some(&pull.head_branch) == run.branch.as_ref()
}

/// Picks a workflow run's pull requests among those from a branch of its name, newest first.
pub fn pulls_of_run(
    mut pulls: Vec<github::Pull>,
    run: &WorkflowRun,
    commit: &Sha,
) -> Vec<github::Pull> {
    pulls.retain(|pull| pull.head.repo.as_ref().map(|repo| repo.id) == run.head_repo);
    if run.event == RunEvent::PullRequest && pulls.iter().all(|pull| pull.head.sha != *commit) {
        // The head has moved on. The run belongs to the newest pull request that existed then.
        pulls.retain(|pull| pull.created_at <= run.began);
        pulls.truncate(1);
    } else {
        pulls.retain(|pull| pull.head.sha == *commit);
    }
    pulls
}

/// The pull requests that a job run may have been started for, the likeliest first. One that was
/// closed after it `began` stays among them.
pub fn likeliest_pulls(mut pulls: Vec<Pull>, began: Timestamp) -> Vec<Pull> {
    if pulls.iter().any(|pull| pull.open) {
        pulls.retain(|pull| pull.open || pull.updated_at >= began);
        pulls.sort_by_key(|pull| !pull.open);
    }
    pulls
}

/// The origin of a job run on the `likeliest` of several pull requests. It has a base, and so can be
/// a witness, only if the commits are known and every pull request had that base when it `began`.
pub fn origin_on_pull(
    likeliest: &Pull,
    others: &[Pull],
    knows_commits: bool,
    began: Timestamp,
) -> Origin {
    let had_that_base = |pull: &Pull| {
        pull.base == likeliest.base && pull.retargeted_at.is_none_or(|at| at <= began)
    };
    let is_certain = knows_commits && had_that_base(likeliest) && others.iter().all(had_that_base);
    Origin::Pull {
        number: likeliest.number,
        base: is_certain.then(|| likeliest.base.clone()),
    }
}

/// The origin of a merge queue's job run, given what its commit `adds` to the base. An entry ahead
/// of it shows there as a commit that is not the pull request's.
pub fn origin_in_queue(pull: &Pull, job_run: &JobRun, adds: Option<&github::Comparison>) -> Origin {
    let is_its_own = |it: &github::Commit| {
        let title = it.message.lines().next().unwrap_or_default();
        it.sha == job_run.commit || pull.authorship.commit_titles.contains(title)
    };
    let is_first = adds.is_some_and(|it| {
        it.commits.len() == it.total_commits as usize && it.commits.iter().all(is_its_own)
    });
    let is_unchanged = pull.retargeted_at.max(Some(pull.pushed_at)) <= Some(job_run.began);
    Origin::MergeQueue {
        number: pull.number,
        base: (is_first && is_unchanged).then(|| pull.base.clone()),
    }
}

/// The code that a job run on a pull request built: as its log `stated`, or as its trigger implies.
pub fn tested_on_pull(ended: &EndedJobRun, stated: Option<Tested>, head: Option<Head>) -> Tested {
    let stated = stated.filter(|it| *it != Tested::OtherCode);
    stated.unwrap_or_else(|| match event_of(ended) {
        Some(RunEvent::Push | RunEvent::WorkflowDispatch) => Tested::Commit,
        Some(RunEvent::PullRequest) => Tested::Unstated {
            base_at_least: head.map(|head| head.base),
        },
        _ => Tested::Unstated {
            base_at_least: None,
        },
    })
}

/// The runs among which a pass is counted. Its commit's ancestry is not checked, which costs calls.
pub fn scope_of_pass(ended: &EndedJobRun, heads_a_pull: bool) -> Option<Scope> {
    let is_on_a_pull = heads_a_pull || event_of(ended) == Some(RunEvent::PullRequest);
    match &ended.claim {
        Claim::Trunk(branch) => Some(Scope::Trunk(branch.clone())),
        Claim::Head | Claim::Unstated => is_on_a_pull.then_some(Scope::Pulls),
        Claim::MergeQueue(_) => Some(Scope::Pulls),
        Claim::Nobody => None,
    }
}

fn event_of(ended: &EndedJobRun) -> Option<RunEvent> {
    ended.run.as_ref().map(|run| run.event)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{IssueNumber, JobId, LogSource, Timing};
    use crate::rules::examples::{
        days_ago, job_run, now, on_pull, pull, sha, shown_pull, trunk, workflow_run,
    };

    fn ended(claim: Claim, event: Option<RunEvent>) -> EndedJobRun {
        EndedJobRun {
            job_run: job_run(1),
            claim,
            log: LogSource::Actions(JobId(1)),
            run: event.map(workflow_run),
            stated_branch: None,
            ending: Default::default(),
            timing: Timing::Live,
        }
    }

    fn master() -> Claim {
        Claim::Trunk("master".to_owned())
    }

    #[test]
    fn a_push_is_on_a_trunk_only_if_the_trunk_has_its_commit() {
        let pushed = ended(master(), Some(RunEvent::Push));
        assert_eq!(
            origin_check(&pushed, "master"),
            OriginCheck::Trunk("master")
        );
        assert_eq!(origin_on_trunk("master", Ancestry::Has), trunk("master"));
        assert_eq!(origin_on_trunk("master", Ancestry::Lacks), Origin::Other);
        assert_eq!(origin_on_trunk("master", Ancestry::Unknown), Origin::Other);

        let nightly = ended(master(), Some(RunEvent::Schedule));
        assert_eq!(
            origin_check(&nightly, "master"),
            OriginCheck::Settled(trunk("master"))
        );
    }

    #[test]
    fn only_a_build_that_says_nothing_may_fall_back_on_a_trunk() {
        let or_trunk = |or_trunk| OriginCheck::Pull { or_trunk };
        let mut silent = ended(Claim::Unstated, None);
        assert_eq!(origin_check(&silent, "master"), or_trunk(Some("master")));
        silent.stated_branch = Some("release-1".to_owned());
        assert_eq!(origin_check(&silent, "master"), or_trunk(Some("release-1")));
        assert_eq!(
            origin_check(&ended(Claim::Head, None), "master"),
            or_trunk(None)
        );
    }

    #[test]
    fn a_run_belongs_to_the_pull_from_its_own_fork() {
        let run = workflow_run(RunEvent::PullRequest);
        let from = |repo| Pull {
            head_repo: Some(RepoId(repo)),
            ..pull()
        };
        assert!(is_run_of(&from(1), &run));
        assert!(!is_run_of(&from(2), &run));

        let mut other_fork = shown_pull(2, sha(1));
        other_fork.head.repo = None;
        let found = pulls_of_run(vec![other_fork, shown_pull(1, sha(1))], &run, &sha(1));
        assert_eq!(found, [shown_pull(1, sha(1))]);
    }

    #[test]
    fn a_run_of_a_replaced_head_belongs_to_the_newest_pull_that_existed_then() {
        let opened_later = github::Pull {
            created_at: now(),
            ..shown_pull(3, sha(9))
        };
        let pulls = vec![opened_later, shown_pull(2, sha(9)), shown_pull(1, sha(8))];
        let of_run = |event| pulls_of_run(pulls.clone(), &workflow_run(event), &sha(1));
        assert_eq!(of_run(RunEvent::PullRequest), [shown_pull(2, sha(9))]);
        assert_eq!(of_run(RunEvent::Push), []);
    }

    #[test]
    fn an_open_pull_comes_first_and_one_closed_before_the_run_is_left_out() {
        let closed = |number, age| Pull {
            number: IssueNumber(number),
            open: false,
            updated_at: days_ago(age),
            ..pull()
        };
        let likeliest = likeliest_pulls(vec![closed(2, 9), closed(3, 0), pull()], days_ago(1));
        assert_eq!(likeliest, [pull(), closed(3, 0)]);
        assert_eq!(
            likeliest_pulls(vec![closed(2, 9)], days_ago(1)),
            [closed(2, 9)]
        );
    }

    #[test]
    fn a_pull_whose_base_or_commits_are_in_doubt_has_no_base() {
        let began = days_ago(1);
        let doubtful = Origin::Pull {
            number: IssueNumber(1),
            base: None,
        };
        let retargeted = |age| Pull {
            retargeted_at: Some(days_ago(age)),
            ..pull()
        };
        let backport = Pull {
            base: "release-1".to_owned(),
            ..pull()
        };

        assert_eq!(
            origin_on_pull(&retargeted(2), &[pull()], true, began),
            on_pull(1, "master")
        );
        assert_eq!(origin_on_pull(&retargeted(0), &[], true, began), doubtful);
        assert_eq!(origin_on_pull(&pull(), &[backport], true, began), doubtful);
        assert_eq!(origin_on_pull(&pull(), &[], false, began), doubtful);
    }

    #[test]
    fn what_a_log_states_outranks_what_the_trigger_implies() {
        let tested = |event, stated| {
            let head = Head {
                base: sha(5),
                seen_at: now(),
            };
            tested_on_pull(&ended(Claim::Head, event), stated, Some(head))
        };
        let unstated = |base_at_least| Tested::Unstated { base_at_least };
        assert_eq!(
            tested(Some(RunEvent::PullRequest), Some(Tested::Commit)),
            Tested::Commit
        );
        assert_eq!(
            tested(Some(RunEvent::PullRequest), None),
            unstated(Some(sha(5)))
        );
        assert_eq!(tested(Some(RunEvent::Push), None), Tested::Commit);
        assert_eq!(tested(None, None), unstated(None));
    }

    #[test]
    fn only_a_schedule_or_a_dispatch_loses_its_claim_to_its_log() {
        let loses = |event, stated| tested_other_code(&ended(master(), Some(event)), stated);
        assert!(loses(RunEvent::Schedule, Some(&Tested::OtherCode)));
        assert!(loses(RunEvent::WorkflowDispatch, Some(&Tested::OtherCode)));
        assert!(!loses(RunEvent::Schedule, Some(&Tested::Commit)));
        assert!(!loses(RunEvent::Schedule, None));
        assert!(!loses(RunEvent::Push, Some(&Tested::OtherCode)));
    }

    #[test]
    fn a_pass_on_a_branch_counts_only_for_a_pull() {
        let pushed = ended(Claim::Head, Some(RunEvent::Push));
        assert_eq!(scope_of_pass(&pushed, false), None);
        assert_eq!(scope_of_pass(&pushed, true), Some(Scope::Pulls));
        let on_a_pull = ended(Claim::Head, Some(RunEvent::PullRequest));
        assert_eq!(scope_of_pass(&on_a_pull, false), Some(Scope::Pulls));
        let queued = ended(Claim::MergeQueue(IssueNumber(1)), None);
        assert_eq!(scope_of_pass(&queued, true), Some(Scope::Pulls));
    }
}
