//! What an operator can do to a store, the same through the admin API and without a server.

use serde::{Deserialize, Serialize};
use tokio::io::AsyncBufRead;
use utoipa::ToSchema;

use crate::model::Job;
use crate::store::kv::schema::TableSchema;
use crate::store::kv::{Existing, Store, StoreError, Total};
use crate::store::ledger;
use crate::store::queue::{self, ExhaustedJob, Overview, Queue};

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
    pub jobs: Vec<ExhaustedJob>,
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
    pub async fn jobs(&self) -> Result<JobList, StoreError> {
        Ok(JobList {
            overview: self.queue.overview().await?,
            jobs: self.queue.exhausted(MOST_JOBS_LISTED).await?,
        })
    }

    pub async fn replay(&self, Replay { all, mut keys }: Replay) -> Result<Replayed, StoreError> {
        if all {
            let exhausted = self.queue.exhausted(usize::MAX).await?;
            keys = exhausted.into_iter().rev().map(|job| job.key).collect();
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
