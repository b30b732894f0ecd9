//! Lists and runs the cases of a Catch2 program, of version 2 or 3. Each case gets a process of its
//! own, since the usual output names only those that fail.

use std::ffi::OsString;

use anyhow::{Context, Result, ensure};

use super::{
    framework::{Framework, Listing, Outcome},
    runs::{Ran, Runs},
};
use crate::launch::Launch;

pub const MARKS: &[&str] = &["N5Catch", "--use-colour", "--colour-mode"];
/// The options that take no value. Any other, such as a project's own, is taken to have one.
const SWITCHES: [&str; 17] = [
    "-s",
    "--success",
    "-b",
    "--break",
    "-e",
    "--nothrow",
    "-i",
    "--invisibles",
    "-a",
    "--abort",
    "-#",
    "--filenames-as-tags",
    "--allow-running-no-tests",
    "--skip-benchmarks",
    "--benchmark-no-analysis",
    "--libidentify",
    "--list-listeners",
];
/// Those that would write over the report of the first run, or change the form of the output.
const OUTPUT_OPTIONS: [&str; 8] = [
    "-o",
    "--out",
    "-r",
    "--reporter",
    "-v",
    "--verbosity",
    "--use-colour",
    "--colour-mode",
];
/// Those that choose cases, as the words outside any option do.
const CHOOSING_OPTIONS: [&str; 4] = ["-f", "--input-file", "--shard-count", "--shard-index"];

pub struct Catch2<'a> {
    launch: &'a Launch,
    /// Each option with its value, and each other word alone.
    groups: Vec<&'a [OsString]>,
    help: String,
}

impl<'a> Catch2<'a> {
    pub fn new(launch: &'a Launch, runs: &mut Runs) -> Result<Self> {
        let help = Vec::from_iter(runs.run(launch.command_with(["--help"]))?.lines()?).join(" ");
        let takes = |option: &OsString, next: &OsString| {
            let (option, next) = (option.to_string_lossy(), next.to_string_lossy());
            option.starts_with('-')
                && !option.contains('=')
                && !SWITCHES.contains(&&*option)
                && !next.starts_with('-')
        };
        Ok(Self {
            launch,
            groups: launch.args.chunk_by(takes).collect(),
            help: help.replace(' ', ""),
        })
    }

    fn args(&self, is_wanted: impl Fn(&str) -> bool) -> impl Iterator<Item = OsString> {
        let wanted = move |group: &&&[OsString]| {
            let name = name_of(group);
            !OUTPUT_OPTIONS.contains(&name.as_str()) && is_wanted(&name)
        };
        self.groups
            .iter()
            .filter(wanted)
            .flat_map(|it| it.iter().cloned())
    }

    fn was_shuffled(&self) -> bool {
        let order = self.groups.iter().rfind(|it| name_of(it) == "--order");
        let order = order
            .and_then(|it| it.last())
            .map(|it| it.to_string_lossy());
        order.map_or(self.help.contains("defaultstorand"), |it| {
            it.contains("rand")
        })
    }
}

impl Framework for Catch2<'_> {
    fn list(&self, runs: &mut Runs) -> Result<Listing> {
        let mut command = self.launch.command_with(self.args(|_| true));
        match self.help.contains("--list-test-names-only") {
            true => command.arg("--list-test-names-only"),
            false => command.args(["--list-tests", "--verbosity", "quiet"]),
        };
        let ran = runs.run(command)?;
        // It quotes a name that starts like a tag of a file.
        let unquoted = |line: String| {
            line.strip_prefix("\"#")
                .and_then(|it| it.strip_suffix('"'))
                .map_or(line.clone(), |it| format!("#{it}"))
        };
        let cases = Vec::from_iter(ran.lines()?.filter(|it| !it.is_empty()).map(unquoted));
        ensure!(
            self.help.contains("--list-tests") && !ran.has_crashed() && !cases.is_empty(),
            "{} does not list its tests",
            self.launch.name()
        );
        Ok(Listing {
            cases,
            was_shuffled: self.was_shuffled(),
        })
    }

    fn run(&self, cases: &[String], runs: &mut Runs) -> Result<(Ran, Vec<(String, Outcome)>)> {
        let case = cases.first().context("there is no test to run")?;
        let mut command = self
            .launch
            .command_with(self.args(|it| it.starts_with('-') && !CHOOSING_OPTIONS.contains(&it)));
        command.arg(escaped(case)).env_remove("XML_OUTPUT_FILE");
        let mut ran = runs.run(command)?;
        let is_summary = |it: &String| {
            ["test cases:", "All tests passed", "No tests ran"]
                .iter()
                .any(|start| it.starts_with(start))
        };
        let outcome = match ran.lines()?.filter(is_summary).last() {
            Some(summary) if summary.starts_with("No tests ran") => Outcome::Unknown,
            None => Outcome::Unfinished,
            _ if ran.has_crashed() && ran.ending.status > 128 => Outcome::Unfinished,
            Some(summary) if summary.ends_with(" skipped") && !summary.contains("failed") => {
                Outcome::Skipped
            }
            _ if ran.ending.status == 0 => Outcome::Passed,
            _ => Outcome::Failed,
        };
        // Version 3 fails if no case passed.
        if matches!(outcome, Outcome::Skipped | Outcome::Unknown) {
            ran.ending.status = 0;
        }
        Ok((ran, vec![(case.clone(), outcome)]))
    }
}

fn name_of(group: &[OsString]) -> String {
    let first = group
        .first()
        .map(|it| it.to_string_lossy())
        .unwrap_or_default();
    first.split('=').next().unwrap_or_default().to_owned()
}

/// A name as a pattern that matches only itself, and is no option.
fn escaped(case: &str) -> String {
    let mut pattern = String::new();
    for (index, letter) in case.char_indices() {
        if "\\,[]\"~".contains(letter) || index == 0 && "-/".contains(letter) {
            pattern.push('\\');
        }
        pattern.push(letter);
    }
    pattern
}
