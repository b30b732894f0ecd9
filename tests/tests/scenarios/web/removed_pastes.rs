//! A crash that only a paste showed leaves with that paste.

use super::*;
use crate::adoption::{MESSAGE, STACK};

async fn only_pasted(bot: &TestBot) -> Vec<String> {
    let repo = repo_path(bot);
    let shown = page(bot, &format!("{repo}?list=pasted&q=touch")).await;
    let answer = public_json(bot, &format!("{repo}/signatures?list=pasted")).await;
    let ids = listed(&shown);
    assert_eq!(answer["items"].as_array().unwrap().len(), ids.len());
    let counted = all(r#"Only in issues <span class="chip">(\d+)"#, &shown);
    assert_eq!(
        counted.first().map_or(0, |it| it.parse().unwrap()),
        ids.len()
    );
    ids
}

#[tokio::test]
async fn it_leaves_with_the_last_paste_however_that_goes() {
    let bot = TestBot::start().await;
    let edited = bot.file_issue("alice", &pasted(LEDGER)).await;
    let comment = bot.say(edited, "bob", &pasted(LEDGER)).await;
    let deleted = bot.file_issue("carol", &pasted(LEDGER)).await;
    bot.say(deleted, "dana", &pasted(LEDGER)).await;
    let ids = only_pasted(&bot).await;
    let path = format!("{}/signatures/{}", repo_path(&bot), ids[0]);

    (bot.act(|repo| repo.edit(edited, "alice", None, Some("Never mind.")))).await;
    bot.act(|repo| repo.delete_comment(comment)).await;
    assert_eq!(only_pasted(&bot).await, ids);
    let shown = page(&bot, &path).await;
    assert_eq!(
        all(r"Somebody pasted it in <a .*?>(.*?)<", &shown),
        [deleted.to_string()]
    );

    bot.act(|repo| repo.delete_issue(deleted, MAINTAINER)).await;
    assert_eq!(only_pasted(&bot).await, [""; 0]);
    for path in [format!("/api/v1{path}"), path] {
        assert_eq!(visit(&bot, &path).await.status, StatusCode::NOT_FOUND);
    }

    bot.file_issue("emeka", &pasted(LEDGER)).await;
    assert_eq!(only_pasted(&bot).await, ids);
}

#[tokio::test]
async fn so_does_one_that_is_replaced_or_is_edited_out_of_a_closed_issue() {
    let bot = TestBot::start().await;
    let issue = bot.file_issue("alice", &pasted(LEDGER)).await;
    let first = only_pasted(&bot).await;

    (bot.act(|repo| repo.edit(issue, "alice", None, Some(&pasted(PARSER))))).await;
    let second = only_pasted(&bot).await;
    assert!(second.len() == 1 && second != first);

    bot.close(issue, CloseReason::NotPlanned).await;
    (bot.act(|repo| repo.edit(issue, "alice", None, Some("Never mind.")))).await;
    assert_eq!(only_pasted(&bot).await, [""; 0]);
}

#[tokio::test]
async fn one_that_ci_has_shown_stays_and_claims_no_paste() {
    let bot = TestBot::start().await;
    let issue = bot.file_issue("reporter", "The manual has a typo.").await;
    let report = LEDGER.to_string().replace("/home/runner", "/home/bob");
    let comment = bot.say(issue, "bob", &pasted(report)).await;
    let pull = bot.pull_run("alice", LEDGER).await;
    page(&bot, &signature_path(&bot, pull))
        .await
        .has("Pasted in");

    bot.act(|repo| repo.delete_comment(comment)).await;

    let shown = page(&bot, &signature_path(&bot, pull)).await;
    shown.lacks("Pasted in").lacks("Somebody pasted");
    shown.has("/home/runner").lacks("/home/bob");
    assert_eq!(found(&bot, "ledger").await, [bot.signature(pull)]);
}

#[tokio::test]
async fn a_removed_paste_leaves_the_page_of_a_signature_that_stays() {
    let bot = TestBot::start().await;
    let issue = bot.file_issue("reporter", "The manual has a typo.").await;
    let other_path = LEDGER.by_another_path();
    let comment = bot.say(issue, "bob", &pasted(other_path)).await;
    let pull = bot.pull_run("alice", LEDGER).await;
    let path = signature_path(&bot, pull);
    page(&bot, &path).await.has("Loop::Shutdown");

    bot.act(|repo| repo.delete_comment(comment)).await;

    let shown = page(&bot, &path).await;
    shown.has("Loop::Tick").lacks("Loop::Shutdown");
    shown.lacks(other_path.test());
    assert_eq!(found(&bot, "Shutdown").await, [""; 0]);

    bot.pull_run("alice", other_path).await;
    page(&bot, &path).await.has("Loop::Shutdown");
    assert_eq!(found(&bot, "Shutdown").await, [bot.signature(pull)]);
}

#[tokio::test]
async fn what_is_edited_out_of_a_paste_leaves_too() {
    let bot = TestBot::start().await;
    let from = |home| pasted(LEDGER.to_string().replace("/home/runner", home));
    let issue = bot.file_issue("alice", &from("/home/customer")).await;
    let ids = only_pasted(&bot).await;
    let path = format!("{}/signatures/{}", repo_path(&bot), ids[0]);
    page(&bot, &path).await.has("/home/customer");

    (bot.act(|repo| repo.edit(issue, "alice", None, Some(&from("/home/alice"))))).await;
    bot.say(issue, "bob", &from("/home/bob")).await;

    let shown = page(&bot, &path).await;
    shown.has("/home/alice").lacks("/home/customer");
}

#[tokio::test]
async fn a_text_that_goes_gives_way_to_another_with_the_same_crash() {
    let bot = TestBot::start().await;
    let from = |home| pasted(LEDGER.to_string().replace("/home/runner", home));
    let issue = bot.file_issue("alice", &from("/home/customer")).await;
    let comment = bot.say(issue, "bob", &from("/home/bob")).await;
    let ids = only_pasted(&bot).await;
    let path = format!("{}/signatures/{}", repo_path(&bot), ids[0]);

    (bot.act(|repo| repo.edit(issue, "alice", None, Some(&from("/home/alice"))))).await;
    let shown = page(&bot, &path).await;
    shown.has("/home/alice").lacks("/home/customer");

    (bot.act(|repo| repo.edit(issue, "alice", None, Some("Never mind.")))).await;
    let shown = page(&bot, &path).await;
    shown.has("/home/bob").lacks("/home/alice");

    bot.close(issue, CloseReason::NotPlanned).await;
    (bot.act(|repo| repo.edit_comment(comment, &from("/home/nobody")))).await;
    let shown = page(&bot, &path).await;
    shown.has("/home/nobody").lacks("/home/bob");
    assert_eq!(only_pasted(&bot).await, ids);
}

#[tokio::test]
async fn an_edit_in_a_closed_issue_removes_a_crash_but_adds_none() {
    let bot = TestBot::start().await;
    let both = format!("{}\n{}", pasted(LEDGER), pasted(PARSER));
    let issue = bot.file_issue("alice", &pasted(LEDGER)).await;
    let ledger = only_pasted(&bot).await;
    (bot.act(|repo| repo.edit(issue, "alice", None, Some(&both)))).await;
    let list = format!("{}/signatures?list=pasted", repo_path(&bot));
    let count = async || {
        public_json(&bot, &list).await["items"]
            .as_array()
            .unwrap()
            .len()
    };
    assert_eq!(count().await, 2);
    bot.close(issue, CloseReason::NotPlanned).await;

    for text in [pasted(LEDGER), both] {
        (bot.act(|repo| repo.edit(issue, "alice", None, Some(&text)))).await;
        assert_eq!(only_pasted(&bot).await, ledger);
    }
}

#[tokio::test]
async fn a_report_in_halves_outlasts_an_edit_in_a_closed_issue() {
    let bot = TestBot::start().await;
    let from = |folder| pasted(STACK.replace("/opt", folder));
    let issue = bot.file_issue("rita", &pasted(MESSAGE)).await;
    let stack = bot.say(issue, "rita", &from("/customer")).await;
    let repo = repo_path(&bot);
    let ids = listed(&page(&bot, &format!("{repo}?list=pasted&q=virtual")).await);
    let path = format!("{repo}/signatures/{}", ids[0]);
    page(&bot, &path).await.has("/customer");
    bot.close(issue, CloseReason::NotPlanned).await;

    (bot.act(|repo| repo.edit_comment(stack, &from("/nobody")))).await;

    page(&bot, &path).await.has("/nobody").lacks("/customer");
}

#[tokio::test]
async fn a_quote_in_a_closed_issue_keeps_no_paste_alive() {
    let bot = TestBot::start().await;
    let issue = bot.file_issue("alice", &pasted(LEDGER)).await;
    let comment = bot.say(issue, "bob", &pasted(LEDGER)).await;
    bot.close(issue, CloseReason::NotPlanned).await;
    let quote = format!("> {}", pasted(LEDGER).replace('\n', "\n> "));

    bot.act(|repo| repo.edit_comment(comment, &quote)).await;
    (bot.act(|repo| repo.edit(issue, "alice", None, Some("Never mind.")))).await;

    assert_eq!(only_pasted(&bot).await, [""; 0]);
}

#[tokio::test]
async fn a_retracted_signature_comes_back_with_the_new_crash_alone() {
    let bot = TestBot::start().await;
    let issue = bot
        .file_issue("bob", &pasted(LEDGER.by_another_path()))
        .await;
    let ids = only_pasted(&bot).await;
    bot.act(|repo| repo.delete_issue(issue, MAINTAINER)).await;

    let pull = bot.pull_run("alice", LEDGER).await;

    assert_eq!([bot.signature(pull)], *ids);
    let shown = page(&bot, &signature_path(&bot, pull)).await;
    shown.has("Loop::Tick").lacks("Loop::Shutdown");
}

#[tokio::test]
async fn the_pastes_of_an_issue_that_moves_to_a_private_repository_leave() {
    let bot = TestBot::start().await;
    let embargo = bot.another_repo("acme/embargo");
    embargo.with_repo(|repo| repo.make_private());
    embargo.install().await;
    let tracker = bot.file_issue("alice", &pasted(LEDGER)).await;
    let second = bot.file_issue("bob", &pasted(LEDGER)).await;
    assert_eq!(only_pasted(&bot).await.len(), 1);

    for issue in [second, tracker] {
        (bot.github.world()).transfer_issue(bot.repo, issue, embargo.repo);
        bot.settle().await;
    }

    assert_eq!(only_pasted(&bot).await, [""; 0]);
}
