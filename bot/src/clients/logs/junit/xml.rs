//! Reads the tags and text of JUnit XML.
//!
//! XML crates hold a text, a CDATA section or an attribute in memory whole, or stop at the control
//! characters that tests print. Here all that is not one of JUnit's own tags is text.

use std::io::{self, Read};
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::clients::logs::pieces::{Pieces, mark};

/// The rest of a longer attribute is dropped.
const LONGEST_VALUE: usize = 256 * 1024;
const ELEMENTS: &str = "testsuites?|testcase|failure|error|(?:flaky|rerun)(?:Failure|Error)|rerun\
                        |system-out|system-err|stackTrace";
const ENTITY: &str = "&(?:#[0-9]{1,8}|#x[0-9a-fA-F]{1,8}|lt|gt|amp|quot|apos);";
/// How pytest and ctest write the character that starts a colour.
const ESCAPE: &str = r"#x1B|\[NON-XML-CHAR-0x1B\]";

static IN_TEXT: LazyLock<Regex> = LazyLock::new(|| {
    let tag = format!(r"</(?:{ELEMENTS})\s{{0,9}}>|<(?:{ELEMENTS})(?:\s|/?>)");
    mark(&format!(r"{tag}|<!\[CDATA\[|<!--|{ENTITY}|{ESCAPE}"))
});
static IN_CDATA: LazyLock<Regex> = LazyLock::new(|| mark(&format!(r"\]\]>|{ESCAPE}")));
static IN_COMMENT: LazyLock<Regex> = LazyLock::new(|| mark("-->"));
static IN_TAG: LazyLock<Regex> = LazyLock::new(|| mark(r#"[\w:.-]{1,99}\s{0,9}=\s{0,9}["']|/?>"#));
static IN_QUOTES: LazyLock<[Regex; 2]> =
    LazyLock::new(|| ['"', '\''].map(|quote| mark(&format!("{quote}|{ENTITY}|{ESCAPE}"))));

pub enum Tag {
    Start(String, Attributes),
    End(String),
}

/// Each is empty if the tag lacks it.
#[derive(Default)]
pub struct Attributes {
    pub name: String,
    pub classname: String,
    pub file: String,
    pub status: String,
    pub message: String,
}

pub struct Xml<R> {
    pieces: Pieces<R>,
    /// The element whose tag also ended it.
    empty: Option<String>,
}

impl<R: Read> Xml<R> {
    pub fn new(bytes: R) -> Self {
        Self {
            pieces: Pieces::new(bytes),
            empty: None,
        }
    }

    /// Hands the text before the next tag to `take`. `None` at the end.
    pub fn next_tag(&mut self, mut take: impl FnMut(&[u8])) -> Option<Tag> {
        if let Some(element) = self.empty.take() {
            return Some(Tag::End(element));
        }
        loop {
            match &self.unescape_until(&IN_TEXT, &mut take)?[..] {
                b"<![CDATA[" => self.unescape_until(&IN_CDATA, &mut take)?,
                b"<!--" => self.pieces.until(&IN_COMMENT, |_| {})?,
                tag => return self.rest_of(tag),
            };
        }
    }

    pub fn line(&self) -> u64 {
        self.pieces.line()
    }

    pub fn finish(self) -> io::Result<()> {
        self.pieces.finish()
    }

    fn rest_of(&mut self, tag: &[u8]) -> Option<Tag> {
        let element = String::from_utf8_lossy(tag);
        let element = (element.trim_matches(|it: char| !it.is_alphabetic())).to_owned();
        if tag.starts_with(b"</") {
            return Some(Tag::End(element));
        }
        let (mut attributes, mut last) = (Attributes::default(), tag.to_vec());
        while !last.ends_with(b">") {
            last = self.pieces.until(&IN_TAG, |_| {})?;
            if let Some((quote @ (b'"' | b'\''), start)) = last.split_last() {
                let value = self.value(*quote)?;
                let key = start.split(|&it| it == b'=').next().unwrap_or_default();
                match key.trim_ascii() {
                    b"name" => attributes.name = value,
                    b"classname" => attributes.classname = value,
                    b"file" => attributes.file = value,
                    b"status" => attributes.status = value,
                    b"message" => attributes.message = value,
                    _ => {}
                }
            }
        }
        self.empty = last.ends_with(b"/>").then(|| element.clone());
        Some(Tag::Start(element, attributes))
    }

    fn value(&mut self, quote: u8) -> Option<String> {
        let mut value = Vec::new();
        self.unescape_until(&IN_QUOTES[usize::from(quote == b'\'')], &mut |text| {
            value.extend_from_slice(&text[..text.len().min(LONGEST_VALUE - value.len())]);
        })?;
        Some(String::from_utf8_lossy(&value).into_owned())
    }

    /// Goes on to the first mark that does not stand for a character.
    fn unescape_until(&mut self, marks: &Regex, take: &mut impl FnMut(&[u8])) -> Option<Vec<u8>> {
        loop {
            let mark = self.pieces.until(marks, &mut *take)?;
            match character(&mark) {
                Some(character) => take(character.encode_utf8(&mut [0; 4]).as_bytes()),
                None => return Some(mark),
            }
        }
    }
}

fn character(mark: &[u8]) -> Option<char> {
    let numbered = |digits: &[u8], radix| {
        let number = u32::from_str_radix(&String::from_utf8_lossy(digits), radix);
        (number.ok().and_then(char::from_u32)).unwrap_or(char::REPLACEMENT_CHARACTER)
    };
    Some(match mark {
        b"&lt;" => '<',
        b"&gt;" => '>',
        b"&amp;" => '&',
        b"&quot;" => '"',
        b"&apos;" => '\'',
        [b'&', b'#', b'x', digits @ .., b';'] => numbered(digits, 16),
        [b'&', b'#', digits @ .., b';'] => numbered(digits, 10),
        [b'#' | b'[', ..] => '\x1b',
        _ => return None,
    })
}
