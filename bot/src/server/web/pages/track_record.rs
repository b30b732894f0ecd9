//! A repository's track record: what became of Alibi's verdicts.

use askama::Template;
use jiff::Timestamp;

use crate::model::{Bearing, Day, Outcome, Repo, Tally};
use crate::rules::{DAYS_AFTER_MERGE, RATE_DAYS, RUNS_FOR_STEADY, TRACK_RECORD_DAYS, UNLIKELY};
use crate::server::site::{Layout, Page, Problem};
use crate::server::web::access::Viewer;
use crate::server::web::extract::{Asked, InRepo};
use crate::server::web::parts::{Moment, OutcomeTable, OutcomeText, Title, counted, number};
use crate::server::web::read::{Links, ShownRecord, TrackRecordQuery};
use crate::store::ledger::{VerdictList, VerdictPlace};

pub(super) async fn show(
    InRepo(reader): InRepo,
    layout: Layout,
    viewer: Viewer,
    Asked(query): Asked<TrackRecordQuery>,
) -> Result<Page<TrackRecordPage>, Problem> {
    let list = query.list().unwrap_or(VerdictList::Doubtful);
    let shown = reader.track_record(&query, list).await?;
    let table = |outcomes: &[Outcome]| OutcomeTable::of(outcomes, &shown.record.counts);
    Ok(Page(TrackRecordPage {
        layout,
        viewer,
        links: reader.links(),
        is_dry_run: reader.settings().dry_run,
        repo: reader.repo,
        now: reader.now,
        excuses: table(&Outcome::OF_EXCUSES),
        suspicions: table(&Outcome::OF_NEW),
        shown,
        list,
        query,
    }))
}

#[derive(Template)]
#[template(path = "dashboard/track_record.html")]
pub(super) struct TrackRecordPage {
    layout: Layout,
    viewer: Viewer,
    repo: Repo,
    links: Links,
    now: Timestamp,
    is_dry_run: bool,
    excuses: OutcomeTable,
    /// The verdicts `new`.
    suspicions: OutcomeTable,
    shown: ShownRecord,
    list: VerdictList,
    query: TrackRecordQuery,
}

/// The rows of a table that say the same about their verdicts.
struct Group {
    name: &'static str,
    class: &'static str,
    count: u64,
    rows: Vec<Row>,
}

struct Row {
    text: OutcomeText,
    count: u64,
    link: String,
}

impl TrackRecordPage {
    fn total(&self) -> u64 {
        self.excuses.total() + self.suspicions.total()
    }

    fn unposted(&self) -> u64 {
        self.shown.record.counts.dry_run
    }

    fn doubtful(&self) -> u64 {
        self.excuses.with(Bearing::Doubtful) + self.suspicions.with(Bearing::Doubtful)
    }

    /// Such as "1 of 12 excuses is in doubt. For 7, the outcome is unknown."
    fn headline(table: &OutcomeTable, noun: &str) -> String {
        let (total, doubtful) = (table.total(), table.with(Bearing::Doubtful));
        let verb = if doubtful == 1 { "is" } else { "are" };
        let of_all = counted(total, noun);
        let doubt = format!("{} of {of_all} {verb} in doubt.", number(doubtful));
        match table.with(Bearing::Unknown) {
            _ if total == 0 => format!("No {noun} is on record."),
            0 => doubt,
            unknown if unknown == total => format!("{of_all}, with no known outcome yet."),
            unknown => format!("{doubt} For {}, the outcome is unknown.", number(unknown)),
        }
    }

    fn groups(table: &OutcomeTable) -> [Group; 4] {
        use Bearing::*;
        let row = |(outcome, count): (Outcome, u64)| Row {
            text: OutcomeText::of(outcome),
            count,
            link: format!("?outcome={}#verdicts", outcome.name()),
        };
        [Doubtful, Supported, Inconclusive, Unknown].map(|bearing| {
            let (name, class) = name_and_class(bearing);
            Group {
                name,
                class,
                count: table.with(bearing),
                rows: table.rows_with(bearing).map(row).collect(),
            }
        })
    }

    fn chosen_outcome(&self) -> Option<OutcomeText> {
        self.query.outcome.map(OutcomeText::of)
    }

    fn link_to_page(&self, after: Option<VerdictPlace>) -> String {
        let query = TrackRecordQuery {
            after: after.map(|it| it.to_string()),
            ..self.query.clone()
        };
        let query = serde_urlencoded::to_string(query).unwrap_or_default();
        format!("?{query}#verdicts")
    }

    fn previous_page(&self) -> Option<String> {
        (self.query.after.as_ref()).map(|_| self.link_to_page(self.shown.previous))
    }

    fn next_page(&self) -> Option<String> {
        self.shown.next.map(|next| self.link_to_page(Some(next)))
    }
}

fn name_and_class(bearing: Bearing) -> (&'static str, &'static str) {
    match bearing {
        Bearing::Doubtful => ("In doubt", "doubtful"),
        Bearing::Supported => ("Supported", "supported"),
        Bearing::Inconclusive => ("Inconclusive", "inconclusive"),
        Bearing::Unknown => ("Unknown", "unknown"),
    }
}

fn date(day: &Day) -> String {
    day.start().strftime("%-d %b %Y").to_string()
}

fn runs(tally: &Tally) -> String {
    format!(
        "{} of {}",
        number(tally.crashes),
        counted(tally.runs, "run")
    )
}
