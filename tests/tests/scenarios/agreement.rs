//! An excuse compares the pull request's crash with the witness's own. A likeness is only a hint.

use crate::prelude::*;

fn changing(author: &str, file: &str) -> Proposal {
    Proposal::by(author).with_commit(Change::new(author, format!("Tidy {file}")).writing(file, ""))
}

#[tokio::test]
async fn a_stack_is_not_excused_by_a_witness_without_one_and_stays_out_of_its_issue() {
    let bot = TestBot::start().await;
    let issue = bot.track(&LEDGER.without_stack()).await;

    let pull = bot.pull_run("alice", LEDGER.rival()).await;

    assert_eq!(bot.signature(pull), bot.signature(issue));
    assert_eq!(bot.verdicts(pull), [Possible]);
    bot.comment(pull).has("no stack to compare");
    bot.text(issue).lacks(LEDGER.rival().culprit());
}

#[tokio::test]
async fn the_trunks_crash_leads_its_issue_even_if_a_pull_request_had_a_better_one_first() {
    let bot = TestBot::start().await;
    let pull = bot.pull_run("alice", LEDGER.rival()).await;

    let issue = bot.track(&LEDGER.without_stack()).await;

    assert_eq!(bot.signature(pull), bot.signature(issue));
    bot.text(issue).lacks(LEDGER.rival().culprit());
}

#[tokio::test]
async fn an_excuse_without_a_stack_says_so() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;

    let pull = bot.pull_run("alice", &LEDGER.without_stack()).await;

    bot.assert_known(pull, issue);
    bot.comment(pull).has("No stack backs this");
}

#[tokio::test]
async fn a_bare_signal_in_the_same_test_is_a_hint_whatever_a_maintainer_links() {
    let bot = TestBot::start().await;
    let issue = bot.track(&LEDGER.as_bare_signal()).await;
    let pull = bot.pull_run("alice", &LEDGER.as_bare_signal()).await;

    bot.command(pull, &format!("link {issue}")).await;

    assert_eq!(bot.verdicts(pull), [Possible]);
    bot.comment(pull)
        .has(issue)
        .has("under `alibi-run`")
        .lacks("/alibi link");
}

#[tokio::test]
async fn each_crash_of_a_signature_needs_a_witness_of_its_own() {
    let bot = TestBot::start().await;
    let stackless = LEDGER.without_stack();
    bot.track(&stackless).await;
    let pull = bot.open_pull("alice").await;

    bot.run_jobs(
        pull,
        [("release", (&stackless).into()), ("asan", LEDGER.into())],
    )
    .await;

    assert_eq!(bot.verdicts(pull), [Possible]);
    bot.comment(pull).has(LEDGER.culprit());
}

#[tokio::test]
async fn a_change_near_the_crash_is_excused_only_by_the_very_same_stack() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    let (file, moved) = (LEDGER.file(), LEDGER.to_string().replace(":114:", ":120:"));

    let same = bot.pull_run(changing("alice", &file), LEDGER).await;
    let far = bot
        .pull_run(changing("alice", &PARSER.file()), &moved)
        .await;
    let other_line = bot.pull_run(changing("alice", &file), &moved).await;
    let other_path = bot
        .pull_run(changing("alice", &file), LEDGER.by_another_path())
        .await;

    bot.assert_known(same, issue);
    bot.comment(same).has("Caution").has(&file);
    bot.assert_known(far, issue);
    bot.comment(far).lacks("Caution");
    for pull in [other_line, other_path] {
        assert_eq!(bot.verdicts(pull), [Possible]);
        bot.comment(pull)
            .has(format!("check your change to `{file}`"));
    }
}

#[tokio::test]
async fn each_job_and_attempt_is_judged_by_its_own_lines() {
    let bot = TestBot::start().await;
    bot.track(LEDGER).await;
    let moved = LEDGER.to_string().replace(":114:", ":120:");
    let open = async || bot.open_pull(changing("alice", &LEDGER.file())).await;
    let pulls = [open().await, open().await, open().await];

    bot.run_jobs(pulls[0], [("a", LEDGER.into()), ("b", (&moved).into())])
        .await;
    bot.rerun(&bot.run(pulls[1], LEDGER).await, &moved).await;
    bot.rerun(&bot.run(pulls[2], &moved).await, LEDGER).await;

    for pull in pulls {
        assert_eq!(bot.verdicts(pull), [Possible]);
        bot.comment(pull).has("store.cc:120");
    }
}

#[tokio::test]
async fn a_rerun_without_a_stack_does_not_take_the_stack_away() {
    let bot = TestBot::start().await;
    let stackless = LEDGER.without_stack();
    bot.track(&stackless).await;
    let pull = bot.open_pull("alice").await;

    bot.rerun(&bot.run(pull, LEDGER).await, &stackless).await;

    assert_eq!(bot.verdicts(pull), [Possible]);
    bot.comment(pull).has(LEDGER.culprit());
}

#[tokio::test]
async fn a_leak_is_held_against_the_largest_in_the_witnesss_run() {
    let bot = TestBot::start().await;
    let jobs = || [("a", 64), ("b", 64_000)].map(|(job, size)| (job, (&leak_of(size)).into()));
    bot.run_jobs(TRUNK, jobs()).await;
    let pull = bot.open_pull("alice").await;

    bot.run_jobs(pull, jobs()).await;

    bot.assert_known(pull, bot.only_issue());
}

#[tokio::test]
async fn a_leak_of_over_ten_times_the_size_is_not_excused() {
    let bot = TestBot::start().await;
    let issue = bot.track(&leak_of(64)).await;

    let small = bot.pull_run("alice", &leak_of(640)).await;
    let large = bot.pull_run("alice", &leak_of(64_000)).await;

    bot.assert_known(small, issue);
    bot.comment(small).lacks("Tests after the crash");
    assert_eq!(bot.verdicts(large), [Possible]);
    bot.comment(large).has("64000 bytes here and only 64 there");
}

#[tokio::test]
async fn a_fix_excuses_only_a_crash_that_agrees_too() {
    let bot = TestBot::start().await;
    let issue = bot.track(&LEDGER.without_stack()).await;
    let pull = bot.pull_run("alice", LEDGER.rival()).await;

    bot.fix(issue).await;

    assert_eq!(bot.verdicts(pull), [Possible]);
}

#[tokio::test]
async fn the_same_message_in_another_test_turns_new_into_a_hint_when_the_trunk_shows_it() {
    let bot = TestBot::start().await;
    let pull = bot.pull_run("alice", &abort_in("Cart.Empties")).await;
    assert_eq!(bot.verdicts(pull), [New]);

    let issue = bot.track(&abort_in("Till.Opens")).await;

    assert_eq!(bot.verdicts(pull), [Possible]);
    bot.comment(pull).has(issue).has("the same message");
}

#[tokio::test]
async fn the_command_that_a_hint_offers_settles_it_for_that_crash_alone() {
    let bot = TestBot::start().await;
    let issue = bot.track(&LEDGER.without_stack()).await;
    let pull = bot.pull_run("alice", LEDGER).await;
    let command = format!("link {} {issue}", bot.signature(pull));
    bot.comment(pull).has(format!("`/alibi {command}`"));

    bot.command(pull, &command).await;

    bot.assert_known(pull, issue);
    bot.comment(pull).has("a maintainer has said");
    let other_bug = bot.pull_run("bob", LEDGER.rival()).await;
    assert_ne!(bot.verdicts(other_bug), [Known]);
}

#[tokio::test]
async fn a_merge_does_not_vouch_for_a_crash_that_had_only_joined_on_a_likeness() {
    let bot = TestBot::start().await;
    let issue = bot.track(&LEDGER.without_stack()).await;
    let pull = bot.pull_run("alice", LEDGER.rival()).await;
    let other = bot.track(PARSER).await;

    bot.command(other, &format!("merge into {issue}")).await;

    assert_eq!(bot.verdicts(pull), [Possible]);
}

#[tokio::test]
async fn a_link_to_another_signatures_issue_makes_them_one_bug() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    let pull = bot.pull_run("alice", PARSER).await;

    bot.command(pull, &format!("link {issue}")).await;

    bot.assert_known(pull, issue);
}
