//! Prometheus metrics. They are public, so no label names a repository or an account.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use jiff::Timestamp;
use prometheus_client::encoding::text::{encode, encode_registry};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Metric, Registry};

use crate::clients::github::{Observer, RateLimit};
use crate::model::InstallationId;
use crate::store::queue::Overview;

type Label = [(&'static str, &'static str); 1];

/// One process's counters, cheap to clone.
#[derive(Clone)]
pub struct Metrics {
    registry: Arc<Registry>,
    deliveries: Family<Label, Counter>,
    scans: Family<Label, Counter>,
    scanned_bytes: Counter,
    scan_seconds: Histogram,
    verdicts: Family<Label, Counter>,
    github_calls: Family<[(&'static str, String); 2], Counter>,
    rate_limits: Arc<Mutex<BTreeMap<InstallationId, RateLimit>>>,
}

impl Metrics {
    pub fn new() -> Self {
        let mut registry = Registry::with_prefix("alibi");
        let mut add = Registrar(&mut registry);
        Self {
            deliveries: add.plain("deliveries", "Webhook requests, by outcome"),
            scans: add.plain("scans", "Logs scanned, by outcome"),
            scanned_bytes: add.plain("scanned_bytes", "Bytes of log scanned"),
            scan_seconds: add.metric(
                "scan_seconds",
                "Time to download and scan a log",
                Histogram::new(exponential_buckets(0.01, 4.0, 9)),
            ),
            verdicts: add.plain("verdicts", "Verdicts published, by verdict"),
            github_calls: add.plain("github_calls", "Calls to GitHub, by method and status"),
            rate_limits: Arc::default(),
            registry: Arc::new(registry),
        }
    }

    pub fn record_delivery(&self, outcome: &'static str) {
        self.deliveries.get_or_create(&[("outcome", outcome)]).inc();
    }

    pub fn record_scan(&self, outcome: &'static str, bytes: u64, duration: Duration) {
        self.scans.get_or_create(&[("outcome", outcome)]).inc();
        self.scanned_bytes.inc_by(bytes);
        self.scan_seconds.observe(duration.as_secs_f64());
    }

    pub fn record_verdict(&self, verdict: &'static str) {
        self.verdicts.get_or_create(&[("verdict", verdict)]).inc();
    }

    /// What GitHub last told this process of each installation's allowance, unless it has been
    /// reset since.
    pub fn rate_limits(&self, now: Timestamp) -> BTreeMap<InstallationId, RateLimit> {
        let mut limits = self.latest_limits();
        limits.retain(|_, limit| limit.resets_at > now);
        limits.clone()
    }

    /// The OpenMetrics text. While the store is away there is no `queue`, and its gauges are left
    /// out rather than shown as zero.
    pub fn render(&self, queue: Option<&Overview>, now: Timestamp) -> String {
        let mut gauges = Registry::with_prefix("alibi");
        let mut gauge = |name: &str, help: &str, value: Option<u64>| {
            if let Some(value) = value.and_then(|value| i64::try_from(value).ok()) {
                gauges.register(name, help, ConstGauge::new(value));
            }
        };
        gauge(
            "queue_pending",
            "Jobs that are queued, running or waiting for a retry, periodic ones aside",
            queue.map(|queue| queue.pending),
        );
        gauge(
            "queue_oldest_age_seconds",
            "How long the oldest pending job has waited",
            queue.map(|queue| queue.oldest_age_seconds),
        );
        gauge(
            "queue_exhausted",
            "Jobs that ran out of retries",
            queue.map(|queue| queue.exhausted),
        );
        gauge(
            "github_rate_limit_remaining",
            "Calls left this hour to the installation that has the fewest",
            self.rate_limits(now).values().map(|it| it.remaining).min(),
        );
        // Writing to a `String` cannot fail.
        let mut text = String::new();
        _ = encode_registry(&mut text, &gauges);
        _ = encode(&mut text, &self.registry);
        text
    }

    fn latest_limits(&self) -> MutexGuard<'_, BTreeMap<InstallationId, RateLimit>> {
        (self.rate_limits.lock()).unwrap_or_else(PoisonError::into_inner)
    }
}

impl Observer for Metrics {
    fn call(&self, method: &str, status: Option<u16>) {
        let status = status.map_or_else(|| "none".to_owned(), |status| status.to_string());
        let labels = [("method", method.to_owned()), ("status", status)];
        self.github_calls.get_or_create(&labels).inc();
    }

    fn rate_limit(&self, installation: InstallationId, limit: RateLimit) {
        self.latest_limits().insert(installation, limit);
    }
}

struct Registrar<'a>(&'a mut Registry);

impl Registrar<'_> {
    fn plain<M: Metric + Clone + Default>(&mut self, name: &str, help: &str) -> M {
        self.metric(name, help, M::default())
    }

    fn metric<M: Metric + Clone>(&mut self, name: &str, help: &str, metric: M) -> M {
        self.0.register(name, help, metric.clone());
        metric
    }
}
