//! A private repository shows nothing to a visitor, and the admin token opens it.

use super::*;

fn addresses(bot: &TestBot, issue: Number) -> Vec<String> {
    let (repo, signature) = (repo_path(bot), signature_path(bot, issue));
    vec![
        format!("/api/v1{repo}"),
        format!("/api/v1{repo}/signatures"),
        format!("/api/v1{signature}"),
        format!("/api/v1{signature}/sightings"),
        repo,
        signature,
    ]
}

async fn assert_hidden(bot: &TestBot, issue: Number) {
    for path in ["/", "/?q=acme/w", "/api/v1/repositories"] {
        page(bot, path).await.lacks("widgets");
    }
    for path in addresses(bot, issue) {
        let (id, no_id) = (repo_path(bot), "/repositories/0");
        for query in ["", "?limit=0"] {
            let hidden = visit(bot, &(path.clone() + query)).await;
            let missing = visit(bot, &(path.replace(&id, no_id) + query)).await;
            assert_eq!(hidden.status, StatusCode::NOT_FOUND, "{path}");
            // A page's link to the sign-in form repeats its own address.
            let body = hidden.body.0.replace(&format!("%2F{}", bot.repo.0), "%2F0");
            assert_eq!(body, missing.body.0);
        }
        bot.admin_get(&path).await;
    }
    Text(bot.admin_get("/").await).has("acme/widgets");
}

async fn sign_in(bot: &TestBot, query: &str, token: &str) -> Answer {
    let request = bot.request(Method::POST, &format!("/sign-in{query}")).await;
    Answer::to(request.form(&[("token", token)])).await
}

async fn session(bot: &TestBot) -> String {
    sign_in(bot, "", ADMIN_TOKEN).await.cookie()
}

async fn is_signed_in(bot: &TestBot, cookie: &str) -> bool {
    let request = bot.request(Method::GET, "/operator").await;
    let answer = Answer::to(request.header("cookie", format!("theme=dark; {cookie}"))).await;
    answer.status.is_success()
}

#[tokio::test]
async fn a_repository_is_open_until_it_is_made_private() {
    let bot = TestBot::start().await;
    let issue = bot.track(LEDGER).await;
    for path in addresses(&bot, issue) {
        page(&bot, &path).await;
    }

    bot.act(Repo::make_private).await;

    assert_hidden(&bot, issue).await;
}

#[tokio::test]
async fn an_uninstalled_repository_is_hidden_since_it_may_have_become_private() {
    let bot = TestBot::uninstalled().await;
    let installation = bot.install().await;
    let issue = bot.track(LEDGER).await;

    bot.github
        .world()
        .set_installation_state(installation, InstallationState::Removed);
    bot.settle().await;

    assert_hidden(&bot, issue).await;
}

#[tokio::test]
async fn a_signature_is_not_reached_through_another_repository() {
    let bot = TestBot::start().await;
    let public = bot.another_repo("acme/docs");
    public.install().await;
    bot.act(Repo::make_private).await;
    let id = bot.signature(bot.track(LEDGER).await);

    let answer = visit(&bot, &format!("{}/signatures/{id}", repo_path(&public))).await;

    assert_eq!(answer.status, StatusCode::NOT_FOUND);
    page(&bot, &format!("{}?q={id}", repo_path(&public)))
        .await
        .lacks(LEDGER.culprit());
}

#[tokio::test]
async fn a_wrong_token_opens_nothing() {
    let bot = TestBot::start().await;

    let refused = sign_in(&bot, "", "guess").await;
    assert_eq!(refused.status, StatusCode::FORBIDDEN);
    assert!(!refused.headers.contains_key("set-cookie"));
    refused.body.has("not the admin token");

    let request = bot.request(Method::GET, "/api/v1/repositories").await;
    let refused = Answer::to(request.bearer_auth("guess")).await;
    assert_eq!(refused.status, StatusCode::UNAUTHORIZED);
    let in_address = visit(&bot, &format!("/operator?token={ADMIN_TOKEN}")).await;
    assert_eq!(in_address.status, StatusCode::UNAUTHORIZED);
}

#[tokio::test]
async fn signing_in_sets_a_guarded_cookie_and_stays_on_this_site() {
    let bot = TestBot::start().await;

    let answer = sign_in(&bot, "?next=operator", ADMIN_TOKEN).await;

    assert_eq!(answer.header("location"), "./operator");
    let cookie = Text(answer.header("set-cookie").to_owned());
    cookie
        .has("HttpOnly")
        .has("SameSite=Lax")
        .lacks(ADMIN_TOKEN);
    for next in ["https://example.org", "//example.org", "%0d%0aX:%20y"] {
        let answer = sign_in(&bot, &format!("?next={next}"), ADMIN_TOKEN).await;
        assert!(answer.header("location").starts_with("./"), "{next}");
    }
}

#[tokio::test]
async fn a_session_ends_after_a_week() {
    let bot = TestBot::start().await;
    let cookie = session(&bot).await;
    assert!(is_signed_in(&bot, &cookie).await);

    bot.clock.advance(8 * DAY);

    assert!(!is_signed_in(&bot, &cookie).await);
}

#[tokio::test]
async fn signing_out_ends_a_copy_of_the_cookie_too() {
    let bot = TestBot::start().await;
    let (cookie, elsewhere) = (session(&bot).await, session(&bot).await);

    let request = bot.request(Method::POST, "/sign-out").await;
    Answer::to(request.header("cookie", &cookie)).await;
    bot.restart().await;

    assert!(!is_signed_in(&bot, &cookie).await);
    assert!(is_signed_in(&bot, &elsewhere).await);
}

#[tokio::test]
async fn a_session_outlives_a_restart_but_not_the_token() {
    let bot = TestBot::start().await;
    let cookie = session(&bot).await;
    bot.restart().await;
    assert!(is_signed_in(&bot, &cookie).await);

    bot.deployment()
        .set("ALIBI_ADMIN_TOKEN", "the-next-admin-token");
    bot.restart().await;
    assert!(!is_signed_in(&bot, &cookie).await);

    bot.deployment().unset("ALIBI_ADMIN_TOKEN");
    bot.restart().await;
    assert_eq!(sign_in(&bot, "", "").await.status, StatusCode::FORBIDDEN);
    page(&bot, "/sign-in").await.has("no admin token");
}

#[tokio::test]
async fn only_the_operators_own_form_replays_a_job() {
    let bot = TestBot::start().await;
    let cookie = session(&bot).await;
    let replay = async |cookie: &str, site: &str| {
        let request = bot.request(Method::POST, "/operator").await;
        let request = request
            .header("cookie", cookie)
            .header("sec-fetch-site", site);
        Answer::to(request.form(&[("key", "any")])).await.status
    };

    assert_eq!(replay("", "same-origin").await, StatusCode::UNAUTHORIZED);
    assert_eq!(replay(&cookie, "same-site").await, StatusCode::FORBIDDEN);
    assert_eq!(replay(&cookie, "same-origin").await, StatusCode::SEE_OTHER);
}
