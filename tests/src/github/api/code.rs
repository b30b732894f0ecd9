//! Files, branches, commits, and who may change them.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use jiff::Timestamp;
use serde_json::json;

use crate::github::http::{Answer, Reply, Request};
use crate::github::{Repo, Role, Sha, TRUNK};

pub fn permission(repo: &Repo, login: &str) -> Answer {
    let (permission, role) = match repo.roles.get(login) {
        Some(Role::Admin) => ("admin", "admin"),
        Some(Role::Maintain) => ("write", "maintain"),
        Some(Role::Write) => ("write", "write"),
        Some(Role::Triage) => ("read", "triage"),
        None if repo.private => ("none", ""),
        Some(Role::Read) | None => ("read", "read"),
    };
    let user = repo.site.user_json(login);
    Ok(Reply::ok(
        json!({"permission": permission, "role_name": role, "user": user}),
    ))
}

pub fn contents(repo: &Repo, request: &Request, path: &str) -> Answer {
    let head = resolve(repo, request.param("ref").unwrap_or(TRUNK))?;
    let Some(text) = repo.git.read(head, path) else {
        return folder(repo, head, path);
    };
    let lines = text.as_bytes().chunks(45);
    let content: String = lines.map(|line| STANDARD.encode(line) + "\n").collect();
    Ok(Reply::ok(json!({
        "type": "file",
        "path": path,
        "size": text.len(),
        "encoding": "base64",
        "content": content,
    })))
}

fn folder(repo: &Repo, head: &Sha, path: &str) -> Answer {
    let paths = repo.git.paths(head).into_iter();
    let inside = paths.filter_map(|it| match path {
        "" => Some(it),
        _ => it.strip_prefix(path)?.strip_prefix('/'),
    });
    let entries = BTreeMap::from_iter(inside.map(|it| match it.split_once('/') {
        Some((name, _)) => (name, "dir"),
        None => (it, "file"),
    }));
    if entries.is_empty() && !path.is_empty() {
        return Err(Reply::not_found());
    }
    let entries = entries
        .iter()
        .map(|(name, kind)| json!({"name": name, "type": kind}));
    Ok(Reply::ok(Vec::from_iter(entries)))
}

/// As with `recursive=1`, but without the folders.
pub fn tree(repo: &Repo, name: &str) -> Answer {
    let head = resolve(repo, name)?;
    let paths = repo.git.paths(head).into_iter();
    let tree = Vec::from_iter(paths.map(|path| json!({"path": path, "type": "blob"})));
    Ok(Reply::ok(
        json!({"sha": head, "tree": tree, "truncated": false}),
    ))
}

pub fn branch(repo: &Repo, name: &str) -> Answer {
    let tip = repo.git.branches.get(name).ok_or_else(Reply::not_found)?;
    Ok(Reply::ok(json!({
        "ref": format!("refs/heads/{name}"),
        "object": {"type": "commit", "sha": tip},
    })))
}

pub fn branches(repo: &Repo, request: &Request) -> Answer {
    let branches = repo.git.branches.iter();
    Ok(request.page(branches.map(|(name, tip)| json!({"name": name, "commit": {"sha": tip}}))))
}

pub fn compare(repo: &Repo, range: &str) -> Answer {
    let (base, head) = range.split_once("...").ok_or_else(Reply::not_found)?;
    let (base, head) = (resolve(repo, base)?, resolve(repo, head)?);
    Ok(Reply::ok(repo.comparison_json(base, head)))
}

/// Newest first.
pub fn commits(repo: &Repo, request: &Request) -> Answer {
    let head = resolve(repo, request.param("sha").unwrap_or(TRUNK))?;
    let time = |name| request.param(name).and_then(|it| it.parse().ok());
    let span = time("since").unwrap_or(Timestamp::MIN)..=time("until").unwrap_or(Timestamp::MAX);
    let commits = (repo.git.history(head).into_iter().rev()).filter(|it| span.contains(&it.time));
    Ok(request.page(commits.map(|commit| repo.commit_json(commit))))
}

pub fn commit(repo: &Repo, name: &str) -> Answer {
    let sha = (repo.git.resolve(name)).ok_or_else(|| Reply::invalid("No commit found for SHA"))?;
    let commit = repo.git.get(sha);
    let mut shown = repo.commit_json(commit);
    shown["files"] = repo
        .files_json(commit.parents.first().unwrap_or(sha), sha)
        .into();
    Ok(Reply::ok(shown))
}

pub fn resolve<'a>(repo: &'a Repo, name: &str) -> Result<&'a Sha, Reply> {
    repo.git.resolve(name).ok_or_else(Reply::not_found)
}
