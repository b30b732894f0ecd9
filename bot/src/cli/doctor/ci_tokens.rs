//! Checks that no CI host's token serves both public and private repositories.
//!
//! A status may link to any build that the token can read, and Alibi quotes that build's crash.

use alibi_config::ServerConfig;

use super::result::CheckResult;
use crate::clients::ci::CiHosts;
use crate::clients::github::{GitHub, GitHubError};
use crate::clock::Clock;
use crate::model::github::Repository;

const SUBJECT: &str = "CI token";

pub async fn examine(config: &ServerConfig, github: &GitHub) -> Vec<CheckResult> {
    // The check of the hosts themselves reports this error.
    let hosts = CiHosts::new(config, &Clock::system()).ok();
    let Some(hosts) = hosts.filter(|it| it.with_tokens().next().is_some()) else {
        return Vec::new();
    };
    let repositories = match all_repositories(github).await {
        Ok(repositories) => repositories,
        Err(error) => {
            let text = format!("its repositories could not be listed: {error}");
            return vec![CheckResult::doubtful(SUBJECT, text).mend("Try again shortly.")];
        }
    };
    let warnings = hosts.with_tokens().filter_map(|(url, is_for)| {
        let served = || repositories.iter().filter(|it| is_for(&it.full_name));
        let public = &served().find(|it| !it.is_private())?.full_name;
        let private = &served().find(|it| it.is_private())?.full_name;
        let text =
            format!("{url} is listed for both the public {public} and the private {private}");
        Some(CheckResult::doubtful(SUBJECT, text).mend(
            "A status in a public repository can have a private build's crash quoted there. List \
             the host once for each group, with `repositories` and a token that reads only that \
             group's builds.",
        ))
    });
    warnings.collect()
}

async fn all_repositories(github: &GitHub) -> Result<Vec<Repository>, GitHubError> {
    let mut repositories = Vec::new();
    for installation in github.installations().await? {
        if installation.suspended_at.is_none() {
            repositories.extend(github.repositories(installation.id).await?);
        }
    }
    Ok(repositories)
}
