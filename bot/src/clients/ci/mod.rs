//! Logs of CI systems outside GitHub, found from the link in a status or a check.
//!
//! Whoever can post a status chooses its link. So a link is never fetched as it stands: each
//! system's module reads the names out of it and builds URLs of its own on the listed host.

mod azure;
mod buildkite;
mod circleci;
mod host;
mod jenkins;
mod limit;
mod link;
mod rewrite;
#[cfg(test)]
mod tests;

use std::io;

use alibi_config::{CiKind, ServerConfig};
use futures_util::future::join_all;
use futures_util::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;
use secrecy::ExposeSecret;
use url::Url;

use crate::clients::outbound::{self, LogStream};
use crate::clock::Clock;
use host::Host;

/// A shorter one may be an ordinary word.
const SHORTEST_REDACTED_TOKEN: usize = 8;

/// The CI hosts that the operator has listed.
#[derive(Clone)]
pub struct CiHosts {
    hosts: Vec<Host>,
}

/// Which of a build's jobs and steps a status speaks of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sought {
    Failed,
    Passed,
}

impl Sought {
    fn includes(self, has_failed: bool, has_passed: bool) -> bool {
        match self {
            Self::Failed => has_failed,
            Self::Passed => has_passed,
        }
    }
}

/// The log of one job.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LogRef {
    /// The job's name, when the link stands for a whole build.
    pub name: Option<String>,
    /// The listed `url` of its host.
    host: Url,
    /// Some systems keep a log for each step.
    parts: Vec<Part>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Part {
    /// Its text, below the host's API. Stored records know a log by this.
    url: Url,
    /// CircleCI's `output_url`, which is tried first. It is a secret, and differs in each answer.
    output: Option<Url>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LogError {
    /// The build is still running, or its log is still on its way.
    #[error("the log is not complete yet")]
    NotYet,
    #[error("the CI system has no such log")]
    Gone,
    /// The operator can mend this.
    #[error("{0}: check the token")]
    Denied(String),
    /// Asking again would not help.
    #[error("{0}")]
    Refused(String),
    /// Nothing is wrong: try again at `until`.
    #[error("the CI system's rate limit lasts until {until:.0}")]
    RateLimited { until: Timestamp },
    #[error("the CI system is unavailable: {0}")]
    Unavailable(String),
}

/// How a listed host answered a harmless request.
pub struct Probe<'a> {
    pub url: &'a Url,
    pub result: Result<Token>,
}

/// What a probe has shown of a host's token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    Absent,
    Accepted,
    /// The host has nothing that every token may read.
    Untried,
}

type Result<T, E = LogError> = std::result::Result<T, E>;

impl CiHosts {
    pub fn new(config: &ServerConfig, clock: &Clock) -> anyhow::Result<Self> {
        let http = outbound::client(outbound::STALL_LIMIT)?;
        let limited = config.limited_ci.iter().map(|it| (&it.host, Some(it)));
        let hosts = (limited.chain(config.ci.iter().map(|it| (it, None))))
            .map(|(listed, limit)| Host::new(listed, limit, http.clone(), clock.clone()))
            .collect();
        Ok(Self { hosts })
    }

    /// The hosts that the repository `owner/name` may link to.
    pub fn for_repository(&self, full_name: &str) -> Self {
        let hosts = self.hosts.iter().filter(|host| host.is_for(full_name));
        Self {
            hosts: hosts.cloned().collect(),
        }
    }

    /// The URLs of the hosts that have a token, each with the test for its repositories.
    pub fn with_tokens(&self) -> impl Iterator<Item = (&Url, impl Fn(&str) -> bool)> {
        let hosts = self.hosts.iter().filter(|it| it.listed.token.is_some());
        hosts.map(|host| (&host.listed.url, |name: &str| host.is_for(name)))
    }

    /// Whether the link is on a listed host. Makes no request.
    pub fn knows(&self, link: &str) -> bool {
        Url::parse(link).is_ok_and(|link| self.host_of(&link).is_some())
    }

    /// Whether jobs are waiting for the rate limit of the link's host.
    pub fn is_busy(&self, link: &str) -> bool {
        Url::parse(link).is_ok_and(|link| self.host_of(&link).is_some_and(Host::is_busy))
    }

    /// The logs of the job that the link shows, or of the build's `sought` jobs. Never empty.
    /// `name` is that of the status or check that has the link.
    pub async fn logs(&self, link: &str, name: &str, sought: Sought) -> Result<Vec<LogRef>> {
        let link = Url::parse(link).map_err(|_| unlisted())?;
        let host = self.host_of(&link).ok_or_else(unlisted)?;
        let mut logs = match &host.listed.kind {
            CiKind::Jenkins => jenkins::logs(host, &link, sought).await?,
            CiKind::Buildkite => buildkite::logs(host, &link, sought).await?,
            CiKind::CircleCi => circleci::logs(host, &link, name, sought).await?,
            CiKind::Azure => azure::logs(host, &link, sought).await?,
            CiKind::Rewrite(rule) => rewrite::logs(host, rule, &link)?,
        };
        logs.retain(|log| !log.parts.is_empty());
        if logs.is_empty() {
            return Err(LogError::Gone);
        }
        Ok(logs)
    }

    pub async fn open(&self, log: &LogRef) -> Result<LogStream> {
        let (first, others) = log.parts.split_first().ok_or(LogError::Gone)?;
        let serves = |host: &&Host| host.listed.url == log.host && host.serves(&first.url);
        let host = self.hosts.iter().find(serves).ok_or_else(unlisted)?.clone();

        let first = first.open(&host).await?;
        let others = stream::iter(others.to_vec()).then(move |part| {
            let host = host.clone();
            async move {
                let line_break = stream::iter([Ok("\n".into())]);
                let part = part.open(&host).await.map_err(io::Error::other)?;
                io::Result::Ok(line_break.chain(part))
            }
        });
        Ok(Box::pin(first.chain(others.try_flatten())))
    }

    /// Checks that each host answers and, as far as its API can tell, accepts the token.
    pub async fn probe(&self) -> Vec<Probe<'_>> {
        join_all(self.hosts.iter().map(|host| async move {
            let (url, result) = (&host.listed.url, probe(host).await);
            Probe { url, result }
        }))
        .await
    }

    /// Takes the hosts' own tokens out of a text. They need have no shape that gives them away.
    pub fn redact(&self, text: &mut String) {
        let tokens = self.hosts.iter().filter_map(|it| it.listed.token.as_ref());
        for token in tokens.map(ExposeSecret::expose_secret) {
            if token.len() >= SHORTEST_REDACTED_TOKEN {
                *text = text.replace(token, "[redacted]");
            }
        }
    }

    /// Of several that fit, the one that is listed most exactly, and then a limited one.
    fn host_of(&self, link: &Url) -> Option<&Host> {
        let fits = |host: &&Host| match &host.listed.kind {
            CiKind::CircleCi => circleci::covers(host, link),
            CiKind::Rewrite(rule) => rewrite::covers(host, rule, link),
            CiKind::Jenkins | CiKind::Buildkite | CiKind::Azure => host.below(link).is_some(),
        };
        let fitting = self.hosts.iter().rev().filter(fits);
        fitting.max_by_key(|host| host.listed.url.path().len())
    }
}

impl LogRef {
    /// The same for one attempt of one job, whichever link led to it.
    pub fn id(&self) -> &str {
        (self.parts.first().map_or(&self.host, |part| &part.url)).as_str()
    }
}

impl Part {
    async fn open(&self, host: &Host) -> Result<LogStream> {
        if let Some(output) = &self.output
            && let Some(text) = circleci::whole_output(host, output).await?
        {
            return Ok(Box::pin(stream::iter([Ok(text.into())])));
        }
        host.log(&self.url).await
    }
}

impl From<Url> for Part {
    fn from(url: Url) -> Self {
        Self { url, output: None }
    }
}

impl LogError {
    /// The end of the rate limit that stopped a log's stream between two parts, if one did.
    pub fn limit_behind(error: &anyhow::Error) -> Option<Timestamp> {
        match error.downcast_ref::<io::Error>()?.get_ref()?.downcast_ref() {
            Some(Self::RateLimited { until }) => Some(*until),
            _ => None,
        }
    }
}

async fn probe(host: &Host) -> Result<Token> {
    let has_token = host.listed.token.is_some();
    match host.listed.kind {
        CiKind::Jenkins => host.probe(jenkins::PROBE).await?,
        CiKind::Buildkite => host.probe(buildkite::PROBE).await?,
        CiKind::CircleCi if has_token => host.probe(circleci::PROBE).await?,
        CiKind::Azure if has_token => azure::probe(host).await?,
        CiKind::Rewrite(_) if has_token => return host.knock().await.map(|()| Token::Untried),
        CiKind::CircleCi | CiKind::Azure | CiKind::Rewrite(_) => host.knock().await?,
    }
    Ok(if has_token {
        Token::Accepted
    } else {
        Token::Absent
    })
}

fn unlisted() -> LogError {
    LogError::Refused("the link is not on a listed CI host".into())
}
