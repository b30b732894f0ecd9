//! A repository's week: the page to run the weekly triage from.

use askama::Template;
use jiff::Timestamp;

use crate::messages::{trend_meaning, trend_name};
use crate::model::Repo;
use crate::rules::{Trend, WeekRow};
use crate::server::site::{Layout, Page, Problem};
use crate::server::web::access::Viewer;
use crate::server::web::extract::{Asked, InRepo};
use crate::server::web::parts::{IssueLink, Moment, RateView, Title, number};
use crate::server::web::read::Links;
use crate::server::web::week_query::{WeekPage, WeekQuery};
use crate::store::ledger::MOST_IN_A_WEEK;

pub(super) async fn show(
    InRepo(reader): InRepo,
    layout: Layout,
    viewer: Viewer,
    Asked(query): Asked<WeekQuery>,
) -> Result<Page<TriagePage>, Problem> {
    Ok(Page(TriagePage {
        page: query.read(&reader).await?,
        links: reader.links(),
        repo: reader.repo,
        now: reader.now,
        layout,
        viewer,
        query,
    }))
}

#[derive(Template)]
#[template(path = "dashboard/week.html")]
pub(super) struct TriagePage {
    layout: Layout,
    viewer: Viewer,
    repo: Repo,
    links: Links,
    now: Timestamp,
    query: WeekQuery,
    page: WeekPage,
}

/// A count that leads to its rows.
struct Tile {
    name: &'static str,
    count: usize,
    link: String,
    is_chosen: bool,
}

/// The rows of one trend.
struct Section<'a> {
    name: &'static str,
    meaning: &'static str,
    rows: &'a [WeekRow],
}

impl TriagePage {
    fn tiles(&self) -> Vec<Tile> {
        let tile = |name, count, trend, unowned: bool| Tile {
            name,
            count,
            is_chosen: self.query.trend == trend && self.query.only_unowned() == unowned,
            link: link(WeekQuery {
                trend,
                unowned: unowned.then_some(true),
                ..WeekQuery::default()
            }),
        };
        let of_trend = |it| tile(trend_name(it), self.page.count(it), Some(it.into()), false);
        let mut tiles = vec![tile("All", self.page.total(), None, false)];
        tiles.extend(Trend::ALL.map(of_trend));
        tiles.push(tile("Unowned", self.page.unowned(), None, true));
        tiles
    }

    fn sections(&self) -> impl Iterator<Item = Section<'_>> {
        let by_trend = (self.page.rows).chunk_by(|one, other| one.trend == other.trend);
        by_trend.map(|rows| Section {
            name: trend_name(rows[0].trend),
            meaning: trend_meaning(rows[0].trend),
            rows,
        })
    }

    fn link_after(&self, skipped: &usize) -> String {
        link(WeekQuery {
            after: (*skipped > 0).then(|| skipped.to_string()),
            ..self.query.clone()
        })
    }
}

fn link(query: WeekQuery) -> String {
    let query = serde_urlencoded::to_string(query).unwrap_or_default();
    format!("week?{query}").trim_end_matches('?').to_owned()
}
