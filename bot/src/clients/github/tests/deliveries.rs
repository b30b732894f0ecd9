//! Which missed deliveries are asked for again.

use axum::Json;
use axum::http::StatusCode;
use jiff::Timestamp;

use super::*;

const LIST: &str = "GET /api/v3/app/hook/deliveries";
/// No float holds the odd numbers from here on.
const FIRST_ID: u64 = 3_700_000_000_000_000_000;
const SINCE: u64 = 100;

/// An attempt at second `at`, which is also the end of its id.
fn attempt(at: u64, guid: &str, code: u16) -> Value {
    json!({
        "id": FIRST_ID + at, "guid": guid, "delivered_at": second(at), "redelivery": false,
        "status": if code == 202 { "OK" } else { "failed" }, "status_code": code,
    })
}

fn again(at: u64, guid: &str, code: u16) -> Value {
    let mut attempt = attempt(at, guid, code);
    attempt["redelivery"] = true.into();
    attempt
}

fn second(at: u64) -> Timestamp {
    Timestamp::from_second(at as i64).unwrap()
}

/// Lists the attempts two to a page, and returns the seconds of those that are asked for.
async fn recovered(newest_first: &[Value]) -> Vec<u64> {
    let world = World::new().await;
    for page in newest_first.chunks(2) {
        let next = [("link", r#"<https://ghe.example/?cursor=v1>; rel="next""#)];
        world.server.once(LIST, (next, Json(json!(page))));
    }
    world.server.json(LIST, json!([]));
    for attempt in newest_first {
        let route = format!("{}/{}/attempts", LIST.replace("GET", "POST"), attempt["id"]);
        world.server.answer(&route, || StatusCode::ACCEPTED);
    }

    let count = world.github.redeliver_missed(second(SINCE)).await.unwrap();
    let id_in = |line: &str| {
        line.strip_suffix("/attempts")?
            .rsplit('/')
            .next()?
            .parse::<u64>()
            .ok()
    };
    let requests = world.server.requests();
    let asked: Vec<_> = requests
        .iter()
        .filter_map(|it| Some(id_in(&it.line)? - FIRST_ID))
        .collect();
    assert_eq!(asked.len(), count);
    asked
}

#[tokio::test]
async fn only_deliveries_that_never_arrived_are_asked_for_oldest_first() {
    let attempts = [
        again(109, "mended", 202),
        again(108, "repeated by hand", 0),
        attempt(107, "timed out", 0),
        attempt(106, "repeated by hand", 202),
        attempt(105, "malformed", 400),
        attempt(104, "mended", 503),
        attempt(103, "disk full", 503),
        attempt(99, "before the last check", 0),
    ];
    assert_eq!(recovered(&attempts).await, [103, 107]);
}

#[tokio::test]
async fn a_delivery_that_always_fails_is_given_up() {
    let failing = |repeats: u64| {
        let earlier = (1..repeats).rev().map(|at| again(10 + at, "a", 500));
        let attempts = [again(101, "a", 500)].into_iter().chain(earlier);
        attempts.chain([attempt(1, "a", 500)]).collect::<Vec<_>>()
    };
    assert_eq!(recovered(&failing(8)).await, [1]);
    assert!(recovered(&failing(9)).await.is_empty());
}
