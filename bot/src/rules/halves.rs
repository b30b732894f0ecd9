//! A report whose message and stack stand in different texts of one person.

use std::collections::BTreeMap;

use alibi_signatures::{Finding, Findings, Kind, Rules};

use crate::model::{Half, github};

/// The scanner reads a stack only after a sign that the program died.
const ANY_DEATH: &str = "Aborted (core dumped)\n";

/// How many of the nearest halves a stack is tried with.
const MOST_TRIED: usize = 10;

/// What a text holds if that is a message without a stack, or a stack with at most an abort's
/// signal, which is how every such message ends.
pub fn half_in(text: &str, rules: &Rules) -> Option<Half> {
    let crashes = |text: &str| Findings::in_text(text, rules).crashes;
    let has_stack = |it: &Finding| !it.crash.frames.is_empty();
    match crashes(text).as_slice() {
        [] => {
            let stack = crashes(&format!("{ANY_DEATH}{text}"))
                .into_iter()
                .find(has_stack)?;
            let lines = &stack.crash.excerpt;
            Some(Half::Stack(
                lines.strip_prefix(ANY_DEATH).unwrap_or(lines).to_owned(),
            ))
        }
        [only] if !has_stack(only) => Some(Half::Message(only.crash.excerpt.clone())),
        [only] if only.crash.kind == Kind::Abort => Some(Half::Stack(only.crash.excerpt.clone())),
        _ => None,
    }
}

/// For the stack at `position` among one person's halves, the position of its message and the two
/// as one text. That is the nearest message before it, or else after it, with which it reads as one
/// crash. A bare signal is the last choice.
pub fn whole_report(halves: &[Half], position: usize, rules: &Rules) -> Option<(usize, String)> {
    let Half::Stack(stack) = halves.get(position)? else {
        return None;
    };
    let nearest = (0..position).rev().chain(position..halves.len());
    let wholes = nearest.take(MOST_TRIED).filter_map(|partner| {
        let Half::Message(message) = &halves[partner] else {
            return None;
        };
        let whole = format!("{}\n{stack}\n", message.trim_end());
        let [only] = <[_; 1]>::try_from(Findings::in_text(&whole, rules).crashes).ok()?;
        let is_bare = matches!(only.crash.kind, Kind::Abort | Kind::Segfault);
        (!only.crash.frames.is_empty()).then_some((is_bare, (partner, whole)))
    });
    wholes.min_by_key(|(is_bare, _)| *is_bare).map(|(_, it)| it)
}

/// The reports that a thread's texts, each with its author, hold only in halves.
pub fn whole_reports(texts: &[(&github::User, &str)], rules: &Rules) -> Vec<String> {
    let mut by_author = BTreeMap::<_, Vec<_>>::new();
    for (author, text) in texts {
        (by_author.entry(&author.login).or_default()).extend(half_in(text, rules));
    }
    let wholes = by_author.values().flat_map(|halves| {
        (0..halves.len()).filter_map(|position| whole_report(halves, position, rules))
    });
    wholes.map(|(_, whole)| whole).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::examples::{BARE_MESSAGE, WITH_STACK, fingerprint};

    const STACK: &str = "#0  0x000055be3198607e in Till::Close () at till.cc:12\n\
                         #1  0x000055be31986120 in Shop::Lock () at shop.cc:40\n";

    fn half(text: &str) -> Option<Half> {
        half_in(text, &Rules::default())
    }

    #[test]
    fn a_whole_report_and_plain_talk_are_no_halves() {
        assert_eq!(half(WITH_STACK), None);
        assert_eq!(half("See #1 and #2. It fails in Till::Close."), None);
    }

    #[test]
    fn a_stack_takes_its_message_from_before_it_or_after_it() {
        let message = half(&format!("It says:\n```\n{BARE_MESSAGE}```")).unwrap();
        let stack = half(&format!(
            "Here is what gdb shows.\n\n```\n(gdb) bt\n{STACK}```\nThanks!"
        ))
        .unwrap();

        for (halves, position) in [
            ([message.clone(), stack.clone()], 1),
            ([stack.clone(), message], 0),
        ] {
            let (partner, whole) = whole_report(&halves, position, &Rules::default()).unwrap();
            assert_eq!(partner, 1 - position);
            assert_eq!(
                fingerprint(&whole),
                fingerprint(&format!("{BARE_MESSAGE}{STACK}"))
            );
        }
        assert_eq!(whole_report(&[stack], 0, &Rules::default()), None);
    }
}
