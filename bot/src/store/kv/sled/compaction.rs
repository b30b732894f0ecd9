//! Gives wasted space back, by copying the rows into a new database while the server works on.
//!
//! sled appends every change to its file, with whole pages as they split, and its own thread frees
//! at most one segment a tick. So a burst grows the file, which then hardly ever shrinks.

use std::sync::Arc;
use std::thread;

use super::database::Database;
use super::folder::Former;
use super::open::{Open, TICK_WHILE_FILLING};
use super::snapshot::Snapshot;
use super::staging::{Staged, Turn};
use super::tally::Tally;
use super::unavailable;
use crate::store::kv::StoreError;

/// A smaller file is mostly the segments that sled is writing to.
const SMALLEST_FILE: u64 = 6 << 20;
/// The copy stops before it takes the room that commits need.
const ROOM_FOR_COMMITS: u64 = 32 << 20;
/// The copy pauses after this much, so that sled frees segments as fast as they fill.
const BYTES_A_TICK: u64 = 64 << 10;
/// More commits than this between two looks are a burst.
const MOST_COMMITS_WHEN_CALM: u64 = 100;

/// Whether the file is a fifth larger than a copy would be, and so at least twice its rows. In a
/// burst, which a copy would slow down and soon outgrow, it may grow four times as large, as long
/// as that leaves ample room for the copy.
pub fn is_due(file_size: u64, tally: Tally, new_commits: u64, free: u64) -> bool {
    let copy = least_size(tally) + tally.overhead;
    let limit = SMALLEST_FILE.max(copy + copy / 5);
    let can_wait = new_commits > MOST_COMMITS_WHEN_CALM && free > 2 * room_for_copy(tally);
    file_size > if can_wait { 4 * limit } else { limit }
}

fn room_for_copy(tally: Tally) -> u64 {
    2 * tally.bytes.unwrap_or(0) + ROOM_FOR_COMMITS
}

/// Even a new file is not full, since sled leaves a segment alone while half of it is in use.
fn least_size(tally: Tally) -> u64 {
    tally.bytes.unwrap_or(0) * 5 / 3
}

/// On an error the database stays as it was.
pub fn compact(database: &Arc<Database>, turn: Turn) -> Result<(), StoreError> {
    let room = database.read(|open| Ok(room_for_copy(open.tally)))?;
    database.folder.check_room(room)?;
    let mut staged = Staged::beside(Arc::clone(database), turn)?;
    let mut start = Snapshot::of(database)?;
    copy_rows(database, &mut start, &mut staged.open)?;
    let mut staged = staged.settled()?;
    let copy = &mut staged.open;
    copy.tally.overhead = copy.file_size().saturating_sub(least_size(copy.tally));

    // What changed meanwhile is copied in two rounds, so that commits wait only for a short one.
    let lately = Snapshot::of(database)?;
    for key in database.read(|open| start.changed_keys(open))? {
        let value = database.read(|open| open.get(&key))?;
        copy.set(&key, value)?;
    }
    drop(start);
    staged.switch(Former::Discard, |copy, current| {
        let current = current?;
        if current.undos.in_use() > 1 {
            return Err(unavailable("an export is under way"));
        }
        let keys = lately.changed_keys(current)?;
        (keys.iter()).try_for_each(|key| copy.set(key, current.get(key)?))
    })
}

fn copy_rows(database: &Database, from: &mut Snapshot, to: &mut Open) -> Result<(), StoreError> {
    let mut since_pause = 0;
    while let Some(page) = from.next_page()? {
        database.folder.check_room(ROOM_FOR_COMMITS)?;
        for row in page {
            since_pause += row.size();
            to.set(&row.key, Some(row.value))?;
            if since_pause >= BYTES_A_TICK {
                since_pause = 0;
                to.write_out()?;
                thread::sleep(TICK_WHILE_FILLING);
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    const MB: u64 = 1_000_000;
    const PLENTY: u64 = u64::MAX;

    fn rows_of(bytes: Option<u64>) -> Tally {
        Tally {
            bytes,
            ..Tally::default()
        }
    }

    #[test]
    fn a_file_is_compacted_beyond_twice_its_rows_unless_it_is_small() {
        assert!(!is_due(120 * MB, rows_of(Some(60 * MB)), 0, PLENTY));
        assert!(is_due(121 * MB, rows_of(Some(60 * MB)), 0, PLENTY));
        assert!(!is_due(6 * MB, rows_of(Some(0)), 0, PLENTY));
        assert!(is_due(7 * MB, rows_of(None), 0, PLENTY));
    }

    #[test]
    fn a_copy_that_came_out_large_is_not_copied_again() {
        let mut tally = rows_of(Some(60 * MB));
        tally.overhead = 50 * MB;
        assert!(!is_due(180 * MB, tally, 0, PLENTY));
        assert!(is_due(181 * MB, tally, 0, PLENTY));
    }

    #[test]
    fn a_burst_is_waited_out_unless_the_file_grows_far_or_room_runs_short() {
        assert!(is_due(121 * MB, rows_of(Some(60 * MB)), 101, 300 * MB));
        assert!(!is_due(480 * MB, rows_of(Some(60 * MB)), 101, PLENTY));
        assert!(is_due(481 * MB, rows_of(Some(60 * MB)), 101, PLENTY));
    }
}
