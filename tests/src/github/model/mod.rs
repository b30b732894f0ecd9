//! What the stand-in knows. People and the App change it through the same methods, and each
//! change announces itself by webhook, as on GitHub.

mod app;
mod artifacts;
mod ci;
mod git;
mod issues;
mod pulls;
mod repo;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use alibi_bot::Clock;
use jiff::Timestamp;
use parking_lot::Mutex;
use serde::Serialize;
use tokio::sync::watch;

pub use self::app::{APP_ID, App, BOT, Installation, InstallationState, Quota, SLUG, Token};
pub use self::artifacts::{Artifact, Upload};
pub use self::ci::{Attempt, Check, Checkout, Job, Log, Outcome, Run, Status, Stop, Trigger};
pub use self::git::{Change, Commit, Git, Sha};
pub use self::issues::{CloseReason, Closer, Closing, Comment, Fate, Reaction, Thread};
pub use self::pulls::{Proposal, Pull};
pub use self::repo::{Repo, Role, TRUNK};
use super::calls::Call;
use super::faults::Faults;
use super::sign_in::SignIns;
use super::webhooks::Outbox;

/// The whole of one GitHub.
pub struct World {
    pub site: Arc<Site>,
    pub app: App,
    pub sign_ins: SignIns,
    pub installations: BTreeMap<InstallationId, Installation>,
    pub repos: BTreeMap<RepoId, Repo>,
    /// Console output, by the path of its build.
    pub jenkins: BTreeMap<String, String>,
    pub faults: Faults,
    pub calls: Vec<Call>,
    pub(super) call_answered: watch::Sender<()>,
    /// What the App did that no client should, such as giving its token to the log host.
    pub misconduct: Vec<String>,
}

impl World {
    pub(super) fn new(site: Site) -> Self {
        Self {
            site: Arc::new(site),
            app: App::default(),
            sign_ins: SignIns::default(),
            installations: BTreeMap::new(),
            repos: BTreeMap::new(),
            jenkins: BTreeMap::new(),
            faults: Faults::default(),
            calls: Vec::new(),
            call_answered: watch::Sender::default(),
            misconduct: Vec::new(),
        }
    }

    /// Creates `owner/name` with one commit. The App isn't installed on it yet.
    pub fn create_repo(&mut self, full_name: &str) -> RepoId {
        let repo = Repo::new(Arc::clone(&self.site), full_name);
        let id = repo.id;
        self.repos.insert(id, repo);
        id
    }

    pub fn repo(&mut self, id: RepoId) -> &mut Repo {
        self.repos.get_mut(&id).expect("no such repository")
    }

    /// Adds a build to Jenkins, and gives the link that its status would carry.
    pub fn jenkins_build(&mut self, output: String) -> String {
        let build = format!("/job/widgets/{}/", self.site.next_id());
        let url = format!("{}{build}display/redirect", self.site.hosts.jenkins);
        self.jenkins.insert(build, output);
        url
    }

    /// Moves an issue and its comments to another repository, and gives its number there.
    pub fn transfer_issue(&mut self, from: RepoId, number: Number, to: RepoId) -> Number {
        let thread = self.repo(from).thread(number).clone();
        let new_number = self.repo(to).receive_issue(thread);
        let destination = &self.repos[&to];
        let changes = serde_json::json!({
            "new_issue": destination.issue_json(destination.thread(new_number)),
            "new_repository": destination.json(),
        });
        let fate = Fate::Transferred {
            repo: to,
            number: new_number,
        };
        self.repo(from).give_up_issue(number, fate, changes);
        new_number
    }
}

/// What every part of the model shares: the time, the addresses, fresh ids and the outbox.
pub struct Site {
    pub clock: Clock,
    pub hosts: Hosts,
    pub outbox: Mutex<Outbox>,
    last_id: AtomicU64,
}

/// Base URLs, each on a loopback port of its own so that it is an origin of its own.
#[derive(Clone)]
pub struct Hosts {
    /// The API, and the few web pages.
    pub github: String,
    pub blobs: String,
    pub jenkins: String,
}

impl Site {
    pub(super) fn new(clock: Clock, hosts: Hosts) -> Self {
        Self {
            clock,
            hosts,
            outbox: Mutex::default(),
            // Real ids outgrew 32 bits long ago.
            last_id: AtomicU64::new(5_000_000_000),
        }
    }

    /// GitHub tells the time in whole seconds.
    pub fn now(&self) -> Timestamp {
        Timestamp::constant(self.clock.now().as_second(), 0)
    }

    /// One sequence serves all kinds, so a client that mixes up two kinds finds nothing.
    pub fn next_id(&self) -> u64 {
        self.last_id.fetch_add(1, Ordering::Relaxed) + 1
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct InstallationId(pub u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct RepoId(pub u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct RunId(pub u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct CommentId(pub u64);

/// An issue or a pull request. It prints as `#12`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Number(pub u64);

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{}", self.0)
    }
}
