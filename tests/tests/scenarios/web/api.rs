//! The JSON API, held against its own OpenAPI description.

use serde_json::{Value, json};

use super::*;

async fn get(bot: &TestBot, path: &str) -> Value {
    let answer = page(bot, &format!("/api/v1{path}")).await;
    serde_json::from_str(&answer.0).expect(path)
}

/// Follows `next` to the end, an item at a time, and gives one field of each.
async fn each(bot: &TestBot, path: &str, field: &str) -> Vec<Value> {
    let (mut values, mut after) = (Vec::new(), String::new());
    loop {
        let page = get(bot, &format!("{path}?limit=1&after={after}")).await;
        values.push(page["items"][0][field].clone());
        match page["next"].as_str() {
            Some(next) => after = next.to_owned(),
            None => return values,
        }
    }
}

/// Knows the keywords that the description uses. A field that is not described does not fit.
fn fits(value: &Value, schema: &Value, description: &Value) -> bool {
    let schema = resolved(schema, description);
    if let Some(options) = schema["oneOf"].as_array() {
        return options
            .iter()
            .any(|option| fits(value, option, description));
    }
    let has_type =
        |name: &str| schema["type"] == name || list(&schema["type"]).contains(&name.into());
    match value {
        Value::Null => has_type("null"),
        Value::Bool(_) => has_type("boolean"),
        Value::Number(_) => has_type("integer"),
        Value::String(_) => {
            has_type("string")
                && schema["enum"]
                    .as_array()
                    .is_none_or(|it| it.contains(value))
        }
        Value::Array(items) => {
            has_type("array")
                && items
                    .iter()
                    .all(|item| fits(item, &schema["items"], description))
        }
        Value::Object(fields) => {
            let parts = list(&schema["allOf"])
                .iter()
                .map(|part| resolved(part, description));
            let parts = Vec::from_iter(parts.chain([schema]));
            let mut required = parts.iter().flat_map(|part| list(&part["required"]));
            let is_described = |(name, field): (&String, &Value)| {
                (parts.iter()).any(|part| fits(field, &part["properties"][name], description))
            };
            fields.iter().all(is_described)
                && required.all(|name| fields.keys().any(|key| name == key))
        }
    }
}

fn resolved<'a>(schema: &'a Value, description: &'a Value) -> &'a Value {
    match schema["$ref"].as_str() {
        Some(reference) => description.pointer(&reference[1..]).expect(reference),
        None => schema,
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

#[tokio::test]
async fn every_readable_route_answers_as_it_is_described() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    bot.pull_run("alice", LEDGER).await;
    bot.pull_run("bob", BARE_MESSAGE).await;
    let description = get(&bot, "/openapi.json").await;

    let mut checked = 0;
    for (route, operations) in description["paths"].as_object().expect("no paths") {
        let schema = |status: &str| {
            &operations["get"]["responses"][status]["content"]["application/json"]["schema"]
        };
        if schema("200").is_null() {
            continue;
        }
        let path = (route.replace("{repository}", &bot.repo.0.to_string()))
            .replace("{signature}", &bot.signature(issue));
        let refusal = Answer::to(bot.request(Method::GET, &path).await.bearer_auth("guess")).await;
        let refusal = serde_json::from_str(&refusal.body.0).expect("not JSON");
        for (status, body) in [("200", bot.admin_json(&path).await), ("401", refusal)] {
            assert!(
                fits(&body, schema(status), &description),
                "{route}: {body:#}"
            );
        }
        checked += 1;
    }
    assert_eq!(checked, 8);
}

#[tokio::test]
async fn every_response_has_the_description_that_openapi_requires() {
    let bot = TestBot::start().await;
    let description = get(&bot, "/openapi.json").await;

    let members = |value: &Value| value.as_object().unwrap().clone();
    for (route, operations) in members(&description["paths"]) {
        for operation in members(&operations).values() {
            for (status, response) in members(&operation["responses"]) {
                assert!(response["description"].is_string(), "{route} {status}");
            }
        }
    }
}

#[tokio::test]
async fn a_signature_has_its_counts_issue_and_crash() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    bot.pull_run("alice", LEDGER).await;

    let signature = get(&bot, &signature_path(&bot, issue)).await;

    let fields = ["kind", "evidence", "state", "pull_requests", "sightings"];
    assert_eq!(
        json!(fields.map(|field| &signature[field])),
        json!(["use-after-free", "stack", "open", 1, 2])
    );
    assert_eq!(signature["issue"]["number"], issue.0);
    assert_eq!(signature["crash"]["culprit"], LEDGER.culprit());
}

#[tokio::test]
async fn lists_are_paged_to_their_end() {
    let bot = TestBot::start().await;
    bot.another_repo("acme/docs").install().await;
    let issue = bot.track(LEDGER).await;
    let first = bot.pull_run("alice", LEDGER.by_another_path()).await;
    let second = bot.pull_run("bob", LEDGER).await;
    bot.trunk_run(PARSER).await;

    let names = each(&bot, "/repositories", "full_name").await;
    assert_eq!(names, ["acme/widgets", "acme/docs"]);
    let counts = each(&bot, &(repo_path(&bot) + "/signatures"), "sightings").await;
    assert_eq!(counts, [3, 1]);
    let pulls = each(
        &bot,
        &(signature_path(&bot, issue) + "/sightings"),
        "pull_request",
    )
    .await;
    assert_eq!(json!(pulls), json!([second.0, first.0, null]));
}
