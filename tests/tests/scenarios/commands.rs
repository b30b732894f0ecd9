//! Commands, who may give them, and how they fail. See also `regrouping`, `reruns` and `fixes`.

use crate::prelude::*;

#[tokio::test]
async fn label_and_unlabel_change_the_issue_and_keep_its_other_labels() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;

    let command = bot.command(issue, "label flaky, area: storage/hot").await;
    assert_eq!(bot.labels(issue), ["area: storage/hot", "crash", "flaky"]);
    assert_eq!(bot.reactions(command), ["+1"]);
    assert_eq!(bot.replies(command), []);

    bot.command(issue, "unlabel area: storage/hot").await;
    assert_eq!(bot.labels(issue), ["crash", "flaky"]);
}

#[tokio::test]
async fn a_label_waits_on_the_signature_until_it_has_an_issue() {
    let bot = TestBot::start().await;
    let pull = bot.pull_run("alice", LEDGER).await;

    bot.command(pull, "label gpu").await;
    let issue = bot.track(LEDGER).await;

    assert_eq!(bot.labels(issue), ["crash", "gpu"]);
    assert!(bot.labels(pull).is_empty());
}

#[tokio::test]
async fn triage_may_label_and_nothing_more() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;

    bot.say(issue, TRIAGER, "/alibi label gpu").await;
    let refused = bot.say(issue, TRIAGER, "/alibi ignore").await;

    assert_eq!(bot.labels(issue), ["crash", "gpu"]);
    bot.reply(refused).has("permission");
    bot.assert_known(bot.pull_run("alice", LEDGER).await, issue);
}

#[tokio::test]
async fn a_stranger_changes_nothing_not_even_on_their_own_pull_request() {
    let bot = TestBot::start().await;
    let issue = bot.track(PARSER).await;
    let pull = bot.pull_run("alice", LEDGER).await;
    let before = (bot.comment(pull), bot.text(issue), bot.labels(issue));
    let (known, head) = (bot.signature(issue), bot.with_repo(|it| it.tip(TRUNK)));

    for command in [
        format!("label {known} gpu"),
        format!("unlabel {known} crash"),
        format!("merge into {issue}"),
        format!("split {known}"),
        format!("link {issue}"),
        format!("fixed-by {known} {head}"),
        "open".into(),
        "ignore".into(),
        "unignore".into(),
    ] {
        let comment = bot.say(pull, "alice", &format!("/alibi {command}")).await;
        assert_eq!(bot.reactions(comment), ["confused"], "{command}");
        bot.reply(comment).has("permission");
    }

    assert_eq!(
        (bot.comment(pull), bot.text(issue), bot.labels(issue)),
        before
    );
    assert_eq!(bot.issues(), [issue]);
}

#[tokio::test]
async fn a_failed_permission_check_grants_nothing() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    bot.github
        .inject(Fault::Error.on(Route::PERMISSION).times(2));

    let comment = bot.say(issue, "mallory", "/alibi label gpu").await;

    bot.reply(comment).has("permission");
    assert_eq!(bot.labels(issue), ["crash"]);
}

#[tokio::test]
async fn anyone_may_ask_for_help() {
    let bot = TestBot::start().await;
    let issue = bot.file_issue("rita", "What can this bot do?").await;

    let reply = bot.reply(bot.say(issue, "rita", "/alibi help").await);

    let names = "label unlabel merge split link open ignore unignore fixed-by retry explain help";
    for name in names.split(' ') {
        reply.has(format!("/alibi {name}"));
    }
}

#[tokio::test]
async fn explain_shows_anyone_the_frames_the_witness_and_who_did_what() {
    let bot = TestBot::start().await;
    let witness = bot.trunk_run(LEDGER).await;
    bot.say(bot.only_issue(), TRIAGER, "/alibi label gpu").await;
    let pull = bot.pull_run("alice", LEDGER).await;

    let reply = bot.reply(bot.say(pull, "rita", "/alibi explain").await);

    reply.has(LEDGER.culprit()).has("testing::Test::Run");
    reply.has(bot.run_url(&witness)).has(TRIAGER).has("gpu");
}

#[tokio::test]
async fn a_typo_gets_the_nearest_command() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;

    let comment = bot.command(issue, "lable gpu").await;

    bot.reply(comment).has("`/alibi label`");
    assert_eq!(bot.labels(issue), ["crash"]);
}

#[tokio::test]
async fn a_command_that_cannot_be_carried_out_changes_nothing_and_says_why() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    let pull = bot.open_pull("alice").await;
    let (body, signature) = (bot.thread(issue).body, bot.signature(issue));

    for (command, cause) in [
        ("label".into(), "label [SIG]"),
        (format!("label {}", "x".repeat(51)), "50"),
        ("label deadbeef gpu".into(), "no signature"),
        ("merge into #999".into(), "999"),
        (format!("merge into {signature}"), "already"),
        (format!("split {signature}"), "not merged"),
        ("link #999".into(), "999"),
        (format!("link {pull}"), "no issue"),
        ("open".into(), "already"),
        ("ignore for ever".into(), "for 30d"),
        ("fixed-by 0123456789abcdef".into(), "no such commit"),
        (format!("fixed-by {pull}"), "merged"),
        ("retry".into(), "pull request"),
    ] {
        let comment = bot.command(issue, &command).await;
        assert_eq!(bot.reactions(comment), ["confused"], "{command}");
        bot.reply(comment).has(cause);
    }

    assert_eq!(bot.thread(issue).body, body);
    assert_eq!(bot.labels(issue), ["crash"]);
}

#[tokio::test]
async fn a_thread_with_several_signatures_or_none_needs_one_named() {
    let bot = TestBot::start().await;
    let (ledger, parser) = (bot.track(LEDGER).await, bot.track(PARSER).await);
    let several = bot.open_pull("alice").await;
    let jobs = [("linux", LEDGER.into()), ("macos", PARSER.into())];
    bot.run_jobs(several, jobs).await;
    let none = bot.open_pull("bob").await;

    let reply = bot.reply(bot.command(several, "label gpu").await);
    reply.has(bot.signature(ledger)).has(bot.signature(parser));
    reply.has(LEDGER.culprit()).has(PARSER.culprit());
    bot.reply(bot.command(none, "label gpu").await)
        .has("no signature");

    bot.command(none, &format!("label {} gpu", bot.signature(parser)))
        .await;
    assert_eq!(bot.labels(ledger), ["crash"]);
    assert_eq!(bot.labels(parser), ["crash", "gpu"]);
}

#[tokio::test]
async fn only_a_line_of_its_own_is_a_command() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;

    let text = "Try /alibi label inline\r\n\r\n> /alibi label quoted\r\n\r\n\
                ```\r\n/alibi label fenced\r\n```\r\n\r\n`/alibi label span`\r\n\r\n\
                /alibi label one\r\n/alibi label two\r\n";
    bot.say(issue, MAINTAINER, text).await;

    assert_eq!(bot.labels(issue), ["crash", "one", "two"]);
}

#[tokio::test]
async fn editing_a_comment_does_not_run_its_command_again() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    let comment = bot.command(issue, "label gpu").await;
    bot.command(issue, "unlabel gpu").await;

    bot.act(|repo| repo.edit_comment(comment, "/alibi label gpu\nI think."))
        .await;

    assert_eq!(bot.labels(issue), ["crash"]);
}

#[tokio::test]
async fn open_opens_the_issue_but_excuses_nothing() {
    let bot = TestBot::start().await;
    let pull = bot.pull_run("alice", LEDGER).await;

    bot.command(pull, "open").await;

    assert_eq!(bot.signature(bot.only_issue()), bot.signature(pull));
    assert_eq!(bot.verdicts(pull), [New]);
}

#[tokio::test]
async fn an_ignored_crash_is_counted_in_silence() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    let earlier = bot.pull_run("alice", LEDGER).await;

    bot.command(issue, "ignore").await;
    let later = bot.pull_run("bob", LEDGER).await;
    assert_eq!(bot.verdicts(earlier), []);
    assert!(bot.is_silent(later));
    assert_eq!(bot.sightings().await, 3);

    bot.command(issue, "unignore").await;
    bot.assert_known(earlier, issue);
    bot.assert_known(later, issue);
}

#[tokio::test]
async fn ignoring_for_a_time_ends_by_itself() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    bot.command(issue, "ignore for 3d").await;

    bot.wait(2 * DAY).await;
    assert!(bot.is_silent(bot.pull_run("alice", LEDGER).await));

    bot.wait(2 * DAY).await;
    bot.assert_known(bot.pull_run("bob", LEDGER).await, issue);
}

#[tokio::test]
async fn an_ignored_crash_opens_no_issue() {
    let bot = TestBot::start().await;
    let pull = bot.pull_run("alice", LEDGER).await;
    bot.command(pull, "ignore").await;

    bot.trunk_run(LEDGER).await;

    assert_eq!(bot.issues(), []);
}

#[tokio::test]
async fn a_job_with_an_ignored_crash_is_named_beside_a_verdict() {
    let bot = TestBot::start().await;
    bot.track(LEDGER).await;
    bot.command(bot.track(PARSER).await, "ignore").await;
    let pull = bot.open_pull("alice").await;

    (bot.run_jobs(pull, [("linux", LEDGER.into()), ("macos", PARSER.into())])).await;

    assert_eq!(bot.verdicts(pull), [Known]);
    bot.comment(pull).has("`macos`");
}

#[tokio::test]
async fn a_link_to_an_issue_that_cannot_be_seen_closes_nothing() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;

    let command = bot.command(issue, "link acme/misspelt#5").await;

    bot.reply(command).has("cannot see");
    assert!(bot.is_open(issue));
}

#[tokio::test]
async fn one_stranger_cannot_use_up_the_comments_that_github_allows() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    for _ in 0..30 {
        bot.reply(bot.say(issue, "troll", "/alibi help").await);
    }

    assert_eq!(
        bot.replies(bot.say(issue, "troll", "/alibi help").await),
        []
    );
    bot.reply(bot.say(issue, "alice", "/alibi help").await);

    bot.wait(HOUR).await;
    bot.reply(bot.say(issue, "troll", "/alibi help").await);
}
