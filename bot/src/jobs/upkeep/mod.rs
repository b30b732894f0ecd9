//! The work that no one webhook asks for: the periodic rounds, and the ends of breakages.

mod breakage;
mod cleaning;
mod deliveries;
mod outcomes;
mod reindexing;
mod rounds;
mod sweep;

pub use breakage::check_breakage;
pub use cleaning::clean_once;
pub use deliveries::recover_deliveries;
pub use outcomes::find_outcomes;
pub use reindexing::reindex;
pub use rounds::{hourly_round, sync_installation};
pub use sweep::{prune, sweep};
