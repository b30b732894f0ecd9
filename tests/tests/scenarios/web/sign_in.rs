//! Signing in with GitHub shows what GitHub lets that person see.

use super::*;

const READER: &str = "reader";
const USER_CALLS: Route = Route("GET /user/*");

/// A browser that has been to GitHub, and is about to come back.
struct Trip {
    cookie: String,
    callback: String,
}

impl Trip {
    /// Without a login, the person declines.
    async fn of(bot: &TestBot, login: &str) -> Self {
        let left = visit(bot, "/sign-in/github?next=repositories%2F1").await;
        let confirmed = loopback_client().post(left.header("location"));
        let back = Answer::to(confirmed.form(&[("login", login)])).await;
        Self {
            cookie: left.cookie(),
            callback: back.header("location").replace(&bot.url().await, ""),
        }
    }

    async fn finish(&self, bot: &TestBot) -> Answer {
        visit_with(bot, &self.cookie, &self.callback).await
    }
}

pub async fn session_of(bot: &TestBot, login: &str) -> String {
    Trip::of(bot, login).await.finish(bot).await.cookie()
}

async fn private_repository() -> TestBot {
    let bot = TestBot::start().await;
    bot.with_repo(|repo| repo.roles.insert(READER.into(), Role::Read));
    bot.act(Repo::make_private).await;
    bot
}

async fn sees(bot: &TestBot, cookie: &str) -> bool {
    visit_with(bot, cookie, &repo_path(bot))
        .await
        .status
        .is_success()
}

#[track_caller]
fn assert_refused(answer: &Answer, reason: &str) {
    assert_eq!(answer.status, StatusCode::FORBIDDEN);
    assert!(!answer.headers.contains_key("set-cookie"));
    answer.body.has(reason).has("Continue with GitHub");
}

#[tokio::test]
async fn a_developer_sees_their_private_repository_and_no_more() {
    let bot = private_repository().await;
    let other = bot.another_repo("acme/payroll");
    other.with_repo(Repo::make_private);
    other.install().await;
    let signature = signature_path(&bot, bot.track(LEDGER).await);

    let back = Trip::of(&bot, READER).await.finish(&bot).await;

    assert_eq!(back.header("location"), "../repositories/1");
    let cookie = back.cookie();
    for path in [format!("/api/v1{signature}"), signature] {
        visit_with(&bot, &cookie, &path)
            .await
            .body
            .has(LEDGER.culprit());
    }
    let front = visit_with(&bot, &cookie, "/").await.body;
    front.has(READER).has("acme/widgets").lacks("payroll");
    assert!(!sees(&other, &cookie).await && !sees(&bot, &session_of(&bot, "mallory").await).await);
    for path in ["/operator", "/api/v1/admin/export"] {
        assert_eq!(
            visit_with(&bot, &cookie, path).await.status,
            StatusCode::UNAUTHORIZED
        );
    }
    Text(cookie + &bot.export().await)
        .lacks("ghu_")
        .lacks("sealed_token");
}

#[tokio::test]
async fn a_code_works_once_and_only_in_the_browser_that_asked_for_it() {
    let bot = private_repository().await;
    let (theirs, ours) = (
        Trip::of(&bot, READER).await,
        Trip::of(&bot, "mallory").await,
    );
    let state = |trip: &Trip| trip.callback.split_once("&state=").unwrap().1.to_owned();

    for cookie in ["", &ours.cookie] {
        let answer = visit_with(&bot, cookie, &theirs.callback).await;
        assert_refused(&answer, "did not start in this browser");
    }
    let with_our_state = theirs.callback.replace(&state(&theirs), &state(&ours));
    assert_refused(
        &visit_with(&bot, &ours.cookie, &with_our_state).await,
        "did not confirm",
    );

    assert!(ours.finish(&bot).await.status.is_redirection());
    assert_refused(&ours.finish(&bot).await, "did not confirm");
}

#[tokio::test]
async fn a_sign_in_that_fails_says_why() {
    let bot = private_repository().await;
    assert_refused(
        &Trip::of(&bot, "").await.finish(&bot).await,
        "You cancelled",
    );

    bot.deployment()
        .set("ALIBI_CLIENT_SECRET", "deleted-on-github");
    bot.restart().await;
    assert_refused(
        &Trip::of(&bot, READER).await.finish(&bot).await,
        "client id and secret",
    );
}

#[tokio::test]
async fn sign_ins_that_wait_for_github_are_bounded_and_hold_up_no_page() {
    let bot = TestBot::start().await;
    let trip = Trip::of(&bot, READER).await;
    let exchange = Route("POST /login/oauth/access_token");
    bot.github.inject(Fault::Stall.on(exchange).always());
    let mut waiting = tokio::task::JoinSet::new();
    for _ in 0..17 {
        let request = bot.request(Method::GET, &trip.callback).await;
        waiting.spawn(Answer::to(request.header("cookie", &trip.cookie)));
    }

    assert_refused(
        &waiting.join_next().await.unwrap().unwrap(),
        "Too many people",
    );
    bot.stalled().await;
    page(&bot, "/").await;
    assert!(waiting.try_join_next().is_none());
}

#[tokio::test]
async fn access_is_asked_again_within_the_hour_and_not_for_each_page() {
    let bot = private_repository().await;
    let cookie = session_of(&bot, READER).await;
    bot.with_repo(|repo| repo.roles.remove(READER));
    bot.github.forget_calls();
    assert!(sees(&bot, &cookie).await && bot.github.calls(USER_CALLS).is_empty());

    bot.clock.advance(59 * MINUTE);

    assert!(!sees(&bot, &cookie).await);
}

#[tokio::test]
async fn while_github_does_not_answer_only_public_pages_show() {
    let bot = private_repository().await;
    let cookie = session_of(&bot, READER).await;
    bot.clock.advance(HOUR);
    bot.github.inject(Fault::Error.on(USER_CALLS).always());

    assert!(!sees(&bot, &cookie).await);
    visit_with(&bot, &cookie, "/")
        .await
        .body
        .has("GitHub did not say");

    bot.github.recover();
    bot.clock.advance(MINUTE);
    assert!(sees(&bot, &cookie).await);
}

#[tokio::test]
async fn a_session_ends_by_signing_out_by_revoking_the_app_or_after_eight_hours() {
    let bot = private_repository().await;
    let is_over = async |cookie: &str| {
        !visit_with(&bot, cookie, "/")
            .await
            .body
            .contains("Sign out")
    };

    let cookie = session_of(&bot, READER).await;
    assert!(!is_over(&cookie).await);
    Answer::to(
        bot.request(Method::POST, "/sign-out")
            .await
            .header("cookie", &cookie),
    )
    .await;
    assert!(is_over(&cookie).await);

    let cookie = session_of(&bot, READER).await;
    bot.github.world().sign_ins.tokens.clear();
    bot.clock.advance(HOUR);
    assert!(is_over(&cookie).await);

    let cookie = session_of(&bot, READER).await;
    bot.clock.advance(8 * HOUR);
    assert!(is_over(&cookie).await);
}

#[tokio::test]
async fn an_operator_can_make_the_whole_dashboard_need_a_sign_in() {
    let bot = TestBot::start().await;
    bot.deployment().set("ALIBI_REQUIRE_SIGN_IN", "true");
    bot.restart().await;
    let signature = signature_path(&bot, bot.track(LEDGER).await);
    let cookie = session_of(&bot, "contributor").await;

    for path in [
        "/",
        "/api/v1/repositories",
        &repo_path(&bot),
        &signature,
        &format!("/api/v1{signature}"),
    ] {
        let refused = visit(&bot, path).await;
        assert_eq!(refused.status, StatusCode::UNAUTHORIZED, "{path}");
        refused.body.lacks("widgets");
        visit_with(&bot, &cookie, path).await.body.has("widgets");
    }
    for path in ["/sign-in", "/healthz"] {
        page(&bot, path).await;
    }
}

#[tokio::test]
async fn an_app_without_a_client_works_and_says_what_it_lacks() {
    let bot = TestBot::start().await;
    bot.deployment().forget_client();
    bot.restart().await;

    page(&bot, "/sign-in")
        .await
        .has("alibi doctor")
        .lacks("Continue with GitHub");
    assert_eq!(
        visit(&bot, "/sign-in/github").await.status,
        StatusCode::NOT_FOUND
    );
    page(&bot, &signature_path(&bot, bot.track(LEDGER).await)).await;
}
