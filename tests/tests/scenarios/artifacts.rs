//! What the server makes of the files that a failed job uploaded.

use crate::prelude::*;

const BAZEL: &str = "FAIL: //col:scan_test (shard 3 of 8) (see /cache/test.log)\n";

fn logs(name: &str, bug: Bug) -> Upload {
    Upload::zip(
        name,
        [("col/scan_test/shard_3_of_8/test.log", bug.to_string())],
    )
}

async fn run_recorded(bot: &TestBot, on: impl Into<Trigger>, job: &str) {
    let (console, upload) = Upload::recorded(job);
    bot.run_uploading(on, &console, [upload]).await;
}

#[tokio::test]
async fn a_sanitizers_log_path_gives_an_issue_and_an_alibi() {
    let bot = TestBot::start().await;
    run_recorded(&bot, TRUNK, "log-path").await;
    let (issue, pull) = (bot.only_issue(), bot.open_pull("alice").await);
    bot.github.forget_calls();

    run_recorded(&bot, pull, "log-path-abort").await;

    bot.text(issue).has("shop::Cart::Total");
    bot.assert_known(pull, issue);
    bot.comment(pull).lacks("Not explained");
    assert!(bot.github.charged_calls().len() <= 12);
    assert_eq!(bot.sightings().await, 2);
}

#[tokio::test]
async fn a_stray_report_is_located_and_does_not_explain_the_job() {
    let bot = TestBot::start().await;
    bot.configure("retry = true").await;
    let upload = || [Upload::zip("logs", [("server.log", LEDGER.to_string())])];
    bot.run_uploading(TRUNK, "curl: (7)\n", upload()).await;
    let (issue, pull) = (bot.only_issue(), bot.open_pull("alice").await);

    let build = bot.run_uploading(pull, "bad format\n", upload()).await;

    let place = "The report is in `server.log` of the artifact `logs`.";
    bot.text(issue).has(place);
    bot.assert_known(pull, issue);
    (bot.comment(pull).has(place)).has("nothing in the log ties that to the crash");
    assert!(bot.running_jobs(&build).is_empty(), "it was run again");
}

#[tokio::test]
async fn the_consoles_command_reaches_the_issue() {
    let bot = TestBot::start().await;
    let console = format!("+ bazel test --config=asan //col/...\n{BAZEL}");
    (bot.run_uploading(TRUNK, &console, [logs("logs", LEDGER)])).await;
    (bot.text(bot.only_issue())).has("bazel test //col:scan_test --config=asan");
}

#[tokio::test]
async fn pytests_xml_names_the_test() {
    let bot = TestBot::start().await;
    run_recorded(&bot, TRUNK, "pytest").await;
    bot.text(bot.issues()[0])
        .has("tests/test_shop.py::TestCart::test_checks_out");
}

#[tokio::test]
async fn a_crash_in_the_console_and_in_a_file_is_one_sighting() {
    let bot = TestBot::start().await;
    let pull = bot.open_pull("alice").await;

    let console = format!("{LEDGER}{FAILED_TEST}");
    let copy = Upload::zip("logs", [("tests.log", &console)]);
    bot.run_uploading(pull, &console, [copy]).await;

    assert_eq!(bot.github.calls(Route::ARTIFACT).len(), 1);
    assert_eq!((bot.verdicts(pull), bot.sightings().await), (vec![New], 1));
}

#[tokio::test]
async fn an_artifact_explains_only_the_job_that_uploaded_it() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    let pull = bot.open_pull("alice").await;
    let build = bot.start_run(pull, &["linux", "macos"]).await;

    bot.upload(&build, "linux", logs("linux-logs", LEDGER));
    bot.finish(&build, "linux", BAZEL).await;
    bot.finish(&build, "macos", BAZEL).await;

    bot.assert_known(pull, issue);
    (bot.comment(pull)).has("Failed, with no crash that Alibi could see in the log: [`macos`]");
}

#[tokio::test]
async fn one_that_cannot_be_read_is_named_and_the_console_still_counts() {
    let bot = TestBot::start().await;
    bot.configure("retry = true").await;
    let issue = bot.track(&LEDGER.without_stack()).await;
    let whole = || logs("@team", PARSER);
    let cut = Upload::raw("@team", whole().bytes.slice(..60));

    for (upload, why) in [
        (whole().expired(), "it has expired"),
        (whole().listed_with_size(2 << 30), "beyond Alibi's limits"),
        (cut, "damaged or cut short"),
    ] {
        let pull = bot.open_pull("alice").await;
        let build = bot
            .run_uploading(pull, &LEDGER.without_stack(), [upload])
            .await;

        bot.assert_known(pull, issue);
        (bot.comment(pull).has("there may be more than this"))
            .has("`@team` of")
            .has(why);
        assert!(bot.running_jobs(&build).is_empty(), "it was run again");
    }
}

#[tokio::test]
async fn an_outage_is_waited_out_and_holds_up_the_console_only_briefly() {
    let bot = TestBot::start().await;
    bot.github.inject(Fault::CutShort.on(Route::ARTIFACT_BLOB));
    (bot.run_uploading(TRUNK, BAZEL, [logs("logs", LEDGER)])).await;
    bot.text(bot.only_issue()).has(LEDGER.culprit());

    bot.github
        .inject(Fault::Error.on(Route::LIST_ARTIFACTS).always());
    let pull = bot.open_pull("alice").await;
    (bot.run_uploading(pull, BARE_MESSAGE, [logs("logs", PARSER)])).await;

    assert_eq!(bot.verdicts(pull), [New]);
    bot.comment(pull).has("it could not be fetched");

    bot.github.recover();
    bot.wait(HOUR).await;
    (bot.comment(pull).has(PARSER.culprit())).lacks("could not be fetched");
}

#[tokio::test]
async fn with_half_of_the_rate_limit_spent_the_console_comes_first() {
    let bot = TestBot::uninstalled().await;
    let installation = bot.install().await;
    let issue = bot.track(LEDGER).await;
    let pull = bot.open_pull("alice").await;
    let build = bot.start_run(pull, &[JOB]).await;
    bot.upload(&build, JOB, logs("logs", PARSER));
    {
        let mut world = bot.github.world();
        let quota = &mut world.installation(installation).quota;
        quota.used = quota.limit / 2;
    }

    let console = format!("{LEDGER}{BAZEL}");
    bot.with_repo(|repo| repo.finish_job(build.run, JOB, (&console).into()));
    bot.work_until(bot.clock.now() + MINUTE).await;
    bot.assert_known(pull, issue);
    bot.comment(pull).has("it waits for GitHub's rate limit");
    assert!(bot.github.calls(Route::LIST_ARTIFACTS).is_empty());

    bot.wait(HOUR).await;
    assert_eq!(bot.verdicts(pull), [New, Known]);
    bot.comment(pull).lacks("rate limit");
}
