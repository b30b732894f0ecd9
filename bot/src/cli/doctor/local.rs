//! Checks of what the operator runs: the store and the CI hosts.

use std::path::Path;

use alibi_config::{ServerConfig, ServerSettings};

use super::result::CheckResult;
use crate::clients::ci::{CiHosts, LogError, Probe, Token};
use crate::clients::outbound;
use crate::clock::Clock;
use crate::store::kv::{Store, StoreError};

const STORE: &str = "Store";
const CI_HOST: &str = "CI host";

/// Also gives the store, if it could be opened.
pub async fn store(settings: &ServerSettings) -> (CheckResult, Option<Store>) {
    if Store::is_missing(settings) {
        return (unmade_store(&settings.data_dir), None);
    }
    let (name, mend) = match settings.database_url {
        Some(_) => (
            "PostgreSQL".to_owned(),
            "Check ALIBI_DATABASE_URL, and that the database runs and lets this user write.",
        ),
        None => (
            format!("sled in {}", settings.data_dir.display()),
            "Check that the folder has room, and run Alibi as the user who owns it.",
        ),
    };
    let store = match Store::open(settings).await {
        Ok(store) => store,
        Err(StoreError::InUse(_)) => return (held_store(settings, &name).await, None),
        // These say how to mend them.
        Err(
            error @ (StoreError::NewerFormat(_) | StoreError::Pooler | StoreError::Damaged { .. }),
        ) => {
            return (CheckResult::faulty(STORE, error.to_string()), None);
        }
        Err(error) => {
            return (
                CheckResult::faulty(STORE, error.to_string()).mend(mend),
                None,
            );
        }
    };
    let result = match store.verify().await {
        Ok(()) => CheckResult::good(STORE, name),
        Err(error @ StoreError::Damaged { .. }) => CheckResult::faulty(STORE, error.to_string()),
        Err(error) => CheckResult::faulty(STORE, error.to_string()).mend(mend),
    };
    (result, Some(store))
}

/// Sled lets in one process, so the server that has it is asked.
async fn held_store(settings: &ServerSettings, name: &str) -> CheckResult {
    match outbound::ask_local_server(settings.listen, "readyz").await {
        Ok(status) if status.is_success() => {
            CheckResult::good(STORE, format!("{name}, in use by the running server"))
        }
        Ok(_) => CheckResult::faulty(STORE, format!("the running server can't write to {name}"))
            .mend("Check that the disk has room. The server's log has the cause."),
        Err(error) => CheckResult::doubtful(STORE, format!("{name} is in use, but {error}"))
            .mend("Run this command with the server's ALIBI_LISTEN."),
    }
}

fn unmade_store(folder: &Path) -> CheckResult {
    let existing = folder.ancestors().find(|folder| folder.exists());
    let place = folder.display();
    match tempfile::tempfile_in(existing.unwrap_or(Path::new("."))) {
        Ok(_) => CheckResult::doubtful(STORE, format!("there is none in {place} yet"))
            .mend("`alibi serve` makes it. If that has run, give this command its ALIBI_DATA_DIR."),
        Err(error) => CheckResult::faulty(STORE, format!("none can be made in {place}: {error}"))
            .mend("Set ALIBI_DATA_DIR to a folder that this user may write to."),
    }
}

pub async fn ci_hosts(settings: &ServerConfig) -> Vec<CheckResult> {
    if settings.ci.is_empty() && settings.limited_ci.is_empty() {
        return vec![CheckResult::good(
            CI_HOST,
            "none is listed, so logs come from GitHub alone",
        )];
    }
    match CiHosts::new(settings, &Clock::system()) {
        Ok(hosts) => hosts.probe().await.into_iter().map(ci_host).collect(),
        Err(error) => vec![CheckResult::faulty(CI_HOST, error.to_string())],
    }
}

fn ci_host(Probe { url, result }: Probe) -> CheckResult {
    let fault = |text: &str| CheckResult::faulty(CI_HOST, format!("{url}: {text}"));
    match result {
        Ok(Token::Absent) => CheckResult::good(CI_HOST, format!("{url} answers")),
        Ok(Token::Accepted) => CheckResult::good(CI_HOST, format!("{url} accepts the token")),
        Ok(Token::Untried) => {
            CheckResult::good(CI_HOST, format!("{url} answers; its token was not tried"))
        }
        Err(LogError::RateLimited { .. }) => {
            CheckResult::doubtful(CI_HOST, format!("{url}: its rate limit is used up"))
                .mend("Try again shortly. The server waits for such a limit to end.")
        }
        Err(LogError::Denied(why) | LogError::Refused(why)) => {
            fault(&why).mend("Check its [[ci]] `user` and `token`.")
        }
        Err(LogError::Unavailable(why)) => {
            fault(&why).mend("Check that this machine reaches it, and HTTPS_PROXY and NO_PROXY.")
        }
        Err(LogError::Gone | LogError::NotYet) => {
            fault("its API is not there").mend("Check its [[ci]] `kind` and `url`.")
        }
    }
}
