//! Listings, a page at a time or whole.

use std::str::FromStr;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::session::Session;
use super::transport::{Answer, Request};
use super::{GitHubError, PageLink, Result};

const PAGE_SIZE: usize = 100;
/// GitHub's own default.
const SMALL_PAGE_SIZE: usize = 30;
const MOST_PAGES: usize = 1000;
/// Some listings come inside an object, under one of these names.
const WRAPPERS: [&str; 6] = [
    "artifacts",
    "check_runs",
    "workflow_runs",
    "installations",
    "jobs",
    "repositories",
];

#[derive(Clone, Debug)]
pub struct Page<T> {
    pub items: Vec<T>,
    pub next: Option<PageLink>,
    /// How many pages there are, where GitHub says.
    pub last_page: Option<u32>,
}

impl Session {
    pub async fn first_page<T: DeserializeOwned>(&self, request: Request) -> Result<Page<T>> {
        self.page(&first_link(&request, PAGE_SIZE)).await
    }

    pub async fn page<T: DeserializeOwned>(&self, link: &PageLink) -> Result<Page<T>> {
        let request = Request::get(&link.0);
        let answer = self.call(&request).await?;
        let page = Page::read(link, &answer)?;
        let size = number_in(&link.0, "per_page").unwrap_or(PAGE_SIZE);
        if !answer.from_cache || page.items.len() < size {
            return Ok(page);
        }
        // A full page that is unchanged may have gained a successor.
        self.forget(&request);
        Page::read(link, &self.call(&request).await?)
    }

    /// Every item or an error, never a part: callers conclude from what is absent.
    pub async fn all_pages<T: DeserializeOwned>(&self, request: Request) -> Result<Vec<T>> {
        self.pages_from(&first_link(&request, PAGE_SIZE)).await
    }

    /// Like `all_pages`, for items so large that GitHub may fail to make a full page of them.
    pub async fn all_heavy_pages<T: DeserializeOwned>(&self, request: Request) -> Result<Vec<T>> {
        match self.pages_from(&first_link(&request, PAGE_SIZE)).await {
            Err(GitHubError::Unavailable(_)) => {}
            listed => return listed,
        }
        self.pages_from(&first_link(&request, SMALL_PAGE_SIZE))
            .await
    }

    async fn pages_from<T: DeserializeOwned>(&self, first: &PageLink) -> Result<Vec<T>> {
        let mut page = self.page(first).await?;
        let mut items = Vec::new();
        for _ in 0..MOST_PAGES {
            items.append(&mut page.items);
            match &page.next {
                Some(next) => page = self.page(next).await?,
                None => return Ok(items),
            }
        }
        let why = format!("a listing has over {MOST_PAGES} pages");
        Err(Request::get(&first.0).call().unavailable(why))
    }
}

impl<T: DeserializeOwned> Page<T> {
    fn read(asked: &PageLink, answer: &Answer) -> Result<Self> {
        let mut body: Value = answer.json()?;
        if let Some(name) = WRAPPERS.iter().find(|name| body.get(name).is_some()) {
            body = body[name].take();
        }
        let path = asked.0.split('?').next().unwrap_or_default();
        let links = answer.header(http::header::LINK).unwrap_or_default();
        Ok(Self {
            items: serde_json::from_value(body).map_err(|why| answer.call.unreadable(why))?,
            next: linked_query(links, "next").map(|query| PageLink(format!("{path}?{query}"))),
            last_page: linked_query(links, "last").and_then(|query| number_in(query, "page")),
        })
    }
}

/// The query of the `Link` header's URL with that relation. Only the query differs between pages.
fn linked_query<'a>(links: &'a str, relation: &str) -> Option<&'a str> {
    links.split('<').find_map(|link| {
        let (url, parameters) = link.split_once('>')?;
        let query = url.split_once('?').map_or("", |(_, query)| query);
        let is_wanted = parameters.contains(&format!("rel=\"{relation}\""));
        is_wanted.then_some(query)
    })
}

fn first_link(request: &Request, size: usize) -> PageLink {
    let request = Request::get(&request.path).query("per_page", &size.to_string());
    PageLink(request.path)
}

fn number_in<N: FromStr>(query: &str, name: &str) -> Option<N> {
    let mut pairs = query.split(['?', '&']).filter_map(|it| it.split_once('='));
    pairs.find(|(key, _)| *key == name)?.1.parse().ok()
}
