//! Checks that no CI host's token serves both public and private repositories.
//!
//! A status may link to any build that the token can read, and Alibi quotes that build's crash.

use alibi_config::ServerConfig;

use super::result::CheckResult;
use crate::clients::ci::CiHosts;
use crate::clock::Clock;
use crate::model::github::Repository;

const SUBJECT: &str = "CI token";

pub fn examine(config: &ServerConfig, repositories: &[Repository]) -> Vec<CheckResult> {
    // The check of the hosts themselves reports this error.
    let Ok(hosts) = CiHosts::new(config, &Clock::system()) else {
        return Vec::new();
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
