//! sled's folder after a killed start, after damage, and after its records are gone.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use alibi_bot::Clock;
use regex::Regex;
use tokio::time::timeout;

use crate::doctor::doctor;
use crate::operators::{alibi, refusal};
use crate::prelude::*;

const RESTORE: [&str; 3] = ["import", "--replace", "backup.jsonl"];

/// A stopped server on sled that tracks one crash, and its export in `backup.jsonl`.
pub async fn stopped_with_a_backup() -> (TestBot, Number) {
    let bot = TestBot::stopped(Clock::system()).await;
    bot.deployment().unset("ALIBI_DATABASE_URL");
    bot.start_server().await;
    bot.install().await;
    let issue = bot.track(LEDGER).await;
    bot.stop().await;
    alibi(bot.deployment(), &["export", "backup.jsonl"]).await;
    (bot, issue)
}

pub fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<_> = entries
        .map(|it| it.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

fn index_in(store: &Path) -> PathBuf {
    let mut names = names_in(store).into_iter();
    store.join(names.find(|name| name.starts_with("snap.")).unwrap())
}

fn cut(path: PathBuf, length: u64) {
    let file = File::options().write(true).open(path).unwrap();
    file.set_len(length).unwrap();
}

fn garble(path: PathBuf) {
    let bytes = fs::read(&path).unwrap();
    fs::write(path, bytes.iter().map(|byte| !byte).collect::<Vec<_>>()).unwrap();
}

#[tokio::test]
async fn every_command_works_after_a_start_that_was_cut_short() {
    let (bot, issue) = stopped_with_a_backup().await;
    let store = bot.deployment().data_dir().join("store");
    let cut_short = || fs::write(store.join("snap.7FFFFFFFFFFFFFF0.generating"), "").unwrap();

    for command in [&["export"][..], &["jobs"], &RESTORE] {
        cut_short();
        alibi(bot.deployment(), command).await;
    }
    cut_short();
    bot.start_server().await;

    bot.assert_known(bot.pull_run("alice", LEDGER).await, issue);
}

#[tokio::test]
async fn damage_is_named_by_every_command_and_the_printed_step_restores_the_store() {
    type Harm = fn(&Path);
    let harms: [(Harm, &str); 10] = [
        (|it| fs::remove_dir_all(it).unwrap(), "`store` is missing"),
        (
            |it| fs::remove_file(it.join("db")).unwrap(),
            "db` is missing",
        ),
        (|it| cut(it.join("db"), 0), "`store/db` is empty"),
        (|it| cut(it.join("db"), 1000), "`store/db`"),
        (|it| garble(it.join("db")), "`store/db`"),
        (|it| garble(it.join("conf")), "`store/conf` is cut short"),
        (|it| cut(it.join("conf"), 20), "`store/conf` is cut short"),
        (|it| cut(index_in(it), 0), "`store/snap."),
        (|it| garble(index_in(it)), "`store/snap."),
        (
            |it| garble(it.with_file_name("format")),
            "`format` does not",
        ),
    ];
    let (bot, issue) = stopped_with_a_backup().await;
    let (deployment, data_dir) = (bot.deployment(), bot.deployment().data_dir());
    let backup = fs::read_to_string(deployment.folder().join("backup.jsonl")).unwrap();
    let assert_explains = |text: Text, problem: &str| {
        text.has("is damaged").has(problem).lacks("panicked");
        text.has("alibi import --replace BACKUP");
    };

    for (harm, problem) in harms {
        harm(&data_dir.join("store"));
        for command in [
            &["serve"][..],
            &["export"],
            &["jobs"],
            &["import", RESTORE[2]],
        ] {
            assert_explains(refusal(deployment, command).await, problem);
        }
        assert_explains(doctor(&bot).await, problem);

        alibi(deployment, &RESTORE).await;
        assert_eq!(alibi(deployment, &["export"]).await.0, backup);
    }

    // The first harm left nothing to keep.
    let kept = names_in(&data_dir).into_iter();
    let kept = kept.filter(|name| name.starts_with("store.damaged."));
    assert_eq!(kept.count(), harms.len() - 1);
    bot.start_server().await;
    bot.assert_known(bot.pull_run("alice", LEDGER).await, issue);
}

#[tokio::test]
async fn a_damaged_store_starts_empty_only_once_it_is_moved_away() {
    let (bot, _) = stopped_with_a_backup().await;
    let (deployment, data_dir) = (bot.deployment(), bot.deployment().data_dir());
    fs::remove_dir_all(data_dir.join("store")).unwrap();
    fs::create_dir(data_dir.join("store")).unwrap();
    cut(deployment.folder().join("backup.jsonl"), 1000);

    refusal(deployment, &RESTORE)
        .await
        .has("Nothing was imported");
    (refusal(deployment, &["serve"]).await).has("move `format` and `store` out of that folder");

    for name in ["format", "store"] {
        fs::rename(data_dir.join(name), deployment.folder().join(name)).unwrap();
    }
    bot.start_server().await;
    assert_eq!(bot.sightings().await, 0);
}

#[tokio::test]
async fn a_store_that_lacks_only_what_sled_can_make_again_opens_whole() {
    let (bot, _) = stopped_with_a_backup().await;
    let (deployment, store) = (bot.deployment(), bot.deployment().data_dir().join("store"));
    let backup = fs::read_to_string(deployment.folder().join("backup.jsonl")).unwrap();

    for file in [index_in(&store), store.join("conf"), store.join("seal")] {
        fs::remove_file(file).unwrap();
        assert_eq!(alibi(deployment, &["export"]).await.0, backup);
    }
}

#[tokio::test]
async fn the_server_gives_back_the_space_of_pruned_records() {
    const DELIVERIES: usize = 4000;
    let bot = TestBot::stopped(Clock::system()).await;
    let deployment = bot.deployment();
    deployment.unset("ALIBI_DATABASE_URL");
    let long_past = r#"{"at":"2020-01-01T00:00:00Z"}"#;
    let mut export = "{\"alibi_export\":1,\"store_format\":1}\n".to_owned();
    for number in 0..DELIVERIES {
        let key = hex::encode(format!("{number:04}{}\0\x01", "x".repeat(1900)));
        export +=
            &format!("{{\"table\":\"queue.delivery\",\"key\":\"{key}\",\"value\":{long_past}}}\n");
    }
    export += &format!("{{\"records\":{DELIVERIES}}}\n");
    fs::write(deployment.folder().join("old.jsonl"), export).unwrap();
    alibi(deployment, &["import", "old.jsonl"]).await;
    let db = deployment.data_dir().join("store/db");
    assert!(fs::metadata(db).unwrap().len() > 10_000_000);

    let server = Process::start(deployment).await;

    // A first round may come while the deliveries are still being pruned.
    let under_7_mb = Regex::new(r#"compacted the store.*"to":([1-6]?\d{6})\b"#).unwrap();
    let compacted = timeout(5 * MINUTE, server.wait_for_output(&under_7_mb));
    compacted.await.expect("the file stayed large");
}
