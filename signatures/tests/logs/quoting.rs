//! A crash holds the parts of its report that were understood, and no other text of the log.

use alibi_signatures::{Crash, Finding, Findings, Frame, Kind, Rules, agree};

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
fn each_diagnosis_is_kept_whole() {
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
        "*** stack smashing detected ***: ./cart_test terminated",
        "*** longjmp causes uninitialized stack frame ***: ./cart_test terminated",
        "Fatal glibc error: failed to register TLS destructor: out of memory",
        "ERROR: AddressSanitizer: strncpy-param-overlap: memory ranges [0x10,0x18) and [0x12, 0x1a) overlap",
        "ERROR: AddressSanitizer: odr-violation (0x55d0c0a1b2c0):",
        "ERROR: AddressSanitizer: initialization-order-fiasco on address 0x55d0c0a1b2c0",
        "*** longjmp causes uninitialized stack frame ***: terminated",
    ] {
        assert_eq!(findings(&format!("{message}\n"))[0].crash.message, message);
    }
}

#[test]
fn no_cut_makes_two_diagnoses_agree() {
    let crash = |words: &str| {
        let log = format!("[ RUN      ] CartTest.Empties\n{words}\n");
        findings(&log)[0].fingerprint(&Rules::default())
    };
    for (words, agrees_with_itself) in [
        ("*** stack smashing detected ***: ./NAME terminated", true),
        ("free(): invalid NAME", false),
        (
            "terminate called after throwing an instance of 'E'\n  what():  Command './migrate NAME' failed",
            false,
        ),
    ] {
        let [cart, bill] = ["cart", "bill"].map(|it| crash(&words.replace("NAME", it)));
        assert!(!agree(&cart, &bill).holds(), "{words}");
        assert_eq!(agree(&cart, &cart).holds(), agrees_with_itself, "{words}");
    }
}

/// `bt full` of a program whose every string is this one.
fn debugged_with(string: &str) -> String {
    format!(
        r#"Program received signal SIGSEGV, Segmentation fault.
Greet (who=0x7ffe10 "{string}", n=4711) at greet.cc:5
#0  Greet (who=0x7ffe10 "{string}", n=4711) at greet.cc:5
        s = "{string}"
        user = {{quote = 34 '"', name = 0x7ffe10 "{string}"}}
#1  0x00005555555553a9 in Open (dsn=0x7ffe10 "{string}",
    pw=0x7ffe10 "{string}") at open.cc:10
#2  0x000055555555549e in main () at main.cc:11
$1 = "{string}"
s = "the {string}"
0x7ffe10:{TAB}"{string}"
"#,
        TAB = '\t'
    )
}

#[test]
fn a_debuggers_string_is_no_part_of_a_report() {
    let harmless = findings(&debugged_with("x"));
    for string in [
        "report created by T4711",
        "what():  Tr0ub4dor",
        "Exception raised from Tr0ub4dor at db:5432",
        "#3 0x00005555 in Tr0ub4dor () at x.c:3",
        "bad LLVM ERROR: Tr0ub4dor",
        "a Check failed: Tr0ub4dor",
        r"a\nb\nterminate called after throwing an instance of 'Tr0ub4dor'\n  what():  c\nd\n",
    ] {
        assert_eq!(findings(&debugged_with(string)), harmless, "{string}");
    }
}

#[test]
fn what_was_stored_of_such_a_string_is_cleaned() {
    let fresh = findings(&debugged_with("x")).remove(0);
    let frame = Frame {
        function: Some(SECRET.into()),
        file: Some(SECRET.into()),
        ..Frame::default()
    };
    let dump = Frame {
        module: Some("0x6434627530725478".into()),
        ..Frame::default()
    };
    let misreadings: [&dyn Fn(&mut Crash); 6] = [
        &|it| it.reason = Some(SECRET.into()),
        &|it| it.place = Some(frame.clone()),
        &|it| it.frames.push(frame.clone()),
        &|it| it.frames.push(dump.clone()),
        &|it| it.frames.clear(),
        &|it| (it.kind, it.message) = (Kind::Abort, format!("LLVM ERROR: {SECRET}")),
    ];
    for misread in misreadings {
        let mut stored = fresh.clone();
        stored.crash.excerpt = debugged_with("LLVM ERROR: Tr0ub4dor");
        misread(&mut stored.crash);
        stored.clean(&Rules::default());
        assert_eq!(stored, fresh);
    }
}

#[test]
fn a_comparisons_values_are_left_out_whatever_they_hold() {
    let rules = Rules::default();
    let starts = [
        "F0102 10:00:00.1 71 db.cc:9] Check",
        "Check",
        "db.cc:9: Invariant",
    ];
    for start in starts {
        for condition in [
            "pw == want",
            r#"pw+" (a) b" != Text("x)")"#,
            "(a) <= (1) + (2)",
        ] {
            for values in [
                "(Tr0ub4dor\n vs. x)",
                "(Tr0ub4dor)k vs. x)",
                "(Tr0ub4dor(k vs. x)",
                "(Tr0ub4dor (a) b vs. x))",
            ] {
                let log = format!("{start} failed: {condition} {values}\nAborted (core dumped)\n");
                let fresh = findings(&log).remove(0);
                assert_eq!(fresh.crash.subject.as_deref(), Some(condition), "{log}");
                assert_eq!(leak_in(&fresh), None);

                let mut stored = fresh.clone();
                let start = log.find(&fresh.crash.message[..5]).unwrap();
                let line = log[start..].lines().next().unwrap();
                stored.crash.subject = Some(line.split_once("failed: ").unwrap().1.into());
                (stored.crash.message, stored.crash.excerpt) = (line.into(), log.clone());
                stored.clean(&rules);
                assert_eq!(leak_in(&stored), None);
                assert_eq!(
                    stored.fingerprint(&rules),
                    fresh.fingerprint(&rules),
                    "{log}"
                );
            }
        }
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
