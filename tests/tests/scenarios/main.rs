//! The real server against the GitHub stand-in, one module a topic. `docs/testing.md` says how
//! to run them and how to write another.

// Lets the helpers here unwrap, as the tests themselves may.
#![cfg(test)]

mod adoption;
mod agreement;
mod artifact_reading;
mod artifacts;
mod backports;
mod backups;
mod breakages;
mod budget;
mod cancelled_jobs;
mod ci_hosts;
mod ci_limits;
mod commands;
mod config_command;
mod data_folder;
mod deaths_on_purpose;
mod deliveries;
mod doctor;
mod exhausted_jobs;
mod families;
mod faults;
mod fix_claims;
mod fixes;
mod floods;
mod formats;
mod further_runs;
mod guests;
mod hiding;
mod import;
mod in_job;
mod incidents;
mod installations;
mod issue_fates;
mod issues;
mod later_tests;
mod logs;
mod matching;
mod merge_queue;
mod operators;
mod origins;
mod outages;
mod passing_jobs;
mod pastes;
mod port;
mod preview;
mod preview_week;
mod processes;
mod pull_comment;
mod rates;
mod real_logs;
mod regrouping;
mod released;
mod repeating;
mod repeats;
mod reproducing;
mod reruns;
mod scan;
mod secrets;
mod settings;
mod setup;
mod simulation;
mod stack_advice;
mod suspects;
mod trials;
mod untrusted_text;
mod verdicts;
mod visibility;
mod web;
mod weekly_digest;
mod witnesses;
mod wording;

/// What nearly every scenario needs.
mod prelude {
    pub use alibi_tests::github::*;
    pub use alibi_tests::harness::Verdict::*;
    pub use alibi_tests::harness::*;
    pub use alibi_tests::logs::*;
}
