//! The names of tests: read off a stack, and compared across the ways of writing them.

use std::collections::HashSet;

use memchr::memchr2;

use crate::{
    Crash, Frame, Kind, StackRole, TestSource, crash::file_name, lazy_regex::LazyRegex,
    limits::clip, reporter::Reporter,
};

/// How many names a [`TestSet`] holds.
const MAX_REMEMBERED: usize = 16_384;

/// The class that googletest makes for a test. Where the suite's name ends is a guess.
static TEST_BODY: LazyRegex =
    LazyRegex::new(r"(?:^|::)(?<suite>\w+?Tests?|[A-Za-z\d]+)_(?<name>\w+)_Test::TestBody$");
static RUST_TEST: LazyRegex =
    LazyRegex::new(r"^[a-z\d_]+::(?<name>(?:[a-z\d_]+::)*tests::[a-z\d_]+)$");
static GO_TEST: LazyRegex = LazyRegex::new(r"\w\.(?<name>Test[A-Z\d_]\w*)(?:\.(?:func)?\d+)*$");
/// The class that CppUTest makes for a test.
static CPPUTEST_BODY: LazyRegex =
    LazyRegex::new(r"^TEST_(?<suite>[A-Za-z\d]+)_(?<name>\w+)_Test::testBody$");
/// googletest's `Instance/Suite.Case/3` for a value, and `Instance/Suite/3.Case` for a type.
static PARAMETERISED: LazyRegex =
    LazyRegex::new(r"^(?:\w+/)?(?<suite>[A-Za-z]\w*)(?:/\d+)?\.(?<name>\w+)(?:/\w+)?$");
static SCRIPT: LazyRegex = LazyRegex::new(r"^[^\s:]+\.(?:[cm]?[jt]sx?|py|rb|sh|t|R|dart|html)$");
pub static HAS_EXTENSION: LazyRegex = LazyRegex::new(r"\.(?:[a-z\d]{1,4}|[A-Z])$");
static PYTEST_ID: LazyRegex = LazyRegex::new(r"(?<file>[^/\\]+\.py)::(?:\w+::)*(?<name>\w+)");

/// What holds tests whose names are unique only inside it. The runners' rows have groups so named.
pub const SCOPES: [&str; 3] = ["crate", "package", "suite"];

/// A test's name, and what it stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Test {
    pub name: String,
    pub source: TestSource,
}

impl Test {
    /// The name of a script is never that of a case, whoever gives it.
    pub fn new(name: String, source: TestSource) -> Self {
        let source = match source {
            TestSource::Case if SCRIPT.is_match(&name) => TestSource::Program,
            source => source,
        };
        Self { name, source }
    }

    pub fn case(name: &str) -> Self {
        Self::new(clip(name), TestSource::Case)
    }

    /// The first of those that tell most.
    pub fn best<const N: usize>(tests: [Option<Test>; N]) -> Option<Test> {
        tests.into_iter().flatten().min_by_key(|test| test.source)
    }

    pub fn is_case(&self) -> bool {
        self.source.is_case()
    }

    pub fn is_guess(&self) -> bool {
        self.source == TestSource::Guess
    }
}

/// Names that are looked up in any spelling that [`same`] accepts.
#[derive(Clone, Debug, Default)]
pub struct TestSet {
    names: HashSet<String>,
    short_names: HashSet<String>,
}

impl TestSet {
    pub fn insert(&mut self, name: &str) {
        if self.names.len().max(self.short_names.len()) < MAX_REMEMBERED {
            self.names.insert(name.to_owned());
            self.short_names.insert(short(name));
        }
    }

    pub fn remove(&mut self, name: &str) {
        self.names.remove(name);
        self.short_names.remove(&short(name));
    }

    pub fn has(&self, name: &str) -> bool {
        self.names.contains(name)
            || self.short_names.contains(name)
            || self.names.contains(&short(name))
    }
}

/// The test that a crash happened in, given the case and the suite that the runners' lines name.
pub fn choose(crash: &Crash, case: Option<Test>, suite: Option<Test>) -> Option<Test> {
    // Leaks are reported at exit, whatever was running last.
    let is_timely = crash.kind != Kind::Leak || Reporter::of(crash) == Reporter::LeakSanitizer;
    let case = case.filter(|_| is_timely);
    let Some(shown) = shown_by_stack(crash) else {
        let suggested = suggested_by_stack(crash).map(|name| Test::case(&name));
        return Test::best([case, suite, suggested]);
    };
    // The runner's spelling is fuller, but only the stack can't be out of order.
    let mut named = [case, suite].into_iter().flatten();
    let spelled = named.find(|test| is_spelling_of(test, &shown));
    Some(Test::case(&spelled.map_or(shown, |test| test.name)))
}

fn is_spelling_of(test: &Test, shown: &str) -> bool {
    match shown.split_once(".py::") {
        Some((_, function)) => test.is_case() && test.name.contains(function),
        None => (shown.split(|c: char| !c.is_alphanumeric())).all(|word| test.name.contains(word)),
    }
}

/// Whether two names are of one test. A stack shows neither folder, class nor parameters.
pub fn same(a: &str, b: &str) -> bool {
    let (longer, shorter) = if a.len() > b.len() { (a, b) } else { (b, a) };
    a == b || short(longer) == shorter
}

/// Where a crash's test lives, if a runner gave its program as in `crate shop`.
pub fn scope(crash: &Crash) -> Option<String> {
    let (sort, name) = crash.program.as_deref()?.split_once(' ')?;
    // cargo names a binary, and nextest the package that it is made from.
    SCOPES.contains(&sort).then(|| name.replace('-', "_"))
}

/// What all spellings of a test's name share.
pub fn short(name: &str) -> String {
    // Most names have one spelling, and a log's reports are compared in pairs.
    if memchr2(b'/', b':', name.as_bytes()).is_none() {
        return name.to_owned();
    }
    let python = PYTEST_ID
        .find(name)
        .and_then(|id| Some(format!("{}::{}", id.get("file")?, id.get("name")?)));
    let googletest = || {
        let id = PARAMETERISED
            .find(name)
            .filter(|_| !HAS_EXTENSION.is_match(name))?;
        Some(format!("{}.{}", id.get("suite")?, id.get("name")?))
    };
    python
        .or_else(googletest)
        .unwrap_or_else(|| name.to_owned())
}

fn shown_by_stack(crash: &Crash) -> Option<String> {
    let functions = || {
        crash
            .frames
            .iter()
            .filter_map(|frame| frame.function.as_deref())
    };
    let native = functions().find_map(|function| {
        let body = TEST_BODY
            .find(function)
            .or_else(|| CPPUTEST_BODY.find(function))?;
        Some(format!("{}.{}", body.get("suite")?, body.get("name")?))
    });
    let python = || crash.stack(StackRole::Script).iter().find_map(python_test);
    native.or_else(python)
}

/// The test that a function of Boost.Test, Rust or Go belongs to. In a race, either side may show it.
fn suggested_by_stack(crash: &Crash) -> Option<String> {
    let outermost_first = crash.frames.iter().rev();
    let frames = outermost_first.chain(crash.stack(StackRole::OtherThread).iter().rev());
    let mut functions = frames.filter_map(|frame| Some((frame.function.as_deref()?, frame)));
    functions.find_map(|(function, frame)| {
        if let Some(path) = function.strip_suffix("::test_method") {
            return Some(path.replace("::", "/"));
        }
        let is_go_test = (frame.file.as_ref()).is_some_and(|file| file.ends_with("_test.go"));
        let pattern = if is_go_test { &GO_TEST } else { &RUST_TEST };
        Some(pattern.find(function)?.get("name")?.to_owned())
    })
}

pub fn python_test(frame: &Frame) -> Option<String> {
    let (file, function) = (
        file_name(frame.file.as_deref()?),
        frame.function.as_deref()?,
    );
    let is_test = function.starts_with("test") && file.contains("test") && file.ends_with(".py");
    is_test.then(|| format!("{file}::{function}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parameters_are_no_part_of_the_short_name() {
        for name in [
            "CartTest.Totals",
            "CartTest.Totals/3",
            "Sizes/CartTest.Totals/Empty",
            "CartTest/1.Totals",
            "Prices/CartTest/1.Totals",
        ] {
            assert_eq!(short(name), "CartTest.Totals", "{name}");
        }
    }

    #[test]
    fn a_path_keeps_its_folder() {
        for name in ["cart/total.py", "Cart/total.ll", "t/Cart.t"] {
            assert_eq!(short(name), name);
        }
    }
}
