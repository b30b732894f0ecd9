//! Readers for the fields that GitHub sends in more than one shape.

use jiff::Timestamp;
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::model::ids::{IssueNumber, Sha};

pub fn or_default<'de, D, T>(input: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de> + Default,
{
    Ok(Option::deserialize(input)?.unwrap_or_default())
}

pub fn without_nulls<'de, D, T>(input: D) -> Result<Vec<T>, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de>,
{
    let items: Vec<Option<T>> = or_default(input)?;
    Ok(items.into_iter().flatten().collect())
}

pub fn sha_or_blank<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Sha>, D::Error> {
    Ok(or_default::<_, String>(input)?.parse().ok())
}

/// A push gives some of its repository's times as numbers.
pub fn time_if_text<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Timestamp>, D::Error> {
    Ok(Value::deserialize(input)?
        .as_str()
        .and_then(|it| it.parse().ok()))
}

/// A comment names its issue only by URL.
pub fn number_or_url<'de, D: Deserializer<'de>>(input: D) -> Result<IssueNumber, D::Error> {
    let number = match Value::deserialize(input)? {
        Value::String(url) => url.rsplit('/').next().and_then(|last| last.parse().ok()),
        other => other.as_u64(),
    };
    (number.map(IssueNumber)).ok_or_else(|| Error::custom("expected an issue's number or URL"))
}
