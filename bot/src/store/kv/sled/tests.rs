//! What only sled needs: starts that were killed, damage, reopening and compaction.

use std::fs;
use std::path::PathBuf;

use super::compaction::compact;
use super::open::MOST_BYTES_TO_REPLAY;
use super::*;

fn write(sled: &Sled, key: u32, value: Option<Vec<u8>>) {
    let batch = Batch {
        writes: [(key.to_be_bytes().into(), value)].into(),
        ..Batch::default()
    };
    sled.database.prepare_to_write().unwrap();
    sled.database.apply(batch).unwrap();
}

fn rows(sled: &Sled) -> Vec<Row> {
    (sled.database.read(|open| open.scan(&Span::everything()))).unwrap()
}

fn tallied_bytes(sled: &Sled) -> Option<u64> {
    sled.database.read(|open| Ok(open.tally.bytes)).unwrap()
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap();
    let mut paths: Vec<_> = entries.map(|it| it.unwrap().path()).collect();
    paths.sort();
    paths
}

/// Opens a closed store as a release without tallies and seals did.
fn open_bare(data_dir: &Path) -> sled::Db {
    let open = || sled::open(data_dir.join("store")).ok();
    (std::iter::repeat_with(open)
        .take(1_000_000)
        .flatten()
        .next())
    .unwrap()
}

fn problem_in(data_dir: &Path) -> String {
    match Sled::open(data_dir).map(drop) {
        Err(StoreError::Damaged { problem, .. }) => problem,
        other => panic!("no damage was found: {other:?}"),
    }
}

#[test]
fn a_first_start_that_was_killed_at_any_step_starts_again() {
    let unfinished = |data_dir: &Path| {
        fs::create_dir(data_dir.join("store.import")).unwrap();
        fs::write(data_dir.join("store.import/conf"), "segment_size: 52").unwrap();
    };
    let finished = |data_dir: &Path| drop(Sled::open(data_dir).unwrap());
    let premade = |data_dir: &Path| fs::create_dir(data_dir.join("store")).unwrap();
    for leave in [|_: &Path| {}, premade, unfinished, finished] {
        let folder = tempfile::tempdir().unwrap();
        let (format, store) = (folder.path().join("format"), folder.path().join("store"));
        leave(folder.path());
        fs::write(&format, "").unwrap();

        assert_eq!(rows(&Sled::open(folder.path()).unwrap()), []);

        assert_eq!(fs::read_to_string(&format).unwrap(), "1\n");
        assert_eq!(entries(folder.path()), [format, store]);
    }
}

#[test]
fn leftovers_are_removed_but_not_under_a_running_server() {
    let folder = tempfile::tempdir().unwrap();
    let running = Sled::open(folder.path()).unwrap();
    write(&running, 1, Some(vec![1]));
    let index = folder.path().join("store/snap.7FFFFFFFFFFFFFF0.generating");
    let (staged, replaced) = (
        folder.path().join("store.import"),
        folder.path().join("store.old"),
    );
    fs::write(&index, "").unwrap();
    fs::create_dir(&staged).unwrap();

    let second = Sled::open(folder.path());
    assert!(matches!(second, Err(StoreError::InUse(_))));
    assert!(index.exists() && staged.exists());

    drop(running);
    fs::create_dir(&replaced).unwrap();
    assert_eq!(rows(&Sled::open(folder.path()).unwrap()).len(), 1);
    assert!(!index.exists() && !staged.exists() && !replaced.exists());
}

#[test]
fn a_file_that_has_lost_its_last_commits_is_refused_until_the_seal_is_removed() {
    let folder = tempfile::tempdir().unwrap();
    let sled = Sled::open(folder.path()).unwrap();
    let db = folder.path().join("store/db");
    write(&sled, 1, Some(vec![1]));
    sled.database.flush().unwrap();
    let earlier = fs::read(&db).unwrap();
    write(&sled, 2, Some(vec![2]));
    drop(sled);
    fs::write(&db, earlier).unwrap();

    for _ in 0..2 {
        let problem = problem_in(folder.path());
        assert!(problem.contains("holds only the first"), "{problem}");
    }

    fs::remove_file(folder.path().join("store/seal")).unwrap();
    assert_eq!(rows(&Sled::open(folder.path()).unwrap()).len(), 1);
}

#[test]
fn a_missing_or_garbled_blob_is_found() {
    let harms: [fn(PathBuf); 2] = [
        |blob| fs::remove_file(blob).unwrap(),
        |blob| fs::write(blob, "not what was written").unwrap(),
    ];
    for (harm, is_indexed) in harms.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let folder = tempfile::tempdir().unwrap();
        write(
            &Sled::open(folder.path()).unwrap(),
            1,
            Some(vec![1; 1 << 20]),
        );
        if is_indexed {
            Sled::open(folder.path()).unwrap();
        }
        let blobs = entries(&folder.path().join("store/blobs"));
        blobs.into_iter().for_each(harm);

        let problem = problem_in(folder.path());
        let signs = ["store/blobs", "were stored", "holds only the first"];
        assert!(signs.iter().any(|it| problem.contains(it)), "{problem}");
    }
}

#[test]
fn a_database_that_sled_has_made_anew_does_not_pass_for_an_earlier_releases() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("format"), "1\n").unwrap();
    open_bare(folder.path()).flush().unwrap();

    assert_eq!(problem_in(folder.path()), "`store/db` holds no records");
}

#[tokio::test]
async fn what_an_earlier_release_wrote_meanwhile_is_no_damage() {
    let folder = tempfile::tempdir().unwrap();
    write(&Sled::open(folder.path()).unwrap(), 1, Some(vec![1]));
    let bare = open_bare(folder.path());
    bare.insert("after a rollback", "1").unwrap();
    bare.flush().unwrap();
    drop(bare);

    let sled = Sled::open(folder.path()).unwrap();
    assert_eq!((rows(&sled).len(), tallied_bytes(&sled)), (2, None));

    compact(&sled.database, sled.turn().await).unwrap();
    assert_eq!(tallied_bytes(&sled), Some(22));
}

#[test]
fn reopening_after_many_writes_loses_none_and_waits_for_an_export() {
    let sled = Sled::temporary().unwrap();
    let mut export = Snapshot::of(&sled.database).unwrap();
    let count = (MOST_BYTES_TO_REPLAY >> 20) + 2;
    (0..count).for_each(|key| write(&sled, key as u32, Some(vec![1; 1 << 20])));
    assert_eq!(export.next_page().unwrap(), None);

    drop(export);
    sled.database.prepare_to_write().unwrap();

    let bytes_written = sled.database.read(|open| Ok(open.bytes_written));
    assert_eq!(bytes_written.unwrap(), 0);
    assert_eq!(rows(&sled).len(), count);
}

#[tokio::test]
async fn a_compaction_keeps_what_is_written_meanwhile() {
    const ROWS: u32 = 2000;
    let sled = Sled::temporary().unwrap();
    (0..ROWS).for_each(|key| write(&sled, key, Some(vec![0; 500])));
    let mut expected: Vec<_> = (0..ROWS).map(|_| Some(vec![0; 500])).collect();

    let (database, turn) = (Arc::clone(&sled.database), sled.turn().await);
    let compaction = std::thread::spawn(move || compact(&database, turn));
    for change in (0u32..).take_while(|_| !compaction.is_finished()) {
        let key = change * 7 % ROWS;
        let value = (change % 3 != 0).then(|| change.to_be_bytes().to_vec());
        write(&sled, key, value.clone());
        expected[key as usize] = value;
    }
    compaction.join().unwrap().unwrap();

    let values = rows(&sled).into_iter().map(|row| row.value);
    assert!(values.eq(expected.into_iter().flatten()));
    sled.verify().await.unwrap();
}

#[tokio::test]
async fn a_compaction_gives_way_to_an_export_and_leaves_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let sled = Sled::open(folder.path()).unwrap();
    write(&sled, 1, Some(vec![1]));
    let before = entries(folder.path());
    let mut export = Snapshot::of(&sled.database).unwrap();

    let error = compact(&sled.database, sled.turn().await).unwrap_err();

    assert!(error.to_string().contains("an export is under way"));
    assert_eq!(export.next_page().unwrap(), Some(rows(&sled)));
    assert_eq!(entries(folder.path()), before);
}

#[cfg(unix)]
#[tokio::test]
async fn a_store_behind_a_link_works_and_stays_where_it_is() {
    let (folder, elsewhere) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    std::os::unix::fs::symlink(elsewhere.path(), folder.path().join("store")).unwrap();
    let sled = Sled::open(folder.path()).unwrap();
    write(&sled, 1, Some(vec![1]));

    let error = compact(&sled.database, sled.turn().await).unwrap_err();

    assert!(error.to_string().contains("a link or a mount point"));
    assert!(folder.path().join("store").is_symlink() && rows(&sled).len() == 1);
}
