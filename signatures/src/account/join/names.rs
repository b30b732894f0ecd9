//! Compares the names of tests and programs across a console and its files.

use std::collections::HashSet;

use crate::{Crash, crash::file_name, lazy_regex::LazyRegex, test_names};

static GOOGLETEST_CASE: LazyRegex = LazyRegex::new(r"^[\w/]+\.[A-Z][\w/]+$");

pub fn has_test(tests: &[String], test: &str) -> bool {
    tests.iter().any(|it| is_one_test(it, test))
}

/// The folder of a bazel log does not show where the package ends and the target begins.
pub fn is_one_test(a: &str, b: &str) -> bool {
    fn parts(label: &str) -> impl Iterator<Item = &str> {
        label.split(['/', ':']).filter(|it| !it.is_empty())
    }
    match a.starts_with("//") && b.starts_with("//") {
        true => parts(a).eq(parts(b)),
        false => test_names::same(a, b),
    }
}

pub fn is_googletest_case(test: &str) -> bool {
    GOOGLETEST_CASE.is_match(test)
}

/// The words in the names of a crash's test, its program and its test's source file.
pub struct NameWords(HashSet<String>);

impl NameWords {
    pub fn of(crash: &Crash) -> Self {
        let frames = crash.frames.iter();
        let programs = (frames.clone().filter_map(|it| it.module.as_deref()))
            .map(file_name)
            .filter(|name| !name.starts_with("lib"));
        let sources = (frames.filter_map(|it| it.file.as_deref()))
            .map(file_name)
            .filter(|name| words(name).iter().any(|it| is_test_word(it)));
        let named = crash.test.iter().chain(&crash.program).map(String::as_str);
        let names = named.chain(programs).chain(sources);
        Self(names.flat_map(words).collect())
    }

    /// Whether they hold every telling word of a test's or a program's name, without its folder.
    pub fn point_to(&self, name: &str) -> bool {
        let mut wanted = words(name.rsplit([':', '/']).next().unwrap_or(name));
        wanted.retain(|it| !is_test_word(it));
        wanted.iter().any(|it| it.contains(char::is_alphabetic))
            && wanted.iter().all(|it| self.0.contains(it))
    }
}

fn is_test_word(word: &str) -> bool {
    matches!(word, "test" | "tests" | "unittest" | "unittests")
}

/// `CartTest.checks_out` has `cart`, `test`, `checks` and `out`.
fn words(name: &str) -> Vec<String> {
    let (mut spaced, mut follows_lower_case) = (String::new(), false);
    for letter in name.chars() {
        if follows_lower_case && letter.is_uppercase() {
            spaced.push(' ');
        }
        follows_lower_case = letter.is_lowercase();
        spaced.extend(letter.to_lowercase());
    }
    let words = spaced.split(|it: char| !it.is_alphanumeric());
    words.filter(|it| !it.is_empty()).map(From::from).collect()
}
