//! The sentences that back a verdict: what was seen, what is alike, and what is in doubt.

use super::hidden::UNSHOWN_LOOKALIKE;
use super::markdown::{code, link};
use super::phrases::{self, Site, date, issue_link, job_link, lowered, share};
use super::rates::rate;
use super::verdicts::{CrashVerdict, VerdictContext};
use crate::model::{Mask, Origin, Scope, Tracker};
use crate::rules::{self, Counted, Doubt, Ground, Mismatch, Objection, Repeats, Verdict, Witness};

impl CrashVerdict {
    pub(super) fn evidence(&self, context: &VerdictContext) -> Vec<String> {
        let site = context.site;
        let points = match &self.verdict {
            Verdict::Known(witness, ground) => vec![
                Some(format!("{}.", seen(witness, site))),
                backing(*ground, witness),
                self.rate.as_ref().map(rate),
                self.changed_file.as_deref().map(caution),
            ],
            Verdict::Fixed(witness, ground) => vec![backing(*ground, witness)],
            Verdict::Possible(..) if self.has_hidden_witness => {
                vec![Some(UNSHOWN_LOOKALIKE.to_owned())]
            }
            Verdict::Possible(doubt, witness) => vec![
                witness
                    .as_ref()
                    .map(|it| format!("The other crash was {}.", lowered(seen(it, site)))),
                Some(doubted(doubt, site)),
                self.way_to_declare(doubt),
            ],
            Verdict::New => vec![Some(self.elsewhere(context)), self.outlook(context)],
            Verdict::Returned => vec![Some(
                "The code tested here is recent enough that it should no longer crash this way."
                    .to_owned(),
            )],
            Verdict::Unfixed => Vec::new(),
        };
        let masked = self.mask.map(|mask| masked(mask).to_owned());
        let is_behind = self.was_behind_others && !self.verdict.kind().is_excuse();
        let behind = is_behind.then(|| {
            "Other pull requests may have been ahead of this one in the queue, and their changes were tested too.".to_owned()
        });
        points
            .into_iter()
            .chain([self.further_runs(), self.later_tests(), behind, masked])
            .flatten()
            .collect()
    }

    /// Where else a new crash was seen, and why that is no witness.
    fn elsewhere(&self, context: &VerdictContext) -> String {
        let Some((witness, objection)) = &self.nearest_miss else {
            return "Alibi has no record of it outside this pull request.".to_owned();
        };
        let branch = match witness {
            Witness::Run(sighting) => sighting.branch.as_deref(),
            Witness::Report(_) => None,
        };
        let why = match (objection, branch) {
            (Objection::BeforeFix, _) => {
                "such a crash was once fixed or stopped, and only one in code from after that counts".to_owned()
            }
            (Objection::TooOld, _) => "that is over 30 days ago".to_owned(),
            (Objection::OtherBase, _) => {
                format!("that is not known to be code from {}", code(context.base))
            }
            (Objection::IssueClosed, _) => "that issue is closed".to_owned(),
            (Objection::NoTrunk, Some(branch)) => format!(
                "{} counts only if maintainers list it under `trunks` in `.github/alibi.toml`",
                code(branch)
            ),
            (Objection::NoTrunk, None) => "Alibi cannot tell whose code that run tested".to_owned(),
            (Objection::OtherCode, _) => "that run may have checked out other code, even this change".to_owned(),
            (Objection::MergeQueue, _) => {
                "other pull requests may have been ahead of it in the queue, even this one".to_owned()
            }
            (Objection::Related, _) => "the two may share an author or a commit".to_owned(),
            (Objection::ReportedLater, _) => "this pull request was open by then".to_owned(),
            (Objection::ReportedByAuthor | Objection::Own, _) => {
                "that comes from an author of this pull request".to_owned()
            }
        };
        format!(
            "{}. That does not clear this change: {why}.",
            seen(witness, context.site)
        )
    }

    /// What would change a new crash's verdict, and when it gets an issue.
    fn outlook(&self, context: &VerdictContext) -> Option<String> {
        let places = [
            context.base_is_trunk.then(|| code(context.base)),
            rules::may_be_specific(&self.view.fingerprint)
                .then(|| "an unrelated pull request".to_owned()),
        ];
        let places = Vec::from_iter(places.into_iter().flatten()).join(" or on ");
        let awaits_issue = context.witness_opens_issue && !self.has_had_an_issue;
        let then = match awaits_issue {
            true => ", and then an issue opens",
            false => "",
        };
        let sentences = [
            (self.tracker.as_ref()).map(|it| format!("It is tracked in {}.", issue_link(it))),
            (!places.is_empty())
                .then(|| format!("This comment changes if it shows up on {places}{then}.")),
            awaits_issue.then(|| {
                format!(
                    "A maintainer can open an issue now with `/alibi open {}`.",
                    self.signature
                )
            }),
        ];
        let sentences = sentences.into_iter().flatten();
        sentences.reduce(|one, other| format!("{one} {other}"))
    }

    /// Only for a crash that a maintainer's word would be enough for.
    fn way_to_declare(&self, doubt: &Doubt) -> Option<String> {
        let command = match (doubt, &self.tracker) {
            _ if !rules::can_agree(&self.view.fingerprint) => return None,
            (Doubt::Lookalike(other, Ok(_) | Err(Mismatch::Alike(_))), _) => {
                format!("merge {} into {other}", self.signature)
            }
            (
                Doubt::Mismatch(Mismatch::Alike(_) | Mismatch::Unlike),
                Some(Tracker::Here(issue)),
            ) => {
                format!("link {} #{issue}", self.signature)
            }
            _ => return None,
        };
        Some(format!(
            "If they are one bug, a maintainer can say so here with `/alibi {command}`."
        ))
    }
}

/// A sentence without its full stop.
fn seen(witness: &Witness, site: &Site) -> String {
    match witness {
        Witness::Run(sighting) => {
            let (job, date) = (job_link(sighting), date(sighting.began));
            let place = match (&sighting.origin, &sighting.branch) {
                (Origin::Other, None) => return format!("Seen in {job} on {date}"),
                (Origin::Other, Some(branch)) => code(branch),
                (origin, _) => phrases::place(origin),
            };
            format!(
                "Seen on {place} in {job}, at {} on {date}",
                site.commit(&sighting.commit)
            )
        }
        Witness::Report(report) => {
            let linked = (report.linked_by.as_deref())
                .map(|it| format!(", and linked to this crash by {}", code(it)));
            format!(
                "Reported by {} {}{}",
                code(&report.author),
                link(&format!("on {}", date(report.at)), Some(&report.url)),
                linked.unwrap_or_default()
            )
        }
    }
}

fn masked(mask: Mask) -> &'static str {
    match mask {
        Mask::Retry => "The job passed, but only because the runner tried the test again.",
        Mask::RetryInUnpassedJob => {
            "The test passed when the runner tried it again, so this crash did not fail the job."
        }
        Mask::Report => "The job passed in spite of this report.",
    }
}

fn backing(ground: Ground, witness: &Witness) -> Option<String> {
    let sentence = match (ground, witness) {
        (Ground::Stack, _) => return None,
        (Ground::Declared, Witness::Report(report)) if report.linked_by.is_some() => return None,
        (Ground::Declared, _) => {
            "The two reports differ, but a maintainer has said that they are one bug."
        }
        (Ground::Diagnosis, _) => "No stack backs this: the same test died with the same message.",
    };
    Some(sentence.to_owned())
}

fn caution(path: &str) -> String {
    format!(
        "**Caution:** this pull request changes {}, which is in the stack, so it may make the crash worse.",
        code(path)
    )
}

fn doubted(doubt: &Doubt, site: &Site) -> String {
    match doubt {
        Doubt::Mismatch(mismatch) | Doubt::Lookalike(_, Err(mismatch)) => mismatched(mismatch),
        Doubt::Lookalike(_, Ok(_)) => "The two reports match, but they are filed as different bugs.".to_owned(),
        Doubt::TooOften(repeats) => too_often(repeats, site),
        Doubt::Relands(title) => format!(
            "This pull request seems to bring back {}, which was reverted. That change may be what crashed elsewhere.",
            code(title)
        ),
        Doubt::PortsASuspect => {
            "This pull request seems to bring one of that issue's suspect changes to this branch.".to_owned()
        }
        Doubt::UnknownAncestry => {
            "That crash counts as fixed, and Alibi could not tell whether the code tested here has the fix.".to_owned()
        }
    }
}

fn too_often(repeats: &Repeats, site: &Site) -> String {
    let what = match &repeats.counted {
        Counted::Crashes(since) => format!("From {} on, it crashed", site.commit(since)),
        Counted::Failures(since) => format!("From {} on, it failed the job", site.commit(since)),
        Counted::FurtherRuns => "Run again by itself, the test crashed".to_owned(),
    };
    let others = match &repeats.usual_on {
        Scope::Pulls => "other pull requests".to_owned(),
        trunk => phrases::scope(trunk),
    };
    let luck = match repeats.counted {
        Counted::FurtherRuns => "Those were runs of whole jobs. At their rate, luck",
        _ => "Luck",
    };
    format!(
        "{what} in {} here, against {} on {others}. {luck} gives that less than a 1% chance.",
        share(repeats.here),
        share(repeats.usual)
    )
}

fn mismatched(mismatch: &Mismatch) -> String {
    match mismatch {
        Mismatch::LeakGrew { bytes, witness_bytes } => {
            format!("The same code leaks, but in all {bytes} bytes here and only {witness_bytes} there.")
        }
        Mismatch::ChangesFile(path) => format!(
            "The two reports match only in part, and this pull request changes {}, which is near the crash.",
            code(path)
        ),
        Mismatch::UnknownFiles => {
            "The two reports match only in part, and Alibi could not check whether this pull request changes the files near the crash.".to_owned()
        }
        Mismatch::SeveralBugs => {
            "The same test dies with the same message, but it has met several bugs, and no stack shows which this is.".to_owned()
        }
        Mismatch::Alike(reason) => reason.clone(),
        Mismatch::SameDamage => {
            "That issue is about damage to the heap, which can show in any test. This may be that damage, or another.".to_owned()
        }
        Mismatch::Unlike => "Other crashes link the two, but their own reports differ.".to_owned(),
    }
}
