//! Reads the lists of names in `data/`.

use globset::GlobSet;
use rustc_hash::FxHashSet;

use crate::glob;

/// One section of a file in `data/`.
pub struct List {
    names: FxHashSet<&'static str>,
    /// The entries with a `*`.
    globs: GlobSet,
}

impl List {
    pub fn has(&self, name: &str) -> bool {
        self.names.contains(name) || !self.globs.is_empty() && self.globs.is_match(name)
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
            globs: GlobSet::new(globs.into_iter().map(glob::stars_only))
                .expect("built-in patterns are valid"),
        }
    }
}
