//! `alibi scan`: its inputs, its two outputs and its exit code. What it reads in a log is tested
//! with the scanner.

use std::fs;
use std::io::{Cursor, Write};
use std::path::Path;
use std::process::{Command, Output};

use flate2::write::GzEncoder;
use serde_json::Value;
use tempfile::TempDir;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::prelude::*;

/// Runs in a folder with these files. The one called `-` is standard input.
fn scan(arguments: &[&str], files: &[(&str, Vec<u8>)]) -> Output {
    let folder = TempDir::new().unwrap();
    let input = folder.path().join("-");
    fs::write(&input, "").unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    let input = fs::File::open(input).unwrap();
    command(arguments, folder.path())
        .stdin(input)
        .output()
        .unwrap()
}

fn command(arguments: &[&str], folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_alibi-under-test"));
    command.arg("scan").args(arguments).current_dir(folder);
    command
}

fn text(bytes: &[u8]) -> Text {
    Text(String::from_utf8_lossy(bytes).into_owned())
}

fn objects(output: &Output) -> Vec<Value> {
    let object = |line| serde_json::from_str(line).unwrap();
    text(&output.stdout).0.lines().map(object).collect()
}

fn log(name: &str) -> Vec<u8> {
    fixture(name).into_bytes()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn zip(name: &str, bytes: &[u8]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    archive
        .start_file(name, SimpleFileOptions::default())
        .unwrap();
    archive.write_all(bytes).unwrap();
    archive.finish().unwrap().into_inner()
}

fn tar(files: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, bytes) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        archive.append_data(&mut header, name, &bytes[..]).unwrap();
    }
    archive.into_inner().unwrap()
}

/// A program that holds the text of a crash.
fn program() -> Vec<u8> {
    [b"\x7fELF\n".to_vec(), log("double-free-stackless")].concat()
}

/// The `file` of each crash in the JSON.
fn files_with_crashes(output: &Output) -> Vec<Value> {
    objects(output)
        .iter()
        .map(|it| it["file"].clone())
        .collect()
}

#[test]
fn json_has_the_promised_fields() {
    let output = scan(
        &["--json", "ci.log"],
        &[("ci.log", log("double-free-asan"))],
    );

    let [crash] = &objects(&output)[..] else {
        panic!("{output:?}");
    };
    for (field, value) in [
        ("file", "ci.log"),
        ("evidence", "stack"),
        ("kind", "double-free"),
        ("culprit", "shop::Session::LogOut"),
        ("test", "SessionTest.EndsAtClosingTime"),
    ] {
        assert_eq!(crash[field], value);
    }
    assert_eq!(crash["signature"].as_str().map(str::len), Some(8));
    assert!(crash["line"].is_u64() && crash["title"].is_string() && crash["frames"].is_array());
}

#[test]
fn text_gzip_zip_and_standard_input_are_matched_against_each_other() {
    let files = [
        ("a.log", log("double-free-asan")),
        ("b.gz", gzip(&log("double-free-gdb"))),
        ("c.zip", zip("0_linux.txt", &log("double-free-stackless"))),
        ("-", log("double-free-backtrace")),
    ];

    let crashes = objects(&scan(&["--json", "a.log", "b.gz", "c.zip", "-"], &files));

    let signatures: Vec<_> = crashes.iter().map(|it| &it["signature"]).collect();
    assert_eq!(signatures, [signatures[0]; 4]);
}

#[test]
fn an_unreadable_file_is_named_and_the_rest_are_scanned() {
    let cut = gzip(&log("leak-asan"))[..40].to_vec();
    let files = [("cut.gz", cut), ("ci.log", log("segfault-asan"))];

    let output = scan(&["missing.log", "cut.gz", "ci.log"], &files);

    assert_eq!(output.status.code(), Some(2));
    text(&output.stderr).has("missing.log").has("cut.gz");
    text(&output.stdout).has("shop::Warehouse::ShelfOf");
}

#[test]
fn junk_and_a_log_without_a_crash_are_no_error() {
    let junk = (0..=u8::MAX).cycle().take(100_000).collect();
    let files = [("junk", junk), ("ci.log", log("failed-test"))];

    let output = scan(&["junk", "ci.log"], &files);

    assert!(output.status.success());
    text(&output.stdout)
        .has("junk: not text")
        .has("ci.log: no crash")
        .has("PriceTest.RoundsHalfUp");
}

#[test]
fn a_folder_is_read_in_the_order_of_its_names_whatever_they_claim() {
    let crash = log("segfault-asan");
    let utf_16 = format!("\u{feff}{}", fixture("segfault-asan"));
    let files = [
        ("logs/d.zip", crash.clone()),
        ("logs/b/deep/x.log", gzip(&crash)),
        (
            "logs/c",
            utf_16.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        ),
        ("logs/a", [b"got \0\0\0\n", &crash[..]].concat()),
    ];

    let output = scan(&["--json", "logs"], &files);

    assert!(output.status.success());
    assert_eq!(
        files_with_crashes(&output),
        ["logs/a", "logs/b/deep/x.log", "logs/c", "logs/d.zip"]
    );
}

#[cfg(unix)]
#[test]
fn links_to_files_are_read_and_links_to_folders_are_only_named() {
    use std::os::unix::fs::symlink;
    let folder = TempDir::new().unwrap();
    let at = |name| folder.path().join(name);
    fs::create_dir(at("real")).unwrap();
    fs::write(at("ci.log"), log("segfault-asan")).unwrap();
    symlink("real", at("logs")).unwrap();
    symlink("../ci.log", at("real/latest")).unwrap();
    symlink(".", at("real/loop")).unwrap();

    let output = command(&["--json", "logs"], folder.path())
        .output()
        .unwrap();

    assert!(output.status.success());
    assert_eq!(files_with_crashes(&output), ["logs/latest"]);
    text(&output.stderr).has("skipped 1 link to a folder: logs/loop");
}

#[test]
fn archives_inside_archives_are_read_from_a_file_and_from_standard_input() {
    let inner = zip("job/1_test.txt.gz", &gzip(&log("segfault-asan")));
    let outer = gzip(&tar(&[("ci.zip", inner.clone())]));

    let output = scan(
        &["--json", "ci.zip", "-"],
        &[("ci.zip", inner), ("-", outer)],
    );

    assert_eq!(
        files_with_crashes(&output),
        ["ci.zip/job/1_test.txt.gz", "-/ci.zip/job/1_test.txt.gz"]
    );
}

#[test]
fn what_was_not_read_is_never_said_to_have_no_crash() {
    let quiet = b"all is well\n".repeat(100);
    let layers = |count| (0..count).fold(quiet.clone(), |bytes, _| gzip(&bytes));
    let files = [
        ("logs/a.7z", b"7z\xbc\xaf\x27\x1c".to_vec()),
        (
            "logs/cut.tar",
            tar(&[("x\x1b.log", quiet.clone())])[..600].to_vec(),
        ),
        ("logs/eight", layers(8)),
        ("logs/nine", layers(9)),
    ];

    let output = scan(&["logs"], &files);

    assert_eq!(output.status.code(), Some(2));
    assert_eq!(text(&output.stdout).0.matches("no crash").count(), 1);
    text(&output.stdout)
        .has("logs/eight: no crash")
        .has("not everything could be read");
    text(&output.stderr)
        .has("logs/a.7z: it is packed with 7z")
        .has("logs/cut.tar/x .log: it is cut short")
        .has("logs/nine: it is packed more than 8 layers deep");
}

#[test]
fn the_crash_in_a_download_that_broke_off_is_reported() {
    let mut cut = gzip(&log("segfault-asan"));
    cut.truncate(cut.len() - 20);

    let output = scan(&["--json", "cut.gz"], &[("cut.gz", cut)]);

    assert_eq!(output.status.code(), Some(2));
    assert_eq!(files_with_crashes(&output), ["cut.gz"]);
}

#[test]
fn binaries_are_skipped_in_one_line_unless_they_are_named() {
    let programs = ["a", "b", "c", "d"].map(|name| (name, program()));
    let files = [("build/core", program()), ("build/x.tar", tar(&programs))];

    let folder = scan(&["build"], &files);
    let named = scan(&["--json", "build/core"], &files);

    assert!(folder.status.success() && folder.stdout.is_empty());
    assert_eq!(
        text(&folder.stderr).0,
        "warning: build holds no log\n\
         note: skipped 5 binary files: build/core, build/x.tar/a, build/x.tar/b and 2 more\n"
    );
    assert_eq!(files_with_crashes(&named), ["build/core"]);
}

#[test]
fn explain_shows_the_dropped_frames_and_the_reason_for_a_match() {
    let files = [
        ("a", log("double-free-asan")),
        ("b", log("double-free-gdb")),
    ];

    let plain = text(&scan(&["a", "b"], &files).stdout);
    let explained = text(&scan(&["--explain", "a", "b"], &files).stdout);

    plain.lacks("testing::Test::Run").lacks("because");
    explained.has("testing::Test::Run").has("because");
}

#[test]
fn rules_are_tried_and_a_broken_file_names_its_line() {
    let with_rules = |rules: &str| {
        let files = [("ci.log", log("segfault-asan")), ("rules", rules.into())];
        scan(&["--json", "--rules", "rules", "ci.log"], &files)
    };

    let unblamed = objects(&with_rules("[rules]\nwrappers = ['shop::Warehouse::*']"));
    let broken = with_rules("[rules]\nwrapers = []");

    assert_ne!(unblamed[0]["culprit"], "shop::Warehouse::ShelfOf");
    assert!(!broken.status.success());
    text(&broken.stderr).has("line 2");
}

#[test]
fn a_list_of_files_says_which_frames_are_the_projects() {
    let log = "Program received signal SIGSEGV, Segmentation fault.
#0  0x000055be3198607e in absl::Cord::Flatten () at /ci/absl/cord.cc:12
";
    let files = [
        ("ci.log", log.into()),
        ("files.txt", "\u{feff}absl/cord.cc\r\n".into()),
    ];

    let output = scan(&["--json", "--files", "files.txt", "ci.log"], &files);
    let missing = scan(&["--files", "none.txt", "ci.log"], &files);

    assert_eq!(objects(&output)[0]["culprit"], "absl::Cord::Flatten");
    text(&missing.stderr).has("cannot read the list of files in none.txt");
}

fn scan_recorded(job: &str, options: &[&str]) -> Output {
    let (_, upload) = Upload::recorded(job);
    scan(&[options, &["-"]].concat(), &[("-", upload.bytes.into())])
}

#[test]
fn junit_names_the_test_of_a_crash_and_leaves_out_what_passed() {
    let tests = |job| {
        let crashes = objects(&scan_recorded(job, &["--json"]));
        Vec::from_iter(crashes.iter().map(|it| it["test"].clone()))
    };

    assert_eq!(
        tests("ctest-junit"),
        ["CartTest.ChecksOut", "CouponTest.LoadsTable"]
    );
    assert_eq!(
        tests("pytest"),
        ["tests/test_shop.py::TestCart::test_checks_out"]
    );
}

#[test]
fn junit_names_the_tests_that_failed_without_a_crash() {
    for (job, failed) in [
        ("googletest", "no crash; failed: PriceTest.RoundsHalfUp\n"),
        ("pytest", "crash: tests/test_shop.py::test_rounds\n"),
        ("ctest-junit", "crash: price, PriceTest.RoundsHalfUp"),
    ] {
        text(&scan_recorded(job, &[]).stdout).has(failed);
    }
}

#[test]
fn it_shows_what_alibi_run_added_and_marks_a_death_on_purpose() {
    let notes = traced(&[
        "KilnTest.Shrinks crashed in 3 of 3 further runs",
        "KilnTest.Cools failed after the crash",
        "of the 41 tests after the crash, 38 passed, 1 skipped, 2 failed, 0 not run",
    ]);
    let files = [("ci.log", (notes + DEATH_ON_PURPOSE).into_bytes())];

    text(&scan(&["ci.log"], &files).stdout)
        .has("  again      crashed in 3 of 3 further runs\n")
        .has("  afterwards of the 41 tests after it, 38 passed, 1 skipped, 2 failed (KilnTest.Cools and 1 more), 0 not run\n")
        .has("  on purpose the test or program that started it did not fail");

    let crashes = objects(&scan(&["--json", "ci.log"], &files));
    assert_eq!(crashes[0]["further_runs"]["crashes"], 3);
    assert_eq!(
        crashes[0]["later_tests"]["failed_names"][0],
        "KilnTest.Cools"
    );
    assert_eq!(crashes[0].get("on_purpose"), None);
    assert_eq!(crashes[1]["on_purpose"], true);
    assert_eq!(crashes[1].get("further_runs"), None);
}
