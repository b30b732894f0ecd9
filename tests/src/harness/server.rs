//! Starting and stopping the server, delivering its webhooks, and letting it work.

use std::time::Duration;

use alibi_bot::Server;
use jiff::Timestamp;
use tokio::sync::{MappedMutexGuard, MutexGuard};
use tracing_subscriber::EnvFilter;

use super::{HOUR, Process, TestBot};
use crate::github::Route;

/// Long enough for every retry and for a rate limit to lift.
const PATIENCE: Duration = HOUR.saturating_mul(2);
/// Only a fault makes a step take this long. It then fails rather than hangs.
const HUNG: Duration = Duration::from_mins(5);

pub(super) enum Running {
    InProcess(Server),
    Child(Process),
}

impl Running {
    fn url(&self) -> String {
        match self {
            Self::InProcess(server) => format!("http://{}", server.address()),
            Self::Child(process) => process.url().into(),
        }
    }
}

impl TestBot {
    pub async fn start_server(&self) {
        log_to_test_output();
        let server = Server::start_with(self.deployment().config(), self.clock.clone()).await;
        (self.adopt(Running::InProcess(server.expect("alibi did not start")))).await;
    }

    pub async fn start_process(&self) {
        (self.adopt(Running::Child(Process::start(self.deployment()).await))).await;
    }

    /// A clean stop. Webhooks fail until the next start.
    pub async fn stop(&self) {
        match self.take_server().await {
            Running::InProcess(server) => server.stop().await,
            Running::Child(mut process) => assert!(process.terminate().await.success()),
        }
    }

    /// An abrupt end, in the middle of whatever the server is doing.
    pub async fn kill(&self) {
        match self.take_server().await {
            Running::InProcess(server) => server.kill().await,
            Running::Child(mut process) => process.kill().await,
        }
    }

    /// Kills the server and starts it again in this process.
    pub async fn restart(&self) {
        self.kill().await;
        self.start_server().await;
    }

    /// Delivers webhooks and jumps over the pauses between retries until Alibi is done.
    pub async fn settle(&self) {
        self.work_until(self.clock.now() + PATIENCE).await;
    }

    /// Like [`Self::settle`], but leaves what is due after `deadline`.
    pub async fn work_until(&self, deadline: Timestamp) {
        let work = async {
            while let Some(due) = self.work_for_now().await.filter(|due| *due <= deadline) {
                self.clock.advance_to(due);
            }
        };
        in_time(work, "alibi never came to rest").await;
    }

    /// Waits until a call has run into an injected stall.
    pub async fn stalled(&self) {
        in_time(self.github.stalled(), "no call stalled").await;
    }

    /// Waits for one call, while other work may be stuck.
    pub async fn called(&self, route: Route) {
        in_time(self.github.called(route), route.0).await;
    }

    /// Lets time pass. What falls due meanwhile runs once, at the end.
    pub async fn wait(&self, time: Duration) {
        self.clock.advance(time);
        self.settle().await;
    }

    /// Verbs no longer deliver their webhooks, which pile up in the outbox.
    pub fn hold_webhooks(&self) {
        *self.shared.holds_webhooks.lock() = true;
    }

    pub async fn release_webhooks(&self) {
        *self.shared.holds_webhooks.lock() = false;
        self.settle().await;
    }

    /// Alibi is done with each before it gets the one that was sent before it.
    pub async fn release_webhooks_backwards(&self) {
        for webhook in self.github.take_webhooks().iter().rev() {
            self.github.deliver(webhook).await;
            self.settle().await;
        }
        self.release_webhooks().await;
    }

    /// Delivers what is in the outbox, held or not, and doesn't wait for Alibi's work.
    pub async fn deliver_webhooks(&self) {
        for webhook in self.github.take_webhooks() {
            self.github.deliver(&webhook).await;
        }
    }

    /// The server's address, without a final slash.
    pub async fn url(&self) -> String {
        let server = self.shared.server.lock().await;
        server.as_ref().expect("no server is running").url()
    }

    /// All that the child process has printed.
    pub async fn output(&self) -> String {
        self.process().await.output()
    }

    pub async fn process(&self) -> MappedMutexGuard<'_, Process> {
        MutexGuard::map(self.shared.server.lock().await, |server| match server {
            Some(Running::Child(process)) => process,
            _ => panic!("no child process is running"),
        })
    }

    /// Gives the time of the next job, if one is waiting.
    async fn work_for_now(&self) -> Option<Timestamp> {
        loop {
            let is_held = *self.shared.holds_webhooks.lock();
            if !is_held {
                self.deliver_webhooks().await;
            }
            let next = self.drain().await;
            if is_held || self.github.world().site.outbox.lock().waiting.is_empty() {
                return next;
            }
        }
    }

    async fn drain(&self) -> Option<Timestamp> {
        match self.shared.server.lock().await.as_ref()? {
            Running::InProcess(server) => server.drain().await.expect("the store failed"),
            Running::Child(process) => {
                process.drain().await;
                None
            }
        }
    }

    async fn adopt(&self, server: Running) {
        self.github.world().app.webhook_url = server.url() + "/webhook";
        self.github.world().sign_ins.callback_urls = vec![server.url() + "/sign-in/callback"];
        *self.shared.server.lock().await = Some(server);
    }

    async fn take_server(&self) -> Running {
        // Its port may go to another scenario's server now.
        self.github.world().app.webhook_url.clear();
        (self.shared.server.lock().await.take()).expect("no server is running")
    }
}

async fn in_time(work: impl Future<Output = ()>, otherwise: &str) {
    tokio::time::timeout(HUNG, work).await.expect(otherwise);
}

/// Cargo shows the server's warnings for a scenario that fails. `RUST_LOG` asks for more.
fn log_to_test_output() {
    let filter = EnvFilter::try_from_default_env().unwrap_or_else(|_| "alibi_bot=warn".into());
    let logger = tracing_subscriber::fmt().with_env_filter(filter);
    // Every scenario but the first finds it in place.
    logger.with_test_writer().try_init().ok();
}
