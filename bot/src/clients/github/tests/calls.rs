//! Listings, the cache, and the calls that do more than fetch one object.

use axum::Json;
use axum::http::StatusCode;
use jiff::Timestamp;

use super::*;
use crate::model::IssueNumber;

const ONE: IssueNumber = IssueNumber(1);
const NEXT: [(&str, &str); 1] = [(
    "link",
    r#"<https://elsewhere.example/issues?after=a>; rel="next", <https://x/?page=9>; rel="last""#,
)];

#[tokio::test]
async fn a_listing_is_whole_or_an_error() {
    let (world, list) = (World::new().await, route("GET", "issues"));
    let second_page = format!("{list}?after=a");
    world
        .server
        .answer(&list, || (NEXT, Json(json!([issue(1), issue(2)]))));
    world.server.json(&second_page, json!([issue(2), issue(3)]));

    world.server.once(&second_page, StatusCode::BAD_GATEWAY);
    assert!(
        world
            .repo
            .issues_since(Timestamp::UNIX_EPOCH)
            .await
            .is_err()
    );
    let issues = world
        .repo
        .issues_since(Timestamp::UNIX_EPOCH)
        .await
        .unwrap();
    assert_eq!(
        issues.iter().map(|it| it.number.0).collect::<Vec<_>>(),
        [1, 2, 3]
    );
    assert_eq!(world.repo.open_issues().await.unwrap().last_page, Some(9));
}

#[tokio::test]
async fn an_unchanged_answer_comes_from_the_cache() {
    let (world, get) = (World::new().await, route("GET", "issues/1"));
    world
        .server
        .once(&get, ([("etag", "\"a\"")], Json(issue(1))));
    world.server.once(&get, StatusCode::NOT_MODIFIED);

    let first = world.repo.issue(ONE).await.unwrap();
    assert_eq!(world.repo.issue(ONE).await.unwrap(), first);
    let last = world.server.requests().pop().unwrap();
    assert_eq!(last.header("if-none-match"), Some("\"a\""));
    assert_eq!(last.header("x-github-api-version"), Some("2022-11-28"));
    assert_eq!(last.header("user-agent"), Some(outbound::USER_AGENT));
}

#[tokio::test]
async fn the_cache_never_hides_a_new_page() {
    let (world, list) = (World::new().await, route("GET", "issues"));
    let full_page = || Json((1..=100).map(issue).collect::<Vec<_>>());
    world.server.once(&list, ([("etag", "\"a\"")], full_page()));
    world.server.once(&list, StatusCode::NOT_MODIFIED);
    world.server.once(&list, (NEXT, full_page()));

    assert_eq!(world.repo.open_issues().await.unwrap().next, None);
    assert!(world.repo.open_issues().await.unwrap().next.is_some());
}

#[tokio::test]
async fn a_transferred_issue_says_where_it_went_and_is_not_written_to() {
    let world = World::new().await;
    let home = "/api/v3/repositories/8/issues/30";
    let moved = [("location", format!("{}{home}/comments", world.server.url))];
    world.server.once(
        &route("POST", "issues/1/comments"),
        (StatusCode::TEMPORARY_REDIRECT, moved),
    );
    world.server.json(&format!("GET {home}"), issue(30));

    let Err(GitHubError::Moved { to, .. }) = world.writer.create_comment(ONE, "Hello").await else {
        panic!("the redirect went unnoticed");
    };
    assert_eq!(to.unwrap().to_string(), "acme/core#30");
    assert_eq!(world.server.count(&format!("POST {home}/comments")), 0);
}

#[tokio::test]
async fn a_closing_is_never_read_from_a_repository_that_took_the_old_name() {
    let world = World::new().await;
    for (repository, oid) in [(8, "aaaaaaa"), (7, "bbbbbbb")] {
        let nodes = json!([{ "closer": { "mergeCommit": { "oid": oid } } }]);
        let found =
            json!({ "databaseId": repository, "issue": { "timelineItems": { "nodes": nodes } } });
        world.server.once(
            "POST /api/graphql",
            Json(json!({ "data": { "repository": found } })),
        );
    }
    let renamed =
        json!({ "id": 7, "full_name": "acme/gadgets", "html_url": "", "default_branch": "main" });
    world.server.json("GET /api/v3/repositories/7", renamed);

    let closing = world.repo.closing(ONE).await.unwrap();
    assert_eq!(closing.commit.unwrap().as_str(), "bbbbbbb");
    assert!(
        world
            .server
            .requests()
            .pop()
            .unwrap()
            .body
            .contains("gadgets")
    );
}

#[tokio::test]
async fn a_role_goes_by_its_permission_except_for_triage() {
    let world = World::new().await;
    assert_eq!(world.repo.role("ada").await, Ok(Role::None));
    for (permission, role_name, role) in [
        ("write", "maintain", Role::Write),
        ("read", "triage", Role::Triage),
        ("read", "admin", Role::Read),
        ("write", "release-manager", Role::Write),
    ] {
        let access = json!({ "permission": permission, "role_name": role_name });
        world
            .server
            .json(&route("GET", "collaborators/ada/permission"), access);
        assert_eq!(world.repo.role("ada").await, Ok(role));
    }
}

#[tokio::test]
async fn a_label_cannot_change_which_url_is_deleted() {
    let world = World::new().await;
    for label in ["..", ".", "", "area/gpu?"] {
        world.writer.remove_label(ONE, label).await.unwrap();
    }
    let lines: Vec<_> = world
        .server
        .requests()
        .into_iter()
        .map(|it| it.line)
        .collect();
    assert_eq!(
        lines,
        [NEW_TOKEN, &route("DELETE", "issues/1/labels/area%2Fgpu%3F")]
    );
}

#[tokio::test]
async fn a_file_too_large_to_be_inlined_is_not_taken_for_empty() {
    let (world, get) = (World::new().await, route("GET", "contents/a/b.toml"));
    world
        .server
        .once(&get, Json(json!({ "encoding": "none", "content": "" })));
    world.server.once(&get, "retry = true");
    assert_eq!(
        world.repo.file("a/b.toml").await.unwrap().unwrap(),
        "retry = true"
    );
    assert_eq!(world.repo.file("a/b.toml").await, Ok(None));
}

#[test]
fn an_issue_reads_back_what_it_writes() {
    let mut sent = issue(1);
    sent["pull_request"] = json!({ "url": "https://ghe.example" });
    let read: Issue = serde_json::from_value(sent).unwrap();
    assert!(read.is_pull_request());
    assert_eq!(serde_json::from_value::<Issue>(json!(read)).unwrap(), read);
}

#[tokio::test]
async fn a_404_for_everything_shows_no_absence_but_an_empty_repository_does() {
    let world = World::new().await;
    let lacks = || world.repo.surely_lacks("a/b.toml", "main");
    assert_eq!(lacks().await, Ok(false));

    let empty = Json(json!({ "message": "Git Repository is empty." }));
    let branch = route("GET", "git/ref/heads/main");
    world
        .server
        .once(&branch, (http::StatusCode::CONFLICT, empty));
    assert_eq!(lacks().await, Ok(true));
}
