//! Each fatal signal gets the stack of the thread that it is about.

use crate::job::{C, GOOGLETEST, Job, PYTHON, RUST};

const SENSOR: &str = "segfault in oven_peek_sensor";

#[test]
fn a_stack_has_files_lines_and_inlined_frames() {
    let log = Job::new(C).run("alibi-run -- ./oven null");
    log.assert(139, &[SENSOR])
        .has("(oven) died of SIGSEGV at address 0x0\n");

    let source = include_str!("../programs/oven.c");
    let line_of = |text| {
        source
            .lines()
            .position(|it| it.contains(text))
            .map(|it| it as u32 + 1)
    };
    let frames = &log.findings().crashes[0].crash.frames;
    let places = frames[..2]
        .iter()
        .map(|it| (it.function.as_deref(), it.line));
    assert_eq!(
        Vec::from_iter(places),
        [
            (Some("oven_peek_sensor"), line_of("int oven_peek_sensor")),
            (Some("oven_read_heat"), line_of("int oven_read_heat"))
        ]
    );
    assert!(
        frames[0]
            .file
            .as_ref()
            .unwrap()
            .ends_with("programs/oven.c")
    );
}

#[test]
fn each_way_to_die_has_its_culprit() {
    let job = Job::new(C);
    for (way, status, crash) in [
        ("twice", 134, "double-free in oven_empty_tray"),
        ("assert", 134, "assertion in oven_weigh_dough"),
        ("jump", 139, "segfault in oven_call_thermostat"),
        ("thread", 139, SENSOR),
        ("deep", 139, "stack-overflow in oven_stack_racks"),
        ("deep-thread", 139, "stack-overflow in oven_stack_racks"),
        ("exec-in-thread", 139, SENSOR),
        ("vanish", 139, SENSOR),
    ] {
        let log = job.run(&format!("alibi-run -- ./oven {way}"));
        log.assert(status, &[crash]);
        assert_eq!(
            log.text.contains("a stack overflow"),
            way.contains("deep"),
            "{way}"
        );
    }
}

#[test]
fn a_program_with_a_handler_shows_the_fault_and_not_the_handler() {
    let job = Job::new(C);
    for (way, status, end) in [
        ("raises", 139, "at address 0x0\n"),
        ("kills", 139, "at address 0x0\n"),
        ("exits", 11, "(its handler exited with 11)"),
        ("aborts", 134, "(its handler raised SIGABRT)"),
    ] {
        let log = job.run(&format!("alibi-run -- ./oven handler-{way}"));
        log.assert(status, &[SENSOR])
            .has(end)
            .lacks("signal handler called");
    }
}

#[test]
fn a_static_program_without_debug_information_has_names() {
    let job = Job::new("cc -O2 -static -pthread $SOURCES/oven.c -o oven");
    (job.run("alibi-run -- ./oven twice")).assert(134, &["double-free in oven_empty_tray"]);
    (job.run("alibi-run -- ./oven handler-aborts")).assert(134, &["segfault in oven_read_heat"]);
}

#[test]
fn debug_information_is_found_in_a_file_of_its_own() {
    let job = Job::new(&format!(
        "{C}; mkdir 'my build'; cd 'my build'; objcopy --only-keep-debug --compress-debug-sections ../oven oven.debug
        objcopy --strip-all --add-gnu-debuglink=oven.debug ../oven oven"
    ));
    (job.run("alibi-run -- 'my build/oven' null"))
        .assert(139, &[SENSOR])
        .has("oven.c:");
}

#[test]
fn a_stack_stands_between_what_came_before_the_death_and_after() {
    let log = Job::new(C)
        .run("alibi-run -- sh -c 'echo before; sh -c \"./oven null; exit\"; echo after; exit 3'");
    log.assert(3, &[SENSOR]);
    assert!(
        log.text.starts_with("before\n\nalibi-run: process"),
        "{}",
        log.text
    );
    assert!(log.text.ends_with("\nafter\n"), "{}", log.text);
}

#[test]
fn processes_that_die_together_each_get_a_whole_stack() {
    let log =
        Job::new(C).run("alibi-run -- sh -c './oven null & ./oven jump & ./oven thread & wait'");
    let reports = log.text.split("died of SIGSEGV").skip(1);
    assert_eq!(
        reports
            .filter(|it| it.contains("#0 ") && it.contains("#2 "))
            .count(),
        3,
        "{}",
        log.text
    );
}

#[test]
fn a_parent_that_dies_as_its_child_did_gets_no_stack() {
    let log = Job::new(C).run("alibi-run -- timeout 60 ./oven null");
    log.assert(139, &[SENSOR]).lacks("(timeout)");
}

#[test]
fn a_signal_from_outside_names_its_sender() {
    let log =
        Job::new("").run("alibi-run -- sh -c 'sleep 60 & sleep 0.2; echo $$; kill -ABRT $!; wait'");
    log.has(&format!(
        "died of SIGABRT from process {}\n",
        log.text.lines().next().unwrap()
    ));
}

#[test]
fn the_death_of_a_passing_tests_child_is_on_purpose() {
    let job = Job::new(C);
    (job.run("alibi-run -- sh -c './oven expect-death; exit 1'"))
        .assert(1, &[&format!("{SENSOR}, on purpose")]);
    (job.run("alibi-run -- sh -c './oven null & sleep 2'")).assert(0, &[SENSOR]);
}

#[test]
fn rust_is_demangled() {
    let job = Job::new(RUST);
    (job.run("alibi-run -- ./oven")).assert(139, &["segfault in oven::read_heat"]);
    (job.run("alibi-run -- ./oven deep")).assert(134, &["stack-overflow in oven::stack_racks"]);
}

#[test]
#[ignore = "needs pytest and Python's headers"]
fn a_python_extension_is_named_with_the_case_that_no_output_shows() {
    let job = Job::new(PYTHON);
    let log = job.run("alibi-run -- pytest -q -p no:faulthandler");
    log.assert(
        139,
        &["segfault in oven_read_heat during test_oven.py::test_heats[top rack]"],
    );
}

#[test]
#[ignore = "needs ctest and googletest"]
fn beneath_ctest_a_stack_joins_its_test_and_its_message() {
    let tests = "add_test(trays ./oven twice)\nadd_test(heat ./oven null)\nadd_test(child ./oven expect-death)\nadd_test(cases ./oven_test)";
    let job = Job::new(&format!(
        "{C}; {GOOGLETEST}; echo '{tests}' >CTestTestfile.cmake"
    ));
    for options in ["--output-on-failure", "-V"] {
        job.run(&format!("OVEN=always alibi-run -- ctest {options}"))
            .assert(
                8,
                &[
                    "double-free in oven_empty_tray during trays",
                    &format!("{SENSOR} during heat"),
                    "segfault in oven::ReadHeat during OvenTest.Heats",
                ],
            );
    }
    let log =
        job.run("OVEN=once alibi-run -- ctest -R cases --repeat until-pass:2 --output-on-failure");
    log.assert(
        0,
        &["segfault in oven::ReadHeat during OvenTest.Heats, passed on retry"],
    );
}

#[test]
#[ignore = "needs pytest and Python's headers"]
fn a_passing_cases_child_died_on_purpose_though_another_case_fails() {
    let log = Job::new(PYTHON).run("OVEN=1 alibi-run -- pytest -q -k 'child or burns'");
    let crashes = log
        .has("died of SIGABRT, in test_oven.py::test_child_dies")
        .findings()
        .crashes;
    assert_eq!(
        Vec::from_iter(crashes.iter().map(|it| it.is_on_purpose())),
        [true]
    );
}
