//! CircleCI: version 2 of its API lists a workflow's jobs, and version 1.1 has each step's output.

use serde::Deserialize;
use url::Url;

use super::host::Host;
use super::link::{below, is_number, is_uuid, not_a_build, segments};
use super::{LogError, LogRef, Result};
use crate::clients::outbound::escape;

pub const PROBE: &str = "v2/me";
const MOST_PAGES: usize = 20;

/// What a link shows.
#[derive(Debug, PartialEq)]
enum Target {
    Job(JobRef),
    Workflow(String),
}

#[derive(Debug, PartialEq)]
struct JobRef {
    /// Such as `gh/acme/widgets`.
    project: String,
    number: u64,
}

#[derive(Deserialize)]
struct WorkflowPage {
    items: Vec<WorkflowJob>,
    next_page_token: Option<String>,
}

#[derive(Deserialize)]
struct WorkflowJob {
    name: String,
    status: String,
    project_slug: String,
    /// An approval has none.
    job_number: Option<u64>,
}

#[derive(Deserialize)]
struct Job {
    lifecycle: String,
    #[serde(default)]
    steps: Vec<Step>,
}

#[derive(Deserialize)]
struct Step {
    actions: Vec<Action>,
}

/// A step on one of a job's parallel machines.
#[derive(Deserialize)]
struct Action {
    step: u32,
    index: u32,
    status: Option<String>,
    has_output: Option<bool>,
}

/// Links are on the listed host or on its `app.`, and name the project in several ways.
pub fn covers(host: &Host, link: &Url) -> bool {
    let mut root = host.listed.url.clone();
    root.set_path("/");
    let app = Url::parse(&root.as_str().replacen("://", "://app.", 1));
    let on_host = [Ok(root), app]
        .iter()
        .flatten()
        .any(|root| below(root, link).is_some());
    on_host && project_in(link).is_none_or(|project| is_listed(host, &project))
}

pub async fn logs(host: &Host, link: &Url) -> Result<Vec<LogRef>> {
    let workflow = match target(link).ok_or_else(not_a_build)? {
        Target::Job(job) => return Ok(vec![log(host, None, &job).await?]),
        Target::Workflow(id) => workflow_jobs(host, &id).await?,
    };
    if workflow
        .iter()
        .any(|job| matches!(&*job.status, "running" | "queued"))
    {
        return Err(LogError::NotYet);
    }
    let mut logs = Vec::new();
    for job in workflow.into_iter().filter(|job| is_failure(&job.status)) {
        if let Some(number) = job.job_number {
            let project = job.project_slug;
            logs.push(log(host, Some(job.name), &JobRef { project, number }).await?);
        }
    }
    Ok(logs)
}

/// The output of the job's failed steps.
async fn log(host: &Host, name: Option<String>, job: &JobRef) -> Result<LogRef> {
    if !is_listed(host, &job.project) {
        return Err(LogError::Refused("the project is not listed".into()));
    }
    let project = match job.project.strip_prefix("gh/") {
        Some(repository) => format!("github/{repository}"),
        None => job.project.clone(),
    };
    let path = format!("v1.1/project/{project}/{}", job.number);
    let details: Job = host.json(&path).await?;
    if matches!(&*details.lifecycle, "running" | "queued") {
        return Err(LogError::NotYet);
    }
    let parts = (details.steps.iter().flat_map(|step| &step.actions))
        .filter(|it| it.status.as_deref().is_some_and(is_failure) && it.has_output != Some(false))
        .map(|it| host.url(&format!("{path}/output/{}/{}?file=true", it.step, it.index)));
    Ok(host.log_ref(name, parts.collect::<Result<_>>()?))
}

async fn workflow_jobs(host: &Host, id: &str) -> Result<Vec<WorkflowJob>> {
    let (mut jobs, mut query) = (Vec::new(), String::new());
    for _ in 0..MOST_PAGES {
        let page: WorkflowPage = host.json(&format!("v2/workflow/{id}/job{query}")).await?;
        jobs.extend(page.items);
        match page.next_page_token {
            Some(token) => query = format!("?page-token={}", escape(&token)),
            None => return Ok(jobs),
        }
    }
    Err(LogError::Refused("the workflow has too many jobs".into()))
}

fn target(link: &Url) -> Option<Target> {
    let job = |number: &str| {
        let (project, number) = (project_in(link)?, number.parse().ok()?);
        Some(Target::Job(JobRef { project, number }))
    };
    match segments(link.path())[..] {
        ["pipelines", _, _, _, _, "workflows", _, "jobs", number, ..]
        | ["jobs", _, _, _, number, ..] => job(number),
        ["pipelines", _, _, _, _, "workflows", id, ..] | ["workflow" | "workflow-run", id, ..] => {
            is_uuid(id).then(|| Target::Workflow(id.to_owned()))
        }
        [_, _, _, number, ..] if is_number(number) => job(number),
        _ => None,
    }
}

fn project_in(link: &Url) -> Option<String> {
    match segments(link.path())[..] {
        ["workflow" | "workflow-run", ..] => None,
        ["pipelines" | "jobs", host, owner, name, ..] | [host, owner, name, ..] => {
            let host = if host == "github" { "gh" } else { host };
            Some(format!("{host}/{owner}/{name}"))
        }
        _ => None,
    }
}

fn is_listed(host: &Host, project: &str) -> bool {
    let listed = host.listed.url.path().to_lowercase();
    format!("/{project}/").to_lowercase().starts_with(&listed)
}

fn is_failure(status: &str) -> bool {
    matches!(status, "failed" | "timedout")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::clients::ci::tests::Service;

    const WORKFLOW: &str = "5034460f-c7c4-4c43-9457-de07e2029e7b";

    async fn circleci(project: &str) -> Service {
        let service = Service::start("circleci", "/gh/acme", "token = 'secret'").await;
        let jobs = json!([
            { "name": "hold", "status": "on_hold", "project_slug": project },
            { "name": "lint", "status": "success", "project_slug": project, "job_number": 6 },
            { "name": "test", "status": "failed", "project_slug": project, "job_number": 7 },
        ]);
        let steps = json!([
            { "actions": [{ "step": 101, "index": 0, "status": "success" }] },
            { "actions": [
                { "step": 102, "index": 0, "status": "failed" },
                { "step": 102, "index": 1, "status": "timedout" },
            ] },
        ]);
        let (server, job) = (&service.server, "GET /api/v1.1/project/github/acme/core/7");
        let page = json!({ "items": jobs, "next_page_token": null });
        server.json(&format!("GET /api/v2/workflow/{WORKFLOW}/job"), page);
        server.json(job, json!({ "lifecycle": "finished", "steps": steps }));
        server.answer(&format!("{job}/output/102/0"), || "Aborted");
        server.answer(&format!("{job}/output/102/1"), || "Killed");
        service
    }

    #[tokio::test]
    async fn every_form_of_link_leads_to_the_failed_steps() {
        let circleci = circleci("gh/acme/core").await;
        let pipeline = format!("/pipelines/github/acme/core/3/workflows/{WORKFLOW}");
        for link in [
            "/gh/acme/core/7?utm_source=github",
            &format!("{pipeline}/jobs/7"),
        ] {
            assert_eq!(circleci.read(link).await.unwrap(), ["Aborted\nKilled"]);
        }
        for link in [&pipeline, &format!("/workflow-run/{WORKFLOW}")] {
            assert_eq!(
                circleci.read(link).await.unwrap(),
                ["test: Aborted\nKilled"]
            );
        }
        circleci.assert_always_sent("circle-token", "secret");
    }

    #[tokio::test]
    async fn another_organisations_project_is_not_read() {
        let circleci = circleci("gh/acme-rival/core").await;
        for link in [
            "/gh/acme-rival/core/7",
            &format!("/workflow-run/{WORKFLOW}"),
        ] {
            assert!(matches!(
                circleci.read(link).await,
                Err(LogError::Refused(_))
            ));
        }
        assert_eq!(circleci.server.requests().len(), 1);
    }
}
