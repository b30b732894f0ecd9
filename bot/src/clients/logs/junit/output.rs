//! The texts of several elements, scanned as one log.

use alibi_signatures::{Findings, Scanner};

use crate::clients::logs::pieces::count_lines;

/// The lines of later elements are counted on from the last of these.
const MOST_STARTS: usize = 64;

#[derive(Default)]
pub struct Output {
    /// Most elements are empty.
    scanner: Option<Box<Scanner>>,
    lines: u64,
    /// For each element, the lines that the scanner had got before it, and its line in the file.
    starts: Vec<(u64, u64)>,
}

impl Output {
    /// Begins the text of an element on that line of the file.
    pub fn begin(&mut self, line: u64) {
        if let Some(scanner) = &mut self.scanner {
            scanner.feed(b"\n");
            self.lines += 1;
        }
        if self.starts.len() < MOST_STARTS {
            self.starts.push((self.lines, line));
        }
    }

    pub fn feed(&mut self, text: &[u8], blank: &Scanner) {
        if !text.is_empty() {
            (self.scanner.get_or_insert_with(|| blank.clone().into())).feed(text);
            self.lines += count_lines(text);
        }
    }

    /// Its crashes have the lines of the file, up to the `last` that was read.
    pub fn findings(self, last: u64) -> Findings {
        let mut findings = self.scanner.map(|it| it.findings()).unwrap_or_default();
        for crash in findings.crashes.iter_mut().map(|it| &mut it.crash) {
            let start = self.starts.iter().rfind(|(before, _)| *before < crash.line);
            if let Some((before, line)) = start {
                crash.line = last.min(line + crash.line - before - 1);
            }
        }
        findings
    }
}
