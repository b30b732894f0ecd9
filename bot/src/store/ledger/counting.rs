//! Works out a signature's totals afresh, from the sightings that are kept.

use std::collections::BTreeMap;

use super::{Ledger, Result};
use crate::model::{Mask, Sighting, Signature, SignatureTotals};
use crate::store::kv::Scan;

const PAGE: usize = 1000;

impl Ledger {
    pub(super) async fn count_again(&self, signature: &mut Signature) -> Result {
        (signature.totals, _) = self.count_kept(signature).await?;
        if signature.totals.sightings == 0 {
            // A trunk's last sighting outlasts the others, and shows that CI has met the crash.
            if let Some((_, last)) = self.latest_sightings(signature).await?.first() {
                signature.totals.count(last);
            }
        }
        Ok(())
    }

    /// Format 1 has no costs, and counted a job run once for each fingerprint that it showed.
    pub(super) async fn upgrade_totals(&self, signature: &mut Signature) -> Result {
        let (totals, repeats) = self.count_kept(signature).await?;
        (signature.totals.first_seen, signature.totals.costs) = (totals.first_seen, totals.costs);
        if repeats > 0 {
            // The old count also holds the sightings that have been pruned.
            let corrected = signature.totals.sightings.saturating_sub(repeats);
            signature.totals.sightings = corrected.max(totals.sightings);
            signature.totals.days = totals.days;
        }
        Ok(())
    }

    /// The totals, and how many sightings were further ones of a job run.
    async fn count_kept(&self, signature: &Signature) -> Result<(SignatureTotals, u64)> {
        let (mut totals, mut masks) = (SignatureTotals::default(), BTreeMap::new());
        let mut repeats = 0;
        for &id in &signature.fingerprints {
            let mut page = self.scan::<Sighting>((id,), Scan::first(PAGE)).await?;
            while let Some((last, _)) = page.last() {
                let next = Scan::first(PAGE).after(&self.key(last.clone()));
                for ((_, began, job_run), sighting) in page {
                    let key = (began, job_run);
                    if let Some(mask) = masks.get_mut(&key) {
                        let both = Mask::of_both(*mask, sighting.mask);
                        totals.costs.correct(&sighting, *mask, both);
                        (*mask, repeats) = (both, repeats + 1);
                    } else {
                        totals.count(&sighting);
                        masks.insert(key, sighting.mask);
                    }
                }
                page = self.scan::<Sighting>((id,), next).await?;
            }
        }
        Ok((totals, repeats))
    }
}
