//! The preview as it is printed.

use std::fmt;

use alibi_signatures::SignatureId;
use anstyle::{AnsiColor, Style};

use super::results::{Bug, Results};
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
        let others = [
            (results.cancelled_jobs, "cancelled job"),
            (results.passed_jobs, "passing job"),
        ];
        let others = others.into_iter().filter(|(count, _)| *count > 0);
        let jobs = [(results.failed_jobs, "failed job")]
            .into_iter()
            .chain(others);
        let jobs = Vec::from_iter(jobs.map(|(count, noun)| counted(count, noun))).join(", ");
        let issues = counted(results.issues, "open issue");
        let (name, days) = (printable(&repo.full_name), counted(days, "day"));
        writeln!(
            f,
            "{BOLD}{name}{BOLD:#}: read {jobs} from the last {days}, and {issues}."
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
        if !bug.passed.is_empty() {
            let jobs = counted(bug.passed.len(), "job");
            row(YELLOW, "masked", &format!("{jobs} passed all the same"))?;
        }
        if let Some(url) = bug.jobs.values().next_back() {
            row(DIM, "latest", url)?;
        }
        for (number, title) in &bug.issues {
            row(GREEN, "matches", &format!("#{number} {title}"))?;
        }
        let similar = self.results.similar_issues(bug);
        for (number, title) in &similar {
            row(YELLOW, "resembles", &format!("#{number} {title}"))?;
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
        let commits = counted(bug.commits.len(), "commit");
        let trunks = match Vec::from_iter(bug.trunks.iter().map(String::as_str)).as_slice() {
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
        if let unread @ 1.. = results.unread_logs {
            writeln!(
                f,
                "{} had expired or could not be read.",
                counted(unread, "log")
            )?;
        }
        if let unread @ 1.. = results.unread_artifacts {
            let unread = counted(unread, "artifact");
            writeln!(
                f,
                "{unread} had expired, exceeded a limit or could not be read."
            )?;
        }
        if results.has_more_jobs {
            writeln!(f, "There are more failed jobs: raise --jobs to read them.")?;
        }
        if let left @ 1.. = results.threads_left {
            let left = counted(left, "issue");
            writeln!(
                f,
                "The comments of {left} were not read: raise --issues to read them."
            )?;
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
