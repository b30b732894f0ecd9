//! Lists and runs the cases of a googletest program.

use std::process::Command;

use anyhow::{Result, ensure};

use super::{
    framework::{Framework, Listing, Outcome},
    runs::{Ran, Runs},
};
use crate::launch::Launch;

/// In a program that holds the library, and in one that links to it.
pub const MARKS: &[&str] = &[
    "GTEST_SHARD_INDEX",
    "N7testing8internal23MakeAndRegisterTestInfo",
];
/// The flags that would repeat or hide cases, or write over the report of the first run.
const DROPPED_FLAGS: [&str; 7] = [
    "output",
    "repeat",
    "shuffle",
    "brief",
    "fail_fast",
    "color",
    "stream_result_to",
];
const DROPPED_VARIABLES: [&str; 5] = [
    "GTEST_SHARD_INDEX",
    "GTEST_TOTAL_SHARDS",
    "GTEST_SHARD_STATUS_FILE",
    "XML_OUTPUT_FILE",
    "TEST_PREMATURE_EXIT_FILE",
];
/// Linux takes 128 KiB in one argument, and Windows 32 KiB in all.
const MAX_FILTER_BYTES: usize = 30_000;

pub struct Googletest<'a>(pub &'a Launch);

impl Googletest<'_> {
    fn command(&self, last: String) -> Command {
        let is_dropped = |arg: &str| {
            DROPPED_FLAGS
                .iter()
                .any(|flag| value_in(arg, flag).is_some())
        };
        let args = (self.0.args.iter()).filter(|it| !it.to_str().is_some_and(is_dropped));
        let mut command = self.0.command_with(args);
        for name in DROPPED_FLAGS
            .map(variable_of)
            .iter()
            .map(String::as_str)
            .chain(DROPPED_VARIABLES)
        {
            command.env_remove(name);
        }
        // A file of flags may name a report too.
        command.args(["--gtest_output=".to_owned(), last]);
        command
    }

    fn is_on(&self, flag: &str) -> bool {
        let in_args = self
            .0
            .args
            .iter()
            .rev()
            .find_map(|it| value_in(it.to_str()?, flag).map(String::from));
        let value = in_args.or_else(|| self.0.variable(&variable_of(flag))?.into_string().ok());
        value.is_some_and(|it| !it.starts_with(['0', 'f', 'F']))
    }

    fn number(&self, variable: &str) -> Option<usize> {
        self.0.variable(variable)?.to_str()?.parse().ok()
    }
}

impl Framework for Googletest<'_> {
    fn list(&self, runs: &mut Runs) -> Result<Listing> {
        let ran = runs.run(self.command("--gtest_list_tests".to_owned()))?;
        let mut cases = listed(ran.lines()?);
        ensure!(
            !cases.is_empty(),
            "{} does not list its tests",
            self.0.name()
        );
        if !self.is_on("also_run_disabled_tests") {
            cases.retain(|it| {
                !it.split(['.', '/'])
                    .any(|part| part.starts_with("DISABLED_"))
            });
        }
        // The list has the cases of all shards, which are dealt out in turn.
        if let (Some(index), Some(total @ 1..)) = (
            self.number("GTEST_SHARD_INDEX"),
            self.number("GTEST_TOTAL_SHARDS"),
        ) {
            cases = cases.into_iter().skip(index).step_by(total).collect();
        }
        Ok(Listing {
            cases,
            was_shuffled: self.is_on("shuffle"),
        })
    }

    fn run(&self, cases: &[String], runs: &mut Runs) -> Result<(Ran, Vec<(String, Outcome)>)> {
        let mut filter = String::new();
        for case in cases {
            if filter.len() < MAX_FILTER_BYTES {
                filter.extend([case, ":"]);
            }
        }
        let ran =
            runs.run(self.command(format!("--gtest_filter={}", filter.trim_end_matches(':'))))?;
        let outcomes = outcomes(ran.lines()?);
        Ok((ran, outcomes))
    }
}

fn variable_of(flag: &str) -> String {
    format!("GTEST_{}", flag.to_uppercase())
}

/// A flag without a value gives an empty one.
fn value_in<'a>(arg: &'a str, flag: &str) -> Option<&'a str> {
    let (name, value) = arg.split_once('=').unwrap_or((arg, ""));
    (name.strip_prefix("--gtest_") == Some(flag)).then_some(value)
}

/// A suite stands on a line of its own, and its cases indented below it. Either may have a comment.
fn listed(lines: impl Iterator<Item = String>) -> Vec<String> {
    let (mut cases, mut suite) = (Vec::new(), None);
    for line in lines {
        let name = line.split("  # ").next().unwrap_or_default();
        match name.strip_prefix("  ") {
            _ if name.trim_start().contains(' ') => suite = None,
            Some(case) => cases.extend(suite.as_ref().map(|suite| format!("{suite}{case}"))),
            None => suite = name.ends_with('.').then(|| name.to_owned()),
        }
    }
    cases
}

fn outcomes(lines: impl Iterator<Item = String>) -> Vec<(String, Outcome)> {
    let ends = [
        ("[       OK ] ", Outcome::Passed),
        ("[  SKIPPED ] ", Outcome::Skipped),
        ("[  FAILED  ] ", Outcome::Failed),
    ];
    let mut outcomes = Vec::new();
    for line in lines {
        // A case may leave its last line of output unfinished.
        let name_after = |mark| line.rsplit_once(mark)?.1.split([' ', ',']).next();
        if let Some(case) = name_after("[ RUN      ] ") {
            outcomes.push((case.to_owned(), Outcome::Unfinished));
        } else if let Some((case, outcome @ Outcome::Unfinished)) = outcomes.last_mut()
            && let Some((_, end)) = ends
                .iter()
                .find(|(mark, _)| name_after(*mark) == Some(case))
        {
            *outcome = *end;
        }
    }
    outcomes
}
