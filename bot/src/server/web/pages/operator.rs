//! The operator's page: the queue, the rate limits, and the repositories on a dry run.

use std::collections::BTreeMap;

use askama::Template;
use axum::Form;
use axum::extract::State;
use axum::extract::rejection::FormRejection;
use axum::http::HeaderMap;
use axum::response::Redirect;
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;

use crate::clients::github::RateLimit;
use crate::model::{InstallationId, Repo};
use crate::server::context::Context;
use crate::server::site::{Layout, Page, Problem};
use crate::server::web::access::{Viewer, require_own_form};
use crate::server::web::parts::{Moment, number};
use crate::store::ledger::all_repos;
use crate::store::queue::{ExhaustedJob, Overview};

const MOST_SHOWN: usize = 50;

pub(super) async fn show(
    State(context): State<Context>,
    layout: Layout,
    viewer: Viewer,
) -> Result<Page<OperatorPage>, Problem> {
    viewer.require_operator()?;
    let (txn, now) = (context.store.txn(), context.clock.now());
    let repos = all_repos(&txn).await?;
    let exhausted = context.queue.exhausted(MOST_SHOWN).await?.into_iter();
    let named = |job: ExhaustedJob| (job_name(&job.key, &repos), job);
    let is_on_dry_run = |repo: &&Repo| repo.installed && viewer.sees_dry_run_of(repo);
    let dry_runs = repos.iter().filter(is_on_dry_run).cloned().collect();
    Ok(Page(OperatorPage {
        layout,
        viewer,
        now,
        queue: context.queue.overview().await?,
        exhausted: exhausted.map(named).collect(),
        allowances: allowances(context.metrics.rate_limits(now), &repos),
        dry_runs,
    }))
}

#[derive(Deserialize)]
pub(super) struct Replay {
    key: String,
}

pub(super) async fn replay(
    State(context): State<Context>,
    viewer: Viewer,
    headers: HeaderMap,
    form: Result<Form<Replay>, FormRejection>,
) -> Result<Redirect, Problem> {
    viewer.require_operator()?;
    require_own_form(&headers)?;
    let Form(Replay { key }) = form?;
    context.queue.replay(&key).await?;
    Ok(Redirect::to("operator"))
}

#[derive(Template)]
#[template(path = "dashboard/operator.html")]
pub(super) struct OperatorPage {
    layout: Layout,
    viewer: Viewer,
    now: Timestamp,
    queue: Overview,
    /// Each with its name.
    exhausted: Vec<(String, ExhaustedJob)>,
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

/// Its key, with the repository's name in place of the id.
fn job_name(key: &str, repos: &[Repo]) -> String {
    let within = |repo: &Repo| {
        let task = key.strip_prefix(&format!("repo {} ", repo.id))?;
        Some(format!("{}: {task}", repo.full_name))
    };
    repos.iter().find_map(within).unwrap_or(key.to_owned())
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
