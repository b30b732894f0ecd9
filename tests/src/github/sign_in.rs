//! Signing in through the App's client, and what a person's token may then read.

use std::collections::BTreeMap;

use aws_lc_rs::digest::{SHA256, digest};
use axum::http::{StatusCode, header};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde_json::{Value, json};
use url::Url;

use super::http::{Answer, Reply, Request, form, number};
use super::web::page;
use super::{InstallationId, InstallationState, Repo, Role, World};

pub const CLIENT_ID: &str = "Iv1.stand-in";
pub const CLIENT_SECRET: &str = "stand-in-client-secret";

#[derive(Default)]
pub struct SignIns {
    pub callback_urls: Vec<String>,
    /// Each person's login, by their token.
    pub tokens: BTreeMap<String, String>,
    /// What was asked for and by whom, by the code that redeems it.
    grants: BTreeMap<String, (BTreeMap<String, String>, String)>,
}

/// `None` for a path that has nothing to do with signing in.
pub(super) fn answer(world: &mut World, request: &Request) -> Option<Answer> {
    Some(match (request.method.as_str(), &request.path()[..]) {
        ("GET", ["login", "oauth", "authorize"]) => Ok(page(
            r#"<form method="post"><input name="login"><button>Authorize</button></form>"#,
        )),
        ("POST", ["login", "oauth", "authorize"]) => authorize(world, request),
        ("POST", ["login", "oauth", "access_token"]) => Ok(Reply::ok(exchange(world, request))),
        ("GET", ["user", path @ ..]) => as_person(world, request, path),
        _ => return None,
    })
}

/// Without a login, the person has declined.
fn authorize(world: &mut World, request: &Request) -> Answer {
    let registered = |uri: &&str| world.sign_ins.callback_urls.iter().any(|it| it == uri);
    let back = request.param("redirect_uri").filter(registered);
    let back = back.filter(|_| request.param("client_id") == Some(CLIENT_ID));
    let mut back = back
        .and_then(|it| Url::parse(it).ok())
        .ok_or_else(Reply::not_found)?;
    let outcome = match form(&request.body)
        .remove("login")
        .filter(|it| !it.is_empty())
    {
        Some(login) => {
            let code = format!("code{}", world.site.next_id());
            (world.sign_ins.grants).insert(code.clone(), (request.query.clone(), login));
            ("code", code)
        }
        None => ("error", "access_denied".to_owned()),
    };
    back.query_pairs_mut()
        .append_pair(outcome.0, &outcome.1)
        .extend_pairs(request.param("state").map(|state| ("state", state)));
    Ok(Reply::redirect(StatusCode::FOUND, back))
}

/// As on GitHub, a refusal has the status 200. Unlike there, PKCE is required.
fn exchange(world: &mut World, request: &Request) -> Value {
    let given = form(&request.body);
    let field = |name: &str| given.get(name).map_or("", String::as_str);
    if (field("client_id"), field("client_secret")) != (CLIENT_ID, CLIENT_SECRET) {
        return json!({"error": "incorrect_client_credentials"});
    }
    let challenge =
        BASE64_URL_SAFE_NO_PAD.encode(digest(&SHA256, field("code_verifier").as_bytes()));
    let expected = [
        ("code_challenge", challenge.as_str()),
        ("code_challenge_method", "S256"),
        ("redirect_uri", field("redirect_uri")),
    ];
    let fits = |asked: &BTreeMap<_, String>| {
        expected
            .iter()
            .all(|(name, value)| asked.get(*name).is_some_and(|it| it == value))
    };
    let grant = world.sign_ins.grants.remove(field("code"));
    let Some((_, login)) = grant.filter(|(asked, _)| fits(asked)) else {
        return json!({"error": "bad_verification_code"});
    };
    let token = format!("ghu_{:036}", world.site.next_id());
    world.sign_ins.tokens.insert(token.clone(), login);
    json!({"access_token": token, "token_type": "bearer", "expires_in": 28_800, "scope": ""})
}

fn as_person(world: &World, request: &Request, path: &[&str]) -> Answer {
    let token = (request.header(header::AUTHORIZATION)).and_then(|it| it.strip_prefix("Bearer "));
    let login = token.and_then(|it| world.sign_ins.tokens.get(it));
    let login = login.ok_or(Reply::error(StatusCode::UNAUTHORIZED, "Bad credentials"))?;
    let repos_in = |id: InstallationId| {
        let is_theirs =
            move |it: &&Repo| it.installation == Some(id) && it.roles.contains_key(login);
        world.repos.values().filter(is_theirs)
    };
    match path {
        [] => Ok(Reply::ok(world.site.user_json(login))),
        ["installations"] => {
            let theirs =
                (world.installations.values()).filter(|it| repos_in(it.id).next().is_some());
            Ok(request.page_under(
                "installations",
                theirs.map(|it| world.installation_json(it)).collect(),
            ))
        }
        ["installations", id, "repositories"] => {
            let id = InstallationId(number(id)?);
            if world.installations[&id].state == InstallationState::Suspended {
                return Err(Reply::forbidden("This installation has been suspended"));
            }
            let with_permissions = |repo: &Repo| {
                let mut json = repo.json();
                json["permissions"] =
                    json!({"pull": true, "push": repo.roles[login] >= Role::Write});
                json
            };
            Ok(request.page_under("repositories", repos_in(id).map(with_permissions).collect()))
        }
        _ => Err(Reply::unknown_route()),
    }
}
