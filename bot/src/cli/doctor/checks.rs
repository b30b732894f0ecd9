//! Examines a deployment, and gives the mend for each fault. It changes nothing on GitHub.

use alibi_config::{ServerConfig, ServerSettings};

use super::result::CheckResult;
use super::{app, ci_tokens, holds, local, sign_in, webhooks};
use crate::clients::github::{GitHub, Options};
use crate::clock::Clock;
use crate::server::setup::CredentialStore;
use crate::server::setup::deliveries::Deliveries;
use crate::store::kv::Store;

/// Reports each result as it is made, since a host that is down takes a while to show.
pub async fn examine(settings: &ServerConfig, mut report: impl FnMut(CheckResult)) {
    let (result, mut store) = local::store(settings).await;
    report(result);
    let holds = holds::examine(settings, store.as_ref()).await;
    // Holding sled would keep a server from starting. A shared store has the App's credentials.
    if let Some(sled) = store.take_if(|store| !store.is_shared()) {
        sled.close();
    }
    match connect(settings, store.as_ref()).await {
        Ok(github) => examine_app(settings, store.as_ref(), &github, &mut report).await,
        Err(result) => report(result),
    }
    holds.into_iter().for_each(&mut report);
    local::ci_hosts(settings).await.into_iter().for_each(report);
    if let Some(store) = store {
        store.close();
    }
}

async fn connect(settings: &ServerSettings, store: Option<&Store>) -> Result<GitHub, CheckResult> {
    let broken = |error: anyhow::Error| CheckResult::faulty("Key", format!("{error:#}"));
    let credentials = match &settings.app {
        Some(given) => Some(given.clone()),
        None => CredentialStore::new(settings, store)
            .load()
            .await
            .map_err(broken)?,
    };
    let credentials = credentials.ok_or_else(|| {
        if settings.database_url.is_some() && store.is_none() {
            return CheckResult::doubtful("Key", "not checked, since it may be in the store");
        }
        CheckResult::faulty("Key", "no App's credentials were found").mend(
            "Run `alibi serve` and open the link that it prints. If that is done, run this \
             command with the server's settings and as its user.",
        )
    })?;
    GitHub::app(&credentials, Options::new(settings, Clock::system())).map_err(broken)
}

async fn examine_app(
    settings: &ServerConfig,
    store: Option<&Store>,
    github: &GitHub,
    mut report: impl FnMut(CheckResult),
) {
    let identity = match github.identity().await {
        Ok(identity) => identity,
        Err(error) => return report(app::unrecognised(settings, &error)),
    };
    let (slug, id) = (&identity.slug, identity.id);
    report(CheckResult::good(
        "Key",
        format!("GitHub accepts it for {slug} (App {id})"),
    ));
    report(app::permissions(identity));
    report(app::events(identity));
    report(sign_in::examine(settings, store, identity).await);
    report(webhooks::url(settings, github.webhook_url().await));
    report(webhooks::deliveries(Deliveries::ask(github).await));
    let mut repositories = Vec::new();
    let installations = app::installations(github, identity, &mut repositories).await;
    let ci_tokens = ci_tokens::examine(settings, &repositories);
    installations.into_iter().chain(ci_tokens).for_each(report);
}
