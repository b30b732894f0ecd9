//! Finds native crashes in CI logs and tells which are the same bug.
//!
//! | Step | Takes | Gives |
//! | --- | --- | --- |
//! | [`Scanner`] | The bytes of a log, in chunks of any size | [`Findings`]: each [`Crash`], and what the log says about it |
//! | [`Finding::fingerprint`] | A crash | What stays the same between runs and builds |
//! | [`Catalog::file`] | A fingerprint | The [`SignatureId`] of its bug, old or new |
//! | [`agree`] | Two fingerprints | Whether one can vouch for the other |
//!
//! ```
//! use alibi_signatures::{Catalog, Evidence, Kind, Rules, Scanner};
//!
//! let nightly = "\
//! [ RUN      ] CartTest.Empties
//! free(): double free detected in tcache 2
//! Program received signal SIGABRT, Aborted.
//! #0  0x00007fc717f4e17d in abort () from /lib/libc.so.6
//! #1  0x00007f87f858b21c in free () from /lib/libc.so.6
//! #2  0x000055be3198607e in shop::Cart::DropExpired (this=0x7ffe) at cart.cc:88
//! ";
//! let pull_request = "\
//! 2025-03-04T10:00:00.1234567Z [ RUN      ] CartTest.Empties
//! 2025-03-04T10:00:00.2345678Z double free or corruption (out)
//! ";
//!
//! let rules = Rules::default();
//! let fingerprint = |log: &str| {
//!     let mut scanner = Scanner::new(&rules);
//!     scanner.feed(log.as_bytes());
//!     scanner.findings().crashes[0].fingerprint(&rules)
//! };
//!
//! let (first, second) = (fingerprint(nightly), fingerprint(pull_request));
//! assert_eq!(first.kind(), Kind::DoubleFree);
//! assert_eq!(first.culprit(), Some("shop::Cart::DropExpired"));
//! assert_eq!(second.evidence(), Evidence::Test);
//!
//! // The second log has no stack, but the same test dies the same way.
//! let mut catalog = Catalog::default();
//! assert_eq!(catalog.file(first).signature, catalog.file(second).signature);
//! ```
//!
//! The crate is synchronous, and knows no network and no database. Scanning takes constant memory
//! and linear time, and no input makes it fail; a [`Limit`] says when a bound cut something off.
//! To keep signatures on disk, index each fingerprint under its [`keys`](Fingerprint::keys), and use
//! [`nominate`] and [`find_match`] as [`Catalog`] does.

#![deny(missing_docs)]

mod account;
mod blame;
mod checkout;
mod crash;
#[cfg(test)]
mod examples;
mod finding;
mod fingerprint;
mod follow_up;
mod formats;
mod frames;
mod glob;
mod heap;
mod ids;
mod kind;
mod lazy_regex;
mod limits;
mod literal_search;
mod matching;
mod name_list;
mod quote;
mod read;
mod redact;
mod repo_files;
mod reporter;
mod reproduce;
mod rules;
mod scan;
mod stack;
mod suppression;
mod test_names;

pub use account::{Attachments, OutputOf};
pub use crash::{Crash, Frame, Report, Stack, StackRole};
pub use finding::{ArtifactFile, Finding, Findings, TestSource};
pub use fingerprint::{Evidence, Fingerprint, FrameNote, RULES_VERSION, explain};
pub use follow_up::{CrashedProcess, FurtherRuns, LaterTests};
pub use ids::{FingerprintId, IndexKey, ParseIdError, SignatureId};
pub use kind::Kind;
pub use limits::Limit;
pub use matching::{
    Agreement, Candidate, Catalog, Filed, Grade, Join, Match, Near, POSTINGS_PER_KEY, agree,
    find_match, nominate,
};
pub use redact::redact;
pub use repo_files::RepoFiles;
pub use reproduce::{Reproduction, TestRuns};
pub use rules::Rules;
pub use scan::{Scanner, scan_text};
pub use stack::{DropReason, Role};
pub use suppression::Suppression;
