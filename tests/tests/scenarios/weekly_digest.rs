//! The weekly digest. The clock starts on a Monday.

use crate::prelude::*;

const MARKER: &str = "<!-- alibi:digest -->";

fn digests(bot: &TestBot) -> Vec<Number> {
    let mut issues = bot.issues();
    issues.retain(|&it| bot.text(it).contains(MARKER));
    issues
}

/// A repository whose digest lists [`LEDGER`]. Gives that crash's issue, and the digest.
async fn with_a_digest() -> (TestBot, Number, Number) {
    let bot = TestBot::start().await;
    bot.configure("digest = true").await;
    let issue = bot.track(LEDGER).await;
    bot.wait(2 * HOUR).await;
    let [digest] = digests(&bot)[..] else {
        panic!("expected one digest")
    };
    (bot, issue, digest)
}

#[tokio::test]
async fn there_is_none_unasked_and_none_for_an_empty_week() {
    let bot = TestBot::start().await;
    bot.track(LEDGER).await;
    bot.wait(9 * DAY).await;
    bot.configure("digest = true").await;
    bot.wait(DAY).await;

    assert_eq!(digests(&bot), []);
}

#[tokio::test]
async fn one_issue_is_rewritten_each_monday() {
    let (bot, issue, digest) = with_a_digest().await;
    let first = bot.text(digest);
    first.has("1 new").has("1 unowned").has(LEDGER.culprit());

    bot.wait(DAY).await;
    bot.act(|repo| repo.assign(issue, MAINTAINER, TRIAGER))
        .await;
    bot.pull_run("alice", LEDGER).await;
    bot.track(PARSER).await;
    bot.wait(4 * DAY).await;
    assert_eq!(bot.text(digest).0, first.0);

    bot.wait(2 * DAY).await;
    assert_eq!(digests(&bot), [digest]);
    (bot.text(digest).has("From 2026-03-02 to 2026-03-09"))
        .has("2 new")
        .has(format!("`{TRIAGER}`"));
    assert!(bot.thread(digest).comments.is_empty());

    bot.wait(14 * DAY).await;
    bot.text(digest).has("no crash to report");
}

#[tokio::test]
async fn a_closed_one_stays_as_it_is_and_a_deleted_one_is_made_again() {
    let (bot, _, digest) = with_a_digest().await;
    let first = bot.text(digest);
    bot.close(digest, CloseReason::Completed).await;
    bot.wait(8 * DAY).await;
    assert_eq!((digests(&bot), bot.text(digest).0), (vec![digest], first.0));

    bot.act(|repo| repo.delete_issue(digest, MAINTAINER)).await;
    bot.trunk_run(LEDGER).await;
    bot.wait(7 * DAY).await;
    assert!(matches!(digests(&bot)[..], [another] if another != digest));
}

#[tokio::test]
async fn hiding_a_crash_takes_it_out_at_once_even_of_a_digest_that_has_ended() {
    let (bot, issue, digest) = with_a_digest().await;
    bot.close(digest, CloseReason::Completed).await;
    bot.configure("digest = false").await;

    bot.command(issue, "hide").await;

    bot.text(digest).lacks(LEDGER.culprit()).lacks("1 new");
}

#[tokio::test]
async fn a_crash_hidden_during_a_dry_run_leaves_it_when_that_ends() {
    let (bot, issue, digest) = with_a_digest().await;
    bot.close(digest, CloseReason::Completed).await;
    bot.configure("dry_run = true").await;
    bot.command(issue, "hide").await;
    bot.text(digest).has(LEDGER.culprit());

    bot.configure("").await;

    bot.text(digest).lacks(LEDGER.culprit());
}

#[tokio::test]
async fn an_unclear_answer_makes_no_second_one() {
    let bot = TestBot::start().await;
    bot.track(LEDGER).await;
    bot.configure("digest = true").await;
    bot.github
        .inject(Fault::ErrorAfterEffect.on(Route::CREATE_ISSUE));

    bot.wait(DAY).await;

    assert!(matches!(digests(&bot)[..], [digest] if bot.is_open(digest)));
}

#[tokio::test]
async fn it_is_rewritten_once_more_of_the_past_has_been_read() {
    let (bot, _, digest) = with_a_digest().await;
    bot.github.world().deselect(bot.repo);
    bot.wait(DAY).await;
    bot.trunk_run(PARSER).await;

    bot.install().await;
    bot.wait(2 * HOUR).await;

    bot.text(digest).has("2 new").has(PARSER.culprit());
}
