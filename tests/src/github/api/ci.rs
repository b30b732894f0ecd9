//! Actions, check runs and statuses.

use std::collections::BTreeMap;

use axum::http::StatusCode;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::code;
use crate::github::http::{Answer, Reply, Request, number};
use crate::github::{Attempt, Check, Job, Log, Outcome, Repo, Run, RunId, Stop};

/// Newest first.
pub fn runs(repo: &Repo, request: &Request) -> Answer {
    let allows = |name, value: &str| request.param(name).is_none_or(|wanted| wanted == value);
    let runs = repo.runs.values().rev().filter(|run| {
        let has_status = match run.latest().conclusion() {
            Some(conclusion) => allows("status", conclusion) || allows("status", "completed"),
            None => allows("status", "in_progress"),
        };
        has_status
            && allows("branch", &run.branch)
            && allows("event", run.event())
            && allows("head_sha", run.head.as_str())
            && (request.param("created")).is_none_or(|span| is_within(run.created_at(), span))
    });
    let runs = runs.map(|run| repo.run_json(run, run.latest()));
    Ok(request.page_under("workflow_runs", runs.collect()))
}

pub fn run(repo: &Repo, id: &str, attempt: Option<&str>) -> Answer {
    let run = find_run(repo, id)?;
    Ok(Reply::ok(repo.run_json(run, find_attempt(run, attempt)?)))
}

pub fn jobs(repo: &Repo, request: &Request, id: &str, attempt: Option<&str>) -> Answer {
    let run = find_run(repo, id)?;
    let attempts = match request.param("filter") {
        Some("all") => &run.attempts[..],
        _ => std::slice::from_ref(find_attempt(run, attempt)?),
    };
    let jobs = (attempts.iter())
        .flat_map(|attempt| (attempt.jobs.iter()).map(|job| repo.job_json(run, attempt, job)));
    let jobs: Vec<_> = jobs.collect();
    if jobs.len().min(request.page_size()) > repo.list_limits.jobs_a_page {
        return Err(Reply::error(StatusCode::BAD_GATEWAY, "Server Error"));
    }
    Ok(request.page_under("jobs", jobs))
}

pub fn job(repo: &Repo, id: &str) -> Answer {
    let (run, attempt, job) = find_job(repo, id)?;
    Ok(Reply::ok(repo.job_json(run, attempt, job)))
}

pub fn log(repo: &Repo, id: &str) -> Answer {
    let (_, _, job) = find_job(repo, id)?;
    if let Some(Outcome::Failed(Log::Expired)) = job.outcome {
        return Err(Reply::gone("Server Error"));
    }
    let blob = format!("{}/blobs/{}?sig=presigned", repo.site.hosts.blobs, job.id);
    Ok(Reply::redirect(StatusCode::FOUND, blob))
}

pub fn rerun_job(repo: &mut Repo, id: &str) -> Answer {
    let (run, attempt, job) = find_job(repo, id)?;
    if attempt.number != run.attempts.len() {
        return Err(Reply::forbidden(
            "Only jobs from the current attempt can be re-run",
        ));
    }
    let id = job.id;
    rerun(repo, run.id, |job| job.id == id)
}

pub fn rerun_failed(repo: &mut Repo, id: &str) -> Answer {
    rerun(repo, find_run(repo, id)?.id, Job::has_failed)
}

pub fn check(repo: &Repo, id: &str) -> Answer {
    let id = number(id)?;
    let of_job = (repo.find_job(|job| job.check_id == id))
        .map(|(run, _, job)| repo.job_check_json(run, job));
    let of_app = (repo.checks.iter().find(|check| check.id == id)).map(|it| repo.check_json(it));
    (of_job.or(of_app).map(Reply::ok)).ok_or_else(Reply::not_found)
}

pub fn annotations(repo: &Repo, request: &Request, id: &str) -> Answer {
    let id = number(id)?;
    let (_, _, job) = (repo.find_job(|job| job.check_id == id)).ok_or_else(Reply::not_found)?;
    let message = match job.outcome {
        Some(Outcome::Stopped(_, Stop::Timeout)) => {
            "The job has exceeded the maximum execution time of 1h0m0s"
        }
        Some(Outcome::Stopped(_, Stop::Matrix)) => "The strategy configuration was canceled",
        Some(Outcome::Stopped(_, Stop::Superseded)) => {
            "Canceling since a higher priority request exists"
        }
        _ => return Ok(request.page(Vec::new())),
    };
    Ok(request.page(vec![
        json!({"annotation_level": "failure", "message": message}),
    ]))
}

pub fn checks(repo: &Repo, request: &Request, sha: &str) -> Answer {
    let sha = code::resolve(repo, sha)?;
    let of_jobs = (repo.runs.values().filter(|run| run.head == *sha))
        .flat_map(|run| (run.latest().jobs.iter()).map(|job| repo.job_check_json(run, job)));
    let of_apps = (repo.checks.iter().filter(|it| it.head == *sha)).map(|it| repo.check_json(it));
    let name = request.param("check_name");
    let checks = (of_jobs.chain(of_apps)).filter(|it| name.is_none_or(|name| it["name"] == name));
    Ok(request.page_under("check_runs", checks.collect()))
}

pub fn create_check(repo: &mut Repo, request: &Request) -> Answer {
    let text = |name| request.json[name].as_str().unwrap_or_default();
    if text("conclusion") != "failure" {
        return Err(Reply::invalid("Alibi never turns a check green"));
    }
    let check = Check {
        id: repo.site.next_id(),
        name: text("name").into(),
        head: code::resolve(repo, text("head_sha"))?.clone(),
        branch: None,
        details_url: repo.html_url(),
        output: request.json["output"].clone(),
        is_by_bot: true,
        at: repo.site.now(),
    };
    let reply = Reply::created(repo.check_json(&check));
    repo.add_check(check);
    Ok(reply)
}

/// The latest status of each context.
pub fn combined_status(repo: &Repo, request: &Request, sha: &str) -> Answer {
    let sha = code::resolve(repo, sha)?;
    let latest: BTreeMap<_, Value> = (repo.statuses.iter().filter(|it| it.sha == *sha))
        .map(|status| (&status.context, repo.status_json(status)))
        .collect();
    Ok(request.page_under("statuses", latest.into_values().collect()))
}

fn rerun(repo: &mut Repo, id: RunId, chosen: impl Fn(&Job) -> bool) -> Answer {
    let latest = repo.runs[&id].latest();
    if latest.conclusion().is_none() {
        return Err(Reply::forbidden(
            "The workflow run containing this job is already running",
        ));
    }
    if !latest.jobs.iter().any(&chosen) {
        return Err(Reply::forbidden("This workflow run cannot be retried"));
    }
    repo.rerun(id, chosen);
    Ok(Reply::created(json!({})))
}

fn find_run<'a>(repo: &'a Repo, id: &str) -> Result<&'a Run, Reply> {
    (repo.runs.get(&RunId(number(id)?))).ok_or_else(Reply::not_found)
}

fn find_attempt<'a>(run: &'a Run, wanted: Option<&str>) -> Result<&'a Attempt, Reply> {
    let Some(wanted) = wanted else {
        return Ok(run.latest());
    };
    let mut attempts = run.attempts.iter();
    (attempts.find(|attempt| attempt.number.to_string() == wanted)).ok_or_else(Reply::not_found)
}

fn find_job<'a>(repo: &'a Repo, id: &str) -> Result<(&'a Run, &'a Attempt, &'a Job), Reply> {
    let id = number(id)?;
    (repo.find_job(|job| job.id == id)).ok_or_else(Reply::not_found)
}

/// Understands `>=start` and `start..end`, with dates or times in UTC, which sort as text.
fn is_within(time: Timestamp, span: &str) -> bool {
    let time = time.to_string();
    let (start, end) = span.split_once("..").unwrap_or((span, "9999"));
    time.as_str() >= start.trim_start_matches(['>', '='])
        && (time.as_str() <= end || time.starts_with(end))
}
