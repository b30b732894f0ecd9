//! The back end for several replicas: one PostgreSQL table of keys and values.
//!
//! Every commit is a single statement, so a replica that freezes never holds a lock.

mod connection;
mod pooler;
mod tls;

use std::error::Error;
use std::pin::pin;
use std::time::Duration;

use async_trait::async_trait;
use deadpool_postgres::{ClientWrapper, Object, Pool, PoolError};
use futures_util::{StreamExt, TryStreamExt, stream};
use secrecy::SecretString;
use tokio::time::timeout;
use tokio_postgres::binary_copy::BinaryCopyInWriter;
use tokio_postgres::types::{ToSql, Type};

use super::backend::{Backend, Batch, Direction, PAGE, Pages, Row, Span, Values};
use super::{FORMAT, StoreError};

/// Well within the ten seconds that GitHub waits for an answer.
const TIMEOUT: Duration = Duration::from_secs(4);

const GET: &str = "SELECT value FROM alibi_records WHERE key = $1";
const SCAN_UP: &str =
    "SELECT key, value FROM alibi_records WHERE key >= $1 AND key < $2 ORDER BY key LIMIT $3";
const SCAN_DOWN: &str =
    "SELECT key, value FROM alibi_records WHERE key >= $1 AND key < $2 ORDER BY key DESC LIMIT $3";
const COMMIT: &str = "SELECT alibi_commit($1, $2, $3, $4, $5)";

pub struct Postgres {
    pool: Pool,
}

impl Postgres {
    /// Connects, and sets up the schema if there is none.
    pub async fn connect(url: &SecretString) -> Result<Self, StoreError> {
        pooler::require_own_sessions(url).await?;
        let postgres = Self {
            pool: connection::pool(url)?,
        };
        let client = postgres.own_connection().await?;
        client.batch_execute(include_str!("schema.sql")).await?;
        let format = client.query_one("SELECT version FROM alibi_format", &[]);
        match format.await?.try_get::<_, i32>(0)?.unsigned_abs() {
            FORMAT => Ok(postgres),
            other => Err(StoreError::NewerFormat(other)),
        }
    }

    async fn query(
        &self,
        sql: &str,
        parameters: &[&(dyn ToSql + Sync)],
    ) -> Result<Vec<tokio_postgres::Row>, StoreError> {
        let client = connection_from(&self.pool).await?;
        let query = async {
            let statement = client.prepare_cached(sql).await?;
            client.query(&statement, parameters).await
        };
        let Ok(rows) = timeout(TIMEOUT, query).await else {
            // Whatever is sent on this connection next would wait behind the stalled query.
            drop(Object::take(client));
            return Err(no_answer());
        };
        Ok(rows?)
    }

    /// For a transaction. Dropping the connection rolls it back.
    async fn own_connection(&self) -> Result<ClientWrapper, StoreError> {
        connection_from(&self.pool).await.map(Object::take)
    }
}

async fn connection_from(pool: &Pool) -> Result<Object, StoreError> {
    match timeout(TIMEOUT, pool.get()).await {
        Ok(Ok(client)) => Ok(client),
        Ok(Err(PoolError::Backend(error))) => Err(error.into()),
        Ok(Err(error)) => Err(unavailable(&error)),
        Err(_) => Err(no_answer()),
    }
}

#[async_trait]
impl Backend for Postgres {
    async fn get(&self, key: &[u8]) -> Result<Option<Vec<u8>>, StoreError> {
        let rows = self.query(GET, &[&key]).await?;
        Ok(rows.first().map(|row| row.try_get(0)).transpose()?)
    }

    async fn scan(&self, span: &Span) -> Result<Vec<Row>, StoreError> {
        let sql = match span.direction {
            Direction::Ascending => SCAN_UP,
            Direction::Descending => SCAN_DOWN,
        };
        let limit = i64::try_from(span.limit).unwrap_or(i64::MAX);
        rows_of(&self.query(sql, &[&span.from, &span.to, &limit]).await?)
    }

    async fn commit(&self, batch: Batch) -> Result<(), StoreError> {
        let (expected, written) = (Columns::of(batch.preconditions), Columns::of(batch.writes));
        let parameters: [&(dyn ToSql + Sync); _] = [
            &expected.keys,
            &expected.values,
            &written.keys,
            &written.values,
            &batch.durable,
        ];
        match self.query(COMMIT, &parameters).await?.first() {
            Some(row) if row.try_get(0)? => Ok(()),
            _ => Err(StoreError::Conflict),
        }
    }

    async fn snapshot(&self) -> Result<Pages<'static>, StoreError> {
        let client = self.own_connection().await?;
        let begin = "BEGIN READ ONLY;
            DECLARE snapshot NO SCROLL CURSOR FOR SELECT key, value FROM alibi_records ORDER BY key";
        client.batch_execute(begin).await?;
        let pages = stream::try_unfold(client, |client| async {
            let page = client.query(&format!("FETCH {PAGE} snapshot"), &[]).await?;
            let page = rows_of(&page)?;
            Ok((!page.is_empty()).then_some((page, client)))
        });
        Ok(pages.boxed())
    }

    /// The rows are uploaded first, so that writers wait only for the swap.
    async fn replace(&self, mut pages: Pages<'_>) -> Result<(), StoreError> {
        let client = self.own_connection().await?;
        let stage = "CREATE TEMPORARY TABLE staged (key bytea, value bytea)";
        client.batch_execute(stage).await?;
        let sink = client.copy_in("COPY staged FROM STDIN BINARY").await?;
        let mut writer = pin!(BinaryCopyInWriter::new(sink, &[Type::BYTEA, Type::BYTEA]));
        while let Some(page) = pages.try_next().await? {
            for Row { key, value } in page {
                writer.as_mut().write(&[&key, &value]).await?;
            }
        }
        writer.finish().await?;
        let swap = "LOCK TABLE alibi_records IN EXCLUSIVE MODE;
            DELETE FROM alibi_records;
            INSERT INTO alibi_records SELECT key, value FROM staged;
            ANALYZE alibi_records";
        Ok(client.batch_execute(swap).await?)
    }

    fn is_shared(&self) -> bool {
        true
    }

    fn close(&self) {
        self.pool.close();
    }
}

struct Columns {
    keys: Vec<Vec<u8>>,
    values: Vec<Option<Vec<u8>>>,
}

impl Columns {
    fn of(rows: Values) -> Self {
        let (keys, values) = rows.into_iter().unzip();
        Self { keys, values }
    }
}

fn rows_of(rows: &[tokio_postgres::Row]) -> Result<Vec<Row>, StoreError> {
    let row_of = |row: &tokio_postgres::Row| {
        let (key, value) = (row.try_get(0)?, row.try_get(1)?);
        Ok(Row { key, value })
    };
    rows.iter().map(row_of).collect()
}

impl From<tokio_postgres::Error> for StoreError {
    fn from(error: tokio_postgres::Error) -> Self {
        match error.as_db_error() {
            // Its detail may quote a row.
            Some(refusal) => Self::Unavailable(format!("PostgreSQL: {}", refusal.message())),
            None => unavailable(&error),
        }
    }
}

fn unavailable(error: &(dyn Error + 'static)) -> StoreError {
    let causes: Vec<_> = anyhow::Chain::new(error).map(|it| it.to_string()).collect();
    StoreError::Unavailable(format!("PostgreSQL: {}", causes.join(": ")))
}

fn no_answer() -> StoreError {
    StoreError::Unavailable(format!("PostgreSQL did not answer within {TIMEOUT:?}"))
}
