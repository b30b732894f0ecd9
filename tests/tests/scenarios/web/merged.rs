//! Two crashes that may be one bug: side by side, and as they count once they are merged.

use super::*;

/// One job's log with two leaks.
fn two_leaks(outbox: u64, inbox: u64) -> String {
    leak_of(outbox) + &other_leak_of(inbox)
}

fn other_leak_of(bytes: u64) -> String {
    (leak_of(bytes).replace("mail::Outbox::Enqueue", "feed::Inbox::Fetch"))
        .replace("mail::Campaign::Launch", "feed::Poller::Poll")
        .replace("mail/outbox", "feed/inbox")
        .replace("==71==", "==72==")
}

/// The signature's count, and the bytes that each of its sightings lost.
async fn counts(bot: &TestBot, id: &str) -> (u64, Vec<u64>) {
    let path = format!("{}/signatures/{id}", repo_path(bot));
    let total = public_json(bot, &path).await["sightings"].as_u64().unwrap();
    let list = public_json(bot, &format!("{path}/sightings")).await;
    let items = list["items"].as_array().unwrap().iter();
    (
        total,
        items.filter_map(|it| it["leaked_bytes"].as_u64()).collect(),
    )
}

#[tokio::test]
async fn a_job_that_showed_both_counts_once_with_the_sum() {
    let bot = TestBot::start().await;
    bot.trunk_run(&two_leaks(64, 100)).await;
    let (outbox, inbox) = (
        &found(&bot, "Outbox").await[0],
        &found(&bot, "Inbox").await[0],
    );
    let issue = bot
        .issues()
        .into_iter()
        .find(|&it| bot.signature(it) == *outbox)
        .unwrap();

    bot.command(issue, &format!("merge {inbox} into {outbox}"))
        .await;
    assert_eq!(counts(&bot, outbox).await, (1, vec![164]));
    bot.trunk_run(&two_leaks(64, 200)).await;

    assert_eq!(counts(&bot, outbox).await, (2, vec![264, 164]));
    bot.text(issue).has("| 264 |").has("| 164 |");
    let shown = page(&bot, &signature_path(&bot, issue)).await;
    shown
        .has("2 sightings in the 30 days")
        .has("2 of 2 runs")
        .has("264 bytes lost");
    page(&bot, &repo_path(&bot))
        .await
        .has(r#"<dd class="row">2<"#);

    bot.command(issue, &format!("split {inbox}")).await;
    assert_eq!(counts(&bot, outbox).await, (2, vec![64, 64]));
    assert_eq!(counts(&bot, inbox).await, (2, vec![200, 100]));
}

#[tokio::test]
async fn a_job_that_failed_of_one_crash_is_lost_time_though_the_other_was_retried() {
    for [retried, failing] in [[LEDGER, PARSER], [PARSER, LEDGER]] {
        let bot = TestBot::start().await;
        let run = async || {
            let build = bot.start_run(TRUNK, &[JOB]).await;
            bot.clock.advance(19 * MINUTE);
            let log = passed_on_retry(retried) + &failing.to_string();
            bot.finish(&build, JOB, &log).await;
        };
        run().await;
        let (kept, spare) = (found(&bot, "ledger").await, found(&bot, "parser").await);
        let path = format!("{}/signatures", repo_path(&bot));
        let costs = async || {
            let list = public_json(&bot, &path).await;
            let weeks = list["items"]
                .as_array()
                .unwrap()
                .iter()
                .map(|it| &it["week"]);
            let fields = ["hidden_by_retries", "ci_minutes_lost"];
            let mut all = Vec::from_iter(weeks.map(|it| fields.map(|f| it[f].as_u64().unwrap())));
            all.sort();
            all
        };
        assert_eq!(costs().await, [[0, 20], [1, 0]]);

        let merge = format!("merge {} into {}", spare[0], kept[0]);
        bot.command(bot.issues()[0], &merge).await;
        assert_eq!(costs().await, [[0, 20]]);
        run().await;
        assert_eq!(costs().await, [[0, 40]]);
    }
}

#[tokio::test]
async fn the_sum_excuses_no_leak_that_has_grown() {
    let bot = TestBot::start().await;
    bot.trunk_run(&two_leaks(64, 64)).await;
    let issues = bot.issues();
    bot.command(issues[1], &format!("merge into {}", issues[0]))
        .await;

    assert_eq!(
        bot.verdicts(bot.pull_run("alice", &leak_of(641)).await),
        [Possible]
    );
    bot.assert_known(bot.pull_run("bob", &two_leaks(64, 64)).await, issues[0]);
}

#[tokio::test]
async fn the_sum_of_a_jobs_leaks_is_held_against_the_witnesss_sum() {
    let bot = TestBot::start().await;
    let kept = bot.track(&leak_of(64)).await;
    let spare = bot.track(&other_leak_of(64)).await;
    bot.command(spare, &format!("merge into {kept}")).await;

    let both = bot.pull_run("alice", &two_leaks(600, 600)).await;
    assert_eq!(bot.verdicts(both), [Possible]);
    bot.comment(both).has("1200 bytes here and only 64 there");

    bot.trunk_run(&two_leaks(64, 64)).await;
    bot.assert_known(both, kept);
}

#[tokio::test]
async fn the_leaks_of_different_jobs_are_not_summed() {
    let bot = TestBot::start().await;
    let jobs = |size| [("a", leak_of(size)), ("b", other_leak_of(size))];
    let jobs = |size| jobs(size).map(|(job, log)| (job, (&log).into()));
    bot.run_jobs(TRUNK, jobs(64)).await;
    let issues = bot.issues();
    bot.command(issues[1], &format!("merge into {}", issues[0]))
        .await;

    let apart = bot.open_pull("alice").await;
    bot.run_jobs(apart, jobs(600)).await;
    bot.assert_known(apart, issues[0]);
    let together = bot.pull_run("alice", &two_leaks(600, 600)).await;
    assert_eq!(bot.verdicts(together), [Possible]);
}

#[tokio::test]
async fn side_by_side_marks_where_the_memory_was_freed_and_says_where_to_merge() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    let freed_elsewhere = LEDGER
        .to_string()
        .replace("Store::Expire", "Janitor::Sweep");
    let pull = bot.pull_run("alice", &freed_elsewhere).await;
    assert_ne!(bot.signature(pull), bot.signature(issue));

    for thread in [issue, pull] {
        let shown = page(&bot, &signature_path(&bot, thread)).await;
        shown.has("What differs:</b> where the memory was freed.");
        shown.has("The stack that crashed: the same in both");
        let mut marked = all(r#"(?s) differs">.*?<code>(.*?)<"#, &shown);
        marked.sort();
        assert_eq!(marked, ["ledger::Janitor::Sweep", "ledger::Store::Expire"]);
        let place = &all(r#"as a comment on <a href="(.*?)""#, &shown)[0];
        assert!(place.ends_with(&format!("/issues/{}", issue.0)), "{place}");
    }
}

#[tokio::test]
async fn side_by_side_marks_the_test_and_points_to_a_pull_request_without_an_issue() {
    let bot = TestBot::start().await;
    let pull = bot.pull_run("alice", LEDGER).await;
    bot.pull_run("alice", LEDGER.lookalike()).await;

    let shown = page(&bot, &signature_path(&bot, pull)).await;

    shown.has(format!("<mark><code>{}<", LEDGER.lookalike().test()));
    shown.has("Its report has no such stack.");
    let place = &all(r#"as a comment on <a href="(.*?)""#, &shown)[0];
    assert!(place.ends_with(&format!("/pull/{}", pull.0)), "{place}");
}
