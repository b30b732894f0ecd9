//! The pages that a browser meets while making and installing an App from a manifest.

use axum::http::{StatusCode, header};
use serde_json::{Value, json};
use url::Url;

use super::http::{Answer, Reply, Request, form};
use super::{SLUG, World};

/// `None` for a path that isn't one of these pages.
pub(super) fn answer(world: &mut World, request: &Request) -> Option<Answer> {
    let accept = request.header(header::ACCEPT).unwrap_or_default();
    Some(match (request.method.as_str(), &request.path()[..]) {
        ("POST", ["settings", "apps", "new"] | ["organizations", _, "settings", "apps", "new"]) => {
            register(world, request)
        }
        ("GET", ["settings", "apps", "new"] | ["organizations", _, "settings", "apps", "new"]) => {
            Ok(page("<p>Register new GitHub App: an empty form.</p>"))
        }
        ("GET", ["login"]) => Ok(page(
            r#"<form method="post"><button>Sign in</button></form>"#,
        )),
        ("POST", ["login"]) => {
            world.app.sign_in_page = None;
            Ok(Reply::redirect(
                StatusCode::SEE_OTHER,
                request.param("return_to").unwrap_or("/"),
            ))
        }
        ("GET", ["settings", "apps", SLUG]) => Ok(page(
            r#"<form method="post"><input name="webhook_url"><button>Save changes</button></form>"#,
        )),
        ("POST", ["settings", "apps", SLUG]) => {
            world.app.webhook_url = form(&request.body)
                .remove("webhook_url")
                .unwrap_or_default();
            Ok(Reply::redirect(StatusCode::SEE_OTHER, "saved"))
        }
        ("GET", ["settings", "apps", "saved"]) => Ok(page("<p>The settings are saved.</p>")),
        ("GET", ["apps", SLUG, "installations", "new"]) => Ok(page(
            r#"<form method="post"><button id="install">Install</button></form>"#,
        )),
        ("POST", ["apps", SLUG, "installations", "new"]) => Ok(install_everywhere(world)),
        ("GET", _) if accept.contains("text/html") => Ok(page(
            "<p>On GitHub, this link would lead to the issue, commit or job. This is a stand-in.",
        )),
        ("GET", ["favicon.ico"]) => Err(Reply::not_found()),
        _ => return None,
    })
}

/// Takes a manifest and sends the browser back with a code, as if its user had confirmed.
/// Signing in on the way loses the manifest, since the browser returns with a GET.
fn register(world: &mut World, request: &Request) -> Answer {
    if let Some(page) = &world.app.sign_in_page {
        let page = Url::parse_with_params(page, [("return_to", request.uri.path())]);
        return Ok(Reply::redirect(StatusCode::FOUND, page.expect("no URL")));
    }
    let manifest: Value = (form(&request.body).get("manifest"))
        .and_then(|manifest| serde_json::from_str(manifest).ok())
        .ok_or_else(|| Reply::invalid("The manifest is not JSON"))?;
    let url_at = |pointer: &str| {
        (manifest.pointer(pointer).and_then(Value::as_str))
            .and_then(|url| Url::parse(url).ok())
            .ok_or_else(|| Reply::invalid(&format!("The manifest lacks {pointer}")))
    };
    url_at("/url")?;
    let webhook_url = url_at("/hook_attributes/url")?;
    let mut back = url_at("/redirect_url")?;

    // The App exists from here on, and is greeted before anybody has fetched its secret.
    world.app.webhook_url = webhook_url.into();
    let greeting = json!({"zen": "Keep it logically awesome.", "hook_id": 1});
    world.site.outbox.lock().post("ping", greeting);

    let code = format!("code{}", world.site.next_id());
    back.query_pairs_mut()
        .append_pair("code", &code)
        .extend_pairs(request.param("state").map(|state| ("state", state)));
    world.app.manifests.insert(code, manifest);
    Ok(Reply::redirect(StatusCode::FOUND, back))
}

fn install_everywhere(world: &mut World) -> Reply {
    let without_app = world.repos.values().filter(|it| it.installation.is_none());
    let repos: Vec<_> = without_app.map(|repo| repo.id).collect();
    for repo in repos {
        world.install(repo);
    }
    match &world.app.setup_url {
        Some(url) => Reply::redirect(StatusCode::SEE_OTHER, url),
        None => page(r#"<p id="installed">The App is installed.</p>"#),
    }
}

pub(super) fn page(content: &str) -> Reply {
    let html = format!("<!doctype html><title>GitHub stand-in</title>{content}");
    Reply::new(StatusCode::OK, "text/html", html)
}
