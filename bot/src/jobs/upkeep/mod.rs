//! The periodic work, which catches up with whatever no webhook said.

mod deliveries;
mod rounds;
mod sweep;

pub use deliveries::recover_deliveries;
pub use rounds::{hourly_round, sync_installation};
pub use sweep::{prune, sweep};
