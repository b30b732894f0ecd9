//! What an operator can do to a store, the same through the admin API and without a server.

mod descriptions;
mod purpose;

use serde::{Deserialize, Serialize};
use tokio::io::AsyncBufRead;
use utoipa::ToSchema;

pub use self::purpose::Purpose;
use crate::model::{Job, Repo};
use crate::server::context::Context;
use crate::store::kv::schema::TableSchema;
use crate::store::kv::{Existing, Store, StoreError, Total};
use crate::store::ledger::{self, all_repos};
use crate::store::queue::{self, ExhaustedJob, Overview, Queue, ReplayedJob};

const MOST_JOBS_LISTED: usize = 1000;

pub struct Operator {
    pub store: Store,
    pub queue: Queue<Job>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct JobList {
    #[serde(flatten)]
    pub overview: Overview,
    /// The thousand exhausted jobs that failed last, the latest first.
    pub jobs: Vec<Exhausted>,
    /// The last day's replays, up to a thousand, the latest first.
    #[serde(default)]
    pub replays: Vec<ReplayReport>,
    /// The repositories in which Alibi posts nothing until their first settings file is mended.
    #[serde(default)]
    pub on_hold: Vec<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Exhausted {
    #[serde(flatten)]
    pub job: ExhaustedJob,
    #[serde(flatten)]
    pub purpose: Purpose,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct ReplayReport {
    #[serde(flatten)]
    pub replay: ReplayedJob,
    #[serde(flatten)]
    pub purpose: Purpose,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Replay {
    /// Every exhausted job, in place of `keys`.
    #[serde(default)]
    pub all: bool,
    #[serde(default)]
    pub keys: Vec<String>,
}

#[derive(Default, Serialize, Deserialize, ToSchema)]
pub struct Replayed {
    pub replayed: u64,
    /// The keys that no exhausted job has.
    pub unknown: Vec<String>,
}

impl Operator {
    pub fn of(context: &Context) -> Self {
        Self {
            store: context.store.clone(),
            queue: context.queue.clone(),
        }
    }

    pub async fn jobs(&self) -> Result<JobList, StoreError> {
        self.latest_jobs(MOST_JOBS_LISTED).await
    }

    /// Lists up to `limit` exhausted jobs, and as many replays.
    pub async fn latest_jobs(&self, limit: usize) -> Result<JobList, StoreError> {
        let txn = self.store.txn();
        let repos = all_repos(&txn).await?;
        // Replays first: one that fails meanwhile is then listed twice, rather than not at all.
        let (mut replays, mut jobs) = (Vec::new(), Vec::new());
        for (work, replay) in self.queue.replays(limit).await? {
            let purpose = Purpose::of(work.as_ref(), &repos, &txn).await?;
            replays.push(ReplayReport { replay, purpose });
        }
        for (work, job) in self.queue.exhausted(limit).await? {
            let purpose = Purpose::of(work.as_ref(), &repos, &txn).await?;
            jobs.push(Exhausted { job, purpose });
        }
        Ok(JobList {
            overview: self.queue.overview().await?,
            jobs,
            replays,
            on_hold: on_hold(&repos),
        })
    }

    pub async fn replay(&self, Replay { all, mut keys }: Replay) -> Result<Replayed, StoreError> {
        if all {
            let exhausted = self.queue.exhausted(usize::MAX).await?;
            keys = exhausted
                .into_iter()
                .rev()
                .map(|(_, job)| job.key)
                .collect();
        }
        let mut result = Replayed::default();
        for key in keys {
            if self.queue.replay(&key).await? {
                result.replayed += 1;
            } else if !all {
                result.unknown.push(key);
            }
        }
        Ok(result)
    }

    pub async fn import(
        &self,
        input: impl AsyncBufRead + Send + Unpin,
        existing: Existing,
    ) -> Result<Total, StoreError> {
        // These jobs stand for deliveries that were acknowledged.
        if existing == Existing::Refuse && self.queue.overview().await?.pending > 0 {
            return Err(StoreError::NotEmpty);
        }
        self.store.import(input, &tables(), existing).await
    }
}

/// The names of those that wait for a broken first settings file to be mended.
pub fn on_hold(repos: &[Repo]) -> Vec<String> {
    let held = repos.iter().filter(|it| it.installed && it.is_on_hold());
    held.map(|repo| repo.full_name.clone()).collect()
}

/// Every table that an export may hold.
fn tables() -> Vec<TableSchema> {
    let mut tables = ledger::schema();
    tables.extend(queue::schema::<Job>());
    tables
}

#[cfg(test)]
mod tests {
    use regex::Regex;
    use walkdir::WalkDir;

    use super::*;

    /// The compiler sees to a ledger's tables.
    #[test]
    fn an_import_knows_every_table_that_is_exported() {
        let declaration = Regex::new(r#"const TABLE: &'static str = "([^"]+)""#).unwrap();
        let mut declared = Vec::new();
        for file in WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/src")) {
            let path = file.unwrap().into_path();
            if path.extension().is_some_and(|it| it == "rs") && !path.ends_with("tests.rs") {
                let code = std::fs::read_to_string(path).unwrap();
                let code = code.split("mod tests {").next().unwrap();
                declared.extend(declaration.captures_iter(code).map(|it| it[1].to_owned()));
            }
        }
        assert!(declared.contains(&"queue.job".to_owned()));

        declared.retain(|name| !name.starts_with("runtime."));
        declared.retain(|name| tables().iter().all(|table| table.name != name));
        assert!(declared.is_empty(), "add {declared:?} to `tables`");
    }
}
