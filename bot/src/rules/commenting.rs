//! Whether a pull request gets a comment, and which merge queue commit that speaks of.

use alibi_signatures::Evidence;

use crate::model::{JobRun, Pull, VerdictKind};
use crate::rules::{CrashGroup, PullCrashes};

/// Whether there is a crash to judge, a claimed fix to answer or a comment to correct. A comment
/// whose job runs have been pruned stays as it is.
pub fn needs_publishing(pull: &Pull, crashes: &PullCrashes, claims_a_fix: bool) -> bool {
    let was_pruned = crashes.job_runs.is_empty()
        && pull.judged.as_ref() == Some(&pull.head)
        && !pull.signatures.is_empty();
    !was_pruned && (crashes.has_any() || claims_a_fix || pull.judged.is_some())
}

/// Whether a crash without a present verdict is judged for a reminder. One on an earlier head must
/// have been told already, since a result for a superseded head is not announced.
pub fn may_need_reminder(group: &CrashGroup, pull: &Pull) -> bool {
    pull.suspected.contains(&group.signature.id) || is_on_head(group, pull)
}

/// Whether it stays described. A push is the answer to `unfixed`, so that goes with its head.
pub fn needs_reminder(group: &CrashGroup, verdict: VerdictKind, pull: &Pull) -> bool {
    !verdict.is_excuse()
        && group.deserves(verdict)
        && (verdict != VerdictKind::Unfixed || is_on_head(group, pull))
}

fn is_on_head(group: &CrashGroup, pull: &Pull) -> bool {
    (group.hits.iter()).any(|hit| pull.tested_commits().any(|it| *it == hit.job_run.commit))
}

/// Whether a crash that a re-run has replaced still decides its signature's verdict. It must be worse
/// news than all that stand, and on evidence as good: a re-run may bring a stack, but not take one away.
pub fn outlasts_rerun(
    (verdict, evidence): (VerdictKind, Evidence),
    mut standing: impl Iterator<Item = (VerdictKind, Evidence)>,
) -> bool {
    standing.all(|(theirs, their_evidence)| verdict < theirs && evidence <= their_evidence)
}

/// Whether these verdicts are reason to create a comment.
pub fn warrants_comment(
    mut kinds: impl Iterator<Item = VerdictKind>,
    comment_on_new: bool,
) -> bool {
    kinds.any(|kind| comment_on_new || kind != VerdictKind::New)
}

/// Whether a merge queue's job run is of a later entry for the present head than the known one.
pub fn is_new_queue_entry(pull: &Pull, job_run: &JobRun) -> bool {
    pull.pushed_at <= job_run.began
        && (pull.queued.as_ref())
            .is_none_or(|old| old.commit != job_run.commit && old.began <= job_run.began)
}

#[cfg(test)]
mod tests {
    use alibi_signatures::SignatureId;

    use super::*;
    use crate::model::QueueEntry;
    use crate::model::VerdictKind::{Known, New};
    use crate::rules::examples::{days_ago, failed, job_run, now, pull, pull_crashes, sha};

    #[test]
    fn a_comment_follows_a_push_but_not_the_pruning_of_its_runs() {
        let judged_at = |head| Pull {
            judged: Some(sha(head)),
            signatures: vec![SignatureId(1)],
            ..pull()
        };
        let no_runs = pull_crashes(Vec::new());
        let failed_with = |crashes| pull_crashes(vec![failed(1, crashes)]);
        assert!(needs_publishing(&pull(), &failed_with(&[1]), false));
        assert!(!needs_publishing(&pull(), &failed_with(&[]), false));
        assert!(needs_publishing(&pull(), &no_runs, true));
        assert!(needs_publishing(&judged_at(2), &no_runs, false));
        assert!(!needs_publishing(&judged_at(1), &no_runs, true));
    }

    #[test]
    fn new_crashes_alone_get_a_comment_only_if_the_settings_say_so() {
        assert!(warrants_comment([New].into_iter(), true));
        assert!(!warrants_comment([New].into_iter(), false));
        assert!(warrants_comment([New, Known].into_iter(), false));
    }

    #[test]
    fn a_queue_entry_replaces_only_an_earlier_one_of_the_present_head() {
        let replaces = |commit, age| {
            let (commit, began) = (sha(commit), days_ago(age));
            let queued = Some(QueueEntry { commit, began });
            is_new_queue_entry(&Pull { queued, ..pull() }, &job_run(1))
        };
        assert_eq!(
            [replaces(2, 2), replaces(2, 0), replaces(1, 2)],
            [true, false, false]
        );
        let pushed_since = Pull {
            pushed_at: now(),
            ..pull()
        };
        assert!(is_new_queue_entry(&pull(), &job_run(1)));
        assert!(!is_new_queue_entry(&pushed_since, &job_run(1)));
    }
}
