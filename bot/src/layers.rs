//! Tests that imports run one way, and that the pure layers stay pure.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

/// A module, and the order of its children. Each imports only from those before it, and those that
/// are joined by `|` do not import one another.
#[rustfmt::skip]
const ORDERS: [(&str, &str); 4] = [
    ("", "model rules messages clock store clients metrics jobs server cli"),
    ("store", "kv queue|ledger"),
    ("jobs", "app context spec shared intake|publish|commands|upkeep dispatch"),
    ("server", "site port pacer secret sessions setup context operator admin web|webhook|health|background"),
];

/// Each file's module path and code, without its unit tests.
fn sources(folder: &Path, module: &[String]) -> Vec<(Vec<String>, String)> {
    let mut found = Vec::new();
    for path in fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()) {
        let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let child = [module, &[name]].concat();
        if path.is_dir() {
            found.extend(sources(&path, &child));
        } else if path.extension().is_some_and(|it| it == "rs") {
            let code = fs::read_to_string(&path).unwrap();
            let code = code.split("#[cfg(test)]\nmod tests {").next().unwrap();
            let code = ungrouped(code.to_owned());
            match path.file_name().unwrap().to_str().unwrap() {
                "mod.rs" => found.push((module.to_vec(), code)),
                "lib.rs" | "main.rs" | "layers.rs" | "tests.rs" => {}
                _ => found.push((child, code)),
            }
        }
    }
    found
}

fn all_sources() -> Vec<(Vec<String>, String)> {
    sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), &[])
}

/// Code with `a::{b, c}` written as `a::b, a::c`.
fn ungrouped(mut code: String) -> String {
    static GROUP: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"((?:\w+::)+)\{([^{}]*)\}").unwrap());
    while let Some(found) = GROUP.captures(&code) {
        let ends = found[2]
            .split(',')
            .map(str::trim)
            .filter(|it| !it.is_empty());
        let paths: Vec<_> = ends.map(|end| format!("{}{end}", &found[1])).collect();
        code.replace_range(found.get(0).unwrap().range(), &paths.join(", "));
    }
    code
}

/// The paths in `code` that start with `crate::` or `super::`, from the crate's root.
fn imports(module: &[String], code: &str) -> Vec<Vec<String>> {
    static PATH: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\b(crate::|(?:super::)+)([\w:*]+)").unwrap());
    let from_root = |found: regex::Captures| {
        let ups = found[1].matches("super").count();
        let start = &module[..if ups == 0 { 0 } else { module.len() - ups }];
        let rest = found[2].split("::").filter(|it| *it != "self");
        start
            .iter()
            .cloned()
            .chain(rest.map(str::to_owned))
            .collect()
    };
    PATH.captures_iter(code).map(from_root).collect()
}

/// Whether `from` may import `to`. A parent, and what it defines or re-exports, comes after all its
/// children.
fn is_in_order(from: &[String], to: &[String]) -> bool {
    let shared = from.iter().zip(to).take_while(|(a, b)| a == b).count();
    let order = ORDERS
        .iter()
        .find(|(parent, _)| *parent == from[..shared].join("::"));
    let (Some((_, order)), Some(from)) = (order, from.get(shared)) else {
        return true;
    };
    let rank = |name| {
        order
            .split(' ')
            .position(|it| it.split('|').any(|it| it == name))
    };
    (rank(from).zip(to.get(shared).and_then(rank))).is_some_and(|(from, to)| to < from)
}

#[test]
fn an_import_against_the_order_is_found_however_it_is_written() {
    let module = ["jobs", "intake", "scan"].map(str::to_owned);
    let is_allowed = |code: &str| {
        let paths = imports(&module, &ungrouped(code.to_owned()));
        paths.iter().all(|path| is_in_order(&module, path))
    };
    assert!(is_allowed(
        "use crate::{rules, jobs::{shared::{a, b}, app::App}};"
    ));
    assert!(!is_allowed(
        "use crate::{rules, jobs::{shared::a, publish::b}};"
    ));
    assert!(!is_allowed("use super::super::publish;"));
    assert!(!is_allowed("use crate::jobs::{self, shared};"));
    assert!(!is_allowed("crate::server::start()"));
}

#[test]
fn there_are_at_most_twelve_layers() {
    let layers: BTreeSet<_> = all_sources()
        .into_iter()
        .map(|it| it.0[0].clone())
        .collect();
    assert_eq!(layers, ORDERS[0].1.split(' ').map(str::to_owned).collect());
    assert!(layers.len() <= 12);
}

#[test]
fn each_module_imports_only_from_those_before_it() {
    let mut against = Vec::new();
    for (module, code) in all_sources() {
        for path in imports(&module, &code) {
            if !is_in_order(&module, &path) {
                against.push(format!("{} imports {}", module.join("::"), path.join("::")));
            }
        }
    }
    assert_eq!(against, [""; 0]);
}

#[test]
fn the_pure_layers_neither_wait_nor_look_outside() {
    let impure = Regex::new(concat!(
        r"\b(async|tokio|tracing|reqwest|e?println|(Timestamp|Zoned)::now)\b",
        r"|\bstd::(env|fs|io|net|process|thread|time)\b"
    ))
    .unwrap();
    for (module, code) in all_sources() {
        if ["model", "rules", "messages"].contains(&module[0].as_str()) {
            assert_eq!(impure.find(&code), None, "{}", module.join("::"));
        }
    }
}
