//! A CI host that is listed for only some repositories.

use alibi_bot::Clock;

use crate::doctor::doctor;
use crate::prelude::*;

/// No server yet, and the stand-in's Jenkins with these further keys.
async fn with_jenkins(keys: &str) -> TestBot {
    let bot = TestBot::stopped(Clock::system()).await;
    let config = bot.deployment().get("ALIBI_CONFIG").unwrap();
    let table = std::fs::read_to_string(&config).unwrap();
    std::fs::write(config, format!("{table}\n{keys}")).unwrap();
    bot
}

#[tokio::test]
async fn its_logs_are_read_only_for_the_named_repositories() {
    let named = with_jenkins("repositories = ['ACME/wid*']").await;
    named.start_server().await;
    let other = named.another_repo("acme/gadgets");
    named.install().await;
    other.install().await;
    let pull = other.pull_run("alice", PARSER).await;

    other.jenkins_fails(pull, LEDGER).await;
    assert!(named.github.calls(Route::JENKINS_LOG).is_empty());
    (other.comment(pull).has("settings for this repository")).lacks(named.github.hosts().jenkins);

    named.jenkins_fails(TRUNK, LEDGER).await;
    named.text(named.only_issue()).has(LEDGER.culprit());
}

#[tokio::test]
async fn the_settings_type_without_limits_leaves_such_a_host_out() {
    let bot = with_jenkins("repositories = ['acme/*']").await;

    assert!(bot.deployment().settings().ci.is_empty());
    assert_eq!(bot.deployment().config().limited_ci.len(), 1);
}

#[tokio::test]
async fn the_doctor_warns_of_a_token_for_both_public_and_private_repositories() {
    const WARNING: &str = "both the public acme/widgets and the private other/vault";
    for (keys, warns) in [
        ("", true),
        ("repositories = ['acme/*', 'other/*']", true),
        ("repositories = ['other/*']", false),
    ] {
        let bot = with_jenkins(keys).await;
        let vault = bot.another_repo("other/vault");
        vault.with_repo(Repo::make_private);
        for repo in [bot.repo, vault.repo] {
            bot.github.world().install(repo);
        }
        let report = doctor(&bot).await;
        assert_eq!(
            report.has("accepts the token").contains(WARNING),
            warns,
            "{report}"
        );

        let jenkins = bot.github.hosts().jenkins;
        let without_token = format!("[[ci]]\nkind = 'jenkins'\nurl = '{jenkins}'");
        std::fs::write(bot.deployment().get("ALIBI_CONFIG").unwrap(), without_token).unwrap();
        doctor(&bot).await.lacks(WARNING);
    }
}
