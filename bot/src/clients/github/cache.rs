//! Remembers answers by ETag, since a 304 costs nothing of the rate limit.
//!
//! Every use is confirmed by GitHub with the caller's own token, so nothing here can be stale or
//! reach an installation that may not see it.

use std::sync::{Mutex, MutexGuard, PoisonError};

use bytes::Bytes;
use http::{HeaderValue, Method, StatusCode, header};
use lru::LruCache;

use super::transport::{Answer, Request};

const MOST_BYTES: usize = 16 * 1024 * 1024;
const LARGEST_ANSWER: usize = 512 * 1024;
const ENTRY_OVERHEAD: usize = 256;

pub struct Cache(Mutex<Entries>);

struct Entries {
    by_last_use: LruCache<String, Cached>,
    bytes: usize,
}

#[derive(Clone)]
pub struct Cached {
    etag: HeaderValue,
    body: Bytes,
}

impl Cached {
    pub fn etag(&self) -> &HeaderValue {
        &self.etag
    }

    fn size(&self) -> usize {
        self.body.len() + ENTRY_OVERHEAD
    }
}

impl Default for Cache {
    fn default() -> Self {
        let by_last_use = LruCache::unbounded();
        Self(Mutex::new(Entries {
            by_last_use,
            bytes: 0,
        }))
    }
}

impl Cache {
    pub fn get(&self, request: &Request) -> Option<Cached> {
        self.entries().by_last_use.get(&key(request)?).cloned()
    }

    pub fn remove(&self, request: &Request) {
        let mut entries = self.entries();
        let removed = key(request).and_then(|key| entries.by_last_use.pop(&key));
        entries.bytes -= removed.map_or(0, |it| it.size());
    }

    /// Gives a 304 the body that it stands for, and keeps a fresh answer for next time.
    pub fn complete(&self, request: &Request, mut answer: Answer, sent: Option<Cached>) -> Answer {
        let entry = match (answer.status, sent) {
            (StatusCode::NOT_MODIFIED, Some(cached)) => {
                answer.status = StatusCode::OK;
                answer.body = cached.body.clone();
                answer.from_cache = true;
                Some(cached)
            }
            (StatusCode::OK, _) => worth_keeping(&answer),
            _ => None,
        };
        if let (Some(key), Some(entry)) = (key(request), entry) {
            self.insert(key, entry);
        }
        answer
    }

    fn insert(&self, key: String, entry: Cached) {
        let mut entries = self.entries();
        entries.bytes += entry.size();
        let replaced = entries.by_last_use.put(key, entry);
        entries.bytes -= replaced.map_or(0, |it| it.size());
        while entries.bytes > MOST_BYTES
            && let Some((_, oldest)) = entries.by_last_use.pop_lru()
        {
            entries.bytes -= oldest.size();
        }
    }

    fn entries(&self) -> MutexGuard<'_, Entries> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn key(request: &Request) -> Option<String> {
    (request.method == Method::GET).then(|| format!("{} {}", request.accept, request.path))
}

/// An ETag covers the body alone, so a page with links to others is not kept.
fn worth_keeping(answer: &Answer) -> Option<Cached> {
    if answer.body.len() > LARGEST_ANSWER || answer.headers.contains_key(header::LINK) {
        return None;
    }
    // Copies, since the originals hold on to larger buffers.
    Some(Cached {
        etag: HeaderValue::from_bytes(answer.headers.get(header::ETAG)?.as_bytes()).ok()?,
        body: Bytes::copy_from_slice(&answer.body),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_in_use_outlasts_a_flood_and_the_rest_is_dropped() {
        let cache = Cache::default();
        let fetch = |path: &str| {
            let answer = Answer {
                call: Request::get(path).call(),
                status: StatusCode::OK,
                headers: [(header::ETAG, HeaderValue::from(1))].into_iter().collect(),
                body: vec![0; LARGEST_ANSWER].into(),
                from_cache: false,
            };
            cache.complete(&Request::get(path), answer, None);
        };
        fetch("once");
        for number in 0..40 {
            fetch("often");
            fetch(&number.to_string());
        }
        assert!(cache.get(&Request::get("often")).is_some());
        assert!(cache.get(&Request::get("once")).is_none());
    }
}
