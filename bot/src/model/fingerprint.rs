//! A fingerprint as the ledger keeps it.

use alibi_signatures::{Candidate, Finding, Fingerprint, FingerprintId, Rules, SignatureId};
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

impl StoredFingerprint {
    pub fn candidate(&self) -> Candidate {
        Candidate {
            signature: self.signature,
            fingerprint: self.fingerprint.clone(),
            founder: self.joined.is_none(),
        }
    }

    /// Fingerprints its crash again, and keeps the helpers that were learnt.
    pub fn by_todays_rules(&self, finding: &Finding, rules: &Rules) -> Fingerprint {
        let mut fingerprint = finding.fingerprint(rules);
        fingerprint.learn_helpers(&[self.candidate()]);
        fingerprint
    }
}

/// How a fingerprint came to its signature: which other one it matched, and why.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Joined {
    pub via: FingerprintId,
    pub reason: String,
}
