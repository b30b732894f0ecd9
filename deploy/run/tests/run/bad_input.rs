//! Commands, logs and programs that are not as they should be.

use std::fs;

use crate::job::{C, Job};

#[test]
fn a_command_that_cannot_run_is_named() {
    let job = Job::new("touch recipe");
    for mode in ["", "--again 1 --finish", "--repeat 3"] {
        (job.run(&format!("alibi-run {mode} -- no-such-oven")))
            .is(127, "alibi-run: no-such-oven: command not found\n");
    }
    let log = job.run("alibi-run -- ./recipe");
    log.assert(126, &[]).has("./recipe: Permission denied");
}

#[test]
fn a_mistake_in_the_flags_runs_nothing() {
    let job = Job::new("echo all is well >clean.log");
    for (flags, status, complaint) in [
        ("--again many", 2, "invalid value 'many'"),
        ("--repeat 0", 2, "invalid value '0'"),
        ("--repeat 2 --finish", 2, "cannot be used with"),
        ("--like clean.log", 2, "--repeat <N>"),
        (
            "--repeat 2 --like lost.log",
            255,
            "cannot read lost.log: No such file",
        ),
        (
            "--repeat 2 --like clean.log",
            255,
            "clean.log shows no crash",
        ),
    ] {
        (job.run(&format!("alibi-run {flags} -- touch ran")))
            .assert(status, &[])
            .has(complaint);
    }
    assert!(!job.path("ran").exists());
}

#[test]
fn a_stripped_program_gives_offsets_and_no_wrong_names() {
    let log = Job::new(&format!("{C} -s")).run("alibi-run -- ./oven null");
    let frames = &log.assert(139, &["segfault"]).findings().crashes[0]
        .crash
        .frames;
    for frame in &frames[..2] {
        assert!(frame.module.as_ref().unwrap().ends_with("/oven") && frame.offset.is_some());
        assert_eq!(frame.function, None);
    }
}

#[test]
fn a_damaged_program_gives_the_frames_that_can_be_had() {
    let job = Job::new(&format!(
        "{C}; yes | head -c 50000 >junk
        for part in info line abbrev; do objcopy --update-section .debug_$part=junk oven bad-$part; done
        cp oven huge; truncate -s 40G huge; cp oven no-sections"
    ));
    for program in ["bad-info", "bad-line", "bad-abbrev", "huge"] {
        let log = job.run(&format!("alibi-run -- ./{program} twice"));
        log.assert(134, &["double-free in oven_empty_tray"]);
    }

    // The offset of the table of sections, which the kernel does not need.
    let mut bytes = fs::read(job.path("no-sections")).unwrap();
    bytes[40..48].fill(0x7f);
    fs::write(job.path("bytes"), bytes).unwrap();
    let log = job.run("cat bytes >no-sections; alibi-run -- ./no-sections null");
    log.assert(139, &["segfault"]).has("/no-sections+0x");
}

#[test]
fn a_name_cannot_start_a_line_of_its_own() {
    let job = Job::new(&format!("{C} -s; mv oven $'oven\\n::stop-commands::x'"));
    job.run("alibi-run -- ./oven* null")
        .has("::stop-commands")
        .lacks("\n::stop-commands");
}
