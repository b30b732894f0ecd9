//! Which crashed jobs are run again: on `/alibi retry`, or unasked under the `retry` setting.

use std::collections::BTreeMap;

use alibi_signatures::SignatureId;

use crate::model::github::{Conclusion, Role};
use crate::model::{
    JobRun, LogSummary, Pull, RecordedJobRun, Refusal, Requester, RerunRequest, RunId, Sha,
    VerdictKind, github,
};
use crate::rules::{FollowUp, PullCrashes, Rate, Verdict};

/// The job runs that `/alibi retry` asks for. A maintainer may retry any that crashed, and the
/// author those with a crash that the pull request was told is `known`.
pub fn jobs_to_retry<'a>(
    pull: &Pull,
    crashes: &'a PullCrashes,
    known: &[SignatureId],
    by: &str,
    role: Role,
) -> Result<Vec<&'a RecordedJobRun>, Refusal> {
    let mut jobs = crashes.failures();
    let mut keep = |fits: &dyn Fn(&RecordedJobRun) -> bool, otherwise| {
        jobs.retain(|job| fits(job));
        (!jobs.is_empty()).then_some(()).ok_or(otherwise)
    };
    keep(&|job| !job.crashes().is_empty(), Refusal::NothingCrashed)?;
    keep(&|job| job.failed_of_a_crash(), Refusal::PassedOnRetry)?;
    keep(
        &|job| job.job_run.commit == pull.head,
        Refusal::OnlyInMergeQueue,
    )?;
    let is_author = pull.author.eq_ignore_ascii_case(by);
    let is_allowed = |job: &RecordedJobRun| {
        role >= Role::Write || is_author && crashes.signatures_in(job).any(|id| known.contains(&id))
    };
    keep(&is_allowed, Refusal::NothingKnown)?;
    if jobs.iter().all(|job| job.job_run.actions.is_none()) {
        return Err(Refusal::NotActions);
    }
    Ok(jobs)
}

/// Whether a crash is known and may pass next time.
pub fn is_known_flake(verdict: &Verdict, rate: Option<&Rate>, follow_up: &FollowUp) -> bool {
    verdict.kind() == VerdictKind::Known
        && rate.is_none_or(|rate| !rate.is_breakage())
        && !follow_up.crashed_every_time()
}

/// Whether the `retry` setting re-runs a workflow run with these failed jobs: only if they failed of
/// known `flakes` alone, and nobody has asked for a re-run already.
pub fn retries_unasked(
    failed: &[&RecordedJobRun],
    crashes: &PullCrashes,
    flakes: &[SignatureId],
    pending: Option<&RerunRequest>,
) -> bool {
    let has_nothing_else = |it: &LogSummary| {
        it.failed_tests.is_empty()
            && !it.has_unnamed_failures()
            && it.gap.is_none()
            && it.unread_artifacts.is_empty()
            && !it.has_only_strays
    };
    let is_explained = |job: &&RecordedJobRun| {
        job.failed_of_a_crash()
            && job.failure().is_some_and(has_nothing_else)
            && crashes.signatures_in(job).all(|id| flakes.contains(&id))
    };
    pending.is_none_or(|it| it.requester == Requester::Setting) && failed.iter().all(is_explained)
}

/// Groups job runs by workflow run. The merge queue's are left out: their commit is dropped when
/// they fail.
pub fn by_workflow_run<'a>(
    pull: &Pull,
    jobs: &[&'a RecordedJobRun],
) -> BTreeMap<RunId, Vec<&'a RecordedJobRun>> {
    let mut runs = BTreeMap::<_, Vec<_>>::new();
    for &job in jobs.iter().filter(|job| job.job_run.commit == pull.head) {
        if let Some((run, _)) = job.job_run.actions {
            runs.entry(run).or_default().push(job);
        }
    }
    runs
}

/// The jobs to start again, among the `latest` of a workflow run on `commit` that has ended. A job
/// that has been re-run since no longer matches, so a request is met once.
pub fn jobs_to_rerun<'a>(
    request: &RerunRequest,
    pull: Option<&Pull>,
    commit: &Sha,
    latest: &'a [github::Job],
) -> Vec<&'a github::Job> {
    let unpassed =
        (latest.iter()).filter(|it| it.conclusion.and_then(Conclusion::passed) == Some(false));
    let (wanted, mut others): (Vec<_>, Vec<_>) =
        unpassed.partition(|job| request.jobs.iter().any(|it| is_same_job(it, job)));
    others.retain(|job| job.conclusion.is_some_and(Conclusion::is_failure));
    // Re-running a stale commit could cancel the new one's run.
    let is_current = pull.is_some_and(|pull| pull.open && pull.head == *commit);
    let is_allowed = request.requester != Requester::Setting || others.is_empty();
    if is_current && is_allowed {
        wanted
    } else {
        Vec::new()
    }
}

/// A job that an attempt did not repeat has a new id there, but its old start.
fn is_same_job(crashed: &JobRun, listed: &github::Job) -> bool {
    crashed.actions == Some((listed.run_id, listed.id))
        || (crashed.job.name == listed.name && Some(crashed.started_at) == listed.started_at)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{CommentId, IssueNumber, JobId, LogGap};
    use crate::rules::examples::{
        failed, failed_with, job_run, job_stats, now, pull, pull_crashes, sha, sighting, trunk,
    };
    use crate::rules::{Ground, Witness};

    const KNOWN: &[SignatureId] = &[SignatureId(1)];
    const COMMAND: Requester = Requester::Command(CommentId(1));

    fn request(requester: Requester) -> RerunRequest {
        RerunRequest {
            pull: IssueNumber(1),
            jobs: vec![job_run(1)],
            requester,
            at: now(),
        }
    }

    /// As GitHub lists it, failed.
    fn listed(run: &JobRun, id: u64) -> github::Job {
        github::Job {
            id: JobId(id),
            run_id: RunId(1),
            run_attempt: 1,
            name: run.job.name.clone(),
            head_sha: run.commit.clone(),
            conclusion: Some(Conclusion::Failure),
            started_at: Some(run.started_at),
            completed_at: Some(run.completed_at),
            html_url: String::new(),
        }
    }

    fn retried(
        job_runs: Vec<RecordedJobRun>,
        by: &str,
        role: Role,
    ) -> Result<Vec<String>, Refusal> {
        let crashes = pull_crashes(job_runs);
        let jobs = jobs_to_retry(&pull(), &crashes, KNOWN, by, role)?;
        Ok(jobs.iter().map(|job| job.job_run.id.clone()).collect())
    }

    #[test]
    fn a_maintainer_retries_any_crash_and_the_author_only_a_known_one() {
        let jobs = || vec![failed(1, &[1]), failed(2, &[2]), failed(3, &[])];
        assert_eq!(
            retried(jobs(), "maintainer-a", Role::Write).unwrap(),
            ["1", "2"]
        );
        assert_eq!(retried(jobs(), "Author-A", Role::Read).unwrap(), ["1"]);
        assert_eq!(
            retried(jobs(), "helper-a", Role::Triage),
            Err(Refusal::NothingKnown)
        );
    }

    #[test]
    fn a_retry_needs_a_crash_on_the_head_in_actions() {
        let refusal = |job| retried(vec![job], "maintainer-a", Role::Write).unwrap_err();
        let (mut queued, mut on_jenkins) = (failed(1, &[1]), failed(1, &[1]));
        queued.job_run.commit = sha(2);
        on_jenkins.job_run.actions = None;
        assert_eq!(refusal(failed(1, &[])), Refusal::NothingCrashed);
        assert_eq!(refusal(queued), Refusal::OnlyInMergeQueue);
        let retried = failed_with(1, |it| it.crashes[0].passed_on_retry = true);
        assert_eq!(refusal(retried), Refusal::PassedOnRetry);
        assert_eq!(refusal(on_jenkins), Refusal::NotActions);
    }

    #[test]
    fn a_broken_trunk_is_no_flake() {
        let known = Verdict::Known(
            Witness::Run(Box::new(sighting(trunk("master"), 1))),
            Ground::Stack,
        );
        let rate = |story| job_stats(story).rate(now());
        let none = FollowUp::default();
        assert!(is_known_flake(&known, rate("x.x.").as_ref(), &none));
        assert!(!is_known_flake(&known, rate("..xx").as_ref(), &none));
        assert!(!is_known_flake(&Verdict::New, None, &none));
    }

    #[test]
    fn the_setting_retries_only_a_run_that_known_flakes_explain_in_full() {
        let retries = |job_runs, pending: Option<Requester>| {
            let crashes = pull_crashes(job_runs);
            retries_unasked(
                &crashes.failures(),
                &crashes,
                KNOWN,
                pending.map(request).as_ref(),
            )
        };
        let with = |change| vec![failed_with(1, change)];
        assert!(retries(vec![failed(1, &[1]), failed(2, &[1])], None));
        assert!(!retries(vec![failed(1, &[1])], Some(COMMAND)));
        assert!(!retries(vec![failed(1, &[1, 2])], None));
        assert!(!retries(vec![failed(1, &[1]), failed(2, &[])], None));
        assert!(!retries(
            with(|it| it.failed_tests.push("Cache.Evicts".to_owned())),
            None
        ));
        assert!(!retries(
            with(|it| it.crashes[0].passed_on_retry = true),
            None
        ));
        assert!(!retries(with(|it| it.gap = Some(LogGap::TooLong)), None));
    }

    #[test]
    fn a_request_is_met_once_and_only_for_the_present_head() {
        let started = |commit, job| {
            jobs_to_rerun(&request(COMMAND), Some(&pull()), &sha(commit), &[job]).len()
        };
        let rerun = JobRun {
            started_at: now(),
            ..job_run(1)
        };
        assert_eq!(started(1, listed(&job_run(1), 1)), 1);
        assert_eq!(started(1, listed(&job_run(1), 9)), 1);
        assert_eq!(started(1, listed(&rerun, 9)), 0);
        assert_eq!(started(2, listed(&job_run(1), 1)), 0);
    }

    #[test]
    fn the_setting_gives_way_if_another_job_failed_meanwhile() {
        let latest = [listed(&job_run(1), 1), listed(&job_run(2), 2)];
        let started = |by| jobs_to_rerun(&request(by), Some(&pull()), &sha(1), &latest);
        assert_eq!(started(COMMAND), [&latest[0]]);
        assert!(started(Requester::Setting).is_empty());
    }
}
