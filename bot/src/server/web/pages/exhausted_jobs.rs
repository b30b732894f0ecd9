//! The part of the operator's page that lists exhausted jobs and says how their replays went.

use askama::Template;
use askama::filters::HtmlSafe;
use axum::Form;
use axum::extract::State;
use axum::extract::rejection::FormRejection;
use axum::http::HeaderMap;
use axum::response::Redirect;
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;

use crate::server::context::Context;
use crate::server::operator::{Exhausted, JobList, Operator, Purpose, ReplayReport};
use crate::server::site::{Layout, Problem};
use crate::server::web::access::{Viewer, require_own_form};
use crate::server::web::parts::Moment;
use crate::store::kv::StoreError;
use crate::store::queue::ReplayState;

const MOST_SHOWN: usize = 50;
const MOST_REPLAYS_SHOWN: usize = 10;
/// Long enough for a replay to use up its quick retries.
const WATCHED_FOR: SignedDuration = SignedDuration::from_mins(2);

#[derive(Template)]
#[template(path = "dashboard/operator/exhausted_jobs.html")]
pub(super) struct ExhaustedJobs {
    now: Timestamp,
    /// Without those that failed, which are among `jobs` again.
    replays: Vec<ReplayReport>,
    jobs: Vec<Exhausted>,
}

impl HtmlSafe for ExhaustedJobs {}

#[derive(Template)]
#[template(path = "dashboard/operator/purpose.html")]
struct PurposeView<'a> {
    purpose: &'a Purpose,
}

impl HtmlSafe for PurposeView<'_> {}

impl ExhaustedJobs {
    pub async fn read(context: &Context) -> Result<Self, StoreError> {
        let operator = Operator::of(context);
        let JobList {
            jobs, mut replays, ..
        } = operator.latest_jobs(MOST_SHOWN).await?;
        replays.retain(|it| it.replay.state != ReplayState::Failed);
        replays.truncate(MOST_REPLAYS_SHOWN);
        let now = context.clock.now();
        Ok(Self { now, replays, jobs })
    }

    /// Whether a replay is likely to end soon, so that the page should load itself again.
    pub fn is_changing(&self) -> bool {
        self.replays.iter().any(|ReplayReport { replay, .. }| {
            replay.state == ReplayState::Pending && self.now < replay.replayed_at + WATCHED_FOR
        })
    }

    fn purpose<'a>(&self, purpose: &'a Purpose) -> PurposeView<'a> {
        PurposeView { purpose }
    }

    fn moment(&self, at: &Timestamp) -> Moment {
        Moment::new(*at, self.now)
    }

    /// None if it is less than a minute away.
    fn later(&self, at: &Timestamp) -> Option<Moment> {
        (self.now.duration_until(*at).as_mins() > 0).then(|| self.moment(at))
    }
}

#[derive(Deserialize)]
pub(super) struct Replay {
    key: String,
}

pub(super) async fn replay(
    State(context): State<Context>,
    layout: Layout,
    viewer: Viewer,
    headers: HeaderMap,
    form: Result<Form<Replay>, FormRejection>,
) -> Result<Redirect, Problem> {
    viewer.require_operator()?;
    require_own_form(&headers)?;
    let Form(Replay { key }) = form?;
    context.queue.replay(&key).await?;
    Ok(Redirect::to(&format!("{}operator", layout.root)))
}
