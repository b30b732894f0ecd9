//! Numbers, times and titles, as people read them.

use std::fmt::Display;

use askama::Template;
use jiff::Timestamp;

/// With commas between the thousands.
pub fn number(count: impl Display) -> String {
    let mut digits = count.to_string();
    for at in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(at, ',');
    }
    digits
}

pub fn counted(count: impl Display, noun: &str) -> String {
    let count = number(count);
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

/// A time, told from now. The pointer shows it exactly.
#[derive(Template)]
#[template(path = "parts/moment.html")]
pub struct Moment {
    at: Timestamp,
    now: Timestamp,
}

impl Moment {
    pub fn new(at: Timestamp, now: Timestamp) -> Self {
        Self { at, now }
    }

    fn in_words(&self) -> String {
        let minutes = self.now.duration_since(self.at).abs().as_mins();
        let distance = match (minutes / (24 * 60), minutes / 60) {
            (60.., _) => return self.at.strftime("%-d %b %Y").to_string(),
            (days @ 2.., _) => counted(days, "day"),
            (_, hours @ 1..) => counted(hours, "hour"),
            _ if minutes == 0 => return "just now".to_owned(),
            _ => counted(minutes, "minute"),
        };
        if self.at < self.now {
            format!("{distance} ago")
        } else {
            format!("in {distance}")
        }
    }
}

/// A signature's title, with its place and its test set as code.
#[derive(Template)]
#[template(path = "parts/title.html")]
pub struct Title {
    words: String,
    place: Option<String>,
    test: Option<String>,
}

impl Title {
    /// Reads "Kind in `place` (test)", "Kind in `place`", "Kind in test" or "Kind".
    pub fn of(title: &str) -> Self {
        let (words, names) = match title.split_once(" in ") {
            Some((kind, names)) => (format!("{kind} in"), Some(names)),
            None => (title.to_owned(), None),
        };
        let quoted = names.and_then(|names| names.strip_prefix('`'));
        let both = quoted.and_then(|it| it.strip_suffix(')')?.split_once("` ("));
        let place = both.map(|(place, _)| place);
        let place = place.or_else(|| quoted?.strip_suffix('`')).or(names);
        Self {
            words,
            place: place.map(str::to_owned),
            test: both.map(|(_, test)| test.to_owned()),
        }
    }
}

#[cfg(test)]
mod tests {
    use jiff::SignedDuration;

    use super::*;
    use crate::rules::examples::now;

    #[test]
    fn numbers_are_grouped_and_nouns_agree() {
        let texts = [1, 999, 1000, 1_234_567].map(|count| counted(count, "run"));
        assert_eq!(texts, ["1 run", "999 runs", "1,000 runs", "1,234,567 runs"]);
    }

    #[test]
    fn a_title_is_taken_apart() {
        for (title, expected) in [
            ("Abort", "Abort"),
            ("Abort in spins in place", "Abort in|spins in place"),
            ("Abort in `operator new`", "Abort in|operator new"),
            ("Abort in `f` (adds (twice))", "Abort in|f|adds (twice)"),
        ] {
            let Title { words, place, test } = Title::of(title);
            let parts = Vec::from_iter([Some(words), place, test].into_iter().flatten());
            assert_eq!(parts.join("|"), expected);
        }
    }

    #[test]
    fn a_time_is_told_in_its_largest_unit() {
        let ago =
            |minutes| Moment::new(now() - SignedDuration::from_mins(minutes), now()).in_words();
        assert_eq!(
            [0, 1, 47 * 60, 3 * 24 * 60, 90 * 24 * 60, -20].map(ago),
            [
                "just now",
                "1 minute ago",
                "47 hours ago",
                "3 days ago",
                "17 Mar 2030",
                "in 20 minutes"
            ]
        );
    }
}
