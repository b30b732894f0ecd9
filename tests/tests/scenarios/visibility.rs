//! A repository is hidden as soon as it may not be public, and shown only on GitHub's fresh word.

use axum::http::Method;
use serde_json::json;

use crate::prelude::*;

const CONTENTS: Route = Route("GET /contents*");

async fn installed() -> (TestBot, InstallationId) {
    let bot = TestBot::uninstalled().await;
    let installation = bot.install().await;
    assert!(is_shown(&bot).await);
    (bot, installation)
}

async fn is_shown(bot: &TestBot) -> bool {
    let get = async |path: &str| bot.request(Method::GET, path).await.send().await.unwrap();
    let list = get("/api/v1/repositories").await.text().await.unwrap();
    let page = get(&format!("/repositories/{}", bot.repo.0)).await;
    assert_eq!(list.contains("widgets"), page.status().is_success());
    page.status().is_success()
}

fn set_state(bot: &TestBot, installation: InstallationId, state: InstallationState) {
    (bot.github.world()).set_installation_state(installation, state);
}

fn push(bot: &TestBot) -> Webhook {
    bot.with_repo(|repo| repo.push(TRUNK, Change::new(MAINTAINER, "Carry on")));
    bot.github.take_webhooks().remove(0)
}

/// The only webhook that a change causes.
fn webhook_of(bot: &TestBot, change: impl FnOnce(&mut World)) -> Webhook {
    change(&mut bot.github.world());
    bot.github.take_webhooks().remove(0)
}

#[tokio::test]
async fn each_such_delivery_hides_it_before_its_answer_while_github_fails() {
    let deliveries: [fn(&TestBot, InstallationId) -> Webhook; 8] = [
        |bot, _| webhook_of(bot, |it| it.repo(bot.repo).make_private()),
        |bot, _| webhook_of(bot, |it| it.deselect(bot.repo)),
        |bot, id| {
            webhook_of(bot, |it| {
                it.set_installation_state(id, InstallationState::Suspended)
            })
        },
        |bot, id| {
            webhook_of(bot, |it| {
                it.set_installation_state(id, InstallationState::Removed)
            })
        },
        |bot, _| {
            bot.with_repo(|repo| repo.private = true);
            push(bot)
        },
        |bot, _| {
            bot.with_repo(|repo| repo.private = true);
            let event = "an event without work";
            Webhook { event, ..push(bot) }
        },
        |bot, _| {
            let mut webhook = push(bot);
            webhook.payload["repository"]["visibility"] = json!("internal");
            webhook
        },
        |bot, _| {
            let mut webhook = webhook_of(bot, |it| it.repo(bot.repo).rename("widgets-old"));
            webhook.payload["action"] = json!("deleted");
            webhook
        },
    ];
    for delivery in deliveries {
        let (bot, installation) = installed().await;
        bot.github.inject(Fault::Error.on(Route::ANY).always());
        let webhook = delivery(&bot, installation);

        assert!(bot.github.deliver(&webhook).await.unwrap().is_success());

        assert!(!is_shown(&bot).await, "{webhook:?}");
        bot.restart().await;
        bot.settle().await;
        assert!(!is_shown(&bot).await, "{webhook:?}");
    }
}

#[tokio::test]
async fn a_task_that_had_read_it_as_public_does_not_show_it_again() {
    let (bot, _) = installed().await;
    bot.github.inject(Fault::Stall.on(CONTENTS));
    bot.with_repo(|repo| repo.rename("widgets-2"));
    bot.deliver_webhooks().await;
    bot.stalled().await;

    bot.with_repo(Repo::make_private);
    let listing = Route("GET /installation/repositories");
    bot.github.inject(Fault::Error.on(listing).always());
    // The stalled task asks twice more for a folder, and the next task then gets nowhere.
    (bot.github).inject(Fault::Error.on(CONTENTS).after(2).always());
    bot.deliver_webhooks().await;
    bot.github.end_stalls();
    bot.settle().await;

    Text(bot.admin_get("/").await).has("widgets-2");
    assert!(!is_shown(&bot).await);
}

#[tokio::test]
async fn only_githubs_answer_shows_it_again_whatever_the_order_of_deliveries() {
    let (bot, _) = installed().await;
    let said_public = push(&bot);
    let said_private = webhook_of(&bot, |it| it.repo(bot.repo).make_private());
    for webhook in [&said_private, &said_public] {
        bot.github.deliver(webhook).await;
        bot.settle().await;
        assert!(!is_shown(&bot).await);
    }

    bot.with_repo(|repo| repo.private = false);
    bot.wait(HOUR).await;
    assert!(is_shown(&bot).await);

    bot.github.deliver(&said_private).await;
    bot.settle().await;
    assert!(is_shown(&bot).await);
}

#[tokio::test]
async fn an_answer_that_is_older_than_the_webhook_does_not_show_it_again() {
    let (bot, _) = installed().await;
    let before = bot.with_repo(|repo| repo.updated_at);
    bot.clock.advance(MINUTE);
    bot.with_repo(Repo::make_private);

    bot.act(|repo| (repo.private, repo.updated_at) = (false, before))
        .await;
    assert!(!is_shown(&bot).await);

    bot.with_repo(|repo| repo.updated_at = repo.site.now());
    bot.wait(HOUR).await;
    assert!(is_shown(&bot).await);
}

#[tokio::test]
async fn a_suspension_hides_it_and_its_end_shows_it_only_if_it_is_still_public() {
    for goes_private in [false, true] {
        let (bot, installation) = installed().await;
        set_state(&bot, installation, InstallationState::Suspended);
        bot.wait(DAY).await;
        assert!(!is_shown(&bot).await);
        bot.with_repo(|repo| repo.private = goes_private);

        set_state(&bot, installation, InstallationState::Active);
        bot.settle().await;

        assert_eq!(is_shown(&bot).await, !goes_private);
    }
}

#[tokio::test]
async fn a_suspension_that_is_told_after_its_end_does_not_hide_it_for_good() {
    let (bot, installation) = installed().await;
    set_state(&bot, installation, InstallationState::Suspended);
    set_state(&bot, installation, InstallationState::Active);

    bot.hold_webhooks();
    bot.release_webhooks_backwards().await;

    assert!(is_shown(&bot).await);
}

#[tokio::test]
async fn without_any_webhook_the_hourly_round_hides_it() {
    let (bot, installation) = installed().await;
    set_state(&bot, installation, InstallationState::Suspended);
    bot.github.take_webhooks();
    bot.wait(HOUR).await;
    assert!(!is_shown(&bot).await);

    let (bot, _) = installed().await;
    bot.with_repo(|repo| repo.private = true);
    (bot.github).inject(Fault::Error.on(CONTENTS).always());
    bot.wait(HOUR).await;
    assert!(!is_shown(&bot).await);
}

#[tokio::test]
async fn a_private_repositorys_deliveries_cost_no_call() {
    let (bot, _) = installed().await;
    bot.act(Repo::make_private).await;
    bot.github.forget_calls();

    bot.push(TRUNK, "Carry on").await;

    assert!(bot.github.calls(Route::ANY).is_empty());
}
