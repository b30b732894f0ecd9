//! Comments on issues and pull requests, and reactions to them.

use axum::http::StatusCode;
use jiff::Timestamp;
use serde_json::json;

use super::issues;
use crate::github::http::{Answer, Reply, Request, number};
use crate::github::{BOT, Comment, CommentId, Reaction, Repo, Thread};

const REACTIONS: [&str; 8] = [
    "+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes",
];

pub fn list(repo: &Repo, request: &Request, n: &str) -> Answer {
    let thread = issues::find(repo, request, n)?;
    let comments = thread.comments.iter().filter(|it| is_recent(request, it));
    Ok(request.page(comments.map(|comment| repo.comment_json(thread.number, comment))))
}

pub fn in_repo(repo: &Repo, request: &Request) -> Answer {
    let mut comments: Vec<_> = (repo.present_threads())
        .flat_map(|thread| thread.comments.iter().map(|it| (thread.number, it)))
        .filter(|(_, comment)| is_recent(request, comment))
        .collect();
    comments.sort_by_key(|(_, comment)| comment.id);
    if request.param("direction") == Some("desc") {
        comments.reverse();
    }
    comments.truncate(repo.list_limits.comments);
    let listed = (comments.into_iter()).map(|(number, it)| repo.comment_json(number, it));
    Ok(request.numbered_page(&listed.collect::<Vec<_>>()))
}

pub fn get(repo: &Repo, id: &str) -> Answer {
    let (thread, comment) = find(repo, id)?;
    Ok(Reply::ok(repo.comment_json(thread.number, comment)))
}

pub fn create(repo: &mut Repo, request: &Request, n: &str) -> Answer {
    let thread = issues::find(repo, request, n)?;
    if thread.locked {
        return Err(Reply::forbidden(
            "Unable to create comment because issue is locked.",
        ));
    }
    let id = repo.comment(thread.number, BOT, body(request)?);
    let reply = get(repo, &id.0.to_string())?;
    Ok(Reply {
        status: StatusCode::CREATED,
        ..reply
    })
}

pub fn edit(repo: &mut Repo, request: &Request, id: &str, misconduct: &mut Vec<String>) -> Answer {
    let (thread, comment) = find(repo, id)?;
    if comment.author != BOT {
        misconduct.push(format!(
            "a person's comment was edited in {}",
            thread.number
        ));
    }
    repo.edit_comment(comment.id, body(request)?);
    get(repo, id)
}

pub fn delete(repo: &mut Repo, id: &str, misconduct: &mut Vec<String>) -> Answer {
    let (thread, comment) = find(repo, id)?;
    if comment.author != BOT {
        misconduct.push(format!(
            "a person's comment was deleted in {}",
            thread.number
        ));
    }
    repo.delete_comment(comment.id);
    Ok(Reply::empty(StatusCode::NO_CONTENT))
}

/// A reaction that is already there is not added again.
pub fn react(repo: &mut Repo, request: &Request, id: &str) -> Answer {
    let content = (request.json["content"].as_str()).filter(|it| REACTIONS.contains(it));
    let content = content.ok_or_else(|| Reply::invalid("no such reaction"))?;
    let (thread, comment) = find(repo, id)?;
    if thread.locked {
        return Err(Reply::forbidden("Issue is locked"));
    }
    if let Some(known) = comment.reactions.iter().find(|it| it.content == content) {
        return Ok(Reply::ok(json!({"id": known.id, "content": content})));
    }
    let id = repo.site.next_id();
    repo.comment_mut(comment.id).reactions.push(Reaction {
        id,
        content: content.into(),
    });
    Ok(Reply::created(json!({"id": id, "content": content})))
}

fn find<'a>(repo: &'a Repo, id: &str) -> Result<(&'a Thread, &'a Comment), Reply> {
    (repo.find_comment(CommentId(number(id)?))).ok_or_else(Reply::not_found)
}

fn body(request: &Request) -> Result<&str, Reply> {
    let body = issues::body(request)?.filter(|body| !body.trim().is_empty());
    body.ok_or_else(|| Reply::invalid("body can't be blank"))
}

fn is_recent(request: &Request, comment: &Comment) -> bool {
    let since: Option<Timestamp> = request.param("since").and_then(|it| it.parse().ok());
    Some(comment.updated_at) >= since
}
