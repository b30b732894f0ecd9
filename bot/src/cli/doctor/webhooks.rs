//! Checks of where GitHub sends webhooks, and of whether they arrive.

use std::collections::HashSet;

use alibi_config::ServerSettings;

use super::result::CheckResult;
use crate::clients::github::GitHubError;
use crate::server::setup::deliveries::{Deliveries, advice};
use crate::server::setup::manifest::webhook_url;

pub fn url(
    settings: &ServerSettings,
    registered: Result<Option<String>, GitHubError>,
) -> CheckResult {
    const SUBJECT: &str = "Webhook URL";
    let expected = settings.public_url.as_ref().map(webhook_url);
    let mend = format!(
        "In the App's settings, make the webhook active and set its URL to {}",
        expected.as_deref().unwrap_or("https://YOUR-HOST/webhook")
    );
    match registered {
        Err(error) => CheckResult::unchecked(SUBJECT, error),
        Ok(None) => CheckResult::faulty(SUBJECT, "the App has none").mend(mend),
        Ok(Some(url)) if expected.as_ref().is_some_and(|expected| *expected != url) => {
            CheckResult::doubtful(SUBJECT, format!("{url} doesn't match ALIBI_PUBLIC_URL"))
                .mend(mend)
        }
        Ok(Some(url)) if !url.ends_with("/webhook") => {
            CheckResult::doubtful(SUBJECT, format!("{url} doesn't end in /webhook")).mend(mend)
        }
        Ok(Some(url)) => CheckResult::good(SUBJECT, url),
    }
}

pub fn deliveries(deliveries: Result<Deliveries, GitHubError>) -> CheckResult {
    const SUBJECT: &str = "Deliveries";
    let Deliveries {
        attempts,
        tried_url,
    } = match deliveries {
        Ok(deliveries) => deliveries,
        Err(error) => return CheckResult::unchecked(SUBJECT, error),
    };
    let Some(latest) = attempts.first() else {
        return CheckResult::doubtful(SUBJECT, "GitHub has sent none lately")
            .mend("Comment on an issue where the App is installed, and check again.");
    };
    let guids = |succeeded| -> HashSet<_> {
        let alike = attempts.iter().filter(|it| it.succeeded() == succeeded);
        alike.map(|attempt| &attempt.guid).collect()
    };
    let (arrived, failed) = (guids(true), guids(false));
    let missed = failed.difference(&arrived).count();
    let counts = format!(
        "{} of the last {} arrived",
        arrived.len(),
        arrived.len() + missed
    );

    if !latest.succeeded() {
        let to = tried_url
            .map(|url| format!(", to {url},"))
            .unwrap_or_default();
        let text = format!("{counts}; the latest attempt{to} failed: {}", latest.status);
        return CheckResult::faulty(SUBJECT, text).mend(advice(latest));
    }
    match missed {
        0 => CheckResult::good(SUBJECT, counts),
        _ => CheckResult::doubtful(SUBJECT, counts)
            .mend("They arrive again now. Alibi asks for missed ones at its start and hourly."),
    }
}
