//! Checks of the App's registration and of its installations.

use alibi_config::ServerSettings;

use super::result::CheckResult;
use crate::clients::github::{GitHub, GitHubError, Identity, Installation};
use crate::model::github::Repository;
use crate::server::setup::manifest::{self, EVENTS, Permission};

/// Why GitHub didn't say which App this is.
pub fn unrecognised(settings: &ServerSettings, error: &GitHubError) -> CheckResult {
    let api = &settings.github_api_url;
    let mend = match error {
        GitHubError::Refused { message, .. } if is_about_time(message) => {
            "Set this machine's clock: GitHub accepts a signature for a few minutes only.".into()
        }
        GitHubError::Refused { .. } => {
            "Check that ALIBI_APP_ID is this key's App. If the key was deleted, generate a new one \
             in the App's settings."
                .into()
        }
        GitHubError::NotFound(_) => format!(
            "Check ALIBI_APP_ID, and that {api} is the API of the App's GitHub. An Enterprise \
             Server's ends in /api/v3."
        ),
        GitHubError::Unavailable(why) if why.contains("certificate") => {
            "Add the authority that signed its certificate to this machine's, or to SSL_CERT_FILE."
                .into()
        }
        _ => format!("Check that this machine reaches {api}. For a proxy, set HTTPS_PROXY."),
    };
    CheckResult::faulty("Key", error.to_string()).mend(mend)
}

fn is_about_time(message: &str) -> bool {
    message.contains("'iat'") || message.contains("'exp'")
}

pub fn permissions(app: &Identity) -> CheckResult {
    match manifest::lacking(&app.permissions).as_slice() {
        [] => CheckResult::good("Permissions", "all that Alibi needs"),
        lacking => CheckResult::faulty("Permissions", format!("lacking {}", list(lacking))).mend(
            "Add them under \"Permissions & events\" in the App's settings, then accept the \
             change in each installation.",
        ),
    }
}

pub fn events(app: &Identity) -> CheckResult {
    // Writing checks subscribes to their event, whether or not it is listed.
    let writes_checks = app
        .permissions
        .get("checks")
        .is_some_and(|it| it == "write");
    let arrives = |event: &str| {
        app.events.iter().any(|it| it == event) || (event == "check_run" && writes_checks)
    };
    let lacking: Vec<_> = EVENTS.iter().copied().filter(|it| !arrives(it)).collect();
    if lacking.is_empty() {
        return CheckResult::good("Events", "all that Alibi needs");
    }
    CheckResult::faulty(
        "Events",
        format!("not subscribed to {}", lacking.join(", ")),
    )
    .mend("Tick them under \"Permissions & events\" in the App's settings.")
}

/// Adds the repositories that it lists on the way to `listed`.
pub async fn installations(
    github: &GitHub,
    app: &Identity,
    listed: &mut Vec<Repository>,
) -> Vec<CheckResult> {
    const SUBJECT: &str = "Installations";
    let install = format!("{}/installations/new", app.html_url);
    let installations = match github.installations().await {
        Ok(installations) if installations.is_empty() => {
            let mend = format!("Install it on a repository at {install}");
            return vec![CheckResult::faulty(SUBJECT, "the App is installed nowhere").mend(mend)];
        }
        Ok(installations) => installations,
        Err(error) => return vec![CheckResult::unchecked(SUBJECT, error)],
    };
    let mut results = vec![CheckResult::good(
        SUBJECT,
        format!("add repositories at {install}"),
    )];
    for installation in &installations {
        results.push(examine_installation(github, installation, listed).await);
    }
    results
}

async fn examine_installation(
    github: &GitHub,
    installation: &Installation,
    listed: &mut Vec<Repository>,
) -> CheckResult {
    const SUBJECT: &str = "Installation";
    let Installation {
        id,
        account,
        html_url,
        ..
    } = installation;
    let owner = account.as_ref().map_or("", |account| &account.login);
    let fault = |text: &str| CheckResult::faulty(SUBJECT, format!("{owner}: {text}"));

    if installation.suspended_at.is_some() {
        return fault("suspended").mend(format!("Unsuspend it at {html_url}"));
    }
    let repositories = github.repositories(*id).await;
    listed.extend(repositories.iter().flatten().cloned());
    let lacking = manifest::lacking(&installation.permissions);
    if !lacking.is_empty() {
        return fault(&format!("has not granted {}", list(&lacking)))
            .mend(format!("Accept the App's permissions at {html_url}"));
    }
    let repositories = match repositories {
        Ok(repositories) => repositories,
        Err(error) => return CheckResult::unchecked(SUBJECT, format!("{owner}: {error}")),
    };
    let without_issues = repositories
        .iter()
        .find(|it| !it.has_issues && !it.archived);
    match (repositories.as_slice(), without_issues) {
        ([], _) => fault("no repositories").mend(format!("Choose some at {html_url}")),
        (_, Some(repository)) => CheckResult::doubtful(
            SUBJECT,
            format!("{} has issues turned off", repository.full_name),
        )
        .mend("Turn them on in its settings, or its crashes get verdicts but no issues."),
        ([only], None) => CheckResult::good(SUBJECT, &only.full_name),
        (all, None) => CheckResult::good(SUBJECT, format!("{owner}: {} repositories", all.len())),
    }
}

fn list(permissions: &[&Permission]) -> String {
    let named = permissions
        .iter()
        .map(|it| format!("{} ({})", it.name, it.level));
    named.collect::<Vec<_>>().join(", ")
}
