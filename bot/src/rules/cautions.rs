//! Signs that a pull request makes a known crash worse.

use alibi_signatures::Frame;
use jiff::Timestamp;

use crate::model::{RecordedJobRun, SeenCrash, Signature};
use crate::rules::{Rate, Retention, is_far_more_often, is_same_file};

/// The culprit and its nearest callers. Further out, every stack passes through the same few files.
const BLAMED_FRAMES: usize = 3;

/// Why a known crash may still be worse here.
#[derive(Clone, Debug, PartialEq)]
pub enum Caution {
    ChangesFile(String),
    MoreOften { crashes: u32, runs: u32 },
}

/// The files of the innermost of the project's own frames, and of the place that the crash names.
pub fn blamed_files<'a>(
    own_frames: impl Iterator<Item = &'a Frame>,
    place: Option<&'a Frame>,
) -> Vec<&'a str> {
    let frames = own_frames.take(BLAMED_FRAMES).chain(place);
    frames.filter_map(|frame| frame.file.as_deref()).collect()
}

pub fn changes_blamed_file(blamed: &[&str], changed: &[String]) -> Option<Caution> {
    let found = blamed
        .iter()
        .find_map(|file| changed.iter().find(|path| is_same_file(file, path)));
    found.cloned().map(Caution::ChangesFile)
}

/// Compares one job's recent runs on a pull request with its `usual` rate on the trunk.
pub fn crashes_more_often(
    signature: &Signature,
    job_runs: &[RecordedJobRun],
    usual: &Rate,
    now: Timestamp,
) -> Option<Caution> {
    let (mut crashes, mut runs) = (0, 0);
    // Older passes have been pruned, so older crashes must not count either.
    for recorded in job_runs
        .iter()
        .filter(|it| it.recorded_at > Retention::at(now).passes)
    {
        let is_its = |crash: &SeenCrash| signature.fingerprints.contains(&crash.fingerprint);
        let crashed = recorded.crashes().iter().any(is_its);
        crashes += u32::from(crashed);
        runs += u32::from(crashed || recorded.failure().is_none());
    }
    is_far_more_often(crashes, runs, usual).then_some(Caution::MoreOften { crashes, runs })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::examples::{days_ago, failed, frame_in, job_stats, now, passed, signature};

    #[test]
    fn only_a_change_near_the_culprit_is_a_caution() {
        let frames = ["/ci/a.cc", "/ci/b.cc", "/ci/c.cc", "/ci/main.cc"].map(frame_in);
        let blamed = blamed_files(frames.iter(), None);
        let changing = |path: &str| changes_blamed_file(&blamed, &[path.to_owned()]);
        assert_eq!(
            changing("c.cc"),
            Some(Caution::ChangesFile("c.cc".to_owned()))
        );
        assert_eq!(changing("main.cc"), None);
    }

    #[test]
    fn only_recent_passes_and_crashes_of_the_signature_are_compared() {
        let usual = job_stats("x999999999").rate(now()).unwrap();
        let caution = |runs: &[_]| crashes_more_often(&signature(1), runs, &usual, now());
        let mut runs = [failed(1, &[1]), failed(2, &[1]), failed(3, &[2]), passed(4)];
        let more_often = Caution::MoreOften {
            crashes: 2,
            runs: 3,
        };
        assert_eq!(caution(&runs), Some(more_often));
        runs[0].recorded_at = days_ago(8);
        assert_eq!(caution(&runs), None);
    }
}
