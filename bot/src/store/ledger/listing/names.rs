//! Gathers the names by which a signature is found. Those of crashes hang on fingerprints, so they
//! follow a merge or a split.

use std::collections::BTreeSet;

use alibi_signatures::{DropReason, Finding, FingerprintId, Role, Rules, SignatureId};
use serde::{Deserialize, Serialize};

use super::words::{Name, SearchText};
use super::{Ledger, Result, Table};
use crate::model::{HistoryEntry, IssueNumber, Signature, SignatureChange, Tracker};
use crate::store::kv::Scan;

/// So many tests are kept for a fingerprint, and as many functions and files.
const MOST_NAMES: usize = 200;
/// So many fingerprints of a signature give it their names, and as many merged signatures.
const MOST_SOURCES: usize = 200;
/// How much is kept of a path as the log has it.
const PATH_PARTS: usize = 4;

/// What the crashes with one fingerprint have named.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(in crate::store::ledger) struct CrashNames {
    /// With their programs.
    tests: BTreeSet<String>,
    /// The project's own functions and files, from every stack.
    code: BTreeSet<String>,
}

impl Table for CrashNames {
    const NAME: &'static str = "crash_names";
    type Key = (FingerprintId,);
}

/// Says that the second signature was merged into the first.
#[derive(Clone, Serialize, Deserialize)]
pub(in crate::store::ledger) struct Alias;

impl Table for Alias {
    const NAME: &'static str = "aliases";
    type Key = (SignatureId, SignatureId);
}

impl CrashNames {
    fn add(&mut self, finding: &Finding, rules: &Rules) {
        let crash = &finding.crash;
        let tests = crash.test.iter().chain(&finding.other_tests);
        let programs = crash.program.iter().map(|it| path_end(it));
        fill(&mut self.tests, tests.map(String::as_str).chain(programs));

        let mut notes = finding.explain(&finding.fingerprint(rules), rules);
        notes.extend(crash.other_stacks.iter().flat_map(|it| it.explain(rules)));
        let own = notes.iter().filter(|it| is_own(it.role));
        for frame in crash.place.iter().chain(own.map(|it| &it.frame)) {
            // People copy the path from the log as well as from the repository.
            let paths = frame.file.iter().flat_map(|file| {
                let (end, in_repo) = (path_end(file), finding.repo_paths.get(file));
                let in_repo = in_repo.filter(|it| !end.ends_with(it.as_str()));
                in_repo.map(String::as_str).into_iter().chain([end])
            });
            fill(
                &mut self.code,
                frame.function.as_deref().into_iter().chain(paths),
            );
        }
    }
}

fn is_own(role: Role) -> bool {
    match role {
        Role::Blamed | Role::Kept => true,
        Role::Dropped(why) => matches!(why, DropReason::Wrapper | DropReason::ListedWrapper),
    }
}

fn fill<'a>(names: &mut BTreeSet<String>, more: impl Iterator<Item = &'a str>) {
    for name in more {
        if names.len() < MOST_NAMES {
            names.insert(name.to_owned());
        }
    }
}

fn path_end(path: &str) -> &str {
    let cut = path.rmatch_indices(['/', '\\']).nth(PATH_PARTS - 1);
    cut.map_or(path, |(at, _)| &path[at + 1..])
}

impl Ledger {
    /// Makes a signature findable by the names in a crash with one of its fingerprints.
    pub async fn learn_names(
        &mut self,
        signature: &Signature,
        id: FingerprintId,
        finding: &Finding,
        rules: &Rules,
    ) -> Result {
        match self.add_names(id, finding, rules).await? {
            true => self.save_with_new_names(signature).await,
            false => Ok(()),
        }
    }

    /// Returns whether any name is new.
    pub(in crate::store::ledger) async fn add_names(
        &mut self,
        id: FingerprintId,
        finding: &Finding,
        rules: &Rules,
    ) -> Result<bool> {
        let old: CrashNames = self.get((id,)).await?.unwrap_or_default();
        let mut new = old.clone();
        new.add(finding, rules);
        if new != old {
            self.put((id,), &new);
        }
        Ok(new != old)
    }

    pub(in crate::store::ledger) fn update_aliases(
        &mut self,
        old: Option<&Signature>,
        new: Option<&Signature>,
    ) {
        let key = |it: &Signature| Some((it.merged_into?, it.id));
        if let Some(key) = old.and_then(key) {
            self.delete::<Alias>(key);
        }
        if let Some(key) = new.and_then(key) {
            self.put(key, &Alias);
        }
    }

    pub(super) async fn gather_names(&self, signature: &Signature) -> Result<SearchText> {
        let mut names = own_names(signature);
        for merged in self.merged_into(signature.id).await? {
            names.extend(references_to(&merged));
        }
        for &id in signature.fingerprints.iter().take(MOST_SOURCES) {
            let CrashNames { tests, code } = self.get((id,)).await?.unwrap_or_default();
            names.extend(code.into_iter().chain(tests).map(Name::Text));
        }
        Ok(SearchText::of(names))
    }

    /// The signatures that were merged into this one, directly or through others.
    async fn merged_into(&self, holder: SignatureId) -> Result<Vec<Signature>> {
        let (mut merged, mut holders) = (Vec::new(), vec![holder]);
        while let Some(holder) = holders.pop() {
            let scan = Scan::first(MOST_SOURCES - merged.len());
            for ((_, id), _) in self.scan::<Alias>((holder,), scan).await? {
                merged.extend(self.exact_signature(id).await?);
                holders.push(id);
            }
        }
        Ok(merged)
    }
}

/// The names that the signature's own record holds.
pub(super) fn own_names(signature: &Signature) -> Vec<Name> {
    let texts = [&signature.title].into_iter().chain(signature.all_labels());
    let fingerprints = signature.fingerprints.iter().map(ToString::to_string);
    let mut names = references_to(signature);
    names.extend(texts.cloned().chain(fingerprints).map(Name::Text));
    names
}

/// Whether a change to a signature may change its names. A merge or a split changes its fingerprints.
pub(super) fn may_differ(old: &Signature, new: &Signature) -> bool {
    old.fingerprints != new.fingerprints
        || SearchText::of(own_names(old)) != SearchText::of(own_names(new))
}

/// Its id, and every issue that has tracked it.
fn references_to(signature: &Signature) -> Vec<Name> {
    let past = signature.history.iter().flat_map(issues_in);
    let issues = (signature.tracker.clone().into_iter())
        .chain(signature.predecessor.map(Tracker::Here))
        .chain(past);
    let id = Name::Text(signature.id.to_string());
    [id].into_iter().chain(issues.map(Name::Issue)).collect()
}

fn issues_in(entry: &HistoryEntry) -> Vec<Tracker> {
    use SignatureChange::*;
    match &entry.change {
        Some(
            Opened(number)
            | Adopted(number)
            | ListedInOverflow(number)
            | ListedAsGuest(number)
            | JoinedIncident(number)
            | Reopened(number),
        ) => vec![Tracker::Here(*number)],
        Some(Followed { from, to }) => vec![Tracker::Here(*from), to.clone()],
        Some(Linked(tracker)) => vec![tracker.clone()],
        Some(_) => Vec::new(),
        // Format 1 may have only a sentence, such as "linked it to owner/repo#7".
        None => (entry.what.split([' ', ',']).filter_map(issue_named)).collect(),
    }
}

fn issue_named(word: &str) -> Option<Tracker> {
    let (repo, number) = word.split_once('#')?;
    let (repo, number) = (repo.to_owned(), IssueNumber(number.parse().ok()?));
    Some(match repo.is_empty() {
        true => Tracker::Here(number),
        false => Tracker::Elsewhere { repo, number },
    })
}
