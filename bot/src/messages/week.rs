//! The week's view as Markdown, for the digest and for `alibi preview`.

use super::markdown::{code, link, row};
use super::marker;
use super::phrases::{Site, bullets, counted, date, footer, paragraphs, scope, share, some_of};
use crate::model::Tracker;
use crate::rules::{Rate, Tally, Trend, Week, WeekRow};

pub const DIGEST_TITLE: &str = "This week's crashes";
/// A report lists so many signatures, and counts the rest.
pub const MAX_WEEK_ROWS: usize = 60;

/// Leaves room for people's notes within GitHub's 65,536 characters.
const MAX_TABLE_BYTES: usize = 45_000;
const MAX_NAMES: usize = 4;
/// The trends that a report's first line counts.
const NEWS: [Trend; 4] = [Trend::New, Trend::Returned, Trend::Worsening, Trend::Fixed];
const HEADER: &str = "\
| Crash | Issue | Assignee | First seen | Crashes | Pull requests | Hidden by retries | CI minutes lost | Rate |
| --- | --- | --- | --- | --: | --: | --: | --: | --- |";

pub fn trend_name(trend: Trend) -> &'static str {
    match trend {
        Trend::Returned => "Returned",
        Trend::New => "New",
        Trend::Worsening => "Worsening",
        Trend::Ongoing => "Ongoing",
        Trend::Fixed => "Fixed",
        Trend::Isolated => "Isolated",
    }
}

pub fn trend_meaning(trend: Trend) -> &'static str {
    match trend {
        Trend::Returned => "Back after a fix.",
        Trend::New => "First seen this week.",
        Trend::Worsening => "At least twice as many crashes as in the week before.",
        Trend::Ongoing => "Crashed this week, and not known to be new or worse.",
        Trend::Fixed => "The issue was closed as completed, or the broken job passes again.",
        Trend::Isolated => {
            "Not seen on a trunk or on a second pull request, so perhaps one change's own bug."
        }
    }
}

/// `is_cut` says that further signatures were not looked at.
pub fn digest_body(rows: &[WeekRow], is_cut: bool, week: Week, site: &Site) -> String {
    let live_view = site.dashboard_url.as_ref().map(|url| {
        let page = link("The dashboard", Some(&format!("{url}/week")));
        format!("{page} has today's figures.")
    });
    paragraphs([
        marker::DIGEST.to_owned(),
        week_report(rows, week, &NEWS, site),
        match is_cut {
            true => "Only the busiest crashes were looked at. There are more.".to_owned(),
            false => String::new(),
        },
        live_view.unwrap_or_default(),
        footer("While `digest` is on and this issue is open, Alibi rewrites it each Monday"),
    ])
}

/// How much a preview read, in our own words.
pub struct PreviewNotes {
    /// What a reader must know before the figures.
    pub warnings: Vec<String>,
    pub footnotes: Vec<String>,
    /// Whether it read the week before too. If not, it knows of nothing new or worsening.
    pub can_compare: bool,
}

pub fn preview_report(
    repo: &str,
    rows: &[WeekRow],
    week: Week,
    notes: &PreviewNotes,
    site: &Site,
) -> String {
    let news: &[Trend] = match notes.can_compare {
        true => &NEWS,
        false => &[Trend::Returned, Trend::Fixed],
    };
    paragraphs([
        format!("## Crashes in {}", code(repo)),
        match notes.warnings.as_slice() {
            [] => String::new(),
            warnings => format!("> **Incomplete.** {}", warnings.join(" ")),
        },
        week_report(rows, week, news, site),
        bullets(notes.footnotes.iter().cloned()),
    ])
}

/// `rows` are in the order of the view.
fn week_report(rows: &[WeekRow], week: Week, news: &[Trend], site: &Site) -> String {
    let period = format!("From {} to {}", date(week.start()), date(week.now));
    if rows.is_empty() {
        return format!("**{period}** there is no crash to report.");
    }
    let count = |&trend: &Trend| {
        let count = rows.iter().filter(|it| it.trend == trend).count();
        format!("{count} {}", trend_name(trend).to_lowercase())
    };
    let counts = Vec::from_iter(news.iter().map(count));
    let unowned = Vec::from_iter(rows.iter().filter(|it| it.is_unowned));
    let mut report = format!(
        "**{period}:** {} and {} unowned.",
        counts.join(", "),
        unowned.len()
    );

    let mut shown = 0;
    for section in rows.chunk_by(|one, other| one.trend == other.trend) {
        let trend = section[0].trend;
        let (name, meaning) = (trend_name(trend), trend_meaning(trend));
        let mut heading = Some(format!("\n\n### {name}\n\n{meaning}\n\n{HEADER}"));
        for it in section {
            if shown < MAX_WEEK_ROWS && report.len() < MAX_TABLE_BYTES {
                report += &heading.take().unwrap_or_default();
                report += &format!("\n{}", row_of(it, site));
                shown += 1;
            }
        }
    }
    let unlisted = match (rows.len() - shown) as u64 {
        0 => String::new(),
        more => format!("Not shown: {}.", counted(more, "more signature")),
    };
    paragraphs([report, unlisted])
}

fn row_of(it: &WeekRow, site: &Site) -> String {
    let (signature, figures) = (&it.signature, it.figures);
    let title = code(&signature.title.replace('`', ""));
    let labels = some_of(
        signature.all_labels().into_iter().map(|it| code(it)),
        MAX_NAMES,
    );
    let issue = match &signature.tracker {
        Some(Tracker::Here(number)) if number.is_imagined() => format!("#{number}"),
        Some(Tracker::Here(number)) => link(
            &format!("#{number}"),
            Some(&format!("{}/issues/{number}", site.repo_url)),
        ),
        // As code, since a reference would leave a note in the other project's issue.
        Some(Tracker::Elsewhere { repo, number }) => code(&format!("{repo}#{number}")),
        None => "none".to_owned(),
    };
    let crashes = link(&figures.crashes.to_string(), it.latest_job.as_deref());
    row(&[
        format!("{title} {}", site.signature(signature.id)),
        format!("{issue} {labels}").trim_end().to_owned(),
        match it.assignees.as_slice() {
            _ if it.is_unowned => "**unowned**".to_owned(),
            [] => "–".to_owned(),
            logins => some_of(logins.iter().map(|it| code(it)), MAX_NAMES),
        },
        date(signature.first_seen()),
        match figures.crashes_before {
            0 => crashes,
            before => format!("{crashes} (was {before})"),
        },
        figures.pulls.to_string(),
        figures.hidden_by_retries.to_string(),
        figures.minutes_lost.to_string(),
        it.rate.as_ref().map_or("–".to_owned(), rate),
    ])
}

fn rate(rate: &Rate) -> String {
    let &Rate { crashes, runs, .. } = rate;
    let (job, place) = (code(&rate.job), scope(&rate.scope));
    let days = counted(rate.days.unsigned_abs(), "day");
    format!(
        "{} of {job} on {place} in {days}",
        share(Tally { crashes, runs })
    )
}
