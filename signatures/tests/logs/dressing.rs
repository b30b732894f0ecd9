//! What CI systems, editors and chance do to a log changes no fingerprint.

use alibi_signatures::{FingerprintId, Report, Rules, scan_text};
use fastrand::Rng;
use regex::{Captures, Regex};

use crate::{assert_no_faults, describe, fingerprint, fixture, scan};

fn identities(report: &Report) -> (Vec<FingerprintId>, Vec<String>) {
    let ids = report.crashes.iter().map(|crash| fingerprint(crash).id());
    (ids.collect(), describe(report))
}

#[track_caller]
fn assert_unchanged_when(mut scan_dressed: impl FnMut(&str) -> Report) {
    let mut faults = Vec::new();
    for fixture in fixture::all() {
        let plain = identities(&scan(&fixture.log));
        let dressed = identities(&scan_dressed(&fixture.log));
        if plain != dressed {
            faults.push(format!(
                "{}\n  plain   {plain:?}\n  dressed {dressed:?}",
                fixture.name
            ));
        }
    }
    assert_no_faults(&faults);
}

/// `dress` takes a line and a clock that advances by chance.
#[track_caller]
fn assert_unchanged_by_lines(dress: impl Fn(&str, &str) -> String) {
    let mut rng = Rng::with_seed(1);
    assert_unchanged_when(|log| {
        let mut seconds = rng.u32(..36_000);
        let lines = log.lines().map(|line| {
            seconds += rng.u32(..3);
            let clock = format!(
                "{:02}:{:02}:{:02}",
                seconds / 3600,
                seconds / 60 % 60,
                seconds % 60
            );
            dress(line, &clock) + "\n"
        });
        scan(lines.collect::<String>())
    });
}

macro_rules! dressings {
    ($($name:ident($line:ident, $clock:pat_param) => $dressed:literal,)*) => {$(
        #[test]
        fn $name() {
            assert_unchanged_by_lines(|$line, $clock| format!($dressed));
        }
    )*};
}

dressings! {
    github_actions(line, clock) => "2025-03-02T{clock}.1234567Z {line}",
    jenkins(line, clock) => "[2025-03-02T{clock}.123Z] {line}",
    jenkins_classic(line, clock) => "{clock} {line}",
    gitlab(line, clock) => "2025-03-02T{clock}.123456Z 01O {line}",
    circleci(line, clock) => "Mar 02 {clock} {line}",
    teamcity(line, clock) => "[{clock}] :\t [Step 2/3] {line}",
    buildkite(line, _) => "\x1b_bk;t=1740910501220\x07{line}\r",
    docker_compose(line, _) => "ci-1  | {line}",
    docker_build(line, _) => "#12 41.07 {line}",
    compose_in_actions(line, clock) => "2025-03-02T{clock}.1234567Z \x1b[36mci-1  | \x1b[0m{line}",
    colour(line, _) => "\x1b[1;31m{line}\x1b[0m",
    windows_line_ends(line, _) => "{line}\r",
    blanks_at_line_ends(line, _) => "{line}  ",
}

#[test]
fn saved_by_an_editor_that_trims_blanks_and_the_last_line_end() {
    assert_unchanged_when(|log| {
        let lines: Vec<_> = log.lines().map(str::trim_end).collect();
        scan(lines.join("\n"))
    });
}

#[test]
fn saved_with_tabs_as_spaces() {
    assert_unchanged_when(|log| scan(log.replace('\t', "    ")));
}

#[test]
fn saved_with_a_byte_order_mark() {
    assert_unchanged_when(|log| scan(format!("\u{feff}{log}")));
}

#[test]
fn saved_as_utf_16() {
    for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        assert_unchanged_when(|log| {
            let text = format!("\u{feff}{}", log.replace('\n', "\r\n"));
            scan(text.encode_utf16().flat_map(to_bytes).collect::<Vec<_>>())
        });
    }
}

#[test]
fn loaded_at_other_addresses() {
    // Shorter numbers are offsets, which do belong to a bug.
    let address = Regex::new(r"\b0x(0000)?([57][0-9a-f]{11})\b").unwrap();
    let mut rng = Rng::with_seed(2);
    assert_unchanged_when(|log| {
        let slide = rng.u64(1..0x10_0000) << 12;
        let moved = address.replace_all(log, |found: &Captures| {
            let padding = found.get(1).map_or("", |zeros| zeros.as_str());
            format!(
                "0x{padding}{:x}",
                u64::from_str_radix(&found[2], 16).unwrap() - slide
            )
        });
        scan(moved.as_bytes())
    });
}

#[test]
fn built_in_another_folder() {
    assert_unchanged_when(|log| scan(log.replace("/build/kiln/", "/home/ci/agent-7/checkout/")));
}

#[test]
fn amid_a_long_build() {
    let mut rng = Rng::with_seed(3);
    let mut build =
        || "[ 42%] Building C object CMakeFiles/glaze.dir/mix.c.o\n".repeat(rng.usize(..3000));
    assert_unchanged_when(|log| scan(build() + log + &build()));
}

#[test]
fn pasted_in_a_markdown_fence() {
    assert_unchanged_when(|log| {
        scan_text(
            &format!("It happened again:\n\n```text\n{log}```\n"),
            &Rules::default(),
        )
    });
}

#[test]
fn pasted_as_a_markdown_quote() {
    assert_unchanged_when(|log| {
        let quoted: String = log.lines().map(|line| format!("> {line}\n")).collect();
        scan_text(&quoted, &Rules::default())
    });
}

#[test]
fn pasted_with_fences_on_the_lines_of_the_log() {
    assert_unchanged_when(|log| {
        let text = format!("It died:\n```{}```\nAny idea?", log.trim_end());
        scan_text(&text, &Rules::default())
    });
}

#[test]
fn pasted_as_a_quoted_code_span_with_a_backtick_inside() {
    let line = "kiln: kiln.c:12: kiln_fire: Assertion `heat < limit' failed.";
    let pasted = scan_text(&format!("> `{line}`\n"), &Rules::default());
    assert_eq!(pasted.crashes[0].message, scan(line).crashes[0].message);
}
