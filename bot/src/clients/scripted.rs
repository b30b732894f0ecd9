//! For the clients' unit tests: a server on loopback that gives the answers it is told to.

use std::collections::{HashMap, VecDeque};
use std::io;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use futures_util::{StreamExt, stream};
use serde_json::Value;

/// A route is `METHOD /path`, with or without the query. Any other gets a 404.
pub struct Scripted {
    pub url: String,
    script: Arc<Mutex<Script>>,
}

#[derive(Default)]
struct Script {
    standing: HashMap<String, Box<dyn Fn() -> Response + Send>>,
    once: HashMap<String, VecDeque<Response>>,
    requests: Vec<Received>,
}

#[derive(Clone)]
pub struct Received {
    /// `METHOD /path?query`.
    pub line: String,
    pub body: String,
    headers: HeaderMap,
}

impl Scripted {
    pub async fn start() -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let script = Arc::<Mutex<Script>>::default();
        let router = Router::new().fallback(respond).with_state(script.clone());
        tokio::spawn(axum::serve(listener, router).into_future());
        Self { url, script }
    }

    pub fn answer<R: IntoResponse>(&self, route: &str, answer: impl Fn() -> R + Send + 'static) {
        let answer = Box::new(move || answer().into_response());
        self.script
            .lock()
            .unwrap()
            .standing
            .insert(route.into(), answer);
    }

    pub fn json(&self, route: &str, body: Value) {
        self.answer(route, move || Json(body.clone()));
    }

    /// Goes before the standing answer.
    pub fn once(&self, route: &str, answer: impl IntoResponse) {
        let mut script = self.script.lock().unwrap();
        script
            .once
            .entry(route.into())
            .or_default()
            .push_back(answer.into_response());
    }

    pub fn requests(&self) -> Vec<Received> {
        self.script.lock().unwrap().requests.clone()
    }

    pub fn count(&self, route: &str) -> usize {
        let requests = self.requests();
        requests.iter().filter(|it| it.route() == route).count()
    }
}

impl Received {
    pub fn header(&self, name: &str) -> Option<&str> {
        Some(self.headers.get(name)?.to_str().unwrap())
    }

    fn route(&self) -> &str {
        self.line.split('?').next().unwrap()
    }
}

/// A body whose connection is dropped after its first chunk.
pub fn cut_short() -> Body {
    let end = stream::once(async {
        tokio::time::sleep(Duration::from_millis(20)).await;
        Err(io::Error::other("cut"))
    });
    Body::from_stream(stream::iter([Ok("the start")]).chain(end))
}

/// A body that never goes beyond its first chunk.
pub fn stalled() -> Body {
    Body::from_stream(stream::iter([io::Result::Ok("the start")]).chain(stream::pending()))
}

async fn respond(
    State(script): State<Arc<Mutex<Script>>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: String,
) -> Response {
    let line = format!("{method} {uri}");
    let request = Received {
        line,
        body,
        headers,
    };
    let mut script = script.lock().unwrap();
    let answer = [&request.line, request.route()]
        .into_iter()
        .find_map(|route| {
            let once = script.once.get_mut(route).and_then(VecDeque::pop_front);
            once.or_else(|| script.standing.get(route).map(|answer| answer()))
        });
    script.requests.push(request);
    answer.unwrap_or_else(|| StatusCode::NOT_FOUND.into_response())
}
