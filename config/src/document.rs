//! Reads settings files as text and as TOML, and says on which line one is wrong.

use std::path::Path;
use std::{fmt, fs, io};

use serde::de::DeserializeOwned;
use toml::de::{DeTable, Deserializer};

const LARGEST_FILE: usize = 64 * 1024;
const LONGEST_MESSAGE: usize = 500;

/// What is wrong with a settings file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct SettingsError {
    /// Counted from 1. `None` when the fault is the whole file's.
    pub line: Option<usize>,
    /// May quote the file, so it is as untrusted as the file is.
    pub message: String,
}

impl fmt::Display for SettingsError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "line {line}: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

/// A file's text: UTF-8, or UTF-16 after a byte order mark. Invalid bytes are an error, since
/// replacing them would silently change a secret or a path.
pub(crate) fn read_text(path: &Path) -> io::Result<String> {
    match encoding_rs::UTF_8.decode(&fs::read(path)?) {
        (text, _, false) => Ok(text.into_owned()),
        (_, encoding, true) => Err(io::Error::new(
            io::ErrorKind::InvalidData,
            format!(
                "the file is not valid {}: save it as UTF-8",
                encoding.name()
            ),
        )),
    }
}

/// The text of a settings file.
#[derive(Clone, Copy)]
pub(crate) struct Document<'a>(&'a str);

impl<'a> Document<'a> {
    pub fn new(text: &'a str) -> Result<Self, SettingsError> {
        let whole_file = |message| SettingsError {
            line: None,
            message,
        };
        if text.len() > LARGEST_FILE {
            let limit = LARGEST_FILE / 1024;
            return Err(whole_file(format!("the file is larger than {limit} KiB")));
        }
        if text.contains('\0') {
            return Err(whole_file("the file is not text: save it as UTF-8".into()));
        }
        Ok(Self(text.trim_start_matches('\u{feff}')))
    }

    pub fn parse<T: DeserializeOwned>(self) -> Result<T, SettingsError> {
        self.parse_without(&[])
    }

    /// Leaves `keys` to another type. Errors leave out the line's text, which may hold a secret.
    pub fn parse_without<T: DeserializeOwned>(self, keys: &[&str]) -> Result<T, SettingsError> {
        let mut table = DeTable::parse(self.0).map_err(|error| self.explain(&error, &[]))?;
        for &key in keys {
            table.get_mut().remove(key);
        }
        let spans: Vec<_> = table.get_ref().keys().map(|key| key.span()).collect();
        T::deserialize(Deserializer::from(table)).map_err(|error| {
            let is_top_key = error.span().is_some_and(|span| spans.contains(&span));
            self.explain(&error, if is_top_key { keys } else { &[] })
        })
    }

    /// `also_known` completes the list of keys that is offered for an unknown one.
    fn explain(self, error: &toml::de::Error, also_known: &[&str]) -> SettingsError {
        let mut message = error.message().replace("unknown field", "unknown setting");
        if message.starts_with("unknown setting") {
            message.extend(also_known.iter().map(|key| format!(", `{key}`")));
        }
        SettingsError {
            line: error.span().map(|span| self.line_at(span.start)),
            message: shortened(&message),
        }
    }

    pub fn line_at(self, offset: usize) -> usize {
        let before = self.0.bytes().take(offset);
        before.filter(|&byte| byte == b'\n').count() + 1
    }
}

fn shortened(message: &str) -> String {
    let one_line = message.split_whitespace().collect::<Vec<_>>().join(" ");
    match one_line.char_indices().nth(LONGEST_MESSAGE) {
        Some((end, _)) => format!("{}…", &one_line[..end]),
        None => one_line,
    }
}
