//! Where a page of a list starts. Lists run from their greatest key down.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Start<Cursor> {
    Top,
    /// The rows below the cursor.
    After(Cursor),
    /// The rows that end with the cursor: the page before the one that comes after it.
    UpTo(Cursor),
}
