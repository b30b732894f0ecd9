//! Every text that Alibi posts on GitHub or shows of a signature's history, as pure functions.
//!
//! Text from a log, a job or a person enters only through [`markdown`], which keeps it inert.

mod backports;
mod claims;
mod closing;
mod comment;
mod companions;
mod crash;
mod dry_run;
mod evidence;
mod explanation;
mod follow_ups;
mod help;
mod hidden;
mod history;
mod issue;
mod markdown;
pub mod marker;
mod next_step;
mod notices;
mod overflow;
mod phrases;
mod rates;
mod repeating;
mod reply;
mod reproducing;
mod stacks;
mod suspects;
mod unexplained;
mod verdicts;
mod week;

pub use backports::{Backports, backports_comment};
pub use claims::FixClaim;
pub use comment::{PullView, pull_comment};
pub use crash::CrashView;
pub use dry_run::{WriteAction, rerun_jobs};
pub use explanation::{Explanation, explanation};
pub use help::help;
pub use hidden::{
    described_in_comment, described_in_issue, hidden_title, tracked_in_private, withdrawn,
};
pub use history::history_line;
pub use issue::{
    MAX_SUMMARIES, SignatureSummary, adopted_comment, issue_body, issue_title, quoted_log,
    with_notes_of,
};
pub use notices::{
    SETTINGS_CHECK, broken_settings_summary, broken_settings_title, no_longer_tracked, pointer,
};
pub use overflow::{MAX_OVERFLOW_ROWS, OVERFLOW_TITLE, Overflow, overflow_body};
pub use phrases::Site;
pub use reply::{
    fix_awaits_closing, fix_counts_now, hid, linked_unseen, refusal, reply, rerun_failed,
    rerun_refused, taken_out,
};
pub use verdicts::{CrashVerdict, VerdictContext};
pub use week::{
    DIGEST_TITLE, MAX_WEEK_ROWS, PreviewNotes, digest_body, preview_report, trend_meaning,
    trend_name,
};
