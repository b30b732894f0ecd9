//! The running server: its routes, its workers and its background tasks, from start to stop.

pub mod admin;
mod background;
mod context;
mod health;
pub mod operator;
mod pacer;
mod port;
mod secret;
mod sessions;
pub mod setup;
mod site;
pub mod web;
mod webhook;

use std::net::SocketAddr;
use std::time::Duration;

use alibi_config::{ServerConfig, ServerSettings};
use anyhow::Context as _;
use axum::Router;
use jiff::Timestamp;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use self::context::Context;
use crate::clock::Clock;

/// A clean stop waits no longer than this, whatever jobs and clients are doing.
const LONGEST_STOP: Duration = Duration::from_millis(9500);

/// Alibi, serving and working in this process. Dropping it ends it as a crash would.
pub struct Server {
    address: SocketAddr,
    context: Context,
    stopping: CancellationToken,
    tasks: JoinSet<()>,
}

impl Server {
    /// Opens the store and starts to listen. Without an App, only set-up is served until one
    /// has been made.
    pub async fn start(settings: ServerSettings, clock: Clock) -> anyhow::Result<Self> {
        Self::start_with(settings.into(), clock).await
    }

    /// Like [`Self::start`], with the settings that [`ServerSettings`] has no field for.
    pub async fn start_with(mut config: ServerConfig, clock: Clock) -> anyhow::Result<Self> {
        let listener = port::listen(config.listen)
            .with_context(|| format!("ALIBI_LISTEN: cannot listen on {}", config.listen))?;
        config.settings.listen = listener.local_addr()?;
        let mut server = Self {
            address: config.listen,
            context: Context::open(config, clock).await?,
            stopping: CancellationToken::new(),
            tasks: JoinSet::new(),
        };
        let (context, stopping) = (&server.context, &server.stopping);
        // A key that cannot sign stops the start.
        context.active().await?;

        let background =
            (stopping.clone()).run_until_cancelled_owned(background::run(context.clone()));
        server
            .tasks
            .spawn(port::serve(listener, routes(context), stopping.clone()));
        server.tasks.spawn(work(context.clone(), stopping.clone()));
        server.tasks.spawn(async { _ = background.await });
        tracing::info!("listening on http://{}", server.address);
        Ok(server)
    }

    /// Where the server listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The link to the setup page, with its one-time token, if the server started without an App.
    pub fn setup_link(&self) -> Option<String> {
        self.context.setup.link(self.address)
    }

    /// Waits until no job is running or due. Returns when the next job will be due, leaving
    /// aside periodic and exhausted ones.
    pub async fn drain(&self) -> anyhow::Result<Option<Timestamp>> {
        if self.context.active().await?.is_none() {
            return Ok(None);
        }
        Ok(self.context.queue.drain().await?)
    }

    /// Takes no more requests or jobs, and gives those under way a few seconds to finish.
    pub async fn stop(mut self) {
        self.stopping.cancel();
        let all_ended = async { while self.tasks.join_next().await.is_some() {} };
        _ = tokio::time::timeout(LONGEST_STOP, all_ended).await;
        self.kill().await;
    }

    /// Ends in the middle of whatever is going on, and frees the store and the port.
    pub async fn kill(mut self) {
        self.context.store.close();
        self.tasks.shutdown().await;
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.context.store.close();
        self.stopping.cancel();
    }
}

fn routes(context: &Context) -> Router {
    let pages = web::routes(context).merge(context.setup.routes());
    let routes = Router::new()
        .merge(webhook::routes(context))
        .merge(health::routes(context))
        .merge(admin::routes(context))
        .merge(web::callback_route(context))
        .merge(port::in_turns(pages));
    site::around(routes)
}

async fn work(context: Context, stopping: CancellationToken) {
    stopping.run_until_cancelled(context.setup.finished()).await;
    match context.active().await {
        Ok(Some(active)) => context.queue.work(active.app.clone(), stopping).await,
        Ok(None) => {}
        Err(error) => tracing::error!("cannot work as the App that was set up: {error:#}"),
    }
}
