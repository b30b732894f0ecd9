//! Reloads, second tabs and restarts while GitHub is slow to hand over the App.

use std::time::Duration;

use super::*;

/// Asks for the address, and gives up once GitHub has spent the code but not yet answered.
async fn drop_midway(visitor: &Visitor, address: &str, fault: Fault) {
    visitor.bot.github.inject(fault.on(CONVERSION));
    tokio::select! {
        _ = open(address) => panic!("the conversion was not slow"),
        () = visitor.bot.stalled() => {}
    }
}

#[tokio::test]
async fn reloads_wait_for_the_one_conversion_and_all_show_step_three() {
    let visitor = Visitor::arrive().await;
    let back = visitor.create_app().await;
    drop_midway(&visitor, &back, Fault::StallAfterEffect).await;

    let meanwhile = async {
        open(&visitor.url("/")).await.is(StatusCode::OK);
        visitor.bot.github.end_stalls();
    };
    let (reload, second_tab, ()) = tokio::join!(open(&back), open(&back), meanwhile);

    for page in [reload, second_tab, open(&back).await] {
        page.is(StatusCode::OK).has("Step 3").lacks("elete");
    }
    assert_eq!(visitor.bot.github.calls(CONVERSION).len(), 1);
}

#[tokio::test]
async fn a_long_wait_is_said_and_the_page_moves_on_by_itself() {
    let visitor = Visitor::arrive().await;
    let back = visitor.create_app().await;
    (visitor.bot.github).inject(Fault::Stall.on(CONVERSION));

    let wait = async {
        visitor.bot.stalled().await;
        visitor.bot.clock.advance(Duration::from_secs(15));
    };
    let (page, ()) = tokio::join!(open(&back), wait);
    (page.is(StatusCode::ACCEPTED).has("Waiting for GitHub")).has(r#"http-equiv="refresh""#);

    visitor.bot.github.end_stalls();
    open(&back).await.is(StatusCode::OK).has("Step 3");
}

#[tokio::test]
async fn a_conversion_that_a_kill_cut_short_is_taken_up_after_the_restart() {
    let bot = TestBot::stopped(Clock::system()).await;
    bot.deployment().forget_credentials();
    let visitor = Visitor::at_new_server(bot).await;
    let back = visitor.create_app().await;
    drop_midway(&visitor, &back, Fault::Stall).await;
    visitor.server.kill().await;

    let visitor = Visitor::at_new_server(visitor.bot).await;
    // On PostgreSQL, only time shows that no other replica is at it.
    visitor.bot.clock.advance(Duration::from_mins(2));

    let page = open(&visitor.url(path_of(&back))).await;
    page.is(StatusCode::OK).has("Step 3");
}

#[tokio::test]
async fn a_second_app_is_not_taken_and_the_first_is_named_as_the_one_to_keep() {
    let visitor = Visitor::arrive().await;
    let (first, second) = (visitor.create_app().await, visitor.create_app().await);
    open(&first).await.is(StatusCode::OK);

    let page = open(&second).await;

    (page.is(StatusCode::FORBIDDEN)).has("<strong>Acme Alibi</strong>, so keep that App");
}
