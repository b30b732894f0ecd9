//! Makes `globset` globs of patterns in which only `*` is special.

use globset::{Glob, GlobBuilder};

/// A glob for whole texts, in which `*` stands for any text and all else for itself.
///
/// Function names and log lines are full of `[]`, `{}`, `?` and `\`.
pub fn stars_only(pattern: &str) -> Glob {
    let pieces: Vec<String> = pattern.split('*').map(globset::escape).collect();
    let mut glob: Vec<char> = pieces.join("*").chars().collect();
    // To `globset`, `**` means folders.
    glob.dedup_by(|a, b| (*a, *b) == ('*', '*'));
    let glob = String::from_iter(glob);
    let glob = GlobBuilder::new(&glob).backslash_escape(false).build();
    glob.expect("all that could be invalid is escaped")
}
