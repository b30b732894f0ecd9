//! A fingerprint as the ledger keeps it.

use alibi_signatures::{Fingerprint, FingerprintId, SignatureId};
use serde::{Deserialize, Serialize};

/// A fingerprint and its signature. Its id stays the same when new rules fingerprint its crash again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoredFingerprint {
    pub fingerprint: Fingerprint,
    /// Never a merged signature.
    pub signature: SignatureId,
    /// None for the founder of a signature.
    pub joined: Option<Joined>,
}

/// How a fingerprint came to its signature: which other one it matched, and why.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Joined {
    pub via: FingerprintId,
    pub reason: String,
}
