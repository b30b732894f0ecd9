//! A repository's own settings, from `.github/alibi.toml` on its default branch.

use alibi_signatures::{Kind, Rules};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Globs, RepoConfig, Route, SettingsError, route, schema};

/// Alibi's settings for one repository. Every one is optional.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(title = "Alibi repository settings")]
pub struct RepoSettings {
    /// When a crash gets an issue.
    pub open_issue: OpenIssue,
    /// Branches that count as trunks, beside the default branch.
    pub trunks: Globs,
    /// Jobs whose logs are not read.
    pub ignore_jobs: Globs,
    /// The kinds of crash to track. By default all but `panic`.
    #[schemars(with = "Vec<schema::Kind>")]
    pub kinds: Vec<Kind>,
    /// Read and decide, but write nothing to GitHub.
    pub dry_run: bool,
    /// Re-run a run, once a commit, when each of its failed jobs has a known flaky crash.
    pub retry: bool,
    /// Labels for the issues that Alibi opens.
    #[serde(deserialize_with = "route::labels")]
    pub labels: Vec<String>,
    /// How many issues may open in a day. Further crashes are listed in one overflow issue.
    pub issues_per_day: u32,
    /// Whether a crash that was seen nowhere else gets a comment on its pull request.
    pub comment_on_new: bool,
    /// Labels and assignees by where in the code a crash happened.
    #[serde(rename = "route")]
    pub routes: Vec<Route>,
    /// The project's own wrapper frames and crash patterns.
    #[schemars(with = "schema::Rules")]
    pub rules: Rules,
}

/// When a crash gets an issue.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum OpenIssue {
    /// At its first sighting on a trunk, or on a second, unrelated pull request.
    #[default]
    Witnessed,
    /// At its first sighting anywhere.
    FirstSighting,
}

impl RepoSettings {
    /// Where in a repository the file is.
    pub const PATH: &str = ".github/alibi.toml";

    /// Reads the text of a settings file. An unknown key is an error, so that a typo is noticed.
    pub fn parse(text: &str) -> Result<Self, SettingsError> {
        Ok(RepoConfig::parse(text)?.settings)
    }

    /// The JSON Schema of the file, for editors.
    pub fn schema() -> String {
        format!("{:#}\n", schemars::schema_for!(RepoConfig).as_value())
    }
}

impl Default for RepoSettings {
    fn default() -> Self {
        Self {
            open_issue: OpenIssue::default(),
            trunks: Globs::default(),
            ignore_jobs: Globs::default(),
            kinds: Kind::ALL
                .iter()
                .copied()
                .filter(|&kind| kind != Kind::Panic)
                .collect(),
            dry_run: false,
            retry: false,
            labels: vec!["crash".to_owned()],
            issues_per_day: 5,
            comment_on_new: true,
            routes: Vec::new(),
            rules: Rules::default(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const EXAMPLE: &str = include_str!("../examples/repository.toml");

    #[test]
    fn an_empty_file_means_the_defaults() {
        let settings = RepoSettings::parse("").unwrap();
        assert_eq!(settings.open_issue, OpenIssue::Witnessed);
        assert!(settings.kinds.contains(&Kind::Segfault) && !settings.kinds.contains(&Kind::Panic));
        assert!(settings.comment_on_new && !settings.dry_run && !settings.retry);
        assert!(!settings.trunks.matches("main"));
    }

    #[test]
    fn the_example_is_read_as_windows_saves_it_too() {
        let from_windows = format!("\u{feff}{}", EXAMPLE.replace('\n', "\r\n"));
        for text in [EXAMPLE, &from_windows] {
            let settings = RepoSettings::parse(text).unwrap();
            assert!(settings.trunks.matches("release/1.2") && settings.trunks.matches("v1.x"));
            assert!(settings.ignore_jobs.matches("fuzz-nightly / linux"));
            assert_eq!(settings.routes[0].assignees, ["octocat"]);
            assert_ne!(settings.rules, Rules::default());
        }
    }

    #[test]
    fn a_job_can_be_listed_as_it_is_written() {
        let settings = RepoSettings::parse("ignore_jobs = ['test [gpu]']").unwrap();
        assert!(settings.ignore_jobs.matches("test [gpu]"));
    }

    #[test]
    fn a_mistake_is_named_with_its_line() {
        let route = "[[route]]\npaths = ['a']\nlabels = ['a']\n";
        let cases = [
            ("\ndryrun = true", 2, "unknown setting `dryrun`"),
            ("\n\nretry = 'yes'", 3, "expected a boolean"),
            ("open_issue = 'always'", 1, "`first-sighting`"),
            ("\nkinds = ['segv']", 2, "`segfault`"),
            ("\ntrunks = ['v[1']", 2, "bad pattern `v[1`"),
            ("\nlabels = [' ']", 2, "1 to 50 characters"),
            ("retry = true\nretry = true", 2, "duplicate key"),
            ("\nissues_per_day = -1", 2, "-1"),
            (&format!("{route}assignees = ['@org/team']"), 4, "a team"),
            (&format!("{route}[[route]]\nlabels = ['b']"), 4, "`paths`"),
            ("[rules]\nwrappers = ['*']", 2, "names no function"),
        ];
        for (text, line, cause) in cases {
            let error = RepoSettings::parse(text).unwrap_err();
            assert_eq!(error.line, Some(line), "{text}: {error}");
            assert!(error.message.contains(cause), "{text}: {error}");
        }
    }

    #[test]
    fn a_huge_file_is_refused() {
        let error = RepoSettings::parse(&"# filler\n".repeat(10_000)).unwrap_err();
        assert_eq!(error.to_string(), "the file is larger than 64 KiB");
    }

    #[test]
    fn the_committed_schema_is_current() {
        let parse = |text: &str| text.parse::<serde_json::Value>().unwrap();
        assert!(
            parse(include_str!("../alibi.schema.json")) == parse(&RepoSettings::schema()),
            "run `cargo run --bin alibi config schema > config/alibi.schema.json`"
        );
    }
}
