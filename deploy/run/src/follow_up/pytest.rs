//! Lists and runs pytest's cases through a plugin, so that its command line stays as it was.

use std::{env, fs, path::Path};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use super::{
    framework::{Framework, Listing, Outcome},
    runs::{Ran, Runs},
};
use crate::launch::Launch;

const PLUGIN: &str = "alibi_run_plugin";

pub struct Pytest<'a> {
    launch: &'a Launch,
    /// Holds the plugin, the cases that it is to run, and its results.
    folder: TempDir,
}

/// Whether a command is `pytest` or `python -m pytest`.
pub fn is_named_by(launch: &Launch) -> bool {
    let is_pytest = |word: &Path| {
        word.file_name()
            .is_some_and(|it| it.to_string_lossy().starts_with("pytest") || it == "py.test")
    };
    let script = launch
        .args
        .first()
        .filter(|_| launch.name().starts_with("python"));
    [Some(&launch.called), script]
        .into_iter()
        .flatten()
        .any(|it| is_pytest(it.as_ref()))
        || launch.args.windows(2).any(|it| it == ["-m", "pytest"])
}

impl<'a> Pytest<'a> {
    pub fn new(launch: &'a Launch) -> Result<Self> {
        let folder = TempDir::new().context("cannot make a temporary folder")?;
        fs::write(
            folder.path().join(format!("{PLUGIN}.py")),
            include_str!("alibi_run_plugin.py"),
        )?;
        Ok(Self { launch, folder })
    }

    /// Gives the plugin's lines, each a word and a case. Without `cases`, it only lists them.
    fn start(&self, cases: &[String], runs: &mut Runs) -> Result<(Ran, Vec<(String, String)>)> {
        let folder = self.folder.path();
        fs::write(folder.join("cases"), cases.join("\n"))?;
        fs::write(folder.join("results"), "")?;
        let paths = self
            .launch
            .variable("PYTHONPATH")
            .filter(|it| !it.is_empty());
        let paths = paths
            .iter()
            .flat_map(env::split_paths)
            .chain([folder.to_owned()]);
        let mut options = self.launch.variable("PYTEST_ADDOPTS").unwrap_or_default();
        options.push(format!(" -p {PLUGIN}"));
        let mut command = self.launch.command();
        command
            .env("PYTHONPATH", env::join_paths(paths)?)
            .env("PYTEST_ADDOPTS", options)
            .env("COVERAGE_FILE", folder.join("coverage"));
        let ran = runs.run(command)?;
        let results = fs::read_to_string(folder.join("results"))?;
        let lines = results.lines().filter_map(|it| it.split_once(' '));
        Ok((
            ran,
            lines
                .map(|(word, case)| (word.to_owned(), case.to_owned()))
                .collect(),
        ))
    }
}

impl Framework for Pytest<'_> {
    fn list(&self, runs: &mut Runs) -> Result<Listing> {
        let (_, lines) = self.start(&[], runs)?;
        let was_shuffled = lines.iter().any(|(word, _)| word == "shuffled");
        let cases = Vec::from_iter(lines.into_iter().map(|(_, case)| case));
        ensure!(!cases.is_empty(), "pytest does not list its tests");
        Ok(Listing {
            cases,
            was_shuffled,
        })
    }

    fn run(&self, cases: &[String], runs: &mut Runs) -> Result<(Ran, Vec<(String, Outcome)>)> {
        let (ran, lines) = self.start(cases, runs)?;
        let mut outcomes: Vec<(String, Outcome)> = Vec::new();
        for (word, case) in lines {
            outcomes.pop_if(|(last, _)| *last == case);
            let outcome = match word.as_str() {
                "passed" => Outcome::Passed,
                "skipped" => Outcome::Skipped,
                "failed" => Outcome::Failed,
                _ => Outcome::Unfinished,
            };
            outcomes.push((case, outcome));
        }
        Ok((ran, outcomes))
    }
}
