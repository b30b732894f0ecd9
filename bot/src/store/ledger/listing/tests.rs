use alibi_signatures::{Fingerprint, FingerprintId, Kind, Rules};
use serde_json::json;

use super::search::{CARDS_A_WALK, RARE};
use super::*;
use crate::model::{
    Day, Ignore, Issue, IssueKind, IssueNumber, IssueState, RepoId, Tracker, Visibility,
};
use crate::rules::examples::{days_ago, now, on_pull, sighting};
use crate::store::kv::{Scan, Store};
use crate::store::ledger::Start;

const REPO: RepoId = RepoId(1);

/// Seen on so many pull requests, last as many days ago.
fn signature(id: u32, title: &str, pulls: u64) -> Signature {
    let crash = serde_json::from_value(json!({"kind": "abort", "message": "Aborted"})).unwrap();
    let shape = Fingerprint::of(&crash, &Rules::default());
    let mut signature = Signature::new(SignatureId(id), FingerprintId(0), &shape, now());
    signature.title = title.to_owned();
    for pull in 0..pulls {
        let sighting = sighting(on_pull(pull, "master"), pulls as i64);
        signature.totals.count(&sighting);
    }
    signature
}

async fn holding(signatures: impl IntoIterator<Item = Signature>) -> Ledger {
    let mut ledger = Ledger::new(Store::temporary().txn(), REPO);
    for signature in signatures {
        ledger.save_signature(&signature).await.unwrap();
    }
    ledger
}

fn searching(text: &str) -> Search {
    Search {
        list: List::Seen,
        order: Order::Pulls,
        text: text.to_owned(),
        kind: None,
        label: None,
        state: None,
        needs_issue: false,
        only_hidden: false,
        after: None,
        limit: 25,
    }
}

async fn pages(ledger: &Ledger, mut search: Search) -> Vec<Vec<u32>> {
    let mut pages = Vec::new();
    loop {
        let found = ledger
            .search(&search, Audience::Public, now())
            .await
            .unwrap();
        pages.push(found.signatures.iter().map(|found| found.id.0).collect());
        match found.next {
            Some(next) => search.after = Some(next.to_string().parse().unwrap()),
            None => return pages,
        }
    }
}

async fn ids(ledger: &Ledger, search: Search) -> Vec<u32> {
    pages(ledger, search).await.concat()
}

#[tokio::test]
async fn signatures_are_ranked_and_those_never_seen_are_apart() {
    let ledger =
        holding([(1, 2), (2, 3), (3, 1), (4, 0)].map(|(id, n)| signature(id, "Abort", n))).await;
    for text in ["", "abort"] {
        let search = || searching(text);
        assert_eq!(ids(&ledger, search()).await, [2, 1, 3]);
        let (order, list) = (Order::Recent, List::Pasted);
        assert_eq!(ids(&ledger, Search { order, ..search() }).await, [3, 1, 2]);
        assert_eq!(ids(&ledger, Search { list, ..search() }).await, [4]);
    }
}

#[tokio::test]
async fn a_search_may_start_at_any_word_or_hump() {
    let ledger = holding([
        signature(0xa1, "Abort in net::ReadHTTPBody", 2),
        signature(0xb2, "Abort in read_header", 1),
    ])
    .await;
    for text in ["net::readhttpbody", "HTTP", "body ABORT", "000000a1"] {
        assert_eq!(ids(&ledger, searching(text)).await, [0xa1], "{text}");
    }
    assert_eq!(ids(&ledger, searching("rea")).await, [0xa1, 0xb2]);
    assert_eq!(pages(&ledger, searching("ttp")).await, [[0; 0]]);
}

#[tokio::test]
async fn filters_follow_issues_and_time() {
    let mut signatures = [1, 2, 3, 4].map(|id| signature(id, "Abort", 1));
    signatures[0].tracker = Some(Tracker::Here(IssueNumber(7)));
    signatures[0].labels.insert("gpu".to_owned());
    signatures[1].labels.insert("gpu tests".to_owned());
    signatures[1].ignore = Some(Ignore { until: None });
    signatures[2].ignore = Some(Ignore {
        until: Some(days_ago(1)),
    });
    signatures[3].kind = Kind::Leak;
    let mut ledger = holding(signatures).await;
    let state = |state| Search {
        state: Some(state),
        ..searching("")
    };

    assert_eq!(ids(&ledger, state(SignatureState::Ignored)).await, [2]);
    assert_eq!(ids(&ledger, state(SignatureState::Untracked)).await, [4, 3]);
    assert_eq!(ids(&ledger, state(SignatureState::Open)).await, [1]);
    let mut issue = Issue::new(IssueNumber(7), IssueKind::Own, "alibi", now());
    issue.state = IssueState::Completed {
        at: now(),
        fix: None,
    };
    ledger.save_issue(&issue);
    assert_eq!(ids(&ledger, state(SignatureState::Open)).await, [0; 0]);
    assert_eq!(ids(&ledger, state(SignatureState::Fixed)).await, [1]);

    let (kind, label) = (Some(Kind::Leak), Some("gpu".to_owned()));
    assert_eq!(
        ids(
            &ledger,
            Search {
                kind,
                ..searching("")
            }
        )
        .await,
        [4]
    );
    assert_eq!(
        ids(
            &ledger,
            Search {
                label,
                ..searching("")
            }
        )
        .await,
        [1]
    );
}

#[tokio::test]
async fn paging_gives_each_signature_once_for_rare_and_common_terms() {
    let title = |id| if id <= 50 { "common rare" } else { "common" };
    let count = RARE as u32 + 10;
    let ledger = holding((1..=count).map(|id| signature(id, title(id), 1))).await;

    let common = ids(&ledger, searching("common")).await;
    assert_eq!(common, Vec::from_iter((1..=count).rev()));
    let rare = pages(&ledger, searching("rare")).await;
    assert_eq!(rare, [26..=50, 1..=25].map(|ids| Vec::from_iter(ids.rev())));
}

#[tokio::test]
async fn a_long_walk_stops_and_can_be_taken_up_again() {
    let title = |id: u32| match id {
        1 => "odd even",
        _ => ["even", "odd"][id as usize % 2],
    };
    let mut ledger = holding((1..=2 * RARE as u32).map(|id| signature(id, title(id), 1))).await;
    let other = signature(0, "other", 1);
    let text = SearchText::of(names::own_names(&other));
    let (order, card) = (Order::Pulls, Card::of(&other, &sketch(&text)));
    for id in 0..CARDS_A_WALK {
        let place = format!("ffffffffff-{id:08x}").parse().unwrap();
        ledger.put((List::Seen, order, place), &card);
    }
    let found = pages(&ledger, searching("odd even")).await;
    assert_eq!((&found[0], found.concat()), (&vec![], vec![1]));
}

#[tokio::test]
async fn a_walk_never_stops_at_a_hidden_signatures_place() {
    let mut ledger = holding([1, 2, 3].map(|id| signature(id, "Abort", 1))).await;
    let mut hidden = signature(0, "Abort", 1);
    hidden.visibility = Visibility::Hidden;
    for id in 0..=CARDS_A_WALK {
        let place = format!("ffffffffff-{id:08x}").parse().unwrap();
        ledger.put((List::Seen, Order::Pulls, place), &Card::of(&hidden, ""));
    }
    let found = ledger.search(&searching(""), Audience::Public, now()).await;
    assert_eq!(found.unwrap().next.map(|it| it.id), Some(SignatureId(3)));
}

#[tokio::test]
async fn paging_back_gives_the_same_pages_for_rare_and_common_terms() {
    let title = |id| if id <= 60 { "common rare" } else { "common" };
    let ledger = holding((1..=RARE as u32 + 10).map(|id| signature(id, title(id), 1))).await;
    for text in ["", "common", "rare"] {
        let (search, mut start, mut forwards) = (searching(text), Start::Top, Vec::new());
        let from = async |start| {
            let page = ledger.search_from(&search, start, Audience::Public, now());
            page.await.unwrap()
        };
        let mut page = loop {
            let page = from(start).await;
            let Some(next) = page.next else { break page };
            forwards.push(page.signatures);
            start = Start::After(next);
        };
        while let Some(previous) = page.previous {
            page = from(Start::UpTo(previous)).await;
            assert_eq!(Some(&page.signatures), forwards.pop().as_ref(), "{text}");
        }
        assert!(forwards.is_empty(), "{text}");
    }
}

#[test]
fn a_sketch_passes_every_start_of_its_words_and_few_others() {
    let names = (0..60).map(|it| words::Name::Text(format!("w{it}xAppend{it}Node")));
    let text = SearchText::of(names);
    let sketched = sketch(&text);
    let passes = |query: &str| sketch::may_match(&words::Query::parse(query))(&sketched);
    for word in text.words() {
        assert!((1..=word.len()).all(|end| passes(&word[..end])), "{word}");
    }
    let letters = || 'a'..='v';
    let others = letters().flat_map(|one| letters().map(move |two| format!("q{one}{two}")));
    assert!(others.filter(|it| passes(it)).count() < 22 * 22 / 8);
}

#[tokio::test]
async fn nothing_is_left_of_a_merged_or_forgotten_signature() {
    let (mut merged, mut kept) = (signature(1, "one", 2), signature(2, "other", 0));
    let mut ledger = holding([merged.clone(), kept.clone()]).await;
    merged.merged_into = Some(kept.id);
    kept.totals = merged.totals.clone();
    ledger.save_signature(&merged).await.unwrap();
    ledger.save_signature(&kept).await.unwrap();

    assert_eq!(ids(&ledger, searching("")).await, [2]);
    let totals = ledger.totals(Audience::Public).await.unwrap();
    assert_eq!((totals.seen, totals.pasted), (1, 0));
    assert_eq!(totals.days, [(Day::of(days_ago(2)), 2)].into());

    ledger.forget_signature(&kept).await.unwrap();
    assert!(ledger.all::<WordUsers>(()).await.unwrap().is_empty());
    assert!(ledger.all::<SearchText>(()).await.unwrap().is_empty());
    assert!(
        ledger
            .scan::<Card>((), Scan::all())
            .await
            .unwrap()
            .is_empty()
    );
    assert!(
        ledger
            .scan::<Mention>((), Scan::all())
            .await
            .unwrap()
            .is_empty()
    );
    assert_eq!(
        ledger.totals(Audience::Public).await.unwrap().kinds,
        [].into()
    );
}
