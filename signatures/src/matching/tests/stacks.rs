//! Crashes with one stack.

use super::{file_all, groups};
use crate::{Kind::*, examples::crash};

#[test]
fn a_function_and_its_caller_identify_a_bug() {
    let by = |path| crash(Segfault, &format!("Cart::SumItems < {path}"));
    let crashes = [
        by("Till::Print < Day::Close"),
        by("Till::Print < Day::Open"),
        by("Mail::Send < Day::Close"),
    ];
    assert_eq!(groups(&crashes), "aab");
    let filed = file_all(&crashes);
    assert_eq!(filed[2].matched.near[0].signature, filed[0].signature);
}

#[test]
fn a_name_without_its_class_needs_its_file() {
    let whole = crash(Segfault, "Till::Print@till.cc < TEST");
    let bare = crash(Segfault, "Print@till.cc < Day::Close");
    assert_eq!(groups(&[whole, bare.clone()]), "aa");
    assert_eq!(groups(&[crash(Segfault, "Mail::Print < TEST"), bare]), "ab");
}

#[test]
fn a_method_is_one_bug_whichever_way_its_class_calls_it() {
    let by = |caller| {
        crash(
            DoubleFree,
            &format!("free < mem::Release < Cart::Evict < {caller}"),
        )
    };
    assert_eq!(
        groups(&[by("Cart::Insert"), by("Cart::Trim"), by("Till::Sell")]),
        "aab"
    );
}

#[test]
fn a_dispatcher_between_a_method_and_its_class_joins_nothing_whatever_its_name() {
    for between in ["ThreadPool::WorkerLoop", "Wobble::Zork"] {
        let by = |caller| {
            let stack = format!("free < Table::Prune < {between} < {caller}");
            crash(DoubleFree, &stack)
        };
        let crashes = ["Table::Open", "Table::Seek"].map(by);
        assert_eq!(groups(&crashes), "ab", "{between}");
    }
}

#[test]
fn a_stack_without_callers_is_no_bridge_between_two_bugs() {
    let crashes = [
        crash(Segfault, "Cart::SumItems"),
        crash(Segfault, "Cart::SumItems < Till::Print"),
        crash(Segfault, "Cart::SumItems < Mail::Send"),
    ];
    assert_eq!(groups(&crashes), "aab");
}

#[test]
fn the_way_through_an_installed_library_joins_nothing() {
    let called_by = |caller| {
        let mut crash = crash(
            Segfault,
            &format!("db_copy_text < db_bind_inner < db_bind_text < {caller}"),
        );
        for frame in &mut crash.frames[..3] {
            frame.module = Some("/usr/lib/libdb.so".to_owned());
        }
        crash
    };
    assert_eq!(groups(&["Cart::Save", "Till::Save"].map(called_by)), "ab");
}

#[test]
fn only_a_stack_without_line_numbers_may_lack_a_frame() {
    let whole = crash(
        Segfault,
        "Cart::SumItems@a.cc < Till::Print@b.cc < Day::Close < Shop::Run",
    );
    let inlined = crash(Segfault, "Till::Print < Day::Close < Shop::Run");
    let other = crash(Segfault, "Till::Print@b.cc < Day::Close < Shop::Run");
    assert_eq!(groups(&[whole.clone(), inlined]), "aa");
    assert_eq!(groups(&[whole, other]), "ab");
}

#[test]
fn a_stack_overflow_is_its_cycle() {
    let cycle = |calls: &str| crash(StackOverflow, &[calls; 4].join(" < "));
    let crashes = [
        cycle("walk_tree < expand_rule"),
        cycle("expand_rule < walk_tree"),
        cycle("walk_tree < flatten_view"),
        crash(StackOverflow, "walk_tree"),
    ];
    assert_eq!(groups(&crashes), "aabc");
}

#[test]
fn a_crash_and_one_in_its_caller_are_two_bugs_whatever_the_names() {
    for name in ["Bake", "Draw", "Width", "Reset", "Unref"] {
        let caller = "Scene::Load@scene.cc < Game::Start@game.cc < TEST";
        let callee = format!("Mesh::{name}@mesh.cc < {caller}");
        let crashes = [&callee, caller].map(|it| crash(Segfault, it).in_test("Game.Starts"));
        assert_eq!(groups(&crashes), "ab", "{name}");
    }
}

#[test]
fn a_function_that_only_one_class_calls_is_one_bug() {
    let by = |caller| crash(DoubleFree, &format!("free < db::ReadPage < db::{caller}"));
    let callers = ["Table::Open", "Table::Seek", "Journal::Replay"];
    assert_eq!(groups(&callers.map(by)), "aab");
}

#[test]
fn a_leak_is_one_bug_though_two_tools_name_an_inlined_frame_differently() {
    let through = |frame| {
        let calls =
            format!("malloc < Page::NewCursor < Table::Find < Cache::Find < {frame} < Db::Walk");
        crash(Leak, &calls)
    };
    assert_eq!(groups(&["Match", "Db::Find"].map(through)), "aa");
}

#[test]
fn the_tests_own_functions_are_no_callers() {
    let by = |test| crash(Segfault, &format!("sum_items@cart.c < {test}"));
    let tests = ["check_totals@test/totals.c", "on_paid@test-till.c"];
    assert_eq!(groups(&tests.map(by)), "aa");
}

#[test]
fn a_function_that_only_sounds_like_a_tests_or_a_handlers_hides_no_frames() {
    for name in ["hit_test", "test_bit", "start", "Session::handle_signal"] {
        let by = |caller| crash(Segfault, &format!("{name} < {caller} < main"));
        let under = |top| crash(Segfault, &format!("{top} < {name} < route < main"));
        assert_eq!(groups(&["on_click", "on_paint"].map(by)), "ab", "{name}");
        assert_eq!(groups(&["decode", "erase"].map(under)), "ab", "{name}");
    }
}

#[test]
fn two_ways_down_to_one_caller_are_two_bugs_if_lines_show_them() {
    let through = |way| crash(Segfault, &format!("checksum@a.cc < {way}App::Serve@b.cc"));
    assert_eq!(groups(&["", "Wal::Append@c.cc < "].map(through)), "ab");
}

#[test]
fn a_function_that_a_test_calls_needs_no_caller_but_is_no_bridge() {
    let by = |caller| crash(Segfault, &format!("Cart::SumItems < {caller}"));
    assert_eq!(
        groups(&["TEST", "Till::Print", "Mail::Send"].map(by)),
        "aab"
    );
}
