//! The preview as it is printed for a terminal.

use std::collections::BTreeSet;
use std::fmt;

use alibi_signatures::SignatureId;
use anstyle::{AnsiColor, Style};

use super::remarks::{what_was_left, what_was_read};
use super::results::{Bug, Results};
use crate::model::Mask;
use crate::model::github::Repository;
use crate::rules;
use crate::server::web::counted;

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const GREEN: Style = AnsiColor::Green.on_default();
const YELLOW: Style = AnsiColor::Yellow.on_default();

pub struct Report<'a> {
    pub repo: &'a Repository,
    pub days: i64,
    pub results: &'a Results,
    pub is_complete: bool,
}

impl fmt::Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            repo,
            days,
            results,
            ..
        } = self;
        let name = printable(&repo.full_name);
        writeln!(
            f,
            "{BOLD}{name}{BOLD:#}: read {}.",
            what_was_read(results, *days)
        )?;

        let seen = results.seen();
        if !seen.is_empty() {
            let tracked = seen
                .iter()
                .filter(|(_, bug)| !bug.issues.is_empty())
                .count();
            let (crashed, bugs) = (
                counted(results.crashed_jobs, "job"),
                counted(seen.len(), "bug"),
            );
            writeln!(
                f,
                "{crashed} crashed, showing {bugs}: {tracked} with an open issue."
            )?;
        } else if self.is_complete && results.failed_jobs > 0 {
            writeln!(
                f,
                "None of those jobs crashed, so Alibi would have stayed silent."
            )?;
        }
        for (id, bug) in seen {
            self.write_bug(f, id, bug)?;
        }
        writeln!(f)?;
        self.write_remarks(f)
    }
}

impl Report<'_> {
    fn write_bug(&self, f: &mut fmt::Formatter<'_>, id: SignatureId, bug: &Bug) -> fmt::Result {
        let title = printable(&bug.lead.title());
        writeln!(f, "\n{BOLD}{title}{BOLD:#}  {DIM}{id}{DIM:#}")?;
        let mut row = |style: Style, label: &str, text: &str| {
            writeln!(f, "  {style}{label:10}{style:#} {}", printable(text))
        };

        row(DIM, "crashed", &self.extent(bug))?;
        let masks = bug.jobs.values().filter_map(|it| it.mask);
        if let passed @ 1.. = masks.filter(|&it| Mask::job_passed(it)).count() {
            let jobs = counted(passed, "job");
            row(YELLOW, "masked", &format!("{jobs} passed all the same"))?;
        }
        if let Some(url) = bug.jobs.values().next_back().and_then(|it| it.url.as_ref()) {
            row(DIM, "latest", url)?;
        }
        for (number, issue) in &bug.issues {
            row(GREEN, "matches", &format!("#{number} {}", issue.title))?;
        }
        let similar = self.results.similar_issues(bug);
        for (number, issue) in &similar {
            row(YELLOW, "resembles", &format!("#{number} {}", issue.title))?;
        }
        if !rules::may_be_specific(&bug.lead) {
            let why = "without a stack or a running test, it would excuse nobody";
            row(YELLOW, "vague", why)?;
        } else if bug.issues.is_empty() && similar.is_empty() {
            row(DIM, "matches", "no open issue")?;
        }
        Ok(())
    }

    /// Such as "3 jobs on 2 commits; seen on master".
    fn extent(&self, bug: &Bug) -> String {
        let jobs = counted(bug.jobs.len(), "job");
        let commits = counted(bug.commits(), "commit");
        let trunks = BTreeSet::from_iter(bug.jobs.values().filter_map(|it| it.origin.trunk()));
        let trunks = match Vec::from_iter(trunks.into_iter().map(String::as_str)).as_slice() {
            [] => format!("not seen on {}", self.repo.default_branch),
            trunks => format!("seen on {}", trunks.join(", ")),
        };
        format!("{jobs} on {commits}; {trunks}")
    }

    fn write_remarks(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let results = self.results;
        if let pasted @ 1.. = results.only_pasted() {
            let pasted = counted(pasted, "crash report");
            writeln!(
                f,
                "Open issues also hold {pasted} that these jobs did not repeat."
            )?;
        }
        for gap in what_was_left(results) {
            writeln!(f, "{gap}")?;
        }
        writeln!(
            f,
            "{DIM}Only GitHub Actions was read, and nothing was written.{DIM:#}"
        )
    }
}

/// Text from logs and issues must not steer the terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}
