//! The front page: the repositories, those that crashed last first.

use std::cmp::Reverse;
use std::num::NonZeroUsize;

use askama::Template;
use axum::extract::State;
use jiff::Timestamp;
use serde::Deserialize;

use crate::model::{Repo, Signature};
use crate::server::context::Context;
use crate::server::setup::CredentialStore;
use crate::server::site::{Layout, Page, Problem};
use crate::server::web::access::Viewer;
use crate::server::web::extract::Asked;
use crate::server::web::parts::{Moment, Sparkline, Title, number};
use crate::server::web::read::visible_repos;
use crate::store::kv::StoreError;
use crate::store::ledger::{Audience, Ledger, List, Order, RepoTotals, Search};

const PAGE: usize = 48;
/// With fewer repositories, a search box is clutter.
const WORTH_SEARCHING: usize = 10;
const LATEST_SHOWN: usize = 3;

pub(super) async fn show(
    State(context): State<Context>,
    layout: Layout,
    viewer: Viewer,
    Asked(FrontQuery { q, page }): Asked<FrontQuery>,
) -> Result<Page<FrontPage>, Problem> {
    let (txn, now) = (context.store.txn(), context.clock.now());
    let repos = visible_repos(&txn, &viewer).await?;
    let has_search = repos.len() >= WORTH_SEARCHING || !q.is_empty();
    let lacks_app = repos.is_empty() && lacks_app(&context).await;

    let wanted = q.trim().to_lowercase();
    let mut found = Vec::new();
    for (repo, audience) in repos {
        if repo.full_name.to_lowercase().contains(&wanted) {
            found.push((
                context.ledger(repo.id).totals(audience).await?,
                repo,
                audience,
            ));
        }
    }
    found.sort_by_cached_key(|(totals, repo, _)| {
        (Reverse(totals.last_seen), repo.full_name.clone())
    });

    let page = page.map_or(1, NonZeroUsize::get);
    let mut rest = found.into_iter().skip((page - 1).saturating_mul(PAGE));
    let mut tiles = Vec::new();
    for (totals, repo, audience) in rest.by_ref().take(PAGE) {
        tiles.push(Tile {
            latest: latest(&context.ledger(repo.id), audience, now).await?,
            repo,
            totals,
        });
    }
    Ok(Page(FrontPage {
        tiles,
        has_more: rest.next().is_some(),
        lacks_app,
        layout,
        viewer,
        now,
        q,
        has_search,
        page,
    }))
}

async fn lacks_app(context: &Context) -> bool {
    let credential_store = CredentialStore::new(&context.settings, Some(&context.store));
    context.settings.app.is_none() && matches!(credential_store.load().await, Ok(None))
}

async fn latest(
    ledger: &Ledger,
    audience: Audience,
    now: Timestamp,
) -> Result<Vec<Signature>, StoreError> {
    let search = Search {
        list: List::Seen,
        order: Order::Recent,
        text: String::new(),
        kind: None,
        label: None,
        state: None,
        needs_issue: false,
        only_hidden: false,
        after: None,
        limit: LATEST_SHOWN,
    };
    Ok(ledger.search(&search, audience, now).await?.signatures)
}

#[derive(Deserialize)]
pub(super) struct FrontQuery {
    #[serde(default)]
    q: String,
    page: Option<NonZeroUsize>,
}

#[derive(Template)]
#[template(path = "dashboard/front.html")]
pub(super) struct FrontPage {
    layout: Layout,
    viewer: Viewer,
    now: Timestamp,
    q: String,
    has_search: bool,
    tiles: Vec<Tile>,
    page: usize,
    has_more: bool,
    lacks_app: bool,
}

struct Tile {
    repo: Repo,
    totals: RepoTotals,
    latest: Vec<Signature>,
}
