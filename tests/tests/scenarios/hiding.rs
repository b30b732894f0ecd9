//! A hidden crash is tracked and judged, but nothing on GitHub describes it.

use crate::prelude::*;

const HIDE_THE_KIND: &str = "hide_kinds = ['use-after-free']";

/// All that Alibi has standing on GitHub.
fn everything(bot: &TestBot) -> Text {
    let threads = bot.with_repo(|repo| Vec::from_iter(repo.present_threads().map(|it| it.number)));
    Text(threads.into_iter().map(|it| bot.text(it).0).collect())
}

#[track_caller]
fn assert_undescribed(bot: &TestBot, bug: Bug) {
    let text = everything(bot);
    text.lacks(bug.culprit())
        .lacks(bug.file())
        .lacks(bug.test());
}

async fn hiding_the_kind() -> TestBot {
    let bot = TestBot::start().await;
    bot.configure(HIDE_THE_KIND).await;
    bot
}

#[tokio::test]
async fn a_hidden_kind_gets_a_verdict_and_an_id_but_no_issue() {
    let bot = hiding_the_kind().await;
    let first = bot.pull_run("alice", LEDGER).await;
    assert_eq!(bot.verdicts(first), [New]);

    let on_trunk = bot.trunk_run(LEDGER).await;

    assert_eq!((bot.verdicts(first), bot.issues()), (vec![Known], vec![]));
    let comment = bot.comment(first);
    comment.prose().has("The maintainers track this crash");
    comment
        .has(bot.signature(first))
        .lacks(bot.run_url(&on_trunk));
    comment.lacks("after free").lacks(TRUNK);
    assert_undescribed(&bot, LEDGER);
}

#[tokio::test]
async fn no_reply_describes_a_hidden_crash() {
    let bot = hiding_the_kind().await;
    let jobs = [
        (JOB, LEDGER.into()),
        ("other", (&abort_in("Mail.Sends")).into()),
    ];
    let pull = bot.open_pull("alice").await;
    bot.run_jobs(pull, jobs).await;
    let choices = bot.reply(bot.say(pull, "mallory", "/alibi explain").await);
    choices.has("Mail.Sends").has("a hidden crash");
    let (hidden, _) = choices.0.split_once("`: a hidden").unwrap();
    let id = &hidden[hidden.len() - 8..];

    for author in ["mallory", MAINTAINER] {
        let asked = bot.say(pull, author, &format!("/alibi explain {id}")).await;
        bot.reply(asked).has("in private");
    }
    bot.reply(bot.command(pull, &format!("open {id}")).await)
        .has("unhide");
    bot.reply(bot.say(pull, TRIAGER, &format!("/alibi unhide {id}")).await)
        .has("write permission");

    assert_undescribed(&bot, LEDGER);
    bot.comment(pull).has("Mail.Sends");
}

#[tokio::test]
async fn hiding_takes_back_the_issue_the_comments_and_the_replies() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    let [open, merged] = [
        bot.pull_run("alice", LEDGER).await,
        bot.pull_run("bob", LEDGER).await,
    ];
    let explained = bot.say(open, "mallory", "/alibi explain").await;
    bot.merge(merged).await;
    let other = bot.track(PARSER).await;
    let untouched = bot.text(other);

    bot.reply(bot.command(issue, "hide").await)
        .has("edit history");
    bot.trunk_run(LEDGER).await;

    assert_undescribed(&bot, LEDGER);
    assert_eq!(
        bot.thread(issue).title,
        format!("Hidden crash {}", bot.signature(issue))
    );
    assert_eq!(
        (bot.verdicts(open), bot.text(other)),
        (vec![Known], untouched)
    );
    bot.comment(open).has("in private").prose().lacks(issue);
    bot.comment(merged).has("has removed this text");
    bot.reply(explained).has("has removed this text");
}

#[tokio::test]
async fn a_crash_can_be_hidden_after_its_issue_was_ignored_and_deleted() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    let (id, pull) = (bot.signature(issue), bot.open_pull("alice").await);
    bot.command(issue, "ignore").await;
    bot.act(|repo| repo.delete_issue(issue, MAINTAINER)).await;

    bot.command(pull, &format!("hide {id}")).await;
    bot.say(pull, "mallory", &format!("/alibi explain {id}"))
        .await;

    assert_undescribed(&bot, LEDGER);
}

#[tokio::test]
async fn unhiding_opens_the_issue_and_outranks_the_setting() {
    let bot = hiding_the_kind().await;
    bot.trunk_run(LEDGER).await;
    let pull = bot.pull_run("alice", LEDGER).await;

    bot.command(pull, "unhide").await;
    bot.trunk_run(LEDGER.by_another_path()).await;

    bot.assert_known(pull, bot.only_issue());
    bot.text(bot.only_issue()).has(LEDGER.culprit());
}

#[tokio::test]
async fn a_hidden_issue_is_fixed_as_usual_and_comes_back_when_it_is_unhidden() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    let (title, pull) = (bot.thread(issue).title, bot.pull_run("alice", LEDGER).await);
    bot.command(issue, "hide").await;

    let fix = bot.fix(issue).await;
    assert_eq!(bot.verdicts(pull), [Fixed]);
    bot.comment(pull).lacks(&fix.to_string()[..7]);
    assert_undescribed(&bot, LEDGER);

    bot.command(issue, "unhide").await;
    assert_eq!(
        (bot.thread(issue).title, bot.is_open(issue)),
        (title, false)
    );
    Text(bot.thread(issue).body).has(LEDGER.file());
}

#[tokio::test]
async fn a_named_fix_ends_the_excuses_of_a_hidden_crash_without_an_issue() {
    let bot = hiding_the_kind().await;
    bot.trunk_run(LEDGER).await;
    let before = bot.pull_run("alice", LEDGER).await;
    let fix = bot.push(TRUNK, "Tidy up").await;

    bot.reply(bot.command(before, &format!("fixed-by {fix}")).await)
        .has("no longer excuse");

    assert_eq!(bot.verdicts(bot.pull_run("alice", LEDGER).await), [New]);
    assert_eq!(bot.verdicts(before), [Known]);
}

#[tokio::test]
async fn a_named_fix_counts_after_the_hidden_issue_was_deleted() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    let before = bot.pull_run("alice", LEDGER).await;
    bot.command(issue, "hide").await;
    bot.act(|repo| repo.delete_issue(issue, MAINTAINER)).await;

    let fix = bot.push(TRUNK, "Tidy up").await;
    bot.command(before, &format!("fixed-by {fix}")).await;

    assert_eq!(bot.verdicts(bot.pull_run("alice", LEDGER).await), [New]);
}

#[tokio::test]
async fn a_hidden_crash_that_returns_to_a_locked_issue_is_known_again() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    bot.command(issue, "hide").await;
    bot.fix(issue).await;
    bot.act(|repo| repo.lock(issue, MAINTAINER)).await;

    bot.trunk_run(LEDGER).await;

    assert_eq!(bot.verdicts(bot.pull_run("alice", LEDGER).await), [Known]);
    assert_eq!(bot.issues(), [issue]);
}

#[tokio::test]
async fn a_crash_that_left_the_overflow_issue_gets_an_issue_when_it_is_unhidden() {
    let bot = TestBot::start().await;
    bot.configure("issues_per_day = 0").await;
    let overflow = bot.track(LEDGER).await;
    let id = bot.signature(overflow);
    bot.command(overflow, "hide").await;
    assert!(!bot.is_open(overflow));

    bot.command(overflow, &format!("unhide {id}")).await;

    bot.text(bot.issues()[1]).has(LEDGER.culprit());
}

#[tokio::test]
async fn a_strangers_paste_hides_no_crash_that_ci_has_shown() {
    let bot = TestBot::start().await;
    bot.configure("hide_kinds = ['buffer-overflow']").await;
    let report = LEDGER.lookalike().to_string();
    let frames = String::from_iter(report.split_inclusive('\n').filter(|it| it.contains(" #")));
    let issue = bot
        .track(&format!(
            "Program received signal SIGSEGV, Segmentation fault.\n{frames}"
        ))
        .await;
    let overflow = report.replace("use-after-free", "buffer-overflow");

    bot.file_issue("mallory", &pasted(&overflow)).await;
    bot.text(issue).has(LEDGER.culprit());

    bot.trunk_run(&overflow).await;
    assert_undescribed(&bot, LEDGER.lookalike());
}

#[tokio::test]
async fn a_change_of_the_setting_reaches_the_crashes_that_are_known() {
    let bot = TestBot::start().await;
    let (open, closed) = (bot.track(LEDGER).await, bot.track(PARSER).await);
    bot.fix(closed).await;

    bot.configure(HIDE_THE_KIND).await;
    assert_undescribed(&bot, LEDGER);
    assert_undescribed(&bot, PARSER);

    bot.configure("").await;
    Text(bot.thread(open).title).has(LEDGER.culprit());
    bot.text(closed).has(PARSER.file());
}

#[tokio::test]
async fn the_overflow_issue_lists_only_the_others() {
    let bot = TestBot::start().await;
    bot.configure("issues_per_day = 0").await;
    let overflow = bot.track(LEDGER).await;
    let id = bot.signature(overflow);
    bot.trunk_run(PARSER).await;

    bot.command(overflow, &format!("hide {id}")).await;

    assert_undescribed(&bot, LEDGER);
    Text(bot.thread(overflow).body)
        .has(PARSER.culprit())
        .lacks(id);
}

#[tokio::test]
async fn a_near_match_learns_nothing_of_the_hidden_crash() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    let id = bot.signature(issue);
    let closed = bot.pull_run("alice", LEDGER.lookalike()).await;
    bot.close(closed, CloseReason::NotPlanned).await;
    let pull = bot.pull_run("alice", LEDGER.lookalike()).await;
    bot.comment(closed).has("same function");

    bot.command(issue, "hide").await;
    bot.say(pull, "mallory", "/alibi explain").await;

    assert_eq!(bot.verdicts(pull), [Possible]);
    bot.comment(closed).lacks("same function");
    let text = bot.text(pull);
    text.has(LEDGER.lookalike().test())
        .lacks(LEDGER.test())
        .lacks("same function");
    text.lacks(id).prose().lacks(issue);
}

#[tokio::test]
async fn what_is_merged_with_a_hidden_crash_or_split_from_it_is_hidden() {
    let bot = TestBot::start().await;
    let (hidden, public) = (bot.track(LEDGER).await, bot.track(PARSER).await);
    let id = bot.signature(hidden);
    bot.command(hidden, "hide").await;

    bot.command(hidden, &format!("merge into {public}")).await;
    assert_undescribed(&bot, PARSER);
    bot.command(public, &format!("split {id}")).await;

    assert_undescribed(&bot, LEDGER);
    assert_undescribed(&bot, PARSER);
}

#[tokio::test]
async fn a_persons_issue_keeps_its_text_and_loses_alibis() {
    let bot = TestBot::start().await;
    let body = pasted(LEDGER);
    let issue = bot.file_issue("dana", &body).await;
    bot.trunk_run(LEDGER).await;
    bot.text(issue).has(LEDGER.file());
    let earlier_duplicate = bot.file_issue("frank", &body).await;
    bot.text(earlier_duplicate).prose().has(issue);

    bot.command(issue, "hide").await;
    let duplicate = bot.file_issue("erin", &body).await;
    bot.text(earlier_duplicate).prose().lacks(issue);
    bot.trunk_run(LEDGER).await;

    assert_undescribed(&bot, LEDGER);
    assert!(bot.is_silent(duplicate) && bot.thread(issue).body == body);
}

#[tokio::test]
async fn a_claimed_fix_is_not_told_how_to_run_a_hidden_crash() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    let pull = bot.open_pull("alice").await;
    bot.act(|repo| repo.edit(pull, "alice", None, Some(&format!("Fixes {issue}"))))
        .await;
    bot.comment(pull).has("--repeat");

    bot.command(issue, "hide").await;

    bot.comment(pull).has("Ask a maintainer").lacks("--repeat");
}

#[tokio::test]
async fn a_reply_that_waits_while_its_crash_is_hidden_is_never_posted() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;

    let both = bot.command(issue, "explain\n/alibi hide").await;

    let reply = bot
        .with_repo(|repo| repo.thread(issue).comments.last().cloned())
        .unwrap();
    assert!(reply.id > both && bot.github.calls(Route::EDIT_COMMENT).is_empty());
    assert_undescribed(&bot, LEDGER);
}

#[tokio::test]
async fn withdrawing_outlasts_an_outage_and_a_long_list_of_comments() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    bot.say(issue, "mallory", "/alibi explain").await;
    bot.with_repo(|repo| (0..120).for_each(|_| _ = repo.comment(issue, "dana", "Me too")));
    bot.github.take_webhooks();
    bot.github
        .inject(Fault::Error.on(Route::EDIT_ISSUE).after(1).times(2));
    bot.github
        .inject(Fault::Error.on(Route::EDIT_COMMENT).times(2));

    bot.command(issue, "hide").await;

    assert_undescribed(&bot, LEDGER);
}

#[tokio::test]
async fn a_text_that_cannot_be_edited_holds_up_no_other() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    let asked = bot.say(issue, "mallory", "/alibi explain").await;
    bot.github
        .inject(Fault::Forbidden.on(Route::EDIT_ISSUE).always());

    bot.command(issue, "hide").await;

    bot.reply(asked).lacks(LEDGER.culprit());
    assert!(bot.exhausted_jobs().await > 0);
}

#[tokio::test]
async fn what_is_hidden_during_a_dry_run_is_taken_back_after_it() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    bot.say(issue, "mallory", "/alibi explain").await;
    bot.configure(&format!("dry_run = true\n{HIDE_THE_KIND}"))
        .await;
    bot.text(issue).has(LEDGER.culprit());
    for _ in 0..2 {
        bot.wait(40 * DAY).await;
    }

    bot.configure(HIDE_THE_KIND).await;

    assert_undescribed(&bot, LEDGER);
}

#[tokio::test]
async fn a_comment_from_before_a_split_is_taken_back_though_it_has_the_other_id() {
    let bot = TestBot::start().await;
    let (secret, other) = (bot.track(LEDGER).await, bot.track(PARSER).await);
    let id = bot.signature(secret);
    bot.command(secret, &format!("merge into {other}")).await;
    let pull = bot.pull_run("alice", LEDGER).await;
    bot.merge(pull).await;

    bot.command(other, &format!("split {id}\n/alibi hide {id}"))
        .await;

    assert_undescribed(&bot, LEDGER);
    bot.text(other).has(PARSER.culprit());
}

#[tokio::test]
async fn an_issue_is_taken_back_whatever_people_did_to_its_markers() {
    let edits: [fn(&str) -> &str; 2] = [|body| body, |body| body.split_once('\n').unwrap().1];
    for edit in edits {
        let bot = TestBot::start().await;
        let issue = bot.track(LEDGER).await;
        let body = format!("**P1.** {}", edit(&bot.thread(issue).body));
        bot.act(|repo| repo.edit(issue, MAINTAINER, None, Some(&body)))
            .await;

        bot.command(issue, "hide").await;

        assert_undescribed(&bot, LEDGER);
    }
}
