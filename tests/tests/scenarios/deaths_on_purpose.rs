//! `alibi-run` also sees the children that a passing test kills. They are no crashes.

use crate::prelude::*;
use crate::preview::{report, repository};

#[tokio::test]
async fn one_in_a_log_or_an_artifact_is_not_recorded() {
    let bot = TestBot::start().await;
    let pull = bot.open_pull("alice").await;

    for on in [TRUNK.into(), Trigger::Pull(pull)] {
        let upload = Upload::zip("logs", [("tests.log", DEATH_ON_PURPOSE)]);
        bot.run(on.clone(), DEATH_ON_PURPOSE).await;
        bot.run_uploading(on, FAILED_TEST, [upload]).await;
    }

    assert_eq!(bot.sightings().await, 0);
    assert!(bot.issues().is_empty() && bot.is_silent(pull));
}

#[tokio::test]
async fn a_real_crash_beside_one_still_is() {
    let bot = TestBot::start().await;

    let log = format!("{DEATH_ON_PURPOSE}{}", traced(&[]));
    let pull = bot.pull_run("alice", &log).await;

    assert_eq!(bot.verdicts(pull), [New]);
    bot.comment(pull).has("MeasureShrinkage").lacks("Refuse");
}

#[tokio::test]
async fn preview_leaves_them_out() {
    let bot = repository().await;

    (bot.trunk_run(&format!("{DEATH_ON_PURPOSE}{}", traced(&[])))).await;

    let report = report(&bot, &[]).await;
    report.has("MeasureShrinkage").lacks("Refuse");
}
