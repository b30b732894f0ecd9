//! Which crashes are one bug.

mod agreement;
mod checkers;
mod helpers;
mod stackless;
mod stacks;

use super::{Catalog, Filed};
use crate::{Crash, Fingerprint, Rules};

fn file_all(crashes: &[Crash]) -> Vec<Filed> {
    let mut catalog = Catalog::default();
    let file = |crash| catalog.file(Fingerprint::of(crash, &Rules::default()));
    crashes.iter().map(file).collect()
}

/// A letter for each crash, the same for those of one signature.
fn groups(crashes: &[Crash]) -> String {
    let mut signatures = Vec::new();
    let letter = |filed: Filed| {
        if !signatures.contains(&filed.signature) {
            signatures.push(filed.signature);
        }
        let index = signatures
            .iter()
            .position(|&known| known == filed.signature);
        char::from(b'a' + index.unwrap() as u8)
    };
    file_all(crashes).into_iter().map(letter).collect()
}
