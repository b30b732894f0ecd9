//! The ways out: GitHub, other CI services, and reading the logs and archives that they give.

pub mod ci;
pub mod github;

pub mod logs;
pub mod outbound;
#[cfg(test)]
mod scripted;
