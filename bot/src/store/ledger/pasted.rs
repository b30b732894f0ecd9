//! Which texts hold which crashes, so that a crash leaves with its last paste.
//!
//! A [`Paste`] holds only the crashes that can be witnesses. These tables have all that were filed.

use std::collections::BTreeSet;

use alibi_signatures::{Finding, FingerprintId, Rules};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::listing::CrashNames;
use super::signatures::FirstCrash;
use super::table::Table;
use super::{Filing, Ledger, Result};
use crate::model::{IssueNumber, IssueState, Paste, PastedIn, Signature, Tracker};
use crate::store::kv::Scan;

/// The search for a crash's oldest paste reads so many, from the oldest issue on.
const MOST_DATED: usize = 10;

/// The crashes in one text.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct FiledText(BTreeSet<FingerprintId>);

impl Table for FiledText {
    const NAME: &'static str = "filed_texts";
    type Key = (IssueNumber, PastedIn);
}

/// The address of a text that holds a crash.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct PastePlace(String);

impl Table for PastePlace {
    const NAME: &'static str = "paste_places";
    type Key = (FingerprintId, IssueNumber, PastedIn);
}

impl Ledger {
    /// The crashes that a text holds.
    pub async fn pasted_in(
        &self,
        issue: IssueNumber,
        text: PastedIn,
    ) -> Result<BTreeSet<FingerprintId>> {
        if let Some(FiledText(fingerprints)) = self.get((issue, text)).await? {
            return Ok(fingerprints);
        }
        // Format 1 has only this.
        let paste = self.paste(issue, text).await?.into_iter();
        Ok((paste.flat_map(|it| it.crashes).map(|it| it.fingerprint)).collect())
    }

    /// Notes the crashes that a text holds from now on. Call it before its [`Paste`] is changed.
    pub async fn set_pasted(
        &mut self,
        issue: IssueNumber,
        text: PastedIn,
        url: &str,
        fingerprints: BTreeSet<FingerprintId>,
    ) -> Result {
        let earlier = self.pasted_in(issue, text).await?;
        for &id in earlier.difference(&fingerprints) {
            self.delete::<PastePlace>((id, issue, text));
            if let Some(mut first) = self.crash_of_only(id, issue, text).await? {
                first.is_removed = true;
                self.put((id,), &first);
                self.delete::<CrashNames>((id,));
            }
        }
        for &id in &fingerprints {
            self.put((id, issue, text), &PastePlace(url.to_owned()));
        }
        for &id in earlier.union(&fingerprints) {
            if let Some(mut signature) = self.signature_of(id).await? {
                signature.is_unpasted = self.pastes_of(&signature, 1).await?.is_empty();
                signature.first_pasted_at = self.first_pasted_at(&signature).await?;
                if fingerprints.contains(&id) {
                    self.save_signature(&signature).await?;
                } else {
                    self.replace_removed_lead(&mut signature).await?;
                    self.save_with_new_names(&signature).await?;
                }
            }
        }
        match fingerprints.is_empty() {
            true => self.delete::<FiledText>((issue, text)),
            false => self.put((issue, text), &FiledText(fingerprints)),
        }
        Ok(())
    }

    /// Shows a crash as its text has it today, if nothing else has shown it. So what is edited out goes.
    pub async fn follow_edit(
        &mut self,
        issue: IssueNumber,
        text: PastedIn,
        filing: &Filing,
        finding: &Finding,
        rules: &Rules,
    ) -> Result {
        let id = filing.fingerprint;
        let first = self.crash_of_only(id, issue, text).await?;
        if first.is_some_and(|it| it.finding != *finding) {
            self.put((id,), &FirstCrash::of(finding));
            self.delete::<CrashNames>((id,));
            (self.learn_names(&filing.signature, id, finding, rules)).await?;
        }
        Ok(())
    }

    /// A fingerprint's stored crash, unless CI or another text than this one has shown it.
    async fn crash_of_only(
        &self,
        id: FingerprintId,
        issue: IssueNumber,
        text: PastedIn,
    ) -> Result<Option<FirstCrash>> {
        let places = self.scan::<PastePlace>((id,), Scan::first(2)).await?;
        if places.iter().any(|(key, _)| *key != (id, issue, text)) || self.was_sighted(id).await? {
            return Ok(None);
        }
        let first = self.get::<FirstCrash>((id,)).await?;
        Ok(first.filter(|it| it.source.is_none()))
    }

    /// Forgets the crashes of one text.
    pub async fn forget_paste(&mut self, issue: IssueNumber, text: PastedIn) -> Result {
        self.set_pasted(issue, text, "", BTreeSet::new()).await?;
        self.delete::<Paste>((issue, text));
        Ok(())
    }

    /// Forgets all that was pasted in an issue and its comments.
    pub async fn forget_pastes_in(&mut self, issue: IssueNumber) -> Result {
        for ((_, text), _) in self.scan::<FiledText>((issue,), Scan::all()).await? {
            self.forget_paste(issue, text).await?;
        }
        for ((_, text), _) in self.scan::<Paste>((issue,), Scan::all()).await? {
            self.forget_paste(issue, text).await?;
        }
        for (text, _) in self.halves_in(issue).await? {
            self.set_half(issue, text, None);
        }
        Ok(())
    }

    /// Up to `most` of the texts that hold one of the signature's crashes: each one's issue and address.
    pub async fn pastes_of(
        &self,
        signature: &Signature,
        most: usize,
    ) -> Result<Vec<(IssueNumber, String)>> {
        let mut places = Vec::new();
        for &id in &signature.fingerprints {
            let scan = Scan::first(most - places.len());
            let rows = self.scan::<PastePlace>((id,), scan).await?.into_iter();
            places.extend(rows.map(|((_, issue, _), PastePlace(url))| (issue, url)));
        }
        Ok(places)
    }

    /// Works out whether a signature is still pasted, where no removal was seen. One that an issue
    /// tracks stays, since its sightings may only have been pruned.
    pub(super) async fn check_pasted(&self, signature: &mut Signature) -> Result {
        let is_tracked = match signature.tracker {
            Some(Tracker::Here(issue)) => !self.is_deleted(issue).await?,
            Some(Tracker::Elsewhere { .. }) => true,
            None => false,
        };
        let was_removed = signature.is_unpasted || self.is_removed_paste(signature.lead).await?;
        signature.is_unpasted = signature.totals.sightings == 0
            && (was_removed || !is_tracked)
            && self.pastes_of(signature, 1).await?.is_empty();
        signature.first_pasted_at = self.first_pasted_at(signature).await?;
        Ok(())
    }

    /// Saves the signature if the [`Paste`] that was just stored is its oldest.
    pub async fn date_pastes(&mut self, signature: &mut Signature) -> Result {
        let first = self.first_pasted_at(signature).await?;
        if std::mem::replace(&mut signature.first_pasted_at, first) != first {
            self.save_signature(signature).await?;
        }
        Ok(())
    }

    async fn first_pasted_at(&self, signature: &Signature) -> Result<Option<Timestamp>> {
        let mut times = Vec::new();
        for &id in &signature.fingerprints {
            let places = self.scan::<PastePlace>((id,), Scan::first(MOST_DATED));
            for ((_, issue, text), _) in places.await? {
                let paste = self.paste(issue, text).await?;
                times.extend(paste.and_then(|it| it.first_of(signature)));
            }
        }
        Ok(times.into_iter().min())
    }

    pub(super) async fn is_deleted(&self, number: IssueNumber) -> Result<bool> {
        let issue = self.issue(number).await?;
        Ok(issue.is_some_and(|it| it.state == IssueState::Gone))
    }
}
