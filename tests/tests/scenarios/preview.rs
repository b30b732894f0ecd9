//! `alibi preview`, on a repository that does not have the App.

use alibi_bot::Clock;

use crate::prelude::*;

pub struct Printed {
    pub succeeded: bool,
    pub output: Text,
    errors: Text,
}

pub async fn repository() -> TestBot {
    TestBot::stopped(Clock::system()).await
}

/// With nothing in its environment but the token and the stand-in's address.
pub async fn preview(bot: &TestBot, token: &str, arguments: &[&str]) -> Printed {
    let mut command = bot.deployment().command(&["preview"]);
    command
        .args(arguments)
        .env_clear()
        .env("GITHUB_TOKEN", token);
    command.env("ALIBI_GITHUB_API_URL", bot.github.hosts().github);
    let output = command.output().await.expect("cannot start alibi");
    let text = |bytes: &[u8]| Text(String::from_utf8_lossy(bytes).into_owned());
    Printed {
        succeeded: output.status.success(),
        output: text(&output.stdout),
        errors: text(&output.stderr),
    }
}

pub async fn report(bot: &TestBot, options: &[&str]) -> Text {
    let printed = preview(bot, USER_TOKEN, &[&["acme/widgets"], options].concat()).await;
    assert!(printed.succeeded, "{}", printed.errors);
    printed.output
}

#[tokio::test]
async fn it_counts_crashes_matches_issues_and_writes_nothing() {
    let bot = repository().await;
    bot.file_issue("alice", &pasted(LEDGER)).await;
    let thread = bot.file_issue("bob", "No log yet").await;
    bot.say(thread, "bob", &pasted(PARSER.lookalike())).await;
    bot.trunk_run(LEDGER).await;
    let flaky = bot.trunk_run(LEDGER.by_another_path()).await;
    bot.rerun(&flaky, Outcome::Passed).await;
    bot.pull_run("carol", PARSER).await;
    bot.trunk_run(COMPILE_ERROR).await;

    let report = report(&bot, &[]).await;

    let variable = regex::Regex::new(r"(?m)[0-9a-f]{8}$|http\S+").expect("bad pattern");
    insta::assert_snapshot!(variable.replace_all(&report.0, "…"), @r"
    acme/widgets: read 4 failed jobs, 1 passing job from the last 14 days, and 2 open issues.
    3 jobs crashed, showing 2 bugs: 1 with an open issue.

    Use after free in `ledger::Store::Touch` (LedgerTest.Compacts)  …
      crashed    2 jobs on 2 commits; seen on master
      latest     …
      matches    #1 The tests die now and then

    Use after free in `parser::Store::Touch` (ParserTest.Compacts)  …
      crashed    1 job on 1 commit; not seen on master
      latest     …
      resembles  #2 The tests die now and then

    Open issues also hold 1 crash report that these jobs did not repeat.
    Only GitHub Actions was read, and nothing was written.
    ");
    assert!(bot.github.writes().is_empty());
    assert!(!bot.deployment().data_dir().exists());
}

#[tokio::test]
async fn a_bare_message_is_matched_to_no_issue() {
    let bot = repository().await;
    bot.file_issue("alice", &pasted(BARE_MESSAGE)).await;
    bot.trunk_run(BARE_MESSAGE).await;

    let report = report(&bot, &[]).await;

    report
        .has("0 with an open issue")
        .has("excuse nobody")
        .lacks("matches");
}

#[tokio::test]
async fn it_follows_the_repositorys_settings() {
    let bot = repository().await;
    bot.configure("ignore_jobs = ['nightly-*']\nkinds = ['use-after-free']")
        .await;
    let jobs = [
        ("nightly-gpu", LEDGER.into()),
        ("linux", PARSER.into()),
        ("mac", BARE_MESSAGE.into()),
    ];
    bot.run_jobs(TRUNK, jobs).await;

    let report = report(&bot, &[]).await;

    report
        .has("read 2 failed jobs")
        .has("1 job crashed")
        .has(PARSER.culprit());
}

#[tokio::test]
async fn it_says_what_it_left_unread() {
    let bot = repository().await;
    for bug in &BUGS[..3] {
        bot.trunk_run(*bug).await;
    }
    let issue = bot.file_issue("alice", "See below").await;
    bot.say(issue, "alice", &pasted(LEDGER)).await;
    bot.github.inject(Fault::CutShort.on(Route::LOG_BLOB));

    let report = report(&bot, &["--jobs", "2", "--issues", "0"]).await;

    report
        .has("1 log had expired or could not be read")
        .has("raise --jobs")
        .has("raise --issues");
    report.lacks(LEDGER.culprit());
}

#[tokio::test]
async fn a_preview_that_is_cut_off_fails_and_claims_nothing() {
    let bot = repository().await;
    bot.trunk_run(LEDGER).await;
    bot.github.inject(Fault::Forbidden.on(Route::LOG));

    let printed = preview(&bot, USER_TOKEN, &["acme/widgets"]).await;

    assert!(!printed.succeeded);
    printed.errors.has("incomplete").has("403");
    printed.output.lacks("silent");
}

#[tokio::test]
async fn an_issues_title_cannot_steer_the_terminal() {
    let bot = repository().await;
    bot.act(|repo| repo.open_issue("alice", "Dies\rhere", &pasted(LEDGER)))
        .await;
    bot.trunk_run(LEDGER).await;

    report(&bot, &[]).await.has("Dies here");
}

#[tokio::test]
async fn mistakes_are_named() {
    let bot = repository().await;
    for (token, repo, cause) in [
        ("", "acme/widgets", "GITHUB_TOKEN is not set"),
        (
            "stale-token",
            "acme/widgets",
            "cannot read acme/widgets with GITHUB_TOKEN",
        ),
        (USER_TOKEN, "widgets", "expected owner/name"),
        (USER_TOKEN, "acme/gadgets", "acme/gadgets does not exist"),
    ] {
        let printed = preview(&bot, token, &[repo]).await;
        assert!(!printed.succeeded);
        printed.errors.has(cause).lacks("stale-token");
    }
}

#[tokio::test]
async fn it_shows_what_green_and_cancelled_jobs_hide() {
    let bot = repository().await;
    bot.trunk_run(Outcome::passing(passed_on_retry(LEDGER)))
        .await;
    let build = bot.start_run(TRUNK, &[JOB]).await;
    bot.clock.advance(5 * MINUTE);
    (bot.finish(&build, JOB, Outcome::cancelled(PARSER, Stop::Timeout))).await;

    (report(&bot, &[]).await.has("1 cancelled job"))
        .has(LEDGER.culprit())
        .has(PARSER.culprit())
        .has("1 job passed all the same");
}
