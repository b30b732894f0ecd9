//! The rows of the track record: what became of a verdict, and what that says about it.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// What became of an excuse or of a `new`. A verdict has the first outcome that applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    ExcuseRateJumped,
    ExcuseSplitFromWitness,
    ExcuseWithdrawn,
    ExcuseCrashedAgain,
    ExcusePassedOnRerun,
    ExcuseRateSteady,
    ExcuseSplitWithWitness,
    ExcuseUnknown,
    NewLaterExcused,
    NewOnBaseWhileUnmerged,
    NewMergedWithOlder,
    NewOnBaseAfterMerge,
    NewCrashedAgain,
    NewPassedOnRerun,
    NewPassedAfterPush,
    NewRegrouped,
    NewUnknown,
}

/// What an outcome says about its verdict. None of them is proof.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Bearing {
    Doubtful,
    Supported,
    /// Something happened, and it would have whether the verdict was right or wrong.
    Inconclusive,
    Unknown,
}

impl Outcome {
    pub const OF_EXCUSES: [Self; 8] = [
        Self::ExcuseRateJumped,
        Self::ExcuseSplitFromWitness,
        Self::ExcuseWithdrawn,
        Self::ExcuseCrashedAgain,
        Self::ExcusePassedOnRerun,
        Self::ExcuseRateSteady,
        Self::ExcuseSplitWithWitness,
        Self::ExcuseUnknown,
    ];

    pub const OF_NEW: [Self; 9] = [
        Self::NewLaterExcused,
        Self::NewOnBaseWhileUnmerged,
        Self::NewMergedWithOlder,
        Self::NewOnBaseAfterMerge,
        Self::NewCrashedAgain,
        Self::NewPassedOnRerun,
        Self::NewPassedAfterPush,
        Self::NewRegrouped,
        Self::NewUnknown,
    ];

    pub fn bearing(self) -> Bearing {
        use Outcome::*;
        match self {
            ExcuseRateJumped
            | ExcuseSplitFromWitness
            | ExcuseWithdrawn
            | NewLaterExcused
            | NewOnBaseWhileUnmerged
            | NewMergedWithOlder => Bearing::Doubtful,
            ExcusePassedOnRerun | ExcuseRateSteady | NewOnBaseAfterMerge | NewCrashedAgain => {
                Bearing::Supported
            }
            ExcuseCrashedAgain
            | ExcuseSplitWithWitness
            | NewPassedOnRerun
            | NewPassedAfterPush
            | NewRegrouped => Bearing::Inconclusive,
            ExcuseUnknown | NewUnknown => Bearing::Unknown,
        }
    }

    /// As the store and the API spell it.
    pub fn name(self) -> String {
        let name = serde_json::to_value(self).unwrap_or_default();
        name.as_str().unwrap_or_default().to_owned()
    }
}
