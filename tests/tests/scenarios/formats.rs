//! Stores of other versions. `fixtures/format-1` is what [`history`] left in a store of that format.
//! It is never made again: whatever changes, it must go on opening.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use alibi_signatures::RULES_VERSION;

use crate::operators::{alibi, refusal};
use crate::prelude::*;
use crate::web::found;

const FORMAT_1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/format-1");
const SIGNATURE_IN_FORMAT_1: &str = "048a9444";

fn files_in(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(files_in(&path));
        } else {
            files.insert(path.clone(), fs::read(path).unwrap());
        }
    }
    files
}

/// Writes to most of the store's tables. Gives the issue that tracks both of two merged bugs.
async fn history(bot: &TestBot) -> Number {
    bot.configure("labels = ['crash', 'ci']").await;
    bot.file_issue("reporter", &pasted(BUGS[2])).await;
    bot.trunk_run(Outcome::Passed).await;
    let (kept, merged) = (bot.track(LEDGER).await, bot.track(PARSER).await);
    bot.command(kept, "label memory").await;
    bot.command(merged, &format!("merge into {kept}")).await;
    bot.fix(bot.track(BUGS[3]).await).await;
    bot.push(TRUNK, "Revert \"Pool the entries\"").await;
    bot.act(|repo| repo.set_status(&TRUNK.into(), JENKINS_CONTEXT, "pending", None))
        .await;
    bot.jenkins_fails(TRUNK, abort_in("SocketTest.Reconnects"))
        .await;
    bot.pull_run("alice", LEDGER).await;
    bot.pull_run("bob", &fixture("leak-asan")).await;
    kept
}

/// A stopped server and an empty sled store, beside a GitHub on which that history has happened.
async fn after_the_history() -> (TestBot, Number) {
    let bot = TestBot::start().await;
    let issue = history(&bot).await;
    bot.stop().await;
    bot.deployment().use_empty_store();
    bot.deployment().unset("ALIBI_DATABASE_URL");
    (bot, issue)
}

async fn assert_goes_on_from_format_1(bot: &TestBot, issue: Number) {
    let export = fs::read_to_string(Path::new(FORMAT_1).join("export.jsonl")).unwrap();
    assert_eq!(alibi(bot.deployment(), &["export"]).await.0, export);
    let issues = bot.issues();

    bot.start_server().await;
    bot.settle().await;
    // The frames, the test and the issue of the signature that was merged into it.
    for name in ["parser::Keeper", &PARSER.test(), "src/ledger/loop.cc", "#3"] {
        assert_eq!(found(bot, name).await, [SIGNATURE_IN_FORMAT_1], "{name}");
    }
    let week = format!("/api/v1/repositories/{}/week", bot.repo.0);
    let week = bot.admin_json(&week).await;
    let cost = r#"{"ci_minutes_lost":3,"crashes":3,"crashes_before":0,"hidden_by_retries":0,"pull_requests":1}"#;
    assert_eq!(week["items"][0]["id"], SIGNATURE_IN_FORMAT_1);
    assert_eq!(
        week["items"][0]["week"],
        cost.parse::<serde_json::Value>().unwrap()
    );
    let pasted = format!("/repositories/{}?list=pasted&q=Keeper", bot.repo.0);
    Text(bot.admin_get(&pasted).await).has(BUGS[2].culprit());
    let pull = bot.pull_run("carol", PARSER).await;
    bot.assert_known(pull, issue);
    assert_eq!(bot.signature(pull), SIGNATURE_IN_FORMAT_1);
    // That crash had the stored ones fingerprinted by today's rules.
    let upgraded = Text(bot.export().await);
    upgraded
        .has(format!(r#""version":{RULES_VERSION}"#))
        .lacks(r#""version":1,"kind""#);
    for crash in [
        LEDGER.to_string(),
        abort_in("SocketTest.Reconnects"),
        fixture("leak-asan"),
    ] {
        let signature = bot.signature(bot.pull_run("bob", &crash).await);
        assert!(export.contains(&signature), "{signature} is new");
    }
    // The daily upkeep reads every table, and notes the time only if it could.
    let tidied = export.split(',').find(|field| field.contains("tidied_at"));
    bot.wait(2 * DAY).await;
    (Text(bot.export().await).lacks(tidied.unwrap())).has("issue_titles");
    assert_eq!(bot.exhausted_jobs().await, 0);
    assert_eq!(bot.issues(), issues);
}

#[tokio::test]
async fn a_data_folder_of_format_1_opens_whole() {
    let (bot, issue) = after_the_history().await;
    let stored = Path::new(FORMAT_1).join("data");
    for (path, bytes) in files_in(&stored) {
        let copy = (bot.deployment().data_dir()).join(path.strip_prefix(&stored).unwrap());
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::write(copy, bytes).unwrap();
    }

    assert_goes_on_from_format_1(&bot, issue).await;
}

#[tokio::test]
async fn an_export_of_format_1_is_imported_whole() {
    let (bot, issue) = after_the_history().await;
    let export = format!("{FORMAT_1}/export.jsonl");
    alibi(bot.deployment(), &["import", &export]).await;

    assert_goes_on_from_format_1(&bot, issue).await;
}

#[tokio::test]
async fn a_verdict_from_format_1_does_not_join_the_track_record_when_it_is_repeated() {
    let (bot, _) = after_the_history().await;
    let export = format!("{FORMAT_1}/export.jsonl");
    alibi(bot.deployment(), &["import", &export]).await;
    bot.start_server().await;
    let of_alice = |it: &&Thread| it.author == "alice";
    let pull = bot.with_repo(|repo| repo.present_threads().find(of_alice).unwrap().number);
    let path = format!("/api/v1/repositories/{}/track-record", bot.repo.0);

    bot.run_jobs(pull, [("other", LEDGER.into())]).await;
    assert_eq!(bot.verdicts(pull), [Known]);
    assert_eq!(bot.admin_json(&path).await["excuses"]["total"], 0);

    bot.push_to(pull).await;
    bot.run(pull, LEDGER).await;
    assert_eq!(bot.admin_json(&path).await["excuses"]["total"], 1);
}

#[tokio::test]
async fn the_labels_of_open_and_closed_issues_are_fetched_after_an_upgrade() {
    let (bot, _) = after_the_history().await;
    let export = format!("{FORMAT_1}/export.jsonl");
    alibi(bot.deployment(), &["import", &export]).await;
    bot.start_server().await;

    bot.wait(2 * HOUR).await;

    let week = format!("/api/v1/repositories/{}/week?trend=fixed", bot.repo.0);
    let fixed = &bot.admin_json(&week).await["items"][0];
    assert_eq!(fixed["labels"], serde_json::json!(["ci", "crash"]));
}

#[tokio::test]
async fn a_store_of_a_newer_format_is_refused_untouched() {
    let bot = TestBot::stopped(alibi_bot::Clock::system()).await;
    let (deployment, data_dir) = (bot.deployment(), bot.deployment().data_dir());
    deployment.unset("ALIBI_DATABASE_URL");
    bot.start_process().await;
    bot.stop().await;
    alibi(deployment, &["export", "backup.jsonl"]).await;
    fs::write(data_dir.join("format"), "2\n").unwrap();
    let before = files_in(&data_dir);

    let import = ["import", "--replace", "backup.jsonl"];
    for arguments in [&["serve"][..], &["export"], &["jobs"], &import] {
        let complaint = refusal(deployment, arguments).await;
        complaint.has("format 2").has("upgrade Alibi");
    }

    assert!(files_in(&data_dir) == before);
}
