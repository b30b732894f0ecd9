//! Reads a delivery's body. Anyone can send one, and all of it must be held to be verified.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use futures_util::TryStreamExt;
use tokio::time::timeout;

use super::WebhookError;
use crate::server::port::{Guest, Room};

/// GitHub sends nothing larger.
const LARGEST_BODY: usize = 25 << 20;
/// For all bodies together: three of the largest, and many small ones.
const MEMORY: usize = 80 << 20;
/// Blocks of one size are used again, where buffers that grow would leave gaps.
const BLOCK: usize = 16 << 10;
const TIME_TO_SEND: Duration = Duration::from_secs(30);

/// The memory that bodies share.
pub struct Uploads(Arc<Room>);

pub struct Upload {
    pub blocks: Vec<Vec<u8>>,
    _guest: Guest,
}

impl Uploads {
    pub fn new() -> Self {
        Self(Room::new(MEMORY / BLOCK))
    }

    pub async fn read(&self, body: Body) -> Result<Upload, WebhookError> {
        let guest = self.0.enter();
        let reading = guest.unless_evicted(read_blocks(body, &guest));
        let read = timeout(TIME_TO_SEND, reading).await;
        let read = read.map_err(|_| WebhookError::Incomplete)?;
        let blocks = read.ok_or(WebhookError::CrowdedOut)??;
        Ok(Upload {
            blocks,
            _guest: guest,
        })
    }
}

async fn read_blocks(body: Body, guest: &Guest) -> Result<Vec<Vec<u8>>, WebhookError> {
    let mut chunks = body
        .into_data_stream()
        .map_err(|_| WebhookError::Incomplete);
    let (mut blocks, mut size) = (Vec::new(), 0);
    // A body that is too large is read on for a while, or its sender would miss the answer.
    while size < 2 * LARGEST_BODY
        && let Some(chunk) = chunks.try_next().await?
    {
        size += chunk.len();
        if size <= LARGEST_BODY {
            append(&mut blocks, &chunk, guest).await;
        }
    }
    match size {
        ..=LARGEST_BODY => Ok(blocks),
        _ => Err(WebhookError::TooLarge),
    }
}

/// Copies the bytes, since a chunk of one byte can keep a connection's whole buffer alive.
async fn append(blocks: &mut Vec<Vec<u8>>, mut bytes: &[u8], guest: &Guest) {
    while !bytes.is_empty() {
        if let Some(block) = blocks.last_mut().filter(|it| it.len() < BLOCK) {
            let (fitting, rest) = bytes.split_at(bytes.len().min(BLOCK - block.len()));
            block.extend_from_slice(fitting);
            bytes = rest;
        } else {
            guest.grow().await;
            blocks.push(Vec::with_capacity(BLOCK));
        }
    }
}
