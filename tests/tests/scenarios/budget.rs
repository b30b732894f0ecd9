//! What Alibi may spend: GitHub's calls and writes, and room in the store.

use crate::prelude::*;

#[track_caller]
fn assert_at_most(most: usize, calls: &[Call]) {
    let calls: Vec<_> = calls.iter().map(Call::to_string).collect();
    assert!(calls.len() <= most, "more than {most}: {calls:#?}");
}

#[tokio::test]
async fn a_passing_job_costs_no_call_after_the_days_first_on_a_trunk() {
    let bot = TestBot::start().await;
    let pull = bot.open_pull("alice").await;
    bot.github.forget_calls();
    bot.trunk_run(Outcome::Passed).await;
    assert_at_most(1, &bot.github.charged_calls());
    bot.github.forget_calls();

    for on in [TRUNK.into(), Trigger::Pull(pull)] {
        bot.run(on.clone(), Outcome::Passed).await;
        bot.act(|repo| repo.set_status(&on, JENKINS_CONTEXT, "success", None))
            .await;
    }

    assert_at_most(0, &bot.github.calls(Route::ANY));
}

#[tokio::test]
async fn a_scheduled_one_costs_one() {
    let bot = TestBot::start().await;
    bot.trunk_run(FAILED_TEST).await;
    bot.github.forget_calls();

    let (event, branch) = ("schedule", TRUNK.into());
    bot.run(Trigger::Event { event, branch }, Outcome::Passed)
        .await;

    assert_at_most(1, &bot.github.charged_calls());
}

#[tokio::test]
async fn a_failure_without_a_crash_costs_two() {
    let bot = TestBot::start().await;
    let pull = bot.open_pull("alice").await;

    for on in [TRUNK.into(), Trigger::Pull(pull)] {
        bot.github.forget_calls();
        bot.run(on, FAILED_TEST).await;
        assert_at_most(2, &bot.github.charged_calls());
    }
}

#[tokio::test]
async fn a_known_crash_on_a_pull_request_costs_twelve() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;

    for author in ["alice", "bob", "carol"] {
        bot.github.forget_calls();
        bot.assert_known(bot.pull_run(author, LEDGER).await, issue);
        assert_at_most(12, &bot.github.charged_calls());
    }
}

#[tokio::test]
async fn another_sighting_does_not_touch_the_pull_requests_that_already_know() {
    let bot = TestBot::start().await;
    bot.track(LEDGER).await;
    for author in 0..15 {
        bot.pull_run(format!("author-{author}").as_str(), LEDGER)
            .await;
    }
    bot.github.forget_calls();

    bot.pull_run("alice", LEDGER).await;
    assert_at_most(12, &bot.github.charged_calls());

    bot.github.forget_calls();
    bot.trunk_run(LEDGER).await;
    assert_at_most(1, &bot.github.writes());
}

#[tokio::test]
async fn two_hundred_jobs_with_one_crash_cost_ten_writes() {
    let names: Vec<_> = (0..200).map(|shard| format!("shard {shard}")).collect();
    let jobs = || names.iter().map(|name| (name.as_str(), LEDGER.into()));
    let bot = TestBot::start().await;
    let pull = bot.open_pull("alice").await;

    for on in [TRUNK.into(), Trigger::Pull(pull)] {
        bot.github.forget_calls();
        bot.run_jobs(on, jobs()).await;
        assert_at_most(10, &bot.github.writes());
    }

    bot.assert_known(pull, bot.only_issue());
    assert_eq!(bot.sightings().await, 400);
}

#[tokio::test]
async fn so_do_jobs_that_end_minutes_apart() {
    let names: Vec<_> = (0..30).map(|shard| format!("shard {shard}")).collect();
    let names: Vec<_> = names.iter().map(String::as_str).collect();
    let bot = TestBot::start().await;
    let pull = bot.open_pull("alice").await;

    for on in [TRUNK.into(), Trigger::Pull(pull)] {
        bot.github.forget_calls();
        let build = bot.start_run(on, &names).await;
        for name in &names {
            bot.finish(&build, name, LEDGER).await;
        }
        assert_at_most(10, &bot.github.writes());
    }
}

#[tokio::test]
async fn the_store_levels_off() {
    let bot = TestBot::start().await;
    let mut records = Vec::new();

    for _ in 0..12 {
        bot.trunk_run(Outcome::Passed).await;
        bot.trunk_run(LEDGER).await;
        let pull = bot.pull_run("alice", LEDGER).await;
        bot.command(pull, "explain").await;
        bot.merge(pull).await;
        bot.wait(30 * DAY).await;
        records.push(bot.export().await.lines().count());
    }

    assert!(records[11] <= records[7], "month by month: {records:?}");
    assert!(bot.is_open(bot.only_issue()));
}

#[tokio::test]
async fn tables_of_more_than_a_page_are_pruned_to_their_end() {
    let bot = TestBot::start().await;
    let names: Vec<_> = (0..1100).map(|shard| format!("shard-{shard}")).collect();
    let jobs = names.iter().map(|name| (name.as_str(), Outcome::Passed));
    bot.run_jobs(TRUNK, jobs).await;
    Text(bot.export().await).has("shard-1099");

    bot.wait(100 * DAY).await;

    let export = Text(bot.export().await);
    export.lacks("shard-").lacks(r#""table":"totals""#);
}
