//! The page of a dry run: issues and comments as they would stand on GitHub had Alibi been live.

mod entry;

use askama::Template;
use axum::http::StatusCode;
use jiff::Timestamp;
use serde::Deserialize;
use url::form_urlencoded::byte_serialize;

use self::entry::{Entry, Post};
use crate::model::{IssueNumber, Repo};
use crate::server::site::{Layout, Page, Problem};
use crate::server::web::access::Viewer;
use crate::server::web::extract::{Asked, InRepo};
use crate::server::web::parts::{Markdown, Moment};
use crate::server::web::read::{Links, Reader};
use crate::store::ledger::{Turn, Turned};

const ENTRIES_A_PAGE: usize = 10;
/// How many of a thread's comments and reactions show in the list, and on the thread's own page.
const POSTS_IN_THE_LIST: usize = 10;
const POSTS_A_PAGE: usize = 100;

#[derive(Deserialize)]
pub(super) struct Query {
    /// One issue or pull request, such as `12` or `dry-run-1`, without its first `skip` posts.
    thread: Option<String>,
    #[serde(default)]
    skip: usize,
    /// The writes that leave no trace in a thread.
    #[serde(default)]
    other: bool,
    after: Option<String>,
    before: Option<String>,
}

pub(super) async fn show(
    InRepo(reader): InRepo,
    layout: Layout,
    viewer: Viewer,
    Asked(query): Asked<Query>,
) -> Result<Page<DryRunPage>, Problem> {
    if !reader.audience.sees_hidden() {
        return Err(refusal(&viewer));
    }
    let other_writes = reader.ledger.dry_run_writes(Turn::First, 1).await?;
    let mut page = DryRunPage {
        is_on: viewer.sees_dry_run_of(&reader.repo),
        has_other_writes: !other_writes.rows.is_empty(),
        layout,
        viewer,
        repo: reader.repo.clone(),
        links: reader.links(),
        now: reader.now,
        entries: Vec::new(),
        writes: Vec::new(),
        previous: None,
        next: None,
        query,
    };
    match page.query.thread.clone() {
        Some(name) => page.read_thread(&reader, &name).await?,
        None if page.query.other => page.read_writes(&reader).await?,
        None => page.read_threads(&reader).await?,
    }
    Ok(Page(page))
}

fn refusal(viewer: &Viewer) -> Problem {
    let status = match viewer.is_visitor() {
        true => StatusCode::UNAUTHORIZED,
        false => StatusCode::FORBIDDEN,
    };
    let message = "Only the operator and people with write access to the repository see a dry run.";
    Problem::new(status, message)
}

#[derive(Template)]
#[template(path = "dashboard/dry_run.html")]
pub(super) struct DryRunPage {
    layout: Layout,
    viewer: Viewer,
    repo: Repo,
    links: Links,
    now: Timestamp,
    is_on: bool,
    has_other_writes: bool,
    query: Query,
    entries: Vec<Entry>,
    writes: Vec<OtherWrite>,
    /// The links to the neighbouring pages.
    previous: Option<String>,
    next: Option<String>,
}

struct OtherWrite {
    action: String,
    text: Markdown,
    at: Timestamp,
}

impl DryRunPage {
    async fn read_thread(&mut self, reader: &Reader, name: &str) -> Result<(), Problem> {
        let number = IssueNumber::named(name).ok_or_else(Problem::not_found)?;
        let thread = reader.ledger.dry_run_thread(number).await?;
        let (thread, skip) = (thread.ok_or_else(Problem::not_found)?, self.query.skip);
        let earlier = skip.saturating_sub(POSTS_A_PAGE);
        self.previous = (skip > 0).then(|| format!("?thread={number}&skip={earlier}"));
        (self.entries).push(Entry::read(reader, thread, skip, POSTS_A_PAGE).await?);
        Ok(())
    }

    async fn read_threads(&mut self, reader: &Reader) -> Result<(), Problem> {
        let turn = self.query.turn()?;
        let page = reader.ledger.dry_run_threads(turn, ENTRIES_A_PAGE).await?;
        self.link_neighbours(&page, "");
        for thread in page.rows {
            (self.entries).push(Entry::read(reader, thread, 0, POSTS_IN_THE_LIST).await?);
        }
        Ok(())
    }

    async fn read_writes(&mut self, reader: &Reader) -> Result<(), Problem> {
        let turn = self.query.turn()?;
        let page = reader.ledger.dry_run_writes(turn, ENTRIES_A_PAGE).await?;
        self.link_neighbours(&page, "other=true&");
        for (action, write) in page.rows {
            let (text, at) = (Markdown::of(&write.text, &self.links), write.at);
            self.writes.push(OtherWrite { action, text, at });
        }
        Ok(())
    }

    fn link_neighbours<K: ToString, T>(&mut self, page: &Turned<K, T>, list: &str) {
        let link = |side: &str, key: &K| {
            let key = String::from_iter(byte_serialize(key.to_string().as_bytes()));
            format!("?{list}{side}={key}")
        };
        self.previous = page.before.as_ref().map(|key| link("before", key));
        self.next = page.after.as_ref().map(|key| link("after", key));
    }
}

impl Query {
    fn turn<K: std::str::FromStr>(&self) -> Result<Turn<K>, Problem> {
        let turn = match (&self.after, &self.before) {
            (Some(key), _) => key.parse().map(Turn::After),
            (None, Some(key)) => key.parse().map(Turn::Before),
            (None, None) => Ok(Turn::First),
        };
        turn.map_err(|_| {
            Problem::bad_request("`after` and `before` must come from a page's links.")
        })
    }

    fn is_turned(&self) -> bool {
        self.after.is_some() || self.before.is_some()
    }
}
