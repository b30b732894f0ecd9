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

/// So large that few words hit a literal's place by chance, and yet it fits the nearest cache.
const FILTER_BITS: u32 = 18;
const SLOT_BITS: u32 = 13;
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
    /// One bit for each hash: whether some piece has it.
    filter: Box<[u32; (1 << FILTER_BITS) / 32]>,
    /// The pieces, by [`slot`].
    slots: Box<[Vec<Piece>; 1 << SLOT_BITS]>,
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
        let mut searcher = Self {
            literals: Vec::new(),
            filter: table(),
            slots: table(),
        };
        for literal in literals {
            assert!(
                literal.len() >= MIN_LITERAL_BYTES,
                "{literal:?} is too short"
            );
            searcher.add(literal.as_bytes());
        }
        searcher
    }

    /// Every occurrence of a literal in a short text.
    pub fn hits<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = Hit> + 'a {
        let mut hits = Vec::new();
        let (words, _) = text.as_chunks::<STRIDE>();
        for (batch, words) in words.chunks(BATCH).enumerate() {
            for word in set_bits(self.mask(words)) {
                let probe = (batch * BATCH + word) * STRIDE;
                self.hits_at(text, probe).for_each(|hit| hits.push(hit));
            }
        }
        hits.extend(self.hits_at(text, words.len() * STRIDE));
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
            let bit = hash(word, FILTER_BITS);
            u64::from(self.filter[bit / 32] >> (bit % 32) & 1)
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
        self.slots[slot(around)]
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

    fn add(&mut self, literal: &[u8]) {
        let first = rarest_span(literal);
        for offset in first..first + STRIDE as i16 {
            let byte = |index: usize| literal.get(index.checked_add_signed(offset.into())?);
            let known: [Option<&u8>; STRIDE] = std::array::from_fn(byte);
            let around: [Option<&u8>; 8] = std::array::from_fn(|index| {
                literal.get(index.checked_add_signed(isize::from(offset) - MARGIN as isize)?)
            });
            let fillers = if known.contains(&None) {
                0..=u8::MAX
            } else {
                0..=0
            };
            let piece = Piece {
                surroundings: u64::from_le_bytes(around.map(|byte| *byte.unwrap_or(&0))),
                known: u64::from_le_bytes(around.map(|byte| byte.map_or(0, |_| u8::MAX))),
                literal: self.literals.len() as u16,
                offset,
            };
            let words = fillers.map(|filler| known.map(|byte| *byte.unwrap_or(&filler)));
            for word in words.clone() {
                let bit = hash(word, FILTER_BITS);
                self.filter[bit / 32] |= 1 << (bit % 32);
            }
            for slot in BTreeSet::from_iter(words.map(|word| hash(word, SLOT_BITS))) {
                self.slots[slot].push(piece);
            }
        }
        self.literals.push(literal.into());
    }
}

fn set_bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (mask != 0).then_some(mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        bit
    })
}

fn table<T: Clone + Default, const N: usize>() -> Box<[T; N]> {
    let table = vec![T::default(); N].try_into();
    table.unwrap_or_else(|_| unreachable!("the length is that of the array"))
}

/// A hash of the word in the middle.
fn slot(surroundings: u64) -> usize {
    let word = (surroundings >> (8 * MARGIN)) as u32;
    hash(word.to_le_bytes(), SLOT_BITS)
}

fn hash(word: Word, bits: u32) -> usize {
    (u32::from_le_bytes(word).wrapping_mul(0x9E37_79B1) >> (u32::BITS - bits)) as usize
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
