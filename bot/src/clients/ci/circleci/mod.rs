//! CircleCI: version 2 of its API lists a workflow's jobs, and version 1.1 links each step's output.

use serde::Deserialize;
use url::Url;

use super::host::Host;
use super::link::{below, is_number, is_uuid, not_a_build, segments};
use super::{LogError, LogRef, Part, Result, Sought};
use crate::clients::outbound::escape;

pub const PROBE: &str = "v2/me";
const MOST_PAGES: usize = 20;

/// What a link shows.
#[derive(Debug, PartialEq)]
enum Target {
    Job(JobRef),
    /// With the id of one of its jobs, if the link has that.
    Workflow(String, Option<String>),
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
    id: Option<String>,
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
    output_url: Option<String>,
    truncated: Option<bool>,
}

/// A piece of an action's output.
#[derive(Deserialize)]
struct Message {
    message: String,
    truncated: Option<bool>,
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

pub async fn logs(host: &Host, link: &Url, context: &str, sought: Sought) -> Result<Vec<LogRef>> {
    let (workflow, job_id) = match target(link).ok_or_else(not_a_build)? {
        Target::Job(job) => return Ok(vec![log(host, None, &job, sought).await?]),
        Target::Workflow(id, job_id) => (workflow_jobs(host, &id).await?, job_id),
    };
    if let Some(job) = single_job(&workflow, job_id.as_deref(), context)? {
        return Ok(vec![log(host, None, &job, sought).await?]);
    }
    if workflow.iter().any(|job| is_under_way(&job.status)) {
        return Err(LogError::NotYet);
    }
    let mut logs = Vec::new();
    for job in workflow.iter().filter(|job| is_sought(&job.status, sought)) {
        if let Some(numbered) = job.numbered() {
            logs.push(log(host, Some(job.name.clone()), &numbered, sought).await?);
        }
    }
    Ok(logs)
}

/// The text at an action's `output_url`, unless CircleCI has cut it short.
pub async fn whole_output(host: &Host, url: &Url) -> Result<Option<String>> {
    let messages: Vec<Message> = host.signed_json(url).await?;
    let is_whole = messages.iter().all(|it| it.truncated != Some(true));
    Ok(is_whole.then(|| messages.into_iter().map(|it| it.message).collect()))
}

/// The one job that a status is about, or none if it is about the whole workflow. A job that cannot
/// be found is an error, since another's crash must not explain its failure.
fn single_job(jobs: &[WorkflowJob], id: Option<&str>, context: &str) -> Result<Option<JobRef>> {
    let name = job_name_in(context);
    if id.is_none() && name.is_none() {
        return Ok(None);
    }
    let only = |fits: &dyn Fn(&WorkflowJob) -> bool| {
        let mut fitting = jobs.iter().filter(|job| fits(job));
        fitting.next().filter(|_| fitting.next().is_none())
    };
    let job = only(&|job| id.is_some() && job.id.as_deref() == id)
        .or_else(|| only(&|job| Some(job.name.as_str()) == name));
    job.and_then(WorkflowJob::numbered)
        .map(Some)
        .ok_or(LogError::Gone)
}

/// A job's status is called `ci/circleci: JOB`, and a workflow's check has the workflow's name.
fn job_name_in(context: &str) -> Option<&str> {
    let (_, name) = context.strip_prefix("ci/circleci")?.split_once(':')?;
    Some(name.trim())
}

/// The output of the job's `sought` steps.
async fn log(host: &Host, name: Option<String>, job: &JobRef, sought: Sought) -> Result<LogRef> {
    if !is_listed(host, &job.project) {
        return Err(LogError::Refused("the project is not listed".into()));
    }
    let project = match job.project.strip_prefix("gh/") {
        Some(repository) => format!("github/{repository}"),
        None => job.project.clone(),
    };
    let path = format!("v1.1/project/{project}/{}", job.number);
    let details: Job = host.json(&path).await?;
    if is_under_way(&details.lifecycle) {
        return Err(LogError::NotYet);
    }
    let parts = (details.steps.iter().flat_map(|step| &step.actions))
        .filter(|it| it.status.as_deref().is_some_and(|it| is_sought(it, sought)))
        .filter(|it| it.has_output != Some(false))
        .map(|it| it.part(host, &path));
    Ok(host.log_ref(name, parts.collect::<Result<Vec<_>>>()?))
}

impl WorkflowJob {
    fn numbered(&self) -> Option<JobRef> {
        let (project, number) = (self.project_slug.clone(), self.job_number?);
        Some(JobRef { project, number })
    }
}

impl Action {
    /// The file's URL is not documented, so it serves only where `output_url` falls short.
    fn part(&self, host: &Host, job_path: &str) -> Result<Part> {
        let Self { step, index, .. } = self;
        let url = host.url(&format!("{job_path}/output/{step}/{index}?file=true"))?;
        let output = (self.output_url.as_deref())
            .filter(|_| self.truncated != Some(true))
            .and_then(|output| Url::parse(output).ok());
        Ok(Part { url, output })
    }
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
        | ["jobs", _, _, _, number, ..]
            if is_number(number) =>
        {
            job(number)
        }
        ["pipelines", _, _, _, _, "workflows", id, ref rest @ ..]
        | ["workflow" | "workflow-run", id, ref rest @ ..] => {
            let job_id = match rest {
                ["job" | "jobs", job_id, ..] => Some(job_id.to_lowercase()),
                _ => None,
            };
            is_uuid(id).then(|| Target::Workflow(id.to_owned(), job_id))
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

fn is_under_way(status: &str) -> bool {
    matches!(status, "running" | "queued")
}

fn is_sought(status: &str, sought: Sought) -> bool {
    sought.includes(matches!(status, "failed" | "timedout"), status == "success")
}

#[cfg(test)]
mod tests;
