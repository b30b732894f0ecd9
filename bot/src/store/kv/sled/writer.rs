//! The one thread that writes. Commits that arrive during a flush share the next one.

use std::sync::{Weak, mpsc};
use std::{iter, thread};

use tokio::sync::oneshot;

use super::database::Database;
use crate::store::kv::StoreError;
use crate::store::kv::backend::Batch;

pub struct Commit {
    pub batch: Batch,
    pub done: oneshot::Sender<Result<(), StoreError>>,
}

/// The thread ends with the last sender.
pub fn start(database: Weak<Database>) -> mpsc::Sender<Commit> {
    let (commits, inbox) = mpsc::channel();
    thread::spawn(move || {
        while let (Ok(first), Some(database)) = (inbox.recv(), database.upgrade()) {
            let group = iter::once(first).chain(inbox.try_iter()).collect();
            write(&database, group);
        }
    });
    commits
}

fn write(database: &Database, group: Vec<Commit>) {
    let writable = database.prepare_to_write();
    let mut unflushed = Vec::new();
    for Commit { batch, done } in group {
        let durable = batch.durable;
        match writable.clone().and_then(|()| database.apply(batch)) {
            Ok(()) if durable => unflushed.push(done),
            result => _ = done.send(result),
        }
    }
    if !unflushed.is_empty() {
        let flushed = database.flush();
        for done in unflushed {
            _ = done.send(flushed.clone());
        }
    }
}
