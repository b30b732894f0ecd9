//! Names the repositories in which Alibi posts nothing, since their first settings file is broken.

use std::time::Duration;

use alibi_config::ServerSettings;

use super::result::CheckResult;
use crate::cli::access::AdminClient;
use crate::server::operator::on_hold;
use crate::store::kv::Store;
use crate::store::ledger::all_repos;

const PATIENCE: Duration = Duration::from_secs(5);

/// Only the store knows. If a running server has that, this needs the admin token, or finds none.
pub async fn examine(settings: &ServerSettings, store: Option<&Store>) -> Vec<CheckResult> {
    let names = match store {
        Some(store) => all_repos(&store.txn()).await.ok().map(|it| on_hold(&it)),
        None => ask_server(settings).await,
    };
    let result = |name| {
        CheckResult::doubtful("Repository", format!("{name} is on hold: Alibi posts no comment or issue there")).mend(
            "Mend its .github/alibi.toml. The failed check on its default branch says what is wrong.",
        )
    };
    names.into_iter().flatten().map(result).collect()
}

async fn ask_server(settings: &ServerSettings) -> Option<Vec<String>> {
    // Only sled can be held by a server.
    if settings.database_url.is_some() || Store::is_missing(settings) {
        return None;
    }
    let server = AdminClient::local(settings).ok()?;
    let jobs = tokio::time::timeout(PATIENCE, server.jobs()).await;
    Some(jobs.ok()?.ok()?.on_hold)
}
