//! Signatures kept in memory.

use std::collections::{HashMap, HashSet, hash_map::Entry};

use super::{Candidate, Match, POSTINGS_PER_KEY, find_match, nominate};
use crate::{Fingerprint, FingerprintId, IndexKey, SignatureId};

/// Files fingerprints under signatures, in memory. A store on disk can do the same with
/// [`Fingerprint::keys`], [`nominate`] and [`find_match`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Catalog {
    members: HashMap<FingerprintId, Candidate>,
    index: HashMap<IndexKey, Vec<FingerprintId>>,
    signatures: HashSet<SignatureId>,
}

/// Where a fingerprint was filed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Filed {
    /// Its signature, old or new.
    pub signature: SignatureId,
    /// How it relates to the earlier ones.
    pub matched: Match,
}

impl Catalog {
    /// Passes the blame over the helpers that the earlier crashes show, as filing it does.
    pub fn learn_helpers(&self, fingerprint: &mut Fingerprint) {
        fingerprint.learn_helpers(&self.candidates(&fingerprint.keys()));
    }

    /// Matches a fingerprint against the earlier ones, and remembers it.
    pub fn file(&mut self, mut fingerprint: Fingerprint) -> Filed {
        let (id, keys) = (fingerprint.id(), fingerprint.keys());
        let candidates = self.candidates(&keys);
        fingerprint.learn_helpers(&candidates);
        let matched = find_match(&fingerprint, &candidates);
        let signature = match &matched.join {
            Some(join) => join.signature,
            None => self.new_signature(id),
        };
        if let Entry::Vacant(entry) = self.members.entry(id) {
            entry.insert(Candidate {
                signature,
                fingerprint,
                founder: matched.join.is_none(),
            });
            for key in keys {
                let ids = self.index.entry(key).or_default();
                if ids.len() < POSTINGS_PER_KEY {
                    ids.push(id);
                }
            }
        }
        Filed { signature, matched }
    }

    fn candidates(&self, keys: &[IndexKey]) -> Vec<Candidate> {
        let postings = |key| self.index.get(key).cloned().unwrap_or_default();
        let nominees = nominate(&Vec::from_iter(keys.iter().map(postings)));
        let members = nominees.iter().filter_map(|id| self.members.get(id));
        members.cloned().collect()
    }

    fn new_signature(&mut self, founder: FingerprintId) -> SignatureId {
        let mut choices = SignatureId::choices(founder);
        choices
            .find(|&id| self.signatures.insert(id))
            .expect("memory runs out before the ids do")
    }
}
