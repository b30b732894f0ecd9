//! `alibi doctor` and `alibi health`, beside a server or without one.

use alibi_bot::Clock;

use crate::prelude::*;

/// What the doctor prints, after checking that its exit code goes with that.
pub async fn doctor(bot: &TestBot) -> Text {
    let output = bot
        .deployment()
        .command(&["doctor"])
        .output()
        .await
        .expect("cannot start alibi");
    let text = Text(String::from_utf8(output.stdout).expect("not UTF-8"));
    assert_eq!(output.status.success(), !text.contains("FAULT"), "{text}");
    text
}

async fn running() -> TestBot {
    let bot = TestBot::start_as_process().await;
    let url = bot.url().await;
    bot.deployment()
        .set("ALIBI_LISTEN", url.trim_start_matches("http://"));
    bot
}

async fn installed_but_stopped() -> TestBot {
    let bot = TestBot::stopped(Clock::system()).await;
    bot.github.world().install(bot.repo);
    bot
}

#[tokio::test]
async fn a_sound_deployment_has_nothing_to_mend() {
    let bot = running().await;
    let report = doctor(&bot).await;
    report.has("acme/widgets").has("No faults.").lacks("check ");
}

#[tokio::test]
async fn an_app_made_by_hand_is_told_all_that_it_lacks() {
    let bot = TestBot::stopped(Clock::system()).await;
    {
        let app = &mut bot.github.world().app;
        app.permissions.insert("issues".into(), "read".into());
        app.permissions.remove("statuses");
        app.events.retain(|event| event != "push");
    }
    (doctor(&bot).await)
        .has("lacking Commit statuses (read), Issues (write)")
        .has("not subscribed to push")
        .has("https://YOUR-HOST/webhook")
        .has("installed nowhere")
        .has("4 faults.");
}

#[tokio::test]
async fn an_app_without_its_client_is_told_how_to_add_it() {
    let bot = running().await;
    bot.deployment().set("ALIBI_PUBLIC_URL", bot.url().await);
    bot.deployment().set("ALIBI_CLIENT_ID", "Iv1.another-app");
    doctor(&bot).await.has("1 fault.").has(CLIENT_ID);

    bot.deployment().forget_client();
    (doctor(&bot).await)
        .has(format!("{}/sign-in/callback", bot.url().await))
        .has(format!("ALIBI_CLIENT_ID={CLIENT_ID}"))
        .has("ALIBI_CLIENT_SECRET")
        .has("No faults.");
}

#[tokio::test]
async fn failing_deliveries_are_traced_to_the_secret() {
    let bot = running().await;
    let secret = std::mem::replace(&mut bot.github.world().app.webhook_secret, "another".into());
    bot.push(TRUNK, "Carry on").await;
    doctor(&bot)
        .await
        .has("ALIBI_WEBHOOK_SECRET")
        .has(format!("to {}/webhook, failed", bot.url().await))
        .lacks(&secret);

    bot.github.world().app.webhook_secret = secret;
    bot.push(TRUNK, "Carry on").await;
    doctor(&bot)
        .await
        .has("They arrive again")
        .has("No faults.");
}

#[tokio::test]
async fn a_repository_on_hold_is_named_with_a_server_and_without() {
    let bot = running().await;
    bot.configure("dryrun = true").await;
    bot.github.forget_calls();

    doctor(&bot).await.has("acme/widgets is on hold");
    assert_eq!(bot.github.calls(Route("GET /app/installations")).len(), 1);
    bot.stop().await;
    doctor(&bot).await.has("acme/widgets is on hold");
}

#[tokio::test]
async fn a_suspended_installation_and_a_stale_webhook_url_are_named() {
    let bot = running().await;
    let installation = bot.with_repo(|repo| repo.installation).unwrap();
    (bot.github.world()).set_installation_state(installation, InstallationState::Suspended);
    bot.deployment()
        .set("ALIBI_PUBLIC_URL", "https://alibi.example.org");
    (doctor(&bot).await)
        .has("acme: suspended")
        .has("set its URL to https://alibi.example.org/webhook");
}

#[tokio::test]
async fn bad_credentials_are_named_and_the_rest_is_still_checked() {
    let bot = installed_but_stopped().await;
    let deployment = bot.deployment();
    let config = deployment.get("ALIBI_CONFIG").unwrap();
    let settings = std::fs::read_to_string(&config).unwrap();
    std::fs::write(&config, settings.replace(JENKINS_TOKEN, "expired")).unwrap();

    deployment.set("ALIBI_APP_ID", 1);
    (doctor(&bot).await.has("ALIBI_APP_ID is this key's App")).has("`user` and `token`");
    deployment.unset("ALIBI_WEBHOOK_SECRET");
    doctor(&bot).await.has("ALIBI_WEBHOOK_SECRET: not set");
    deployment.forget_credentials();
    doctor(&bot).await.has("open the link that it prints");
    assert!(!deployment.data_dir().exists());
}

#[tokio::test]
async fn calls_go_through_the_proxy_unless_their_host_is_excepted() {
    let bot = installed_but_stopped().await;
    let (deployment, hosts) = (bot.deployment(), bot.github.hosts());
    deployment.unset("ALIBI_CONFIG");

    // Each time only one way leads to GitHub, since Jenkins knows nothing of Apps.
    deployment.set("ALIBI_GITHUB_API_URL", &hosts.jenkins);
    deployment.set("HTTP_PROXY", &hosts.github);
    doctor(&bot).await.has("GitHub accepts it");

    deployment.set("ALIBI_GITHUB_API_URL", &hosts.github);
    deployment.set("HTTP_PROXY", &hosts.jenkins);
    doctor(&bot).await.lacks("GitHub accepts it");
    deployment.set("NO_PROXY", "127.0.0.1");
    doctor(&bot).await.has("GitHub accepts it");
}

#[tokio::test]
async fn the_health_check_passes_only_where_alibi_answers() {
    let bot = running().await;
    let is_healthy = async || {
        let output = bot.deployment().command(&["health"]).output().await;
        output.unwrap().status.success()
    };
    assert!(is_healthy().await);

    let jenkins = bot.github.hosts().jenkins;
    bot.deployment()
        .set("ALIBI_LISTEN", jenkins.trim_start_matches("http://"));
    assert!(!is_healthy().await);
}
