//! Reads ctest's `LastTest.log` test by test, since it holds the output of passing tests too.

use std::io::{self, Read};
use std::sync::LazyLock;

use alibi_signatures::{OutputOf, Scanner, TestSource};
use regex::bytes::Regex;

use super::log::OnOutput;
use super::pieces::{Pieces, mark};

static BORDER: LazyLock<Regex> =
    LazyLock::new(|| mark(r"\n\d{1,9}/\d{1,9} Testing: [^\n]{1,300}\n|-\r?\nTest Passed\."));

pub fn is_ctest_log(head: &str) -> bool {
    head.starts_with("Start testing: ")
        && head.lines().nth(1).is_some_and(|it| it.starts_with("---"))
}

/// `blank` is a scanner that has read nothing.
pub fn read(bytes: impl Read, blank: &Scanner, on_output: &mut OnOutput) -> io::Result<()> {
    let (mut pieces, mut test) = (Pieces::new(bytes), None);
    loop {
        let (mut scanner, lines_before) = (blank.clone(), pieces.line() - 1);
        let border = pieces.until(&BORDER, |text| scanner.feed(text));
        let border = border.as_deref().map(String::from_utf8_lossy);
        let next = border.as_ref().and_then(|it| it.split_once("Testing: "));
        let has_passed = border.is_some() && next.is_none();
        if let Some(name) = test.filter(|_| !has_passed) {
            let of = OutputOf::Test(name, TestSource::Program);
            let mut found = scanner.findings();
            (found.crashes.iter_mut()).for_each(|it| it.crash.line += lines_before);
            on_output(found, of);
        }
        test = next.map(|(_, name)| name.trim().to_owned());
        if border.is_none() {
            return pieces.finish();
        }
    }
}
