//! The week's view, from an index of what crashed or was fixed on each day.

use std::cmp::Reverse;

use alibi_signatures::SignatureId;
use serde::{Deserialize, Serialize};

use super::table::Table;
use super::{Audience, Ledger, Result};
use crate::model::{Day, Signature, WEEK_DAYS};
use crate::rules::{self, JobStats, Trend, Week, WeekRow};
use crate::store::kv::Scan;

/// A view looks at so many signatures, the busiest.
pub const MOST_IN_A_WEEK: usize = 200;
/// With more crashes in two weeks, a doubling is taken at its word.
const MOST_WEIGHED: u32 = 500;

/// Says on which day a signature last crashed, was fixed or returned.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Activity;

impl Table for Activity {
    const NAME: &'static str = "activity";
    /// Whether it is hidden, the day, and its weight.
    type Key = (bool, i64, u64, SignatureId);
}

pub struct WeekView {
    pub rows: Vec<WeekRow>,
    /// Whether there were more signatures than it looked at.
    pub is_cut: bool,
}

impl Ledger {
    pub async fn week(&self, week: Week, audience: Audience) -> Result<WeekView> {
        let mut active = Vec::new();
        for is_hidden in [false, true] {
            for Day(day) in week.days().filter(|_| !is_hidden || audience.sees_hidden()) {
                let rows = self.scan::<Activity>((is_hidden, day), Scan::last(MOST_IN_A_WEEK + 1));
                active.extend((rows.await?.into_iter()).map(|((.., weight, id), _)| (weight, id)));
            }
        }
        active.sort_by_key(|&it| Reverse(it));

        let mut rows = Vec::new();
        for &(_, id) in active.iter().take(MOST_IN_A_WEEK) {
            // It may have been hidden since the index was read.
            if let Some(signature) = self.exact_signature(id).await?
                && audience.sees(&signature)
            {
                rows.extend(self.week_row(signature, week).await?);
            }
        }
        rules::sort_week(&mut rows);
        let is_cut = active.len() > MOST_IN_A_WEEK;
        Ok(WeekView { rows, is_cut })
    }

    /// Adds a row's rate and its latest job.
    pub async fn complete_row(&self, row: &mut WeekRow, week: Week) -> Result {
        row.rate = self.main_rate(&row.signature, week.now).await?;
        let mut latest = self.newest_sightings(&row.signature, 1).await?.list;
        row.latest_job = latest.pop().and_then(|it| it.url);
        Ok(())
    }

    async fn week_row(&self, signature: Signature, week: Week) -> Result<Option<WeekRow>> {
        let issue = self.issue_of(&signature).await?;
        let Some(mut row) = WeekRow::of(signature, issue.as_ref(), week) else {
            return Ok(None);
        };
        let crashes = row.figures.crashes + row.figures.crashes_before;
        if row.trend == Trend::Worsening && crashes <= MOST_WEIGHED {
            let sightings = self.newest_sightings(&row.signature, crashes as usize);
            let mut all_stats = JobStats::split(&sightings.await?);
            for stats in &mut all_stats {
                self.add_passes(stats, 2 * WEEK_DAYS as usize + 1).await?;
            }
            row.weigh_runs(&all_stats, week);
        }
        Ok(Some(row))
    }

    /// Moves a signature's row in the index.
    pub(super) fn update_activity(&mut self, old: Option<&Signature>, new: Option<&Signature>) {
        if let Some(key) = old.and_then(activity_key) {
            self.delete::<Activity>(key);
        }
        if let Some(key) = new.and_then(activity_key) {
            self.put(key, &Activity);
        }
    }
}

fn activity_key(signature: &Signature) -> Option<<Activity as Table>::Key> {
    let last_seen = signature.totals.last_seen?;
    let changes = [
        signature.of_issue.completed_at,
        signature.recovery.as_ref().map(|it| it.at),
        signature.returned_at,
    ];
    let last = changes.into_iter().flatten().fold(last_seen, Ord::max);
    let crashes = rules::WeekFigures::of(signature, Week::until(last_seen)).crashes;
    let weight = u64::from(rules::is_widespread(signature)) << 32 | u64::from(crashes);
    Some((signature.is_hidden(), Day::of(last).0, weight, signature.id))
}
