//! Finds a pooler that shares sessions between connections. Behind one, queries fail at random.

use std::hash::{BuildHasher, RandomState};

use secrecy::SecretString;
use tokio::time::timeout;
use tokio_postgres::{Client, SimpleQueryMessage};

use super::{TIMEOUT, connection, connection_from, no_answer};
use crate::store::kv::StoreError;

/// A pooler may hand out its sessions in turn, so that one look finds the right one by chance.
const LOOKS: usize = 3;

/// Two connections each leave a mark in their session, and must find it again. An idle pooler gives
/// both the same session. Only the marks are left behind for the pooler's other clients.
pub async fn require_own_sessions(url: &SecretString) -> Result<(), StoreError> {
    let pool = connection::plain_pool(url)?;
    let (first, second) = tokio::try_join!(connection_from(&pool), connection_from(&pool))?;
    let marked = [&first, &second].map(|it| (it, RandomState::new().hash_one(()).to_string()));
    for (client, mark) in &marked {
        ask(client, &format!("SET alibi.mark = '{mark}'")).await?;
    }
    for (client, mark) in &marked {
        for _ in 0..LOOKS {
            let found = ask(client, "SELECT current_setting('alibi.mark', true)").await?;
            if found.as_ref() != Some(mark) {
                return Err(StoreError::Pooler);
            }
        }
    }
    Ok(())
}

/// The first value of the answer. It prepares no statement, so it works through any pooler.
async fn ask(client: &Client, sql: &str) -> Result<Option<String>, StoreError> {
    let answer = timeout(TIMEOUT, client.simple_query(sql)).await;
    let messages = answer.map_err(|_| no_answer())??;
    Ok(messages.iter().find_map(|message| match message {
        SimpleQueryMessage::Row(row) => Some(row.try_get(0).ok()??.to_owned()),
        _ => None,
    }))
}
