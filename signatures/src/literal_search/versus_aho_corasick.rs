//! Checks the search against `aho-corasick`, and times both on the built-in literals.
//!
//! ```text
//! cargo test --release -p alibi-signatures --lib versus_aho_corasick -- --nocapture
//! ```
//!
//! `SEARCH_LOG=/path/to/ci.log` searches that file in place of a made-up log.

#[allow(dead_code)]
#[path = "../../benches/scan/logs.rs"]
mod logs;

use std::{hint::black_box, time::Instant};

use aho_corasick::{AhoCorasick, AhoCorasickKind, packed};

use super::{LiteralSearch, STRIDE};
use crate::formats::{self, Urgency};

/// The fastest round counts, since other work on the machine only ever adds time.
const ROUNDS: usize = if cfg!(debug_assertions) { 1 } else { 100 };
/// The most literals that one SIMD searcher takes.
const TEDDY_LITERALS: usize = 64;

#[test]
fn both_find_the_same_literals() {
    let log = log();
    let literals = formats::literals(Urgency::Now);
    println!("{} literals, {} bytes", literals.len(), log.len());

    let ours = LiteralSearch::new(literals.iter().copied());
    let dfa = AhoCorasick::builder()
        .kind(Some(AhoCorasickKind::DFA))
        .build(&literals)
        .unwrap();
    let search = || {
        let mut hits = Vec::new();
        ours.search(&log, 0..log.len(), |hit| {
            hits.push((hit.start, hit.literal));
            false
        });
        hits
    };
    let mut hits = search();
    let mut expected: Vec<_> = (dfa.find_overlapping_iter(&log))
        .map(|hit| (hit.start(), hit.pattern().as_usize()))
        .collect();
    hits.sort_unstable();
    expected.sort_unstable();
    assert!(!hits.is_empty() && hits == expected);

    time("LiteralSearch", &log, || search().len());
    time("DFA", &log, || dfa.find_iter(&log).count());
    for size in [TEDDY_LITERALS, TEDDY_LITERALS / 2] {
        // Not every processor has the instructions.
        let teddies: Option<Vec<_>> = literals.chunks(size).map(packed::Searcher::new).collect();
        let Some(teddies) = teddies else { continue };
        time(&format!("Teddy, {size} literals a pass"), &log, || {
            let count = |teddy: &packed::Searcher| teddy.find_iter(&log).count();
            teddies.iter().map(count).sum()
        });
    }
}

fn log() -> Vec<u8> {
    let mut log = Vec::new();
    match std::env::var_os("SEARCH_LOG") {
        Some(path) => log = std::fs::read(path).unwrap(),
        None => logs::ci_job(&mut log, 5).unwrap(),
    }
    log.resize((log.len() + STRIDE).next_multiple_of(STRIDE), b'\n');
    log
}

fn time(name: &str, log: &[u8], search: impl Fn() -> usize) {
    let round = |_| {
        let start = Instant::now();
        black_box(search());
        start.elapsed()
    };
    let seconds = (0..ROUNDS).map(round).min().unwrap().as_secs_f64();
    println!("{name:28} {:6.0} MB/s", log.len() as f64 / 1e6 / seconds);
}
