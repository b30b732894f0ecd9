//! Each stated limit holds, and is reported only when it cuts something off.

use alibi_signatures::{Limit, Report};

use crate::{describe, fixture, scan};

const SEGFAULT: &str = "==7==ERROR: AddressSanitizer: SEGV on unknown address 0x000000000010\n";

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

/// Names in letters, since a fingerprint may ignore numbers.
fn name(index: usize) -> String {
    index
        .to_string()
        .bytes()
        .map(|digit| char::from(digit - b'0' + b'a'))
        .collect()
}

fn frame(index: usize) -> String {
    format!(
        "    #{index} 0x55d0c1a0c2f7 in step_{} /build/kiln/kiln.c:{index}",
        name(index)
    )
}

/// `report` scans a log with that many items, and `kept` counts those that remain.
#[track_caller]
fn assert_limit(
    limit: Limit,
    most: usize,
    report: fn(usize) -> Report,
    kept: fn(&Report) -> usize,
) {
    let full = report(most);
    assert_eq!((kept(&full), full.limits_hit), (most, vec![]));
    let over = report(most + 1);
    assert_eq!((kept(&over), over.limits_hit), (most, vec![limit]));
    assert!(limit.to_string().contains(&most.to_string()));
}

#[test]
fn frames() {
    assert_limit(
        Limit::Frames,
        128,
        |count| scan(SEGFAULT.to_owned() + &lines(count, frame)),
        |report| report.crashes[0].frames.len(),
    );
}

#[test]
fn crashes() {
    assert_limit(
        Limit::Crashes,
        400,
        |count| {
            scan(lines(count, |index| {
                let report = SEGFAULT.replace("==7==", &format!("=={}==", 1000 + index));
                report + &frame(index).replace(&format!("#{index}"), "#0")
            }))
        },
        |report| report.crashes.len(),
    );
}

#[test]
fn failed_tests() {
    assert_limit(
        Limit::FailedTests,
        100,
        |count| {
            scan(lines(count, |index| {
                format!("[ RUN      ] Kiln.Case{index}\n[  FAILED  ] Kiln.Case{index} (0 ms)")
            }))
        },
        |report| report.failed_tests.len(),
    );
}

/// One test of `ctest -j -V` starts a case, and crashes after its neighbour has run so many.
fn beside_a_busy_neighbour(cases: usize) -> Report {
    let neighbour = lines(cases, |index| {
        format!("2: [ RUN      ] Glaze.Case{index}\n2: [       OK ] Glaze.Case{index} (0 ms)")
    });
    scan(format!(
        "1: [ RUN      ] Kiln.Fires\n{neighbour}1: free(): invalid pointer\n"
    ))
}

#[test]
fn test_lines() {
    let within = beside_a_busy_neighbour(20_000);
    assert_eq!(within.crashes[0].test.as_deref(), Some("Kiln.Fires"));
    assert_eq!(within.limits_hit, []);
    let over = beside_a_busy_neighbour(120_000);
    assert_eq!(over.crashes[0].test, None);
    assert_eq!(over.limits_hit, [Limit::TestLines]);
}

#[test]
fn a_lone_writer_may_run_any_number_of_tests() {
    for (pass, start) in [
        (
            "[ RUN      ] Glaze.Dries\n[       OK ] Glaze.Dries (0 ms)\n",
            "[ RUN      ] Kiln.Fires\n",
        ),
        (
            "PASS: Kiln :: glazes/dries-in-the-sun.test (1 of 200001)\n",
            "FAIL: Kiln :: Kiln.Fires (200001 of 200001)\n",
        ),
    ] {
        let report = scan(pass.repeat(200_000) + start + "free(): invalid pointer\n");
        assert_eq!(report.crashes[0].test.as_deref(), Some("Kiln.Fires"));
        assert_eq!(report.limits_hit, []);
    }
}

/// All ranks announce a crash before the first prints its stack.
fn among_ranks(ranks: usize) -> Report {
    let banners = lines(ranks, |rank| {
        format!("[1,{rank}]<stderr>:{}", SEGFAULT.trim())
    });
    let asides = lines(ranks, |rank| format!("[1,{rank}]<stderr>:Reading symbols"));
    scan(banners + &asides + &lines(3, |index| format!("[1,0]<stderr>:{}", frame(index))))
}

#[test]
fn writers() {
    let has_stack = |report: &Report| report.crashes.iter().any(|it| it.frames.len() == 3);
    let (within, over) = (among_ranks(1024), among_ranks(1025));
    assert!(has_stack(&within));
    assert_eq!(within.limits_hit, []);
    assert!(!has_stack(&over));
    assert_eq!(over.limits_hit, [Limit::Writers]);
}

#[test]
fn many_deaths_of_one_kind_hide_no_later_one() {
    let verdict = |name: String, signal| format!("     {signal} [   0.020s] kiln tests::{name}");
    let deaths = lines(1100, |index| verdict(name(index), "SIGABRT"));
    let report = scan(deaths + &verdict("fires".to_owned(), "SIGSEGV"));
    let last = report.crashes.last().expect("the deaths are crashes");
    assert_eq!(last.test.as_deref(), Some("tests::fires"));
}

#[test]
fn repeats_of_one_crash_use_up_no_limit() {
    let report = scan(fixture::log("asan-gcc-segfault").repeat(150));
    assert_eq!((report.crashes.len(), report.limits_hit), (1, vec![]));
}

#[test]
fn a_crash_at_the_end_of_an_endless_line_is_found() {
    let report = scan(".".repeat(1 << 20) + SEGFAULT + &lines(3, frame));
    assert_eq!(describe(&report), ["segfault | step_a | - | stack"]);
}

#[test]
fn line_length() {
    let padded = |index| frame(index) + &" x".repeat(index * 100_000);
    let report = scan(SEGFAULT.to_owned() + &lines(2, padded));
    assert_eq!(describe(&report), ["segfault | step_a | - | stack"]);
    assert_eq!(report.limits_hit, [Limit::LineLength]);
}

#[test]
fn a_stored_crash_is_small_whatever_the_log() {
    let long = "x".repeat(2000);
    let frames = lines(300, |index| {
        format!("    #{index} 0x55d0c1a0c2f7 in f{index}{long} /{long}.c:1")
    });
    let report = scan(format!("[ RUN      ] Kiln.{long}\n{SEGFAULT}{frames}"));
    let crash = &report.crashes[0];
    let texts = crash
        .frames
        .iter()
        .flat_map(|frame| [&frame.function, &frame.file]);
    assert_eq!(crash.frames.len(), 128);
    assert!(
        texts
            .chain([&crash.test])
            .flatten()
            .all(|text| text.len() <= 300)
    );
    assert!(crash.excerpt.len() <= 6000);
}

#[test]
fn no_fixture_hits_a_limit() {
    for fixture in fixture::all() {
        assert_eq!(scan(&fixture.log).limits_hit, [], "{}", fixture.name);
    }
}
