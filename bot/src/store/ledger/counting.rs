//! Works out a signature's totals afresh, from the sightings that are kept.

use std::collections::BTreeSet;

use super::{Ledger, Result};
use crate::model::{Sighting, Signature, SignatureTotals};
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
        let (totals, has_repeats) = self.count_kept(signature).await?;
        (signature.totals.first_seen, signature.totals.costs) = (totals.first_seen, totals.costs);
        if has_repeats {
            signature.totals.sightings = totals.sightings;
            signature.totals.days = totals.days;
        }
        Ok(())
    }

    /// The totals, and whether any job run showed several of the fingerprints.
    async fn count_kept(&self, signature: &Signature) -> Result<(SignatureTotals, bool)> {
        let (mut totals, mut counted) = (SignatureTotals::default(), BTreeSet::new());
        let mut has_repeats = false;
        for &id in &signature.fingerprints {
            let mut page = self.scan::<Sighting>((id,), Scan::first(PAGE)).await?;
            while let Some((last, _)) = page.last() {
                let next = Scan::first(PAGE).after(&self.key(last.clone()));
                for ((_, began, job_run), sighting) in page {
                    match counted.insert((began, job_run)) {
                        true => totals.count(&sighting),
                        false => has_repeats = true,
                    }
                }
                page = self.scan::<Sighting>((id,), next).await?;
            }
        }
        Ok((totals, has_repeats))
    }
}
