//! Makes one account of a log out of all the reports that were read in it.
//!
//! Once the log has ended, core files are given to their crashes, repeats are folded, and tests that
//! die alike become one report.

mod cap;
mod cores;
mod crowds;
mod join;
mod repeats;
mod spot;

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

pub use self::join::{Attachments, OutputOf};
use self::repeats::Entry;
use crate::{CrashedProcess, Finding, Findings, Limit, Rules, limits::MAX_CRASHES, redact};

/// So many reports wait for the end of the log. Then they are folded early, to bound the memory.
const MAX_WAITING: usize = 2 * MAX_CRASHES;

/// One report as it was read, with its place in the log.
#[derive(Clone, Debug)]
pub struct RawReport {
    pub finding: Finding,
    /// How many CI steps began before it.
    pub step: u32,
    /// The id that its lines carry, as in `==812==`.
    pub process: Option<u32>,
    /// The program that the shell had just been traced to start, as in `+ ./cart_test`.
    pub traced_program: Option<String>,
    /// It is a core file's stack, and no runner said whose.
    pub is_core: bool,
}

/// The reports of a log so far.
#[derive(Clone, Debug)]
pub struct Account {
    rules: Rules,
    /// In the order in which they ended.
    pub reports: Vec<RawReport>,
    /// The first line of each waiting report, by its hash. An exact repeat costs no more than that.
    lines: FxHashMap<u64, u64>,
    crashed_processes: Vec<CrashedProcess>,
    is_cut: bool,
}

impl Account {
    pub fn new(rules: &Rules) -> Self {
        Self {
            rules: rules.clone(),
            reports: Vec::new(),
            lines: FxHashMap::default(),
            crashed_processes: Vec::new(),
            is_cut: false,
        }
    }

    pub fn add(&mut self, report: RawReport) {
        if self.crashed_processes.len() < MAX_CRASHES {
            self.crashed_processes.extend(report.crashed_process());
        }
        let crash = &report.finding.crash;
        let first_line = *self.lines.entry(report.hash()).or_insert(crash.line);
        let is_first = |it: &&mut RawReport| {
            it.finding.crash.line == first_line && it.finding.crash.frames == crash.frames
        };
        let is_repeat = first_line != crash.line && !report.is_core;
        match is_repeat
            .then(|| self.reports.iter_mut().find(is_first))
            .flatten()
        {
            Some(first) => first.finding.absorb(report.finding, true),
            None => self.reports.push(report),
        }
        if self.reports.len() >= MAX_WAITING || self.lines.len() > 2 * MAX_WAITING {
            self.fold();
        }
    }

    /// Folds the repeats. `failed_tests` are those in which no report was read.
    pub fn close(mut self, failed_tests: Vec<String>, mut limits_hit: Vec<Limit>) -> Findings {
        self.fold();
        let mut crashes: Vec<Finding> = self.reports.into_iter().map(|it| it.finding).collect();
        crashes.iter_mut().for_each(Finding::redact);
        limits_hit.extend(self.is_cut.then_some(Limit::Crashes));
        Findings {
            crashed_processes: self.crashed_processes,
            ..Findings::capped(crashes, failed_tests, limits_hit)
        }
    }

    fn fold(&mut self) {
        let entry = |report| Entry::new(report, &self.rules);
        let (cores, mut all): (Vec<_>, Vec<_>) = self.reports.drain(..).partition(|it| it.is_core);
        if !cores.is_empty() {
            // A core fits only one report, so each test's repeats go first.
            let others = repeats::fold(all.into_iter().map(entry), Entry::shares_test);
            all = cores::attach(others.into_iter().map(|it| it.report).collect(), cores);
        }
        all.sort_by_key(|it| it.finding.crash.line);
        let all = crowds::fold(repeats::fold(all.into_iter().map(entry), |_, _| true));
        self.reports = all.into_iter().map(|it| it.report).collect();
        self.reports.sort_by_key(|it| it.finding.crash.line);
        self.is_cut |= cap::share_among_kinds(&mut self.reports);
        self.lines.clear();
    }
}

impl RawReport {
    fn crashed_process(&self) -> Option<CrashedProcess> {
        let Finding { crash, .. } = &self.finding;
        let is_minor = self.finding.is_on_purpose() || self.finding.passed_on_retry;
        let case = crash
            .test
            .as_deref()
            .filter(|_| self.finding.test_source.is_case());
        Some(CrashedProcess {
            id: self
                .process
                .filter(|_| !is_minor && !crash.is_survivable())?,
            case: case.map(|it| redact(it).into_owned()),
        })
    }

    /// The same for two reports that differ only in addresses and sizes.
    fn hash(&self) -> u64 {
        let crash = &self.finding.crash;
        let words = crash.frames.is_empty().then_some(&crash.message);
        let (stacks, check) = (
            (&crash.frames, &crash.other_stacks),
            (&crash.subject, &crash.place),
        );
        let run = (self.step, &crash.test, &crash.program, &self.traced_program);
        FxBuildHasher.hash_one((crash.kind, words, stacks, check, run))
    }
}

#[cfg(test)]
mod tests;
