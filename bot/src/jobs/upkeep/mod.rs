//! The work that no one webhook asks for: the periodic rounds, and the ends of breakages.

mod breakage;
mod deliveries;
mod rounds;
mod sweep;

pub use breakage::check_breakage;
pub use deliveries::recover_deliveries;
pub use rounds::{hourly_round, sync_installation};
pub use sweep::{prune, sweep};
