//! Rate limits, rejected tokens, server errors and stalls.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect};
use futures_util::future::join_all;
use jiff::SignedDuration;

use super::*;
use crate::clients::scripted::{cut_short, stalled};
use crate::model::{IssueNumber, JobId};

const ONE: IssueNumber = IssueNumber(1);

fn refusal(status: u16, message: &str) -> impl IntoResponse + use<> {
    (
        StatusCode::from_u16(status).unwrap(),
        Json(json!({ "message": message })),
    )
}

impl World {
    /// Makes a call that must be limited, checks that no other follows, and waits the limit out.
    async fn sit_out_limit(&self) -> SignedDuration {
        let before = self.clock.now();
        let Err(GitHubError::RateLimited { until }) = self.repo.issue(ONE).await else {
            panic!("the call was not limited");
        };
        let calls = self.server.requests().len();
        let write = self.writer.create_comment(ONE, "Hello").await;
        assert_eq!(write, Err(GitHubError::RateLimited { until }));
        assert_eq!(self.server.requests().len(), calls);
        self.clock.advance_to(until);
        before.duration_until(until)
    }
}

#[tokio::test]
async fn a_rate_limit_is_sat_out_for_as_long_as_github_says() {
    let (world, get) = (World::new().await, route("GET", "issues/1"));
    world.server.json(&get, issue(1));

    world
        .server
        .once(&get, ([("retry-after", "300")], refusal(429, "Slow down")));
    assert_eq!(world.sit_out_limit().await.as_mins(), 5);

    let reset = (world.clock.now().as_second() + 630).to_string();
    let spent = [
        ("x-ratelimit-remaining", "0"),
        ("x-ratelimit-reset", &reset),
    ];
    world
        .server
        .once(&get, (spent, refusal(403, "API rate limit exceeded")));
    assert_eq!(world.sit_out_limit().await.as_mins(), 10);

    for minutes in [1, 2, 4] {
        world.server.once(
            &get,
            refusal(403, "You have exceeded a secondary rate limit"),
        );
        assert_eq!(world.sit_out_limit().await.as_mins(), minutes);
    }
    assert!(world.repo.issue(ONE).await.is_ok());
}

#[tokio::test]
async fn a_limited_installation_holds_up_no_other() {
    let (world, get) = (World::new().await, route("GET", "issues/1"));
    world.server.json(
        &NEW_TOKEN.replace("/1/", "/2/"),
        json!({ "token": "ghs_other" }),
    );
    world.server.json(&get, issue(1));
    world.server.once(&get, refusal(429, "Slow down"));

    assert!(world.repo.issue(ONE).await.is_err());
    let other = world
        .github
        .repo(InstallationId(2), RepoId(7), "acme/widgets");
    assert!(other.issue(ONE).await.is_ok());
}

#[tokio::test]
async fn calls_share_a_token_and_renew_it_once() {
    let (world, get) = (World::new().await, route("GET", "issues/1"));
    world
        .server
        .once(NEW_TOKEN, Json(json!({ "token": "ghs_first" })));
    world.server.json(&get, issue(1));
    let burst = join_all((0..20).map(|_| world.repo.issue(ONE))).await;
    assert!(burst.iter().all(Result::is_ok));
    assert_eq!(world.server.count(NEW_TOKEN), 1);

    world.server.once(&get, refusal(401, "Bad credentials"));
    assert!(world.repo.issue(ONE).await.is_ok());
    let last = world.server.requests().pop().unwrap();
    assert_eq!(last.header("authorization"), Some("Bearer ghs_standing"));

    world
        .server
        .answer(&get, || refusal(401, "Bad credentials"));
    assert!(matches!(
        world.repo.issue(ONE).await,
        Err(GitHubError::Unavailable(_))
    ));
    assert_eq!(world.server.count(NEW_TOKEN), 3);
}

#[tokio::test]
async fn a_suspended_or_removed_installation_has_no_access() {
    let world = World::new().await;
    for (status, message) in [
        (403, "This installation has been suspended"),
        (404, "Not Found"),
    ] {
        world.server.once(NEW_TOKEN, refusal(status, message));
        let error = world.repo.issue(ONE).await.unwrap_err();
        assert!(matches!(error, GitHubError::NoAccess(_)));
        assert!(
            error
                .to_string()
                .starts_with("POST /app/installations/1/access_tokens: ")
        );
    }
}

#[tokio::test]
async fn a_write_with_an_unclear_outcome_is_not_repeated() {
    let world = World::with_stall_limit(Duration::from_secs(1)).await;
    let post = route("POST", "issues");
    world
        .server
        .once(&post, (StatusCode::BAD_GATEWAY, "<html>Unicorn!</html>"));
    world.server.once(&post, (StatusCode::CREATED, "not JSON"));
    world.server.once(&post, cut_short());
    world.server.once(&post, stalled());

    for sent in 1..=4 {
        let result = world.writer.create_issue(&NewIssue::default()).await;
        assert!(
            matches!(result, Err(GitHubError::Unavailable(_))),
            "{result:?}"
        );
        assert_eq!(world.server.count(&post), sent);
    }
}

#[tokio::test]
async fn refusals_are_told_apart() {
    let (world, post) = (World::new().await, route("POST", "issues/1/comments"));
    let comment = async |status, message| {
        world.server.once(&post, refusal(status, message));
        world.writer.create_comment(ONE, "Hello").await.unwrap_err()
    };
    let locked = comment(403, "Issue is locked").await;
    assert_eq!(
        locked.to_string(),
        "POST /repositories/7/issues/1/comments: GitHub refused (403): Issue is locked"
    );
    let deleted = comment(410, "This issue was deleted").await;
    assert!(matches!(deleted, GitHubError::Gone(_)));
    let retired = comment(410, "This API version is no longer supported").await;
    assert!(matches!(retired, GitHubError::Unavailable(_)));
}

#[tokio::test]
async fn a_log_comes_without_credentials_and_whole_or_not_at_all() {
    let world = World::with_stall_limit(Duration::from_secs(2)).await;
    let blobs = Scripted::start().await;
    let link = format!("{}/log?sig=hunter2", blobs.url);
    world
        .server
        .answer(&route("GET", "actions/jobs/5/logs"), move || {
            Redirect::temporary(&link)
        });
    let read = async || outbound::collect(world.repo.job_log(JobId(5)).await.unwrap()).await;

    let missing = world.repo.job_log(JobId(5)).await.err().unwrap();
    assert_eq!(
        missing.to_string(),
        "GET /repositories/7/actions/jobs/5/logs: not found on GitHub"
    );
    blobs.once("GET /log", "Aborted");
    assert_eq!(read().await.unwrap(), "Aborted");
    for broken in [cut_short(), stalled()] {
        blobs.once("GET /log", broken);
        let error = read().await.unwrap_err();
        assert!(error.contains("/jobs/5/logs") && !error.contains("hunter2"));
    }
    assert!(
        blobs
            .requests()
            .iter()
            .all(|it| it.header("authorization").is_none())
    );
}

#[tokio::test]
async fn a_key_that_cannot_sign_is_refused_at_once() {
    let server = Scripted::start().await;
    let truncated = format!("{}\n-----END PRIVATE KEY-----", &KEY[..28 + 400]);
    let result = GitHub::app(&credentials(&truncated), options(&server, &Clock::system()));
    assert!(
        result
            .err()
            .unwrap()
            .to_string()
            .starts_with("ALIBI_PRIVATE_KEY")
    );
}

#[tokio::test]
async fn a_personal_token_never_writes() {
    let server = Scripted::start().await;
    let github = GitHub::with_token("ghp_mine".into(), options(&server, &Clock::system())).unwrap();
    let repo = github.repo(InstallationId(0), RepoId(7), "acme/widgets");
    let writer = github.writer(&repo, &RepoSettings::default()).unwrap();
    assert!(writer.create_comment(ONE, "Hello").await.is_err());
    assert!(server.requests().is_empty());
}
