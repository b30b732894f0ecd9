//! The parameters of lists, which are the same for pages and for the API.

use std::fmt::Display;
use std::str::FromStr;

use alibi_signatures::Kind;
use serde::{Deserialize, Serialize};
use utoipa::IntoParams;

use crate::server::site::Problem;
use crate::store::ledger::{List, Order, Search, SignatureState, Start};

const USUAL_LIMIT: usize = 25;
const HIGHEST_LIMIT: usize = 100;
const LONGEST_TEXT: usize = 300;

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct SignatureQuery {
    /// Words, each of which must start a word of a test, an own function or file, the title, a label,
    /// an id or a fingerprint. `#7` finds the signatures that issue 7 tracks or has tracked.
    #[param(max_length = 300)]
    pub q: Option<String>,
    /// A kind of crash, such as `double-free`.
    #[param(value_type = Option<String>)]
    pub kind: Option<Kind>,
    #[param(max_length = 300)]
    pub label: Option<String>,
    #[param(inline)]
    pub state: Option<SignatureState>,
    /// Only the crashes that a trunk has shown and no issue tracks.
    pub needs_issue: Option<bool>,
    /// Only the hidden crashes, which none but maintainers see.
    pub hidden: Option<bool>,
    /// `pulls` by default.
    #[param(inline)]
    pub order: Option<Order>,
    /// `seen` by default.
    #[param(inline)]
    pub list: Option<List>,
    /// The `next` of the page before.
    pub after: Option<String>,
    /// 25 by default.
    #[param(minimum = 1, maximum = 100)]
    pub limit: Option<usize>,
}

impl SignatureQuery {
    pub fn search(&self) -> Result<Search, Problem> {
        for (name, text) in [("q", &self.q), ("label", &self.label)] {
            if text
                .as_ref()
                .is_some_and(|text| text.chars().count() > LONGEST_TEXT)
            {
                let message = format!("`{name}` may have at most {LONGEST_TEXT} characters.");
                return Err(Problem::bad_request(message));
            }
        }
        Ok(Search {
            list: self.list.unwrap_or(List::Seen),
            order: self.order.unwrap_or(Order::Pulls),
            text: self.q.clone().unwrap_or_default(),
            kind: self.kind,
            label: self.label.clone(),
            state: self.state,
            needs_issue: self.needs_issue(),
            only_hidden: self.only_hidden(),
            after: cursor("after", self.after.as_deref())?,
            limit: limit(self.limit)?,
        })
    }

    pub fn is_filtered(&self) -> bool {
        self.q.is_some()
            || self.kind.is_some()
            || self.label.is_some()
            || self.state.is_some()
            || self.needs_issue()
            || self.only_hidden()
    }

    pub fn only_hidden(&self) -> bool {
        self.hidden == Some(true)
    }

    pub fn needs_issue(&self) -> bool {
        self.needs_issue == Some(true)
    }

    /// A link to this query, changed and from its first page on.
    pub fn link(&self, change: impl FnOnce(&mut Self)) -> String {
        let mut query = self.clone();
        query.after = None;
        change(&mut query);
        format!(
            "?{}",
            serde_urlencoded::to_string(query).unwrap_or_default()
        )
    }

    /// A link to another page of this query.
    pub fn link_to_page(&self, parameter: &str, cursor: impl Display) -> String {
        let start = self.link(|_| ());
        let joint = if start == "?" { "" } else { "&" };
        format!("{start}{joint}{parameter}={cursor}")
    }
}

#[derive(Debug, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    /// The `next` of the page before.
    after: Option<String>,
    /// 25 by default.
    #[param(minimum = 1, maximum = 100)]
    limit: Option<usize>,
}

impl Paging {
    pub fn after<T: FromStr>(&self) -> Result<Option<T>, Problem> {
        cursor("after", self.after.as_deref())
    }

    pub fn limit(&self) -> Result<usize, Problem> {
        limit(self.limit)
    }

    /// A link to another page of this size.
    pub fn link(&self, parameter: &str, cursor: impl Display) -> String {
        let limit = self.limit.map(|it| format!("&limit={it}"));
        format!("?{parameter}={cursor}{}", limit.unwrap_or_default())
    }
}

/// What a link to the previous page has in place of `after`.
#[derive(Debug, Deserialize)]
pub struct Backwards {
    upto: Option<String>,
}

impl Backwards {
    pub fn start<T: FromStr>(&self, after: Option<T>) -> Result<Start<T>, Problem> {
        let upto = cursor("upto", self.upto.as_deref())?.map(Start::UpTo);
        Ok(upto.or(after.map(Start::After)).unwrap_or(Start::Top))
    }
}

pub fn cursor<T: FromStr>(name: &str, text: Option<&str>) -> Result<Option<T>, Problem> {
    let wrong =
        |_| Problem::bad_request(format!("`{name}` must be the `next` of an earlier page."));
    text.map(str::parse).transpose().map_err(wrong)
}

pub fn limit(asked: Option<usize>) -> Result<usize, Problem> {
    match asked.unwrap_or(USUAL_LIMIT) {
        limit @ 1..=HIGHEST_LIMIT => Ok(limit),
        _ => Err(Problem::bad_request(format!(
            "`limit` must be from 1 to {HIGHEST_LIMIT}."
        ))),
    }
}
