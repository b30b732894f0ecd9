//! Replies to commands.

use alibi_signatures::SignatureId;

use super::help::usage;
use super::markdown::code;
use super::marker;
use super::phrases::{bullets, issue_link, paragraphs};
use crate::model::github::Role;
use crate::model::{CommentId, IssueNumber, MAX_COMMANDS, Refusal, Tracker};

const MAX_REPLY_BYTES: usize = 60_000;
const MAX_CHOICES: usize = 10;

/// One reply for all the commands in a comment. The answers name the `hidden` signatures by id alone.
pub fn reply(command: CommentId, answers: Vec<String>, hidden: &[SignatureId]) -> String {
    let mut length = 0;
    let fitted = answers.into_iter().map(|answer| {
        length += answer.len();
        match length <= MAX_REPLY_BYTES {
            true => answer,
            false => "One answer did not fit here. Ask for it in a comment of its own.".to_owned(),
        }
    });
    let hidden = hidden.iter().copied().map(marker::hidden);
    let markers = Vec::from_iter(std::iter::once(marker::reply(command)).chain(hidden));
    paragraphs(std::iter::once(markers.join("\n")).chain(fitted))
}

pub fn taken_out(new: SignatureId) -> String {
    format!("That fingerprint is now signature `{new}`.")
}

pub fn linked_unseen(tracker: &Tracker, former: Option<IssueNumber>) -> String {
    let former =
        former.map(|it| format!(" #{it} stays as it is, and `/alibi link` can go back to it."));
    format!(
        "Linked to {}, which Alibi cannot see, so check the name.{}",
        issue_link(tracker),
        former.unwrap_or_default()
    )
}

pub fn fix_awaits_closing() -> String {
    "Noted. Pull requests are told of a fix once the crash's own issue is closed as completed."
        .to_owned()
}

pub fn fix_counts_now() -> String {
    "Noted. Its crashes so far no longer excuse code that has this commit.".to_owned()
}

pub fn hid(id: SignatureId) -> String {
    format!(
        "`{id}` is hidden, and Alibi is removing what it has posted about it. \
         CI logs and GitHub's edit history stay as they are: a maintainer can delete those."
    )
}

pub fn rerun_refused(command: CommentId, reason: &str) -> String {
    format!(
        "{}\nGitHub refused to run the jobs again: {}",
        marker::rerun_refused(command),
        code(reason)
    )
}

/// After an unclear answer the jobs may be running all the same.
pub fn rerun_failed(command: CommentId) -> String {
    format!(
        "{}\nAlibi's calls to GitHub to run the jobs again failed, and it has stopped trying. \
         If they have not started, write `/alibi retry` again or re-run them on the run's page.",
        marker::rerun_refused(command)
    )
}

/// Why the command on `line` changed nothing.
pub fn refusal(line: &str, refusal: &Refusal) -> String {
    format!("{} changed nothing. {}", code(line), reason(refusal))
}

fn choices(signatures: &[(SignatureId, Option<String>)]) -> String {
    let listed = signatures.iter().take(MAX_CHOICES);
    let listed = listed.map(|(id, title)| match title {
        Some(title) => format!("`{id}`: {}", code(&title.replace('`', ""))),
        None => format!("`{id}`: a hidden crash"),
    });
    let more = signatures
        .len()
        .checked_sub(MAX_CHOICES)
        .filter(|more| *more > 0);
    bullets(listed.chain(more.map(|more| format!("and {more} more"))))
}

fn reason(refusal: &Refusal) -> String {
    match refusal {
        Refusal::Unknown { nearest: Some(name) } => format!("There is no such command. Did you mean `/alibi {name}`?"),
        Refusal::Unknown { nearest: None } => "There is no such command: `/alibi help` lists them.".to_owned(),
        Refusal::Malformed { command } => format!("It is written `/alibi {}`.", usage(*command)),
        Refusal::BadLabels => "A label has at most 50 characters, and a signature at most 20 labels.".to_owned(),
        Refusal::TooMany => format!("A comment holds at most {MAX_COMMANDS} commands, so this one and the rest were not read."),
        Refusal::Forbidden(Role::Triage) => "It needs triage permission on this repository.".to_owned(),
        Refusal::Forbidden(_) => "It needs write permission on this repository.".to_owned(),
        Refusal::NoSignatureHere => "This thread has no signature, so name one by its id.".to_owned(),
        Refusal::SeveralSignatures(found) => format!("It could mean several crashes, so name one by its id:\n\n{}", choices(found)),
        Refusal::NoSuchSignature(id) => format!("This repository has no signature `{id}`."),
        Refusal::NoSuchFingerprint(id) => format!("This repository has no fingerprint `{id}`."),
        Refusal::NoSuchIssue(number) => format!("This repository has no issue number {number}."),
        Refusal::AlreadyOne => "Those are one signature already.".to_owned(),
        Refusal::AlreadyTracked(tracker) => format!("It is already tracked in {}.", issue_link(tracker)),
        Refusal::IssuesAreOff => "Issues are turned off in this repository.".to_owned(),
        Refusal::IsHidden(id) => format!("A hidden crash gets no issue. `/alibi unhide {id}` makes it public."),
        Refusal::NotMerged(id) => format!(
            "Signature `{id}` was not merged into another, and is in no incident. Name the one that was, or a fingerprint: `/alibi explain {id}` shows both."
        ),
        Refusal::OnlyFingerprint => "That is its signature's only fingerprint.".to_owned(),
        Refusal::NoSuchCommit => "This repository has no such commit.".to_owned(),
        Refusal::NotAMergedPull(number) => format!("Number {number} is not a merged pull request."),
        Refusal::NotAnOpenPull => "It works only on an open pull request.".to_owned(),
        Refusal::NothingCrashed => "Alibi knows of no crashed job to re-run on this pull request's latest commit.".to_owned(),
        Refusal::OnlyInMergeQueue => {
            "The crash was in the merge queue, whose runs Alibi does not repeat. Add the pull request to the queue again.".to_owned()
        }
        Refusal::PassedOnRetry => "The test that crashed passed when it was tried again, so the job failed of something else.".to_owned(),
        Refusal::NothingKnown => {
            "Without write permission, only the pull request's author can use it, and only for jobs whose crashes are known.".to_owned()
        }
        Refusal::NotActions => "Alibi can re-run only GitHub Actions jobs. Start this one again on its own CI service.".to_owned(),
    }
}
