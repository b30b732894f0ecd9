//! A whole store as JSON Lines: a header, one line a record in key order, and a count.
//!
//! ```text
//! {"alibi_export":1,"store_format":1}
//! {"table":"queue.delivery","key":"61620001","value":{"at":"2026-01-02T03:04:05Z"}}
//! {"records":1}
//! ```

use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};
use utoipa::ToSchema;

use super::backend::{PAGE, Row, Span, past};
use super::schema::TableSchema;
use super::unpack::{self, Text};
use super::{FORMAT, LONGEST_KEY, Store, StoreError};

const VERSION: u32 = 1;
const LONGEST_LINE: u64 = 64 << 20;
const MOST_BYTES_A_PAGE: usize = 4 << 20;

/// These belong to the servers and not to the data: heartbeats, the App's credentials, leases.
const RUNTIME_TABLES: &str = "runtime.";
const LEASE_TABLE: &str = "runtime.lease";
/// A server that has never had a repository still has its periodic jobs in these.
const QUEUE_TABLES: &str = "queue.";

#[derive(Serialize, Deserialize)]
struct Header {
    alibi_export: u32,
    store_format: u32,
}

#[derive(Serialize, Deserialize)]
struct Line<'a> {
    table: &'a str,
    /// The record's key in its order-preserving encoding, as hex.
    key: &'a str,
    #[serde(borrow)]
    value: &'a RawValue,
}

/// The last line, without which an export is known to be cut short.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Total {
    pub records: u64,
}

/// What an import does to a store that already has records.
#[derive(Clone, Copy, PartialEq)]
pub enum Existing {
    Refuse,
    Replace,
}

impl Store {
    /// The store as it is at this moment, in chunks of whole lines. Writes go on meanwhile.
    pub async fn export(
        &self,
    ) -> Result<BoxStream<'static, Result<Vec<u8>, StoreError>>, StoreError> {
        let pages = self.backend.snapshot().await?;
        let header = json_line(&Header {
            alibi_export: VERSION,
            store_format: FORMAT,
        });
        let rest = stream::try_unfold(Some((pages, 0)), |state| async {
            let Some((mut pages, records)) = state else {
                return Ok(None);
            };
            let Some(mut page) = pages.try_next().await? else {
                return Ok(Some((json_line(&Total { records })?, None)));
            };
            page.retain(|row| !row.key.starts_with(RUNTIME_TABLES.as_bytes()));
            let lines: Vec<_> = page.iter().map(line_of).collect::<Result<_, _>>()?;
            let records = records + lines.len() as u64;
            Ok(Some((lines.concat(), Some((pages, records)))))
        });
        Ok(stream::iter([header]).chain(rest).boxed())
    }

    /// Makes the store hold exactly what `input` does, or on any error leaves it as it was.
    /// Each record must be one of `tables`. Jobs that are running lose their leases, and so
    /// commit nothing.
    pub async fn import(
        &self,
        input: impl AsyncBufRead + Send + Unpin,
        tables: &[TableSchema],
        existing: Existing,
    ) -> Result<Total, StoreError> {
        let mut reader = Reader::start(input, tables).await?;
        self.make_way(existing).await?;
        let pages = stream::try_unfold(&mut reader, |reader| async {
            let page = reader.page().await?;
            if page.is_empty() {
                // A running server may have stored something during the upload.
                return self.make_way(existing).await.map(|()| None);
            }
            Ok(Some((page, reader)))
        });
        let pages = pages.chain(stream::once(self.rows_that_stay()));
        self.backend.replace(pages.boxed()).await?;
        Ok(reader.total)
    }

    async fn rows_that_stay(&self) -> Result<Vec<Row>, StoreError> {
        let runtime = Span {
            from: RUNTIME_TABLES.into(),
            to: past(RUNTIME_TABLES.into()),
            ..Span::everything()
        };
        let mut rows = match self.backend.scan(&runtime).await {
            Err(StoreError::Damaged { .. }) => Vec::new(),
            rows => rows?,
        };
        rows.retain(|row| !row.key.starts_with(LEASE_TABLE.as_bytes()));
        Ok(rows)
    }

    async fn make_way(&self, existing: Existing) -> Result<(), StoreError> {
        let mut rest = Span {
            limit: 1,
            ..Span::everything()
        };
        while existing == Existing::Refuse
            && let Some(row) = self.backend.scan(&rest).await?.pop()
        {
            let mut dispensable = [QUEUE_TABLES, RUNTIME_TABLES].into_iter();
            let tables = dispensable.find(|tables| row.key.starts_with(tables.as_bytes()));
            rest.from = past(tables.ok_or(StoreError::NotEmpty)?.into());
        }
        Ok(())
    }
}

fn line_of(row: &Row) -> Result<Vec<u8>, StoreError> {
    let mut parts = row.key.splitn(2, |byte| *byte == 0);
    let table = String::from_utf8_lossy(parts.next().unwrap_or_default());
    let damaged = |error| StoreError::Unavailable(format!("`{table}` is damaged: {error}"));
    json_line(&Line {
        table: &table,
        key: &hex::encode(parts.next().unwrap_or_default()),
        value: serde_json::from_slice(&row.value).map_err(damaged)?,
    })
}

fn json_line(value: &impl Serialize) -> Result<Vec<u8>, StoreError> {
    let mut line =
        serde_json::to_vec(value).map_err(|error| StoreError::Unavailable(error.to_string()))?;
    line.push(b'\n');
    Ok(line)
}

struct Reader<'a> {
    input: Text<'a>,
    tables: &'a [TableSchema],
    line: Vec<u8>,
    line_number: u64,
    last_key: Vec<u8>,
    total: Total,
    has_ended: bool,
}

impl<'a> Reader<'a> {
    async fn start(
        input: impl AsyncBufRead + Send + Unpin + 'a,
        tables: &'a [TableSchema],
    ) -> Result<Self, StoreError> {
        let input = unpack::text_of(input).await;
        let mut reader = Self {
            input: input.map_err(|error| bad_export(1, error))?,
            tables,
            line: Vec::new(),
            line_number: 0,
            last_key: Vec::new(),
            total: Total { records: 0 },
            has_ended: false,
        };
        reader.advance().await?;
        let header: Header = serde_json::from_slice(&reader.line)
            .map_err(|_| reader.error("this is not the header that `alibi export` writes"))?;
        if (header.alibi_export, header.store_format) != (VERSION, FORMAT) {
            return Err(reader.error("a newer version of Alibi made this export: upgrade Alibi"));
        }
        Ok(reader)
    }

    /// Empty only once the whole export has been read and found complete.
    async fn page(&mut self) -> Result<Vec<Row>, StoreError> {
        let (mut page, mut bytes) = (Vec::new(), 0);
        while !self.has_ended && page.len() < PAGE && bytes < MOST_BYTES_A_PAGE {
            if !self.advance().await? {
                return Err(self.error("the export is cut short: its last line is missing"));
            }
            bytes += self.line.len();
            match serde_json::from_slice(&self.line) {
                Ok(total) => self.end(total).await?,
                Err(_) => page.push(self.record()?),
            }
        }
        Ok(page)
    }

    fn record(&mut self) -> Result<Row, StoreError> {
        let line: Line = serde_json::from_slice(&self.line)
            .map_err(|error| self.error(format!("not a record, from column {}", error.column())))?;
        let key = hex::decode(line.key).map_err(|_| self.error("the key is not hex"))?;
        self.check(line.table, &key, line.value.get())?;
        let key = [line.table.as_bytes(), &[0], &key].concat();
        if key.len() > LONGEST_KEY {
            return Err(self.error("the key is too long"));
        }
        if key <= self.last_key {
            return Err(self.error("the record is repeated or out of order"));
        }
        let value = line.value.get().into();
        self.last_key.clone_from(&key);
        self.total.records += 1;
        Ok(Row { key, value })
    }

    fn check(&self, table: &str, key: &[u8], value: &str) -> Result<(), StoreError> {
        if table.starts_with(RUNTIME_TABLES) {
            return Err(self.error("this table is never exported"));
        }
        let Some(schema) = self.tables.iter().find(|it| it.name == table) else {
            return Err(self.error(format!("this version of Alibi has no table `{table}`")));
        };
        (schema.check)(key, value)
            .map_err(|problem| self.error(format!("not a record of `{table}`: {problem}")))
    }

    async fn end(&mut self, stated: Total) -> Result<(), StoreError> {
        if stated != self.total {
            let (stated, found) = (stated.records, self.total.records);
            return Err(self.error(format!("expected {stated} records, but found {found}")));
        }
        if self.advance().await? {
            return Err(self.error("there is more after the export's last line"));
        }
        self.has_ended = true;
        Ok(())
    }

    /// Reads the next line that is not blank, if there is one.
    async fn advance(&mut self) -> Result<bool, StoreError> {
        loop {
            self.line.clear();
            self.line_number += 1;
            let mut input = (&mut self.input).take(LONGEST_LINE);
            let read = input.read_until(b'\n', &mut self.line).await;
            match read.map_err(|error| self.error(error))? as u64 {
                0 => return Ok(false),
                LONGEST_LINE => return Err(self.error("the line is longer than 64 MiB")),
                _ if self.line.trim_ascii().is_empty() => {}
                _ => return Ok(true),
            }
        }
    }

    fn error(&self, problem: impl ToString) -> StoreError {
        bad_export(self.line_number, problem)
    }
}

fn bad_export(line: u64, problem: impl ToString) -> StoreError {
    let problem = problem.to_string();
    StoreError::BadExport { line, problem }
}
