//! A crash that only a paste showed leaves with that paste.

use super::*;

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
