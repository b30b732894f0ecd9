//! Finds hundreds of literals at once while looking at one position in four.
//!
//! Wherever seven bytes lie, exactly one of their four 4-byte pieces starts at a multiple of four.
//! So each literal is filed under four pieces, and a search hashes only the aligned words of the
//! text. Unlike the SIMD searchers of `aho-corasick`, which stop at about a hundred literals, this
//! costs the same however many formats there are. `docs/performance.md` compares the two.

#[cfg(test)]
mod versus_aho_corasick;

use std::{collections::BTreeSet, ops::Range, sync::LazyLock};

/// Searches start at multiples of this.
pub const STRIDE: usize = 4;
/// Seven bytes, of which the first and the last may be left open.
pub const MIN_LITERAL_BYTES: usize = 5;

/// So many that few pieces share one, and yet the filter fits the nearest cache.
const SLOTS: usize = 1 << 13;
/// The hash is blind to these bits of a word's ends, so a byte left open takes 32 hashes, not 256.
const BLIND_BITS: u32 = 0xE000_00E0;
const OPEN_BYTES: Range<u8> = 0..32;
/// So many bytes before a word, and as many after it, settle most false hits in one comparison.
const MARGIN: usize = 2;
/// The words of one mask, and the masks of one block.
const BATCH: usize = 64;
/// What fills a CI log. A literal is filed under pieces that are not in here, if it has any.
const COMMON: &str = concat!(
    "error: Error: ERROR: warning: note: failed Failed failure passed Passed test tests Test Tests TEST ",
    "Running running Building Linking Compiling object target the and for with from into to of in at on ",
    "file line code status exit result return value size type block blocks free memory address ",
    "exception exceptions function connection assert Assert abort Abort Aborts signal check Check ",
    "/home/runner/work/ /usr/lib/ include source build src -fsanitize=address sanitize thread Thread ",
    "string stream stack start Start stdout stderr read write called after before (0 ms) 0x0000 ",
    "         ======== -------- ........ ******** ations ating ated tion. at 0x7f alloc integer ",
    "a.cc: a.cpp: a.py: Handle handle table Code error: c",
);

type Word = [u8; STRIDE];

#[derive(Clone, Debug)]
pub struct LiteralSearch {
    literals: Vec<Box<[u8]>>,
    /// For each [`slot`], the bits that the hash of none of its pieces has.
    filter: Box<[u32; SLOTS]>,
    /// In the order of their slots.
    pieces: Vec<Piece>,
    /// Where each slot's pieces start, and where the last one's end.
    starts: Vec<u32>,
}

#[derive(Clone, Copy, Debug)]
struct Piece {
    /// The word with two bytes on either side, and which bits of those the literal knows.
    surroundings: u64,
    known: u64,
    literal: u16,
    /// Where the word starts in the literal: -1 if its first byte lies before it.
    offset: i16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hit {
    /// The literal's index in the list that the searcher was made from.
    pub literal: usize,
    pub start: usize,
}

impl LiteralSearch {
    pub fn new<'a>(literals: impl IntoIterator<Item = &'a str>) -> Self {
        let literals = literals.into_iter().map(|it| it.as_bytes().into());
        let literals: Vec<Box<[u8]>> = literals.collect();
        let mut hashed: Vec<(u32, Piece)> = (literals.iter().zip(0..))
            .flat_map(|(literal, index)| pieces_of(literal, index))
            .collect();
        hashed.sort_by_key(|&(hash, _)| slot(hash));
        let mut filter = Box::new([u32::MAX; SLOTS]);
        for &(hash, _) in &hashed {
            filter[slot(hash)] &= !hash;
        }
        hashed.dedup_by_key(|&mut (hash, it)| (slot(hash), it.literal, it.offset));
        let start = |of| hashed.partition_point(|&(hash, _)| slot(hash) < of) as u32;
        Self {
            literals,
            filter,
            starts: (0..=SLOTS).map(start).collect(),
            pieces: hashed.into_iter().map(|(_, piece)| piece).collect(),
        }
    }

    /// Every occurrence of a literal in a short text.
    pub fn hits<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = Hit> + 'a {
        let mut hits = Vec::new();
        let (words, rest) = text.as_chunks::<STRIDE>();
        for (batch, words) in words.chunks(BATCH).enumerate() {
            for word in set_bits(self.mask(words)) {
                let probe = (batch * BATCH + word) * STRIDE;
                self.hits_at(text, probe).for_each(|hit| hits.push(hit));
            }
        }
        let last = std::array::from_fn(|index| *rest.get(index).unwrap_or(&b' '));
        if self.mask(&[last]) != 0 {
            hits.extend(self.hits_at(text, words.len() * STRIDE));
        }
        hits.into_iter()
    }

    /// The first position in `probes` that has a hit for which `accepts` holds.
    /// Both ends of the range are multiples of [`STRIDE`].
    pub fn search(
        &self,
        text: &[u8],
        probes: Range<usize>,
        mut accepts: impl FnMut(Hit) -> bool,
    ) -> Option<usize> {
        let (words, _) = text.get(probes.clone())?.as_chunks::<STRIDE>();
        for (block, words) in words.chunks(BATCH * BATCH).enumerate() {
            // All masks come first, so that no branch waits for one.
            for (batch, mask) in self.masks(words).into_iter().enumerate() {
                for word in set_bits(mask) {
                    let probe = probes.start + ((block * BATCH + batch) * BATCH + word) * STRIDE;
                    if self.hits_at(text, probe).any(&mut accepts) {
                        return Some(probe);
                    }
                }
            }
        }
        None
    }

    /// One bit for each word that may be a piece of a literal.
    #[inline]
    fn mask(&self, words: &[Word]) -> u64 {
        let may_hit = |&word: &Word| {
            let hash = hash(word);
            u64::from(hash & self.filter[slot(hash)] == 0)
        };
        (words.iter().rev()).fold(0, |mask, word| 2 * mask + may_hit(word))
    }

    fn masks(&self, words: &[Word]) -> [u64; BATCH] {
        let (batches, rest) = words.as_chunks::<BATCH>();
        let mut masks = [0; BATCH];
        for (mask, batch) in masks.iter_mut().zip(batches) {
            *mask = self.mask(batch);
        }
        if let Some(mask) = masks.get_mut(batches.len()) {
            *mask = self.mask(rest);
        }
        masks
    }

    /// The literals that are filed under the word at `probe`, and really stand there.
    #[inline]
    fn hits_at<'a>(&'a self, text: &'a [u8], probe: usize) -> impl Iterator<Item = Hit> + 'a {
        let around = surroundings(text, probe);
        let slot = slot(hash(((around >> (8 * MARGIN)) as u32).to_le_bytes()));
        self.pieces[self.starts[slot] as usize..self.starts[slot + 1] as usize]
            .iter()
            .filter(move |piece| around & piece.known == piece.surroundings)
            .filter_map(move |piece| {
                let start = probe.checked_add_signed(-isize::from(piece.offset))?;
                let literal = usize::from(piece.literal);
                let (rest, wanted) = (text.get(start..)?, &self.literals[literal]);
                // A cleaned line has lost its last blanks.
                let stands_there = rest.starts_with(wanted) || rest == wanted.trim_ascii_end();
                stands_there.then_some(Hit { literal, start })
            })
    }
}

/// The four pieces that a literal is filed under, each with every hash that it can have.
fn pieces_of(literal: &[u8], index: u16) -> impl Iterator<Item = (u32, Piece)> {
    assert!(
        literal.len() >= MIN_LITERAL_BYTES,
        "{} is too short",
        literal.escape_ascii()
    );
    let first = rarest_span(literal);
    (first..first + STRIDE as i16).flat_map(move |offset| {
        let around: [Option<&u8>; 8] = std::array::from_fn(|index| {
            literal.get(index.checked_add_signed(isize::from(offset) - MARGIN as isize)?)
        });
        let piece = Piece {
            surroundings: u64::from_le_bytes(around.map(|byte| *byte.unwrap_or(&0))),
            known: u64::from_le_bytes(around.map(|byte| byte.map_or(0, |_| u8::MAX))),
            literal: index,
            offset,
        };
        let word: [Option<&u8>; STRIDE] = std::array::from_fn(|index| around[MARGIN + index]);
        let fillers = if word.contains(&None) {
            OPEN_BYTES
        } else {
            0..1
        };
        fillers.map(move |filler| (hash(word.map(|byte| *byte.unwrap_or(&filler))), piece))
    })
}

fn set_bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (mask != 0).then_some(mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        bit
    })
}

fn hash(word: Word) -> u32 {
    (u32::from_le_bytes(word) | BLIND_BITS).wrapping_mul(0x9E37_79B1)
}

fn slot(hash: u32) -> usize {
    (hash >> (u32::BITS - SLOTS.ilog2())) as usize
}

/// The eight bytes round the word at `probe`.
fn surroundings(text: &[u8], probe: usize) -> u64 {
    let (start, mut bytes) = (probe.saturating_sub(MARGIN), [b' '; 8]);
    let rest = text.get(start..).unwrap_or_default();
    match rest.first_chunk() {
        Some(&whole) => bytes = whole,
        None => bytes[..rest.len()].copy_from_slice(rest),
    }
    // Before the text's start, any bytes will do: a hit there is ruled out by its position.
    u64::from_le_bytes(bytes) << (8 * (start + MARGIN - probe))
}

/// Where the seven bytes start whose pieces are likely to be rarest in a log.
fn rarest_span(literal: &[u8]) -> i16 {
    static COMMON_WORDS: LazyLock<BTreeSet<u32>> = LazyLock::new(|| {
        let words = COMMON.as_bytes().array_windows();
        words.copied().map(u32::from_le_bytes).collect()
    });
    let frequency = |word: &Word| -> u32 {
        let of_byte = |byte: &u8| match byte {
            b'e' | b't' | b'r' | b's' | b'o' | b'i' | b'n' | b' ' | b'0'..=b'9' => 3,
            b'a'..=b'z' | b'.' | b'/' | b'-' | b'=' => 2,
            _ => 1,
        };
        let listed = if COMMON_WORDS.contains(&u32::from_le_bytes(*word)) {
            200
        } else {
            0
        };
        listed + word.iter().map(of_byte).product::<u32>()
    };
    let frequencies: Vec<u32> = literal.array_windows().map(frequency).collect();
    let spans = frequencies
        .windows(STRIDE)
        .map(|span| span.iter().sum::<u32>());
    let rarest = spans.enumerate().min_by_key(|&(_, frequency)| frequency);
    rarest.map_or(-1, |(start, _)| start as i16)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_literal_is_found_once_at_every_alignment_and_at_both_ends() {
        let literals = [".py::", "SIGBUS", "SIGSEGV", "double free or corruption"];
        let searcher = LiteralSearch::new(literals);
        for (literal, text) in literals.into_iter().enumerate() {
            for (start, after) in (0..40).flat_map(|start| [(start, ""), (start, "é and more")]) {
                let text = format!("{}{text}{after}", "x".repeat(start));
                let hits: Vec<_> = searcher.hits(text.as_bytes()).collect();
                assert_eq!(hits, [Hit { literal, start }], "{text}");

                // The fast search finds the same, also across its blocks.
                let text = format!("{}{text}    ", "y".repeat(4076));
                let mut hits = Vec::new();
                searcher.search(text.as_bytes(), 0..text.len() / STRIDE * STRIDE, |hit| {
                    hits.push((hit.literal, hit.start - 4076));
                    false
                });
                assert_eq!(hits, [(literal, start)]);
            }
        }
    }
}
