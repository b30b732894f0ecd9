//! Lists of patterns such as `release/*`.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use schemars::JsonSchema;
use serde::Deserialize;

const MOST_PATTERNS: usize = 100;
const LONGEST_PATTERN: usize = 256;

/// Patterns in which `*` stands for any text, `?` for one character and `{a,b}` for either.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(try_from = "Vec<String>")]
#[schemars(with = "Vec<String>")]
pub struct Globs {
    patterns: Vec<String>,
    set: GlobSet,
}

impl Globs {
    /// The pattern `*`.
    pub(crate) fn all() -> Self {
        Self::try_from(vec!["*".to_owned()]).unwrap_or_default()
    }

    /// Whether a pattern matches all of `name`. A pattern also matches its own text, so that a job
    /// called `test [gpu]` can be listed as it is written.
    pub fn matches(&self, name: &str) -> bool {
        self.set.is_match(name) || self.patterns.iter().any(|pattern| pattern == name)
    }

    /// Whether there are no patterns.
    pub fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }

    /// The patterns as they were written.
    pub fn patterns(&self) -> &[String] {
        &self.patterns
    }
}

impl TryFrom<Vec<String>> for Globs {
    type Error = String;

    fn try_from(patterns: Vec<String>) -> Result<Self, String> {
        if patterns.len() > MOST_PATTERNS {
            return Err(format!("a list holds at most {MOST_PATTERNS} patterns"));
        }
        let mut set = GlobSetBuilder::new();
        for pattern in &patterns {
            if !(1..=LONGEST_PATTERN).contains(&pattern.chars().count()) {
                return Err(format!("a pattern has 1 to {LONGEST_PATTERN} characters"));
            }
            let glob = GlobBuilder::new(pattern).backslash_escape(true).build();
            set.add(glob.map_err(|error| format!("bad pattern `{pattern}`: {}", error.kind()))?);
        }
        let set = set.build().map_err(|error| error.kind().to_string())?;
        Ok(Self { patterns, set })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_special_character_has_its_meaning() {
        for (pattern, name, expected) in [
            ("release/*", "release/1/hotfix", true),
            ("release/*", "old/release/1", false),
            ("v?.x", "v1.x", true),
            ("v?.x", "v12.x", false),
            ("{main,next}", "next", true),
            ("v[12]", "v2", true),
            ("v[12]", "v[12]", true),
            (r"all \*", "all *", true),
            (r"all \*", "all tests", false),
            ("src/**/pool.cc", "src/pool.cc", true),
            ("main", "Main", false),
        ] {
            let globs = Globs::try_from(vec![pattern.to_owned()]).unwrap();
            assert_eq!(globs.matches(name), expected, "{pattern} {name}");
        }
    }
}
