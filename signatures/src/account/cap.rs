//! Bounds the number of a log's crashes, so that no flood of one kind hides another.

use std::collections::BTreeMap;

use super::RawReport;
use crate::{Kind, limits::MAX_CRASHES};

/// Drops the last reports of the most numerous kinds until [`MAX_CRASHES`] are left.
/// Returns whether any was dropped.
pub fn share_among_kinds(reports: &mut Vec<RawReport>) -> bool {
    let mut counts: BTreeMap<Kind, usize> = BTreeMap::new();
    let rank = |(index, report): (usize, &RawReport)| {
        let count = counts.entry(report.finding.crash.kind).or_default();
        *count += 1;
        (*count, index)
    };
    let ranks: Vec<(usize, usize)> = reports.iter().enumerate().map(rank).collect();
    let mut sorted = ranks.clone();
    sorted.sort_unstable();
    let Some(first_dropped) = sorted.get(MAX_CRASHES) else {
        return false;
    };
    let mut ranks = ranks.iter();
    reports.retain(|_| ranks.next() < Some(first_dropped));
    true
}
