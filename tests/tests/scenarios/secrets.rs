//! Only what the scanner understood is kept or posted, and what an earlier release kept is cleaned.

use std::fs;

use serde_json::{Value, json};

use crate::operators::alibi;
use crate::prelude::*;

/// Of no shape that redaction knows.
const SECRET: &str = "Tr0ub4dor";

const IN_GDB: &str = "\
free(): invalid pointer as Tr0ub4dor
Program received signal SIGABRT, Aborted.
#0  0x000055be3198607e in shop::Till::Open (pw=0x7ffe10 \"Tr0ub4dor\") at till.cc:12
        given = \"Tr0ub4dor\"
#1  0x000055be31986120 in shop::Shop::Unlock (this=0x7ffe20) at shop.cc:40
run.sh: line 3: 71 Aborted  (core dumped) DB=Tr0ub4dor ./shop -pTr0ub4dor
";

/// Stops the server, and gives it back its store as an earlier release would have left it.
async fn age_the_store(bot: &TestBot, export: &str, change: impl Fn(&mut Value)) {
    let mut lines = Vec::from_iter(export.lines().map(|it| it.parse::<Value>().unwrap()));
    for line in &mut lines {
        age(line);
        change(line);
    }
    lines.retain(|it| !it.is_null());
    let records = lines.len() - 2;
    lines[1..=records].sort_by_key(|it| it["table"].as_str().map(str::to_owned));
    lines.last_mut().unwrap()["records"] = json!(records);
    let path = bot.deployment().data_dir().with_file_name("aged.jsonl");
    let aged = String::from_iter(lines.iter().map(|it| format!("{it}\n")));
    assert!(aged.contains(SECRET));
    fs::write(&path, aged).unwrap();

    bot.kill().await;
    bot.deployment().use_empty_store();
    bot.deployment().unset("ALIBI_DATABASE_URL");
    alibi(bot.deployment(), &["import", path.to_str().unwrap()]).await;
}

/// Puts the secret wherever format 1 has a log's text, and drops the fields that it lacks.
fn age(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(age),
        Value::Object(fields) => {
            fields.retain(|name, _| !matches!(&**name, "is_cleaned" | "is_clean"));
            for (name, field) in fields {
                match (&**name, field) {
                    ("message" | "diagnosis" | "shows", Value::String(text)) => {
                        *text = format!("{} as {SECRET}", text.trim_end());
                    }
                    ("excerpt" | "stack", Value::String(text)) => {
                        *text = text.replacen('\n', &format!("\n    pw = \"{SECRET}\"\n"), 1);
                    }
                    (_, field) => age(field),
                }
            }
        }
        _ => {}
    }
}

/// Makes Alibi's texts in a thread quote the secret.
fn age_the_thread(bot: &TestBot, number: Number) {
    let aged = |text: &str| text.replacen("-->\n", &format!("-->\n`{SECRET}`\n"), 1);
    bot.with_repo(|repo| {
        let thread = repo.thread_mut(number);
        thread.body = aged(&thread.body);
        (thread.comments.iter_mut()).for_each(|it| it.body = aged(&it.body));
    });
    bot.text(number).has(SECRET);
}

#[tokio::test]
async fn values_and_other_writers_words_reach_no_text_and_no_record() {
    let bot = TestBot::start().await;
    let pull = bot.pull_run("alice", IN_GDB).await;
    bot.comment(pull).has("shop::Till::Open").lacks(SECRET);
    let issue = bot.track(IN_GDB).await;
    bot.file_issue("reporter", &pasted(IN_GDB)).await;

    for text in [bot.text(issue), Text(bot.export().await)] {
        (text.has("shop::Till::Open (…) at till.cc:12")).lacks(SECRET);
    }
}

#[tokio::test]
async fn an_earlier_releases_records_and_open_threads_are_cleaned() {
    let bot = TestBot::start().await;
    let theirs = bot.file_issue("reporter", &pasted(PARSER)).await;
    bot.trunk_run(PARSER).await;
    let stack = "#0  0x000055be3198607e in Till::Close () at till.cc:12\n\
                 #1  0x000055be31986120 in Shop::Lock () at shop.cc:40\n";
    bot.file_issue("reporter", &pasted(stack)).await;
    let (own, ignored) = (bot.track(LEDGER).await, bot.track(BUGS[2]).await);
    bot.command(ignored, "ignore").await;
    let by_test = bot.track(&abort_in("SocketTest.Reconnects")).await;
    for bug in &BUGS[3..6] {
        bot.trunk_run(*bug).await;
    }
    let overflow = *bot.issues().last().unwrap();
    bot.text(overflow).has("alibi:overflow");
    let pull = bot.pull_run("alice", BUGS[7]).await;
    let (signature, issues) = (bot.signature(pull), bot.issues());
    let threads = [theirs, own, ignored, by_test, overflow, pull];

    let export = bot.export().await;
    (Text(export.clone()).has("pasted_halves")).has("trunk_crashes");
    age_the_store(&bot, &export, |_| {}).await;
    threads.iter().for_each(|it| age_the_thread(&bot, *it));
    // The first try is killed while it writes.
    bot.github.inject(Fault::Stall.on(Route::EDIT_ISSUE));
    bot.start_server().await;
    bot.stalled().await;
    bot.restart().await;
    bot.settle().await;

    Text(bot.export().await).has("WRITE of size").lacks(SECRET);
    for thread in threads {
        bot.text(thread).lacks(SECRET);
    }
    assert_eq!(bot.signature(pull), signature);
    bot.assert_known(bot.pull_run("bob", LEDGER).await, own);
    assert_eq!(bot.issues(), issues);
}

#[tokio::test]
async fn so_are_the_texts_that_a_dry_run_held_back_though_github_is_down() {
    let bot = TestBot::start().await;
    bot.configure("dry_run = true").await;
    bot.configure("dry_run = true\nretry = maybe").await;

    age_the_store(&bot, &bot.export().await, |line| {
        if line["table"] == "rehearsals" {
            line["value"]["text"] = json!(format!("```\n{SECRET}\n```"));
        }
    })
    .await;
    bot.github.inject(Fault::Error.on(Route::ANY).always());
    bot.start_server().await;
    bot.settle().await;

    Text(bot.export().await).has("rehearsals").lacks(SECRET);
    let page = format!("/repositories/{}/dry-run?other=true", bot.repo.0);
    Text(bot.admin_get(&page).await).has("and was removed");
}

/// The export of a store in which a scanned crash waits for its job's artifacts.
async fn with_a_queued_crash() -> (TestBot, String) {
    let bot = TestBot::start().await;
    bot.github.inject(Fault::Stall.on(Route::LIST_ARTIFACTS));
    let log = abort_in("SocketTest.Reconnects");
    let upload = Upload::zip("logs", [("notes.txt", "nothing")]);
    tokio::select! {
        _ = bot.run_uploading(TRUNK, &log, [upload]) => panic!("the artifacts were read"),
        () = bot.stalled() => {}
    }
    let export = bot.export().await;
    (bot, export)
}

#[tokio::test]
async fn a_crash_that_waited_through_the_upgrade_is_cleaned() {
    let (bot, export) = with_a_queued_crash().await;

    age_the_store(&bot, &export, |_| {}).await;
    bot.start_server().await;
    bot.settle().await;

    bot.text(bot.only_issue()).has("prev_size").lacks(SECRET);
    Text(bot.export().await).lacks(SECRET);
}

#[tokio::test]
async fn so_is_one_in_a_job_that_was_given_up() {
    let (bot, export) = with_a_queued_crash().await;

    age_the_store(&bot, &export, |line| match line["table"].as_str() {
        Some("queue.ready") => *line = Value::Null,
        // Both are keyed by a time and the job's key.
        Some("queue.pending") => line["table"] = json!("queue.exhausted"),
        Some("queue.job") if line["value"]["spec"]["periodic"] == false => {
            let job = &mut line["value"];
            job["due"] = json!("never");
            job["failure"] =
                json!({"count": 35, "at": job["queued_at"], "error": "502", "exhaustions": 29});
        }
        _ => {}
    })
    .await;
    bot.start_server().await;
    bot.settle().await;

    Text(bot.export().await).has("prev_size").lacks(SECRET);
}
