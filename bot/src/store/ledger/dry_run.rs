//! The issues and comments that exist only in a dry run, and its other writes.

use serde::{Deserialize, Serialize};

use super::table::Table;
use super::{Ledger, Result};
use crate::messages::marker;
use crate::model::{
    CommentId, DryRunComment, DryRunThread, DryRunWrite, IssueNumber, PostedComment,
};
use crate::store::kv::{Key, Scan};

impl Table for DryRunThread {
    const NAME: &'static str = "dry_run_threads";
    type Key = (IssueNumber,);
}

/// The thread that has a position.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct DryRunPosition(IssueNumber);

impl Table for DryRunPosition {
    const NAME: &'static str = "dry_run_positions";
    type Key = (u32,);
}

impl Table for DryRunComment {
    const NAME: &'static str = "dry_run_comments";
    type Key = (CommentId,);
}

impl Table for DryRunWrite {
    const NAME: &'static str = "rehearsals";
    /// What would have been done, such as "report broken settings".
    type Key = (String,);
}

/// Which page of a list to read. A list runs from its highest key down.
#[derive(Clone, Debug)]
pub enum Turn<K> {
    First,
    After(K),
    Before(K),
}

/// A page of a list, and the keys from which to turn to its neighbours, if it has any.
pub struct Turned<K, T> {
    pub rows: Vec<T>,
    pub before: Option<K>,
    pub after: Option<K>,
}

impl Ledger {
    pub async fn dry_run_thread(&self, number: IssueNumber) -> Result<Option<DryRunThread>> {
        self.get((number,)).await
    }

    /// The thread that Alibi first wrote to last comes first.
    pub async fn dry_run_threads(
        &self,
        turn: Turn<u32>,
        size: usize,
    ) -> Result<Turned<u32, DryRunThread>> {
        let page = self.turn::<_, DryRunPosition>(turn, size).await?;
        let mut rows = Vec::new();
        for (_, DryRunPosition(number)) in page.rows {
            rows.extend(self.dry_run_thread(number).await?);
        }
        let (before, after) = (page.before, page.after);
        Ok(Turned {
            rows,
            before,
            after,
        })
    }

    pub fn save_dry_run_thread(&mut self, thread: &DryRunThread) {
        self.put((thread.position,), &DryRunPosition(thread.shown.number));
        self.put((thread.shown.number,), thread);
    }

    /// Forgets a thread, and that Alibi's comments there were made or changed.
    pub async fn forget_dry_run_thread(&mut self, thread: &DryRunThread) -> Result {
        let number = thread.shown.number;
        for DryRunComment { shown, .. } in self.dry_run_comments(thread).await? {
            let marker = marker::leading(&shown.body).unwrap_or_default();
            let posted = self.posted_comment(number, marker).await?;
            if !shown.id.is_imagined() {
                let unclear = PostedComment {
                    comment: Some(shown.id),
                    shows: None,
                    at: shown.updated_at,
                };
                self.save_posted_comment(number, marker, &unclear);
            } else if posted.is_some_and(|it| it.comment.is_none_or(CommentId::is_imagined)) {
                self.delete_posted_comment(number, marker);
            }
            self.delete::<DryRunComment>((shown.id,));
        }
        self.delete::<DryRunPosition>((thread.position,));
        self.delete::<DryRunThread>((number,));
        Ok(())
    }

    pub async fn dry_run_comment(&self, id: CommentId) -> Result<Option<DryRunComment>> {
        self.get((id,)).await
    }

    pub async fn dry_run_comments(&self, thread: &DryRunThread) -> Result<Vec<DryRunComment>> {
        let mut comments = Vec::new();
        for id in thread.comment_ids() {
            comments.extend(self.dry_run_comment(id).await?);
        }
        Ok(comments)
    }

    pub fn save_dry_run_comment(&mut self, comment: &DryRunComment) {
        self.put((comment.shown.id,), comment);
    }

    /// Each with what would have been done.
    pub async fn dry_run_writes(
        &self,
        turn: Turn<String>,
        size: usize,
    ) -> Result<Turned<String, (String, DryRunWrite)>> {
        self.turn(turn, size).await
    }

    pub fn save_dry_run_write(&mut self, action: String, write: &DryRunWrite) {
        self.put((action,), write);
    }

    pub async fn forget_dry_run_writes(&mut self) -> Result {
        for (key, _) in self.scan::<DryRunWrite>((), Scan::all()).await? {
            self.delete::<DryRunWrite>(key);
        }
        Ok(())
    }

    async fn turn<K, T>(&self, turn: Turn<K>, size: usize) -> Result<Turned<K, (K, T)>>
    where
        K: Key + Clone,
        T: Table<Key = (K,)>,
    {
        let beyond = |scan: Scan, key: &K| scan.after(&self.key(key.clone()));
        let scan = match &turn {
            Turn::First => Scan::last(size),
            Turn::After(key) => beyond(Scan::last(size), key),
            Turn::Before(key) => beyond(Scan::first(size), key),
        };
        let found = self.scan::<T>((), scan).await?;
        let mut rows = Vec::from_iter(found.into_iter().map(|((key,), row)| (key, row)));
        if matches!(turn, Turn::Before(_)) {
            rows.reverse();
        }
        let mut ends = [None, None];
        let edges = [(rows.first(), Scan::first(1)), (rows.last(), Scan::last(1))];
        for (end, (edge, scan)) in ends.iter_mut().zip(edges) {
            if let Some((key, _)) = edge
                && !self.scan::<T>((), beyond(scan, key)).await?.is_empty()
            {
                *end = Some(key.clone());
            }
        }
        let [before, after] = ends;
        Ok(Turned {
            rows,
            before,
            after,
        })
    }
}
