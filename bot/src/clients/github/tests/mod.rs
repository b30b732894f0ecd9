//! The client against a scripted GitHub on loopback.

mod calls;
mod deliveries;
mod faults;

use std::sync::LazyLock;

use alibi_config::RepoSettings;
use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rsa::{KeyPair, KeySize};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::*;
use crate::clients::scripted::Scripted;

const NEW_TOKEN: &str = "POST /api/v3/app/installations/1/access_tokens";

static KEY: LazyLock<String> = LazyLock::new(|| {
    let der = KeyPair::generate(KeySize::Rsa2048)
        .unwrap()
        .as_der()
        .unwrap();
    let text = BASE64_STANDARD.encode(der.as_ref());
    format!("-----BEGIN PRIVATE KEY-----\n{text}\n-----END PRIVATE KEY-----")
});

/// An Enterprise Server, whose paths are the harder case, with repository 7 in installation 1.
struct World {
    server: Scripted,
    clock: Clock,
    github: GitHub,
    repo: RepoClient,
    writer: RepoWriter,
}

impl World {
    async fn new() -> Self {
        Self::with_stall_limit(outbound::STALL_LIMIT).await
    }

    async fn with_stall_limit(stall_limit: Duration) -> Self {
        let (server, clock) = (Scripted::start().await, Clock::system());
        server.json(NEW_TOKEN, json!({ "token": "ghs_standing" }));
        let options = Options {
            stall_limit,
            ..options(&server, &clock)
        };
        let github = GitHub::app(&credentials(&KEY), options).unwrap();
        let repo = github.repo(InstallationId(1), RepoId(7), "acme/widgets");
        Self {
            writer: github.writer(&repo, &RepoSettings::default()).unwrap(),
            server,
            clock,
            github,
            repo,
        }
    }
}

fn options(server: &Scripted, clock: &Clock) -> Options {
    Options {
        api_url: format!("{}/api/v3/", server.url).parse().unwrap(),
        pacer: Arc::new(LocalPacer::new(Duration::ZERO, clock.clone())),
        clock: clock.clone(),
        observer: None,
        stall_limit: outbound::STALL_LIMIT,
    }
}

fn credentials(key: &str) -> AppCredentials {
    AppCredentials {
        id: 42,
        private_key: key.into(),
        webhook_secret: "unused".into(),
    }
}

/// A route below the repository.
fn route(method: &str, path: &str) -> String {
    format!("{method} /api/v3/repositories/7/{path}")
}

/// With a null wherever GitHub allows one.
fn issue(number: u64) -> Value {
    json!({
        "id": 1000 + number, "number": number, "title": "Crash", "body": null, "user": null,
        "state": "open", "state_reason": "a_reason_from_the_future", "assignees": [null],
        "created_at": "2026-01-01T00:00:00Z", "updated_at": "2026-01-01T00:00:00Z",
        "closed_at": null, "html_url": format!("https://ghe.example/acme/core/issues/{number}"),
    })
}
