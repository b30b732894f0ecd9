//! The operator's page: the queue, the rate limits, and the repositories on a dry run.

use std::collections::BTreeMap;

use askama::Template;
use axum::extract::State;
use axum::http::Method;
use axum::http::request::Parts;
use axum::response::Response;
use jiff::{SignedDuration, Timestamp};

use super::exhausted_jobs::ExhaustedJobs;
use crate::clients::github::RateLimit;
use crate::model::{InstallationId, Repo};
use crate::server::context::Context;
use crate::server::setup::Reader;
use crate::server::site::{Layout, Page, Problem};
use crate::server::web::access::{Viewer, require_own_form};
use crate::server::web::parts::{Moment, number};
use crate::store::ledger::all_repos;
use crate::store::queue::Overview;

const MOST_SHOWN: usize = 50;

pub(super) async fn show(
    State(context): State<Context>,
    layout: Layout,
    viewer: Viewer,
) -> Result<Page<OperatorPage>, Problem> {
    viewer.require_operator()?;
    let (txn, now) = (context.store.txn(), context.clock.now());
    let repos = all_repos(&txn).await?;
    let is_on_dry_run = |repo: &&Repo| repo.installed && viewer.sees_dry_run_of(repo);
    let dry_runs = repos.iter().filter(is_on_dry_run).cloned().collect();
    Ok(Page(OperatorPage {
        layout,
        viewer,
        now,
        queue: context.queue.overview().await?,
        exhausted: ExhaustedJobs::read(&context).await?,
        allowances: allowances(context.metrics.rate_limits(now), &repos),
        dry_runs,
    }))
}

/// Step 3 of the set-up, which says whether GitHub's deliveries arrive.
pub(super) async fn setup(
    State(context): State<Context>,
    viewer: Viewer,
    request: Parts,
) -> Result<Response, Problem> {
    viewer.require_operator()?;
    if request.method == Method::POST {
        require_own_form(&request.headers)?;
    }
    let page = (context.setup).step_three(Reader::Operator, &request.method, &request.uri);
    Ok(page.await)
}

#[derive(Template)]
#[template(path = "dashboard/operator.html")]
pub(super) struct OperatorPage {
    layout: Layout,
    viewer: Viewer,
    now: Timestamp,
    queue: Overview,
    exhausted: ExhaustedJobs,
    allowances: Vec<Allowance>,
    dry_runs: Vec<Repo>,
}

struct Allowance {
    account: String,
    calls: RateLimit,
}

impl OperatorPage {
    fn oldest_job(&self) -> Moment {
        let age = self.queue.oldest_age_seconds.cast_signed();
        Moment::new(self.now - SignedDuration::from_secs(age), self.now)
    }
}

/// The lowest first.
fn allowances(limits: BTreeMap<InstallationId, RateLimit>, repos: &[Repo]) -> Vec<Allowance> {
    let mut limits = Vec::from_iter(limits);
    limits.sort_by_key(|(_, calls)| calls.remaining);
    let allowance = |(id, calls)| {
        let repo = repos.iter().find(|repo| repo.installation == id);
        let account = match repo.and_then(|repo| repo.full_name.split_once('/')) {
            Some((owner, _)) => owner.to_owned(),
            None => format!("Installation {id}"),
        };
        Allowance { account, calls }
    };
    limits.into_iter().take(MOST_SHOWN).map(allowance).collect()
}
