//! Whether one crash can vouch for another.

use crate::{
    Crash, Finding, Grade, Kind, Kind::*, Rules, StackRole, TestSource, agree, examples::crash,
};

fn grade(ours: impl Into<Finding>, witness: impl Into<Finding>) -> Grade {
    let [ours, witness] = [ours.into(), witness.into()].map(|it| it.fingerprint(&Rules::default()));
    let agreement = agree(&ours, &witness);
    assert!(agreement.reason.ends_with('.'), "{}", agreement.reason);
    agreement.grade
}

fn stackless(kind: Kind, message: &str, test: &str) -> Crash {
    Crash::new(kind, message.to_owned()).in_test(test)
}

#[test]
fn stacks_agree_wholly_in_part_or_not_at_all() {
    let ours = crash(Segfault, "Cart::SumItems < Till::Print < Day::Close");
    for (theirs, expected) in [
        ("Cart::SumItems < Till::Print < Day::Close", Grade::Stack),
        (
            "Cart::SumItems < Till::Print < Day::Open",
            Grade::PartOfStack,
        ),
        ("Cart::SumItems < Mail::Send", Grade::Alike),
        ("Stock::Recount < Mail::Send", Grade::Unlike),
    ] {
        assert_eq!(
            grade(ours.clone(), crash(Segfault, theirs)),
            expected,
            "{theirs}"
        );
    }
}

#[test]
fn another_use_of_one_block_agrees_in_part() {
    let used_by = |user| {
        crash(UseAfterFree, user)
            .with(StackRole::Freed, "free < Db::Find")
            .with(StackRole::Allocated, "malloc < Db::Grow")
    };
    assert_eq!(
        grade(used_by("Db::Count"), used_by("Db::Count")),
        Grade::Stack
    );
    assert_eq!(
        grade(used_by("Db::Count"), used_by("Db::Walk")),
        Grade::PartOfStack
    );
}

#[test]
fn a_witness_without_a_stack_vouches_for_no_stack() {
    let bare = stackless(
        DoubleFree,
        "double free or corruption (out)",
        "Cart.Empties",
    );
    let whole = Crash {
        frames: crash(DoubleFree, "free < Cart::DropExpired < TEST").frames,
        ..bare.clone()
    };
    assert_eq!(grade(whole.clone(), bare.clone()), Grade::Alike);
    assert_eq!(grade(bare, whole), Grade::Diagnosis);
}

#[test]
fn without_a_stack_it_takes_the_same_case_and_the_same_diagnosis() {
    let out = "double free or corruption (out)";
    let ours = stackless(DoubleFree, out, "Cart.Empties");
    let mut in_program = Finding::from(ours.clone());
    in_program.test_source = TestSource::Program;
    let top = stackless(
        DoubleFree,
        "double free or corruption (top)",
        "Cart.Empties",
    );

    assert_eq!(grade(ours.clone(), ours.clone()), Grade::Diagnosis);
    assert_eq!(grade(ours.clone(), top), Grade::Alike);
    assert_eq!(grade(in_program.clone(), in_program), Grade::Alike);
    assert_eq!(
        grade(ours, stackless(DoubleFree, out, "Cart.Fills")),
        Grade::Alike
    );
}

#[test]
fn nothing_agrees_with_a_bare_signal() {
    for (kind, message) in [(Segfault, "Segmentation fault"), (Abort, "Aborted")] {
        let bare = stackless(kind, message, "Cart.Empties");
        assert_eq!(grade(bare.clone(), bare), Grade::Alike);
    }
}

#[test]
fn a_check_in_another_test_weighs_less() {
    let check = |file, test| {
        crash(Assertion, "")
            .failing("items > 0", file, 12)
            .in_test(test)
    };
    let against = |file, test| grade(check(file, "A.One"), check(file, test));
    assert_eq!(against("cart.cc", "A.One"), Grade::Stack);
    assert_eq!(against("cart.cc", "A.Two"), Grade::PartOfStack);
    assert_eq!(against("cart.h", "A.Two"), Grade::Alike);
}

#[test]
fn a_crash_in_the_caller_is_only_alike_even_in_the_same_test() {
    let in_test = |calls| crash(Segfault, calls).in_test("Scene.Loads");
    assert_eq!(
        grade(
            in_test("Mesh::Bake < Scene::Load < Game::Start < TEST"),
            in_test("Scene::Load < Game::Start < TEST")
        ),
        Grade::Alike
    );
}

#[test]
fn bare_signals_are_alike_unless_their_cases_tell_them_apart() {
    let in_case = |test| stackless(Segfault, "Segmentation fault", test);
    let anywhere = Crash::new(Segfault, "Segmentation fault".to_owned());
    assert_eq!(grade(in_case("A.One"), anywhere.clone()), Grade::Alike);
    assert_eq!(grade(in_case("A.One"), in_case("A.Two")), Grade::Unlike);
    assert_eq!(
        grade(crash(Segfault, "Cart::SumItems < Till::Print"), anywhere),
        Grade::Unlike
    );
}
