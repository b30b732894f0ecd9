//! Makes one account of a log out of all the reports that were read in it.

mod cores;

use crate::{
    Crash, Finding, Findings, Fingerprint, Kind, Limit, Rules, limits::MAX_CRASHES,
    matching::is_repeat,
};

/// One report as it was read, with its place in the log.
#[derive(Clone, Debug)]
pub struct RawReport {
    pub finding: Finding,
    /// How many CI steps began before it.
    pub step: u32,
    /// The id that its lines carry, as in `==812==`.
    pub process: Option<u32>,
    /// It is a core file's stack, and no runner said whose.
    pub is_core: bool,
}

/// The reports of a log so far.
#[derive(Clone, Debug)]
pub struct Account {
    rules: Rules,
    /// In the order in which they ended.
    pub reports: Vec<RawReport>,
}

impl Account {
    pub fn new(rules: &Rules) -> Self {
        Self {
            rules: rules.clone(),
            reports: Vec::new(),
        }
    }

    pub fn add(&mut self, report: RawReport) {
        if self.reports.len() < 10 * MAX_CRASHES {
            self.reports.push(report);
        }
    }

    /// Folds the repeats. `failed_tests` are those in which no report was read.
    pub fn close(self, failed_tests: Vec<String>, mut limits_hit: Vec<Limit>) -> Findings {
        let (cores, others): (Vec<_>, Vec<_>) = self.reports.into_iter().partition(|it| it.is_core);
        let cores = cores.into_iter().map(|it| it.finding).collect();
        let others = others.into_iter().map(|it| it.finding).collect();
        let mut kept: Vec<(Finding, Fingerprint)> = Vec::new();
        for finding in cores::attach(others, cores) {
            let print = Fingerprint::of(&finding.crash, &self.rules);
            let worth = |it: &Fingerprint| {
                (
                    it.evidence(),
                    it.kind() == Kind::Panic,
                    it.kind() == Kind::Abort,
                    it.culprit().is_none(),
                    it.test().is_none(),
                )
            };
            match kept.iter_mut().find(|(_, it)| is_repeat(it, &print)) {
                Some(it) if worth(&print) < worth(&it.1) => *it = (finding, print),
                Some(_) => {}
                None => kept.push((finding, print)),
            }
        }
        if kept.len() > MAX_CRASHES {
            kept.truncate(MAX_CRASHES);
            limits_hit.push(Limit::Crashes);
        }
        let mut crashes: Vec<Finding> = kept.into_iter().map(|(it, _)| it).collect();
        crashes.sort_by_key(|it| it.crash.line);
        (crashes.iter_mut().map(|it| &mut it.crash)).for_each(Crash::redact);
        Findings {
            crashes,
            failed_tests,
            limits_hit,
        }
    }
}
