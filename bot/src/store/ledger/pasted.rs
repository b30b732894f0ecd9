//! Which texts hold which crashes, so that a crash leaves with its last paste.
//!
//! A [`Paste`] holds only the crashes that can be witnesses. These tables have all that were filed.

use std::collections::{BTreeMap, BTreeSet};

use alibi_signatures::{FingerprintId, Rules};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::listing::CrashNames;
use super::signatures::FirstCrash;
use super::table::Table;
use super::{Ledger, Result};
use crate::model::{IssueNumber, IssueState, Paste, PastePlace, PastedIn, Signature, Tracker};
use crate::store::kv::Scan;

/// So many of the texts that hold a crash are read for its age and names, from the oldest issue on.
const MOST_READ: usize = 10;

/// The crashes in one text.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct FiledText(BTreeSet<FingerprintId>);

impl Table for FiledText {
    const NAME: &'static str = "filed_texts";
    type Key = (IssueNumber, PastedIn);
}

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
    ) -> Result<BTreeMap<FingerprintId, PastePlace>> {
        let mut places = BTreeMap::new();
        if let Some(FiledText(fingerprints)) = self.get((issue, text)).await? {
            for id in fingerprints {
                places.extend(self.get((id, issue, text)).await?.map(|it| (id, it)));
            }
        } else if let Some(paste) = self.paste(issue, text).await? {
            // Format 1 has only this.
            for pasted in paste.crashes {
                let place = PastePlace {
                    url: paste.url.clone(),
                    since: Some(pasted.since),
                    crash: None,
                };
                places.insert(pasted.fingerprint, place);
            }
        }
        Ok(places)
    }

    /// Notes the crashes that a text holds from now on. Call it before its [`Paste`] is changed.
    pub async fn set_pasted(
        &mut self,
        issue: IssueNumber,
        text: PastedIn,
        places: &BTreeMap<FingerprintId, PastePlace>,
        rules: &Rules,
    ) -> Result {
        let earlier = self.pasted_in(issue, text).await?;
        for &id in BTreeSet::from_iter(earlier.keys().chain(places.keys())) {
            let place = places.get(&id);
            match place {
                Some(place) => self.put((id, issue, text), place),
                None => self.delete::<PastePlace>((id, issue, text)),
            }
            let has_changed =
                (earlier.get(&id)).is_some_and(|old| place.is_none_or(|it| it.crash != old.crash));
            if has_changed {
                self.keep_only_what_is_pasted(id, rules).await?;
            }
            if let Some(mut signature) = self.signature_of(id).await? {
                signature.is_unpasted = self.pastes_of(&signature, 1).await?.is_empty();
                signature.first_pasted_at = self.first_pasted_at(&signature).await?;
                if has_changed {
                    self.replace_removed_lead(&mut signature).await?;
                    self.save_with_new_names(&signature).await?;
                } else {
                    self.save_signature(&signature).await?;
                }
            }
        }
        match places.is_empty() {
            true => self.delete::<FiledText>((issue, text)),
            false => self.put((issue, text), &FiledText(places.keys().copied().collect())),
        }
        Ok(())
    }

    /// Unless CI has shown the fingerprint, takes its crash and its names from the texts that hold
    /// it today. So what is edited out or deleted goes.
    async fn keep_only_what_is_pasted(&mut self, id: FingerprintId, rules: &Rules) -> Result {
        let first = self.get::<FirstCrash>((id,)).await?;
        let Some(mut first) = first.filter(|it| it.source.is_none()) else {
            return Ok(());
        };
        if self.was_sighted(id).await? {
            return Ok(());
        }
        let places = self.first_places(id).await?;
        first.is_removed = places.is_empty();
        let crashes = Vec::from_iter(places.into_iter().filter_map(|it| it.crash));
        if let Some(oldest) = crashes
            .first()
            .filter(|_| !crashes.contains(&first.finding))
        {
            first.finding = oldest.clone();
        }
        self.put((id,), &first);
        self.delete::<CrashNames>((id,));
        if !first.is_removed {
            for crash in crashes.iter().chain([&first.finding]) {
                self.add_names(id, crash, rules).await?;
            }
        }
        Ok(())
    }

    async fn first_places(&self, id: FingerprintId) -> Result<Vec<PastePlace>> {
        let rows = self.scan((id,), Scan::first(MOST_READ)).await?;
        Ok(rows.into_iter().map(|(_, place)| place).collect())
    }

    /// Forgets the crashes of one text.
    pub async fn forget_paste(
        &mut self,
        issue: IssueNumber,
        text: PastedIn,
        rules: &Rules,
    ) -> Result {
        self.set_pasted(issue, text, &BTreeMap::new(), rules)
            .await?;
        self.delete::<Paste>((issue, text));
        Ok(())
    }

    /// Forgets all that was pasted in an issue and its comments.
    pub async fn forget_pastes_in(&mut self, issue: IssueNumber, rules: &Rules) -> Result {
        for ((_, text), _) in self.scan::<FiledText>((issue,), Scan::all()).await? {
            self.forget_paste(issue, text, rules).await?;
        }
        for ((_, text), _) in self.scan::<Paste>((issue,), Scan::all()).await? {
            self.forget_paste(issue, text, rules).await?;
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
            places.extend(rows.map(|((_, issue, _), place)| (issue, place.url)));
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

    async fn first_pasted_at(&self, signature: &Signature) -> Result<Option<Timestamp>> {
        let mut times = Vec::new();
        for &id in &signature.fingerprints {
            let places = self.first_places(id).await?;
            times.extend(places.iter().filter_map(|it| it.since));
        }
        Ok(times.into_iter().min())
    }

    pub(super) async fn is_deleted(&self, number: IssueNumber) -> Result<bool> {
        let issue = self.issue(number).await?;
        Ok(issue.is_some_and(|it| it.state == IssueState::Gone))
    }
}
