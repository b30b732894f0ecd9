//! The parameters of the week's view, which are the same for its page and for the API.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::query::{cursor, limit};
use super::read::Reader;
use crate::rules::{Trend, Week, WeekRow};
use crate::server::site::Problem;

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct WeekQuery {
    #[param(inline)]
    pub trend: Option<TrendName>,
    /// Only the crashes that nobody is assigned to.
    pub unowned: Option<bool>,
    /// The `next` of the page before.
    pub after: Option<String>,
    /// 25 by default.
    #[param(minimum = 1, maximum = 100)]
    pub limit: Option<usize>,
}

/// What a signature did this week. An `isolated` one was seen on no trunk and no second pull request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
#[schema(as = Trend)]
pub enum TrendName {
    Returned,
    New,
    Worsening,
    Ongoing,
    Fixed,
    Isolated,
}

/// One page of the week's view.
pub struct WeekPage {
    pub week: Week,
    /// The trend of every row, shown or not, and whether it is unowned.
    all: Vec<(Trend, bool)>,
    pub is_cut: bool,
    pub rows: Vec<WeekRow>,
    /// How many rows come before those pages.
    pub previous: Option<usize>,
    pub next: Option<usize>,
}

impl WeekQuery {
    pub async fn read(&self, reader: &Reader) -> Result<WeekPage, Problem> {
        let skipped: usize = cursor("after", self.after.as_deref())?.unwrap_or_default();
        let (limit, week) = (limit(self.limit)?, Week::until(reader.now));
        let view = reader.ledger.week(week, reader.audience).await?;
        let mut page = WeekPage::whole(view.rows, week, view.is_cut);
        page.rows.retain(|row| self.asks_for(row));
        page.rows.drain(..skipped.min(page.rows.len()));
        page.previous = (skipped > 0).then(|| skipped.saturating_sub(limit));
        page.next = (page.rows.len() > limit).then(|| skipped + limit);
        page.rows.truncate(limit);
        for row in &mut page.rows {
            reader.ledger.complete_row(row, week).await?;
        }
        Ok(page)
    }

    pub fn only_unowned(&self) -> bool {
        self.unowned == Some(true)
    }

    fn asks_for(&self, row: &WeekRow) -> bool {
        self.trend.is_none_or(|it| it == row.trend.into())
            && (row.is_unowned || !self.only_unowned())
    }
}

impl WeekPage {
    pub fn whole(rows: Vec<WeekRow>, week: Week, is_cut: bool) -> Self {
        Self {
            all: rows.iter().map(|it| (it.trend, it.is_unowned)).collect(),
            week,
            is_cut,
            rows,
            previous: None,
            next: None,
        }
    }

    pub fn total(&self) -> usize {
        self.all.len()
    }

    pub fn count(&self, trend: Trend) -> usize {
        self.all.iter().filter(|(it, _)| *it == trend).count()
    }

    pub fn unowned(&self) -> usize {
        self.all
            .iter()
            .filter(|(_, is_unowned)| *is_unowned)
            .count()
    }
}

impl From<Trend> for TrendName {
    fn from(trend: Trend) -> Self {
        match trend {
            Trend::Returned => Self::Returned,
            Trend::New => Self::New,
            Trend::Worsening => Self::Worsening,
            Trend::Ongoing => Self::Ongoing,
            Trend::Fixed => Self::Fixed,
            Trend::Isolated => Self::Isolated,
        }
    }
}
