//! The names of tests: read off a stack, and compared across the ways of writing them.

use crate::{
    Crash, Frame, Kind, StackRole, crash::file_name, lazy_regex::LazyRegex, reporter::Reporter,
};

/// The class that googletest makes for a test. Where the suite's name ends is a guess.
static TEST_BODY: LazyRegex =
    LazyRegex::new(r"(?:^|::)(?<suite>\w+?Tests?|[A-Za-z\d]+)_(?<name>\w+)_Test::TestBody$");
static RUST_TEST: LazyRegex =
    LazyRegex::new(r"^[a-z\d_]+::(?<name>(?:[a-z\d_]+::)*tests::[a-z\d_]+)$");
static PYTEST_ID: LazyRegex = LazyRegex::new(r"(?<file>[^/\\]+\.py)::(?:\w+::)*(?<name>\w+)");

/// What holds tests whose names are unique only inside it. The runners' rows have groups so named.
pub const SCOPES: [&str; 3] = ["crate", "package", "suite"];

/// The test that a crash happened in, given the case and the suite that the runners' lines name.
pub fn choose(crash: &Crash, case: Option<String>, suite: Option<String>) -> Option<String> {
    // Leaks are reported at exit, whatever was running last.
    let case =
        case.filter(|_| crash.kind != Kind::Leak || Reporter::of(crash) == Reporter::LeakSanitizer);
    let Some(shown) = shown_by_stack(crash) else {
        return case.or(suite).or_else(|| guessed_from_stack(crash));
    };
    // The runner's spelling is fuller, but only the stack can't be out of order.
    let words = |name: &str| {
        name.split(|c: char| !c.is_alphanumeric())
            .map(str::to_owned)
            .collect::<Vec<_>>()
    };
    let agrees = |name: &String| {
        words(&shown)
            .iter()
            .all(|word| word == "py" || name.contains(word))
    };
    let agrees_in_python = |name: &String| {
        shown.contains(".py::")
            && shown
                .rsplit("::")
                .next()
                .is_some_and(|function| name.contains(function))
    };
    [case, suite]
        .into_iter()
        .flatten()
        .find(|name| agrees(name) || agrees_in_python(name))
        .or(Some(shown))
}

/// Whether two names are of one test. A Python stack shows neither folder, class nor parameters.
pub fn same(a: &str, b: &str) -> bool {
    a == b || short(a) == b || short(b) == a
}

/// Where a crash's test lives, if a runner gave its program as in `crate shop`.
pub fn scope(crash: &Crash) -> Option<String> {
    let (sort, name) = crash.program.as_deref()?.split_once(' ')?;
    // cargo names a binary, and nextest the package that it is made from.
    SCOPES.contains(&sort).then(|| name.replace('-', "_"))
}

/// What all spellings of a test's name share.
pub fn short(name: &str) -> String {
    let python = PYTEST_ID
        .find(name)
        .and_then(|id| Some(format!("{}::{}", id.get("file")?, id.get("name")?)));
    python.unwrap_or_else(|| name.to_owned())
}

fn shown_by_stack(crash: &Crash) -> Option<String> {
    let functions = || {
        crash
            .frames
            .iter()
            .filter_map(|frame| frame.function.as_deref())
    };
    let googletest = functions().find_map(|function| {
        let body = TEST_BODY.find(function)?;
        Some(format!("{}.{}", body.get("suite")?, body.get("name")?))
    });
    let python = || crash.stack(StackRole::Script).iter().find_map(python_test);
    googletest.or_else(python)
}

/// The test that a function of Boost.Test or Rust belongs to.
fn guessed_from_stack(crash: &Crash) -> Option<String> {
    let outermost_first = crash.frames.iter().rev();
    outermost_first
        .filter_map(|frame| frame.function.as_deref())
        .find_map(|function| {
            let boost = function.strip_suffix("::test_method");
            let other = || Some(RUST_TEST.find(function)?.get("name")?.to_owned());
            boost.map(|path| path.replace("::", "/")).or_else(other)
        })
}

fn python_test(frame: &Frame) -> Option<String> {
    let (file, function) = (
        file_name(frame.file.as_deref()?),
        frame.function.as_deref()?,
    );
    let is_test = function.starts_with("test") && file.contains("test") && file.ends_with(".py");
    is_test.then(|| format!("{file}::{function}"))
}
