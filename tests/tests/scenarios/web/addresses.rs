//! Addresses as other programs pass them on, and the way back through a long list.

use url::Url;

use super::*;

#[tokio::test]
async fn unknown_parameters_and_a_trailing_slash_do_no_harm() {
    let bot = TestBot::start().await;
    let (repo, signature) = (
        repo_path(&bot),
        signature_path(&bot, bot.track(LEDGER).await),
    );

    for path in [&repo, &signature, "/sign-in"] {
        page(&bot, &format!("{path}?utm_source=mail&fbclid")).await;
        for slashes in ["/", "//"] {
            let asked = format!("{path}{slashes}?utm_source=mail");
            let answer = visit(&bot, &asked).await;
            let behind_a_proxy = Url::parse(&format!("https://example.org/alibi{asked}")).unwrap();
            assert_eq!(
                behind_a_proxy
                    .join(answer.header("location"))
                    .unwrap()
                    .as_str(),
                format!("https://example.org/alibi{path}?utm_source=mail")
            );
        }
    }
    for path in [
        "/".to_owned(),
        "/healthz/".to_owned(),
        "/api/v1/".to_owned(),
        "/api/v1/repositories/".to_owned(),
        format!("/api/v1{repo}/"),
        format!("/api/v1{repo}/signatures/"),
        format!("/api/v1{signature}/"),
        format!("/api/v1{signature}/sightings/"),
    ] {
        page(&bot, &format!("{path}?utm_source=mail")).await;
    }
}

#[tokio::test]
async fn a_trailing_slash_leads_to_no_other_host() {
    let bot = TestBot::start().await;
    let here = Url::parse(&bot.url().await).unwrap();
    for path in ["//example.org/", "/https:example.org/", "/%2Fexample.org/"] {
        let answer = visit(&bot, path).await;
        let to = here.join(answer.header("location")).unwrap();
        assert_eq!(to.origin(), here.origin(), "{path}");
    }
}

#[tokio::test]
async fn a_merged_id_with_a_slash_leads_to_the_right_place() {
    let bot = TestBot::start().await;
    let (kept, spare) = (bot.track(LEDGER).await, bot.track(PARSER).await);
    let old = signature_path(&bot, spare);
    bot.command(spare, &format!("merge into {kept}")).await;

    let answer = visit(&bot, &format!("/api/v1{old}/")).await;

    assert_eq!(
        answer.header("location"),
        format!("../{}", bot.signature(kept))
    );
}

#[tokio::test]
async fn the_webhook_is_the_same_with_a_slash() {
    let bot = TestBot::start().await;
    let mut answers = Vec::new();
    for path in ["/webhook", "/webhook/"] {
        let answer = Answer::to(bot.request(Method::POST, path).await.body("{}")).await;
        answers.push((answer.status, answer.body.0));
    }
    assert_eq!(answers[0].0, StatusCode::UNAUTHORIZED);
    assert_eq!(answers[0], answers[1]);
}

#[tokio::test]
async fn previous_page_retraces_the_signatures_and_the_sightings() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    for &bug in &BUGS[..5] {
        bot.trunk_run(bug).await;
    }
    bot.trunk_runs(3, LEDGER.by_another_path()).await;

    for (path, row) in [
        (repo_path(&bot), r#"class="title" href="(.*?)""#),
        (
            signature_path(&bot, issue),
            r#"<td><a href="\S*/commit/(\w+)"#,
        ),
    ] {
        let follow = async |from: &Text, rel: &str| {
            let link = all(&format!(r#"rel="{rel}" href="(.*?)""#), from).pop()?;
            Some(page(&bot, &format!("{path}{link}")).await)
        };
        let mut shown = page(&bot, &format!("{path}?limit=2")).await;
        let mut earlier = Vec::new();
        while let Some(next) = follow(&shown, "next").await {
            earlier.push(all(row, &shown));
            assert!(earlier.len() < 3, "{path} has no end");
            shown = next;
        }
        assert_eq!(
            Vec::from_iter(earlier.iter().map(Vec::len)),
            [2, 2],
            "{path}"
        );
        while let Some(previous) = follow(&shown, "prev").await {
            assert_eq!(Some(all(row, &previous)), earlier.pop(), "{path}");
            shown = previous;
        }
        assert!(earlier.is_empty(), "{path}");
        shown.has("Next page");
    }
}
