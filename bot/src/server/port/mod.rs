//! The public port: accepts connections, and bounds what strangers can hold with them.
//!
//! "The network" in `docs/security.md` lists the bounds.

mod pages;
mod room;

use std::io;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::extract::{Extension, Request};
use axum::middleware::Next;
use axum::response::Response;
use axum::serve::Listener;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::task::JoinSet;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

pub use self::pages::in_turns;
pub use self::room::{Guest, Room};

/// Connections get half of them. The rest are for the store, for logs and for calls to GitHub.
const OPEN_FILES: u64 = 2048;
const USUAL_OPEN_FILES: u64 = 1024;
/// A client that finds the backlog full tries again only after a second.
const BACKLOG: u32 = 4096;
/// This also bounds a request's headers.
const LARGEST_BUFFER: usize = 16 << 10;
const TIME_FOR_FIRST_HEADERS: Duration = Duration::from_secs(10);
/// Longer than proxies keep an idle connection, or one could send a webhook just as it is closed.
const TIME_FOR_NEXT_HEADERS: Duration = Duration::from_secs(130);

/// A request's connection, which each request carries as an extension.
pub type Connection = Arc<Guest>;

pub fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = match address {
        SocketAddr::V4(_) => TcpSocket::new_v4()?,
        SocketAddr::V6(_) => TcpSocket::new_v6()?,
    };
    // On Windows it would let another program take the port.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

/// Serves until `stopping`, and then until the requests under way are answered.
pub async fn serve(mut listener: TcpListener, routes: Router, stopping: CancellationToken) {
    let (room, mut tasks) = (Room::new(most_connections()), JoinSet::new());
    let accepting = async {
        loop {
            let (stream, _) = Listener::accept(&mut listener).await;
            let connection = Arc::new(room.enter());
            connection.grow().await;
            tasks.spawn(converse(
                stream,
                connection,
                routes.clone(),
                stopping.clone(),
            ));
            while tasks.try_join_next().is_some() {}
        }
    };
    stopping.run_until_cancelled(accepting).await;
    drop(listener);
    while tasks.join_next().await.is_some() {}
}

/// A layer that keeps a request's connection until all of its answer has been handed over.
pub async fn protect(
    Extension(connection): Extension<Connection>,
    request: Request,
    next: Next,
) -> Response {
    let protection = connection.protect();
    // The closure is there only to own the protection for as long as the body lives.
    let hold = move |error| {
        let _held = &protection;
        error
    };
    next.run(request)
        .await
        .map(|body| Body::new(body.map_err(hold)))
}

/// Raises the soft limit of open files, as far as the hard one allows.
fn most_connections() -> usize {
    let files = rlimit::increase_nofile_limit(OPEN_FILES).unwrap_or(USUAL_OPEN_FILES);
    if files < OPEN_FILES {
        tracing::info!("the limit of open files is {files}; {OPEN_FILES} allows more connections");
    }
    (files.min(OPEN_FILES) / 2) as usize
}

async fn converse(
    stream: TcpStream,
    connection: Connection,
    routes: Router,
    stopping: CancellationToken,
) {
    _ = stream.set_nodelay(true);
    let (routes, has_asked) = (TowerToHyperService::new(routes), CancellationToken::new());
    let service = service_fn(|mut request: Request<Incoming>| {
        has_asked.cancel();
        connection.renew();
        request.extensions_mut().insert(Arc::clone(&connection));
        routes.call(request)
    });
    let http = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(TIME_FOR_NEXT_HEADERS)
        .max_buf_size(LARGEST_BUFFER)
        .serve_connection(TokioIo::new(stream), service);
    let serving = async {
        let mut http = pin!(http);
        if stopping.run_until_cancelled(http.as_mut()).await.is_none() {
            http.as_mut().graceful_shutdown();
            _ = http.await;
        }
    };
    tokio::select! {
        _ = connection.unless_evicted(serving) => {}
        Some(()) = has_asked.run_until_cancelled(sleep(TIME_FOR_FIRST_HEADERS)) => {}
    }
}
