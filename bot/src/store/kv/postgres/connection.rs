//! From a `postgres://` URL to a pool of connections. No error here quotes the URL.

use std::path::PathBuf;
use std::time::Duration;

use deadpool_postgres::{Hook, HookError, Manager, Pool, PoolBuilder};
use percent_encoding::percent_decode_str;
use secrecy::{ExposeSecret, SecretString};
use tokio_postgres::Config;
use tokio_postgres::config::SslMode;

use super::tls::{self, Trust};
use crate::store::kv::StoreError;

const CONNECTIONS: usize = 12;

/// Every query walks the primary key, whatever the statistics of a nearly empty table suggest.
/// `alibi_commit` relies on each of its statements seeing the latest commits.
const SESSION: &str = "SET enable_seqscan = off; SET enable_bitmapscan = off; SET jit = off;
    SET plan_cache_mode = force_generic_plan;
    SET default_transaction_isolation = 'read committed'";

pub fn pool(url: &SecretString) -> Result<Pool, StoreError> {
    let set_up = Hook::async_fn(|client, _| {
        Box::pin(async { (client.batch_execute(SESSION).await).map_err(HookError::Backend) })
    });
    builder(url)?.post_create(set_up).build().map_err(bad_url)
}

/// Its connections have none of Alibi's settings.
pub fn plain_pool(url: &SecretString) -> Result<Pool, StoreError> {
    builder(url)?.build().map_err(bad_url)
}

fn builder(url: &SecretString) -> Result<PoolBuilder, StoreError> {
    let Target { config, trust } = Target::parse(url.expose_secret()).map_err(bad_url)?;
    let manager = Manager::new(config, tls::connector(&trust).map_err(bad_url)?);
    Ok(Pool::builder(manager).max_size(CONNECTIONS))
}

struct Target {
    config: Config,
    trust: Trust,
}

impl Target {
    /// Reads the TLS parameters as libpq does. The driver knows the rest.
    fn parse(url: &str) -> Result<Self, &'static str> {
        let (base, query) = url.split_once('?').unwrap_or((url, ""));
        let (mut mode, mut roots, mut others) = ("prefer", None, Vec::new());
        for parameter in query.split('&').filter(|it| !it.is_empty()) {
            match parameter.split_once('=') {
                Some(("sslmode", value)) => mode = value,
                Some(("sslrootcert", path)) => roots = Some(trust_in(path)),
                _ => others.push(parameter),
            }
        }
        let (mode, trust) = match mode {
            "disable" => (SslMode::Disable, Trust::Anyone),
            "allow" | "prefer" if roots.is_none() => (SslMode::Prefer, Trust::Anyone),
            "allow" | "prefer" | "require" => (SslMode::Require, roots.unwrap_or(Trust::Anyone)),
            "verify-ca" | "verify-full" => (SslMode::Require, roots.unwrap_or(Trust::System)),
            _ => return Err("sslmode must be disable, prefer, require or verify-full"),
        };
        let mut config: Config = format!("{base}?{}", others.join("&"))
            .parse()
            .map_err(|_| {
                "expected postgres://USER:PASSWORD@HOST:PORT/DATABASE with known parameters only; \
             percent-encode special characters in the password"
            })?;
        config
            .ssl_mode(mode)
            .keepalives_idle(Duration::from_secs(30));
        if config.get_application_name().is_none() {
            config.application_name("alibi");
        }
        Ok(Self { config, trust })
    }
}

fn trust_in(encoded_path: &str) -> Trust {
    match &*percent_decode_str(encoded_path).decode_utf8_lossy() {
        "system" => Trust::System,
        path => Trust::File(PathBuf::from(path)),
    }
}

fn bad_url(problem: impl ToString) -> StoreError {
    StoreError::BadUrl(problem.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tls_of(query: &str) -> (SslMode, Trust) {
        let target = Target::parse(&format!("postgres://alibi@db/alibi{query}")).unwrap();
        (target.config.get_ssl_mode(), target.trust)
    }

    #[test]
    fn certificates_are_checked_when_the_url_asks_for_it() {
        assert_eq!(tls_of(""), (SslMode::Prefer, Trust::Anyone));
        assert_eq!(
            tls_of("?sslmode=require"),
            (SslMode::Require, Trust::Anyone)
        );
        assert_eq!(
            tls_of("?connect_timeout=3&sslmode=verify-full"),
            (SslMode::Require, Trust::System)
        );
        assert_eq!(
            tls_of("?sslrootcert=%2Fca.pem"),
            (SslMode::Require, Trust::File("/ca.pem".into()))
        );
    }

    #[test]
    fn a_malformed_url_is_not_quoted() {
        for url in [
            "postgres://a:hunter2@db:port/x",
            "postgres://a@db?hunter2=x",
        ] {
            let error = pool(&url.into()).unwrap_err().to_string();
            assert!(error.contains("expected postgres://") && !error.contains("hunter2"));
        }
    }
}
