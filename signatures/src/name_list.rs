//! Reads the lists of names in `data/`.

use regex::bytes::Regex;
use rustc_hash::FxHashSet;

/// One section of a file in `data/`.
pub struct List {
    names: FxHashSet<&'static str>,
    /// The entries with a `*`, as one pattern. `globset` would first take each name for a path.
    globs: Option<Regex>,
}

impl List {
    pub fn has(&self, name: &str) -> bool {
        self.names.contains(name)
            || (self.globs.as_ref()).is_some_and(|globs| globs.is_match(name.as_bytes()))
    }

    /// The entries between the line `[name]` and the next such line.
    pub fn read(file: &'static str, name: &str) -> Self {
        let heading = |line: &'static str| line.strip_prefix('[')?.strip_suffix(']');
        let lines = file
            .lines()
            .skip_while(|&line| heading(line) != Some(name))
            .skip(1);
        let lines = lines
            .take_while(|&line| heading(line).is_none())
            .filter(|line| !line.starts_with('#'));
        let (globs, names): (Vec<_>, Vec<_>) = lines
            .flat_map(str::split_whitespace)
            .partition(|entry| entry.contains('*'));
        assert!(file.contains(&format!("[{name}]")), "no [{name}]");
        Self {
            names: names.into_iter().collect(),
            globs: (!globs.is_empty()).then(|| any_of(&globs)),
        }
    }
}

fn any_of(globs: &[&str]) -> Regex {
    let pattern = |glob: &&str| regex::escape(glob).replace(r"\*", ".*");
    let patterns: Vec<String> = globs.iter().map(pattern).collect();
    Regex::new(&format!("(?-u)^(?:{})$", patterns.join("|"))).expect("built-in patterns are valid")
}
