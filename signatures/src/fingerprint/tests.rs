//! Which frame is blamed, and what a fingerprint rests on.

use crate::examples::crash;
use crate::{Evidence, Finding, Fingerprint, Kind::*, RepoFiles, Rules, TestSource};

#[test]
fn the_blame_passes_over_a_routine_step_for_another_class() {
    // A star marks the culprit.
    for (kind, calls) in [
        (DoubleFree, "free < Sheet::Clear < *Till::Close"),
        (DoubleFree, "free < *Sheet::Clear < Sheet::Print"),
        (DoubleFree, "free < *Sheet::Clear < shop_close"),
        (DoubleFree, "free < *Sheet::Clear < TEST"),
        (DoubleFree, "free < *Sheet::Append < Till::Close"),
        (DoubleFree, "free < hal::DmaFree < *Till::Close"),
        (Segfault, "Note::Width < *Tune::Play"),
        (Segfault, "*Mesh::Bake < Scene::Load"),
        (DoubleFree, "free < tree_delete < *apply_patch"),
        (UseAfterFree, "Table::Unref < *Db::Close"),
        (Abort, "log_write < log_assertion_message < *gc_scan"),
        (Segfault, "*Note::Play < Tune::Play"),
        (Segfault, "*Cursor::Next < Cursor::Seek"),
        (Segfault, "*Store::Get < Till::Close"),
        (Segfault, "*dictFind < till_close"),
        (Abort, "Reply::RequireAccepted < *Till::Pay"),
        (Leak, "malloc < cart_alloc < cart_new_named < *till_open"),
        (Leak, "malloc < cart_new < *till_create < day_start"),
        (Leak, "malloc < *cart_new < cart_reopen"),
    ] {
        let culprit = calls.split(" < ").find_map(|call| call.strip_prefix('*'));
        let print = Fingerprint::of(&crash(kind, &calls.replace('*', "")), &Rules::default());
        assert_eq!(print.culprit(), culprit, "{calls}");
    }
}

#[test]
fn a_place_in_a_runtime_identifies_no_bug() {
    for file in ["Swift/Range.swift", "asan_interceptors.cpp"] {
        let failure = crash(Assertion, "").failing("lower_bound <= upper_bound", file, 76);
        assert_eq!(
            Fingerprint::of(&failure, &Rules::default()).evidence(),
            Evidence::Message
        );
    }
}

#[test]
fn a_projects_own_sanitizer_is_no_runtime() {
    let own = crash(
        Segfault,
        "strip_tags@sanitizer_rules.c < render_page@page.c",
    );
    assert_eq!(
        Fingerprint::of(&own, &Rules::default()).culprit(),
        Some("strip_tags")
    );
}

#[test]
fn a_checker_blames_a_null_pointer_as_a_segfault_does() {
    let report = crash(UndefinedBehavior, "Note::Width < Tune::Play");
    let report = report.failing("member access within null pointer", "note.cc", 7);
    let print = Fingerprint::of(&report, &Rules::default());
    assert_eq!(print.culprit(), Some("Tune::Play"));
}

#[test]
fn a_check_of_how_a_call_went_may_be_any_callers() {
    for condition in ["reply.accepted()", "reply.passed", "level_ == Error::kNone"] {
        let check = crash(Assertion, "").failing(condition, "cart.cc", 12);
        let print = Fingerprint::of(&check, &Rules::default());
        assert_eq!(print.evidence(), Evidence::Message, "{condition}");
    }
}

#[test]
fn only_a_case_is_evidence() {
    let mut finding = Finding::from(crash(DoubleFree, "").in_test("cart_tests"));
    for (source, evidence) in [
        (TestSource::Case, Evidence::Test),
        (TestSource::Program, Evidence::Message),
        (TestSource::Guess, Evidence::Message),
    ] {
        finding.test_source = source;
        assert_eq!(finding.fingerprint(&Rules::default()).evidence(), evidence);
    }
}

#[test]
fn helpers_alone_identify_no_bug() {
    let bare = crash(DoubleFree, "free < tree_delete < TEST");
    let evidence = |crash| Fingerprint::of(&crash, &Rules::default()).evidence();
    assert_eq!(evidence(bare.clone().in_test("A.One")), Evidence::Test);
    assert_eq!(evidence(bare), Evidence::Message);
}

#[test]
fn the_repositorys_files_say_which_frames_are_its_own() {
    let culprit = |calls, files: &[&str]| {
        let mut finding = Finding::from(crash(Segfault, calls));
        RepoFiles::from_iter(files.iter().copied()).mark(&mut finding);
        let print = finding.fingerprint(&Rules::default());
        print.culprit().map(str::to_owned)
    };
    let listed = "absl::Cord::Flatten@/ci/absl/cord.cc < Till::Print@../till.cc";
    let generated = "yyreduce@/ci/build/grammar.c < Till::Print@C:\\ci\\src\\till.cc";
    for (calls, files, expected) in [
        (listed, &[][..], "Till::Print"),
        (listed, &["absl/cord.cc"], "absl::Cord::Flatten"),
        (listed, &["text/cord.cc", "src/till.cc"], "Till::Print"),
        (listed, &["third_party/absl/cord.cc"], "Till::Print"),
        (generated, &[], "yyreduce"),
        (generated, &["src/till.cc"], "Till::Print"),
    ] {
        assert_eq!(
            culprit(calls, files).as_deref(),
            Some(expected),
            "{files:?}"
        );
    }
}

#[test]
fn a_fingerprint_of_the_first_rules_is_still_read() {
    let stored = serde_json::json!({
        "version": 1, "kind": "use-after-free", "culprit": "Cart::Total", "file": "cart.cc",
        "basis": {"calls": {"functions": ["Cart::Total"], "anchor": 0, "telling": 2, "site": ["Cart::Expire"]}},
    });
    let old: Fingerprint = serde_json::from_value(stored).unwrap();
    assert_eq!((old.version(), old.evidence()), (1, Evidence::Stack));
    assert_eq!(old.title(), "Use after free in `Cart::Total`");
}
