//! `deploy/backtrace` on real crashes, through to the scanner.

use std::{
    fs,
    sync::{Mutex, PoisonError},
};

use crate::{
    describe, scan,
    workshop::{Run, Workshop},
};

const BUILD_FIRE: &str = "gcc -w -g -rdynamic -pthread fire.c kiln.c -o fire";
const SEGFAULT: &str = "segfault | kiln_read_probe | - | stack";
/// Writes a core without the kernel's help, for tests that only pretend to know its setting.
const DUMP_CORE: &str =
    "gdb -batch -ex run -ex 'gcore core.7' --args ./fire kiln_read_probe >/dev/null 2>&1";

/// Also checks that the machine is left as it was found.
fn run(setup: &str, commands: &str) -> Run {
    static CORE_PATTERN: Mutex<()> = Mutex::new(());
    let read_pattern = || fs::read_to_string("/proc/sys/kernel/core_pattern").expect("Linux");

    let workshop = Workshop::new();
    workshop.prepare(&format!("mkdir bin tmp\n{setup}"));
    let _turn = CORE_PATTERN.lock().unwrap_or_else(PoisonError::into_inner);
    let before = read_pattern();
    let run = workshop.run(&format!(
        "export PATH=$PWD/bin:$PATH TMPDIR=$PWD/tmp GITHUB_ACTIONS=true\n{commands}"
    ));
    println!("{}", run.log);
    assert_eq!(read_pattern(), before);
    workshop.prepare("rmdir tmp");
    run
}

/// Commands that make the script see this `core_pattern`, and no way to change it.
fn locked_pattern(pattern: &str) -> String {
    format!(
        r#"printf '#!/bin/sh\necho "%s"\n' '{pattern}' >bin/cat
           chmod +x bin/cat
           ln -s /bin/false bin/tee
           ln -s /bin/false bin/sudo
           {BUILD_FIRE}"#
    )
}

#[test]
#[ignore = "needs gcc, gdb and core dumps"]
fn a_stackless_abort_gains_its_stack_and_keeps_its_exit_code() {
    let run = run(BUILD_FIRE, r#""$BACKTRACE" ./fire kiln_close_vent"#);
    assert_eq!(run.code, Some(134));
    assert_eq!(
        describe(&scan(run.log)),
        ["double-free | kiln_close_vent | - | stack"]
    );
}

#[test]
#[ignore = "needs gcc, gdb and core dumps"]
fn the_crashing_thread_is_shown() {
    let run = run(BUILD_FIRE, r#""$BACKTRACE" ./fire kiln_read_probe threads"#);
    assert_eq!(describe(&scan(run.log)), [SEGFAULT]);
}

#[test]
#[ignore = "needs gcc, gdb and core dumps"]
fn children_in_other_folders_are_each_shown() {
    let children = "(cd bin; ../fire kiln_read_probe); ./fire kiln_ramp_rate; exit 3";
    let run = run(BUILD_FIRE, &format!(r#""$BACKTRACE" bash -c '{children}'"#));
    assert_eq!(run.code, Some(3));
    assert_eq!(
        describe(&scan(run.log)),
        [SEGFAULT, "arithmetic | kiln_ramp_rate | - | stack"]
    );
}

#[test]
#[ignore = "needs g++, gdb, googletest, glog and core dumps"]
fn death_tests_are_left_out_and_a_crash_keeps_its_test() {
    let build = "gcc -w -g -c kiln.c; g++ -w -g -DGOOGLETEST runners.cc kiln.o -lglog -lgtest -lgtest_main -o tests";
    let both_styles = r#"for style in fast threadsafe; do
        "$BACKTRACE" ./tests --gtest_filter='*Death*:*ClosesVent' --gtest_death_test_style=$style
    done"#;
    let run = run(build, both_styles);
    assert_eq!(run.log.matches("backtrace: core of").count(), 2);
    assert_eq!(
        describe(&scan(run.log)),
        ["double-free | kiln_close_vent | Kiln.ClosesVent | stack"]
    );
}

#[test]
#[ignore = "needs gcc, gdb and core dumps"]
fn a_command_that_succeeds_keeps_its_input_and_gains_no_output() {
    let run = run(
        BUILD_FIRE,
        r#"echo cone | "$BACKTRACE" bash -c '{ ./fire kiln_read_probe; } 2>/dev/null; cat'"#,
    );
    assert_eq!((run.code, run.log.as_str()), (Some(0), "cone\n"));
}

#[test]
#[ignore = "needs gdb and core dumps"]
fn a_cancelled_job_leaves_nothing_behind() {
    let run = run("", r#""$BACKTRACE" bash -c 'kill -TERM $PPID'; exit $?"#);
    assert_eq!(run.code, Some(143));
}

#[test]
#[ignore = "needs gcc and gdb"]
fn without_sudo_new_cores_are_found_where_they_fall() {
    let setup = locked_pattern("core") + "\ntouch -d yesterday core.old";
    let run = run(
        &setup,
        &format!(r#""$BACKTRACE" bash -c "{DUMP_CORE}; exit 1""#),
    );
    assert!(!run.log.contains("core.old"));
    assert_eq!(describe(&scan(run.log)), [SEGFAULT]);
}

#[test]
#[ignore = "needs gcc and gdb"]
fn without_sudo_systemd_is_asked_for_its_cores() {
    let setup = locked_pattern("|/usr/lib/systemd/systemd-coredump %P");
    let coredumpctl = r#"case $* in *COREDUMP_PID) echo 7 ;; *"dump 7") cp core.7 "$3" ;; esac"#;
    let setup = format!(
        "{setup}\n{DUMP_CORE}\necho '{coredumpctl}' >bin/coredumpctl\nchmod +x bin/coredumpctl"
    );
    let run = run(&setup, r#""$BACKTRACE" false"#);
    assert_eq!(describe(&scan(run.log)), [SEGFAULT]);
}

/// Checks that the log is one warning with this cause, which is no crash as written or as Actions shows it.
#[track_caller]
fn assert_warns(log: &str, cause: &str) {
    assert_eq!(log.lines().count(), 1, "{log}");
    assert!(log.starts_with("::warning::backtrace: "), "{log}");
    assert!(log.contains(cause) && log.contains("alibi-run"), "{log}");
    for prefix in ["", "::warning::", "##[warning]"] {
        let crashes = describe(&scan(log.replace("::warning::", prefix)));
        assert!(crashes.is_empty(), "{crashes:?} in {log}");
    }
}

#[test]
#[ignore = "needs gcc and gdb"]
fn cores_out_of_reach_are_explained_before_anything_crashes() {
    for (pattern, cause) in [
        ("|/usr/bin/collector", "cores go to '|/usr/bin/collector'"),
        ("|/host/apport -p%p -s%s", "apport, which is not installed"),
        ("|/host/systemd-coredump %P", "no coredumpctl"),
        ("/host/cores/core.%p", "folder is missing"),
    ] {
        // A PATH without this machine's coredumpctl.
        let tools = "ln -s $(command -v bash gdb mktemp rm) bin";
        let setup = format!("{}\n{tools}", locked_pattern(pattern));
        let run = run(&setup, r#"PATH=$PWD/bin "$BACKTRACE" true"#);
        assert_eq!(run.code, Some(0));
        assert_warns(&run.log, cause);
    }
}

#[test]
#[ignore = "needs gcc, gdb and core dumps"]
fn a_failure_without_a_core_is_explained_if_it_may_be_a_crash() {
    let idle_systemd =
        locked_pattern("|/host/systemd-coredump %P") + "\nln -s /bin/true bin/coredumpctl";
    let no_folder = locked_pattern("cores/core.%p");
    for (setup, limit, code, cause) in [
        (idle_systemd.as_str(), "hard", 8, "no core came from"),
        (&no_folder, "hard", 8, "folder is missing"),
        ("", "1", 8, "the limit on their size"),
        ("", "hard", 139, "that of a signal"),
    ] {
        let commands = format!(r#"ulimit -c {limit}; "$BACKTRACE" bash -c 'exit {code}'"#);
        let run = run(setup, &commands);
        assert_eq!(run.code, Some(code));
        assert_warns(&run.log, cause);
    }
}

#[test]
#[ignore = "needs gdb and core dumps"]
fn an_ordinary_failure_gains_no_output() {
    let run = run("", r#""$BACKTRACE" bash -c 'exit 8'"#);
    assert_eq!((run.code, run.log.as_str()), (Some(8), ""));
}

#[test]
#[ignore = "needs gcc"]
fn without_gdb_the_command_still_runs() {
    let setup = format!("{BUILD_FIRE}; ln -s $(command -v bash) bin");
    let run = run(
        &setup,
        r#"ulimit -c 0; PATH=$PWD/bin "$BACKTRACE" ./fire kiln_read_probe"#,
    );
    assert_eq!(run.code, Some(139));
    assert!(run.log.contains("gdb is not installed"));
    assert_eq!(describe(&scan(run.log)), ["segfault | - | - | message"]);
}

#[test]
#[ignore = "needs gcc, gdb and core dumps"]
fn the_action_runs_its_input_as_a_step_would() {
    let step = r#"export GITHUB_ACTION_PATH=${BACKTRACE%/*}
        export BACKTRACE_RUN=$'echo "it\'s \\"hot\\""\n./fire kiln_read_probe | cat\necho went on'
        eval "$(sed -n 's/^      run: \(bash .*\)/\1/p' "$GITHUB_ACTION_PATH/action.yml")""#;
    let run = run(BUILD_FIRE, step);
    assert_eq!(run.code, Some(139));
    assert!(run.log.starts_with("it's \"hot\"\n") && !run.log.contains("went on\n"));
    assert_eq!(describe(&scan(run.log)), [SEGFAULT]);
}
