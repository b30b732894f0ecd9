//! Tests that imports run one way, and that the pure layers stay pure.

use std::fs;
use std::path::Path;

use regex::Regex;

/// A module, and the order of its children. Each imports only from those before it, and those that
/// are joined by `|` do not import one another.
#[rustfmt::skip]
const ORDERS: [(&str, &str); 4] = [
    ("", "model rules messages clock store clients metrics jobs server cli"),
    ("store", "kv queue|ledger"),
    ("jobs", "app context spec shared intake|publish|commands|upkeep dispatch"),
    ("server", "site pacer setup context operator admin web|webhook|health|background"),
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
            let code = code
                .split("#[cfg(test)]\nmod tests {")
                .next()
                .unwrap()
                .to_owned();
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

/// The paths in `code` that start with `crate::` or `super::`, from the crate's root.
fn imports(module: &[String], code: &str) -> Vec<Vec<String>> {
    let pattern =
        Regex::new(r"(crate::|(?:super::)+)((?:\w+::)*)(?:\{([^;]*)\}|(\w+|\*))").unwrap();
    let mut paths = Vec::new();
    for found in pattern.captures_iter(code) {
        let ups = found[1].matches("super").count();
        let start = &module[..if ups == 0 { 0 } else { module.len() - ups }];
        for end in found.get(3).or(found.get(4)).unwrap().as_str().split(',') {
            let rest = format!("{}{}", &found[2], end.trim());
            let rest = rest.split("::").map(str::to_owned);
            paths.push(start.iter().cloned().chain(rest).collect());
        }
    }
    paths
}

/// Whether `from` may import `to`. What a parent defines or re-exports comes after all its children.
fn is_in_order(from: &[String], to: &[String]) -> bool {
    let shared = from.iter().zip(to).take_while(|(a, b)| a == b).count();
    let order = ORDERS
        .iter()
        .find(|(parent, _)| *parent == from[..shared].join("::"));
    let (Some((_, order)), Some(from), Some(to)) = (order, from.get(shared), to.get(shared)) else {
        return true;
    };
    let rank = |name| {
        order
            .split(' ')
            .position(|it| it.split('|').any(|it| it == name))
    };
    rank(from).zip(rank(to)).is_some_and(|(from, to)| to < from)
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
    let impure = Regex::new(r"\basync\b|::now\(|\b(tokio|tracing|std::(fs|io|net|env))\b").unwrap();
    for (module, code) in all_sources() {
        if ["model", "rules", "messages"].contains(&module[0].as_str()) {
            assert_eq!(impure.find(&code), None, "{}", module.join("::"));
        }
    }
}
