//! The week's view, as the API and `alibi preview --format json` show it.

use axum::Json;
use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use super::figures::{Issue, Rate, WeekFigures};
use crate::rules::{Trend, WeekRow};
use crate::server::site::{Problem, Refusals};
use crate::server::web::extract::{Asked, InRepo};
use crate::server::web::read::{Links, web_address};
use crate::server::web::week_query::{TrendName, WeekPage, WeekQuery};

/// Get the week's crashes: what changed, what it cost, and who has it
#[utoipa::path(
    get,
    path = "/api/v1/repositories/{repository}/week",
    params(("repository" = u64, Path), WeekQuery),
    responses((status = OK, body = Week), Refusals),
)]
pub(super) async fn get_week(
    InRepo(reader): InRepo,
    Asked(query): Asked<WeekQuery>,
) -> Result<Json<Week>, Problem> {
    let mut week = Week::of(query.read(&reader).await?, &reader.links());
    week.complete &= !reader.repo.is_catching_up();
    Ok(Json(week))
}

#[derive(Serialize, ToSchema)]
pub struct Week {
    /// Midnight in UTC, seven days ago.
    #[schema(value_type = String, format = DateTime)]
    since: Timestamp,
    #[schema(value_type = String, format = DateTime)]
    until: Timestamp,
    /// False if some of the week's crashes were not looked at.
    complete: bool,
    counts: WeekCounts,
    /// By trend, and then by the pull requests hit.
    items: Vec<WeekItem>,
    /// Pass this as `after` for more.
    #[schema(required)]
    next: Option<String>,
}

/// The signatures of the whole week, whatever the parameters. `unowned` cuts across the others.
#[derive(Serialize, ToSchema)]
struct WeekCounts {
    returned: usize,
    new: usize,
    worsening: usize,
    ongoing: usize,
    fixed: usize,
    isolated: usize,
    unowned: usize,
}

/// One signature's week.
#[derive(Serialize, ToSchema)]
struct WeekItem {
    #[schema(example = "3fa94c1e")]
    id: String,
    title: String,
    #[schema(example = "double-free")]
    kind: &'static str,
    trend: TrendName,
    /// It still crashes, and has no issue or nobody is assigned to that.
    unowned: bool,
    /// Whether only maintainers may see it.
    hidden: bool,
    #[schema(required)]
    issue: Option<Issue>,
    labels: Vec<String>,
    assignees: Vec<String>,
    #[schema(value_type = String, format = DateTime)]
    first_seen: Timestamp,
    #[schema(required, value_type = Option<String>, format = DateTime)]
    last_seen: Option<Timestamp>,
    /// The address of the last job that it crashed.
    #[schema(required)]
    latest_job: Option<String>,
    week: WeekFigures,
    #[schema(required)]
    rate: Option<Rate>,
}

impl Week {
    pub fn of(page: WeekPage, links: &Links) -> Self {
        Self {
            since: page.week.start(),
            until: page.week.now,
            complete: !page.is_cut,
            counts: WeekCounts {
                returned: page.count(Trend::Returned),
                new: page.count(Trend::New),
                worsening: page.count(Trend::Worsening),
                ongoing: page.count(Trend::Ongoing),
                fixed: page.count(Trend::Fixed),
                isolated: page.count(Trend::Isolated),
                unowned: page.unowned(),
            },
            next: page.next.map(|it| it.to_string()),
            items: Vec::from_iter(page.rows.into_iter().map(|row| WeekItem::of(row, links))),
        }
    }
}

impl WeekItem {
    fn of(row: WeekRow, links: &Links) -> Self {
        let signature = &row.signature;
        Self {
            id: signature.id.to_string(),
            title: signature.title.clone(),
            kind: signature.kind.as_str(),
            trend: row.trend.into(),
            unowned: row.is_unowned,
            hidden: signature.is_hidden(),
            issue: signature
                .tracker
                .as_ref()
                .and_then(|it| Issue::of(it, links)),
            labels: signature.all_labels().into_iter().cloned().collect(),
            assignees: row.assignees,
            first_seen: signature.first_seen(),
            last_seen: signature.totals.last_seen,
            latest_job: row.latest_job.as_deref().and_then(web_address),
            week: row.figures.into(),
            rate: row.rate.map(Rate::from),
        }
    }
}
