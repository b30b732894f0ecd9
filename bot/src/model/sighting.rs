//! Where and when a fingerprint was seen.

use alibi_signatures::Fingerprint;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::{CiJob, Day, IssueNumber, Mask, Scope, Sha, Tested};

/// A fingerprint in one job run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sighting {
    pub origin: Origin,
    pub commit: Sha,
    pub tested: Tested,
    #[serde(rename = "series")]
    pub job: CiJob,
    pub url: Option<String>,
    /// The start of the run's first attempt.
    pub began: Timestamp,
    /// Texts list sightings in this order, so that a later one does not reshuffle them.
    pub recorded_at: Timestamp,
    /// Whether it identified one bug when it was recorded.
    pub specific: bool,
    /// Read from before the installation.
    pub historical: bool,
    pub leaked_bytes: Option<u64>,
    /// The lines of its innermost frames, which the fingerprint leaves out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lines: Vec<SourceLine>,
    /// The branch or tag that it was built from, if that is no trunk and has no pull request.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mask: Option<Mask>,
    /// How long the job ran. 0 where that is not known.
    #[serde(default)]
    pub job_seconds: u32,
}

/// The end of a source file's path, and a line in it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceLine(pub String, pub Option<u32>);

/// Whose code a job tested.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    Trunk(String),
    /// Without a base it is no witness: one commit heads pull requests to several branches, the
    /// base has changed since the run began, or its commits could not be read.
    Pull {
        number: IssueNumber,
        base: Option<String>,
    },
    /// With a base, no other entry was ahead of it, and it counts as the pull request's own run.
    MergeQueue {
        number: IssueNumber,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        base: Option<String>,
    },
    Other,
}

impl Origin {
    /// The runs that a crash here is compared with.
    pub fn scope(&self) -> Option<Scope> {
        match self {
            Self::Trunk(branch) => Some(Scope::Trunk(branch.clone())),
            Self::Pull { .. } | Self::MergeQueue { .. } => Some(Scope::Pulls),
            Self::Other => None,
        }
    }

    pub fn trunk(&self) -> Option<&String> {
        match self {
            Self::Trunk(branch) => Some(branch),
            _ => None,
        }
    }

    pub fn is_behind_others(&self) -> bool {
        matches!(self, Self::MergeQueue { base: None, .. })
    }

    /// The pull request whose change was tested, with no other's beside it.
    pub fn pull(&self) -> Option<IssueNumber> {
        match self {
            Self::Pull { number, .. } => Some(*number),
            Self::MergeQueue { number, base } => base.is_some().then_some(*number),
            Self::Trunk(_) | Self::Other => None,
        }
    }
}

/// A fingerprint that a trunk has shown lately, which a pull request's crash may resemble.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TrunkCrash {
    pub fingerprint: Fingerprint,
    /// Of the latest sighting that was recorded.
    pub commit: Sha,
    pub recorded_at: Timestamp,
}

/// A signature's recent sightings.
#[derive(Clone, Debug, Default)]
pub struct Sightings {
    /// One for each job run, oldest first.
    pub list: Vec<Sighting>,
    /// Where the list was cut, the first day that it covers whole.
    pub complete_from: Option<Day>,
}

impl Sightings {
    /// Takes the newest sightings, oldest first. `was_cut` says that there are older ones.
    pub fn new(list: Vec<Sighting>, was_cut: bool) -> Self {
        let oldest = list.first().filter(|_| was_cut);
        Self {
            complete_from: oldest.map(|oldest| Day(Day::of(oldest.began).0 + 1)),
            list,
        }
    }
}
