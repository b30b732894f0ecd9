//! What every request that leaves Alibi has in common.

use std::error::Error;
use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::pin::Pin;
use std::time::Duration;

use bytes::Bytes;
use futures_util::{Stream, TryStreamExt};
use http::{HeaderMap, StatusCode, header};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use url::Url;

pub const USER_AGENT: &str = concat!("alibi/", env!("CARGO_PKG_VERSION"));

/// How long a host may stay silent, before its answer or in the middle of it.
pub const STALL_LIMIT: Duration = Duration::from_secs(30);
/// How long a whole log may take, however steadily it trickles.
pub const DOWNLOAD_LIMIT: Duration = Duration::from_secs(30 * 60);
pub const MOST_REDIRECTS: usize = 5;
const LARGEST_DOCUMENT: usize = 32 * 1024 * 1024;

/// A log's bytes as they arrive. A log that stalls or is cut short ends in an error.
pub type LogStream = Pin<Box<dyn Stream<Item = io::Result<Bytes>> + Send>>;

/// A client that obeys `HTTPS_PROXY` and `NO_PROXY`, and leaves redirects to its caller.
pub fn client(stall_limit: Duration) -> anyhow::Result<reqwest::Client> {
    let builder = reqwest::Client::builder()
        .user_agent(USER_AGENT)
        .redirect(reqwest::redirect::Policy::none())
        .connect_timeout(stall_limit)
        .read_timeout(stall_limit);
    builder.build().map_err(|error| {
        let cause = describe(&error);
        anyhow::anyhow!("can't set up TLS ({cause}): are CA certificates installed?")
    })
}

/// The root URL, on this machine, of a server that may listen on all its addresses.
pub fn local_url(mut listen: SocketAddr) -> String {
    if listen.ip().is_unspecified() {
        listen.set_ip(match listen {
            SocketAddr::V4(_) => Ipv4Addr::LOCALHOST.into(),
            SocketAddr::V6(_) => Ipv6Addr::LOCALHOST.into(),
        });
    }
    format!("http://{listen}/")
}

/// How Alibi's own server on this machine answers a route. No proxy is asked.
pub async fn ask_local_server(listen: SocketAddr, route: &str) -> anyhow::Result<StatusCode> {
    let url = local_url(listen);
    let client = reqwest::Client::builder().no_proxy().build()?;
    let request = client
        .get(format!("{url}{route}"))
        .timeout(Duration::from_secs(5));
    match request.send().await {
        Ok(response) => Ok(response.status()),
        Err(error) => anyhow::bail!("no server answers at {url}: {}", describe(&error)),
    }
}

pub fn log_stream(response: reqwest::Response) -> LogStream {
    let broken = |error| io::Error::other(format!("the log broke off: {}", describe(&error)));
    Box::pin(response.bytes_stream().map_err(broken))
}

/// Where an answer redirects to, if it does.
pub fn redirect(asked: &Url, status: StatusCode, headers: &HeaderMap) -> Option<Url> {
    let location = headers.get(header::LOCATION)?.to_str().ok()?;
    asked
        .join(location)
        .ok()
        .filter(|_| status.is_redirection())
}

/// Makes any text one segment of a path, or one value of a query.
pub fn escape(text: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    utf8_percent_encode(text, RESERVED).to_string()
}

/// Reads a body that is needed whole, up to a limit.
pub async fn collect<E: Error>(
    body: impl Stream<Item = Result<Bytes, E>>,
) -> Result<Bytes, String> {
    let mut body = std::pin::pin!(body);
    let mut whole = Vec::new();
    while let Some(chunk) = body.try_next().await.map_err(|error| describe(&error))? {
        if whole.len() + chunk.len() > LARGEST_DOCUMENT {
            return Err(format!("the answer is over {} MiB", LARGEST_DOCUMENT >> 20));
        }
        whole.extend_from_slice(&chunk);
    }
    Ok(whole.into())
}

/// The innermost cause. The outer ones add little but the URL, whose query may be a secret.
pub fn describe(mut error: &dyn Error) -> String {
    while let Some(cause) = error.source() {
        error = cause;
    }
    let text = error.to_string();
    let end = text.find(" for url (").unwrap_or(text.len());
    text[..end].to_owned()
}
