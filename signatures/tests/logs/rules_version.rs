//! A change that alters a fingerprint raises `RULES_VERSION`, so that stores fingerprint again.

use alibi_signatures::{RULES_VERSION, Rules, Scanner};
use sha2::{Digest, Sha256};

use crate::{fixture, lab};

/// Each version, with the digest of the fingerprints that it makes of the fixtures.
/// Add a row for a new version. Change a row only when the fixtures change.
const DIGESTS: [(u32, &str); 1] = [(2, "979a4a4fa70bd1d9")];

#[test]
fn the_fingerprints_are_those_of_this_version() {
    let fixtures = fixture::all()
        .iter()
        .map(|fixture| fixture.log.clone().into_bytes());
    let (rules, mut digest) = (Rules::default(), Sha256::new());
    for log in fixtures.chain(lab::logs()) {
        let mut scanner = Scanner::new(&rules);
        scanner.feed(&log);
        for finding in scanner.findings().crashes {
            digest.update(serde_json::to_vec(&finding.fingerprint(&rules)).unwrap());
        }
    }
    let digest = String::from_iter(digest.finalize()[..8].iter().map(|it| format!("{it:02x}")));
    assert_eq!(
        DIGESTS.last(),
        Some(&(RULES_VERSION, digest.as_str())),
        "a fingerprint has changed: unless a fixture did, raise RULES_VERSION"
    );
}
