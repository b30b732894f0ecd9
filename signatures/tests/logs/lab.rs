//! The figures on `lab.tar.gz`, whose labels are true by construction.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    io::Read,
};

use alibi_signatures::{Catalog, Crash, Evidence, Fingerprint, Kind, SignatureId};
use flate2::read::GzDecoder;
use serde::Deserialize;

use crate::{assert_no_faults, fingerprint, scan};

#[derive(Deserialize)]
struct LabelledLog {
    file: String,
    crashes: Vec<Label>,
}

/// `kinds` and `culprit` list every acceptable answer.
#[derive(Deserialize)]
struct Label {
    bug: String,
    kinds: Vec<Kind>,
    culprit: Vec<String>,
    test: Option<String>,
}

impl Label {
    fn agrees_on_kind(&self, print: &Fingerprint) -> bool {
        self.kinds.contains(&print.kind())
    }

    fn agrees_on_culprit(&self, print: &Fingerprint) -> bool {
        self.culprit
            .iter()
            .any(|name| is_same_name(name, print.culprit()))
    }

    fn agrees_on_test(&self, print: &Fingerprint) -> bool {
        self.test
            .iter()
            .any(|name| is_same_name(name, print.test()))
    }

    fn take_closest(&self, crashes: &mut Vec<Crash>) -> Option<Crash> {
        let closest = (0..crashes.len()).max_by_key(|&index| {
            let print = &fingerprint(&crashes[index]);
            (
                self.agrees_on_culprit(print),
                self.agrees_on_test(print),
                self.agrees_on_kind(print),
            )
        });
        Some(crashes.remove(closest?))
    }
}

struct Sighting {
    file: String,
    label: Label,
    crash: Crash,
}

/// Tools differ in how much of a name's scope they print.
fn is_same_name(wanted: &str, found: Option<&str>) -> bool {
    let extends = |long: &str, short| {
        long.strip_suffix(short)
            .is_some_and(|scope| scope.ends_with([':', '.', '/']))
    };
    found.is_some_and(|found| found == wanted || extends(found, wanted) || extends(wanted, found))
}

#[derive(Debug, Default)]
struct Rate {
    right: usize,
    total: usize,
}

impl Rate {
    fn count(&mut self, is_right: bool) {
        self.right += usize::from(is_right);
        self.total += 1;
    }

    fn reaches(&self, percent: usize) -> bool {
        self.total > 0 && self.right * 100 >= self.total * percent
    }
}

#[derive(Default)]
struct Score {
    catalog: Catalog,
    bugs_seen: HashSet<String>,
    bug_of: HashMap<SignatureId, String>,
    recognised: Rate,
    kind: Rate,
    culprit: Rate,
    test: Rate,
    faults: Vec<String>,
}

impl Score {
    fn of(sightings: &[Sighting]) -> Self {
        let mut score = Self::default();
        for sighting in sightings {
            score.add(sighting);
        }
        score
    }

    fn add(&mut self, Sighting { file, label, crash }: &Sighting) {
        let print = fingerprint(crash);
        self.kind.count(label.agrees_on_kind(&print));
        if !label.culprit.is_empty() {
            self.culprit.count(label.agrees_on_culprit(&print));
        }
        if label.test.is_some() {
            self.test.count(label.agrees_on_test(&print));
        }

        let mut earlier = None;
        if print.evidence() != Evidence::Message {
            let signature = self.catalog.file(print).signature;
            earlier = self.bug_of.insert(signature, label.bug.clone());
        }
        if !self.bugs_seen.insert(label.bug.clone()) {
            self.recognised.count(earlier.as_ref() == Some(&label.bug));
        }
        if let Some(other) = earlier.filter(|bug| *bug != label.bug) {
            self.faults
                .push(format!("{file}: {} was filed under {other}", label.bug));
        }
    }
}

fn unpack() -> std::io::Result<HashMap<String, Vec<u8>>> {
    let mut archive = tar::Archive::new(GzDecoder::new(&include_bytes!("../lab.tar.gz")[..]));
    let mut files = HashMap::new();
    for entry in archive.entries()? {
        let (mut entry, mut bytes) = (entry?, Vec::new());
        entry.read_to_end(&mut bytes)?;
        files.insert(entry.path()?.display().to_string(), bytes);
    }
    Ok(files)
}

/// The logs, in order of name.
pub fn logs() -> impl Iterator<Item = Vec<u8>> {
    let files = BTreeMap::from_iter(unpack().expect("the archive is whole"));
    (files.into_iter()).filter_map(|(name, bytes)| name.ends_with(".log").then_some(bytes))
}

/// Pairs each label with its crash. Fails if one is missed, or a log gives more.
fn sightings() -> Vec<Sighting> {
    let files = unpack().expect("the archive is whole");
    let (mut sightings, mut faults) = (Vec::new(), Vec::new());
    for log in serde_json::Deserializer::from_slice(&files["labels.jsonl"]).into_iter() {
        let log: LabelledLog = log.expect("the labels are JSON");
        let mut crashes = scan(&files[&log.file]).crashes;
        for label in log.crashes {
            let file = log.file.clone();
            match label.take_closest(&mut crashes) {
                Some(crash) => sightings.push(Sighting { file, label, crash }),
                None => faults.push(format!("{file}: missed {}", label.bug)),
            }
        }
        let extras = crashes.iter().map(|crash| fingerprint(crash).title());
        faults.extend(extras.map(|title| format!("{}: extra {title}", log.file)));
    }
    assert_no_faults(&faults);
    sightings
}

/// Turns the project's names, and the conditions that it checks, into words that no list has.
fn scramble(crash: &mut Crash) {
    let shift = |letter: char| match letter {
        'a'..='y' | 'A'..='Y' => char::from(letter as u8 + 1),
        _ => letter,
    };
    let others = (crash.other_stacks.iter_mut()).flat_map(|stack| &mut stack.frames);
    let frames = (crash.frames.iter_mut().chain(others)).chain(&mut crash.place);
    let functions = frames.filter_map(|frame| frame.function.as_mut());
    let own = functions.filter(|name| name.starts_with("quarry::") || name.starts_with("qobj_"));
    let is_check = crash.kind == Kind::Assertion;
    for text in own.chain(crash.subject.as_mut().filter(|_| is_check)) {
        *text = text.chars().map(shift).collect();
    }
}

fn assert_no_merges_when_shuffled(sightings: &mut [Sighting]) {
    for seed in 0..5 {
        fastrand::Rng::with_seed(seed).shuffle(sightings);
        assert_no_faults(&Score::of(sightings).faults);
    }
}

#[test]
fn no_two_bugs_merge_in_any_order_even_if_no_name_is_known() {
    let mut sightings = sightings();
    assert_no_merges_when_shuffled(&mut sightings);
    for sighting in &mut sightings {
        scramble(&mut sighting.crash);
    }
    assert_no_merges_when_shuffled(&mut sightings);
}

#[test]
fn every_crash_is_found_once_and_no_two_bugs_merge() {
    let score = Score::of(&sightings());
    assert_no_faults(&score.faults);
    for (name, rate, least_percent) in [
        ("recognised", score.recognised, 95),
        ("kind", score.kind, 98),
        ("culprit", score.culprit, 95),
        ("test", score.test, 95),
    ] {
        println!("{name} {}/{}", rate.right, rate.total);
        assert!(
            rate.reaches(least_percent),
            "{name} is under {least_percent}%"
        );
    }
}
