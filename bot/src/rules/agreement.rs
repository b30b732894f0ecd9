//! Whether a pull request's crash and a witness's show one bug. They are compared directly, since a
//! signature may hold crashes that only a third one links.

use std::cmp::Reverse;

use alibi_signatures::{
    Finding, Fingerprint, FingerprintId, Frame, FrameNote, Grade, Role, Rules, StackRole, agree,
};

use crate::model::{Signature, SourceLine, TrunkCrash};
use crate::rules::is_same_file;

/// The culprit and its nearest callers. Further out, every stack passes through the same few files.
const INNERMOST_FRAMES: usize = 3;
/// Enough of a path to tell two files of one name apart.
const PATH_PARTS: usize = 3;
/// A leak that is more than so many times the witness's is another leak.
const MOST_LEAK_GROWTH: u64 = 10;

/// One crash, with all that a comparison weighs.
#[derive(Clone, Debug)]
pub struct ComparedCrash {
    pub id: FingerprintId,
    pub fingerprint: Fingerprint,
    pub specific: bool,
    pub lines: Vec<SourceLine>,
    pub leaked_bytes: Option<u64>,
    /// What its job, or its paste, lost to all the crashes of the signature, if that is more.
    pub leaked_in_all: Option<u64>,
}

impl ComparedCrash {
    /// The sizes that are compared: the sum, and then its own.
    fn leaks(&self) -> [Option<u64>; 2] {
        [self.leaked_in_all.max(self.leaked_bytes), self.leaked_bytes]
    }
}

/// What an agreement rests on, from the most to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ground {
    Stack,
    /// A maintainer merged or linked them.
    Declared,
    /// The same case and the same diagnosis, and no stack.
    Diagnosis,
}

/// Why two crashes do not agree, from the closest to the furthest.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mismatch {
    LeakGrew {
        bytes: u64,
        witness_bytes: u64,
    },
    /// They agree only in part, and the pull request changes a file of their innermost frames.
    ChangesFile(String),
    /// They agree only in part, and the pull request's files could not be read.
    UnknownFiles,
    /// No stack tells which of the case's bugs this is.
    SeveralBugs,
    /// With the sentence that says how.
    Alike(String),
    /// Both found the heap damaged, and the witness's crash is part of an incident.
    SameDamage,
    Unlike,
}

/// A pull request's crash, ready to be compared with any witness's.
pub struct Comparer<'a> {
    pub crash: &'a ComparedCrash,
    /// The paths that the pull request changes, if they are known.
    pub changed: Option<&'a [String]>,
    /// The crashes that a maintainer has declared to be one bug.
    pub declared: &'a [(FingerprintId, Fingerprint)],
}

impl Comparer<'_> {
    /// A witness without a crash is an issue that a maintainer linked.
    pub fn compare(&self, witness: Option<&ComparedCrash>) -> Result<Ground, Mismatch> {
        let direct = witness.map_or(Err(Mismatch::Unlike), |it| self.compare_directly(it));
        let ground = match direct {
            Ok(ground) => ground,
            // Nobody has said anything about two crashes with one fingerprint.
            Err(mismatch) if witness.is_some_and(|it| it.id == self.crash.id) => Err(mismatch)?,
            Err(mismatch) => self.by_declaration(witness).unwrap_or(Err(mismatch))?,
        };
        let theirs = witness.map(ComparedCrash::leaks).unwrap_or_default();
        for (ours, theirs) in self.crash.leaks().into_iter().zip(theirs) {
            if let Some((bytes, witness_bytes)) = ours.zip(theirs)
                && bytes > witness_bytes.saturating_mul(MOST_LEAK_GROWTH)
            {
                return Err(Mismatch::LeakGrew {
                    bytes,
                    witness_bytes,
                });
            }
        }
        Ok(ground)
    }

    fn compare_directly(&self, witness: &ComparedCrash) -> Result<Ground, Mismatch> {
        let crash = self.crash;
        let agreement = agree(&crash.fingerprint, &witness.fingerprint);
        match agreement.grade {
            // One function may have two bugs, so only the same lines are the same fault for sure.
            Grade::Stack if are_same_lines(&crash.lines, &witness.lines) => Ok(Ground::Stack),
            Grade::Stack | Grade::PartOfStack => {
                self.require_untouched(crash.lines.iter().chain(&witness.lines))?;
                Ok(Ground::Stack)
            }
            Grade::Diagnosis if crash.specific && witness.specific => Ok(Ground::Diagnosis),
            Grade::Diagnosis => Err(Mismatch::SeveralBugs),
            Grade::Alike => Err(Mismatch::Alike(agreement.reason)),
            _ => Err(Mismatch::Unlike),
        }
    }

    /// Nothing unless the two stand for different declared crashes: each by being that crash, or by
    /// agreeing with it. A witness without a stack has to be the very one.
    fn by_declaration(&self, witness: Option<&ComparedCrash>) -> Option<Result<Ground, Mismatch>> {
        let crash = self.crash;
        let stood_for = |it: &ComparedCrash, least: Grade| -> Vec<FingerprintId> {
            let declared = self.declared.iter();
            let its = declared
                .filter(|(id, other)| *id == it.id || agree(&it.fingerprint, other).grade >= least);
            its.map(|(id, _)| *id).collect()
        };
        let ours = stood_for(crash, Grade::Diagnosis);
        let theirs = witness.map(|it| stood_for(it, Grade::PartOfStack));
        let is_another = |our| {
            theirs
                .as_ref()
                .is_none_or(|it| it.iter().any(|their| their != our))
        };
        if !crash.specific || !can_agree(&crash.fingerprint) || !ours.iter().any(is_another) {
            return None;
        }
        // The maintainer has not seen a crash that only agrees with a declared one.
        let unseen = crash.lines.iter().filter(|_| !ours.contains(&crash.id));
        Some(self.require_untouched(unseen).map(|()| Ground::Declared))
    }

    fn require_untouched<'a>(
        &self,
        lines: impl Iterator<Item = &'a SourceLine>,
    ) -> Result<(), Mismatch> {
        let mut lines = lines.peekable();
        match self.changed {
            None if lines.peek().is_some() => Err(Mismatch::UnknownFiles),
            changed => changed_file(lines, changed.unwrap_or_default())
                .map_or(Ok(()), |path| Err(Mismatch::ChangesFile(path))),
        }
    }
}

/// The folders may differ, as they do between build machines.
fn are_same_lines(ours: &[SourceLine], theirs: &[SourceLine]) -> bool {
    fn place(SourceLine(path, line): &SourceLine) -> (Option<&str>, Option<u32>) {
        (path.rsplit('/').next(), *line)
    }
    ours.iter().map(place).eq(theirs.iter().map(place))
}

/// Whether any crash can agree with this one. None does with a bare signal.
pub fn can_agree(fingerprint: &Fingerprint) -> bool {
    agree(fingerprint, fingerprint).holds()
}

pub fn resembles(crash: &Fingerprint, other: &Fingerprint) -> bool {
    agree(crash, other).grade >= Grade::Alike
}

/// The trunk's crashes that resemble this one: those in its test first, then the newest.
pub fn most_alike(
    crash: &Fingerprint,
    mut on_trunk: Vec<(FingerprintId, TrunkCrash)>,
) -> impl Iterator<Item = FingerprintId> + use<> {
    on_trunk.retain(|(_, it)| resembles(crash, &it.fingerprint));
    on_trunk.sort_by_key(|(_, it)| {
        (
            it.fingerprint.test() != crash.test(),
            Reverse(it.recorded_at),
        )
    });
    on_trunk.into_iter().map(|(id, _)| id)
}

/// The first of the `changed` paths that one of the lines is in.
pub fn changed_file<'a>(
    mut lines: impl Iterator<Item = &'a SourceLine>,
    changed: &[String],
) -> Option<String> {
    lines.find_map(|SourceLine(file, _)| changed.iter().find(|it| is_same_file(file, it)).cloned())
}

/// The lines of the check that failed, and of the project's innermost frames in each stack but the
/// allocation's.
pub fn innermost_lines(finding: &Finding, rules: &Rules) -> Vec<SourceLine> {
    let innermost = |notes: Vec<FrameNote>| {
        let own = (notes.into_iter()).filter(|note| !matches!(note.role, Role::Dropped(_)));
        own.take(INNERMOST_FRAMES).map(|note| note.frame)
    };
    let crash = &finding.crash;
    let others = (crash.other_stacks.iter()).filter(|stack| stack.role != StackRole::Allocated);
    let frames = innermost(finding.explain(&finding.fingerprint(rules), rules))
        .chain(crash.place.clone())
        .chain(others.flat_map(|stack| innermost(stack.explain(rules))));
    let line_of = |frame: Frame| {
        let parts: Vec<_> = frame.file.as_deref()?.split(['/', '\\']).collect();
        let end = &parts[parts.len().saturating_sub(PATH_PARTS)..];
        Some(SourceLine(end.join("/"), frame.line))
    };
    let mut lines = Vec::new();
    for line in frames.filter_map(line_of) {
        if !lines.contains(&line) {
            lines.push(line);
        }
    }
    lines
}

/// The signature's crashes that a maintainer has declared to be one bug. Format 1 does not list
/// them, so there they are the `founders`: the first crash of each signature that was merged or linked.
pub fn declared_in(signature: &Signature, founders: Vec<FingerprintId>) -> Vec<FingerprintId> {
    let listed = (signature.fingerprints.iter()).filter(|id| signature.declared.contains(id));
    let listed: Vec<_> = listed.copied().collect();
    match listed.is_empty() && (founders.len() > 1 || signature.linked_by.is_some()) {
        true => founders,
        false => listed,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::examples::{WITH_STACK, compared, signature};

    const DIAGNOSED: &str = "[ RUN      ] Cache.Evicts\nfree(): invalid pointer\nAborted\n";
    const BARE: &str = "[ RUN      ] Cache.Evicts\nSegmentation fault (core dumped)\n";

    fn compare(
        crash: &ComparedCrash,
        witness: Option<&ComparedCrash>,
        changed: &str,
        declared: &[&ComparedCrash],
    ) -> Result<Ground, Mismatch> {
        let declared = declared.iter().map(|it| (it.id, it.fingerprint.clone()));
        let comparer = Comparer {
            crash,
            changed: Some(&[changed.to_owned()]),
            declared: &declared.collect::<Vec<_>>(),
        };
        comparer.compare(witness)
    }

    fn against(crash: &str, witness: &str, changed: &str) -> Result<Ground, Mismatch> {
        compare(&compared(crash), Some(&compared(witness)), changed, &[])
    }

    fn changes_cache() -> Result<Ground, Mismatch> {
        Err(Mismatch::ChangesFile("src/cache.cc".to_owned()))
    }

    #[test]
    fn a_change_to_the_stacks_file_is_excused_only_on_the_very_same_lines() {
        let moved = WITH_STACK.replace(":41:", ":58:");
        assert_eq!(
            against(WITH_STACK, WITH_STACK, "src/cache.cc"),
            Ok(Ground::Stack)
        );
        assert_eq!(
            against(&moved, WITH_STACK, "src/till.cc"),
            Ok(Ground::Stack)
        );
        assert_eq!(against(&moved, WITH_STACK, "src/cache.cc"), changes_cache());
    }

    #[test]
    fn a_file_of_the_same_name_in_another_folder_is_another_file() {
        let moved = WITH_STACK.replace(":41:", ":58:");
        assert_eq!(
            against(&moved, WITH_STACK, "tools/cache.cc"),
            Ok(Ground::Stack)
        );
    }

    #[test]
    fn the_witness_names_the_files_that_a_build_without_lines_leaves_out() {
        let without_lines = ComparedCrash {
            lines: Vec::new(),
            ..compared(WITH_STACK)
        };
        let witness = compared(WITH_STACK);
        assert_eq!(
            compare(&without_lines, Some(&witness), "src/cache.cc", &[]),
            changes_cache()
        );
    }

    #[test]
    fn unknown_files_excuse_no_partial_agreement() {
        let comparer = Comparer {
            crash: &compared(&WITH_STACK.replace(":41:", ":58:")),
            changed: None,
            declared: &[],
        };
        let outcome = comparer.compare(Some(&compared(WITH_STACK)));
        assert_eq!(outcome, Err(Mismatch::UnknownFiles));
    }

    #[test]
    fn without_a_stack_it_takes_a_diagnosis_in_a_case_with_one_bug() {
        assert_eq!(against(DIAGNOSED, DIAGNOSED, ""), Ok(Ground::Diagnosis));
        assert!(matches!(against(BARE, BARE, ""), Err(Mismatch::Alike(_))));
        let ambiguous = ComparedCrash {
            specific: false,
            ..compared(DIAGNOSED)
        };
        assert_eq!(
            compare(&ambiguous, Some(&compared(DIAGNOSED)), "", &[]),
            Err(Mismatch::SeveralBugs)
        );
    }

    #[test]
    fn a_leak_may_be_up_to_ten_times_the_witnesss() {
        let leaking = |bytes| ComparedCrash {
            leaked_bytes: Some(bytes),
            ..compared(WITH_STACK)
        };
        let agrees = |bytes| compare(&leaking(bytes), Some(&leaking(64)), "", &[]).is_ok();
        assert_eq!([1, 640, 641].map(agrees), [true, true, false]);
    }

    #[test]
    fn a_maintainers_word_joins_two_crashes_but_never_a_bare_signal() {
        let [stack, diagnosed, bare] = [WITH_STACK, DIAGNOSED, BARE].map(compared);
        let all = [&stack, &diagnosed, &bare];
        assert_eq!(compare(&stack, Some(&bare), "", &[]), Err(Mismatch::Unlike));
        assert_eq!(
            compare(&stack, Some(&bare), "src/cache.cc", &all),
            Ok(Ground::Declared)
        );
        assert_eq!(compare(&diagnosed, None, "", &all), Ok(Ground::Declared));
        assert!(compare(&bare, Some(&stack), "", &all).is_err());
        assert!(compare(&stack, Some(&bare), "", &all[1..]).is_err());
        assert!(compare(&stack, Some(&bare), "", &all[..2]).is_err());
    }

    #[test]
    fn a_merge_with_a_third_crash_lets_no_stackless_witness_excuse_a_stack() {
        let cut_short = format!(
            "[ RUN      ] Cache.Evicts\n{}",
            WITH_STACK.lines().next().unwrap()
        );
        let stack = compared(&format!("[ RUN      ] Cache.Evicts\n{WITH_STACK}"));
        let (stackless, third) = (compared(&cut_short), compared(BARE));
        assert_eq!(
            compare(&stackless, Some(&stack), "", &[]),
            Ok(Ground::Diagnosis)
        );
        assert!(compare(&stack, Some(&stackless), "", &[&stack, &third]).is_err());
    }

    #[test]
    fn a_merge_or_a_link_in_format_1_declares_the_founders() {
        let ids = |ids: &[u64]| ids.iter().copied().map(FingerprintId).collect::<Vec<_>>();
        assert_eq!(declared_in(&signature(1), ids(&[1])), []);
        assert_eq!(declared_in(&signature(1), ids(&[1, 2])), ids(&[1, 2]));
        let mut split_since = signature(1);
        split_since.declared.extend(ids(&[1, 2]));
        assert_eq!(declared_in(&split_since, ids(&[1])), ids(&[1]));
    }
}
