//! A short, stable name for a text that is too long to keep or to use as a key.

use aws_lc_rs::digest::{SHA256, digest as sha};

pub fn digest(text: impl AsRef<[u8]>) -> String {
    hex::encode(&sha(&SHA256, text.as_ref()).as_ref()[..16])
}
