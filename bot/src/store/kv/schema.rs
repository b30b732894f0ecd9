//! The tables that an export may hold, and whether a row can be read back as its table's record.

use super::{Key, Record};

pub struct TableSchema {
    pub name: &'static str,
    /// Takes a record's key and value, and says what is wrong with them.
    pub check: fn(&[u8], &str) -> Result<(), String>,
}

impl TableSchema {
    pub fn of<R: Record>() -> Self {
        Self {
            name: R::TABLE,
            check: |key, value| read_back::<R>(key, value).map(drop),
        }
    }
}

pub fn read_back<R: Record>(key: &[u8], value: &str) -> Result<R, String> {
    // Only a key that is written back the same can be found again.
    let mut written = Vec::new();
    let decoded = R::Key::decode(&mut { key }).inspect(|it| it.encode(&mut written));
    if decoded.is_none() || written != key {
        return Err("its key is malformed".to_owned());
    }
    parse(value)
}

/// The error leaves out serde's line and column, which would not be the file's.
pub fn parse<T: serde::de::DeserializeOwned>(json: &str) -> Result<T, String> {
    serde_json::from_str(json).map_err(|error| {
        let place = format!(" at line {} column {}", error.line(), error.column());
        error.to_string().trim_end_matches(&place).to_owned()
    })
}
