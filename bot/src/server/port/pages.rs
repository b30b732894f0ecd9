//! Makes pages in turn, on threads of their own, so that readers hold up no webhook and no probe.
//!
//! A page reads sled and renders for tens of milliseconds without yielding.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::extract::{Extension, Request, State};
use axum::http::StatusCode;
use axum::middleware::{self, Next};
use axum::response::Response;
use tokio::runtime::Handle;
use tokio::sync::Semaphore;
use tokio::task;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::Connection;
use crate::server::site::Problem;

/// Each has a thread, which keeps memory of its own.
const PAGES_AT_ONCE: usize = 8;
const LONGEST_WAIT: Duration = Duration::from_secs(30);
const LARGEST_FORM: usize = 16 << 10;
const TIME_FOR_A_FORM: Duration = Duration::from_secs(10);

struct Turns {
    slots: Arc<Semaphore>,
    /// Held while a page computes, but not while it waits for PostgreSQL or GitHub. So all pages
    /// together take one core.
    core: Mutex<()>,
}

pub fn in_turns(pages: Router) -> Router {
    let turns = Arc::new(Turns {
        slots: Arc::new(Semaphore::new(PAGES_AT_ONCE)),
        core: Mutex::default(),
    });
    pages.route_layer(middleware::from_fn_with_state(turns, take_turn))
}

async fn take_turn(
    State(turns): State<Arc<Turns>>,
    Extension(connection): Extension<Connection>,
    request: Request,
    next: Next,
) -> Result<Response, Problem> {
    let request = with_whole_form(request).await?;
    let slot = timeout(LONGEST_WAIT, Arc::clone(&turns.slots).acquire_owned()).await;
    let slot = slot.map_err(|_| busy())?;
    let _protection = connection.protect();

    let (runtime, reader_left) = (Handle::current(), CancellationToken::new());
    let _on_leaving = reader_left.clone().drop_guard();
    let page = task::spawn_blocking(move || {
        let _slot = slot;
        let mut page = pin!(reader_left.run_until_cancelled(next.run(request)));
        runtime.block_on(poll_fn(|context| {
            // A lock that a panic has poisoned is held all the same.
            let _core = turns.core.lock();
            page.as_mut().poll(context)
        }))
    });
    (page.await.map_err(|error| Problem::internal(&error))?).ok_or_else(busy)
}

/// Reads the body first, so that a slow sender holds no slot.
async fn with_whole_form(request: Request) -> Result<Request, Problem> {
    let (head, body) = request.into_parts();
    match timeout(TIME_FOR_A_FORM, to_bytes(body, LARGEST_FORM)).await {
        Ok(Ok(form)) => Ok(Request::from_parts(head, Body::from(form))),
        _ => Err(Problem::bad_request(
            "The form is larger than 16 KiB, or did not arrive in time.",
        )),
    }
}

fn busy() -> Problem {
    let message = "Alibi has too many readers at the moment. Try again shortly.";
    Problem::new(StatusCode::SERVICE_UNAVAILABLE, message)
}
