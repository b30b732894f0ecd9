//! Why Alibi closed or reopened an issue.

use super::markdown::code;
use super::phrases::{Site, counted, issue_link};
use crate::model::{Fix, IssueChange, Recovery, Silence};

const MAY_REOPEN: &str = "The issue reopens if it comes back.";

pub(super) fn changed(change: &IssueChange, site: &Site) -> String {
    match change {
        IssueChange::ReopenReturned { commit } => format!(
            "**Reopened:** it crashed again at {}, in code from after this issue was closed.",
            site.commit(commit)
        ),
        IssueChange::ReopenSplit => {
            "**Reopened:** a maintainer found that this is a bug of its own.".to_owned()
        }
        IssueChange::CloseDuplicate { of } => {
            format!("**Closed:** now tracked in {}.", issue_link(of))
        }
        IssueChange::CloseSilent(silence) => {
            format!(
                "**Closed, since it seems to be gone:** {} {MAY_REOPEN}",
                silent(silence)
            )
        }
        IssueChange::CloseRecovered(recovery) => format!("{} {MAY_REOPEN}", ended(recovery, site)),
        IssueChange::CloseEmpty => "**No crash is left here.**".to_owned(),
    }
}

pub(super) fn ended(recovery: &Recovery, site: &Site) -> String {
    let (job, branch) = (code(&recovery.job), code(&recovery.branch));
    let commit = recovery
        .fix
        .real()
        .map(|it| site.commit(it))
        .unwrap_or_default();
    let crashes = match recovery.crashes {
        1 => "once".to_owned(),
        runs => format!("in {runs} runs in a row"),
    };
    let since = match recovery.fix {
        Fix::Revert(_) => format!("passed after {commit} reverted a suspect"),
        _ => format!(
            "then passed {} from {commit} on, which luck gives less than a 1% chance",
            counted(recovery.passes.into(), "run")
        ),
    };
    format!("**The breakage has ended:** {job} crashed {crashes} on {branch}, and {since}.")
}

fn silent(silence: &Silence) -> String {
    let Silence {
        days,
        clean_runs,
        old_crashes,
        old_runs,
        chance,
    } = *silence;
    let chance = match chance < 0.0001 {
        true => "under 0.01%".to_owned(),
        false => format!("{:.2}%", chance * 100.0),
    };
    format!(
        "no crash in {days} days and {clean_runs} clean runs. \
         At its old rate, {old_crashes} of {old_runs} runs, that has a chance of {chance} by luck."
    )
}
