//! The released interface of `alibi-bot`. Its `internals` feature is no part of that.

use std::fmt::Debug;
use std::net::{Ipv4Addr, SocketAddr};
use std::process::ExitCode;
use std::time::Duration;

use alibi_bot::{Clock, Server, run_cli};
use alibi_config::{AppCredentials, CiHost, CiKind, ServerSettings, parse_base_url};
use alibi_tests::github::{GitHub, loopback_client};
use alibi_tests::harness::{DAY, HOUR};
use jiff::Timestamp;
use tempfile::TempDir;

const _: fn() -> ExitCode = run_cli;
const _: fn() -> Clock = Clock::system;
const _: fn(Timestamp) -> Clock = Clock::starting_at;
const _: fn(&Clock) -> Timestamp = Clock::now;
const _: fn(&Clock, Duration) = Clock::advance;
const _: fn(&Clock, Timestamp) = Clock::advance_to;
const _: fn(&Server) -> SocketAddr = Server::address;
const _: fn(&Server) -> Option<String> = Server::setup_link;

implements! { [Clock]: Clone + Debug }
implements! { [Server]: Sized }

#[tokio::test]
async fn a_caller_runs_the_server_in_its_own_process() {
    let (github, folder) = (
        GitHub::start(Clock::system()).await,
        TempDir::new().unwrap(),
    );
    let settings = settings_built_by_hand(&github, &folder);

    let starting = Server::start(settings, Clock::system());
    let server = sendable::<anyhow::Result<Server>>(starting).await.unwrap();

    let drained = sendable::<anyhow::Result<Option<Timestamp>>>(server.drain()).await;
    assert_eq!(drained.unwrap(), None);
    assert_eq!(server.setup_link(), None);
    let health = loopback_client().get(format!("http://{}/healthz", server.address()));
    assert_eq!(health.send().await.unwrap().status(), 200);
    sendable::<()>(server.stop()).await;
}

#[tokio::test]
async fn without_an_app_the_caller_gets_a_setup_link() {
    let (github, folder) = (
        GitHub::start(Clock::system()).await,
        TempDir::new().unwrap(),
    );
    let settings = ServerSettings {
        app: None,
        ..settings_built_by_hand(&github, &folder)
    };

    let server = Server::start(settings, Clock::system()).await.unwrap();

    let link = server.setup_link().unwrap();
    let page = format!("http://{}/setup?token=", server.address());
    assert!(link.starts_with(&page), "{link}");
    sendable::<()>(server.kill()).await;
}

#[tokio::test]
async fn a_caller_moves_the_clock() {
    let start = Timestamp::UNIX_EPOCH;
    let clock = Clock::starting_at(start);

    clock.clone().advance(HOUR);
    assert!((start + HOUR..start + DAY).contains(&clock.now()));
    clock.advance_to(start + DAY);
    assert!(clock.now() >= start + DAY);
    sendable::<()>(clock.sleep_until(start + DAY)).await;
}

/// Pins a future's output, and that a caller can spawn it on another thread.
async fn sendable<T>(future: impl Future<Output = T> + Send) -> T {
    future.await
}

fn settings_built_by_hand(github: &GitHub, folder: &TempDir) -> ServerSettings {
    let hosts = github.hosts();
    let jenkins = parse_base_url(&hosts.jenkins).unwrap();
    let app = &github.world().app;
    ServerSettings {
        listen: (Ipv4Addr::LOCALHOST, 0).into(),
        data_dir: folder.path().to_owned(),
        app: Some(AppCredentials {
            id: app.id,
            private_key: app.private_key().into(),
            webhook_secret: app.webhook_secret.clone().into(),
        }),
        github_api_url: parse_base_url(&hosts.github).unwrap(),
        public_url: None,
        database_url: None,
        admin_token: None,
        write_interval: Duration::ZERO,
        ci: vec![CiHost {
            kind: CiKind::Jenkins,
            url: jenkins.clone(),
            api_url: jenkins,
            redirects: Vec::new(),
            user: None,
            token: None,
        }],
    }
}
