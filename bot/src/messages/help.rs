//! How each command is written and what it does, for `/alibi help` and for refusals.

use crate::model::CommandName;

pub fn help() -> String {
    let rows = CommandName::ALL.map(|(command, _)| {
        let (usage, effect) = usage_and_effect(command);
        format!("| `/alibi {}` | {effect} |", usage.replace('|', "\\|"))
    });
    format!(
        "| Command | Effect |\n| --- | --- |\n{}\n\n\
         `SIG` is a signature's id, which can be left out where the thread has just one. \
         Changes need write permission, and labels triage. `explain` and `help` are for anyone, \
         and `retry` also for the author of a pull request with a known crash.",
        rows.join("\n")
    )
}

pub(super) fn usage(command: CommandName) -> &'static str {
    usage_and_effect(command).0
}

#[rustfmt::skip]
fn usage_and_effect(command: CommandName) -> (&'static str, &'static str) {
    match command {
        CommandName::Label => ("label [SIG] a, b", "Labels the signature and its issue"),
        CommandName::Unlabel => ("unlabel [SIG] a, b", "Removes those labels"),
        CommandName::Merge => ("merge [SIG|all] into SIG|#N", "Makes signatures one, and closes the spare issue"),
        CommandName::Split => ("split SIG|FINGERPRINT", "Undoes a merge, takes a crash out of an incident, or takes one fingerprint out"),
        CommandName::Link => ("link [SIG] #N|owner/repo#N", "Tracks it in an existing issue"),
        CommandName::Open => ("open [SIG]", "Opens its issue now"),
        CommandName::Ignore => ("ignore [SIG] [for 30d]", "Keeps counting it, but says nothing"),
        CommandName::Unignore => ("unignore [SIG]", "Reports it again"),
        CommandName::Hide => ("hide [SIG]", "Keeps its details from the public, and removes those that Alibi has posted"),
        CommandName::Unhide => ("unhide [SIG]", "Makes it public again"),
        CommandName::FixedBy => ("fixed-by [SIG] SHA|#N", "Adds a fix commit, such as a backport"),
        CommandName::Retry => ("retry", "Re-runs the jobs that crashed, once their run has ended"),
        CommandName::Explain => ("explain [SIG]", "Shows the frames used, the match and the witnesses"),
        CommandName::Help => ("help", "Shows this table"),
    }
}
