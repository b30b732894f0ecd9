//! The steps that more than one group of handlers takes.

mod ancestry;
mod authorship;
mod claims;
mod crashes;
mod hiding;
mod hold;
mod lookalikes;
mod pull_facts;
mod pulls;
mod repository;
mod republish;
mod returns;
mod stats;
mod track_record;
pub mod tracking;
mod verdict;
mod witnesses;

pub use ancestry::{contains, with_commit_graph};
pub use authorship::{read_authorship, read_former_head};
pub use claims::claimed_fixes;
pub use crashes::{crash_view, crashes_on, grouped, job_runs_on, request_rerun};
pub use hiding::{follow_hide_kinds, hide_for_kind, set_visibility};
pub use hold::unless_held;
pub use lookalikes::republish_new;
pub use pull_facts::PullFacts;
pub use pulls::{remember_pull, suspect_pulls};
pub use repository::{refresh, start_past_issues};
pub use republish::{announce, renew_if_passing, republish_pulls, resume_deferred};
pub use returns::notice_return;
pub use stats::{job_stats_of, signature_silence, silence_of};
pub use track_record::note_split;
pub use verdict::verdict_on;
pub use witnesses::{latest_sightings, returned_at};
