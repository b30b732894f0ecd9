//! The REST and GraphQL APIs: which call goes where, and who may make it.

mod app;
mod artifacts;
mod ci;
mod code;
mod comments;
mod graphql;
mod issues;
mod pulls;

use axum::http::{Method, StatusCode};

use super::http::{Answer, Reply, Request, number};
use super::{Caller, Repo, RepoId, World};

pub(super) fn answer(world: &mut World, request: &Request, caller: Caller) -> Answer {
    match (request.method.as_str(), &request.path()[..]) {
        (_, ["repositories", id, path @ ..]) => {
            in_repo(world, request, caller, RepoId(number(id)?), path)
        }
        (_, ["repos", owner, name, path @ ..]) => {
            let id = resolve(world, request, &format!("{owner}/{name}"))?;
            in_repo(world, request, caller, id, path)
        }
        (method, ["app", path @ ..]) if caller == Caller::App => {
            as_app(world, request, method, path)
        }
        (_, ["app", ..]) => Err(Reply::error(StatusCode::UNAUTHORIZED, "Bad credentials")),
        ("POST", ["app-manifests", code, "conversions"]) => app::convert_manifest(world, code),
        ("GET", ["installation", "repositories"]) => app::repositories(world, request, caller),
        ("GET", ["rate_limit"]) => app::rate_limit(world, caller),
        ("POST", ["graphql"]) => graphql::closed_event(world, request, caller),
        _ => Err(Reply::unknown_route()),
    }
}

fn as_app(world: &mut World, request: &Request, method: &str, path: &[&str]) -> Answer {
    match (method, path) {
        ("GET", []) => Ok(Reply::ok(world.app_json())),
        ("GET", ["installations"]) => app::installations(world, request),
        ("POST", ["installations", id, "access_tokens"]) => app::new_token(world, id),
        ("GET", ["hook", "config"]) => app::hook_config(world),
        ("GET", ["hook", "deliveries"]) => app::deliveries(world, request),
        ("GET", ["hook", "deliveries", id]) => app::delivery(world, id),
        ("POST", ["hook", "deliveries", id, "attempts"]) => app::redeliver(world, id),
        _ => Err(Reply::unknown_route()),
    }
}

fn in_repo(
    world: &mut World,
    request: &Request,
    caller: Caller,
    id: RepoId,
    path: &[&str],
) -> Answer {
    let repo = world
        .repos
        .get_mut(&id)
        .filter(|repo| can_see(caller, repo));
    let repo = repo.ok_or_else(Reply::not_found)?;
    if !may(&world.app, caller, repo, request, path) {
        return Err(Reply::forbidden("Resource not accessible by integration"));
    }
    let misconduct = &mut world.misconduct;
    let answer = route(repo, request, path, misconduct);
    if let Err(refusal) = &answer
        && refusal.status == StatusCode::UNPROCESSABLE_ENTITY
        && request.method != Method::GET
    {
        let reason = String::from_utf8_lossy(&refusal.body);
        misconduct.push(format!("an invalid write to {}: {reason}", request.uri));
    }
    answer
}

fn route(repo: &mut Repo, call: &Request, path: &[&str], misconduct: &mut Vec<String>) -> Answer {
    match (call.method.as_str(), path) {
        ("GET", []) => Ok(Reply::ok(repo.json())),
        ("GET", ["collaborators", login, "permission"]) => code::permission(repo, login),
        ("GET", ["contents", file @ ..]) => code::contents(repo, call, &file.join("/")),
        ("GET", ["git", "ref", "heads", name @ ..]) => code::branch(repo, &name.join("/")),
        ("GET", ["git", "trees", name]) => code::tree(repo, name),
        ("GET", ["branches"]) => code::branches(repo, call),
        ("GET", ["compare", range @ ..]) => code::compare(repo, &range.join("/")),
        ("GET", ["commits"]) => code::commits(repo, call),
        ("GET", ["commits", sha, "pulls"]) => pulls::of_commit(repo, call, sha),
        ("GET", ["commits", sha, "check-runs"]) => ci::checks(repo, call, sha),
        ("GET", ["commits", sha, "status"]) => ci::combined_status(repo, call, sha),
        ("GET", ["commits", name]) => code::commit(repo, name),

        ("GET", ["issues", "comments"]) => comments::in_repo(repo, call),
        ("GET", ["issues", "comments", id]) => comments::get(repo, id),
        ("PATCH", ["issues", "comments", id]) => comments::edit(repo, call, id, misconduct),
        ("DELETE", ["issues", "comments", id]) => comments::delete(repo, id, misconduct),
        ("POST", ["issues", "comments", id, "reactions"]) => comments::react(repo, call, id),
        ("GET", ["issues", n, "comments"]) => comments::list(repo, call, n),
        ("POST", ["issues", n, "comments"]) => comments::create(repo, call, n),

        ("GET", ["issues"]) => issues::list(repo, call),
        ("POST", ["issues"]) => issues::create(repo, call),
        ("GET", ["issues", n]) => issues::get(repo, call, n),
        ("GET", ["issues", n, "events"]) => issues::events(repo, call, n),
        ("PATCH", ["issues", n]) => issues::update(repo, call, n, misconduct),
        ("POST", ["issues", n, "labels"]) => issues::add_labels(repo, call, n),
        ("DELETE", ["issues", n, "labels", name]) => issues::remove_label(repo, call, n, name),
        ("POST", ["issues", n, "assignees"]) => issues::add_assignees(repo, call, n),

        ("GET", ["pulls"]) => pulls::list(repo, call),
        ("GET", ["pulls", n]) => pulls::get(repo, n),
        ("GET", ["pulls", n, "commits"]) => pulls::commits(repo, call, n),
        ("GET", ["pulls", n, "files"]) => pulls::files(repo, call, n),

        ("POST", ["check-runs"]) => ci::create_check(repo, call),
        ("GET", ["check-runs", id, "annotations"]) => ci::annotations(repo, call, id),
        ("GET", ["check-runs", id]) => ci::check(repo, id),
        ("GET", ["actions", "runs"] | ["actions", "workflows", _, "runs"]) => ci::runs(repo, call),
        ("GET", ["actions", "runs", id]) => ci::run(repo, id, None),
        ("GET", ["actions", "runs", id, "attempts", n]) => ci::run(repo, id, Some(n)),
        ("GET", ["actions", "runs", id, "jobs"]) => ci::jobs(repo, call, id, None),
        ("GET", ["actions", "runs", id, "attempts", n, "jobs"]) => {
            ci::jobs(repo, call, id, Some(n))
        }
        ("GET", ["actions", "runs", id, "artifacts"]) => artifacts::list(repo, call, id),
        ("GET", ["actions", "artifacts", id, "zip"]) => artifacts::download(repo, id),
        ("GET", ["actions", "jobs", id]) => ci::job(repo, id),
        ("GET", ["actions", "jobs", id, "logs"]) => ci::log(repo, id),
        ("POST", ["actions", "jobs", id, "rerun"]) => ci::rerun_job(repo, id),
        ("POST", ["actions", "runs", id, "rerun-failed-jobs"]) => ci::rerun_failed(repo, id),
        _ => Err(Reply::unknown_route()),
    }
}

/// Finds a repository by its present name, and redirects a former one.
fn resolve(world: &World, request: &Request, name: &str) -> Result<RepoId, Reply> {
    if let Some(repo) = named(world, name) {
        return Ok(repo.id);
    }
    let mut repos = world.repos.values();
    let renamed = repos.find(|repo| repo.former_names.iter().any(|former| former == name));
    let renamed = renamed.ok_or_else(Reply::not_found)?;
    let (old, new) = (format!("/repos/{name}"), renamed.id.0);
    let uri = (request.uri.to_string()).replacen(&old, &format!("/repositories/{new}"), 1);
    Err(moved(request, &format!("{}{uri}", world.site.hosts.github)))
}

fn named<'a>(world: &'a World, name: &str) -> Option<&'a Repo> {
    (world.repos.values()).find(|repo| repo.full_name().eq_ignore_ascii_case(name))
}

fn moved(request: &Request, to: &str) -> Reply {
    match request.method {
        Method::GET => Reply::redirect(StatusCode::MOVED_PERMANENTLY, to),
        _ => Reply::redirect(StatusCode::TEMPORARY_REDIRECT, to),
    }
}

fn is_installed(caller: Caller, repo: &Repo) -> bool {
    repo.installation.map(Caller::Installation) == Some(caller)
}

fn can_see(caller: Caller, repo: &Repo) -> bool {
    !repo.private || caller == Caller::User || is_installed(caller, repo)
}

/// Holds the App to the permissions that it was registered with.
fn may(app: &super::App, caller: Caller, repo: &Repo, request: &Request, path: &[&str]) -> bool {
    let is_read = request.method == Method::GET;
    if !is_installed(caller, repo) {
        return is_read;
    }
    let permission = match path {
        ["actions", ..] => "actions",
        ["issues", ..] => "issues",
        ["pulls", ..] | ["commits", _, "pulls"] => "pull_requests",
        ["check-runs", ..] | ["commits", _, "check-runs"] => "checks",
        ["commits", _, "status"] => "statuses",
        [] | ["collaborators", ..] => return true,
        _ => "contents",
    };
    (app.permissions.get(permission)).is_some_and(|level| is_read || level == "write")
}
