//! Where and when a signature was seen, over all its fingerprints.
//!
//! A job run that showed several of them is one sighting of the signature, with the sum of their
//! leaks. Only [`Ledger::latest_sightings`] keeps them apart, since a witness is a single crash.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fmt;
use std::str::FromStr;

use alibi_signatures::FingerprintId;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::table::Table;
use super::{Ledger, Result, Start};
use crate::model::{Mask, Origin, Sighting, Sightings, Signature};
use crate::store::kv::Scan;

/// How many of a signature's newest sightings its rates and tables rest on.
const MAX_LOADED: usize = 2000;

impl Table for Sighting {
    const NAME: &'static str = "sightings";
    /// The time is `began`; the text is the job run's id.
    type Key = (FingerprintId, Timestamp, String);
}

/// A fingerprint's newest sighting in one origin. No flood elsewhere can push a witness out.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct LatestSighting(pub Sighting);

impl Table for LatestSighting {
    const NAME: &'static str = "latest_sightings";
    /// The text is the origin.
    type Key = (FingerprintId, String);
}

pub struct SightingPage {
    /// One for each job run, newest first.
    pub sightings: Vec<Sighting>,
    /// The next page comes after this.
    pub next: Option<SightingCursor>,
    /// The page before runs up to this.
    pub previous: Option<SightingCursor>,
}

/// A place among sightings, after which a page starts.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SightingCursor {
    began: Timestamp,
    job_run: String,
}

/// A signature's sightings, oldest first.
#[derive(Default)]
struct ByJobRun(BTreeMap<SightingCursor, Sighting>);

impl ByJobRun {
    fn add(&mut self, rows: Vec<(<Sighting as Table>::Key, Sighting)>) {
        for ((_, began, job_run), sighting) in rows {
            match self.0.entry(SightingCursor { began, job_run }) {
                Entry::Vacant(entry) => _ = entry.insert(sighting),
                Entry::Occupied(mut entry) => combine(entry.get_mut(), &sighting),
            }
        }
    }
}

/// Adds another crash of the same job run.
fn combine(sighting: &mut Sighting, other: &Sighting) {
    let leaks = sighting.leaked_bytes.into_iter().chain(other.leaked_bytes);
    sighting.leaked_bytes = leaks.reduce(u64::saturating_add);
    sighting.mask = Mask::of_both(sighting.mask, other.mask);
    sighting.specific |= other.specific;
}

impl Ledger {
    /// Stores a sighting of one of the signature's fingerprints, and counts it unless its job run is
    /// counted already: a log can be read more than once. The caller saves the signature.
    pub async fn add_sighting(
        &mut self,
        signature: &mut Signature,
        fingerprint: FingerprintId,
        job_run: &str,
        sighting: &Sighting,
    ) -> Result {
        let (mut before, mut after) = (Vec::new(), sighting.mask);
        for &id in &signature.fingerprints {
            let key = (id, sighting.began, job_run.to_owned());
            if let Some(Sighting { mask, .. }) = self.get(key).await? {
                before.push(mask);
                if id != fingerprint {
                    after = Mask::of_both(after, mask);
                }
            }
        }
        match before.into_iter().reduce(Mask::of_both) {
            Some(before) => signature.totals.costs.correct(sighting, before, after),
            None => signature.totals.count(sighting),
        }
        self.save_sighting(fingerprint, job_run, sighting).await
    }

    pub(super) async fn save_sighting(
        &mut self,
        fingerprint: FingerprintId,
        job_run: &str,
        sighting: &Sighting,
    ) -> Result {
        self.put((fingerprint, sighting.began, job_run.to_owned()), sighting);

        let key = (fingerprint, origin_key(&sighting.origin));
        let latest = self.get(key.clone()).await?;
        // Among the jobs of one run, the largest leak is what that code may do.
        let rank = |it: &Sighting| (it.began, it.leaked_bytes);
        if latest.is_none_or(|LatestSighting(latest)| rank(&latest) < rank(sighting)) {
            self.put(key, &LatestSighting(sighting.clone()));
        }
        Ok(())
    }

    /// The newest sighting of each of the signature's fingerprints in each origin, newest first.
    pub async fn latest_sightings(
        &self,
        signature: &Signature,
    ) -> Result<Vec<(FingerprintId, Sighting)>> {
        let mut latest = Vec::new();
        for &id in &signature.fingerprints {
            let rows = self.all((id,)).await?.into_iter();
            latest.extend(rows.map(|LatestSighting(sighting)| (id, sighting)));
        }
        latest.sort_by_key(|(_, sighting)| Reverse(sighting.began));
        Ok(latest)
    }

    /// Adds the time of its last crash on a trunk, which format 1 may lack.
    pub(super) async fn complete_totals(&mut self, mut signature: Signature) -> Result {
        let latest = self.latest_sightings(&signature).await?.into_iter();
        let last = (latest.map(|(_, it)| it)).find(|it| it.origin.trunk().is_some());
        if let (None, Some(last)) = (signature.totals.last_on_trunk, last) {
            signature.totals.last_on_trunk = Some(last.began);
            self.save_signature(&signature).await?;
        }
        Ok(())
    }

    /// Whether CI has shown the fingerprint, as far as is remembered.
    pub(super) async fn was_sighted(&self, id: FingerprintId) -> Result<bool> {
        let first = self.scan::<LatestSighting>((id,), Scan::first(1)).await?;
        Ok(!first.is_empty())
    }

    /// Whether a trunk has ever shown the fingerprint.
    pub(super) async fn is_on_trunk(&self, id: FingerprintId) -> Result<bool> {
        // Of all origins, trunks have the last keys.
        let last = self.scan::<LatestSighting>((id,), Scan::last(1)).await?;
        Ok((last.iter()).any(|(_, LatestSighting(it))| matches!(it.origin, Origin::Trunk(_))))
    }

    pub async fn recent_sightings(&self, signature: &Signature) -> Result<Sightings> {
        let mut newest = ByJobRun::default();
        for &id in &signature.fingerprints {
            newest.add(self.scan((id,), Scan::last(MAX_LOADED)).await?);
            while newest.0.len() > MAX_LOADED {
                newest.0.pop_first();
            }
        }
        let was_cut = newest.0.len() == MAX_LOADED;
        let mut list: Vec<_> = newest.0.into_values().rev().collect();
        list.sort_by_key(|sighting| (sighting.began, sighting.recorded_at));
        Ok(Sightings::new(list, was_cut))
    }

    pub async fn sighting_page(
        &self,
        signature: &Signature,
        after: Option<SightingCursor>,
        limit: usize,
    ) -> Result<SightingPage> {
        let mut rows = ByJobRun::default();
        for &id in &signature.fingerprints {
            let mut scan = Scan::last(limit + 1);
            if let Some(SightingCursor { began, job_run }) = after.clone() {
                scan = scan.after(&self.key((id, began, job_run)));
            }
            rows.add(self.scan((id,), scan).await?);
        }
        let ByJobRun(rows) = rows;
        let last = rows.keys().nth_back(limit.saturating_sub(1));
        Ok(SightingPage {
            next: last.filter(|_| rows.len() > limit).cloned(),
            previous: after,
            sightings: rows.into_values().rev().take(limit).collect(),
        })
    }

    /// Like [`Self::sighting_page`], in either direction.
    pub async fn sightings_from(
        &self,
        signature: &Signature,
        start: Start<SightingCursor>,
        limit: usize,
    ) -> Result<SightingPage> {
        let last = match start {
            Start::Top => return self.sighting_page(signature, None, limit).await,
            Start::After(it) => return self.sighting_page(signature, Some(it), limit).await,
            Start::UpTo(last) => last,
        };
        let mut rows = ByJobRun::default();
        for &id in &signature.fingerprints {
            let key = (id, last.began, last.job_run.clone());
            rows.add(self.scan_from((id,), key, limit + 1).await?);
        }
        let ByJobRun(rows) = rows;
        Ok(SightingPage {
            next: Some(last),
            previous: rows.keys().nth(limit).cloned(),
            sightings: rows.into_values().take(limit).rev().collect(),
        })
    }
}

fn origin_key(origin: &Origin) -> String {
    match origin {
        Origin::Trunk(branch) => format!("trunk {branch}"),
        Origin::Pull { number, .. } => format!("pull {number}"),
        Origin::MergeQueue { number, base: None } => format!("queue {number}"),
        Origin::MergeQueue { number, .. } => format!("queue {number} first"),
        Origin::Other => "other".to_owned(),
    }
}

impl fmt::Display for SightingCursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}_{}",
            self.began.as_nanosecond(),
            hex::encode(&self.job_run)
        )
    }
}

impl FromStr for SightingCursor {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        let (began, job_run) = text.split_once('_').unwrap_or_default();
        Ok(Self {
            began: Timestamp::from_nanosecond(began.parse()?)?,
            job_run: String::from_utf8(hex::decode(job_run)?)?,
        })
    }
}
