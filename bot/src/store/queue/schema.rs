//! The list of the queue's tables, against which an import checks each record.

use super::Work;
use super::deliveries::Delivery;
use super::entry::Entry;
use super::tables::{Exhausted, Pending, Ready, Timer};
use crate::store::kv::schema::{TableSchema, parse, read_back};

pub fn schema<W: Work>() -> Vec<TableSchema> {
    let jobs = TableSchema {
        check: |key, value| parse::<W>(read_back::<Entry>(key, value)?.work.get()).map(drop),
        ..TableSchema::of::<Entry>()
    };
    vec![
        jobs,
        TableSchema::of::<Delivery>(),
        TableSchema::of::<Exhausted>(),
        TableSchema::of::<Pending>(),
        TableSchema::of::<Ready>(),
        TableSchema::of::<Timer>(),
    ]
}
