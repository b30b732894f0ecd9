//! Who may see step 3 again, and what it says of GitHub's deliveries.

use super::*;

const ARRIVED: &str = "A signed delivery has arrived";

impl Visitor {
    /// Makes an App whose public URL is the server's address and `path`. Gives step 3's address.
    async fn finish(&self, path: &str) -> String {
        let back = self.create_app_at(&self.url(path)).await;
        let back = self.url(path_of(&back));
        open(&back).await.is(StatusCode::OK);
        self.server.drain().await.expect("the store failed");
        back
    }
}

async fn text(address: &str) -> Text {
    Text(open(address).await.is(StatusCode::OK).0.clone())
}

#[tokio::test]
async fn it_opens_again_for_the_maker_the_link_and_the_operator_and_for_nobody_else() {
    let visitor = Visitor::arrive().await;
    let back = visitor.finish("").await;
    visitor.bot.deliver_webhooks().await;
    let (back, by_link) = (
        path_of(&back),
        &format!("/setup/done?token={}", visitor.token),
    );
    visitor
        .open_link(&visitor.token)
        .await
        .text
        .has(&by_link[1..]);
    let Visitor { bot, server, .. } = visitor;
    server.stop().await;
    bot.start_server().await;
    let url = bot.url().await;

    for page in [
        text(&format!("{url}{back}")).await,
        text(&format!("{url}{by_link}")).await,
    ] {
        let secret = bot.github.world().app.webhook_secret.clone();
        page.has("/installations/new").has(ARRIVED).lacks(secret);
    }
    let (wrong_code, wrong_state) = (
        back.replace("code=", "code=0"),
        back.replace("state=", "state=0"),
    );
    let assert_refused = async |path: &str| {
        for request in [
            loopback_client().get(url.clone() + path),
            loopback_client().post(url.clone() + path),
        ] {
            let page = Page::of(request).await;
            assert!(page.status.is_client_error(), "{path}");
            page.text.lacks("/installations/new").lacks("/webhook");
        }
    };
    for path in [
        "/setup",
        "/setup/done?token=guess",
        "/operator/setup",
        &wrong_code,
        &wrong_state,
    ] {
        assert_refused(path).await;
    }
    bot.wait(7 * DAY).await;
    assert_refused(back).await;
    assert_refused(by_link).await;
    assert!(bot.github.calls(Route::REDELIVER).is_empty());
    Text(bot.admin_get("/operator/setup").await).has("Acme Alibi is ready");
}

#[tokio::test]
async fn a_secret_that_github_lacks_is_shown_to_the_maker_alone_until_it_is_in_use() {
    let visitor = Visitor::arrive().await;
    visitor.bot.github.world().app.converts_with_secret = false;
    let back = visitor.finish("").await;
    let secret = Regex::new("<code>([0-9a-f]{64})</code>").unwrap();
    let secret = secret.captures(&text(&back).await.0).unwrap()[1].to_owned();

    let by_link = visitor.url(&format!("/setup/done?token={}", visitor.token));
    text(&by_link).await.lacks(&secret);
    visitor.bot.github.world().app.webhook_secret = secret.clone();
    visitor.bot.deliver_webhooks().await;
    text(&back).await.has(ARRIVED).lacks(&secret);
}

#[tokio::test]
async fn a_failed_delivery_is_shown_with_the_address_that_was_tried_until_one_arrives() {
    let visitor = Visitor::arrive().await;
    let back = visitor.finish("/mistyped").await;
    let (wrong, right) = (visitor.url("/mistyped/webhook"), visitor.url("/webhook"));
    text(&back).await.has("None has arrived yet").has(&wrong);

    visitor.bot.deliver_webhooks().await;
    let page = text(&back).await;
    page.has("GitHub tried and failed").has(&wrong).has("404");
    page.has("/settings/apps/acme-alibi").lacks(ARRIVED);

    visitor.bot.github.world().app.webhook_url = right.clone();
    text(&back)
        .await
        .has(&wrong)
        .has(format!("changed to <code>{right}"));
    let sent = Page::of(loopback_client().post(&back)).await;
    sent.is(StatusCode::SEE_OTHER);
    visitor.bot.deliver_webhooks().await;
    text(&back)
        .await
        .has(ARRIVED)
        .lacks("failed.")
        .lacks(&wrong);
}

#[tokio::test]
async fn the_greeting_that_comes_before_the_key_is_no_fault_of_the_address() {
    let visitor = Visitor::arrive().await;
    let back = visitor.create_app_at(&visitor.url("")).await;
    visitor.bot.deliver_webhooks().await;

    let page = text(&back).await;
    page.has("GitHub greets a new App")
        .lacks("tried and failed");

    visitor.server.drain().await.unwrap();
    visitor.bot.deliver_webhooks().await;
    text(&back).await.has(ARRIVED);
}

#[tokio::test]
async fn a_good_answer_from_another_server_is_no_arrival() {
    let visitor = Visitor::arrive().await;
    let back = visitor.finish("").await;
    let other = TestBot::uninstalled().await;
    {
        let secret = other.github.world().app.webhook_secret.clone();
        let (secret, url) = (secret, other.url().await);
        let app = &mut visitor.bot.github.world().app;
        (app.webhook_secret, app.webhook_url) = (secret, url + "/webhook");
    }

    visitor.bot.deliver_webhooks().await;

    text(&back)
        .await
        .has("no record of that delivery")
        .lacks(ARRIVED);
}

#[tokio::test]
async fn while_github_is_down_the_page_says_what_it_could_not_learn() {
    let visitor = Visitor::arrive().await;
    let back = visitor.finish("").await;
    (visitor.bot.github).inject(Fault::Error.on(Route("GET /app/hook/deliveries")));

    let page = text(&back).await;

    page.has("could not be asked")
        .has("GET /app/hook/deliveries");
    page.has("/installations/new").lacks("lists no attempt");
}
