//! What a preview says, in every format, about how much it read.

use super::results::Results;
use crate::server::web::counted;

/// Such as "4 failed jobs from the last 14 days, and 2 open issues".
pub fn what_was_read(results: &Results, days: i64) -> String {
    let others = [
        (results.cancelled_jobs, "cancelled job"),
        (results.passed_jobs, "passing job"),
    ];
    let others = others.into_iter().filter(|(count, _)| *count > 0);
    let jobs = std::iter::once((results.failed_jobs, "failed job")).chain(others);
    let jobs = Vec::from_iter(jobs.map(|(count, noun)| counted(count, noun))).join(", ");
    let (days, issues) = (counted(days, "day"), counted(results.issues, "open issue"));
    format!("{jobs} from the last {days}, and {issues}")
}

pub fn what_was_left(results: &Results) -> Vec<String> {
    let mut gaps = Vec::new();
    if let unread @ 1.. = results.unread_logs {
        let logs = counted(unread, "log");
        gaps.push(format!("{logs} had expired or could not be read."));
    }
    if let unread @ 1.. = results.unread_artifacts {
        let artifacts = counted(unread, "artifact");
        gaps.push(format!(
            "{artifacts} had expired, exceeded a limit or could not be read."
        ));
    }
    if results.has_more_jobs {
        gaps.push("There are more failed jobs: raise --jobs to read them.".to_owned());
    }
    if let left @ 1.. = results.threads_left {
        let issues = counted(left, "issue");
        gaps.push(format!(
            "The comments of {issues} were not read: raise --issues to read them."
        ));
    }
    gaps
}
