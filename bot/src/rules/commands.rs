//! Finds the commands in a comment.

use std::ops::Range;

use jiff::SignedDuration;
use pulldown_cmark::{Event, Parser, Tag};

use crate::model::{
    Command, CommandName, FixTarget, IssueNumber, MAX_COMMANDS, MergeTarget, Refusal,
    SignatureCommand, Tracker, days,
};

const MAX_LABEL_CHARS: usize = 50;
const MAX_TYPO_DISTANCE: usize = 2;
/// What people may write for a command, though it is spelt more like another.
const OTHER_WORDS: [(&str, &str); 3] = [
    ("unmerge", "split"),
    ("unsplit", "merge"),
    ("rerun", "retry"),
];

/// A command as it was written.
#[derive(Debug, PartialEq)]
pub struct CommandLine<'a> {
    pub text: &'a str,
    pub command: Result<Command, Refusal>,
}

/// The lines that start with `/alibi`, outside quotes, code and HTML.
pub fn parse_commands(comment: &str) -> Vec<CommandLine<'_>> {
    let quoted = quoted_ranges(comment);
    let mut lines = Vec::new();
    let mut end = 0;
    for raw in comment.split_inclusive('\n') {
        let start = end + raw.len() - raw.trim_start().len();
        end += raw.len();
        let words: Vec<_> = raw.split_whitespace().collect();
        let ["/alibi", words @ ..] = words.as_slice() else {
            continue;
        };
        if quoted.iter().any(|range| range.contains(&start)) {
            continue;
        }
        if lines.len() == MAX_COMMANDS {
            lines.push(CommandLine {
                text: raw.trim(),
                command: Err(Refusal::TooMany),
            });
            break;
        }
        lines.push(CommandLine {
            text: raw.trim(),
            command: command(words),
        });
    }
    lines
}

fn quoted_ranges(comment: &str) -> Vec<Range<usize>> {
    let quotes = |event: &Event| {
        matches!(
            event,
            Event::Start(Tag::BlockQuote(_) | Tag::CodeBlock(_) | Tag::HtmlBlock)
                | Event::Code(_)
                | Event::InlineHtml(_)
        )
    };
    Parser::new(comment)
        .into_offset_iter()
        .filter(|(event, _)| quotes(event))
        .map(|(_, range)| range)
        .collect()
}

fn command(words: &[&str]) -> Result<Command, Refusal> {
    let [word, arguments @ ..] = words else {
        return Ok(Command::Help);
    };
    let word = word.to_lowercase();
    let Some(&(name, _)) = CommandName::ALL.iter().find(|(_, known)| *known == word) else {
        return Err(Refusal::Unknown {
            nearest: nearest(&word),
        });
    };
    match with_arguments(name, arguments) {
        Some(Command::On(_, SignatureCommand::Label(labels)))
            if labels.iter().any(|it| it.chars().count() > MAX_LABEL_CHARS) =>
        {
            Err(Refusal::BadLabels)
        }
        Some(command) => Ok(command),
        None => Err(Refusal::Malformed { command: name }),
    }
}

fn with_arguments(name: CommandName, words: &[&str]) -> Option<Command> {
    use SignatureCommand::{Explain, Hide, Label, Open, Unhide, Unignore, Unlabel};
    match name {
        CommandName::Label => on(words, |rest| labels(rest).map(Label)),
        CommandName::Unlabel => on(words, |rest| labels(rest).map(Unlabel)),
        CommandName::Merge => match words {
            ["all", rest @ ..] => merge_target(rest).map(Command::MergeAll),
            _ => on(words, |rest| {
                merge_target(rest).map(SignatureCommand::Merge)
            }),
        },
        CommandName::Split => split(words),
        CommandName::Link => on(words, link),
        CommandName::Open => on(words, |rest| rest.is_empty().then_some(Open)),
        CommandName::Ignore => on(words, ignore),
        CommandName::Unignore => on(words, |rest| rest.is_empty().then_some(Unignore)),
        CommandName::Hide => on(words, |rest| rest.is_empty().then_some(Hide)),
        CommandName::Unhide => on(words, |rest| rest.is_empty().then_some(Unhide)),
        CommandName::FixedBy => on(words, fixed_by),
        CommandName::Retry => words.is_empty().then_some(Command::Retry),
        CommandName::Explain => on(words, |rest| rest.is_empty().then_some(Explain)),
        CommandName::Help => Some(Command::Help),
    }
}

fn nearest(typo: &str) -> Option<&'static str> {
    let words = CommandName::ALL
        .map(|(_, name)| (name, name))
        .into_iter()
        .chain(OTHER_WORDS);
    let close = words.filter_map(|(word, name)| {
        let distance = strsim::damerau_levenshtein(typo, word);
        let is_close =
            distance <= MAX_TYPO_DISTANCE || typo.starts_with(word) || name.starts_with(typo);
        // `unlink` is two letters from `link`, and asks for the opposite.
        let is_opposite = typo.starts_with("un") != word.starts_with("un");
        (is_close && !is_opposite).then_some((distance, name))
    });
    close.min().map(|(_, name)| name)
}

/// Reads `[SIG] …`. A lone word that looks like an id may be a commit or a label instead.
fn on(words: &[&str], action: fn(&[&str]) -> Option<SignatureCommand>) -> Option<Command> {
    let with_id = words
        .split_first()
        .and_then(|(first, rest)| Some(Command::On(Some(id(first)?), action(rest)?)));
    with_id.or_else(|| Some(Command::On(None, action(words)?)))
}

fn labels(words: &[&str]) -> Option<Vec<String>> {
    let list = words.join(" ");
    let labels = list
        .split(',')
        .map(|label| label.trim().trim_matches(['"', '`']));
    let labels: Vec<_> = labels
        .filter(|label| !label.is_empty())
        .map(str::to_owned)
        .collect();
    (!labels.is_empty()).then_some(labels)
}

fn merge_target(words: &[&str]) -> Option<MergeTarget> {
    let ["into", target] = words else {
        return None;
    };
    number(target)
        .map(MergeTarget::Issue)
        .or_else(|| id(target).map(MergeTarget::Signature))
}

fn split(words: &[&str]) -> Option<Command> {
    let [target] = words else {
        return None;
    };
    id(target)
        .map(Command::SplitSignature)
        .or_else(|| id(target).map(Command::SplitFingerprint))
}

fn link(words: &[&str]) -> Option<SignatureCommand> {
    let [target] = words else {
        return None;
    };
    let (repo, issue) = target.split_at(target.find('#')?);
    let number = number(issue)?;
    if repo.is_empty() {
        return Some(SignatureCommand::Link(Tracker::Here(number)));
    }
    let is_name = |part: &str| {
        !matches!(part, "" | "." | "..")
            && part.len() <= 100
            && part
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    let (owner, name) = repo.split_once('/')?;
    (is_name(owner) && is_name(name)).then(|| {
        SignatureCommand::Link(Tracker::Elsewhere {
            repo: repo.to_owned(),
            number,
        })
    })
}

fn ignore(words: &[&str]) -> Option<SignatureCommand> {
    let span = match words {
        [] => return Some(SignatureCommand::Ignore(None)),
        ["for", span @ ..] => span.concat(),
        _ => return None,
    };
    let (count, unit) = span.split_at(span.find(|c: char| !c.is_ascii_digit())?);
    let count = i64::from(count.parse::<u16>().ok().filter(|&count| count > 0)?);
    let span = match unit {
        "h" | "hour" | "hours" => SignedDuration::from_hours(count),
        "d" | "day" | "days" => days(count),
        "w" | "week" | "weeks" => days(7 * count),
        _ => return None,
    };
    Some(SignatureCommand::Ignore(Some(span)))
}

fn fixed_by(words: &[&str]) -> Option<SignatureCommand> {
    let [target] = words else {
        return None;
    };
    number(target)
        .map(FixTarget::Pull)
        .or_else(|| id(target).map(FixTarget::Commit))
        .map(SignatureCommand::FixedBy)
}

/// Ids are often copied with their backticks.
fn id<T: std::str::FromStr>(word: &str) -> Option<T> {
    word.trim_matches('`').parse().ok()
}

fn number(word: &str) -> Option<IssueNumber> {
    word.strip_prefix('#')?.parse().ok().map(IssueNumber)
}

#[cfg(test)]
mod tests {
    use alibi_signatures::{FingerprintId, SignatureId};

    use super::*;

    const ID: SignatureId = SignatureId(0x3fa9_4c1e);

    fn one(comment: &str) -> Result<Command, Refusal> {
        let mut lines = parse_commands(comment);
        assert_eq!(lines.len(), 1, "{comment}");
        lines.remove(0).command
    }

    #[test]
    fn quotes_and_code_hold_no_command() {
        for comment in [
            "> /alibi open",
            "> quoted\n/alibi open",
            "```\n/alibi open\n```",
            "~~~\n/alibi open",
            "text\n\n    /alibi open",
            "`a\n/alibi open\nb`",
            "<!--\n/alibi open\n-->",
            "try /alibi open",
            "/alibis open",
        ] {
            assert_eq!(parse_commands(comment), [], "{comment}");
        }
    }

    #[test]
    fn a_command_may_follow_prose() {
        assert_eq!(
            one("> Why?\r\n\r\nBecause.\r\n/alibi open\r\n"),
            Ok(Command::On(None, SignatureCommand::Open))
        );
    }

    #[test]
    fn the_id_is_optional() {
        let labels =
            || SignatureCommand::Label(vec!["flaky".to_owned(), "good first issue".to_owned()]);
        assert_eq!(
            one("/alibi label `3fa94c1e` flaky, good first issue"),
            Ok(Command::On(Some(ID), labels()))
        );
        assert_eq!(
            one("/alibi label flaky, good first issue"),
            Ok(Command::On(None, labels()))
        );
        assert_eq!(
            one("/alibi ignore 3fa94c1e for 2w"),
            Ok(Command::On(
                Some(ID),
                SignatureCommand::Ignore(Some(days(14)))
            ))
        );
    }

    #[test]
    fn a_lone_short_hash_is_the_fix() {
        let fix = FixTarget::Commit("3fa94c1e".parse().unwrap());
        assert_eq!(
            one("/alibi fixed-by 3fa94c1e"),
            Ok(Command::On(None, SignatureCommand::FixedBy(fix)))
        );
    }

    #[test]
    fn split_goes_by_the_length_of_the_id() {
        assert_eq!(
            one("/alibi split 3fa94c1e"),
            Ok(Command::SplitSignature(ID))
        );
        assert_eq!(
            one("/alibi split 00000000000000ff"),
            Ok(Command::SplitFingerprint(FingerprintId(255)))
        );
    }

    #[test]
    fn a_typo_gets_the_nearest_command() {
        assert_eq!(
            one("/alibi lable flaky"),
            Err(Refusal::Unknown {
                nearest: Some("label")
            })
        );
        assert_eq!(
            one("/alibi fixed abc"),
            Err(Refusal::Unknown {
                nearest: Some("fixed-by")
            })
        );
        assert_eq!(one("/alibi dance"), Err(Refusal::Unknown { nearest: None }));
    }

    #[test]
    fn the_opposite_is_never_suggested() {
        assert_eq!(
            [
                "unmerge", "unmrege", "unsplit", "unlable", "unlink", "unopen"
            ]
            .map(nearest),
            [
                Some("split"),
                Some("split"),
                Some("merge"),
                Some("unlabel"),
                None,
                None
            ]
        );
    }

    #[test]
    fn bad_arguments_get_the_usage() {
        for line in [
            "merge #3",
            "link @a/b#3",
            "ignore for ever",
            "ignore for 99999999d",
            "open now",
            "label",
        ] {
            assert!(
                matches!(
                    one(&format!("/alibi {line}")),
                    Err(Refusal::Malformed { .. })
                ),
                "{line}"
            );
        }
    }

    #[test]
    fn commands_beyond_the_limit_are_refused() {
        let comment = "/alibi help\n".repeat(30);
        let lines = parse_commands(&comment);
        assert_eq!(lines.len(), MAX_COMMANDS + 1);
        assert_eq!(lines[MAX_COMMANDS].command, Err(Refusal::TooMany));
    }
}
