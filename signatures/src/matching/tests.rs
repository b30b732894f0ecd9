//! Which crashes are one bug.

use super::{Catalog, Filed, is_repeat};
use crate::examples::crash;
use crate::{Crash, Fingerprint, Kind::*, Rules, Scanner, StackRole};

fn file_all(crashes: &[Crash]) -> Vec<Filed> {
    let mut catalog = Catalog::default();
    let file = |crash| catalog.file(Fingerprint::of(crash, &Rules::default()));
    crashes.iter().map(file).collect()
}

/// A letter for each crash, the same for those of one signature.
fn groups(crashes: &[Crash]) -> String {
    let mut signatures = Vec::new();
    let letter = |filed: Filed| {
        if !signatures.contains(&filed.signature) {
            signatures.push(filed.signature);
        }
        let index = signatures
            .iter()
            .position(|&known| known == filed.signature);
        char::from(b'a' + index.unwrap() as u8)
    };
    file_all(crashes).into_iter().map(letter).collect()
}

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
fn fatal_errors_in_two_files_are_two_bugs_even_in_one_test() {
    let fatal = |file| {
        let place = crash(Abort, "").failing("", file, 12).place;
        Crash {
            place,
            ..crash(Abort, "").in_test("Shop.Opens")
        }
    };
    assert_eq!(groups(&["cart.cc", "parser.cc"].map(fatal)), "ab");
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
fn a_function_that_crashes_by_itself_needs_no_caller() {
    let by = |caller| crash(Segfault, &format!("Cart::SumItems < {caller}"));
    assert_eq!(
        groups(&[by("TEST"), by("Till::Print"), by("Mail::Send")]),
        "aaa"
    );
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
fn a_short_name_with_an_unknown_caller_may_be_any_helper() {
    let crashes = [
        crash(Segfault, "Parcel::Overlaps < Till::Print < TEST"),
        crash(Segfault, "Parcel::Overlaps < ? < TEST"),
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
fn a_check_in_a_header_is_known_only_by_its_test() {
    let check = |test| {
        let mut crash = crash(Assertion, "")
            .failing("row < rows()", "grid.h", 12)
            .in_test(test);
        crash.place.as_mut().unwrap().function = Some("Grid::CellOfRow".to_owned());
        crash
    };
    assert_eq!(groups(&["A.One", "A.Two", "A.One"].map(check)), "aba");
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
fn the_free_site_joins_and_parts() {
    let freed = |caller, site| {
        crash(UseAfterFree, &format!("Cart::SumItems < {caller}"))
            .with(StackRole::Freed, &format!("free < {site}"))
    };
    let crashes = [
        freed("Till::Print", "Cart::DropExpired"),
        freed("Mail::Send", "Cart::DropExpired"),
        freed("Till::Print", "Stock::Recount"),
    ];
    assert_eq!(groups(&crashes), "aab");
}

#[test]
fn tools_may_name_one_bug_differently_within_a_family() {
    let as_kind = |kind| crash(kind, "Cart::SumItems < Till::Print");
    let kinds = [Segfault, UseAfterFree, DoubleFree, Leak, Assertion];
    assert_eq!(groups(&kinds.map(as_kind)), "aaabc");
}

#[test]
fn a_test_links_a_stackless_crash_until_it_has_met_two_bugs() {
    let soak = |calls| crash(DoubleFree, calls).in_test("Soak.Random");
    let (first, second) = (
        soak("free < Cart::DropExpired"),
        soak("free < Till::CloseDay"),
    );
    assert_eq!(groups(&[soak(""), first.clone(), second.clone()]), "aab");

    let filed = file_all(&[first, second, soak("")]);
    assert!(filed[2].matched.ambiguous && filed[2].matched.join.is_none());
}

#[test]
fn a_race_is_the_same_from_either_thread() {
    let race = |one, other| crash(DataRace, one).with(StackRole::OtherThread, other);
    let crashes = [
        race("Stock::Refill", "Stock::TrySell"),
        race("Stock::TrySell", "Stock::Refill"),
        race("Tally::Bump < Till::OnSale", "Tally::Bump < Till::OnSale"),
        race("Tally::Bump < Mail::OnSend", "Tally::Bump < Mail::OnSend"),
    ];
    assert_eq!(groups(&crashes), "aabc");

    let in_helpers = [
        race("Tally::Add < Till::OnSale", "Tally::Get < Till::Print"),
        race("Tally::Add < Mail::OnSend", "Tally::Get < Mail::Print"),
    ];
    assert_eq!(groups(&in_helpers), "ab");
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
fn a_check_without_a_stack_joins_no_two_tests() {
    for function in [None, Some("Cart::SumItems")] {
        let check = |line, test: Option<&str>| {
            let mut crash = crash(Assertion, "").failing("items > 0", "cart.cc", line);
            crash.place.as_mut().unwrap().function = function.map(Into::into);
            crash.test = test.map(Into::into);
            crash
        };
        let (one, two) = (Some("A.One"), Some("A.Two"));
        let crashes = [check(12, one), check(12, two), check(14, one)];
        assert_eq!(groups(&crashes), "aba");
        assert_eq!(groups(&[check(12, one), check(14, None)]), "aa");

        let print = |test| Fingerprint::of(&check(12, test), &Rules::default());
        assert!(is_repeat(&print(one), &print(two)), "within one log");
    }
}

#[test]
fn one_check_is_two_bugs_if_other_classes_call_it() {
    let by = |caller| {
        crash(Assertion, &format!("Grid::CellOfRow < {caller}")).failing("row > top_", "grid.cc", 9)
    };
    let callers = ["Grid::Print", "Grid::Scroll", "Till::Print"];
    assert_eq!(groups(&callers.map(by)), "aab");
}

#[test]
fn a_null_pointer_without_a_stack_joins_no_two_tests() {
    let groups_of = |fault| {
        let report = crash(UndefinedBehavior, "").failing(fault, "cart.cc", 12);
        groups(&["A.One", "A.Two"].map(|test| report.clone().in_test(test)))
    };
    assert_eq!(groups_of("member access within null pointer"), "ab");
    assert_eq!(groups_of("signed integer overflow"), "aa");
}

#[test]
fn tests_of_one_name_are_told_apart_by_where_they_live() {
    for log in [
        "test adds ... \nprocess didn't exit successfully: `target/debug/deps/HOME-0a1b2c3d4e5f6071` (signal: 11, SIGSEGV)",
        "SIGSEGV [   0.020s] HOME adds",
        "1/2 shop:HOME / adds   FAIL   0.02s   killed by signal 11 SIGSEGV",
        "1/2 shop:HOME / adds   FAIL   0.02s   killed by signal 6 SIGABRT\nfree(): invalid pointer",
        "=== RUN   TestAdds\nsignal: segmentation fault\nFAIL\texample.org/HOME\t0.2s",
    ] {
        let crashes = ["cart", "till", "cart"].map(|home| {
            let mut scanner = Scanner::new(&Rules::default());
            scanner.feed(log.replace("HOME", home).as_bytes());
            scanner.finish().crashes.remove(0)
        });
        assert_eq!(groups(&crashes), "aba", "{log}");
    }
}

#[test]
fn a_dispatcher_is_not_the_bug_of_a_bad_callback() {
    let jump = |test| crash(Segfault, "? < uv__run_idle@loop.c < TEST").in_test(test);
    assert_eq!(groups(&["A.One", "A.Two", "A.One"].map(jump)), "aba");
}
