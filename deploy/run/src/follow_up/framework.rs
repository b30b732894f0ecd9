//! What `alibi-run` needs of a test framework.

use std::{fs::File, io::Read, path::Path};

use anyhow::Result;
use memchr::memmem;

use super::runs::{Ran, Runs};

const BLOCK_BYTES: u64 = 1 << 20;
/// More than any mark has.
const OVERLAP_BYTES: usize = 64;

pub trait Framework {
    /// The cases that the program was asked to run.
    fn list(&self, runs: &mut Runs) -> Result<Listing>;

    /// Runs as many of these cases as one process can take, and writes over none of the program's
    /// reports. Gives each case that started, and what became of it.
    fn run(&self, cases: &[String], runs: &mut Runs) -> Result<(Ran, Vec<(String, Outcome)>)>;
}

#[derive(Debug, Default)]
pub struct Listing {
    pub cases: Vec<String>,
    /// They ran in another order than this.
    pub was_shuffled: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Passed,
    Skipped,
    Failed,
    /// The process ended within it.
    Unfinished,
    /// The program has no such case, though it listed one.
    Unknown,
}

impl Listing {
    /// Where the case is that a log names, perhaps in part. Nothing if that is in doubt.
    pub fn position(&self, name: Option<&str>) -> Option<usize> {
        if self.cases.len() == 1 {
            return Some(0);
        }
        let letters = |text: &str| text.replace(|it: char| !it.is_alphanumeric(), "");
        let (name, part) = (name?, letters(name?));
        let mut fitting =
            (0..self.cases.len()).filter(|&it| letters(&self.cases[it]).contains(&part));
        let only = fitting.next().filter(|_| fitting.next().is_none());
        self.cases.iter().position(|it| it == name).or(only)
    }
}

/// The index of the first list with a mark in a program's file.
pub fn first_in_file(path: &Path, lists: &[&[&str]]) -> Option<usize> {
    let file = File::open(path).ok()?;
    let mut block = Vec::new();
    while (&file).take(BLOCK_BYTES).read_to_end(&mut block).ok()? > 0 {
        let holds = |mark: &&str| memmem::find(&block, mark.as_bytes()).is_some();
        if let Some(index) = lists.iter().position(|marks| marks.iter().any(holds)) {
            return Some(index);
        }
        block.drain(..block.len().saturating_sub(OVERLAP_BYTES));
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_case_is_found_by_its_name_or_by_a_part_that_no_other_has() {
        let cases = [
            "Cart.Adds",
            "Cart.AddsTwice",
            "Sizes/Cart.Fits/0",
            "Sizes/Cart.Fits/1",
            "Old_Till.Opens",
        ];
        let listing = Listing {
            cases: cases.map(String::from).into(),
            was_shuffled: false,
        };
        assert_eq!(listing.position(Some("Cart.Adds")), Some(0));
        assert_eq!(listing.position(Some("Old.Till_Opens")), Some(4));
        assert_eq!(listing.position(Some("Cart.Fits")), None);
        assert_eq!(listing.position(None), None);
    }
}
