//! Merging and splitting. Sightings hang on fingerprints, so both only move pointers.
//!
//! The caller saves the two signatures.

use alibi_signatures::FingerprintId;
use jiff::Timestamp;

use super::{Ledger, Result};
use crate::model::{Fixes, Signature, StoredFingerprint};
use crate::rules;

impl Ledger {
    /// Moves the fingerprints of `merged` into `kept`.
    pub async fn merge(&mut self, merged: &mut Signature, kept: &mut Signature) -> Result {
        merged.merged_into = Some(kept.id);
        kept.fingerprints.extend(&merged.fingerprints);
        kept.declared.extend(&merged.declared);
        kept.declared.extend([kept.lead, merged.lead]);
        kept.remember_fixes(Fixes::past(merged));
        for fixes in self.own_fixes(merged).await? {
            kept.disowned_fixes.remove(&fixes.closed_at);
        }
        kept.returned_at = kept.returned_at.max(merged.returned_at);
        kept.labels.extend(merged.labels.iter().cloned());
        kept.visibility = kept.visibility.max(merged.visibility);
        kept.near.remove(&merged.id);
        kept.apart.remove(&merged.id);
        for (&other, reason) in &merged.near {
            kept.add_near(other, reason);
        }
        self.regroup(kept).await
    }

    /// Undoes a merge. `holder` is the signature that `merged` resolves to.
    pub async fn restore(&mut self, merged: &mut Signature, holder: &mut Signature) -> Result {
        let mut returning = Vec::new();
        for &id in &holder.fingerprints {
            // One that joined since the merge follows the fingerprint that it matched.
            let joined = self.fingerprint(id).await?.and_then(|stored| stored.joined);
            let follows = joined.is_some_and(|joined| returning.contains(&joined.via));
            if follows || merged.fingerprints.contains(&id) {
                returning.push(id);
            }
        }
        merged.merged_into = None;
        merged.fingerprints = returning;
        let theirs = self.own_fixes(merged).await?.into_iter();
        let theirs = theirs.map(|it| it.closed_at);
        (holder.disowned_fixes).extend(theirs.filter(|&at| holder.fixed_at != Some(at)));
        self.separate(merged, holder).await
    }

    /// Gives one of the fingerprints of `holder` a signature of its own.
    pub async fn take_out(
        &mut self,
        id: FingerprintId,
        mut stored: StoredFingerprint,
        holder: &mut Signature,
        now: Timestamp,
    ) -> Result<Signature> {
        let mut taken = self.new_signature(id, &stored.fingerprint, now).await?;
        stored.joined = None;
        self.put((id,), &stored);
        self.separate(&mut taken, holder).await?;
        Ok(taken)
    }

    async fn separate(&mut self, leaving: &mut Signature, holder: &mut Signature) -> Result {
        holder
            .fingerprints
            .retain(|id| !leaving.fingerprints.contains(id));
        leaving.visibility = holder.visibility;
        let (leaving_id, holder_id) = (leaving.id, holder.id);
        for (signature, other) in [(leaving, holder_id), (holder, leaving_id)] {
            signature.near.remove(&other);
            signature.apart.insert(other);
            self.regroup(signature).await?;
            signature.returned_at = rules::own_return(signature, &self.own_fixes(signature).await?);
        }
        Ok(())
    }

    /// Points the signature's fingerprints at it, and works out again what follows from them.
    async fn regroup(&mut self, signature: &mut Signature) -> Result {
        signature.forget_suspects();
        for (position, id) in signature.fingerprints.clone().into_iter().enumerate() {
            let Some(mut stored) = self.fingerprint(id).await? else {
                continue;
            };
            stored.signature = signature.id;
            if position == 0 {
                stored.joined = None;
                signature.lead_with(id, &stored.fingerprint);
            }
            let is_on_trunk = self.is_on_trunk(id).await?;
            self.offer_lead(signature, id, &stored.fingerprint, is_on_trunk)
                .await?;
            self.put((id,), &stored);
        }
        self.replace_removed_lead(signature).await?;
        self.count_again(signature).await?;
        self.check_pasted(signature).await
    }
}
