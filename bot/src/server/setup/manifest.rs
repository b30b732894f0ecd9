//! What the App asks of GitHub. The setup page, `alibi doctor` and `deploy/` all go by this.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use url::Url;

pub struct Permission {
    key: &'static str,
    /// As GitHub's pages name it.
    pub name: &'static str,
    pub level: &'static str,
    pub purpose: &'static str,
}

const fn permission(
    key: &'static str,
    name: &'static str,
    level: &'static str,
    purpose: &'static str,
) -> Permission {
    Permission {
        key,
        name,
        level,
        purpose,
    }
}

#[rustfmt::skip]
pub const PERMISSIONS: &[Permission] = &[
    permission("actions", "Actions", "write", "Read failed jobs' logs, and re-run jobs when asked"),
    permission("checks", "Checks", "write", "Hear of finished jobs, and flag a broken settings file"),
    permission("statuses", "Commit statuses", "read", "Hear of builds outside GitHub"),
    permission("contents", "Contents", "read", "Read the settings file, and compare commits"),
    permission("issues", "Issues", "write", "Keep one issue for each crash"),
    permission("metadata", "Metadata", "read", "Check who may give a command"),
    permission("pull_requests", "Pull requests", "write", "Comment with the verdict"),
];

/// Those about installations are sent unasked.
pub const EVENTS: &[&str] = &[
    "check_run",
    "issue_comment",
    "issues",
    "pull_request",
    "push",
    "repository",
    "status",
    "workflow_run",
];

/// The App's registration. `browser_url` is where the person who makes it reaches this server.
pub fn manifest(name: &str, public_url: &Url, browser_url: &Url) -> Value {
    let permissions: BTreeMap<_, _> = PERMISSIONS.iter().map(|it| (it.key, it.level)).collect();
    let mut callback_urls = vec![callback_url(public_url), callback_url(browser_url)];
    callback_urls.dedup();
    json!({
        "name": name,
        "description": "Tells a pull request whether its CI crash was there before it.",
        "url": public_url,
        "hook_attributes": { "url": webhook_url(public_url), "active": true },
        "redirect_url": format!("{browser_url}setup/callback"),
        "callback_urls": callback_urls,
        "setup_url": browser_url,
        "public": false,
        "default_permissions": permissions,
        "default_events": EVENTS,
    })
}

pub fn webhook_url(public_url: &Url) -> String {
    format!("{public_url}webhook")
}

/// Where GitHub sends a person back to after signing in.
pub fn callback_url(root: &Url) -> String {
    format!("{root}sign-in/callback")
}

/// The permissions that `granted` falls short of.
pub fn lacking(granted: &BTreeMap<String, String>) -> Vec<&'static Permission> {
    let is_granted = |needed: &Permission| {
        let level = granted.get(needed.key);
        level.is_some_and(|level| level == needed.level || level == "write")
    };
    PERMISSIONS.iter().filter(|it| !is_granted(it)).collect()
}
