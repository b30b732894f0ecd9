//! A fingerprint as the ledger keeps it.

use alibi_signatures::{Candidate, Finding, Fingerprint, FingerprintId, Rules, SignatureId};
use serde::{Deserialize, Serialize};

use crate::model::{Origin, Sha, Sighting, Tested};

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

/// The job run whose report stands for a fingerprint. Its lines and its command hold for that run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReportSource {
    pub commit: Sha,
    pub tested: Tested,
    pub job: String,
    pub url: Option<String>,
}

impl From<&Sighting> for ReportSource {
    fn from(sighting: &Sighting) -> Self {
        let tested = match (&sighting.origin, &sighting.tested) {
            // It may be the run of a pull request that was not found.
            (Origin::Other, Tested::Commit) => Tested::Unstated {
                base_at_least: None,
            },
            (_, tested) => tested.clone(),
        };
        Self {
            commit: sighting.commit.clone(),
            tested,
            job: sighting.job.name.clone(),
            url: sighting.url.clone(),
        }
    }
}

/// How a fingerprint came to its signature: which other one it matched, and why.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Joined {
    pub via: FingerprintId,
    pub reason: String,
}
