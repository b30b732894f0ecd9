//! How often a signature crashes the jobs that it crashes most.

use jiff::Timestamp;

use super::{Ledger, Result, SignatureState};
use crate::model::{Day, Scope, Sightings, Signature};
use crate::rules::{self, RATE_DAYS, Rate};

/// How many sightings are read for a row of a list. A busy signature's rate covers fewer days.
const GLANCE: usize = 100;

impl Ledger {
    /// The rates of up to `most` jobs, those on a trunk first.
    pub async fn rates(
        &self,
        signature: &Signature,
        sightings: &Sightings,
        most: usize,
        now: Timestamp,
    ) -> Result<Vec<Rate>> {
        let mut rates = Vec::new();
        let state = self.state_of(signature, now).await?;
        if state == SignatureState::Fixed {
            // The passes since the fix would make any bug look flaky.
            return Ok(rates);
        }
        let mut busiest = rules::busiest_jobs(signature, sightings);
        if state == SignatureState::Backport {
            let is_unfixed = |it: &String| signature.unfixed_on.contains_key(it);
            busiest.retain(|it| matches!(&it.scope, Scope::Trunk(branch) if is_unfixed(branch)));
        }
        for mut stats in busiest.into_iter().take(most) {
            self.add_passes(&mut stats, RATE_DAYS as usize).await?;
            stats.keep_since_fix(signature);
            rates.extend(stats.rate(now));
        }
        Ok(rates)
    }

    /// The first of the rates, from few sightings. None if those do not even cover today.
    pub async fn main_rate(&self, signature: &Signature, now: Timestamp) -> Result<Option<Rate>> {
        let today = signature.totals.days.get(&Day::of(now));
        if today.is_some_and(|&sightings| sightings as usize >= GLANCE) {
            return Ok(None);
        }
        let sightings = self.newest_sightings(signature, GLANCE).await?;
        Ok(self.rates(signature, &sightings, 1, now).await?.pop())
    }

    pub(super) async fn newest_sightings(
        &self,
        signature: &Signature,
        most: usize,
    ) -> Result<Sightings> {
        let page = self.sighting_page(signature, None, most).await?;
        let list = page.sightings.into_iter().rev().collect();
        Ok(Sightings::new(list, page.next.is_some()))
    }
}
