//! A signature's history in words.

use super::phrases::issue_link;
use crate::model::SignatureChange as Change;
use crate::model::{HistoryEntry, Sha};

/// What was done, as plain text that follows the name of who did it.
pub fn history_line(entry: &HistoryEntry) -> String {
    let Some(change) = &entry.change else {
        return entry.what.clone();
    };
    match change {
        Change::Opened(number) => format!("opened #{number}"),
        Change::ListedInOverflow(number) | Change::ListedAsGuest(number) => {
            format!("listed it in #{number}")
        }
        Change::LeftAsGuest(number) => {
            format!("took it out of #{number}, which was about another crash")
        }
        Change::JoinedIncident(number) => format!("counted it as part of the incident #{number}"),
        Change::LeftIncident(number) => format!("split it from the incident #{number}"),
        Change::Recovered(fix) => {
            let commit = fix.real().map(Sha::short).unwrap_or_default();
            format!("saw the breakage end at {commit}")
        }
        Change::Returned(commit) => format!("saw it return at {}", commit.short()),
        Change::Reopened(number) => format!("saw #{number} reopen"),
        Change::Adopted(number) => format!("found it pasted in #{number}"),
        Change::NoLongerPasted(number) => format!("found it no longer pasted in #{number}"),
        Change::Withdrawn(number) => format!("let go of #{number}, which its author withdrew"),
        Change::Followed { from, to } => format!("followed #{from} to {}", issue_link(to)),
        Change::Linked(tracker) => format!("linked it to {}", issue_link(tracker)),
        Change::AskedForIssue => "asked for an issue".to_owned(),
        Change::AskedOnDashboard => "was asked for an issue on the dashboard".to_owned(),
        Change::Labelled(labels) => format!("labelled it {}", labels.join(", ")),
        Change::Unlabelled(labels) => format!("removed the label {}", labels.join(", ")),
        Change::Ignored { until: None } => "ignored it".to_owned(),
        Change::Ignored { until: Some(until) } => format!("ignored it until {until:.0}"),
        Change::Unignored => "stopped ignoring it".to_owned(),
        Change::Hidden => "hid it from the public".to_owned(),
        Change::Unhidden => "made it public".to_owned(),
        Change::NamedFix(commit) => format!("named {} as a fix", commit.short()),
        Change::MergedInto(other) => format!("merged it into {other}"),
        Change::Absorbed(other) => format!("merged {other} into it"),
        Change::SplitFrom(other) => format!("split it from {other}"),
        Change::SplitOff(other) => format!("split {other} from it"),
        Change::FingerprintSplitOff { fingerprint, into } => {
            format!("split fingerprint {fingerprint} from it, as {into}")
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::model::{IssueNumber, SignatureChange};
    use crate::rules::examples::{now, signature};

    #[test]
    fn an_entry_in_english_and_one_as_data_show_alike_and_are_stored_as_they_were() {
        let mut signature = signature(1);
        signature.note(now(), None, SignatureChange::Opened(IssueNumber(2)));
        let as_data = json!({"at": now(), "by": null, "what": "", "change": {"opened": 2}});
        assert_eq!(json!(signature.history[0]), as_data);

        for stored in [
            json!({"at": now(), "by": null, "what": "opened #2"}),
            as_data,
        ] {
            let entry: HistoryEntry = serde_json::from_value(stored.clone()).unwrap();
            assert_eq!(history_line(&entry), "opened #2");
            assert_eq!(json!(entry), stored);
        }
    }
}
