//! The allow-list: which programs, flags and variables may be repeated, and with what values.

use std::sync::LazyLock;

use super::invocation::{Runner, program_name};
use crate::{
    checkout::{is_absolute, within_checkout},
    lazy_regex::LazyRegex,
    name_list::List,
    redact,
};

const MAX_WORD_BYTES: usize = 1000;

const LISTS: &str = include_str!("../../data/harmless.txt");
static SWITCHES: LazyLock<List> = LazyLock::new(|| List::read(LISTS, "switches"));
static SANITIZERS: LazyLock<List> = LazyLock::new(|| List::read(LISTS, "sanitizers"));
static OPTIONS: LazyLock<List> = LazyLock::new(|| List::read(LISTS, "sanitizer options"));

static SWITCH: LazyRegex = LazyRegex::new(r"^(?:\d{1,10}|true|false|yes|no|full)$");
static FILTER: LazyRegex = LazyRegex::new(r"^[\w*?./:-]+$");
/// No part is hidden or goes up, except that it may start one folder higher.
static PATH: LazyRegex = LazyRegex::new(r"^(?:\.\.?/|/|[A-Z]:/)?\w[\w.+-]*(?:/\w[\w.+-]*)*/?$");
static SYSTEM_FOLDER: LazyRegex = LazyRegex::new(
    r"^/(?:s?bin|usr|etc|dev|proc|sys|lib\w*|snap|opt/homebrew)(?:/|$)|^[A-Z]:/(?i:windows)",
);
/// A script may do anything, so a name has no extension but a program's.
static PROGRAM: LazyRegex = LazyRegex::new(r"^[\w+-]+(?:\.(?:out|bin|test))?$");
static TEST_PROGRAM: LazyRegex = LazyRegex::new(
    r"(?i:(?:^|[^a-z])(?:g?test|unit|fuzz|bench|(?:spec|check|ut)s?(?:$|[^a-z]))|[^a]tests?(?:$|[^a-z]))|Test",
);
static PYTHON_TESTS: LazyRegex = LazyRegex::new(
    r"^(?:\./)?(?:\w[\w.-]*/)*(?:tests?(?:/[\w-]+)*/?|[\w-]+\.py(?:::\w+)*(?:\[[\w .,=+-]*\])?)$",
);
static CASE: LazyRegex = LazyRegex::new(r"^\w[\w./:-]*$");
static BAZEL_TARGET: LazyRegex = LazyRegex::new(r"^//[\w/.+-]*:\w[\w/.+-]*$");

// Each matches `flag`, or `flag=value` however the two were written.
static PROGRAM_FLAGS: LazyRegex = LazyRegex::new(concat!(
    r"^(?:--gtest_(?:filter=[\w*?./:-]+|(?:random_seed|repeat)=\d{1,10}|death_test_style=(?:fast|threadsafe)",
    r"|(?:shuffle|also_run_disabled_tests|break_on_failure|catch_exceptions)(?:=[01])?)",
    r"|--order=(?:rand|lex|decl)|--(?:rng-seed|shard-count|shard-index|test-threads)=\d{1,10}",
    r"|~?(?:\[[\w.-]{1,24}\])+|-v)$",
));
static PYTEST_FLAGS: LazyRegex = LazyRegex::new(concat!(
    r"^(?:-[qsvx]{1,4}|-n=?(?:\d{1,3}|auto)|-p=no:\w+|-[km]=[\w ()]{1,80}|--forked|--random-order",
    r"|--random(?:ly|-order)-seed=\d{1,10}|--random-order-bucket=(?:global|package|module|class))$",
));
static UNITTEST_FLAGS: LazyRegex = LazyRegex::new(r"^(?:discover|-v|-[st]=(?:\.|\w[\w/]{0,80}))$");
static CTEST_FLAGS: LazyRegex =
    LazyRegex::new(r"^(?:-C|--build-config)=(?:Debug|Release|RelWithDebInfo|MinSizeRel)$");
static BAZEL_FLAGS: LazyRegex = LazyRegex::new(
    r"^(?:--config=[\w-]{0,16}(?:san|dbg|debug)[\w-]{0,16}|(?:-c|--compilation_mode)=(?:dbg|opt|fastbuild))$",
);
static CARGO_FLAGS: LazyRegex = LazyRegex::new(concat!(
    r"^(?:--(?:release|workspace|all|lib|all-features|no-default-features)",
    r"|(?:-p|--package|--test|--features|--target)=[a-z][a-z\d_,-]{0,80})$",
));
static VALGRIND_FLAGS: LazyRegex = LazyRegex::new(concat!(
    r"^--(?:tool=(?:memcheck|helgrind|drd)|leak-check=(?:full|yes)|track-origins=yes|error-exitcode=\d{1,3}",
    r"|(?:show|errors-for)-leak-kinds=(?:,?(?:all|definite|indirect|possible|reachable))+)$",
));

/// What is left of a list, each entry quoted for a shell.
#[derive(Default)]
pub struct Kept {
    pub words: Vec<String>,
    pub is_partial: bool,
}

pub fn knows_variable(name: &str) -> bool {
    SWITCHES.has(name) || SANITIZERS.has(name) || matches!(name, "GTEST_FILTER" | "PYTHONMALLOC")
}

/// The part of a variable's value that may be repeated.
pub fn value_of(name: &str, value: &str) -> Kept {
    let is_sanitizer = SANITIZERS.has(name);
    let parts: Vec<&str> = match is_sanitizer {
        true => (value.split([':', ',', ' ']).filter(|it| !it.is_empty())).collect(),
        false => vec![value],
    };
    let keep = |part: &&str| match name {
        _ if is_sanitizer => sanitizer_option(part),
        "GTEST_FILTER" => FILTER.is_match(part).then(|| part.to_string()),
        "PYTHONMALLOC" => {
            matches!(*part, "debug" | "malloc" | "malloc_debug").then(|| part.to_string())
        }
        _ => SWITCH.is_match(part).then(|| part.to_string()),
    };
    let kept: Vec<String> = parts.iter().filter_map(keep).collect();
    let word = (!kept.is_empty()).then(|| quoted(&format!("{name}={}", kept.join(":"))));
    Kept {
        is_partial: kept.len() < parts.len() || word == Some(None),
        words: word.into_iter().flatten().collect(),
    }
}

fn sanitizer_option(option: &str) -> Option<String> {
    match option.split_once('=')? {
        ("suppressions", file) if file.contains("supp") => {
            let file = path(file).filter(|it| !is_absolute(it))?;
            Some(format!("suppressions={file}"))
        }
        (key, value) => (OPTIONS.has(key) && SWITCH.is_match(value)).then(|| option.to_owned()),
    }
}

pub fn arguments(runner: Runner, words: &[String]) -> Kept {
    match runner {
        Runner::Program => flags(&PROGRAM_FLAGS, None, words),
        Runner::Pytest => flags(&PYTEST_FLAGS, Some(&PYTHON_TESTS), words),
        Runner::Unittest => flags(&UNITTEST_FLAGS, None, words),
        Runner::Ctest => flags(&CTEST_FLAGS, None, words),
        Runner::Bazel => flags(&BAZEL_FLAGS, None, words),
        Runner::Cargo => flags(&CARGO_FLAGS, None, words),
    }
}

pub fn valgrind_flags(words: &[String]) -> Kept {
    flags(&VALGRIND_FLAGS, None, words)
}

fn flags(known: &LazyRegex, operands: Option<&LazyRegex>, words: &[String]) -> Kept {
    let (mut kept, mut words) = (Kept::default(), words.iter().peekable());
    while let Some(word) = words.next() {
        let is_flag = word.starts_with('-') && !word.contains('=');
        let is_known = known.is_match(word) || operands.is_some_and(|it| it.is_match(word));
        // What follows an unknown flag may be its value, whatever it looks like.
        let value = words.next_if(|next| is_flag && !is_known && !next.starts_with('-'));
        let entry = match value {
            Some(value) if known.is_match(&format!("{word}={value}")) => {
                quoted(value).map(|value| format!("{word} {value}"))
            }
            _ => is_known.then(|| quoted(word)).flatten(),
        };
        kept.is_partial |= entry.is_none();
        kept.words.extend(entry);
    }
    kept
}

/// A plain path outside the system's folders, from the repository's root if the log shows that.
pub fn path(path: &str) -> Option<&str> {
    let path = within_checkout(path).unwrap_or(path);
    (PATH.is_match(path) && !SYSTEM_FOLDER.is_match(path) && quoted(path).is_some()).then_some(path)
}

/// The path of a program that the project built. A bare name would be looked up in `PATH`.
pub fn program(word: &str) -> Option<String> {
    let is_built = word.contains('/') && PROGRAM.is_match(program_name(word));
    let path = path(word).filter(|_| is_built)?;
    Some(match path.contains('/') {
        true => path.to_owned(),
        false => format!("./{path}"),
    })
}

pub fn is_test_program(path: &str) -> bool {
    TEST_PROGRAM.is_match(program_name(path))
}

pub fn is_python_test(name: &str) -> bool {
    name.contains(".py") && PYTHON_TESTS.is_match(name)
}

pub fn is_case(name: &str) -> bool {
    CASE.is_match(name)
}

pub fn is_bazel_target(name: &str) -> bool {
    BAZEL_TARGET.is_match(name)
}

/// A word as a shell needs it, unless it holds a secret, a CI service's mask of one, or anything
/// that Markdown or a terminal would not show as it is.
pub fn quoted(word: &str) -> Option<String> {
    let is_plain = |c: char| (' '..='~').contains(&c) && !matches!(c, '`' | '<' | '\'' | '!');
    let is_fit =
        word.len() <= MAX_WORD_BYTES && word.chars().all(is_plain) && !word.contains("***");
    if !is_fit || redact(word) != word {
        return None;
    }
    // Only a value is quoted, or an assignment would be none. No word holds a quote itself.
    let is_bare =
        |text: &str| (text.chars()).all(|c| c.is_ascii_alphanumeric() || "_-+./:=".contains(c));
    Some(match word.split_once('=') {
        _ if is_bare(word) && !word.is_empty() => word.to_owned(),
        Some((name, value)) if is_bare(name) => format!("{name}='{value}'"),
        _ => format!("'{word}'"),
    })
}
