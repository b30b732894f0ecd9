//! Everything that is kept: the key-value store, and the queue and the ledger on top of it.

pub mod kv;
pub mod ledger;
pub mod queue;
