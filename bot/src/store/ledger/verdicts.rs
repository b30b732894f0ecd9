//! The recorded verdicts, and the ways from a pull request or a crash to them.

use alibi_signatures::FingerprintId;
use serde::{Deserialize, Serialize};

use super::table::Table;
use super::{Ledger, Result};
use crate::model::{CountedVerdict, IssueNumber, RecordedVerdict, Signature};
use crate::rules;
use crate::store::kv::Scan;

impl Table for CountedVerdict {
    const NAME: &'static str = "verdicts";
    /// The pull request, and the verdict's ordinal.
    type Key = (IssueNumber, u32);
}

/// Says that a verdict covers a crash.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct VerdictOnCrash;

impl Table for VerdictOnCrash {
    const NAME: &'static str = "verdicts_by_crash";
    /// The flag says that it is an excuse.
    type Key = (FingerprintId, bool, IssueNumber, u32);
}

/// Says that an excused pull request was merged, and that its base's runs are still being counted.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct WatchedMerge;

impl Table for WatchedMerge {
    const NAME: &'static str = "watched_merges";
    type Key = (FingerprintId, IssueNumber, u32);
}

impl Ledger {
    /// Oldest first.
    pub async fn verdicts_on_pull(&self, pull: IssueNumber) -> Result<Vec<RecordedVerdict>> {
        let all = self.all::<CountedVerdict>((pull,)).await?;
        Ok(all.into_iter().map(|it| it.recorded).collect())
    }

    pub async fn verdicts_on_crashes(&self, ids: &[FingerprintId]) -> Result<Vec<RecordedVerdict>> {
        let mut keys = Vec::new();
        for &id in ids {
            let rows = self.scan::<VerdictOnCrash>((id,), Scan::all()).await?;
            keys.extend(rows.iter().map(|&((.., pull, ordinal), _)| (pull, ordinal)));
        }
        self.verdicts_at(keys).await
    }

    /// Those that a trunk's runs bear on: each `new`, and the excuses whose merge is being watched.
    pub async fn verdicts_awaiting_trunks(
        &self,
        signature: &Signature,
    ) -> Result<Vec<RecordedVerdict>> {
        let mut keys = Vec::new();
        for &id in &signature.fingerprints {
            let new = (self.scan::<VerdictOnCrash>((id, false), Scan::all())).await?;
            keys.extend(new.iter().map(|&((.., pull, ordinal), _)| (pull, ordinal)));
            let merged = self.scan::<WatchedMerge>((id,), Scan::all()).await?;
            keys.extend((merged.iter()).map(|&((_, pull, ordinal), _)| (pull, ordinal)));
        }
        self.verdicts_at(keys).await
    }

    /// The crashes that were excused on pull requests whose merge is being watched.
    pub async fn crashes_of_watched_merges(&self) -> Result<Vec<FingerprintId>> {
        let rows = self.scan::<WatchedMerge>((), Scan::all()).await?;
        let mut ids = Vec::from_iter(rows.into_iter().map(|((id, ..), _)| id));
        ids.dedup();
        Ok(ids)
    }

    async fn verdicts_at(&self, mut keys: Vec<(IssueNumber, u32)>) -> Result<Vec<RecordedVerdict>> {
        keys.sort_unstable();
        keys.dedup();
        let mut found = Vec::new();
        for key in keys {
            found.extend(self.get::<CountedVerdict>(key).await?.map(|it| it.recorded));
        }
        Ok(found)
    }

    /// Stores a verdict, and keeps the track record's counts and lists in step.
    pub async fn save_verdict(&mut self, recorded: RecordedVerdict) -> Result {
        let key = (recorded.pull, recorded.ordinal);
        let outcome = rules::outcome_of(&recorded);
        let new = CountedVerdict { recorded, outcome };
        match self.get::<CountedVerdict>(key).await? {
            Some(old) if old == new => return Ok(()),
            Some(old) => self.forget_verdict(&old).await?,
            None => {}
        }
        for key in crash_keys(&new.recorded) {
            self.put(key, &VerdictOnCrash);
        }
        if (new.recorded.since.rates.as_ref()).is_some_and(|it| !it.is_final) {
            self.put(watch_key(&new.recorded), &WatchedMerge);
        }
        self.put(key, &new);
        self.add_to_track_record(&new).await
    }

    pub(super) async fn forget_verdict(&mut self, old: &CountedVerdict) -> Result {
        for key in crash_keys(&old.recorded) {
            self.delete::<VerdictOnCrash>(key);
        }
        self.delete::<WatchedMerge>(watch_key(&old.recorded));
        self.delete::<CountedVerdict>((old.recorded.pull, old.recorded.ordinal));
        self.take_from_track_record(old).await
    }

    /// Hides or shows verdicts along with the signature that is about to be stored.
    pub(super) async fn update_hiding_of_verdicts(&mut self, new: &Signature) -> Result {
        if new.merged_into.is_some() {
            return Ok(());
        }
        let mut changed = new.fingerprints.clone();
        if let Some(old) = self.exact_signature(new.id).await?
            && (old.is_hidden(), old.merged_into) == (new.is_hidden(), None)
        {
            changed.retain(|id| !old.fingerprints.contains(id));
        }
        for mut recorded in self.verdicts_on_crashes(&changed).await? {
            if changed.contains(&recorded.crash) {
                recorded.is_hidden = new.is_hidden();
                self.save_verdict(recorded).await?;
            }
        }
        Ok(())
    }
}

fn crash_keys(recorded: &RecordedVerdict) -> impl Iterator<Item = <VerdictOnCrash as Table>::Key> {
    let is_excuse = recorded.verdict.is_excuse();
    (recorded.judged.iter())
        .map(move |it| (it.fingerprint, is_excuse, recorded.pull, recorded.ordinal))
}

fn watch_key(recorded: &RecordedVerdict) -> <WatchedMerge as Table>::Key {
    (recorded.crash, recorded.pull, recorded.ordinal)
}
