//! A crash holds the parts of its report that were understood, and no other text of the log.

use alibi_signatures::{Crash, Finding, Findings, Kind, Rules};

use crate::{assert_no_faults, fixture};

/// Of no shape that redaction knows.
const SECRET: &str = "Tr0ub4dor";

/// Reports with a secret in them, each with its excerpt.
fn examples() -> impl Iterator<Item = (&'static str, &'static str)> {
    let examples = include_str!("quoting.txt").split("\n=== ").skip(1);
    examples.map(|example| {
        let (_title, rest) = example.split_once('\n').expect("a title");
        rest.split_once("--- is quoted as\n").expect("an excerpt")
    })
}

fn findings(log: &str) -> Vec<Finding> {
    Findings::in_text(log, &Rules::default()).crashes
}

fn leak_in(finding: &Finding) -> Option<String> {
    let json = serde_json::to_string(&(finding, finding.fingerprint(&Rules::default())))
        .expect("a finding is JSON");
    let at = json.find(&SECRET[3..])?;
    let (from, to) = (at.saturating_sub(120), at + 40);
    Some(json[json.floor_char_boundary(from)..json.floor_char_boundary(to)].to_owned())
}

#[test]
fn a_report_is_quoted_without_its_values() {
    let mut faults = Vec::new();
    for (log, excerpt) in examples() {
        let found = findings(log).remove(0);
        faults.extend(leak_in(&found));
        if found.crash.excerpt != excerpt {
            faults.push(format!("wanted\n{excerpt}found\n{}", found.crash.excerpt));
        }
    }
    assert_no_faults(&faults);
}

#[test]
fn a_stored_report_is_cleaned_to_the_same_text() {
    let mut faults = Vec::new();
    for (log, excerpt) in examples() {
        let mut stored = findings(log).remove(0);
        stored.crash.excerpt = log.to_owned();
        stored.clean(&Rules::default());
        if stored.crash.excerpt != excerpt {
            faults.push(format!("wanted\n{excerpt}found\n{}", stored.crash.excerpt));
        }
    }
    assert_no_faults(&faults);
}

#[test]
fn so_is_a_stored_message() {
    for (message, cleaned) in [
        (
            "line 3: 71 Aborted  (core dumped) DB=Tr0ub4dor dbtest -pTr0ub4dor",
            "line 3: 71 Aborted  (core dumped) … dbtest …",
        ),
        (
            "F0102 10:00:00.1 71 db.cc:9] Check failed: pin == given (4711 vs. 1) for Tr0ub4dor",
            "F0102 10:00:00.1 71 db.cc:9] Check failed: pin == given …",
        ),
        (
            "free(): invalid pointer signing in as Tr0ub4dor",
            "free(): invalid pointer …",
        ),
    ] {
        let mut stored = Finding::from(Crash::new(Kind::Abort, message.to_owned()));
        stored.clean(&Rules::default());
        assert_eq!(stored.crash.message, cleaned);
    }
}

#[test]
fn cleaning_again_changes_no_message_and_no_fingerprint() {
    let rules = Rules::default();
    for found in fixture::all().iter().flat_map(|it| findings(&it.log)) {
        let mut cleaned = found.clone();
        cleaned.clean(&rules);
        assert_eq!(cleaned.crash.message, found.crash.message);
        assert_eq!(cleaned.fingerprint(&rules), found.fingerprint(&rules));
    }
}

/// A crash without a stack is excused by its diagnosis, so no two may be cut to the same words.
#[test]
fn each_diagnosis_of_glibc_is_kept_whole() {
    for message in [
        "corrupted size vs. prev_size in fastbins",
        "corrupted size vs. prev_size while consolidating",
        "corrupted double-linked list (not small)",
        "double free or corruption (!prev)",
        "double free or corruption (fasttop)",
        "invalid fastbin entry (free)",
        "break adjusted to free malloc space",
        "free(): invalid next size (normal)",
        "free(): too many chunks detected in tcache",
        "free(): corrupted unsorted chunks",
        "malloc(): memory corruption (fast)",
        "malloc(): smallbin double linked list corrupted",
        "malloc(): largebin double linked list corrupted (nextsize)",
        "malloc(): largebin double linked list corrupted (bk)",
        "malloc(): mismatching next->prev_size (unsorted)",
        "malloc(): invalid next->prev_inuse (unsorted)",
        "malloc(): unaligned fastbin chunk detected 3",
        "malloc(): corrupted top size",
        "realloc(): invalid old size",
        "mremap_chunk(): invalid pointer",
        "munmap_chunk(): invalid pointer",
        "malloc_consolidate(): invalid chunk size",
        "tcache_thread_shutdown(): unaligned tcache chunk detected",
        "int_mallinfo(): unaligned fastbin chunk detected",
        "_int_memalign(): unaligned chunk size",
        "*** Error in `./shop': free(): invalid size: 0x00000000019a1c20 ***",
        "*** glibc detected *** ./shop: free(): invalid size: 0x019a1c20 ***",
        "*** buffer overflow detected ***: terminated",
        "*** stack smashing detected ***: <unknown> terminated",
        "*** longjmp causes uninitialized stack frame ***: terminated",
    ] {
        assert_eq!(findings(&format!("{message}\n"))[0].crash.message, message);
    }
}

/// The secrets that are kept when each line of each fixture is changed in this way.
fn leaks_with(change: impl Fn(&str) -> String) -> Vec<String> {
    let leaks = fixture::all().iter().flat_map(|fixture| {
        let log = String::from_iter(fixture.log.lines().map(|line| change(line) + "\n"));
        let leaks = findings(&log).into_iter().filter_map(|mut found| {
            // A test's name is whatever stands where its runner prints one.
            found.crash.test = None;
            leak_in(&found)
        });
        leaks.map(|leak| format!("{}: {leak}", fixture.name))
    });
    leaks.collect()
}

#[test]
fn another_writers_lines_are_left_out_of_any_report() {
    for other in [
        "signing in as Tr0ub4dor",
        "        pw = 0x7ffc1020 \"Tr0ub4dor\"",
        "    connecting to Tr0ub4dor:5432",
        "GET https://ci:Tr0ub4dor@db.example.org:443",
        "Tr0ub4dor",
        "$1 = {pw = \"Tr0ub4dor\"}",
    ] {
        assert_no_faults(&leaks_with(|line| format!("{line}\n{other}")));
    }
}

#[test]
fn so_are_its_words_before_a_line() {
    assert_no_faults(&leaks_with(|line| format!("pw={SECRET} {line}")));
}

#[test]
fn and_those_behind_a_frames_place() {
    let is_placed = |line: &str| {
        let place = line.rsplit(' ').next().unwrap_or_default();
        line.contains(" 0x") && (place.contains(".c:") || place.contains(".cc:"))
    };
    for words in ["as Tr0ub4dor", "login(Tr0ub4dor)", "to Tr0ub4dor:5432"] {
        assert_no_faults(&leaks_with(|line| match is_placed(line) {
            true => format!("{line} {words}"),
            false => line.to_owned(),
        }));
    }
}
