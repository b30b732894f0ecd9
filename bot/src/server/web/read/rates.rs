//! How often a signature crashes the jobs that it crashes most.

use std::cmp::Reverse;

use super::Reader;
use crate::model::{Day, Scope, Sightings, Signature};
use crate::rules::{JobStats, RATE_DAYS, Rate};
use crate::store::kv::StoreError;
use crate::store::ledger::SignatureState;

/// How many sightings are read for a row of a list. A busy signature's rate covers fewer days.
const GLANCE: usize = 100;

impl Reader {
    /// The rates of up to `most` jobs, those on a trunk first.
    pub async fn rates(
        &self,
        signature: &Signature,
        sightings: &Sightings,
        most: usize,
    ) -> Result<Vec<Rate>, StoreError> {
        let mut rates = Vec::new();
        let state = self.state(signature).await?;
        if state == SignatureState::Fixed {
            // The passes since the fix would make any bug look flaky.
            return Ok(rates);
        }
        let mut busiest = busiest(signature, sightings);
        if state == SignatureState::Backport {
            let is_unfixed = |it: &String| signature.unfixed_on.contains_key(it);
            busiest.retain(|it| matches!(&it.scope, Scope::Trunk(branch) if is_unfixed(branch)));
        }
        for mut stats in busiest.into_iter().take(most) {
            self.ledger
                .add_passes(&mut stats, RATE_DAYS as usize)
                .await?;
            stats.keep_since_fix(signature);
            rates.extend(stats.rate(self.now));
        }
        Ok(rates)
    }

    /// The first of the rates, from few sightings. None if those do not even cover today.
    pub async fn main_rate(&self, signature: &Signature) -> Result<Option<Rate>, StoreError> {
        let today = signature.totals.days.get(&Day::of(self.now));
        if today.is_some_and(|&sightings| sightings as usize >= GLANCE) {
            return Ok(None);
        }
        let page = self.ledger.sighting_page(signature, None, GLANCE).await?;
        let list: Vec<_> = page.sightings.into_iter().rev().collect();
        let sightings = Sightings::new(list, page.next.is_some());
        Ok(self.rates(signature, &sightings, 1).await?.pop())
    }
}

/// The jobs without their passes, which cost more to read than a page can spend on all.
fn busiest(signature: &Signature, sightings: &Sightings) -> Vec<JobStats> {
    let mut all_stats = JobStats::split(sightings);
    // One pull request may have broken its own job. That the others pass doesn't make it flaky.
    all_stats.retain(|stats| stats.scope != Scope::Pulls || signature.totals.pulls.len() > 1);
    all_stats.sort_by_key(|stats| (stats.scope == Scope::Pulls, Reverse(stats.crashes.len())));
    all_stats
}
