//! Cleans the text from logs that an earlier release stored, a page at a time.

use alibi_signatures::Rules;

use super::reports::Report;
use super::signatures::FirstCrash;
use super::table::After;
use super::{Ledger, Result};
use crate::model::{DryRunWrite, Half, PastePlace, PastedHalf, TrunkCrash};
use crate::rules;

const PAGE: usize = 200;
const WITHDRAWN: &str = "This text quoted a log by an earlier release's rules, and was removed.";

/// The table that is being cleaned, and the last key that is done in it.
enum CleaningStep {
    FirstCrashes(After<FirstCrash>),
    Reports(After<Report>),
    TrunkCrashes(After<TrunkCrash>),
    Pastes(After<PastePlace>),
    Halves(After<PastedHalf>),
    DryRunWrites(After<DryRunWrite>),
}

/// How far a cleaning has come.
pub struct Cleaning(CleaningStep);

impl Cleaning {
    pub fn start() -> Self {
        Self(CleaningStep::FirstCrashes(None))
    }
}

impl Ledger {
    /// Cleans one page. Returns what is left to do, or nothing at the end.
    pub async fn clean(&mut self, from: Cleaning, rules: &Rules) -> Result<Option<Cleaning>> {
        use CleaningStep::*;
        let next = match from.0 {
            FirstCrashes(after) => {
                let (rows, more) = self.page_after::<FirstCrash>(after, PAGE).await?;
                for (key, mut first) in rows {
                    first.finding.clean(rules);
                    self.put(key, &first);
                    self.renew_fingerprint(key.0, rules).await?;
                }
                more.map_or(Reports(None), |key| FirstCrashes(Some(key)))
            }
            Reports(after) => {
                let (rows, more) = self.page_after::<Report>(after, PAGE).await?;
                for (key, mut report) in rows {
                    report.finding.clean(rules);
                    self.put(key, &report);
                }
                more.map_or(TrunkCrashes(None), |key| Reports(Some(key)))
            }
            // A fingerprint may hold its crash's message.
            TrunkCrashes(after) => {
                let (rows, more) = self.page_after::<TrunkCrash>(after, PAGE).await?;
                for (key, mut crash) in rows {
                    let Some(stored) = self.fingerprint(key.1).await? else {
                        self.delete::<TrunkCrash>(key);
                        continue;
                    };
                    crash.fingerprint = stored.fingerprint;
                    self.put(key, &crash);
                }
                more.map_or(Pastes(None), |key| TrunkCrashes(Some(key)))
            }
            Pastes(after) => {
                let (rows, more) = self.page_after::<PastePlace>(after, PAGE).await?;
                for (key, mut place) in rows {
                    if let Some(crash) = &mut place.crash {
                        crash.clean(rules);
                        self.put(key, &place);
                    }
                }
                more.map_or(Halves(None), |key| Pastes(Some(key)))
            }
            Halves(after) => {
                let (rows, more) = self.page_after::<PastedHalf>(after, PAGE).await?;
                for ((issue, text), pasted) in rows {
                    let (Half::Message(lines) | Half::Stack(lines)) = &pasted.half;
                    let half = rules::half_in(lines, rules);
                    let cleaned = half.map(|half| PastedHalf { half, ..pasted });
                    self.set_half(issue, text, cleaned.as_ref());
                }
                more.map_or(DryRunWrites(None), |key| Halves(Some(key)))
            }
            // These are finished texts. All that they quote is in code spans or fences.
            DryRunWrites(after) => {
                let (rows, more) = self.page_after::<DryRunWrite>(after, PAGE).await?;
                for (key, write) in rows.into_iter().filter(|(_, it)| it.text.contains('`')) {
                    let text = WITHDRAWN.to_owned();
                    self.put(key, &DryRunWrite { text, ..write });
                }
                return Ok(more.map(|key| Cleaning(DryRunWrites(Some(key)))));
            }
        };
        Ok(Some(Cleaning(next)))
    }
}

#[cfg(test)]
mod tests {
    use alibi_signatures::{Crash, Finding, FingerprintId, Kind};

    use super::*;
    use crate::model::RepoId;
    use crate::store::kv::Store;

    #[tokio::test]
    async fn a_step_cleans_one_page_and_the_steps_reach_every_row() {
        let mut ledger = Ledger::new(Store::temporary().txn(), RepoId(7));
        let crash = Crash::new(
            Kind::InvalidFree,
            "free(): invalid pointer Tr0ub4dor".into(),
        );
        let first = FirstCrash::of(&Finding::from(crash));
        (0..=PAGE as u64).for_each(|id| ledger.put((FingerprintId(id),), &first));
        let unclean = async |ledger: &Ledger| {
            let all = ledger.all::<FirstCrash>(()).await.unwrap().into_iter();
            all.filter(|it| it.finding == first.finding).count()
        };

        let rules = Rules::default();
        let mut left = ledger.clean(Cleaning::start(), &rules).await.unwrap();
        assert_eq!(unclean(&ledger).await, 1);
        while let Some(next) = left {
            left = ledger.clean(next, &rules).await.unwrap();
        }
        assert_eq!(unclean(&ledger).await, 0);
    }
}
