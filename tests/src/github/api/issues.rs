//! Issues, with their labels and assignees.

use jiff::Timestamp;
use serde_json::json;

use crate::github::http::{Answer, Reply, Request, number};
use crate::github::{BOT, CloseReason, Closer, Closing, Fate, Number, Repo, Thread};

const MAX_TITLE: usize = 256;
const MAX_BODY: usize = 65_536;
const MAX_LABEL: usize = 50;

/// Includes pull requests, as on GitHub.
pub fn list(repo: &Repo, request: &Request) -> Answer {
    let since: Option<Timestamp> = request.param("since").and_then(|it| it.parse().ok());
    let threads = repo.present_threads().filter(|thread| {
        (repo.has_issues || thread.pull.is_some())
            && Some(thread.updated_at) >= since
            && (request.param("creator")).is_none_or(|login| login == thread.author)
    });
    let threads = select(request, threads);
    Ok(request.page(threads.into_iter().map(|thread| repo.issue_json(thread))))
}

/// Applies a listing's `state`, `sort` and `direction`.
pub fn select<'a>(request: &Request, threads: impl Iterator<Item = &'a Thread>) -> Vec<&'a Thread> {
    let state = request.param("state").unwrap_or("open");
    let mut threads: Vec<_> = threads
        .filter(|thread| state == "all" || thread.is_open() == (state == "open"))
        .collect();
    if request.param("sort") == Some("updated") {
        threads.sort_by_key(|thread| thread.updated_at);
    }
    if request.param("direction") != Some("asc") {
        threads.reverse();
    }
    threads
}

pub fn get(repo: &Repo, request: &Request, n: &str) -> Answer {
    Ok(Reply::ok(repo.issue_json(find(repo, request, n)?)))
}

/// Only those of labelling and closing.
pub fn events(repo: &Repo, request: &Request, n: &str) -> Answer {
    let event = |(by, label): &(String, String)| json!({"event": "labeled", "actor": repo.site.user_json(by), "label": {"name": label}});
    let closed = |it: &Closing| {
        let reason = match it.reason {
            CloseReason::Completed => None,
            CloseReason::NotPlanned => Some("not_planned"),
            CloseReason::Duplicate(_) => Some("duplicate"),
        };
        json!({"event": "closed", "created_at": it.at, "state_reason": reason})
    };
    let issue = find(repo, request, n)?;
    let closings = issue.past_closings.iter().chain(&issue.closing);
    Ok(request.page((issue.labellings.iter().map(event)).chain(closings.map(closed))))
}

pub fn create(repo: &mut Repo, request: &Request) -> Answer {
    if !repo.has_issues {
        return Err(turned_off());
    }
    let title = text(request, "title", MAX_TITLE)?.filter(|title| !title.trim().is_empty());
    let title = title.ok_or_else(|| Reply::invalid("title can't be blank"))?;
    let body = body(request)?.unwrap_or_default();
    let labels = labels(request)?;
    let assignees = request.strings("assignees").unwrap_or_default();
    if !assignees.iter().all(|it| repo.roles.contains_key(*it)) {
        return Err(Reply::invalid("an assignee is invalid"));
    }
    let number = repo.open_issue_with(BOT, title, body, |issue| {
        issue.labels.extend(labels.into_iter().map(String::from));
        (issue.assignees).extend(assignees.into_iter().map(String::from));
    });
    Ok(Reply::created(repo.issue_json(repo.thread(number))))
}

pub fn update(repo: &mut Repo, request: &Request, n: &str, misconduct: &mut Vec<String>) -> Answer {
    let issue = find(repo, request, n)?.clone();
    let title = text(request, "title", MAX_TITLE)?.filter(|title| *title != issue.title);
    let body = body(request)?.filter(|body| *body != issue.body);
    if title.is_some() || body.is_some() {
        if issue.author != BOT {
            misconduct.push(format!("a person's text was edited in {}", issue.number));
        }
        repo.edit(issue.number, BOT, title, body);
    }
    if request.json.get("labels").is_some() {
        misconduct.push(format!("the labels of {} were replaced", issue.number));
    }
    match request.json["state"].as_str() {
        Some("closed") if issue.is_open() => {
            repo.close(issue.number, BOT, close_reason(repo, request), Closer::Hand);
        }
        Some("open") if !issue.is_open() => repo.reopen(issue.number, BOT),
        _ => {}
    }
    Ok(Reply::ok(repo.issue_json(repo.thread(issue.number))))
}

pub fn add_labels(repo: &mut Repo, request: &Request, n: &str) -> Answer {
    let number = find(repo, request, n)?.number;
    for label in labels(request)? {
        repo.label(number, BOT, label);
    }
    Ok(Reply::ok(repo.labels_json(repo.thread(number))))
}

pub fn remove_label(repo: &mut Repo, request: &Request, n: &str, label: &str) -> Answer {
    let issue = find(repo, request, n)?;
    let number = issue.number;
    if !issue.labels.contains(label) {
        return Err(Reply::not_found());
    }
    repo.unlabel(number, BOT, label);
    Ok(Reply::ok(repo.labels_json(repo.thread(number))))
}

/// Unlike a create, this passes over people who can't be assigned.
pub fn add_assignees(repo: &mut Repo, request: &Request, n: &str) -> Answer {
    let number = find(repo, request, n)?.number;
    for login in request.strings("assignees").unwrap_or_default() {
        if repo.roles.contains_key(login) {
            repo.assign(number, BOT, login);
        }
    }
    Ok(Reply::created(repo.issue_json(repo.thread(number))))
}

/// The issue or pull request with that number, or what GitHub says in its place.
pub fn find<'a>(repo: &'a Repo, request: &Request, n: &str) -> Result<&'a Thread, Reply> {
    let thread = (repo.threads.get(&Number(number(n)?))).ok_or_else(Reply::not_found)?;
    match thread.fate {
        Fate::Present if thread.pull.is_none() && !repo.has_issues => Err(turned_off()),
        Fate::Present => Ok(thread),
        Fate::Deleted => Err(Reply::gone("This issue was deleted")),
        Fate::Transferred { repo: to, number } => {
            let (_, rest) = (request.url.split_once(&format!("/issues/{n}"))).unwrap_or_default();
            let host = &repo.site.hosts.github;
            let url = format!("{host}/repositories/{}/issues/{}{rest}", to.0, number.0);
            Err(super::moved(request, &url))
        }
    }
}

pub fn body(request: &Request) -> Result<Option<&str>, Reply> {
    text(request, "body", MAX_BODY)
}

fn text<'a>(request: &'a Request, field: &str, limit: usize) -> Result<Option<&'a str>, Reply> {
    match request.json[field].as_str() {
        Some(text) if text.chars().count() > limit => Err(too_long(field)),
        text => Ok(text),
    }
}

fn labels(request: &Request) -> Result<Vec<&str>, Reply> {
    let labels = request.strings("labels").unwrap_or_default();
    if labels.iter().any(|it| it.chars().count() > MAX_LABEL) {
        return Err(too_long("a label"));
    }
    Ok(labels)
}

fn close_reason(repo: &Repo, request: &Request) -> CloseReason {
    match request.json["state_reason"].as_str() {
        Some("not_planned") => CloseReason::NotPlanned,
        Some("duplicate") => {
            let id = request.json["duplicate_issue_id"].as_u64();
            let original = repo.threads.values().find(|it| Some(it.id) == id);
            CloseReason::Duplicate(original.map(|issue| issue.number))
        }
        _ => CloseReason::Completed,
    }
}

fn too_long(what: &str) -> Reply {
    Reply::invalid(&format!("{what} is too long"))
}

fn turned_off() -> Reply {
    Reply::gone("Issues are disabled for this repo")
}
