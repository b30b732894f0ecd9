//! The hosts that serve logs and artifacts: GitHub's blob storage and a Jenkins.

use axum::http::{StatusCode, header};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;
use serde_json::json;

use super::http::{Answer, Reply, Request, number};
use super::{Checkout, Job, Log, Outcome, Run, World};

pub const JENKINS_USER: &str = "alibi";
pub const JENKINS_TOKEN: &str = "stand-in-jenkins-token";

pub(super) fn blob(world: &mut World, request: &Request) -> Answer {
    if request.headers.contains_key(header::AUTHORIZATION) {
        (world.misconduct).push("credentials were sent to the log host".into());
        return Err(storage_error(StatusCode::FORBIDDEN, "AuthenticationFailed"));
    }
    if let ["artifacts", id] = request.path()[..] {
        let id = number(id)?;
        let found = world.repos.values().find_map(|repo| repo.find_artifact(id));
        let upload = &found.ok_or_else(Reply::not_found)?.upload;
        return Ok(Reply::new(
            StatusCode::OK,
            upload.content_type,
            upload.bytes.clone(),
        ));
    }
    let ["blobs", id] = request.path()[..] else {
        return Err(Reply::unknown_route());
    };
    let id = number(id)?;
    let found = (world.repos.values()).find_map(|repo| repo.find_job(|job| job.id == id));
    let (run, _, job) = found.ok_or_else(Reply::not_found)?;
    let log = match &job.outcome {
        Some(Outcome::Passed) => dress(run, job, b"[  PASSED  ] 212 tests.\n"),
        Some(Outcome::Failed(Log::Printed(output)) | Outcome::TimedOut(Log::Printed(output))) => {
            dress(run, job, output)
        }
        Some(Outcome::PassedWith(output) | Outcome::Stopped(output, _)) => dress(run, job, output),
        Some(Outcome::Failed(Log::Verbatim(log))) => log.clone(),
        _ => return Err(storage_error(StatusCode::NOT_FOUND, "BlobNotFound")),
    };
    Ok(Reply::new(StatusCode::OK, "text/plain", log))
}

pub(super) fn jenkins(world: &World, request: &Request) -> Answer {
    let login = STANDARD.encode(format!("{JENKINS_USER}:{JENKINS_TOKEN}"));
    if request.header(header::AUTHORIZATION) != Some(&format!("Basic {login}")) {
        return Err(Reply::empty(StatusCode::FORBIDDEN));
    }
    if request.uri.path() == "/api/json" {
        return Ok(Reply::ok(json!({"mode": "NORMAL"})));
    }
    let console_of = |page| world.jenkins.get(request.uri.path().strip_suffix(page)?);
    if console_of("api/json").is_some() {
        return Ok(Reply::ok(json!({"building": false, "result": "FAILURE"})));
    }
    let output = console_of("consoleText").ok_or(Reply::empty(StatusCode::NOT_FOUND))?;
    let mut console = String::from("Started by an SCM change\n[Pipeline] sh\n");
    for line in output.lines() {
        console += &format!("[2026-03-02T09:30:00.000Z] {line}\n");
    }
    console += "[Pipeline] End of Pipeline\nFinished: FAILURE\n";
    Ok(Reply::new(StatusCode::OK, "text/plain", console))
}

/// Surrounds a step's output with what the Actions runner writes.
fn dress(run: &Run, job: &Job, output: &[u8]) -> Bytes {
    let left_over = run.left_over.as_ref().map(|it| head_of(it).1);
    let (tested, announcement) = head_of(&run.checkout);
    // A runner that keeps its workspace first resets it. A branch's checkout says nothing itself.
    let announcement = run.checkout.merged_with.as_ref().map(|_| announcement);
    let heads = String::from_iter(left_over.into_iter().chain(announcement));
    let checkout = format!("{heads}[command]/usr/bin/git log -1 --format=%H\n{tested}");
    let before = format!(
        "Current runner version: '2.330.0'\n{checkout}\n\
         ##[group]Run ./ci/test.sh\n\x1b[36;1m./ci/test.sh\x1b[0m\nshell: /usr/bin/bash -e {{0}}\n\
         ##[endgroup]\n"
    );
    let after = match job.has_failed() {
        true => "##[error]Process completed with exit code 1.\n",
        false => "",
    };
    let stamp = (job.started_at.strftime("%Y-%m-%dT%H:%M:%S.0000000Z ")).to_string();
    let mut log = Vec::from("\u{feff}");
    let text = [
        before.as_bytes(),
        output,
        after.as_bytes(),
        job.upload_lines.as_bytes(),
    ]
    .concat();
    for line in text.split_inclusive(|&byte| byte == b'\n') {
        log.extend_from_slice(stamp.as_bytes());
        log.extend_from_slice(line);
    }
    log.into()
}

/// The hash of the tested commit, and the line in which Git announces it.
fn head_of(
    Checkout {
        commit,
        merged_with,
    }: &Checkout,
) -> (String, String) {
    let (hash, title) = match merged_with {
        Some(base) => {
            let hash = format!("{}{}", &base.short()[..4], &commit.to_string()[..36]);
            (hash, format!("Merge {commit} into {base}"))
        }
        None => (commit.to_string(), "A change".to_owned()),
    };
    let line = format!("HEAD is now at {} {title}\n", &hash[..7]);
    (hash, line)
}

fn storage_error(status: StatusCode, code: &str) -> Reply {
    let body = format!("<Error><Code>{code}</Code></Error>");
    Reply::new(status, "application/xml", body)
}
