//! Who sees the page, how it turns, and what its Markdown may become.

use super::super::sign_in::session_of;
use super::*;

#[tokio::test]
async fn only_the_operator_and_people_with_write_access_see_it() {
    let bot = on_a_dry_run().await;
    bot.trunk_run(LEDGER).await;
    let (path, link) = (dry_run_path(&bot), "/dry-run\"");

    assert_eq!(visit(&bot, &path).await.status, StatusCode::UNAUTHORIZED);
    let triager = session_of(&bot, TRIAGER).await;
    let refused = visit_with(&bot, &triager, &path).await;
    assert_eq!(refused.status, StatusCode::FORBIDDEN);
    (page(&bot, &repo_path(&bot)).await.lacks(link))
        .has(">#dry-run-1</span>")
        .lacks("/issues/");

    let maintainer = session_of(&bot, MAINTAINER).await;
    (visit_with(&bot, &maintainer, &path).await.body).has(LEDGER.culprit());
    let repository = visit_with(&bot, &maintainer, &repo_path(&bot)).await;
    repository.body.has("See what it would have posted");
    Text(bot.admin_get("/operator").await).has(link);
}

#[tokio::test]
async fn pages_turn_forward_and_back_and_a_long_thread_goes_on() {
    let bot = on_a_dry_run().await;
    for _ in 0..21 {
        let issue = bot.file_issue("rita", "A question").await;
        bot.command(issue, "nonsense").await;
    }
    for _ in 0..5 {
        bot.command(Number(21), "nonsense").await;
    }

    let first = first_page(&bot).await;
    let second = turn(&bot, &first, "next").await.unwrap();
    let last = turn(&bot, &second, "next").await.unwrap();
    last.has("\"thread-1\"").lacks("rel=\"next\"");
    (turn(&bot, &last, "prev").await.unwrap()).has("\"thread-11\"");
    let again = turn(&bot, &second, "prev").await.unwrap();
    again
        .has("\"thread-21\"")
        .has("\"thread-12\"")
        .lacks("rel=\"prev\"");

    first.has("skip=10");
    let rest = format!("{}?thread=21&skip=10", dry_run_path(&bot));
    assert_eq!(
        bot.admin_get(&rest).await.matches("class=\"post").count(),
        2
    );
    for (query, status) in [
        ("after=x", 400),
        ("thread=dry-run-9", 404),
        ("after=0", 200),
    ] {
        let request = bot
            .request(Method::GET, &format!("{}?{query}", dry_run_path(&bot)))
            .await;
        assert_eq!(
            Answer::to(request.bearer_auth(ADMIN_TOKEN)).await.status,
            status
        );
    }
}

#[tokio::test]
async fn markdown_is_rendered_and_stays_harmless() {
    const NOTES: &str = "<script>alert(1)</script>\n\n<details ontoggle=x>\n\n\
        [a](javascript:alert(1)) ![b](https://example.org/b.png) <b style=x>c</b> \
        other/repo#7 `#8`\n\n| d |\n| :-: |\n| e |\n\n<!-- two\nlines -->\n\n";
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    let body = format!("{NOTES}{}", bot.thread(issue).body);
    (bot.act(|repo| repo.edit(issue, MAINTAINER, None, Some(&body)))).await;
    bot.configure(DRY_RUN).await;
    bot.trunk_run(LEDGER).await;
    bot.trunk_run(PARSER).await;
    bot.pull_run("alice", PARSER).await;

    let shown = Text(entries(&bot).await.concat());

    for rendered in [
        "<details><summary>From the log</summary>",
        "<th>d</th>",
        "&lt;script&gt;",
        r#"<a href="https://example.org/b.png">b</a>"#,
        r#"/other/repo/issues/7">other/repo#7</a> <code>#8</code>"#,
        r#"<a href="?thread=dry-run-1">#dry-run-1</a>"#,
    ] {
        shown.has(rendered);
    }
    for harmful in [
        "<script",
        "<img",
        "<b ",
        "<details on",
        "javascript:",
        "style=\"",
        "alibi:",
        "lines --",
    ] {
        shown.lacks(harmful);
    }
}

#[tokio::test]
async fn reruns_and_failed_checks_are_listed_apart() {
    let bot = on_a_dry_run().await;
    bot.trunk_run(LEDGER).await;
    let pull = bot.pull_run("alice", LEDGER).await;
    bot.command(pull, "retry").await;
    bot.configure("dry_run = true\nretry = maybe").await;

    first_page(&bot).await.has("Other writes");
    let others = format!("{}?other=true", dry_run_path(&bot));
    (Text(bot.admin_get(&others).await).has("re-run jobs of run"))
        .has(format!("<code>{JOB}</code>"))
        .has("report broken settings");
    assert_left_alone(&bot);
}
