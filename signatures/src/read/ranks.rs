//! Mends the lines that `mpirun --tag-output` tears apart.
//!
//! It tags each write rather than each line, so a line that a rank writes in pieces has tags in the
//! middle, and perhaps other ranks' output too.

use std::{borrow::Cow, collections::HashMap};

use crate::{
    lazy_regex::LazyRegex,
    limits::{MAX_LINE_BYTES, MAX_WRITERS},
};

static TAG: LazyRegex = LazyRegex::new(
    r"(?:(?:[A-Z][a-z]{2} ){2} ?\d+ [\d:]{8} \d{4})?\[[\w@.-]{1,64},\d{1,9}\] ?<std(?:out|err)>:",
);

#[derive(Clone, Debug, Default)]
pub struct Ranks {
    /// What each rank has written of its present line.
    begun: HashMap<String, String>,
    pub has_overflowed: bool,
}

impl Ranks {
    /// The whole line that `text` ends. What other ranks began in it is kept for later.
    pub fn mend<'a>(&mut self, text: Cow<'a, str>) -> Cow<'a, str> {
        if !text.contains(">:") {
            return text;
        }
        let tags: Vec<_> = TAG.ranges(&text).collect();
        let (Some(first), Some(last)) = (tags.first(), tags.last()) else {
            return text;
        };
        let rank = |tag: &'_ str| tag[tag.find('[').unwrap_or(0)..].to_owned();
        for pair in tags.windows(2) {
            if self.begun.len() > MAX_WRITERS {
                self.has_overflowed = true;
                self.begun.clear();
            }
            let begun = self.begun.entry(rank(&text[pair[0].clone()])).or_default();
            if begun.len() < MAX_LINE_BYTES {
                begun.push_str(&text[pair[0].end..pair[1].start]);
            }
        }
        let tag = rank(&text[last.clone()]);
        let begun = self.begun.remove(&tag).unwrap_or_default();
        let (before, rest) = (&text[..first.start], &text[last.end..]);
        format!("{before}{tag}{begun}{rest}").into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_rank_gets_its_own_pieces() {
        let mut ranks = Ranks::default();
        let lines = [
            "web | [1,0]<stderr>:an instance of '[1,1]<stderr>:still [1,1]<stderr>:alive",
            "web | [1,0]<stderr>:Oops[1,0]<stderr>:'",
        ];
        assert_eq!(
            lines.map(|line| ranks.mend(line.into())),
            [
                "web | [1,1]<stderr>:still alive",
                "web | [1,0]<stderr>:an instance of 'Oops'"
            ]
        );
    }
}
