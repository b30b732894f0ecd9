//! The conformance suite: what both back ends must do alike.

use std::hash::{BuildHasher, RandomState};
use std::{env, fs};

use futures_util::future::join_all;
use futures_util::{StreamExt, TryStreamExt};
use serde::Deserialize;

use super::schema::TableSchema;
use super::*;

/// Makes two tests of each `async fn(Store)`: one on sled, and an ignored one on PostgreSQL.
macro_rules! on_both_back_ends {
    ($($test:ident,)*) => {
        mod on_sled {$(
            #[tokio::test(flavor = "multi_thread")]
            async fn $test() {
                super::$test($crate::store::kv::Store::temporary()).await;
            }
        )*}

        mod on_postgres {$(
            #[tokio::test(flavor = "multi_thread")]
            #[ignore = "needs ALIBI_TEST_DATABASE_URL"]
            async fn $test() {
                super::$test($crate::store::kv::tests::postgres_store().await).await;
            }
        )*}
    };
}

pub(crate) use on_both_back_ends;

on_both_back_ends! {
    writes_are_private_until_committed,
    scans_follow_prefix_direction_and_limit,
    scans_see_pending_writes,
    long_scans_miss_nothing,
    a_conflict_applies_none_of_the_batch,
    racing_writers_lose_no_update,
    the_longest_key_fits_and_a_longer_one_is_refused,
    an_export_shows_one_moment,
    exports_move_between_back_ends_unchanged,
    a_bad_export_changes_nothing,
    an_import_replaces_records_only_when_told_to,
    what_belongs_to_the_server_is_neither_exported_nor_replaced,
}

/// An empty store, in a schema of its own.
pub async fn postgres_store() -> Store {
    Store::connect(&fresh_database_url()).await.unwrap()
}

fn fresh_database_url() -> SecretString {
    let url = env::var("ALIBI_TEST_DATABASE_URL").expect("`.ci/postgres start` prints a URL");
    let separator = if url.contains('?') { '&' } else { '?' };
    let schema = RandomState::new().hash_one(());
    format!("{url}{separator}options=-csearch_path%3Dtest_{schema}").into()
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Cell(u32);

impl Record for Cell {
    const TABLE: &'static str = "cell";
    type Key = (u8, u32);
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Note(String);

impl Record for Note {
    const TABLE: &'static str = "cell.note";
    type Key = String;
}

fn tables() -> [TableSchema; 2] {
    [TableSchema::of::<Cell>(), TableSchema::of::<Note>()]
}

async fn fill(store: &Store, row: u8, columns: impl IntoIterator<Item = u32>) {
    let mut txn = store.txn();
    for column in columns {
        txn.put(&(row, column), &Cell(column));
    }
    txn.commit_durably().await.unwrap();
}

async fn row(txn: &Txn, row: u8, scan: Scan) -> Vec<u32> {
    let cells = txn.scan::<Cell>(&(row,), scan).await.unwrap();
    cells.into_iter().map(|(_, Cell(value))| value).collect()
}

async fn exported(store: &Store) -> String {
    let bytes = store.export().await.unwrap().try_concat().await.unwrap();
    String::from_utf8(bytes).unwrap()
}

async fn writes_are_private_until_committed(store: Store) {
    let mut txn = store.txn();
    txn.put(&(1, 1), &Cell(7));
    assert_eq!(txn.get(&(1, 1)).await.unwrap(), Some(Cell(7)));
    assert_eq!(store.txn().get::<Cell>(&(1, 1)).await.unwrap(), None);
    txn.commit().await.unwrap();

    let mut txn = store.txn();
    txn.delete::<Cell>(&(1, 1));
    assert_eq!(txn.get::<Cell>(&(1, 1)).await.unwrap(), None);
    assert_eq!(store.txn().get(&(1, 1)).await.unwrap(), Some(Cell(7)));
    txn.commit().await.unwrap();
    assert_eq!(store.txn().get::<Cell>(&(1, 1)).await.unwrap(), None);
}

async fn scans_follow_prefix_direction_and_limit(store: Store) {
    fill(&store, 254, [9]).await;
    fill(&store, 255, [1, 255, 256, u32::MAX]).await;
    let mut txn = store.txn();
    txn.put(&"neighbour".to_owned(), &Note(String::new()));
    txn.commit().await.unwrap();

    let txn = store.txn();
    let scan = |scan| row(&txn, 255, scan);
    assert_eq!(scan(Scan::all()).await, [1, 255, 256, u32::MAX]);
    assert_eq!(scan(Scan::last(2)).await, [u32::MAX, 256]);
    assert_eq!(scan(Scan::first(1).after(&(255u8, 255u32))).await, [256]);
    assert_eq!(scan(Scan::last(9).after(&(255u8, 256u32))).await, [255, 1]);
    assert_eq!(scan(Scan::first(9).after(&(255u8,))).await, [0; 0]);
    assert_eq!(scan(Scan::first(0)).await, [0; 0]);
    assert_eq!(txn.scan::<Cell>(&(), Scan::all()).await.unwrap().len(), 5);
}

async fn scans_see_pending_writes(store: Store) {
    fill(&store, 1, [10, 20, 30, 40, 50]).await;
    let mut txn = store.txn();
    txn.delete::<Cell>(&(1, 10));
    txn.delete::<Cell>(&(1, 20));
    txn.put(&(1, 30), &Cell(33));
    txn.put(&(1, 60), &Cell(60));
    assert_eq!(row(&txn, 1, Scan::first(2)).await, [33, 40]);
    assert_eq!(row(&txn, 1, Scan::last(2)).await, [60, 50]);
}

async fn long_scans_miss_nothing(store: Store) {
    fill(&store, 1, 0..2500).await;
    let txn = store.txn();
    assert!(row(&txn, 1, Scan::all()).await.into_iter().eq(0..2500));
    let highest = row(&txn, 1, Scan::last(2000)).await;
    assert!(highest.into_iter().eq((500..2500).rev()));
}

async fn a_conflict_applies_none_of_the_batch(store: Store) {
    let mut late = store.txn();
    assert_eq!(late.watch::<Cell>(&(1, 1)).await.unwrap(), None);
    late.put(&(1, 2), &Cell(2));
    fill(&store, 1, [1]).await;
    assert!(matches!(late.commit().await, Err(StoreError::Conflict)));
    assert_eq!(row(&store.txn(), 1, Scan::all()).await, [1]);
}

async fn racing_writers_lose_no_update(store: Store) {
    let add_twenty = async |store: Store| {
        let mut added = 0;
        while added < 20 {
            let mut txn = store.txn();
            let Cell(sum) = txn.watch(&(1, 1)).await.unwrap().unwrap_or(Cell(0));
            txn.put(&(1, 1), &Cell(sum + 1));
            match txn.commit().await {
                Err(StoreError::Conflict) => {}
                result => added += result.map(|()| 1).unwrap(),
            }
        }
    };
    join_all((0..6).map(|_| add_twenty(store.clone()))).await;
    assert_eq!(row(&store.txn(), 1, Scan::all()).await, [120]);
}

async fn the_longest_key_fits_and_a_longer_one_is_refused(store: Store) {
    // PostgreSQL compresses keys, which must not be what makes this one fit.
    let random = RandomState::new();
    let noise = (0..).map(|it: u32| char::from(32 + (random.hash_one(it) % 95) as u8));
    let longest: String = noise.take(LONGEST_KEY - Note::TABLE.len() - 3).collect();
    let mut txn = store.txn();
    txn.put(&longest, &Note("\0 é".to_owned()));
    txn.clone().commit().await.unwrap();

    txn.put(&(longest + "x"), &Note(String::new()));
    let error = txn.commit().await.unwrap_err().to_string();
    assert!(error.contains("longer than 2048 bytes"), "{error}");
}

async fn an_export_shows_one_moment(store: Store) {
    fill(&store, 1, 0..2500).await;
    let before = exported(&store).await;

    let mut export = store.export().await.unwrap();
    let begun: Vec<u8> = export.by_ref().take(2).try_concat().await.unwrap();
    let mut txn = store.txn();
    txn.put(&(1, 2000), &Cell(0));
    txn.delete::<Cell>(&(1, 2001));
    txn.commit().await.unwrap();
    fill(&store, 1, 2000..4000).await;

    let rest = export.try_concat().await.unwrap();
    assert!([begun, rest].concat() == before.as_bytes());
}

async fn exports_move_between_back_ends_unchanged(store: Store) {
    let (origin, destination) = (Store::temporary(), Store::temporary());
    fill(&origin, 1, 0..1500).await;
    let mut txn = origin.txn();
    txn.put(&"a\0b".to_owned(), &Note("line\nbreak \0 é".to_owned()));
    txn.commit().await.unwrap();

    for (from, to) in [(&origin, &store), (&store, &destination)] {
        let export = exported(from).await;
        let total = to
            .import(export.as_bytes(), &tables(), Existing::Refuse)
            .await;
        assert_eq!(total.unwrap(), Total { records: 1501 });
    }
    assert!(exported(&destination).await == exported(&origin).await);
    assert_eq!(row(&destination.txn(), 1, Scan::last(1)).await, [1499]);
}

async fn a_bad_export_changes_nothing(store: Store) {
    let other = Store::temporary();
    fill(&other, 2, 0..1500).await;
    let good = exported(&other).await;
    fill(&store, 1, [1]).await;
    let before = exported(&store).await;

    let without = |line: &str| good.replace(&format!("{line}\n"), "");
    let last_record = good.lines().nth(1500).unwrap();
    for (bad, problem) in [
        (String::new(), "line 1: this is not the header"),
        (good.replacen(":1", ":2", 1), "line 1: a newer version"),
        (
            without(r#"{"records":1500}"#),
            "line 1502: the export is cut",
        ),
        (good[..good.len() - 30].into(), "line 1501: not a record"),
        (
            without(last_record),
            "expected 1500 records, but found 1499",
        ),
        (good.replace("000005db", "000005da"), "repeated"),
        (good.replace("000005db", "xyz"), "not hex"),
        (
            good.replace("000005db", "0005db"),
            "line 1501: not a record of `cell`: its key is malformed",
        ),
        (good.replace("000005db", "000005db00"), "key is malformed"),
        (
            good.replace(":1499}", ":[]}"),
            "line 1501: not a record of `cell`: invalid type: sequence, expected u32. Nothing",
        ),
        (
            good.replacen("cell", "call", 1),
            "line 2: this version of Alibi has no table `call`",
        ),
        (good.repeat(2), "line 1503: there is more"),
    ] {
        let result = store
            .import(bad.as_bytes(), &tables(), Existing::Replace)
            .await;
        let error = result.unwrap_err().to_string();
        assert!(error.contains(problem), "{error}");
        assert_eq!(exported(&store).await, before);
    }
}

async fn an_import_replaces_records_only_when_told_to(store: Store) {
    fill(&store, 1, [1]).await;
    let backup = exported(&store).await;
    fill(&store, 1, [2]).await;

    let refused = store
        .import(backup.as_bytes(), &tables(), Existing::Refuse)
        .await;
    assert!(matches!(refused, Err(StoreError::NotEmpty)));
    assert_eq!(row(&store.txn(), 1, Scan::all()).await, [1, 2]);

    let replaced = store
        .import(backup.as_bytes(), &tables(), Existing::Replace)
        .await;
    assert_eq!(replaced.unwrap(), Total { records: 1 });
    fill(&store, 1, [3]).await;
    assert_eq!(row(&store.txn(), 1, Scan::all()).await, [1, 3]);
}

async fn what_belongs_to_the_server_is_neither_exported_nor_replaced(store: Store) {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Secret;

    impl Record for Secret {
        const TABLE: &'static str = "runtime.secret";
        type Key = ();
    }

    let mut txn = store.txn();
    txn.put(&(), &Secret);
    txn.commit().await.unwrap();

    let export = exported(&store).await;
    let total = store
        .import(export.as_bytes(), &tables(), Existing::Refuse)
        .await;
    assert_eq!(total.unwrap(), Total { records: 0 });
    assert_eq!(store.txn().get(&()).await.unwrap(), Some(Secret));
}

#[tokio::test]
async fn sled_belongs_to_one_process_until_it_is_closed() {
    let folder = tempfile::tempdir().unwrap();
    let first = Store::open_sled(folder.path()).unwrap();
    fill(&first, 1, [1]).await;
    let second = Store::open_sled(folder.path());
    assert!(matches!(second, Err(StoreError::InUse(_))));

    first.close();
    let second = Store::open_sled(folder.path()).unwrap();
    assert_eq!(row(&second.txn(), 1, Scan::all()).await, [1]);
    assert!(first.check().await.is_err());
}

#[tokio::test]
async fn an_import_killed_in_the_middle_of_its_swap_is_undone() {
    let folder = tempfile::tempdir().unwrap();
    fill(&Store::open_sled(folder.path()).unwrap(), 1, [1]).await;
    fs::create_dir(folder.path().join("store.import")).unwrap();
    fs::rename(folder.path().join("store"), folder.path().join("store.old")).unwrap();

    let store = Store::open_sled(folder.path()).unwrap();
    assert_eq!(row(&store.txn(), 1, Scan::all()).await, [1]);
    assert!(!folder.path().join("store.import").exists());
}

#[tokio::test]
#[ignore = "needs ALIBI_TEST_DATABASE_URL"]
async fn replicas_that_start_together_set_up_one_schema() {
    let url = fresh_database_url();
    let stores = join_all((0..8).map(|_| Store::connect(&url))).await;
    for (column, store) in (0..).zip(stores) {
        let store = store.unwrap();
        fill(&store, 1, [column]).await;
        let columns = row(&store.txn(), 1, Scan::all()).await;
        assert!(columns.into_iter().eq(0..=column));
    }
}

#[tokio::test]
#[ignore = "needs ALIBI_TEST_DATABASE_URL"]
async fn a_database_of_a_newer_format_is_refused() {
    let url = fresh_database_url();
    Store::connect(&url).await.unwrap();
    let plain = secrecy::ExposeSecret::expose_secret(&url);
    let (client, connection) =
        (tokio_postgres::connect(plain, tokio_postgres::NoTls).await).unwrap();
    tokio::spawn(connection);
    let upgrade = "UPDATE alibi_format SET version = 2; DROP TABLE alibi_records";
    client.batch_execute(upgrade).await.unwrap();

    let refused = Store::connect(&url).await;
    assert!(matches!(refused, Err(StoreError::NewerFormat(2))));
    assert!(client.batch_execute("TABLE alibi_records").await.is_err());
}
