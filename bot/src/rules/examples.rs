//! Small values for the tests of decisions.

use alibi_signatures::{
    Findings, Fingerprint, FingerprintId, Frame, Rules, SignatureId, scan_text,
};
use jiff::Timestamp;
use serde_json::json;

use crate::model::{
    Aftermath, Authorship, CiJob, DailyPasses, Day, Fix, Issue, IssueKind, IssueNumber, IssueState,
    JobId, JobRun, JobRunResult, JudgedCrash, LogSummary, Origin, PassingRun, Paste, Pasted, Pull,
    RecordedJobRun, RecordedVerdict, RepoId, RunId, Scope, SeenCrash, Sha, Sighting, Signature,
    Tested, Tracker, VerdictKind, WorkflowId, WorkflowRun, days, github,
};
use crate::rules::{
    Ancestry, CommitGraph, ComparedCrash, CrashGroup, JobStats, PullCrashes, innermost_lines,
    may_be_specific, standing_hits,
};

pub const BARE_MESSAGE: &str = "free(): invalid pointer\nAborted (core dumped)\n";
pub const WITH_STACK: &str = "\
==1==ERROR: AddressSanitizer: heap-use-after-free on address 0x602000000010
    #0 0x4f1b2c in Cache::evict() /src/cache.cc:41:3
    #1 0x4f1c3d in Cache::insert() /src/cache.cc:20:5
";

pub fn now() -> Timestamp {
    "2030-06-15T12:00:00Z".parse().unwrap()
}

pub fn days_ago(count: i64) -> Timestamp {
    now() - days(count)
}

pub fn sha(number: u64) -> Sha {
    format!("{number:040x}").parse().unwrap()
}

pub fn ci_job() -> CiJob {
    CiJob {
        workflow: None,
        name: "linux".to_owned(),
    }
}

pub fn trunk(branch: &str) -> Origin {
    Origin::Trunk(branch.to_owned())
}

pub fn on_pull(number: u64, base: &str) -> Origin {
    Origin::Pull {
        number: IssueNumber(number),
        base: Some(base.to_owned()),
    }
}

pub fn sighting(origin: Origin, age_in_days: i64) -> Sighting {
    Sighting {
        origin,
        commit: sha(1000 + age_in_days.unsigned_abs()),
        tested: Tested::Commit,
        job: ci_job(),
        url: None,
        began: days_ago(age_in_days),
        recorded_at: days_ago(age_in_days),
        specific: true,
        historical: false,
        leaked_bytes: None,
        lines: Vec::new(),
        branch: None,
        mask: None,
        job_seconds: 0,
    }
}

pub fn authorship(people: &[&str], title: &str) -> Authorship {
    Authorship {
        people: people.iter().map(|&person| person.to_owned()).collect(),
        commit_titles: [title.to_owned()].into(),
        read_at: Some(sha(1)),
    }
}

/// Pull request 1 to `master`, opened by `author-a` two days ago.
pub fn pull() -> Pull {
    Pull {
        number: IssueNumber(1),
        author: "author-a".to_owned(),
        title: "Add a cache".to_owned(),
        base: "master".to_owned(),
        retargeted_at: None,
        head: sha(1),
        head_repo: None,
        head_branch: "topic".to_owned(),
        open: true,
        merge: None,
        cherry_picks: Vec::new(),
        created_at: days_ago(2),
        updated_at: days_ago(2),
        pushed_at: days_ago(2),
        earlier_heads: Vec::new(),
        earlier_queued: Vec::new(),
        authorship: authorship(&["author-a", "helper-a"], "Add a cache"),
        closed_by_commits: Vec::new(),
        queued: None,
        judged: None,
        signatures: Vec::new(),
        suspected: Vec::new(),
        mentioned: Vec::new(),
        has_claimed_a_fix: false,
    }
}

/// A pull request from the branch `topic` of repository 1, as GitHub shows it.
pub fn shown_pull(number: u64, head: Sha) -> github::Pull {
    let shown = json!({
        "number": number, "title": "Add a cache", "state": "open",
        "created_at": days_ago(2), "updated_at": days_ago(2),
        "head": { "ref": "topic", "sha": head, "repo": { "id": 1 } },
        "base": { "ref": "master", "sha": sha(0) },
    });
    serde_json::from_value(shown).unwrap()
}

/// Begun a day ago, for the branch `topic` of repository 1.
pub fn workflow_run(event: github::RunEvent) -> WorkflowRun {
    WorkflowRun {
        workflow: WorkflowId(1),
        event,
        branch: Some("topic".to_owned()),
        head_repo: Some(RepoId(1)),
        head_owner: None,
        began: days_ago(1),
        attempt: 1,
        has_ended: true,
    }
}

/// A job of workflow run 1 on the head of [`pull`]. Each id is another job.
pub fn job_run(id: u64) -> JobRun {
    JobRun {
        id: id.to_string(),
        job: CiJob {
            workflow: None,
            name: format!("job {id}"),
        },
        commit: sha(1),
        url: None,
        actions: Some((RunId(1), JobId(id))),
        event: None,
        began: days_ago(1),
        checked_out_at: days_ago(1),
        started_at: days_ago(1),
        completed_at: days_ago(1),
    }
}

/// A job run that failed with crashes of these fingerprints.
pub fn failed(id: u64, fingerprints: &[u64]) -> RecordedJobRun {
    RecordedJobRun {
        job_run: job_run(id),
        result: JobRunResult::Failed(LogSummary {
            crashes: fingerprints.iter().copied().map(seen_crash).collect(),
            failed_tests: Vec::new(),
            gap: None,
            unread_artifacts: Vec::new(),
            has_only_strays: false,
            tested: Tested::Commit,
        }),
        recorded_at: now(),
    }
}

/// A job run that failed with a crash of fingerprint 1, and with this change.
pub fn failed_with(id: u64, change: fn(&mut LogSummary)) -> RecordedJobRun {
    let mut recorded = failed(id, &[1]);
    if let JobRunResult::Failed(failure) = &mut recorded.result {
        change(failure);
    }
    recorded
}

pub fn passed(id: u64) -> RecordedJobRun {
    RecordedJobRun {
        result: JobRunResult::Passed,
        ..failed(id, &[])
    }
}

/// Given a day ago to the head of [`pull`], on fingerprint 1. An excuse's witness had fingerprint 2.
pub fn recorded_verdict(verdict: VerdictKind) -> RecordedVerdict {
    RecordedVerdict {
        pull: IssueNumber(1),
        ordinal: 0,
        head: sha(1),
        verdict,
        told_at: days_ago(1),
        crash: FingerprintId(1),
        judged: vec![JudgedCrash {
            fingerprint: FingerprintId(1),
            witness: verdict.is_excuse().then_some(FingerprintId(2)),
        }],
        commits: [sha(1)].into(),
        job: ci_job(),
        job_url: None,
        is_dry_run: false,
        is_hidden: false,
        can_be_withdrawn: verdict.is_excuse(),
        since: Aftermath::default(),
    }
}

pub fn frame_in(file: &str) -> Frame {
    Frame {
        file: Some(file.to_owned()),
        ..Frame::default()
    }
}

pub fn seen_crash(fingerprint: u64) -> SeenCrash {
    SeenCrash {
        report: None,
        fingerprint: FingerprintId(fingerprint),
        specific: true,
        test: None,
        passed_on_retry: false,
        further_runs: None,
        later_tests: None,
    }
}

/// Each crash is in the [`signature`] of its fingerprint's number.
pub fn pull_crashes(job_runs: Vec<RecordedJobRun>) -> PullCrashes {
    let groups = standing_hits(&job_runs).into_iter().map(|hit| CrashGroup {
        signature: signature(hit.crash.fingerprint.0 as u32),
        hits: vec![hit],
    });
    PullCrashes {
        groups: groups.collect(),
        job_runs,
    }
}

pub fn fingerprint(log: &str) -> Fingerprint {
    let rules = Rules::default();
    Fingerprint::of(&scan_text(log, &rules).crashes[0], &rules)
}

pub fn compared(log: &str) -> ComparedCrash {
    let rules = Rules::default();
    let finding = Findings::in_text(log, &rules).crashes.remove(0);
    let fingerprint = finding.fingerprint(&rules);
    ComparedCrash {
        id: fingerprint.id(),
        specific: may_be_specific(&fingerprint),
        lines: innermost_lines(&finding, &rules),
        leaked_bytes: None,
        leaked_in_all: None,
        fingerprint,
    }
}

/// Its one fingerprint has the same number.
pub fn signature(id: u32) -> Signature {
    Signature::new(
        SignatureId(id),
        FingerprintId(id.into()),
        &fingerprint(WITH_STACK),
        days_ago(9),
    )
}

pub fn tracked_in(issue: &Issue) -> Signature {
    Signature {
        tracker: Some(Tracker::Here(issue.number)),
        ..signature(1)
    }
}

/// Opened by `reporter-a` five days ago.
pub fn issue(number: u64, kind: IssueKind) -> Issue {
    Issue::new(IssueNumber(number), kind, "reporter-a", days_ago(5))
}

/// Issue 7, closed as completed two days ago.
pub fn completed(kind: IssueKind, fix: Option<Fix>) -> Issue {
    Issue {
        state: IssueState::Completed {
            at: days_ago(2),
            fix,
        },
        ..issue(7, kind)
    }
}

/// Issue 7 as GitHub shows it.
pub fn closed_by(login: &str) -> github::Issue {
    let shown = json!({
        "id": 7, "number": 7, "title": "Crash", "state": "closed", "html_url": "",
        "created_at": days_ago(5), "updated_at": days_ago(2), "closed_by": { "login": login },
    });
    serde_json::from_value(shown).unwrap()
}

pub fn paste(fingerprint: u64) -> Paste {
    Paste {
        author: "reporter-a".to_owned(),
        url: String::new(),
        updated_at: days_ago(5),
        crashes: vec![Pasted {
            fingerprint: FingerprintId(fingerprint),
            since: days_ago(5),
            lines: Vec::new(),
            leaked_bytes: None,
        }],
    }
}

pub fn commit(number: u64, message: &str) -> github::Commit {
    github::Commit {
        sha: sha(number),
        first_parent: None,
        message: message.to_owned(),
        author_login: None,
        author_email: None,
        date: None,
    }
}

/// Commits 1 to 9, each on top of the one before, with `master` at `tip`.
pub fn straight_history(tip: u64) -> CommitGraph {
    let pairs = (1..=9).flat_map(|commit| (1..=9).map(move |other| (commit, other)));
    let ancestries = pairs.map(|(commit, other)| {
        let ancestry = if other <= commit {
            Ancestry::Has
        } else {
            Ancestry::Lacks
        };
        ((sha(commit), sha(other)), ancestry)
    });
    CommitGraph {
        ancestries: ancestries.collect(),
        tips: [("master".to_owned(), Some(sha(tip)))].into(),
    }
}

/// One run a day up to today: `x` crashed, `.` passed, a digit passed so often, a blank none.
pub fn job_stats(story: &str) -> JobStats {
    let mut stats = JobStats::new(Scope::Trunk("master".to_owned()), ci_job());
    for (run, age) in story.chars().zip((0..story.len() as i64).rev()) {
        match run {
            'x' => stats.crashes.push(sighting(trunk("master"), age)),
            ' ' => {}
            _ => {
                let greens = vec![PassingRun::new(sha(age.unsigned_abs()), days_ago(age))];
                let passed = run.to_digit(10).unwrap_or(1);
                stats.passes.push((
                    Day::of(days_ago(age)),
                    DailyPasses {
                        passed,
                        greens,
                        ..DailyPasses::default()
                    },
                ));
            }
        }
    }
    stats
}
