//! The name of a testcase, as its runner would print it.

use alibi_signatures::TestSource;

use super::xml::Attributes;
use crate::rules;

pub fn test_name(case: &Attributes, suite: &str) -> (String, TestSource) {
    let (name, class) = (case.name.as_str(), case.classname.as_str());
    // bazel, for a program that wrote no XML itself.
    if class.is_empty() && name == suite && !case.status.is_empty() {
        let folder = name.rsplit_once("_shard_").map_or(name, |(it, _)| it);
        return (rules::bazel_label(folder), TestSource::Program);
    }
    // ctest repeats the name, and pytest has no class for a file that it could not load.
    if class.is_empty() || class == name {
        return (name.to_owned(), TestSource::Program);
    }
    let name = if suite == "pytest" || case.file.ends_with(".py") {
        format!("{}::{name}", python_path(class))
    } else if stands_alone(name, class) {
        name.to_owned()
    } else {
        format!("{class}.{name}")
    };
    (name, TestSource::Case)
}

/// Rust's paths, Catch2's sentences and the tests of a Go package.
fn stands_alone(name: &str, class: &str) -> bool {
    name.contains("::") || name.contains(' ') || name.starts_with("Test") && class.contains('/')
}

/// `tests/test_shop.py::TestCart` for `tests.test_shop.TestCart`.
fn python_path(class: &str) -> String {
    let parts = Vec::from_iter(class.split('.'));
    let module = (parts.iter()).rposition(|it| !it.starts_with(char::is_uppercase));
    let (folders, classes) = parts.split_at(module.unwrap_or(0) + 1);
    let classes = String::from_iter(classes.iter().map(|it| format!("::{it}")));
    format!("{}.py{classes}", folders.join("/"))
}
