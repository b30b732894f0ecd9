//! A signature's page: all that is known about one bug.

use alibi_signatures::{Evidence, Rules, Suppression};
use askama::Template;
use axum::response::{IntoResponse, Response};
use jiff::Timestamp;

use crate::messages::history_line;

use crate::model::{Mask, Origin, Repo, Sha, Sighting, Signature, Suspect, Suspects};
use crate::rules;
use crate::server::site::{Layout, Page, Problem};
use crate::server::web::access::Viewer;
use crate::server::web::extract::{Asked, OfSignature};
use crate::server::web::parts::{
    Badge, Chart, IssueLink, Moment, RateView, StackView, Title, counted, number,
};
use crate::server::web::query::Paging;
use crate::server::web::read::{Links, Reader, Variant, web_address};
use crate::store::kv::StoreError;
use crate::store::ledger::SightingPage;

const MOST_RATES: usize = 5;
const MOST_FINGERPRINTS: usize = 30;

pub(super) async fn show(
    asked: OfSignature,
    layout: Layout,
    viewer: Viewer,
    Asked(paging): Asked<Paging>,
) -> Result<Response, Problem> {
    if let Some(redirect) = asked.redirect {
        return Ok(redirect.into_response());
    }
    let (reader, signature) = (asked.reader, asked.signature);
    let (after, limit) = (paging.after()?, paging.limit()?);
    let rules = reader.settings().rules;
    let lead = reader.variant(signature.lead).await?;
    let lead = lead.ok_or_else(Problem::not_found)?;
    let recent = reader.ledger.recent_sightings(&signature).await?;
    let rates = reader
        .ledger
        .rates(&signature, &recent, MOST_RATES, reader.now)
        .await?;
    let oldest = recent.list.first().map(|sighting| sighting.began);

    let page = SignaturePage {
        badge: Badge(reader.state(&signature).await?),
        known_since: oldest.map_or(signature.created_at, |at| at.min(signature.created_at)),
        fixes: fixes(&reader, &signature).await?,
        chart: Chart::of(&recent, &signature.totals.days, reader.now),
        rates: rates.into_iter().map(RateView::of).collect(),
        candidates: candidates(&reader, &signature, &lead, &rules).await?,
        variants: variants(&reader, &signature).await?,
        is_first_page: after.is_none(),
        page: reader
            .ledger
            .sighting_page(&signature, after, limit)
            .await?,
        suppression: (lead.finding.crash).suppression_for(&lead.fingerprint(&rules)),
        links: reader.links(),
        repo: reader.repo,
        now: reader.now,
        layout,
        viewer,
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
    known_since: Timestamp,
    fixes: Vec<Sha>,
    chart: Chart,
    rates: Vec<RateView>,
    lead: Variant,
    suppression: Option<Suppression>,
    candidates: Vec<Candidate>,
    variants: Vec<Variant>,
    page: SightingPage,
    is_first_page: bool,
}

/// A signature that may be the same bug.
struct Candidate {
    signature: Signature,
    reason: String,
    message: String,
    ours: StackView,
    theirs: StackView,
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

async fn candidates(
    reader: &Reader,
    signature: &Signature,
    ours: &Variant,
    rules: &Rules,
) -> Result<Vec<Candidate>, StoreError> {
    let mut candidates = Vec::new();
    for (other, reason) in reader.candidates(signature).await? {
        let lead = reader.variant(other.lead).await?;
        candidates.extend(lead.map(|lead| Candidate {
            signature: other,
            reason: reason.to_owned(),
            ours: StackView::compared(ours, &lead, rules),
            theirs: StackView::compared(&lead, ours, rules),
            message: lead.finding.crash.message,
        }));
    }
    Ok(candidates)
}

async fn variants(reader: &Reader, signature: &Signature) -> Result<Vec<Variant>, StoreError> {
    let mut variants = Vec::new();
    for &id in signature.fingerprints.iter().take(MOST_FINGERPRINTS) {
        variants.extend(reader.variant(id).await?);
    }
    Ok(variants)
}
