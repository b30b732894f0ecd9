//! Reads the two ways in which a job reports: as a check run, or as a commit status.

use alibi_signatures::redact;
use jiff::Timestamp;
use serde::Deserialize;

use super::payload::Parsed;
use crate::model::github::Conclusion;
use crate::model::{
    Branch, CheckId, Event, External, JobId, ReportedJobRun, RunId, Sha, Source, digest, job_name,
};

const ACTIONS_APP: &str = "github-actions";

#[derive(Deserialize)]
struct CheckRun {
    id: u64,
    name: String,
    head_sha: Sha,
    conclusion: Option<Conclusion>,
    started_at: Option<Timestamp>,
    completed_at: Option<Timestamp>,
    html_url: Option<String>,
    details_url: Option<String>,
    output: Option<Output>,
    check_suite: Option<Suite>,
    app: Option<App>,
}

#[derive(Deserialize)]
struct Output {
    title: Option<String>,
    summary: Option<String>,
    text: Option<String>,
}

#[derive(Deserialize)]
struct Suite {
    head_branch: Option<String>,
}

#[derive(Deserialize)]
struct App {
    slug: Option<String>,
}

pub fn check_run(body: &[u8]) -> Parsed {
    #[derive(Deserialize)]
    struct Payload {
        check_run: CheckRun,
    }

    let check = serde_json::from_slice::<Payload>(body)?.check_run;
    let is_from_actions = check
        .app
        .and_then(|app| app.slug)
        .is_some_and(|slug| slug == ACTIONS_APP);
    let actions_job = [&check.html_url, &check.details_url]
        .into_iter()
        .flatten()
        .find_map(|url| run_and_job(url));
    let (Some(passed), Some(completed_at)) = (
        check.conclusion.and_then(Conclusion::passed),
        check.completed_at,
    ) else {
        return Ok(None);
    };
    let texts = check
        .output
        .filter(|_| !passed)
        .map(|it| [it.title, it.summary, it.text]);
    let texts: Vec<_> = texts.into_iter().flatten().flatten().collect();
    let external = External {
        link: check.details_url.filter(|link| !link.is_empty()),
        output: redact(&texts.join("\n\n")).into_owned(),
        branches: Vec::new(),
        stated_branch: check.check_suite.and_then(|suite| suite.head_branch),
    };
    let (id, source) = match (is_from_actions, actions_job) {
        (true, Some((run, job))) => (format!("job {job}"), Source::Actions { run, job }),
        (true, None) => (
            format!("check {}", check.id),
            Source::MaybeActions {
                job: JobId(check.id),
                otherwise: external,
            },
        ),
        // An App may complete one check again with another result.
        (false, _) => (
            format!("check {} {}", check.id, completed_at.as_second()),
            Source::External(external),
        ),
    };
    let job = ReportedJobRun {
        id,
        name: job_name(&check.name),
        commit: check.head_sha,
        passed,
        started_at: check.started_at.unwrap_or(completed_at),
        completed_at,
        page: check.html_url,
        source,
    };
    Ok(Some(match check.conclusion {
        Some(Conclusion::Cancelled) => Event::JobCancelled {
            job,
            check: is_from_actions.then_some(CheckId(check.id)),
        },
        _ => Event::JobEnded(job),
    }))
}

pub fn status(body: &[u8]) -> Parsed {
    #[derive(Deserialize)]
    struct Payload {
        id: u64,
        sha: Sha,
        context: String,
        state: String,
        target_url: Option<String>,
        created_at: Timestamp,
        #[serde(default)]
        branches: Vec<Listed>,
    }
    #[derive(Deserialize)]
    struct Listed {
        name: String,
        commit: Tip,
    }
    #[derive(Deserialize)]
    struct Tip {
        sha: Option<String>,
    }

    let status: Payload = serde_json::from_slice(body)?;
    let name = job_name(&status.context);
    let passed = match status.state.as_str() {
        "success" => true,
        "failure" | "error" => false,
        "pending" => {
            return Ok(Some(Event::JobStarted {
                commit: status.sha,
                name,
                at: status.created_at,
            }));
        }
        _ => return Ok(None),
    };
    let branches = status.branches.into_iter().map(|listed| Branch {
        is_at_commit: listed.commit.sha.as_deref() == Some(status.sha.as_str()),
        name: listed.name,
    });
    let link = status.target_url.filter(|link| !link.is_empty());
    // One build may post its result several times, so its link names it better than the status's id.
    let build = link.clone().or((!passed).then(|| status.id.to_string()));
    let build = build.unwrap_or_default();
    Ok(Some(Event::JobEnded(ReportedJobRun {
        id: format!(
            "status {}",
            digest(format!("{} {name} {passed} {build}", status.sha))
        ),
        source: Source::External(External {
            link,
            branches: branches.collect(),
            ..External::default()
        }),
        name,
        commit: status.sha,
        passed,
        started_at: status.created_at,
        completed_at: status.created_at,
        page: None,
    })))
}

/// Reads `…/actions/runs/{run}/job/{job}`. The check's own id need not be the job's.
fn run_and_job(url: &str) -> Option<(RunId, JobId)> {
    let (_, ids) = url
        .split(['?', '#'])
        .next()?
        .rsplit_once("/actions/runs/")?;
    let (run, job) = ids.split_once("/job/")?;
    Some((RunId(run.parse().ok()?), JobId(job.parse().ok()?)))
}
