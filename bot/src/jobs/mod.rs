//! The work that the queue runs. Start reading at `dispatch`, which names each job's handler.
//!
//! The handlers are in four groups: `intake`, `publish`, `commands` and `upkeep`. They enqueue one
//! another's jobs and never import one another. A step that several of them take is in `shared`.

mod app;
mod commands;
mod context;
mod dispatch;
mod intake;
mod publish;
mod shared;
mod spec;
#[cfg(test)]
mod tests;
mod upkeep;

pub use app::App;
pub use spec::PERIODIC_JOBS;
