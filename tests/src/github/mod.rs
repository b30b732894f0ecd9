//! A stateful stand-in for GitHub, its log host and a Jenkins, on loopback.
//!
//! Where GitHub's behaviour is in doubt, the stand-in takes the awkward side: a check run's id
//! is not its job's, a locked issue refuses the App, and the App is not called `alibi`. A call
//! that it doesn't know gets 501 and is noted as misconduct.

mod api;
mod calls;
mod faults;
mod gateway;
mod http;
mod logs;
mod model;
mod shapes;
mod sign_in;
mod web;
mod webhooks;

use std::sync::Arc;

use alibi_bot::Clock;
use axum::Router;
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use tokio::net::TcpListener;
use tokio::task::JoinSet;

pub use self::calls::{Call, Caller, Route};
use self::faults::Stalls;
pub use self::faults::{Fault, Faults, Injection};
use self::gateway::Host;
pub use self::gateway::USER_TOKEN;
pub use self::logs::{JENKINS_TOKEN, JENKINS_USER};
pub use self::model::*;
pub use self::sign_in::{CLIENT_ID, CLIENT_SECRET, SignIns};
pub use self::webhooks::{Delivery, Outbox, Webhook};

/// A running stand-in. It stops listening when the last clone is dropped.
#[derive(Clone)]
pub struct GitHub {
    world: Arc<Mutex<World>>,
    stalls: Stalls,
    webhook_client: reqwest::Client,
    _servers: Arc<JoinSet<std::io::Result<()>>>,
}

impl GitHub {
    /// Starts a GitHub that has an App and no repositories.
    pub async fn start(clock: Clock) -> Self {
        let (github, blobs, jenkins) = (listen().await, listen().await, listen().await);
        let hosts = Hosts {
            github: url(&github),
            blobs: url(&blobs),
            jenkins: url(&jenkins),
        };
        let world = Arc::new(Mutex::new(World::new(Site::new(clock, hosts))));
        let stalls = Stalls::default();

        let mut servers = JoinSet::new();
        for (host, listener) in [
            (Host::GitHub, github),
            (Host::Blobs, blobs),
            (Host::Jenkins, jenkins),
        ] {
            let (world, stalls) = (Arc::clone(&world), stalls.clone());
            let handler = move |request| gateway::serve(host, world, stalls, request);
            servers.spawn(axum::serve(listener, Router::new().fallback(handler)).into_future());
        }
        Self {
            world,
            stalls,
            webhook_client: loopback_client(),
            _servers: Arc::new(servers),
        }
    }

    /// Everything, to read or to change. No call is answered while the guard lives.
    pub fn world(&self) -> MutexGuard<'_, World> {
        self.world.lock()
    }

    /// One repository, under the same lock as [`Self::world`].
    pub fn repo(&self, id: RepoId) -> MappedMutexGuard<'_, Repo> {
        MutexGuard::map(self.world(), |world| world.repo(id))
    }

    pub fn hosts(&self) -> Hosts {
        self.world().site.hosts.clone()
    }
}

/// A client that neither follows redirects nor heeds the machine's proxy settings.
pub fn loopback_client() -> reqwest::Client {
    reqwest::Client::builder()
        .no_proxy()
        .redirect(reqwest::redirect::Policy::none())
        // Loading the system's certificates would take longer than most scenarios.
        .tls_certs_only([])
        .build()
        .expect("cannot build an HTTP client")
}

async fn listen() -> TcpListener {
    (TcpListener::bind("127.0.0.1:0").await).expect("cannot listen on loopback")
}

fn url(listener: &TcpListener) -> String {
    format!("http://{}", listener.local_addr().expect("no address"))
}
