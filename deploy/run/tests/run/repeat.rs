//! `--repeat` and `--like`.

use crate::job::{C, Job};

#[test]
fn it_ends_at_a_crash_or_after_enough_runs_of_one_sort() {
    let job = Job::new(&format!("{C}; printf . >letter"));
    for (words, status, runs) in [
        ("2 -- ./oven sometimes", 0, 2),
        ("5 -- ./oven sometimes", 1, 3),
        ("5 -- sh -c './oven sometimes; true'", 1, 3),
        (
            "2 -- sh -c 'printf . >>runs; echo No tests were found'",
            125,
            2,
        ),
        ("5 -- timeout 60 bash -c './oven sometimes | cat'", 1, 3),
        ("2 -- sh -c 'cat >>runs' <letter", 0, 2),
        ("4 -- sh -c 'printf . >>runs; exit 2'", 125, 4),
        (
            "2 -- sh -c 'printf . >>runs; ./oven expect-death; echo Segmentation fault'",
            0,
            2,
        ),
    ] {
        let log = job.run(&format!("rm -f runs; alibi-run --repeat {words}"));
        let made = std::fs::read(job.path("runs")).unwrap().len();
        assert_eq!((log.status, made), (status, runs), "{words}\n{}", log.text);
    }
}

#[test]
fn with_a_log_only_that_crash_counts() {
    let job = Job::new(C);
    for (log, status) in [
        ("alibi-run -- ./oven null", 1),
        ("alibi-run -- ./oven jump", 0),
        (
            "alibi-run -- ./oven null 2>&1 | sed 's/$/\\r/' | iconv -t UTF-16",
            1,
        ),
        ("echo Segmentation fault", 1),
        ("./oven twice", 0),
    ] {
        let ran = job.run(&format!("rm -f runs; ({log}) >seen.log 2>&1; alibi-run --repeat 3 --like seen.log -- ./oven sometimes"));
        assert_eq!(ran.status, status, "{log}\n{}", ran.text);
    }
}

#[test]
fn git_bisect_finds_the_commit_that_made_a_test_flaky() {
    let job = Job::new(
        "git init -q project; cd project; git config user.name Test; git config user.email test@example.org
        commit() { echo $1 >step; git add .; git commit -q --no-gpg-sign -m \"$1\"; }
        sed 's/count % 3 ?/1 ?/' $SOURCES/oven.c >oven.c
        for n in 1 2 3; do commit \"Harmless $n\"; done
        cp $SOURCES/oven.c .; commit 'Plant the flaky crash'
        commit 'Harmless 4'
        sed -i 's/^int main.*/& return 1;/' oven.c; commit 'Break the test otherwise'
        cp $SOURCES/oven.c .; for n in 5 6 7 8 9; do commit \"Harmless $n\"; done
        cc -g -pthread oven.c -o ../oven; alibi-run -- ../oven null 2>../seen.log || true",
    );
    let log = job.run(
        "cd project; git bisect start HEAD HEAD~10
        git bisect run sh -c 'cc -g -pthread oven.c -o ../oven || exit 125
            cd ..; alibi-run --repeat 3 --like seen.log -- ./oven sometimes'
        git log -1 --format='first bad: %s' refs/bisect/bad",
    );
    log.has("is the first bad commit")
        .has("first bad: Plant the flaky crash")
        .has("cannot tell");
}
