//! Where and when a signature was seen, over all its fingerprints.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use alibi_signatures::FingerprintId;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::table::Table;
use super::{Ledger, Result};
use crate::model::{Origin, Sighting, Sightings, Signature};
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
    pub next: Option<SightingCursor>,
}

/// A place among sightings, after which a page starts.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SightingCursor {
    began: Timestamp,
    job_run: String,
}

impl Ledger {
    /// Stores a sighting. Returns whether it is new, since a log can be read more than once.
    pub async fn save_sighting(
        &mut self,
        fingerprint: FingerprintId,
        job_run: &str,
        sighting: &Sighting,
    ) -> Result<bool> {
        let key = (fingerprint, sighting.began, job_run.to_owned());
        let is_new = self.get::<Sighting>(key.clone()).await?.is_none();
        self.put(key, sighting);

        let key = (fingerprint, origin_key(&sighting.origin));
        let latest = self.get(key.clone()).await?;
        // Among the jobs of one run, the largest leak is what that code may do.
        let rank = |it: &Sighting| (it.began, it.leaked_bytes);
        if latest.is_none_or(|LatestSighting(latest)| rank(&latest) < rank(sighting)) {
            self.put(key, &LatestSighting(sighting.clone()));
        }
        Ok(is_new)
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

    /// Whether a trunk has ever shown the fingerprint.
    pub(super) async fn is_on_trunk(&self, id: FingerprintId) -> Result<bool> {
        // Of all origins, trunks have the last keys.
        let last = self.scan::<LatestSighting>((id,), Scan::last(1)).await?;
        Ok((last.iter()).any(|(_, LatestSighting(it))| matches!(it.origin, Origin::Trunk(_))))
    }

    pub async fn recent_sightings(&self, signature: &Signature) -> Result<Sightings> {
        let mut rows = Vec::new();
        for &id in &signature.fingerprints {
            let newest = self.scan::<Sighting>((id,), Scan::last(MAX_LOADED)).await?;
            rows.extend(
                newest
                    .into_iter()
                    .map(|((_, at, job_run), it)| ((at, job_run), it)),
            );
            rows.sort_by(|(one, _), (other, _)| other.cmp(one));
            rows.dedup_by(|(one, _), (other, _)| one == other);
            rows.truncate(MAX_LOADED);
        }
        let was_cut = rows.len() == MAX_LOADED;
        let mut list: Vec<_> = rows.into_iter().map(|(_, sighting)| sighting).collect();
        list.sort_by_key(|sighting| (sighting.began, sighting.recorded_at));
        Ok(Sightings::new(list, was_cut))
    }

    pub async fn sighting_page(
        &self,
        signature: &Signature,
        after: Option<SightingCursor>,
        limit: usize,
    ) -> Result<SightingPage> {
        let mut newest = BTreeMap::new();
        for &id in &signature.fingerprints {
            let mut scan = Scan::last(limit + 1);
            if let Some(SightingCursor { began, job_run }) = after.clone() {
                scan = scan.after(&self.key((id, began, job_run)));
            }
            for ((_, began, job_run), sighting) in self.scan::<Sighting>((id,), scan).await? {
                newest.insert(SightingCursor { began, job_run }, sighting);
            }
        }
        let last = newest.keys().nth_back(limit.saturating_sub(1));
        Ok(SightingPage {
            next: last.filter(|_| newest.len() > limit).cloned(),
            sightings: newest.into_values().rev().take(limit).collect(),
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
