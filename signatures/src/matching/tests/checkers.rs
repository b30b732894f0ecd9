//! Crashes of which a checker says more than where they happened.

use super::groups;
use crate::{Crash, Kind::*, StackRole, examples::crash};

fn dangling(used: &str, freed: &str, allocated: &str) -> Crash {
    crash(UseAfterFree, used)
        .with(StackRole::Freed, &format!("free < {freed}"))
        .with(StackRole::Allocated, &format!("malloc < {allocated}"))
        .by_checker()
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
fn a_block_is_one_bug_whoever_uses_it() {
    let used_by = |user| dangling(user, "Page::Unref < Db::Find", "Db::Grow < Db::Write");
    assert_eq!(
        groups(&["Db::Count", "Page::Ref < Db::Walk"].map(used_by)),
        "aa"
    );
}

#[test]
fn a_release_function_is_no_free_site() {
    let freed_by = |site| dangling("Db::Close", &format!("Page::Unref < {site}"), "Db::Grow");
    assert_eq!(groups(&["Db::Find", "Cursor::Finish"].map(freed_by)), "ab");
}

#[test]
fn two_objects_that_one_function_frees_are_two_bugs() {
    let crashes = [
        dangling("Db::Close", "Db::Find", "Db::GrowTable < Db::Write"),
        dangling(
            "Index::Close < Db::Close",
            "Db::Find",
            "Index::Apply < Db::Compact",
        ),
    ];
    assert_eq!(groups(&crashes.map(|it| it.in_test("Db.Finds"))), "ab");
}

#[test]
fn a_checker_that_tells_two_faults_apart_is_believed() {
    let as_kind = |kind| crash(kind, "Cart::SumItems < Till::Print").by_checker();
    assert_eq!(
        groups(&[UseAfterFree, Segfault, BufferOverflow].map(as_kind)),
        "abc"
    );
}

#[test]
fn an_overrun_is_the_damage_that_its_blocks_owner_notices() {
    let overrun = crash(BufferOverflow, "Page::WriteIndex < Page::Finish")
        .with(StackRole::Allocated, "malloc < Page::Finish")
        .by_checker();
    let noticed_in = |function| crash(HeapCorruption, &format!("free < {function} < TEST"));
    let crashes = [
        overrun,
        noticed_in("Page::Finish"),
        noticed_in("Db::Compact"),
    ];
    assert_eq!(groups(&crashes), "aab");
}
