//! The week's view from a preview's results, by the rules that the server's dashboard uses.

use alibi_config::RepoConfig;
use alibi_signatures::SignatureId;
use jiff::Timestamp;
use serde::Serialize;

use super::remarks::{what_was_left, what_was_read};
use super::report::Report;
use super::results::{Bug, Results};
use crate::messages::{self, PreviewNotes, Site};
use crate::model::github::Repository;
use crate::model::{
    Day, FromIssue, Issue, IssueKind, IssueState, Sighting, Sightings, Signature, Tracker,
};
use crate::rules::{self, Trend, Week, WeekRow};
use crate::server::web::{Links, WeekJson, WeekPage};

pub struct WeekReport<'a> {
    repo: &'a Repository,
    page: WeekPage,
    notes: PreviewNotes,
}

/// Turns bugs into rows.
struct Reading<'a> {
    results: &'a Results,
    default_branch: &'a str,
    week: Week,
    read_back_to: Timestamp,
}

impl<'a> WeekReport<'a> {
    pub fn of(report: &Report<'a>, settings: &RepoConfig, now: Timestamp) -> Self {
        let (results, week) = (report.results, Week::until(now));
        let reading = Reading {
            results,
            default_branch: &report.repo.default_branch,
            week,
            read_back_to: results.read_back_to.unwrap_or(now),
        };
        let public = results.seen().into_iter().filter(|(_, bug)| !bug.is_hidden);
        let mut rows = Vec::from_iter(public.filter_map(|(id, bug)| reading.row(id, bug)));
        rules::sort_week(&mut rows);

        let is_cut = !report.is_complete || reading.read_back_to > week.start();
        Self {
            repo: report.repo,
            page: WeekPage::whole(rows, week, is_cut),
            notes: reading.notes(report, settings),
        }
    }

    pub fn markdown(&self) -> String {
        let site = Site {
            repo_url: self.repo.html_url.clone(),
            dashboard_url: None,
        };
        let WeekPage { rows, week, .. } = &self.page;
        messages::preview_report(&self.repo.full_name, rows, *week, &self.notes, &site)
    }

    pub fn json(self) -> serde_json::Result<String> {
        #[derive(Serialize)]
        struct Json<'a> {
            repository: &'a str,
            #[serde(flatten)]
            week: WeekJson,
            notes: Vec<String>,
        }

        let links = Links::new(&self.repo.full_name, &self.repo.html_url);
        serde_json::to_string_pretty(&Json {
            repository: &self.repo.full_name,
            week: WeekJson::of(self.page, &links),
            notes: [self.notes.warnings, self.notes.footnotes].concat(),
        })
    }
}

impl Reading<'_> {
    fn can_compare(&self) -> bool {
        self.read_back_to <= self.week.first_before().start()
    }

    fn notes(&self, report: &Report, settings: &RepoConfig) -> PreviewNotes {
        let (results, can_compare) = (self.results, self.can_compare());
        let mut warnings = Vec::new();
        if !report.is_complete {
            warnings
                .push("GitHub stopped the reading, so crashes or fixes may be missing.".to_owned());
        }
        if let Some(time) = results.read_back_to.filter(|_| !can_compare) {
            warnings.push(format!(
                "The figures count only the runs since {}, which is too few days to call a crash new or worsening.",
                time.strftime("%Y-%m-%d %H:%M UTC")
            ));
        }
        let mut footnotes = vec![format!(
            "Alibi read {}.",
            what_was_read(results, report.days)
        )];
        footnotes.extend(what_was_left(results));
        if !settings.hide_kinds.is_empty() {
            footnotes.push("Crashes of the kinds in `hide_kinds` are left out.".to_owned());
        }
        footnotes.push(
            "It read only GitHub Actions, and of the passing jobs only a sample, so retries may hide more crashes."
                .to_owned(),
        );
        PreviewNotes {
            warnings,
            footnotes,
            can_compare,
        }
    }

    fn row(&self, id: SignatureId, bug: &Bug) -> Option<WeekRow> {
        let mut list = Vec::from_iter(bug.jobs.values().cloned());
        list.sort_by_key(|it| it.began);
        let latest_job = list.last()?.url.clone();
        let (signature, issue) = self.records_of(id, bug, &list);

        let complete_from = Some(Day(Day::of(self.read_back_to).0 + 1));
        let sightings = Sightings {
            list,
            complete_from,
        };
        let mut all_stats = rules::busiest_jobs(&signature, &sightings);
        for stats in &mut all_stats {
            self.results.passes.add_to(stats, self.read_back_to);
        }

        let mut row = WeekRow::of(signature, issue.as_ref(), self.week)?;
        row.weigh_runs(&all_stats, self.week);
        if matches!(row.trend, Trend::New | Trend::Worsening) && !self.can_compare() {
            row.trend = Trend::Ongoing;
        }
        let has_rate = row.trend != Trend::Fixed && self.results.read_back_to.is_some();
        let all_stats = rules::since_last_fix(&row.signature, all_stats);
        let busiest = all_stats.first().filter(|_| has_rate);
        row.rate = busiest.and_then(|it| it.rate(self.week.now));
        row.latest_job = latest_job;
        Some(row)
    }

    /// What a server would have stored. Its issue is the oldest open one, or else the last one closed.
    fn records_of(
        &self,
        id: SignatureId,
        bug: &Bug,
        sightings: &[Sighting],
    ) -> (Signature, Option<Issue>) {
        let last_closed = || bug.closed_issues.values().max_by_key(|it| it.closed_at);
        let shown = bug.issues.values().next().or_else(last_closed);
        let mut signature = Signature::new(id, bug.lead.id(), &bug.lead, self.week.now);
        signature.first_pasted_at = bug.first_pasted_at;
        sightings.iter().for_each(|it| signature.totals.count(it));
        let Some(shown) = shown else {
            return (signature, None);
        };

        let mut issue = Issue::of(shown, IssueKind::Adopted);
        issue.state = rules::issue_state(&issue.state, shown);
        let on_default = |it: &&Sighting| {
            it.origin
                .trunk()
                .is_some_and(|it| it == self.default_branch)
        };
        let fixed_at = match issue.state {
            IssueState::Completed { at, .. } => Some(at),
            // After an older fix, it may have come back in a run that was not read.
            _ => (self.results.reopened_after.get(&issue.number).copied())
                .filter(|&at| at >= self.read_back_to),
        };
        if let Some(at) = fixed_at
            && let Some(again) = sightings.iter().filter(on_default).find(|it| it.began > at)
        {
            (signature.fixed_at, signature.returned_at) = (Some(at), Some(again.began));
            issue.state = IssueState::Open;
        }
        signature.tracker = Some(Tracker::Here(issue.number));
        signature.of_issue = FromIssue::of(issue.clone());
        (signature, Some(issue))
    }
}
