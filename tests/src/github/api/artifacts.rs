//! The artifacts of Actions runs.

use axum::http::StatusCode;
use serde_json::json;

use crate::github::http::{Answer, Reply, Request, number};
use crate::github::{Repo, RunId};

/// Newest first. A record names its run, but neither a job nor an attempt.
pub fn list(repo: &Repo, request: &Request, run: &str) -> Answer {
    let run = (repo.runs.get(&RunId(number(run)?))).ok_or_else(Reply::not_found)?;
    let records = run.artifacts.iter().rev().map(|artifact| {
        json!({
            "id": artifact.id,
            "name": artifact.upload.name,
            "size_in_bytes": artifact.upload.size,
            "expired": artifact.upload.is_expired,
            "created_at": artifact.created_at,
            "workflow_run": {"id": run.id, "head_branch": run.branch, "head_sha": run.head},
        })
    });
    Ok(request.page_under("artifacts", records.collect()))
}

pub fn download(repo: &Repo, id: &str) -> Answer {
    let artifact = (repo.find_artifact(number(id)?)).ok_or_else(Reply::not_found)?;
    if artifact.upload.is_expired {
        return Err(Reply::gone("Artifact has expired"));
    }
    let blob = format!("{}/artifacts/{id}?sig=presigned", repo.site.hosts.blobs);
    Ok(Reply::redirect(StatusCode::FOUND, blob))
}
