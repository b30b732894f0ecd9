//! What `alibi-run` costs: `cargo bench -p alibi-run`. It needs a C compiler.

use std::{
    fs,
    path::Path,
    process::{Command, Stdio},
    time::Instant,
};

use anyhow::{Result, ensure};

const ROUNDS: usize = 15;
/// A test that computes for as many steps as its argument says, and prints a line.
const TEST: &str = r#"
#include <stdio.h>
#include <stdlib.h>
int main(int count, char **words) {
    unsigned long state = 1;
    for (long step = atol(words[1]); step > 0; step--) state = (state ^ state >> 7) * 6364136223846793005 + 1;
    return printf("ok %lu\n", state) < 0;
}"#;
const SUITES: [(&str, &str); 4] = [
    (
        "20 tests that compute",
        "for n in $(seq 20); do ./test 50000000; done",
    ),
    (
        "the same, 2 at a time",
        "seq 20 | xargs -P 2 -I {} ./test 50000000",
    ),
    (
        "3,000 that only start",
        "for n in $(seq 3000); do ./test 0; done",
    ),
    (
        "the same, 2 at a time",
        "seq 3000 | xargs -P 2 -I {} ./test 0",
    ),
];
const WRAPPERS: [&[&str]; 3] = [
    &[],
    &[env!("CARGO_BIN_EXE_alibi-run"), "--"],
    &[
        env!("CARGO_BIN_EXE_alibi-run"),
        "--again",
        "3",
        "--finish",
        "--",
    ],
];

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("test.c"), TEST)?;
    seconds(folder.path(), &[], "cc -O2 test.c -o test")?;
    println!("The median of {ROUNDS} rounds, each of which runs all three in turn.\n");
    println!(
        "{:24}{:>10}{:>12}{:>20}",
        "Suite", "Alone", "alibi-run", "--again --finish"
    );
    for (name, script) in SUITES {
        let round = |_| {
            WRAPPERS
                .iter()
                .map(|it| seconds(folder.path(), it, script))
                .collect()
        };
        let rounds: Vec<Vec<f64>> = (0..ROUNDS).map(round).collect::<Result<_>>()?;
        let cost = |index: usize| median(rounds.iter().map(|it| 100.0 * (it[index] / it[0] - 1.0)));
        let alone = median(rounds.iter().map(|it| it[0]));
        println!(
            "{name:24}{alone:>8.2} s{:>+11.1}%{:>+19.1}%",
            cost(1),
            cost(2)
        );
    }
    Ok(())
}

/// The output goes to a pipe, as in CI.
fn seconds(folder: &Path, wrapper: &[&str], script: &str) -> Result<f64> {
    let words = [wrapper, &["sh", "-c", script]].concat();
    let mut command = Command::new(words[0]);
    // Cargo's folders would slow the start of every process down, and flatter the result.
    command
        .args(&words[1..])
        .current_dir(folder)
        .env_remove("LD_LIBRARY_PATH");
    let start = Instant::now();
    let status = command.stderr(Stdio::inherit()).output()?.status;
    ensure!(status.success(), "{script} ended with {status}");
    Ok(start.elapsed().as_secs_f64())
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
