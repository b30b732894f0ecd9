//! Drives the real server against the stand-in, in the words of the people who use it.
//!
//! Each verb lets a minute pass, does something on GitHub and returns once Alibi has nothing
//! left to do about it. When a scenario ends, the [`promises`] are checked.

mod deployment;
mod observe;
mod operator;
mod process;
mod promises;
mod server;
mod stranger;
mod text;
mod verbs;

use std::sync::Arc;
use std::time::Duration;

use alibi_bot::Clock;
use jiff::Timestamp;
use parking_lot::Mutex;

pub use self::deployment::{ADMIN_TOKEN, Deployment};
pub use self::observe::Verdict;
pub use self::process::Process;
use self::server::Running;
pub use self::stranger::{Framing, Stranger};
pub use self::text::Text;
pub use self::verbs::{Build, JENKINS_CONTEXT, JOB, SETTINGS_FILE};
use crate::github::{GitHub, Repo, RepoId, Role};

/// Has write permission.
pub const MAINTAINER: &str = "maintainer";
/// Has the triage role.
pub const TRIAGER: &str = "triager";

pub const MINUTE: Duration = Duration::from_mins(1);
pub const HOUR: Duration = Duration::from_hours(1);
pub const DAY: Duration = Duration::from_hours(24);

/// A Monday morning.
const START: Timestamp = Timestamp::constant(1_772_442_000, 0);

/// Alibi and a GitHub, seen from one repository. Clones share both.
#[derive(Clone)]
pub struct TestBot {
    pub github: GitHub,
    pub clock: Clock,
    pub repo: RepoId,
    shared: Arc<Shared>,
}

struct Shared {
    server: tokio::sync::Mutex<Option<Running>>,
    holds_webhooks: Mutex<bool>,
    deployment: Deployment,
    _promises: promises::CheckOnDrop,
}

impl TestBot {
    /// A running server, installed on `acme/widgets`.
    pub async fn start() -> Self {
        let bot = Self::uninstalled().await;
        bot.install().await;
        bot
    }

    /// A running server and a repository that doesn't have the App yet.
    pub async fn uninstalled() -> Self {
        let bot = Self::stopped(Clock::starting_at(START)).await;
        bot.start_server().await;
        bot
    }

    /// Like [`Self::start`], with the server as a child process. That lives in real time, so
    /// the clock is never jumped.
    pub async fn start_as_process() -> Self {
        let bot = Self::stopped(Clock::system()).await;
        bot.start_process().await;
        bot.install().await;
        bot
    }

    /// No server yet, so that its [`Self::deployment`] can be changed first.
    pub async fn stopped(clock: Clock) -> Self {
        let github = GitHub::start(clock.clone()).await;
        let shared = Shared {
            server: None.into(),
            holds_webhooks: false.into(),
            deployment: Deployment::new(&github),
            _promises: promises::CheckOnDrop(github.clone()),
        };
        Self {
            repo: create_repo(&github, "acme/widgets"),
            github,
            clock,
            shared: Arc::new(shared),
        }
    }

    /// The same Alibi, seen from a new repository that doesn't have the App yet.
    pub fn another_repo(&self, full_name: &str) -> Self {
        Self {
            repo: create_repo(&self.github, full_name),
            ..self.clone()
        }
    }

    pub fn deployment(&self) -> &Deployment {
        &self.shared.deployment
    }

    /// Reads or changes the repository. Webhooks wait for the next verb, or [`Self::settle`].
    pub fn with_repo<T>(&self, work: impl FnOnce(&mut Repo) -> T) -> T {
        work(&mut self.github.repo(self.repo))
    }
}

fn create_repo(github: &GitHub, full_name: &str) -> RepoId {
    let mut world = github.world();
    let id = world.create_repo(full_name);
    let roles = [(MAINTAINER, Role::Write), (TRIAGER, Role::Triage)];
    (world.repo(id).roles).extend(roles.map(|(login, role)| (login.into(), role)));
    id
}
