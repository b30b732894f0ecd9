//! The App, its key, and the accounts that have installed it.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rsa::{KeyPair, KeySize};
use aws_lc_rs::signature::KeyPair as _;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use jiff::{SignedDuration, Timestamp};
use jsonwebtoken::{Algorithm, DecodingKey, Validation};
use serde_json::{Value, json};

use super::{InstallationId, RepoId, World};

/// Every operator names their own App, so Alibi may not count on being called `alibi`.
pub const SLUG: &str = "acme-alibi";
pub const APP_ID: u64 = 4711;
/// The author of whatever the App writes.
pub const BOT: &str = "acme-alibi[bot]";

/// Generating a key is slow, so the tests of one process share it.
static KEY: LazyLock<KeyPair> =
    LazyLock::new(|| KeyPair::generate(KeySize::Rsa2048).expect("cannot generate a key"));

/// The App as its owner registered it.
pub struct App {
    pub id: u64,
    pub webhook_url: String,
    pub webhook_secret: String,
    /// Where a browser goes after installing.
    pub setup_url: Option<String>,
    pub permissions: BTreeMap<String, String>,
    pub events: Vec<String>,
    /// Manifests that a browser has posted, by the code that redeems them.
    pub manifests: BTreeMap<String, Value>,
    /// Where a browser that posts a manifest is sent to sign in. None once its user has.
    pub sign_in_page: Option<String>,
    /// GitHub's description allows a conversion to give none.
    pub converts_with_secret: bool,
    pub tokens: BTreeMap<String, Token>,
}

impl Default for App {
    fn default() -> Self {
        let permissions = [
            ("actions", "write"),
            ("checks", "write"),
            ("contents", "read"),
            ("issues", "write"),
            ("metadata", "read"),
            ("pull_requests", "write"),
            ("statuses", "read"),
        ];
        let events = [
            "check_run",
            "issue_comment",
            "issues",
            "pull_request",
            "push",
            "repository",
            "status",
            "workflow_run",
        ];
        Self {
            id: APP_ID,
            webhook_url: String::new(),
            webhook_secret: "stand-in-webhook-secret".into(),
            setup_url: None,
            permissions: permissions
                .map(|(name, level)| (name.into(), level.into()))
                .into(),
            events: events.map(String::from).into(),
            manifests: BTreeMap::new(),
            sign_in_page: None,
            converts_with_secret: true,
            tokens: BTreeMap::new(),
        }
    }
}

impl App {
    /// The private key, in PEM.
    pub fn private_key(&self) -> String {
        let der = KEY.as_der().expect("cannot encode the key");
        let lines: Vec<_> = (der.as_ref().chunks(48))
            .map(|chunk| STANDARD.encode(chunk))
            .collect();
        let (label, body) = ("PRIVATE KEY", lines.join("\n"));
        format!("-----BEGIN {label}-----\n{body}\n-----END {label}-----\n")
    }

    /// Whether this App signed `jwt`, to last no longer than GitHub allows.
    pub fn signed(&self, jwt: &str) -> bool {
        let key = DecodingKey::from_rsa_der(KEY.public_key().as_ref());
        let mut validation = Validation::new(Algorithm::RS256);
        // The injected clock and the machine's may be years apart.
        validation.validate_exp = false;
        let Ok(token) = jsonwebtoken::decode::<Value>(jwt, &key, &validation) else {
            return false;
        };
        let claims = token.claims;
        let lifetime = claims["exp"].as_i64().zip(claims["iat"].as_i64());
        claims["iss"].to_string().trim_matches('"').parse() == Ok(self.id)
            && lifetime.is_some_and(|(end, start)| end - start <= 11 * 60)
    }
}

/// An installation's access token.
#[derive(Clone, Copy)]
pub struct Token {
    pub installation: InstallationId,
    pub expires_at: Timestamp,
}

pub struct Installation {
    pub id: InstallationId,
    pub account: String,
    pub state: InstallationState,
    pub quota: Quota,
    /// The end of a secondary rate limit.
    pub paused_until: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum InstallationState {
    Active,
    Suspended,
    Removed,
}

/// The primary rate limit.
#[derive(Clone, Copy, Debug)]
pub struct Quota {
    pub limit: u32,
    pub used: u32,
    pub resets_at: Timestamp,
}

impl Quota {
    /// Starts a new hour if the last one is over.
    pub fn renew(&mut self, now: Timestamp) {
        if now >= self.resets_at {
            self.used = 0;
            self.resets_at = now + SignedDuration::from_hours(1);
        }
    }

    pub fn remaining(&self) -> u32 {
        self.limit.saturating_sub(self.used)
    }
}

impl World {
    /// Installs the App on a repository, adding to its owner's installation if there is one.
    pub fn install(&mut self, repo: RepoId) -> InstallationId {
        let account = self.repo(repo).owner.clone();
        let listed = json!([self.repo(repo).brief_json()]);
        let existing = (self.installations.values())
            .find(|it| it.account == account && it.state != InstallationState::Removed)
            .map(|it| it.id);
        let id = existing.unwrap_or_else(|| self.new_installation(account));
        self.repo(repo).installation = Some(id);
        if existing.is_some() {
            let change = json!({
                "action": "added", "repositories_added": listed, "repositories_removed": [],
            });
            self.announce(id, "installation_repositories", change);
        } else {
            let change = json!({"action": "created", "repositories": listed});
            self.announce(id, "installation", change);
        }
        id
    }

    /// Takes one repository out of its installation.
    pub fn deselect(&mut self, repo: RepoId) {
        let id = self.repo(repo).installation.take().expect("not installed");
        let change = json!({
            "action": "removed",
            "repositories_added": [],
            "repositories_removed": [self.repo(repo).brief_json()],
        });
        self.announce(id, "installation_repositories", change);
    }

    /// Suspends, resumes or removes an installation.
    pub fn set_installation_state(&mut self, id: InstallationId, state: InstallationState) {
        self.installation(id).state = state;
        let mut listed = Vec::new();
        for repo in (self.repos.values_mut()).filter(|repo| repo.installation == Some(id)) {
            listed.push(repo.brief_json());
            repo.suspended = state == InstallationState::Suspended;
            repo.installation = (state != InstallationState::Removed).then_some(id);
        }
        let action = match state {
            InstallationState::Active => "unsuspend",
            InstallationState::Suspended => "suspend",
            InstallationState::Removed => "deleted",
        };
        let change = json!({"action": action, "repositories": listed});
        self.announce(id, "installation", change);
    }

    /// Hands a repository to another account, which has the App too.
    pub fn transfer_repo(&mut self, repo: RepoId, new_owner: &str) {
        self.deselect(repo);
        let old_owner = self.repo(repo).change_owner(new_owner);
        self.install(repo);
        let changes = json!({"owner": {"from": {"organization": {"login": old_owner}}}});
        let change = json!({"action": "transferred", "changes": changes});
        self.repo(repo).announce("repository", new_owner, change);
    }

    pub fn installation(&mut self, id: InstallationId) -> &mut Installation {
        (self.installations.get_mut(&id)).expect("no such installation")
    }

    fn new_installation(&mut self, account: String) -> InstallationId {
        let id = InstallationId(self.site.next_id());
        let installation = Installation {
            id,
            account,
            state: InstallationState::Active,
            paused_until: Timestamp::UNIX_EPOCH,
            quota: Quota {
                limit: 5000,
                used: 0,
                resets_at: self.site.now(),
            },
        };
        self.installations.insert(id, installation);
        id
    }

    fn announce(&self, id: InstallationId, event: &'static str, mut payload: Value) {
        let installation = self.installation_json(&self.installations[&id]);
        payload["sender"] = installation["account"].clone();
        payload["installation"] = installation;
        self.site.outbox.lock().post(event, payload);
    }
}
