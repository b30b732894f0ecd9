//! Checks that people can sign in to the dashboard with GitHub.

use alibi_config::ServerConfig;

use super::result::CheckResult;
use crate::clients::github::Identity;
use crate::server::setup::CredentialStore;
use crate::server::setup::manifest::callback_url;
use crate::store::kv::Store;

const SUBJECT: &str = "Sign-in";

/// GitHub tells nobody an App's callback URLs, so this names the one that is needed.
pub async fn examine(
    settings: &ServerConfig,
    store: Option<&Store>,
    app: &Identity,
) -> CheckResult {
    let client = match CredentialStore::new(settings, store).client(settings).await {
        Ok(client) => client,
        Err(error) => return CheckResult::unchecked(SUBJECT, error),
    };
    let callback = (settings.public_url.as_ref()).map_or(
        "https://YOUR-HOST/sign-in/callback".to_owned(),
        callback_url,
    );
    let id = app.client_id.as_deref();
    let mend = format!(
        "In the App's settings, add the callback URL {callback} and generate a client secret. \
         Then start the server with ALIBI_CLIENT_ID={} and ALIBI_CLIENT_SECRET.",
        id.unwrap_or("its Client ID")
    );
    match client {
        Some(client) if id.is_some_and(|id| id != client.id) => {
            CheckResult::faulty(SUBJECT, "the client's id is not this App's").mend(mend)
        }
        Some(_) => CheckResult::good(SUBJECT, format!("with GitHub, if the App lists {callback}")),
        None if settings.sign_in.is_required && settings.admin_token.is_none() => {
            CheckResult::faulty(SUBJECT, "it is required, and nobody can sign in").mend(mend)
        }
        None => CheckResult::doubtful(
            SUBJECT,
            "only the admin token opens private repositories and hidden crashes",
        )
        .mend(mend),
    }
}
