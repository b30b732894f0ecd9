//! Gives a crash its signature.

use alibi_signatures::{Evidence, Finding, Fingerprint, FingerprintId, Rules, SignatureId};
use jiff::Timestamp;

use super::signatures::FirstCrash;
use super::{Ledger, Result};
use crate::model::{Joined, Sighting, Signature, StoredFingerprint};
use crate::rules;

/// Where a crash was filed.
#[derive(Debug)]
pub struct Filing {
    pub signature: Signature,
    pub fingerprint: FingerprintId,
    /// Whether the crash identifies one bug.
    pub specific: bool,
    /// Other signatures with a stackless crash in this test, which may now identify no bug.
    pub doubted: Vec<SignatureId>,
}

impl Ledger {
    /// Matches a crash against the stored ones, and stores it if its fingerprint is new.
    pub async fn file_crash(
        &mut self,
        finding: &Finding,
        rules: &Rules,
        now: Timestamp,
    ) -> Result<Filing> {
        let mut fingerprint = finding.fingerprint(rules);
        let (matched, nominees) = self.look_up(&mut fingerprint).await?;

        let joined = matched.join.as_ref().and_then(|join| {
            let (via, stored) = nominees.iter().find(|(_, stored)| {
                stored.signature == join.signature && stored.fingerprint.id() == join.via
            })?;
            let reason = join.reason.clone();
            Some((stored, Joined { via: *via, reason }))
        });
        let existing = match &joined {
            Some((stored, _)) => self.exact_signature(stored.signature).await?,
            None => None,
        };
        let (id, mut signature) = match (joined, existing) {
            (Some((stored, joined)), Some(signature))
                if stored.fingerprint.id() == fingerprint.id() =>
            {
                (joined.via, signature)
            }
            (Some((_, joined)), Some(mut signature)) => {
                let id = self.free_fingerprint_id(&fingerprint).await?;
                signature.fingerprints.push(id);
                self.offer_lead(&mut signature, id, &fingerprint, false)
                    .await?;
                self.add_fingerprint(id, &fingerprint, finding, signature.id, Some(joined))
                    .await?;
                (id, signature)
            }
            _ => {
                let id = self.free_fingerprint_id(&fingerprint).await?;
                let signature = self.new_signature(id, &fingerprint, now).await?;
                self.add_fingerprint(id, &fingerprint, finding, signature.id, None)
                    .await?;
                (id, signature)
            }
        };

        // Anyone can paste, so only a sighting changes what is kept of a crash that CI has shown.
        if !self.was_sighted(id).await? {
            if self.is_removed_paste(id).await? {
                self.put((id,), &FirstCrash::of(finding));
            }
            self.replace_removed_lead(&mut signature).await?;
            self.learn_names(&signature, id, finding, rules).await?;
        }

        for near in &matched.near {
            if signature.add_near(near.signature, &near.reason)
                && let Some(mut other) = self.exact_signature(near.signature).await?
            {
                other.add_near(signature.id, &near.reason);
                self.save_signature(&other).await?;
            }
        }
        self.save_signature(&signature).await?;
        let is_new = nominees.iter().all(|(other, _)| *other != id);
        let doubted = (nominees.iter().map(|(_, stored)| stored))
            .filter(|it| is_new && it.signature != signature.id)
            .filter(|it| it.fingerprint.evidence() == Evidence::Test)
            .map(|it| it.signature)
            .collect();
        Ok(Filing {
            doubted,
            signature,
            fingerprint: id,
            specific: rules::is_specific(&fingerprint, matched.ambiguous),
        })
    }

    /// Lets a trunk's crash stand for its fingerprint and its signature, in place of one that only a
    /// pull request or a person showed. Call it before its sighting is saved.
    pub async fn prefer_trunks_crash(
        &mut self,
        signature: &mut Signature,
        id: FingerprintId,
        finding: &Finding,
        fingerprint: &Fingerprint,
    ) -> Result {
        if !self.is_on_trunk(id).await? {
            self.put((id,), &FirstCrash::of(finding));
        }
        self.offer_lead(signature, id, fingerprint, true).await
    }

    /// Notes where a fingerprint's first crash came from, if it is this one. A trunk's crash takes the
    /// place of one whose source is unknown, and any takes the place of a paste. Call it before its
    /// sighting is saved.
    pub async fn note_source(
        &mut self,
        id: FingerprintId,
        finding: &Finding,
        sighting: &Sighting,
    ) -> Result {
        let first = self.get::<FirstCrash>((id,)).await?;
        let is_better = sighting.origin.trunk().is_some() || !self.was_sighted(id).await?;
        if first.is_some_and(|it| it.source.is_none() && (is_better || it.finding == *finding)) {
            let first = FirstCrash {
                source: Some(sighting.into()),
                ..FirstCrash::of(finding)
            };
            self.put((id,), &first);
        }
        Ok(())
    }

    /// Gives the lead to another fingerprint if it is with a paste that has been removed.
    pub(super) async fn replace_removed_lead(&self, signature: &mut Signature) -> Result {
        if !self.is_removed_paste(signature.lead).await? {
            return Ok(());
        }
        let mut others = Vec::new();
        for &id in &signature.fingerprints {
            if !self.is_removed_paste(id).await?
                && let Some(StoredFingerprint { fingerprint, .. }) = self.fingerprint(id).await?
            {
                let rank = rules::lead_rank(self.is_on_trunk(id).await?, fingerprint.evidence());
                others.push((rank, id, fingerprint));
            }
        }
        if let Some((_, id, fingerprint)) = others.iter().min_by(|one, other| one.0.cmp(&other.0)) {
            signature.lead_with(*id, fingerprint);
        }
        Ok(())
    }

    /// Makes the fingerprint the signature's lead if it ranks before the present one.
    pub(super) async fn offer_lead(
        &self,
        signature: &mut Signature,
        id: FingerprintId,
        fingerprint: &Fingerprint,
        is_on_trunk: bool,
    ) -> Result {
        if id != signature.lead
            && rules::lead_rank(is_on_trunk, fingerprint.evidence())
                < rules::lead_rank(self.is_on_trunk(signature.lead).await?, signature.evidence)
        {
            signature.lead_with(id, fingerprint);
        }
        Ok(())
    }

    /// Fingerprints one page of the stored crashes by today's rules, leaving each in its signature.
    /// Returns the last one done if there may be more.
    pub async fn fingerprint_again(
        &mut self,
        rules: &Rules,
        after: Option<FingerprintId>,
    ) -> Result<Option<FingerprintId>> {
        let after = after.map(|id| (id,));
        let (rows, next) = self.page_after::<StoredFingerprint>(after, 500).await?;
        for ((id,), _) in rows {
            self.renew_fingerprint(id, rules).await?;
        }
        Ok(next.map(|(id,)| id))
    }

    /// Fingerprints one stored crash again, leaving it in its signature.
    pub(super) async fn renew_fingerprint(&mut self, id: FingerprintId, rules: &Rules) -> Result {
        let (stored, finding) = (self.fingerprint(id).await?, self.first_crash(id).await?);
        let Some((mut stored, finding)) = stored.zip(finding) else {
            return Ok(());
        };
        self.unindex(id, &stored).await?;
        stored.fingerprint = stored.by_todays_rules(&finding, rules);
        self.index(id, &stored).await?;
        if let Some(mut signature) = self.exact_signature(stored.signature).await?
            && signature.lead == id
        {
            signature.lead_with(id, &stored.fingerprint);
            self.save_signature(&signature).await?;
        }
        Ok(())
    }

    /// A signature of one fingerprint, under the first id that is free.
    pub(super) async fn new_signature(
        &self,
        founder: FingerprintId,
        fingerprint: &Fingerprint,
        now: Timestamp,
    ) -> Result<Signature> {
        for id in SignatureId::choices(founder) {
            if self.exact_signature(id).await?.is_none() {
                return Ok(Signature::new(id, founder, fingerprint, now));
            }
        }
        unreachable!("a repository cannot hold 2^32 signatures")
    }

    /// The fingerprint's own id, unless a crash that had it under earlier rules still holds it.
    async fn free_fingerprint_id(&self, fingerprint: &Fingerprint) -> Result<FingerprintId> {
        let mut id = fingerprint.id();
        while self.fingerprint(id).await?.is_some() {
            id = FingerprintId(id.0.wrapping_add(1));
        }
        Ok(id)
    }

    async fn add_fingerprint(
        &mut self,
        id: FingerprintId,
        fingerprint: &Fingerprint,
        finding: &Finding,
        signature: SignatureId,
        joined: Option<Joined>,
    ) -> Result {
        self.put((id,), &FirstCrash::of(finding));
        let stored = StoredFingerprint {
            fingerprint: fingerprint.clone(),
            signature,
            joined,
        };
        self.index(id, &stored).await
    }
}
