//! Works out how to run a crashed test again, from what its log showed on the way to it.
//!
//! | Module | Job |
//! | --- | --- |
//! | `invocation`, `script` | Read a command, and the commands of a script |
//! | `circumstances` | Which of them ran the crashed program |
//! | `harmless` | What may be repeated: a log is untrusted, and a command line may hold secrets |
//! | `command` | Writes the command |
//! | `abridge` | Holds the command lines in messages and excerpts to the same allow-list |
//! | `runs` | The same for a crash whose report is in another file |

mod abridge;
mod circumstances;
mod command;
mod harmless;
mod invocation;
mod runs;
mod script;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

pub use self::runs::TestRuns;
pub(crate) use self::{
    abridge::{abridged, abridged_from},
    circumstances::{Circumstances, Commands, CtestEntry, Framework, Notes, Process},
    invocation::{Invocation, Variables},
    runs::{Progress, Run},
    script::Shell,
};

/// What a log shows about how to run a crashed test again. It holds only programs, flags and
/// variables that are known to be harmless.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Reproduction {
    /// Such as `ubuntu-24.04`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub platform: Option<String>,
    /// One line for a POSIX shell.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// Without a command: the program that crashed, whose name is not that of a test.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub program: Option<String>,
    /// Without a command: the variables and flags that it ran with, quoted for a shell.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub options: Vec<String>,
    /// The log shows further arguments, options or variables, which were left out.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_partial: bool,
}

impl Reproduction {
    /// Whether the log showed nothing.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}
