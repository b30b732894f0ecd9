//! Gets a scanned job run ready for the ledger, and queues its recording.

use alibi_signatures::{Finding, Findings, Limit, Reproduction};

use super::repo_files;
use crate::clients::github::RepoClient;
use crate::jobs::app::App;
use crate::model::{Job, LogGap, LoggedCrash, RepoTarget, ScannedJobRun, Task};
use crate::rules;
use crate::store::queue::Attempt;

/// For all the logs of one job together.
const MAX_CRASHES: usize = 400;

/// Adds what one log held. `log` names it, if it is outside GitHub.
pub fn add_findings(app: &App, scanned: &mut ScannedJobRun, findings: Findings, log: Option<&str>) {
    for mut test in findings.failed_tests {
        app.ci.redact(&mut test);
        scanned.failed_tests.push(test);
    }
    for mut finding in findings.crashes {
        remove_ci_tokens(app, &mut finding);
        let log = log.map(str::to_owned);
        scanned.crashes.push(LoggedCrash {
            finding,
            log,
            is_clean: true,
        });
    }
    for test in rules::later_failures(&scanned.crashes) {
        if !scanned.failed_tests.contains(test) {
            scanned.failed_tests.push(test.clone());
        }
    }
    if scanned.crashes.len() > MAX_CRASHES || findings.limits_hit.contains(&Limit::Crashes) {
        scanned.crashes.truncate(MAX_CRASHES);
        scanned.gap = Some(LogGap::TooManyCrashes);
    }
}

/// The scanner does not know the tokens of the listed CI hosts.
fn remove_ci_tokens(app: &App, finding: &mut Finding) {
    let crash = &mut finding.crash;
    let quoted = [&mut crash.excerpt, &mut crash.message].into_iter();
    let quoted = quoted.chain(&mut crash.subject).chain(&mut crash.reason);
    let later = (finding.later_tests.iter_mut()).flat_map(|it| &mut it.failed_names);
    for text in quoted.chain(later) {
        app.ci.redact(text);
    }
    // A command with a hole in it would not run, so all of it goes.
    let text = serde_json::to_string(&finding.reproduction).unwrap_or_default();
    let mut redacted = text.clone();
    app.ci.redact(&mut redacted);
    if redacted != text {
        finding.reproduction = Reproduction::default();
    }
}

pub async fn hand_in(
    app: &App,
    attempt: &mut Attempt<Job>,
    github: &RepoClient,
    target: RepoTarget,
    mut scanned: ScannedJobRun,
) {
    // No verdict covers a test that only died the way that another did.
    let doubtful = (scanned.crashes.iter()).flat_map(|it| it.finding.doubtful_tests());
    scanned.failed_tests.extend(doubtful.cloned());
    repo_files::mark_own_frames(app, github, target.repo, &mut scanned).await;
    let task = Task::Record(Box::new(scanned));
    attempt.enqueue(Job::Repo { target, task });
}
