//! A repository's page: its signatures, ranked.

use alibi_signatures::Kind;
use askama::Template;
use axum::extract::State;
use axum::http::HeaderMap;
use axum::response::Redirect;
use jiff::Timestamp;

use crate::model::{Job, Repo, Signature, Task};
use crate::rules;
use crate::server::context::Context;
use crate::server::site::{Layout, Page, Problem};
use crate::server::web::access::{Viewer, require_own_form};
use crate::server::web::extract::{Asked, InRepo, OfSignature};
use crate::server::web::parts::{
    Badge, IssueLink, Moment, RateView, Sparkline, Title, counted, number,
};
use crate::server::web::query::{Backwards, SignatureQuery};
use crate::server::web::read::{Links, Reader};
use crate::store::kv::StoreError;
use crate::store::ledger::{List, Order, RepoTotals, SignatureState};

pub(super) async fn show(
    InRepo(reader): InRepo,
    layout: Layout,
    viewer: Viewer,
    Asked(query): Asked<SignatureQuery>,
    Asked(backwards): Asked<Backwards>,
) -> Result<Page<RepositoryPage>, Problem> {
    let search = query.search()?;
    let start = backwards.start(search.after)?;
    let found = reader
        .ledger
        .search_from(&search, start, reader.audience, reader.now)
        .await?;
    let mut rows = Vec::new();
    for signature in found.signatures {
        rows.push(Row::read(&reader, signature).await?);
    }
    Ok(Page(RepositoryPage {
        layout,
        viewer,
        totals: reader.ledger.totals(reader.audience).await?,
        links: reader.links(),
        is_dry_run: reader.settings().dry_run,
        repo: reader.repo,
        now: reader.now,
        list: search.list,
        order: search.order,
        next: found.next.map(|it| query.link_to_page("after", it)),
        previous: found.previous.map(|it| query.link_to_page("upto", it)),
        also_in: found.also_in,
        query,
        rows,
    }))
}

/// Asks for a signature's issue, and goes back to those that need one.
pub(super) async fn open_issue(
    State(context): State<Context>,
    asked: OfSignature,
    viewer: Viewer,
    headers: HeaderMap,
) -> Result<Redirect, Problem> {
    viewer.require_operator()?;
    require_own_form(&headers)?;
    let (repo, id) = (asked.reader.repo, asked.signature.id);
    let (target, task) = (repo.target(), Task::OpenIssue(id));
    context.queue.enqueue(Job::Repo { target, task }).await?;
    Ok(Redirect::to(&format!(
        "../../../{}?needs_issue=true#asked",
        repo.id
    )))
}

#[derive(Template)]
#[template(path = "dashboard/repository.html")]
pub(super) struct RepositoryPage {
    layout: Layout,
    viewer: Viewer,
    repo: Repo,
    now: Timestamp,
    totals: RepoTotals,
    links: Links,
    is_dry_run: bool,
    query: SignatureQuery,
    list: List,
    order: Order,
    rows: Vec<Row>,
    /// The links to the pages around this one.
    next: Option<String>,
    previous: Option<String>,
    also_in: Option<List>,
}

struct Row {
    signature: Signature,
    badge: Badge,
    assignees: Vec<String>,
    has_returned: bool,
    trend: Sparkline,
    rate: Option<RateView>,
}

impl Row {
    async fn read(reader: &Reader, signature: Signature) -> Result<Self, StoreError> {
        let has_returned = signature.returned_at.is_some() && {
            let fixes = reader.ledger.own_fixes(&signature).await?;
            rules::regressed_at(&signature, &fixes).is_some()
        };
        Ok(Self {
            has_returned,
            badge: Badge(reader.state(&signature).await?),
            assignees: reader.assignees(&signature).await?,
            trend: Sparkline::of(&signature.totals.days, reader.now),
            rate: reader
                .ledger
                .main_rate(&signature, reader.now)
                .await?
                .map(RateView::of),
            signature,
        })
    }
}

/// One entry of a drop-down list.
struct Choice {
    value: String,
    name: String,
    is_chosen: bool,
}

impl RepositoryPage {
    fn can_open_issues(&self) -> bool {
        self.viewer.is_operator()
            && self.repo.installed
            && self.repo.has_issues
            && !self.is_dry_run
            && !self.repo.is_on_hold()
    }

    fn kinds(&self) -> Vec<Choice> {
        let is_chosen = |kind: Kind| self.query.kind == Some(kind);
        let kinds = Kind::ALL.iter().copied();
        let offered =
            kinds.filter(|&kind| self.totals.kinds.contains_key(&kind) || is_chosen(kind));
        let choice = |kind: Kind| Choice {
            value: kind.to_string(),
            name: kind.name().to_owned(),
            is_chosen: is_chosen(kind),
        };
        offered.map(choice).collect()
    }

    fn states(&self) -> Vec<Choice> {
        let choice = |state| Choice {
            value: Badge(state).value(),
            name: Badge(state).name().to_owned(),
            is_chosen: self.query.state == Some(state),
        };
        SignatureState::ALL.map(choice).into()
    }

    fn labels(&self) -> Vec<Choice> {
        let chosen = self.query.label.as_ref();
        let unused = chosen.filter(|&label| !self.totals.labels.contains_key(label));
        let choice = |label: &String| Choice {
            value: label.clone(),
            name: label.clone(),
            is_chosen: chosen == Some(label),
        };
        self.totals
            .labels
            .keys()
            .chain(unused)
            .map(choice)
            .collect()
    }

    fn link_to_list(&self, list: List) -> String {
        self.query.link(|query| query.list = Some(list))
    }

    fn link_to_order(&self, order: Order) -> String {
        self.query.link(|query| query.order = Some(order))
    }

    fn link_to_label(&self, label: &str) -> String {
        self.query
            .link(|query| query.label = Some(label.to_owned()))
    }

    fn link_to_start(&self) -> String {
        self.query.link(|_| ())
    }
}
