//! One crash as a reader sees it: a headline, and stacks without the frames that say nothing.

use std::collections::BTreeMap;

use alibi_signatures::{
    ArtifactFile, Crash, Evidence, Finding, Fingerprint, Frame, FrameNote, Kind, Reproduction,
    Role, Rules, Stack, StackRole, Suppression,
};

use super::markdown::{block, code};
use crate::model::SourceLine;

const MAX_STACK_CHARS: usize = 3000;
const MAX_OTHER_FRAMES: usize = 5;

/// A path from the repository's root, and a line in that file.
type RepoLine<'a> = (&'a str, u32);

#[derive(Clone, Debug)]
pub struct CrashView {
    pub fingerprint: Fingerprint,
    pub crash: Crash,
    pub frames: Vec<FrameNote>,
    pub suppression: Option<Suppression>,
    pub(super) reproduction: Reproduction,
    found_in: Option<ArtifactFile>,
    other_stacks: Vec<Stack>,
    repo_paths: BTreeMap<String, String>,
}

impl CrashView {
    pub fn of(finding: Finding, fingerprint: Fingerprint, rules: &Rules) -> Self {
        let other_stacks = finding.crash.other_stacks.iter();
        Self {
            frames: finding.explain(&fingerprint, rules),
            suppression: finding.crash.suppression_for(&fingerprint),
            other_stacks: other_stacks.map(|it| own_part(it, rules)).collect(),
            fingerprint,
            crash: finding.crash,
            reproduction: finding.reproduction,
            found_in: finding.found_in,
            repo_paths: finding.repo_paths,
        }
    }

    /// A sentence for a report that the job's log does not show.
    pub(super) fn whereabouts(&self) -> Option<String> {
        Some(format!("The report is in {}.", self.artifact_file()?))
    }

    /// Such as "`asan.812` of the artifact `logs`".
    pub(super) fn artifact_file(&self) -> Option<String> {
        let ArtifactFile { artifact, file, .. } = self.found_in.as_ref()?;
        Some(match artifact == file {
            true => format!("the artifact {}", code(artifact)),
            false => format!("{} of the artifact {}", code(file), code(artifact)),
        })
    }

    /// The frames of the project's own code, innermost first.
    pub fn own_frames(&self) -> impl Iterator<Item = &Frame> {
        let own = self.frames.iter().filter(|note| !is_dropped(note));
        own.map(|note| &note.frame)
    }

    /// The project's files in all its stacks, innermost first.
    pub fn files(&self) -> Vec<SourceLine> {
        let others = self.other_stacks.iter().flat_map(|it| &it.frames);
        let frames = self
            .crash
            .place
            .iter()
            .chain(self.own_frames())
            .chain(others);
        (frames.filter_map(|it| Some(SourceLine(it.file.clone()?, it.line)))).collect()
    }

    /// For each stack that is shown, the repository's paths and lines in it. The crash's own has no role.
    pub(super) fn lines_in_repo(&self) -> Vec<(Option<StackRole>, Vec<RepoLine<'_>>)> {
        let lines = |frames: Vec<&Frame>| {
            let mut lines = Vec::new();
            for frame in frames {
                let path = (frame.file.as_ref()).and_then(|file| self.repo_paths.get(file));
                let line = path
                    .map(String::as_str)
                    .zip(frame.line.filter(|&it| it > 0));
                lines.extend(line.filter(|it| !lines.contains(it)));
            }
            lines
        };
        let own = lines(self.crash.place.iter().chain(self.own_frames()).collect());
        let others = self.other_stacks.iter().map(|stack| {
            let frames = stack.frames.iter().take(MAX_OTHER_FRAMES);
            (Some(stack.role), lines(frames.collect()))
        });
        [(None, own)].into_iter().chain(others).collect()
    }

    /// Such as "Double free in `Cache::evict` during `CacheTest.Evicts`".
    pub(super) fn headline(&self, test: Option<&str>) -> String {
        let kind = self.fingerprint.kind();
        // The stack of a corrupted heap shows who noticed, not who did it.
        let place = if kind == Kind::HeapCorruption {
            "detected in"
        } else {
            "in"
        };
        let mut headline = kind.name().to_owned();
        if let Some(culprit) = self.fingerprint.culprit() {
            headline += &format!(" {place} {}", code(culprit));
        } else if self.fingerprint.evidence() != Evidence::Test {
            headline += &format!(" ({})", code(&self.crash.message));
        }
        match test {
            Some(test) => format!("{headline} during {}", code(test)),
            None => headline,
        }
    }

    /// Such as "`Cache::evict` at `src/cache.cc:41`": the blamed frame, or the check that failed.
    pub(super) fn blamed_place(&self) -> Option<String> {
        let blamed = self.frames.iter().find(|note| note.role == Role::Blamed);
        let frame = shown(
            blamed
                .map(|note| &note.frame)
                .or(self.crash.place.as_ref())?,
        );
        let line = frame
            .line
            .map(|line| format!(":{line}"))
            .unwrap_or_default();
        let parts = [frame.function, frame.file.map(|file| file + &line)];
        let parts: Vec<_> = parts.iter().flatten().map(|it| code(it)).collect();
        (!parts.is_empty()).then(|| parts.join(" at "))
    }

    /// The message and the stacks, with the blamed frame marked and foreign frames summed up.
    pub(super) fn stack(&self) -> String {
        let mut lines = vec![self.crash.message.clone()];
        let has_own_frames = self.own_frames().next().is_some();
        for run in self
            .frames
            .chunk_by(|one, next| is_dropped(one) && is_dropped(next))
        {
            if run.len() > 1 && has_own_frames {
                lines.push(format!("  … {} frames left out", run.len()));
                continue;
            }
            lines.extend(run.iter().map(|note| match note.role {
                Role::Blamed => format!("→ {}", shown(&note.frame)),
                Role::Kept | Role::Dropped(_) => format!("  {}", shown(&note.frame)),
            }));
        }
        for stack in &self.other_stacks {
            lines.push(format!("\n{}:", stack.role));
            let frames = stack.frames.iter().take(MAX_OTHER_FRAMES);
            lines.extend(frames.map(|frame| format!("  {}", shown(frame))));
        }
        block(&lines.join("\n"), MAX_STACK_CHARS)
    }
}

fn is_dropped(note: &FrameNote) -> bool {
    matches!(note.role, Role::Dropped(_))
}

/// A second stack without its allocator and its harness, unless that would leave nothing.
fn own_part(stack: &Stack, rules: &Rules) -> Stack {
    let notes = stack.explain(rules).into_iter();
    let own: Vec<_> = notes
        .filter(|note| !is_dropped(note))
        .map(|note| note.frame)
        .collect();
    let mut stack = stack.clone();
    if !own.is_empty() && stack.role != StackRole::Script {
        stack.frames = own;
    }
    stack
}

fn shown(frame: &Frame) -> Frame {
    let mut frame = frame.clone();
    frame.file = frame.file.map(|path| within_checkout(&path).to_owned());
    frame
}

/// Actions checks out into a folder named `{repository}/{repository}`.
fn within_checkout(path: &str) -> &str {
    let after_checkout = |(_, rest): (&str, _)| {
        let (name, rest) = str::split_once(rest, '/')?;
        rest.strip_prefix(name)?.strip_prefix('/')
    };
    let in_workspace = path.split_once("/work/").or(path.split_once("/__w/"));
    in_workspace.and_then(after_checkout).unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_folder_of_a_checkout_is_cut_from_a_path() {
        for (path, shown) in [
            ("/home/runner/work/shop/shop/src/cart.cc", "src/cart.cc"),
            ("/__w/shop/shop/cart.cc", "cart.cc"),
            (
                "/build/shop/shopping/cart.cc",
                "/build/shop/shopping/cart.cc",
            ),
            ("src/cart.cc", "src/cart.cc"),
        ] {
            assert_eq!(within_checkout(path), shown);
        }
    }
}
