//! Which frame is blamed, and what a fingerprint rests on.

use crate::examples::crash;
use crate::{Evidence, Fingerprint, Kind::*, Rules};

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
        (Segfault, "Note::Pitch < *Tune::Play"),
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
    let report = crash(UndefinedBehavior, "Note::Pitch < Tune::Play");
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
