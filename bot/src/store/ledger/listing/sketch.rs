//! A few bytes that rule out most searches without a signature's text being read: a Bloom filter
//! over the starts of its words.

use std::collections::BTreeSet;

use super::words::{Query, SearchText};

/// The lengths of the starts that are noted. A search for fewer letters is never ruled out.
const STARTS: [usize; 3] = [3, 6, 10];
/// With 6 bits for each start, about 1 in 18 of the starts that it lacks seems to be there.
const PROBES: u64 = 4;
const BITS_A_CHARACTER: usize = 6;
const MOST_CHARACTERS: usize = 256;
/// The character that has no bit set.
const EMPTY: u8 = b'0';

/// Cards store it, so any change to it needs them made again.
pub(super) fn sketch(text: &SearchText) -> String {
    let hashes: BTreeSet<_> = text.words().into_iter().flat_map(hashes).collect();
    let mut characters = vec![0; hashes.len().clamp(1, MOST_CHARACTERS)];
    for hash in hashes {
        for (index, bit) in bits(hash, characters.len()) {
            characters[index] |= bit;
        }
    }
    (characters.into_iter().map(|it| char::from(EMPTY + it))).collect()
}

/// Makes the test of whether a text with some sketch may match the query.
pub(super) fn may_match(query: &Query) -> impl Fn(&str) -> bool + use<> {
    let words: Vec<Vec<Vec<u64>>> = (query.words())
        .map(|word| word.0.iter().map(|it| hashes(&it.text).collect()).collect())
        .collect();
    move |sketch| {
        let sketch = sketch.as_bytes();
        let is_set = |(index, bit): (usize, u8)| sketch[index].wrapping_sub(EMPTY) & bit != 0;
        let has = |hashes: &Vec<u64>| hashes.iter().all(|&it| bits(it, sketch.len()).all(is_set));
        sketch.is_empty() || words.iter().all(|patterns| patterns.iter().any(has))
    }
}

/// FNV-1a of each start of the word.
fn hashes(word: &str) -> impl Iterator<Item = u64> {
    let starts = (STARTS.into_iter()).filter_map(|length| word.as_bytes().get(..length));
    starts.map(|start| {
        let step = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        start.iter().fold(0xcbf2_9ce4_8422_2325, step)
    })
}

/// Each as its character's index and its mask there.
fn bits(hash: u64, characters: usize) -> impl Iterator<Item = (usize, u8)> {
    let mixed = (hash ^ (hash >> 32)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (0..PROBES).map(move |probe| {
        let bit = usize::from((mixed >> (16 * probe)) as u16) % (characters * BITS_A_CHARACTER);
        (bit / BITS_A_CHARACTER, 1 << (bit % BITS_A_CHARACTER))
    })
}
