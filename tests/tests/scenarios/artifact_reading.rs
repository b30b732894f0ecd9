//! Which artifacts are fetched and what is made of them, as `alibi preview` shows it.

use crate::prelude::*;
use crate::preview::{report, repository};

const BAZEL: &str = "FAIL: //col:scan_test (shard 3 of 8) (see /cache/test.log)\n";
const TEST_LOG: &str = "col/scan_test/shard_3_of_8/test.log";
const ONE_UNREAD: &str = "1 artifact had expired, exceeded a limit or could not be read.";

fn logs(name: &str, bug: Bug) -> Upload {
    Upload::zip(name, [(TEST_LOG, bug.to_string())])
}

async fn preview_of<const N: usize>(console: &str, uploads: [Upload; N]) -> (TestBot, Text) {
    let bot = repository().await;
    bot.run_uploading(TRUNK, console, uploads).await;
    let report = report(&bot, &[]).await;
    (bot, report)
}

async fn preview_of_recorded(job: &str) -> Text {
    let (console, upload) = Upload::recorded(job);
    preview_of(&console, [upload]).await.1
}

#[tokio::test]
async fn a_sanitizers_log_path_gives_the_stack_of_a_failure_or_of_a_death() {
    for job in ["log-path", "log-path-abort"] {
        (preview_of_recorded(job).await)
            .has("showing 1 bug")
            .has("Use after free in `shop::Cart::Total` (CartTest.ChecksOut)");
    }
}

#[tokio::test]
async fn what_a_passing_test_crashed_on_purpose_is_no_bug() {
    for job in ["ctest-junit", "ctest-last-test"] {
        (preview_of_recorded(job).await)
            .has("showing 3 bugs")
            .has("shop::Cart::Total")
            .has("shop::Coupons::Load")
            .lacks("AppendLine");
    }
    (preview_of_recorded("log-path-on-purpose").await).has("None of those jobs crashed");
}

#[tokio::test]
async fn only_the_log_of_the_failed_target_counts_among_bazels_files() {
    let core = format!("\x7fELF\n{PARSER}");
    let files = [
        (TEST_LOG, LEDGER.to_string()),
        ("col/passing_test/test.log", PARSER.to_string()),
        ("src/parser_test.cc", PARSER.to_string()),
        ("testdata/asan.log", PARSER.to_string()),
        ("core.7", core),
    ];

    let (bot, report) = preview_of(BAZEL, [Upload::zip("testlogs", files)]).await;

    report.has("showing 1 bug").has(LEDGER.culprit());
    assert_eq!(bot.github.world().misconduct, [""; 0]);
}

#[tokio::test]
async fn an_upload_of_one_file_is_read_as_it_is() {
    let upload = Upload::raw("server.log", LEDGER.to_string());
    let (_, report) = preview_of("1 test failed\n", [upload]).await;
    report.has(LEDGER.culprit());
}

#[tokio::test]
async fn no_call_is_made_without_an_upload_or_a_need_or_when_it_is_turned_off() {
    let bot = repository().await;
    bot.trunk_run(BAZEL).await;
    (bot.run_uploading(TRUNK, LEDGER, [logs("logs", PARSER)])).await;
    report(&bot, &[]).await.lacks(PARSER.culprit());

    bot.configure("artifacts = []").await;
    (bot.run_uploading(TRUNK, BAZEL, [logs("logs", PARSER)])).await;
    report(&bot, &[]).await.lacks("artifact");

    assert!(bot.github.calls(Route::LIST_ARTIFACTS).is_empty());
}

#[tokio::test]
async fn a_log_cannot_borrow_from_another_run_or_an_earlier_attempt() {
    let bot = repository().await;
    let theirs = bot.start_run(TRUNK, &[JOB]).await;
    let id = bot.upload(&theirs, JOB, logs("logs", LEDGER));
    bot.finish(&theirs, JOB, PARSER).await;
    let borrowing = format!("{BAZEL}Artifact ID is {id}\n");
    bot.rerun(&theirs, &borrowing).await;
    bot.trunk_run(&borrowing).await;

    report(&bot, &[]).await.lacks(LEDGER.culprit());

    assert_eq!(bot.github.calls(Route::LIST_ARTIFACTS).len(), 2);
    assert!(bot.github.calls(Route::ARTIFACT).is_empty());
}

#[tokio::test]
async fn an_artifact_is_found_on_a_later_page_of_its_runs_list() {
    let bot = repository().await;
    let build = bot.start_run(TRUNK, &[JOB, "docs"]).await;
    bot.upload(&build, JOB, logs("logs", LEDGER));
    for number in 0..120 {
        bot.upload(&build, "docs", logs(&format!("logs-{number}"), PARSER));
    }
    bot.finish(&build, "docs", Outcome::Passed).await;
    bot.finish(&build, JOB, BAZEL).await;

    let report = report(&bot, &[]).await;

    report.has("showing 1 bug").has(LEDGER.culprit());
}

#[tokio::test]
async fn an_unread_artifact_is_counted_and_loses_nothing_of_the_console() {
    let whole = logs("logs", LEDGER);
    for (upload, downloads) in [
        (whole.clone().expired(), 0),
        (whole.clone().listed_with_size(2 << 30), 0),
        (Upload::raw("logs", whole.bytes.slice(..60)), 1),
        (Upload::raw("logs", ""), 1),
    ] {
        let (bot, report) = preview_of(&abort_in("CartTest.Pays"), [upload]).await;

        report.has("CartTest.Pays").has(ONE_UNREAD);
        assert_eq!(bot.github.calls(Route::ARTIFACT).len(), downloads);
    }
}

#[tokio::test]
async fn a_partly_read_artifact_keeps_its_crash() {
    let seven_zip = b"7z\xbc\xaf\x27\x1c".to_vec();
    let files = [("a.7z", seven_zip), (TEST_LOG, LEDGER.to_string().into())];
    let (_, report) = preview_of(BAZEL, [Upload::zip("logs", files)]).await;
    report.has(LEDGER.culprit()).has(ONE_UNREAD);
}

#[tokio::test]
async fn beyond_two_artifacts_are_read_until_the_failure_is_explained() {
    let empty = |name| Upload::zip(name, [("a.txt", "nothing")]);
    let uploads = [
        empty("a-log"),
        empty("b-log"),
        logs("logs", LEDGER),
        logs("wheels", PARSER),
    ];

    let (bot, report) = preview_of(BAZEL, uploads).await;

    report.has(LEDGER.culprit()).lacks(ONE_UNREAD);
    assert_eq!(bot.github.calls(Route::LIST_ARTIFACTS).len(), 1);
    assert_eq!(bot.github.calls(Route::ARTIFACT).len(), 3);
}

#[tokio::test]
async fn a_packed_core_file_is_no_loss() {
    let files = [("core.1.xz", b"\xfd7zXZ\0broken".to_vec())];
    let (_, report) = preview_of(BAZEL, [Upload::zip("logs", files)]).await;
    report.lacks(ONE_UNREAD);
}

#[tokio::test]
async fn an_outage_leaves_an_artifact_unread() {
    let bot = repository().await;
    (bot.run_uploading(TRUNK, BAZEL, [logs("logs", LEDGER)])).await;
    for fault in [
        Fault::Error.on(Route::LIST_ARTIFACTS),
        Fault::Forbidden.on(Route::ARTIFACT),
        Fault::CutShort.on(Route::ARTIFACT_BLOB),
    ] {
        bot.github.inject(fault);
        report(&bot, &[]).await.has(ONE_UNREAD);
    }
}
