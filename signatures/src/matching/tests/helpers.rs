//! Crashes that share only functions which many bugs pass through.

use super::{Catalog, groups};
use crate::{Fingerprint, Kind::*, Rules, examples::crash};

#[test]
fn helpers_join_nothing_even_if_no_list_knows_them() {
    for helpers in [
        "mem::Release < Buffer::Reset",
        "os::Dispose < Packet::Clear",
        "os::Yield < Parcel::Forget",
        "vault::Surrender < Parcel::ForgetContents",
        "xmalloc < shop_spawn < shop_spawn_debug",
    ] {
        let under = |site| crash(DoubleFree, &format!("free < {helpers} < {site} < TEST"));
        let crashes = [under("Cart::DropExpired"), under("Till::CloseDay")];
        assert_eq!(groups(&crashes), "ab", "{helpers}");
    }
}

#[test]
fn a_function_that_is_taken_for_a_helper_still_tells_bugs_apart() {
    let under = |kind, top| crash(kind, &format!("{top} < Shop::CloseForDay < TEST"));
    for (kind, tops) in [
        (
            Segfault,
            [
                "Cart::Checkout < Till::SettleDay",
                "Bank::Deposit < Till::SettleDay",
            ],
        ),
        (
            DoubleFree,
            [
                "free < Sheet::Reset < Till::Clear",
                "free < Printer::Release < Till::Clear",
            ],
        ),
        (
            Segfault,
            [
                "Parser::PrimaryExpr@a.cc < Driver::CompileUnit@b.cc",
                "Driver::CompileUnit@b.cc",
            ],
        ),
        (
            Segfault,
            [
                "Cart::Checkout@a.cc < Till::SettleDay@b.cc < Day::End@c.cc",
                "Till::SettleDay@b.cc < Day::End@c.cc",
            ],
        ),
        (
            Leak,
            [
                "malloc < user_create@a.c < route_request@b.c",
                "malloc < route_request@b.c",
            ],
        ),
    ] {
        assert_eq!(groups(&tops.map(|top| under(kind, top))), "ab", "{tops:?}");
    }
}

#[test]
fn a_caller_that_takes_the_blame_keeps_its_steps_apart() {
    let under = |step| crash(DoubleFree, &format!("free < {step} < Day::Settle < TEST"));
    assert_eq!(groups(&["Cart::Clear", "Till::Clear"].map(under)), "ab");
    let steps = ["Packet::Clear < Cart::Add", "Packet::Clear < Till::Add"];
    assert_eq!(groups(&steps.map(under)), "ab");
}

#[test]
fn a_step_right_under_a_test_is_not_the_bug_of_its_other_users() {
    let by = |caller| crash(Segfault, &format!("Entry::key < {caller}"));
    assert_eq!(groups(&["TEST", "Tree::Split"].map(by)), "ab");
}

#[test]
fn a_short_name_with_an_unknown_caller_may_be_any_helper() {
    let crashes = [
        crash(Segfault, "Parcel::Overlaps < Till::Print < TEST"),
        crash(Segfault, "Parcel::Overlaps < ? < TEST").in_test("A.Two"),
    ];
    assert_eq!(groups(&crashes), "ab");
}

#[test]
fn a_helper_right_under_a_test_is_a_bug_only_within_that_test() {
    let bare = |test| crash(DoubleFree, "free < Buffer::Reset < TEST").in_test(test);
    let other = crash(DoubleFree, "free < Till::CloseDay < TEST").in_test("Soak.Random");
    let crashes = [other, bare("Soak.Random"), bare("A.One"), bare("A.One")];
    assert_eq!(groups(&crashes), "abcc");
}

#[test]
fn a_dispatcher_under_unnamed_frames_is_no_culprit() {
    for dispatcher in ["Pool::WorkerLoop", "Crew::RunErrands"] {
        let in_test = |test| crash(Segfault, &format!("? < ? < {dispatcher}")).in_test(test);
        let crashes = ["A.One", "A.Two", "A.One"].map(in_test);
        assert_eq!(groups(&crashes), "aba", "{dispatcher}");
    }
}

#[test]
fn a_dispatcher_is_not_the_bug_of_a_bad_callback() {
    let jump = |test| crash(Segfault, "? < uv__run_idle@loop.c < TEST").in_test(test);
    assert_eq!(groups(&["A.One", "A.Two", "A.One"].map(jump)), "aba");
}

#[test]
fn a_release_function_is_no_shared_frame() {
    let by = |caller| crash(DoubleFree, &format!("free < tree_delete < {caller}"));
    let callers = ["apply_patch < TEST", "TEST", "merge_patch < TEST"];
    assert_eq!(groups(&callers.map(by)), "abc");
}

/// The culprit of each crash, and whether it joined an earlier one.
fn learn_from(stacks: &[&str]) -> Vec<(String, bool)> {
    let mut catalog = Catalog::default();
    let file = |calls: &&str| {
        let mut print = Fingerprint::of(&crash(Segfault, calls), &Rules::default());
        let id = print.id();
        catalog.learn_helpers(&mut print);
        assert_eq!(print.id(), id, "blame is no part of identity");
        let culprit = print.culprit().unwrap().to_owned();
        (culprit, catalog.file(print).matched.join.is_some())
    };
    stacks.iter().map(file).collect()
}

#[test]
fn a_function_that_tops_three_bugs_is_learnt_to_be_a_helper() {
    let filed = learn_from(&[
        "Gizmo::Wobble < Till::Print",
        "Gizmo::Wobble < Mail::Send",
        "Gizmo::Wobble < Stock::Recount",
        "Gizmo::Wobble < TEST",
    ]);
    assert_eq!(filed[1], ("Gizmo::Wobble".into(), false));
    assert_eq!(filed[2], ("Stock::Recount".into(), false));
    assert_eq!(filed[3], ("Some_Test::TestBody".into(), false));
}

#[test]
fn many_ways_to_one_bug_make_no_helper() {
    let filed = learn_from(&[
        "Gizmo::Wobble < Gizmo::Spin",
        "Gizmo::Wobble < Gizmo::Tilt",
        "Gizmo::Wobble < Gizmo::Shake",
    ]);
    assert_eq!(filed[2], ("Gizmo::Wobble".into(), true));
}

#[test]
fn two_helpers_are_two_crashes_though_nothing_else_is_known() {
    let alone = |helper| crash(Segfault, &format!("{helper} < main"));
    assert_eq!(groups(&["Buffer::Grow", "Page::Unref"].map(alone)), "ab");
}
