//! All else is as it would be without `alibi-run`.

use crate::job::{C, GOOGLETEST, Job};

/// The second reads the output on its way.
const MODES: [&str; 2] = ["alibi-run --", "alibi-run --again 1 --"];
/// For scripts: `await COMMAND`, and whether the process in the file `child` has ended.
const WAITING: &str = "await() { until \"$@\"; do sleep 0.02; done; }
    state() { cut -d' ' -f3 /proc/$(cat child)/stat 2>/dev/null; }
    is_gone() { [[ $(state) != [RSDtT] ]]; }";

#[test]
fn input_output_order_and_status_pass_through() {
    let job = Job::new("head -c 3000000 /dev/urandom >bytes; seq 2000 >numbers");
    for run in MODES {
        (job.run(&format!("{run} sh -c 'cat; printf end >&2; exit 7' <bytes 2>errors | cmp - bytes; echo ${{PIPESTATUS[@]}} $(cat errors)"))).is(0, "7 0 end\n");
        (job.run(&format!("{run} sh -c 'for n in $(seq 1 2 2000); do echo $n; echo $((n + 1)) >&2; done' 2>&1 | cmp - numbers"))).is(0, "");
        (job.run(&format!("{run} sh -c 'kill -TERM $$'"))).is(143, "");
        (job.run(&format!("{run} yes | head -n 1; echo ${{PIPESTATUS[0]}}"))).is(0, "y\n141\n");
    }
}

#[test]
fn the_command_inherits_the_same_signals_files_and_variables() {
    let job = Job::new("");
    // The last digits of a mask are the ordinary signals. The C library keeps the next for itself.
    let look = "sh -c 'grep ^Sig[BI] /proc/self/status | cut -c 18-; ls /proc/self/fd; env | grep -v ^_= | sort | cksum'";
    for before in ["", "trap '' PIPE HUP;"] {
        let without = job.run(&format!("{before} {look}; true"));
        for run in MODES {
            job.run(&format!("{before} {run} {look}; true"))
                .is(0, &without.text);
        }
    }
}

#[test]
fn signals_reach_the_command() {
    let job = Job::new("");
    for (run, signal) in MODES.into_iter().zip(["TERM", "USR1"]) {
        let log = job.run(&format!(
            "{WAITING}; rm -f ready; {run} sh -c 'trap \"echo got it; exit 5\" {signal}; touch ready; while :; do sleep 0.02; done' &
            await test -e ready; kill -{signal} $!; wait $!"
        ));
        log.is(5, "got it\n");
    }
}

#[test]
fn a_signal_to_the_whole_group_arrives_once() {
    let log = Job::new(C).run(&format!(
        "{WAITING}; setsid alibi-run -- ./oven count-signals &
        await test -e ready; kill -USR1 -- -$!; wait $!"
    ));
    log.is(1, "");
}

#[test]
fn a_process_can_be_stopped_and_continued() {
    let log = Job::new("").run(&format!(
        "{WAITING}; alibi-run -- sh -c 'echo $$ >child; kill -STOP $$; echo goes on' &
        is_stopped() {{ [[ -s child && $(state) == [tT] ]]; }}
        await is_stopped; sleep 0.3; echo is stopped; kill -CONT $(cat child); wait $!"
    ));
    log.is(0, "is stopped\ngoes on\n");
}

#[test]
fn nothing_outlives_a_job_that_is_stopped_or_killed() {
    for (signal, status) in [("TERM", 143), ("KILL", 137)] {
        let log = Job::new("").run(&format!(
            "{WAITING}; alibi-run -- sh -c '(trap \"\" TERM; exec sleep 600) & echo $! >child; wait' &
            await test -s child; kill -{signal} $!; wait $! 2>/dev/null; status=$?; await is_gone; exit $status"
        ));
        assert_eq!(log.status, status, "{}", log.text);
    }
}

#[test]
fn a_server_that_the_command_starts_lives_on_untraced() {
    for run in MODES {
        let log = Job::new("").run(&format!(
            "{run} sh -c 'sleep 600 & echo $! >child' >output 2>&1; sleep 0.2
            grep -E '^(State|TracerPid)' /proc/$(cat child)/status; kill $(cat child)"
        ));
        log.is(0, "State:\tS (sleeping)\nTracerPid:\t0\n");
    }
}

#[test]
fn signals_that_a_program_handles_are_not_mentioned() {
    let job = Job::new(C);
    job.run("alibi-run -- ./oven survive").is(3, "");
    job.run("alibi-run -- ./oven real-time").is(0, "");
}

#[test]
fn a_program_that_traces_is_left_alone() {
    Job::new(&format!("{C} -DTRACES"))
        .run("alibi-run -- sh -c './oven trace; exit'")
        .is(0, "");
}

#[test]
fn in_a_sandbox_it_says_so_once_and_runs_the_command() {
    let job = Job::new(C);
    let notice = "alibi-run: no stacks here, as ptrace was refused (Operation not permitted); running the command as it is\n";
    (job.run("./oven sandbox bin/alibi-run -- sh -c 'echo baked; exit 4'"))
        .is(4, &format!("{notice}baked\n"));
    let log = job.run("./oven sandbox bin/alibi-run --again 2 -- ./oven null");
    log.assert(139, &["segfault, 2 of 2"]);
    assert_eq!(log.text.matches(notice).count(), 1);
}

#[test]
fn a_full_disk_does_not_change_the_status() {
    let job = Job::new(C);
    for run in MODES {
        job.run(&format!("{run} sh -c './oven null; exit 0' 2>/dev/full"))
            .is(0, "");
    }
}

#[test]
#[ignore = "needs the sanitizers' libraries"]
fn leak_sanitizer_works_however_it_is_linked() {
    for (options, before) in [
        ("-fsanitize=address", ""),
        ("-fsanitize=leak", ""),
        ("-fsanitize=address -static-libasan -s", ""),
        ("", "env LD_PRELOAD=$(cc -print-file-name=libasan.so)"),
    ] {
        let log =
            Job::new(&format!("{C} {options}")).run(&format!("alibi-run -- {before} ./oven leak"));
        log.has("728 byte(s) leaked").lacks("alibi-run");
    }
}

#[test]
#[ignore = "needs googletest"]
fn a_death_test_passes_in_silence() {
    let job = Job::new(GOOGLETEST);
    for style in ["fast", "threadsafe"] {
        let log = job.run(&format!(
            "alibi-run -- ./oven_test --gtest_death_test_style={style}"
        ));
        log.assert(0, &[])
            .has("[       OK ] OvenDeathTest.RefusesMetal")
            .lacks("alibi-run");
    }
}

#[test]
#[ignore = "needs doctest"]
fn doctest_does_not_take_it_for_a_debugger() {
    let job = Job::new("g++ -g $SOURCES/oven_doctest.cc -o oven");
    job.run("alibi-run -- ./oven")
        .is(1, &job.run("./oven").text);
    let log = job.run("TRAP=1 alibi-run -- sh -c './oven --no-breaks; exit'");
    log.has("died of SIGTRAP").has("oven_doctest.cc");
}

#[test]
#[ignore = "needs a JDK"]
fn the_jvm_handles_its_own_faults() {
    Job::new("")
        .run("alibi-run -- java $SOURCES/Oven.java")
        .is(3, "4\n");
}

#[test]
#[ignore = "needs root or sudo"]
fn a_program_such_as_sudo_still_gains_its_rights() {
    let job = Job::new(&format!(
        "{C}; cp --remove-destination $(readlink bin/alibi-run) bin/; chmod 755 .
        $([[ $EUID == 0 ]] || echo sudo -n) install --owner root --mode 4755 oven oven-root"
    ));
    let log = job.run(
        "[[ $EUID == 0 ]] && as_nobody='setpriv --reuid 65534 --regid 65534 --clear-groups'
        $as_nobody alibi-run -- sh -c './oven-root whoami \"two words\"; ./oven null; exit 0'",
    );
    log.has("0 two words\n")
        .assert(0, &["segfault in oven_peek_sensor"]);
}
