//! Keys as bytes that sort the way their values do.

use alibi_signatures::{FingerprintId, IndexKey, SignatureId};
use jiff::Timestamp;

use crate::model::{CommentId, InstallationId, IssueNumber, JobId, RepoId, RunId, Sha, WorkflowId};

/// An order-preserving encoding. No value's bytes start with those of another of its type, so a
/// tuple's leading fields are a prefix of exactly the tuples that start with them.
pub trait Key: Sized + Send + Sync {
    fn encode(&self, bytes: &mut Vec<u8>);

    /// Takes one value off the front of `bytes`.
    fn decode(bytes: &mut &[u8]) -> Option<Self>;
}

/// The leading fields of the tuple `K`, or `()` for any key.
pub trait Prefix<K>: Key {}

impl<K> Prefix<K> for () {}

impl Key for () {
    fn encode(&self, _: &mut Vec<u8>) {}

    fn decode(_: &mut &[u8]) -> Option<Self> {
        Some(())
    }
}

macro_rules! integer_keys {
    ($($integer:ty),*) => {$(
        /// Big-endian, with a sign bit flipped so that negative numbers come first.
        impl Key for $integer {
            fn encode(&self, bytes: &mut Vec<u8>) {
                bytes.extend((self ^ Self::MIN).to_be_bytes());
            }

            fn decode(bytes: &mut &[u8]) -> Option<Self> {
                let (number, rest) = bytes.split_first_chunk()?;
                *bytes = rest;
                Some(Self::from_be_bytes(*number) ^ Self::MIN)
            }
        }
    )*};
}

integer_keys!(u8, u32, u64, i64, i128);

macro_rules! newtype_keys {
    ($($name:ident),*) => {$(
        impl Key for $name {
            fn encode(&self, bytes: &mut Vec<u8>) {
                self.0.encode(bytes);
            }

            fn decode(bytes: &mut &[u8]) -> Option<Self> {
                Key::decode(bytes).map(Self)
            }
        }
    )*};
}

newtype_keys!(InstallationId, RepoId, IssueNumber, CommentId);
newtype_keys!(RunId, JobId, WorkflowId);
newtype_keys!(SignatureId, FingerprintId, IndexKey);

impl Key for bool {
    fn encode(&self, bytes: &mut Vec<u8>) {
        u8::from(*self).encode(bytes);
    }

    fn decode(bytes: &mut &[u8]) -> Option<Self> {
        u8::decode(bytes)?.try_into().ok()
    }
}

impl<T: Key> Key for Option<T> {
    fn encode(&self, bytes: &mut Vec<u8>) {
        self.is_some().encode(bytes);
        if let Some(value) = self {
            value.encode(bytes);
        }
    }

    fn decode(bytes: &mut &[u8]) -> Option<Self> {
        if bool::decode(bytes)? {
            T::decode(bytes).map(Some)
        } else {
            Some(None)
        }
    }
}

// A zero byte in a string's encoding is followed by one of these.
const END_OF_STRING: u8 = 0x01;
const LITERAL_ZERO: u8 = 0xff;

impl Key for String {
    fn encode(&self, bytes: &mut Vec<u8>) {
        for byte in self.bytes() {
            bytes.push(byte);
            if byte == 0 {
                bytes.push(LITERAL_ZERO);
            }
        }
        bytes.extend([0, END_OF_STRING]);
    }

    fn decode(bytes: &mut &[u8]) -> Option<Self> {
        let mut text = Vec::new();
        loop {
            let byte = u8::decode(bytes)?;
            if byte == 0 && u8::decode(bytes)? == END_OF_STRING {
                return Self::from_utf8(text).ok();
            }
            text.push(byte);
        }
    }
}

impl Key for Sha {
    fn encode(&self, bytes: &mut Vec<u8>) {
        self.to_string().encode(bytes);
    }

    fn decode(bytes: &mut &[u8]) -> Option<Self> {
        String::decode(bytes)?.parse().ok()
    }
}

impl Key for Timestamp {
    fn encode(&self, bytes: &mut Vec<u8>) {
        self.as_nanosecond().encode(bytes);
    }

    fn decode(bytes: &mut &[u8]) -> Option<Self> {
        Self::from_nanosecond(Key::decode(bytes)?).ok()
    }
}

macro_rules! tuple_key {
    ($($field:ident $index:tt),*) => {
        impl<$($field: Key),*> Key for ($($field,)*) {
            fn encode(&self, bytes: &mut Vec<u8>) {
                $(self.$index.encode(bytes);)*
            }

            fn decode(bytes: &mut &[u8]) -> Option<Self> {
                Some(($($field::decode(bytes)?,)*))
            }
        }

        tuple_prefixes!([] $($field)*);
    };
}

macro_rules! tuple_prefixes {
    ([$($leading:ident)*]) => {};
    ([$($leading:ident)*] $next:ident $($rest:ident)*) => {
        impl<$($leading: Key,)* $next: Key, $($rest),*> Prefix<($($leading,)* $next, $($rest,)*)>
            for ($($leading,)* $next,) {}

        tuple_prefixes!([$($leading)* $next] $($rest)*);
    };
}

tuple_key!(A 0);
tuple_key!(A 0, B 1);
tuple_key!(A 0, B 1, C 2);
tuple_key!(A 0, B 1, C 2, D 3);
tuple_key!(A 0, B 1, C 2, D 3, E 4);

#[cfg(test)]
mod tests {
    use std::fmt::Debug;

    use super::*;

    fn encoded(key: &impl Key) -> Vec<u8> {
        let mut bytes = Vec::new();
        key.encode(&mut bytes);
        bytes
    }

    fn assert_sorts_and_decodes<K: Key + PartialEq + Debug>(ascending: &[K]) {
        for (index, key) in ascending.iter().enumerate() {
            let bytes = encoded(key);
            assert_eq!(K::decode(&mut &bytes[..]).as_ref(), Some(key));
            assert_eq!(K::decode(&mut &bytes[..bytes.len() - 1]), None);
            for later in ascending[index + 1..].iter().map(encoded) {
                assert!(bytes < later && !later.starts_with(&bytes), "{key:?}");
            }
        }
    }

    #[test]
    fn bytes_sort_as_their_values_do() {
        assert_sorts_and_decodes(&[0, 1, 255, 256, u64::MAX]);
        assert_sorts_and_decodes(&[i64::MIN, -1, 0, 1, i64::MAX]);
        assert_sorts_and_decodes(&[None, Some(0u8), Some(255)]);
        assert_sorts_and_decodes(&[Timestamp::MIN, Timestamp::UNIX_EPOCH, Timestamp::MAX]);
        let strings = ["", "\0", "\0\x01", "a", "a\0", "a\x01", "ab", "é"];
        assert_sorts_and_decodes(&strings.map(String::from));
        assert_sorts_and_decodes(&strings.map(|text| (text.to_owned(), u8::MAX)));
    }
}
