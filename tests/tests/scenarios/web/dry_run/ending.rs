//! After a dry run, nothing that it imagined is left.

use super::*;

/// Turns `dry_run` off, and checks that the store names no imagined issue or comment.
async fn end(bot: &TestBot) {
    assert_left_alone(bot);
    bot.configure("").await;
    let imagined = ((1_u64 << 52) / 100).to_string();
    (Text(bot.export().await).lacks(imagined))
        .lacks("dry-run-")
        .lacks(r#""table":"dry_run"#)
        .lacks(r#""dry_run":{"#);
}

#[tokio::test]
async fn nothing_is_posted_until_a_crash_happens_again() {
    let bot = on_a_dry_run().await;
    (bot.run_jobs(TRUNK, BUGS.map(|bug| (bug.area, bug.into())))).await;
    let pull = bot.pull_run("alice", LEDGER).await;
    assert!(
        signatures(&bot)
            .await
            .iter()
            .all(|it| it["issue"].is_null())
    );

    end(&bot).await;
    bot.restart().await;

    assert_left_alone(&bot);
    assert!(
        signatures(&bot)
            .await
            .iter()
            .all(|it| it["state"] == "untracked")
    );
    first_page(&bot)
        .await
        .has("not on a dry run")
        .lacks("<article");

    // The day's budget is whole.
    for bug in &BUGS[..5] {
        bot.trunk_run(*bug).await;
    }
    let issues = bot.issues();
    assert!(
        issues.len() == 5
            && issues
                .iter()
                .all(|it| bot.text(*it).signatures().len() == 1)
    );
    bot.assert_known(pull, issues[0]);
}

#[tokio::test]
async fn an_issue_that_a_person_filed_meanwhile_tracks_the_crash() {
    let bot = on_a_dry_run().await;
    bot.trunk_run(LEDGER).await;
    let theirs = bot.file_issue("rita", &pasted(LEDGER)).await;

    end(&bot).await;
    assert_left_alone(&bot);
    bot.trunk_run(LEDGER).await;

    assert_eq!(bot.issues(), []);
    bot.assert_known(bot.pull_run("alice", LEDGER).await, theirs);
}

#[tokio::test]
async fn a_real_issue_that_was_merged_into_an_imagined_one_tracks_both() {
    let bot = TestBot::start().await;
    let real = bot.track(LEDGER).await;
    bot.configure(DRY_RUN).await;
    bot.github.forget_calls();
    bot.trunk_run(PARSER).await;
    let merge = format!("merge into {}", id_of(&bot, PARSER).await);
    bot.command(real, &merge).await;
    first_page(&bot).await.has("Closed as duplicate");

    end(&bot).await;
    bot.trunk_run(PARSER).await;

    assert!(bot.is_open(bot.only_issue()));
    bot.assert_known(bot.pull_run("alice", PARSER).await, real);
}

#[tokio::test]
async fn a_real_issue_whose_breakage_ended_meanwhile_is_closed_afterwards() {
    let bot = TestBot::start().await;
    bot.trunk_run(Outcome::Passed).await;
    let guilty = bot.land(Proposal::by("dana").titled("Evict pages")).await;
    bot.trunk_runs(3, LEDGER).await;
    bot.configure(DRY_RUN).await;
    bot.github.forget_calls();
    bot.revert(guilty).await;
    bot.trunk_run(Outcome::Passed).await;
    first_page(&bot).await.has("Closed as completed");

    end(&bot).await;
    bot.wait(2 * DAY).await;

    assert!(!bot.is_open(bot.only_issue()));
}

#[tokio::test]
async fn a_label_that_a_command_gave_reaches_the_real_issue_afterwards() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    bot.configure(DRY_RUN).await;
    bot.github.forget_calls();
    bot.command(issue, "label gpu").await;
    bot.trunk_run(LEDGER).await;

    end(&bot).await;
    bot.wait(2 * DAY).await;

    assert_eq!(bot.labels(issue), ["crash", "gpu"]);
}

#[tokio::test]
async fn an_imagined_digest_links_nothing_on_github_and_gives_way_to_a_real_one() {
    let bot = TestBot::start().await;
    bot.configure("dry_run = true\ndigest = true").await;
    bot.trunk_run(LEDGER).await;
    bot.wait(2 * HOUR).await;
    bot.wait(7 * DAY).await;
    bot.trunk_run(LEDGER).await;
    bot.wait(2 * HOUR).await;
    assert_eq!(entries(&bot).await.len(), 2);
    first_page(&bot).await.lacks("/issues/");
    let week = format!("{}/week", repo_path(&bot));
    Text(bot.admin_get(&week).await).lacks("/issues/");
    Text(bot.admin_get(&format!("/api/v1{week}")).await).lacks("/issues/");

    end(&bot).await;
    bot.configure("digest = true").await;
    bot.wait(2 * HOUR).await;

    (bot.text(bot.only_issue()).has("alibi:digest")).lacks("dry-run");
}

#[tokio::test]
async fn a_real_overflow_issue_does_not_keep_what_the_dry_run_listed() {
    let bot = TestBot::start().await;
    bot.configure("issues_per_day = 0").await;
    let overflow = bot.track(LEDGER).await;
    bot.configure("issues_per_day = 0\ndry_run = true").await;
    bot.github.forget_calls();
    bot.trunk_run(PARSER).await;

    end(&bot).await;

    assert_ne!(bot.track(PARSER).await, overflow);
}

#[tokio::test]
async fn a_real_excuse_that_the_dry_run_withdrew_is_corrected() {
    let bot = TestBot::start().await;
    bot.track(LEDGER).await;
    let pull = bot.pull_run("alice", LEDGER).await;
    bot.configure(DRY_RUN).await;
    bot.github.forget_calls();
    bot.push_to(pull).await;
    bot.run(pull, PARSER).await;
    assert_eq!(bot.verdicts(pull), [Known]);

    end(&bot).await;

    assert_eq!(bot.verdicts(pull), [New]);
}

#[tokio::test]
async fn a_reply_that_names_an_imagined_issue_is_not_posted_late() {
    let bot = on_a_dry_run().await;
    bot.trunk_run(LEDGER).await;
    (bot.github).inject(Fault::Error.on(Route::LIST_COMMENTS).always());
    let theirs = bot.file_issue("rita", &pasted(LEDGER)).await;
    assert_eq!(bot.exhausted_jobs().await, 1);

    bot.configure("").await;
    bot.github.recover();
    bot.wait(2 * DAY).await;

    assert_eq!(bot.exhausted_jobs().await, 0);
    bot.text(theirs).lacks("dry-run");
}

#[tokio::test]
async fn a_long_dry_run_forgets_closed_pull_requests_and_keeps_its_issues() {
    let bot = on_a_dry_run().await;
    bot.trunk_run(LEDGER).await;
    let open = bot.pull_run("alice", PARSER).await;
    let merged = bot.pull_run("bob", LEDGER).await;
    bot.merge(merged).await;

    bot.wait(40 * DAY).await;

    let names = found(r#"id="thread-(.*?)""#, &first_page(&bot).await.0);
    assert_eq!(names, [open.0.to_string(), "dry-run-1".to_owned()]);
    end(&bot).await;
}

#[tokio::test]
async fn a_real_issue_does_not_tell_of_an_imagined_reopening() {
    let bot = TestBot::start().await;
    bot.trunk_run(Outcome::Passed).await;
    let guilty = bot.land(Proposal::by("dana").titled("Evict pages")).await;
    bot.trunk_runs(3, LEDGER).await;
    bot.configure(DRY_RUN).await;
    bot.github.forget_calls();
    bot.revert(guilty).await;
    bot.trunk_run(Outcome::Passed).await;
    bot.wait(HOUR).await;
    bot.land(Proposal::by("dana").titled("Free pages")).await;
    bot.trunk_run(LEDGER).await;
    first_page(&bot).await.has("Reopened:");

    end(&bot).await;
    bot.trunk_run(LEDGER).await;

    bot.text(bot.only_issue()).lacks("Reopened:");
    Text(bot.export().await).lacks(r#"{"reopened":"#);
}

#[tokio::test]
async fn an_imagined_closing_for_silence_leaves_no_fix_and_no_return() {
    let bot = on_a_dry_run().await;
    for _ in 0..4 {
        bot.trunk_run(LEDGER).await;
        bot.trunk_run(Outcome::Passed).await;
    }
    bot.wait(13 * DAY).await;
    crate::rates::pass(&bot, 30).await;
    bot.wait(2 * DAY).await;
    first_page(&bot).await.has("Closed as completed");
    bot.trunk_run(LEDGER).await;
    Text(bot.export().await)
        .has("past_fixes")
        .has("returned_at");

    end(&bot).await;

    Text(bot.export().await)
        .lacks("past_fixes")
        .lacks("returned_at");
}

#[tokio::test]
async fn a_real_issue_that_was_merged_into_another_is_closed_afterwards() {
    let bot = TestBot::start().await;
    let (kept, spare) = (bot.track(LEDGER).await, bot.track(PARSER).await);
    bot.configure(DRY_RUN).await;
    bot.github.forget_calls();
    bot.command(spare, &format!("merge into {kept}")).await;

    end(&bot).await;

    assert!(bot.is_open(kept) && !bot.is_open(spare));
}

#[tokio::test]
async fn the_other_writes_are_forgotten_too() {
    let bot = on_a_dry_run().await;
    bot.configure("dry_run = true\nretri = true").await;
    first_page(&bot).await.has("Other writes");

    end(&bot).await;

    first_page(&bot).await.lacks("Other writes");
}

#[tokio::test]
async fn a_split_holds_and_reopens_the_real_duplicate_afterwards() {
    let bot = TestBot::start().await;
    let (kept, spare) = (bot.track(LEDGER).await, bot.track(PARSER).await);
    let id = id_of(&bot, PARSER).await;
    bot.command(spare, &format!("merge into {kept}")).await;
    bot.configure(DRY_RUN).await;
    bot.github.forget_calls();
    bot.command(kept, &format!("split {id}")).await;
    assert_eq!(signatures(&bot).await.len(), 2);

    end(&bot).await;
    bot.wait(2 * DAY).await;

    assert_eq!(signatures(&bot).await.len(), 2);
    assert!(bot.is_open(spare));
}
