//! The released interface of `alibi-signatures`.

use std::borrow::Cow;
use std::error::Error;
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::io;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::str::FromStr;

use alibi_signatures::{
    Candidate, Catalog, Crash, DropReason, Evidence, Filed, Fingerprint, FingerprintId, Frame,
    FrameNote, IndexKey, Join, Kind, Limit, Match, Near, POSTINGS_PER_KEY, ParseIdError,
    RULES_VERSION, Report, Role, Rules, Scanner, SignatureId, Stack, StackRole, Suppression,
    explain, find_match, nominate, redact, scan_text,
};
use alibi_tests::logs::{LEDGER, PARSER, fixture};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

has_fields! { Report { crashes: Vec<Crash>, failed_tests: Vec<String>, limits_hit: Vec<Limit> } }
has_fields! {
    Crash {
        kind: Kind,
        message: String,
        frames: Vec<Frame>,
        from_handler: bool,
        other_stacks: Vec<Stack>,
        test: Option<String>,
        program: Option<String>,
        tool: String,
        place: Option<Frame>,
        subject: Option<String>,
        reason: Option<String>,
        excerpt: String,
        line: u64,
        leaked_bytes: Option<u64>,
    }
}
has_fields! {
    Frame {
        function: Option<String>,
        symbol: Option<String>,
        file: Option<String>,
        line: Option<u32>,
        module: Option<String>,
        offset: Option<u64>,
    }
}
has_fields! { Stack { role: StackRole, frames: Vec<Frame> } }
has_fields! { FrameNote { frame: Frame, role: Role } }
has_fields! { Suppression { tool: &'static str, text: String } }
has_fields! { Candidate { signature: SignatureId, fingerprint: Fingerprint, founder: bool } }
has_fields! { Match { join: Option<Join>, near: Vec<Near>, ambiguous: bool } }
has_fields! { Join { signature: SignatureId, via: FingerprintId, reason: String } }
has_fields! { Near { signature: SignatureId, reason: String } }
has_fields! { Filed { signature: SignatureId, matched: Match } }

const _: fn(u64) -> FingerprintId = FingerprintId;
const _: fn(u32) -> SignatureId = SignatureId;
const _: fn(u64) -> IndexKey = IndexKey;

const _: u32 = RULES_VERSION;
const _: usize = POSTINGS_PER_KEY;
const _: &[Kind] = Kind::ALL;

const _: fn(&Rules) -> Scanner = Scanner::new;
const _: fn(&mut Scanner, &[u8]) = Scanner::feed;
const _: fn(Scanner) -> Report = Scanner::finish;
const _: fn(&str, &Rules) -> Report = scan_text;
const _: fn(&str) -> Cow<'_, str> = redact;
const _: fn(Kind, String) -> Crash = Crash::new;
const _: fn(&Crash, &Rules) -> Option<Suppression> = Crash::suppression;
const _: fn(&Crash, &Rules) -> Vec<FrameNote> = explain;
const _: fn(&Stack, &Rules) -> Vec<FrameNote> = Stack::explain;
const _: fn(Kind) -> &'static str = Kind::as_str;
const _: fn(Kind) -> &'static str = Kind::name;
const _: fn(Kind) -> &'static str = Kind::meaning;
const _: fn(Evidence) -> &'static str = Evidence::as_str;
const _: fn(&Crash, &Rules) -> Fingerprint = Fingerprint::of;
const _: fn(&Fingerprint) -> u32 = Fingerprint::version;
const _: fn(&Fingerprint) -> Kind = Fingerprint::kind;
const _: fn(&Fingerprint) -> Evidence = Fingerprint::evidence;
const _: fn(&Fingerprint) -> Option<&str> = Fingerprint::culprit;
const _: fn(&Fingerprint) -> Option<&str> = Fingerprint::test;
const _: fn(&Fingerprint) -> String = Fingerprint::title;
const _: fn(&Fingerprint) -> FingerprintId = Fingerprint::id;
const _: fn(&Fingerprint) -> Vec<IndexKey> = Fingerprint::keys;
const _: fn(&mut Catalog, Fingerprint) -> Filed = Catalog::file;
const _: fn(&[Vec<FingerprintId>]) -> Vec<FingerprintId> = nominate;
const _: fn(&Fingerprint, &[Candidate]) -> Match = find_match;

implements! {
    [
        Candidate, Catalog, Crash, DropReason, Evidence, Filed, Fingerprint, FingerprintId, Frame,
        FrameNote, IndexKey, Join, Kind, Limit, Match, Near, ParseIdError, Report, Role, Rules,
        SignatureId, Stack, StackRole, Suppression,
    ]: Clone + Debug + Eq + UnwindSafe + RefUnwindSafe
}
implements! {
    [
        Crash, Evidence, Fingerprint, FingerprintId, Frame, IndexKey, Kind, Limit, Rules,
        SignatureId, Stack, StackRole,
    ]: Serialize + DeserializeOwned
}
implements! { [Evidence, FingerprintId, IndexKey, Kind, SignatureId]: Copy + Ord + Hash }
implements! { [Limit]: Copy + Ord }
implements! { [DropReason, Role, StackRole]: Copy }
implements! { [Frame, Stack, StackRole]: Hash }
implements! { [Catalog, Frame, Match, Report, Rules]: Default }
implements! { [DropReason, FingerprintId, Frame, Kind, Limit, SignatureId, StackRole]: Display }
implements! { [FingerprintId, SignatureId]: FromStr<Err = ParseIdError> }
implements! { [ParseIdError]: Error }
implements! { [Scanner]: Clone + Debug + io::Write + UnwindSafe + RefUnwindSafe }

#[test]
fn kinds_keep_their_names_and_their_order() {
    for (index, &kind) in Kind::ALL.iter().enumerate() {
        let (number, name) = match kind {
            Kind::DoubleFree => (0, "double-free"),
            Kind::InvalidFree => (1, "invalid-free"),
            Kind::HeapCorruption => (2, "heap-corruption"),
            Kind::UseAfterFree => (3, "use-after-free"),
            Kind::BufferOverflow => (4, "buffer-overflow"),
            Kind::StackOverflow => (5, "stack-overflow"),
            Kind::Segfault => (6, "segfault"),
            Kind::BusError => (7, "bus-error"),
            Kind::IllegalInstruction => (8, "illegal-instruction"),
            Kind::Arithmetic => (9, "arithmetic"),
            Kind::Abort => (10, "abort"),
            Kind::Assertion => (11, "assertion"),
            Kind::UncaughtException => (12, "uncaught-exception"),
            Kind::PureVirtual => (13, "pure-virtual"),
            Kind::Leak => (14, "leak"),
            Kind::DataRace => (15, "data-race"),
            Kind::Uninitialized => (16, "uninitialized"),
            Kind::UndefinedBehavior => (17, "undefined-behavior"),
            Kind::OutOfMemory => (18, "out-of-memory"),
            Kind::Panic => (19, "panic"),
        };
        assert_eq!((index, kind as usize), (number, number));
        assert_eq!([kind.as_str(), &kind.to_string()], [name, name]);
        assert_eq!(json!(kind), name);
    }
    assert_eq!(Kind::ALL.len(), 20);
}

#[test]
fn evidence_keeps_its_names_and_its_order() {
    let strongest_first = [Evidence::Stack, Evidence::Test, Evidence::Message];
    for evidence in strongest_first {
        let name = match evidence {
            Evidence::Stack => "stack",
            Evidence::Test => "test",
            Evidence::Message => "message",
        };
        assert_eq!(evidence.as_str(), name);
        assert_eq!(json!(evidence), name);
    }
    assert!(strongest_first.is_sorted());
}

#[test]
fn the_enums_that_can_grow_keep_their_variants() {
    let roles = [
        StackRole::Freed,
        StackRole::Allocated,
        StackRole::OtherThread,
        StackRole::Script,
    ];
    let names = json!(["freed", "allocated", "other-thread", "script"]);
    assert_eq!(json!(roles), names);

    let limits = [
        Limit::LineLength,
        Limit::Frames,
        Limit::Crashes,
        Limit::FailedTests,
    ];
    let names = json!(["line-length", "frames", "crashes", "failed-tests"]);
    assert_eq!(json!(limits), names);

    let reasons = [
        DropReason::Handler,
        DropReason::Allocator,
        DropReason::Runtime,
        DropReason::Wrapper,
        DropReason::ListedWrapper,
        DropReason::Harness,
        DropReason::Unnamed,
    ];
    assert!(reasons.iter().all(|reason| !reason.to_string().is_empty()));
}

#[test]
fn a_log_is_scanned_from_a_stream_or_from_text() {
    let (log, rules) = (fixture("double-free-gdb"), Rules::default());
    let mut scanner = Scanner::new(&rules);
    io::copy(&mut log.as_bytes(), &mut scanner).unwrap();

    for report in [scanner.finish(), scan_text(&log, &rules)] {
        let Report {
            crashes,
            failed_tests,
            limits_hit,
        } = report;
        assert_eq!(
            (crashes.len(), failed_tests, limits_hit),
            (1, vec![], vec![])
        );
        let fingerprint = Fingerprint::of(&crashes[0], &rules);
        assert_eq!(fingerprint.kind(), Kind::DoubleFree);
        assert_eq!(fingerprint.evidence(), Evidence::Stack);
        assert_eq!(fingerprint.culprit(), Some("shop::Session::LogOut"));
        assert_eq!(fingerprint.test(), Some("SessionTest.EndsAtClosingTime"));
        assert_eq!(fingerprint.version(), RULES_VERSION);
    }
}

#[test]
fn a_crash_from_a_callers_own_parser_is_explained_by_its_rules() {
    let rules: Rules = serde_json::from_value(json!({"wrappers": ["acme::Poke"]})).unwrap();
    let crash = crash_built_by_hand();

    let describe = |FrameNote { frame, role }| match role {
        Role::Blamed => format!("blamed {frame}"),
        Role::Kept => format!("kept {frame}"),
        Role::Dropped(reason) => format!("{reason} {frame}"),
    };
    let notes = Vec::from_iter(explain(&crash, &rules).into_iter().map(describe));

    let expected = [
        "listed wrapper acme::Poke at cart.cc:7",
        "blamed shop::Cart::Total at cart.cc:7",
        "kept shop::Checkout at cart.cc:7",
    ];
    assert_eq!(notes, expected);
    assert_eq!(crash.other_stacks[0].explain(&rules)[0].role, Role::Blamed);
}

#[test]
fn a_crash_that_a_caller_stored_as_json_is_read_back() {
    let frame = |function| json!({"function": function, "file": "cart.cc", "line": 7});
    let stored = json!({
        "kind": "use-after-free",
        "message": "heap-use-after-free",
        "frames": [frame("acme::Poke"), frame("shop::Cart::Total"), frame("shop::Checkout")],
        "other_stacks": [{"role": "freed", "frames": [frame("shop::Cart::Expire")]}],
        "test": "CartTest.Totals",
        "program": "shop_test",
        "tool": "AddressSanitizer",
        "excerpt": "",
        "line": 12,
    });

    assert_eq!(json!(crash_built_by_hand()), stored);
    let read: Crash = serde_json::from_value(stored).unwrap();
    assert_eq!(read, crash_built_by_hand());
}

#[test]
fn a_catalog_files_one_bug_under_one_signature() {
    let mut catalog = Catalog::default();
    let first = fingerprint(LEDGER);

    let Filed { signature, matched } = catalog.file(first.clone());
    let again = catalog.file(fingerprint(LEDGER.by_another_path()));
    let other = catalog.file(fingerprint(PARSER));

    let unmatched = Match {
        join: None,
        near: Vec::new(),
        ambiguous: false,
    };
    assert_eq!(matched, unmatched);
    assert_eq!(SignatureId::choices(first.id()).next(), Some(signature));
    assert_eq!(again.signature, signature);
    assert_ne!(other.signature, signature);
}

#[test]
fn a_callers_own_index_finds_a_join_and_a_near_match() {
    let (stored, new) = (fingerprint(LEDGER), fingerprint(LEDGER.by_another_path()));
    let listed = |key: &IndexKey| Vec::from_iter(stored.keys().contains(key).then(|| stored.id()));
    let postings = Vec::from_iter(new.keys().iter().map(listed));
    assert_eq!(nominate(&postings), [stored.id()]);

    let candidates = [Candidate {
        signature: SignatureId(7),
        fingerprint: stored.clone(),
        founder: true,
    }];
    let Join { signature, via, .. } = find_match(&new, &candidates).join.unwrap();
    assert_eq!((signature, via), (SignatureId(7), stored.id()));

    let Match { join, near, .. } = find_match(&fingerprint(LEDGER.lookalike()), &candidates);
    assert_eq!((join, near[0].signature), (None, SignatureId(7)));
}

#[test]
fn ids_keep_their_written_forms() {
    let ids = (SignatureId(0xbeef), FingerprintId(0xbeef), IndexKey(7));
    assert_eq!(json!(ids), json!(["0000beef", "000000000000beef", 7]));
    assert_eq!("0000beef".parse(), Ok(ids.0));
    assert!("0000beef".parse::<FingerprintId>().is_err());
}

#[test]
fn a_leak_has_a_suppression_and_a_secret_is_redacted() {
    let rules = Rules::default();
    let leak = &scan_text(&fixture("leak-asan"), &rules).crashes[0];

    let Suppression { tool, text } = leak.suppression(&rules).unwrap();

    assert_eq!(tool, "LeakSanitizer");
    assert!(text.starts_with("leak:"), "{text}");
    assert_eq!(redact("PASSWORD=hunter22"), "PASSWORD=[redacted]");
}

fn crash_built_by_hand() -> Crash {
    let frame = |function: &str| Frame {
        function: Some(function.into()),
        symbol: None,
        file: Some("cart.cc".into()),
        line: Some(7),
        module: None,
        offset: None,
    };
    Crash {
        kind: Kind::UseAfterFree,
        message: "heap-use-after-free".into(),
        frames: Vec::from(["acme::Poke", "shop::Cart::Total", "shop::Checkout"].map(frame)),
        from_handler: false,
        other_stacks: vec![Stack {
            role: StackRole::Freed,
            frames: vec![frame("shop::Cart::Expire")],
        }],
        test: Some("CartTest.Totals".into()),
        program: Some("shop_test".into()),
        tool: "AddressSanitizer".into(),
        place: None,
        subject: None,
        reason: None,
        excerpt: String::new(),
        line: 12,
        leaked_bytes: None,
    }
}

fn fingerprint(log: impl ToString) -> Fingerprint {
    let rules = Rules::default();
    Fingerprint::of(&scan_text(&log.to_string(), &rules).crashes[0], &rules)
}
