//! The lists that a signature is in, and its place in each.

use std::fmt;
use std::str::FromStr;

use alibi_signatures::SignatureId;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::model::Signature;
use crate::store::kv::Key;

/// Crashes that were only pasted in issues are kept apart from those that CI has shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum List {
    Seen,
    Pasted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Order {
    /// By pull requests hit, then by sightings.
    Pulls,
    /// By the last sighting.
    Recent,
}

/// A place in a list, which starts with the greatest. As text it is a cursor for paging.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    rank: u64,
    pub(super) id: SignatureId,
}

impl List {
    pub fn other(self) -> Self {
        match self {
            Self::Seen => Self::Pasted,
            Self::Pasted => Self::Seen,
        }
    }

    pub(super) fn of(signature: &Signature) -> Self {
        match signature.totals.sightings {
            0 => Self::Pasted,
            _ => Self::Seen,
        }
    }
}

impl Order {
    pub(super) const ALL: [Self; 2] = [Self::Pulls, Self::Recent];

    pub(super) fn place(self, signature: &Signature) -> Place {
        let totals = &signature.totals;
        let rank = match self {
            Self::Pulls => {
                (totals.pulls.len() as u64) << 32 | totals.sightings.min(u32::MAX.into())
            }
            Self::Recent => {
                let seen = totals.last_seen.unwrap_or(signature.created_at);
                seen.as_second().try_into().unwrap_or_default()
            }
        };
        Place {
            rank,
            id: signature.id,
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:x}-{}", self.rank, self.id)
    }
}

#[derive(Debug, thiserror::Error)]
#[error("not a place in the list")]
pub struct BadPlace;

impl FromStr for Place {
    type Err = BadPlace;

    fn from_str(text: &str) -> Result<Self, BadPlace> {
        let (rank, id) = text.split_once('-').ok_or(BadPlace)?;
        Ok(Self {
            rank: u64::from_str_radix(rank, 16).map_err(|_| BadPlace)?,
            id: id.parse().map_err(|_| BadPlace)?,
        })
    }
}

impl Key for Place {
    fn encode(&self, bytes: &mut Vec<u8>) {
        (self.rank, self.id).encode(bytes);
    }

    fn decode(bytes: &mut &[u8]) -> Option<Self> {
        Key::decode(bytes).map(|(rank, id)| Self { rank, id })
    }
}

impl Key for List {
    fn encode(&self, bytes: &mut Vec<u8>) {
        (*self == Self::Seen).encode(bytes);
    }

    fn decode(bytes: &mut &[u8]) -> Option<Self> {
        bool::decode(bytes).map(|seen| if seen { Self::Seen } else { Self::Pasted })
    }
}

impl Key for Order {
    fn encode(&self, bytes: &mut Vec<u8>) {
        (*self as u8).encode(bytes);
    }

    fn decode(bytes: &mut &[u8]) -> Option<Self> {
        Self::ALL.get(usize::from(u8::decode(bytes)?)).copied()
    }
}
