//! A signature's page: all that is known about one bug.

use alibi_signatures::{Evidence, Rules, Suppression};
use askama::Template;
use axum::response::{IntoResponse, Response};
use jiff::Timestamp;

use crate::model::{
    Fixes, IssueNumber, IssueState, Mask, Origin, Repo, Sha, Sighting, Signature, Suspect,
    Suspects, Tracker,
};
use crate::rules;
use crate::server::site::{Layout, Page, Problem};
use crate::server::web::access::Viewer;
use crate::server::web::extract::{Asked, OfSignature};
use crate::server::web::parts::{
    Badge, Chart, Comparison, IssueLink, Moment, RateView, StackView, Timeline, Title, counted,
    number,
};
use crate::server::web::query::{Backwards, Paging};
use crate::server::web::read::{Links, Reader, Variant, web_address};
use crate::store::kv::StoreError;
use crate::store::ledger::SightingPage;

const MOST_RATES: usize = 5;
const MOST_FINGERPRINTS: usize = 30;
const MOST_PASTES: usize = 5;

pub(super) async fn show(
    asked: OfSignature,
    layout: Layout,
    viewer: Viewer,
    Asked(paging): Asked<Paging>,
    Asked(backwards): Asked<Backwards>,
) -> Result<Response, Problem> {
    if let Some(redirect) = asked.redirect {
        return Ok(redirect.into_response());
    }
    let (reader, signature) = (asked.reader, asked.signature);
    let (start, limit) = (backwards.start(paging.after()?)?, paging.limit()?);
    let rules = reader.settings().rules;
    let lead = reader.variant(signature.lead).await?;
    let lead = lead.ok_or_else(Problem::not_found)?;
    let recent = reader.ledger.recent_sightings(&signature).await?;
    let rates = reader
        .ledger
        .rates(&signature, &recent, MOST_RATES, reader.now)
        .await?;

    let own_fixes = reader.ledger.own_fixes(&signature).await?;
    let returned_at = rules::regressed_at(&signature, &own_fixes);

    let page = SignaturePage {
        latest: recent.list.last().cloned(),
        timeline: Timeline::of(&signature, &own_fixes, reader.links(), reader.now),
        regression: returned_at.zip(own_fixes.into_iter().next()),
        pastes: pastes(&reader, &signature).await?,
        thread: thread_for_commands(&reader, &[&signature]).await?,
        badge: Badge(reader.state(&signature).await?),
        assignees: reader.assignees(&signature).await?,
        fixes: fixes(&reader, &signature).await?,
        chart: Chart::of(&recent, &signature.totals.days, reader.now),
        rates: rates.into_iter().map(RateView::of).collect(),
        candidates: candidates(&reader, &signature, &lead, &rules).await?,
        variants: variants(&reader, &signature).await?,
        page: reader
            .ledger
            .sightings_from(&signature, start, limit)
            .await?,
        suppression: (lead.finding.crash).suppression_for(&lead.fingerprint(&rules)),
        links: reader.links(),
        repo: reader.repo,
        now: reader.now,
        layout,
        viewer,
        paging,
        signature,
        lead,
        rules,
    };
    Ok(Page(page).into_response())
}

#[derive(Template)]
#[template(path = "dashboard/signature.html")]
struct SignaturePage {
    layout: Layout,
    viewer: Viewer,
    repo: Repo,
    links: Links,
    rules: Rules,
    now: Timestamp,
    signature: Signature,
    badge: Badge,
    assignees: Vec<String>,
    fixes: Vec<Sha>,
    chart: Chart,
    rates: Vec<RateView>,
    lead: Variant,
    suppression: Option<Suppression>,
    candidates: Vec<Candidate>,
    variants: Vec<Variant>,
    page: SightingPage,
    paging: Paging,
    latest: Option<Sighting>,
    timeline: Timeline,
    /// When it came back, and the fix that did not hold.
    regression: Option<(Timestamp, Fixes)>,
    /// The issues in which it is pasted, each with the address of the text.
    pastes: Vec<(IssueNumber, String)>,
    /// Where to post a command about it.
    thread: IssueLink,
}

/// A signature that may be the same bug.
struct Candidate {
    signature: Signature,
    reason: String,
    comparison: Comparison,
    /// Where to post the command that merges the two.
    thread: IssueLink,
}

impl SignaturePage {
    fn evidence(&self) -> &'static str {
        match self.signature.evidence {
            Evidence::Stack => "A place in the project’s own code.",
            Evidence::Test => "The test that was running. The log has no usable stack.",
            Evidence::Message => "Only the message, which is too little to excuse a pull request.",
        }
    }

    fn may_be_older(&self, suspects: &Suspects) -> bool {
        let mut rates = self.rates.iter().map(|view| &view.rate);
        rates.any(|rate| rate.includes(&suspects.job) && !rate.is_breakage())
    }

    fn awaiting_backport(&self) -> Vec<&str> {
        rules::awaiting_backport(&self.signature, self.now)
    }

    fn is_founder(&self, variant: &Variant) -> bool {
        self.signature.fingerprints.first() == Some(&variant.id)
    }

    fn fingerprints_left_out(&self) -> usize {
        (self.signature.fingerprints.len()).saturating_sub(MOST_FINGERPRINTS)
    }

    fn compared_with_lead(&self, variant: &Variant) -> Comparison {
        let sides = ["This fingerprint", "The crash above"].map(str::to_owned);
        Comparison::of([variant, &self.lead], sides, &self.rules)
    }

    fn job_url(sighting: &Sighting) -> Option<String> {
        web_address(sighting.url.as_deref()?)
    }
}

async fn fixes(reader: &Reader, signature: &Signature) -> Result<Vec<Sha>, StoreError> {
    Ok(match reader.ledger.fixes_of(signature).await? {
        Some(fixes) => fixes.real().cloned().collect(),
        None => signature.fixes.clone(),
    })
}

async fn pastes(
    reader: &Reader,
    signature: &Signature,
) -> Result<Vec<(IssueNumber, String)>, StoreError> {
    let mut pastes = reader.ledger.pastes_of(signature, MOST_PASTES).await?;
    pastes.sort_by_key(|(issue, _)| *issue);
    pastes.dedup_by_key(|(issue, _)| *issue);
    let linked = |(issue, url): (_, String)| Some((issue, web_address(&url)?));
    Ok(pastes.into_iter().filter_map(linked).collect())
}

/// A command works in any thread. The best is an issue of one of the signatures, an open one first,
/// and then the newest pull request that one has hit.
async fn thread_for_commands(
    reader: &Reader,
    signatures: &[&Signature],
) -> Result<IssueLink, StoreError> {
    let (links, mut issues) = (reader.links(), Vec::new());
    for signature in signatures {
        issues.extend(reader.ledger.issue_of(signature).await?);
    }
    issues.retain(|it| it.state != IssueState::Gone && Tracker::Here(it.number).is_real());
    let issue = issues.iter().min_by_key(|it| !it.is_open());
    let pull = signatures.iter().find_map(|it| it.totals.pulls.last());
    Ok(match (issue, pull) {
        (Some(issue), _) => IssueLink::to(&Tracker::Here(issue.number), &links),
        (None, Some(&pull)) => IssueLink::to_pull(pull, &links),
        (None, None) => IssueLink::to_any(&links),
    })
}

async fn candidates(
    reader: &Reader,
    signature: &Signature,
    ours: &Variant,
    rules: &Rules,
) -> Result<Vec<Candidate>, StoreError> {
    let mut candidates = Vec::new();
    for (other, reason) in reader.candidates(signature).await? {
        let Some(theirs) = reader.variant(other.lead).await? else {
            continue;
        };
        let sides = ["This one".to_owned(), other.id.to_string()];
        candidates.push(Candidate {
            reason: reason.to_owned(),
            comparison: Comparison::of([ours, &theirs], sides, rules),
            thread: thread_for_commands(reader, &[signature, &other]).await?,
            signature: other,
        });
    }
    Ok(candidates)
}

async fn variants(reader: &Reader, signature: &Signature) -> Result<Vec<Variant>, StoreError> {
    let mut variants = Vec::new();
    for &id in signature.fingerprints.iter().take(MOST_FINGERPRINTS) {
        if id == signature.lead || !reader.ledger.is_removed_paste(id).await? {
            variants.extend(reader.variant(id).await?);
        }
    }
    Ok(variants)
}
