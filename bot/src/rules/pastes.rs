//! Which crashes in an issue or a comment count as that person's report.

use alibi_config::RepoSettings;
use alibi_signatures::{Crash, Fingerprint, scan_text};

use crate::model::{PastedIn, github};
use crate::rules::may_be_specific;

/// Anyone can write an issue, so one text must not fill the store.
const MAX_CRASHES_A_TEXT: usize = 10;

/// The crashes in a text that may be specific. A bare message would adopt an issue about another bug.
pub fn pasted_crashes(text: &str, settings: &RepoSettings) -> Vec<Crash> {
    let crashes = scan_text(text, &settings.rules).crashes.into_iter();
    crashes
        .filter(|crash| settings.kinds.contains(&crash.kind))
        .filter(|crash| may_be_specific(&Fingerprint::of(crash, &settings.rules)))
        .take(MAX_CRASHES_A_TEXT)
        .collect()
}

/// A comment without its quotes, if it comes after the thread's `first` paste. Whoever quotes a paste
/// has not met that crash themselves.
pub fn own_words(comment: &github::Comment, first: Option<PastedIn>) -> String {
    let may_quote = first.is_some_and(|first| first < PastedIn::Comment(comment.id));
    let lines = comment.body.split_inclusive('\n');
    lines
        .filter(|line| !(may_quote && line.trim_start().starts_with('>')))
        .collect()
}
