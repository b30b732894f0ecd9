//! A program written against release 0.1.0 of the three libraries, one module for each.
//!
//! Callers may build these types with literals and match them without a wildcard, so they are
//! frozen: one more field or variant breaks those callers. Put new facts and settings in new types
//! that can grow, with private fields or `#[non_exhaustive]`. If this module stops compiling,
//! change the library and leave the module as it is.

/// Compiles only while the struct has exactly these public fields, of these types: it takes a
/// value apart without `..` and builds it again with a literal.
macro_rules! has_fields {
    ($name:ident { $($field:ident: $type:ty),+ $(,)? }) => {
        const _: fn($name) -> $name = |$name { $($field),+ }| $name {
            $($field: std::convert::identity::<$type>($field)),+
        };
    };
}

/// Compiles only while each type has all these traits, and can be shared between threads.
macro_rules! implements {
    ([$($type:ty),+ $(,)?]: $($bounds:tt)+) => {
        const _: () = {
            const fn check<T: $($bounds)+ + Send + Sync + Unpin + 'static>() {}
            $(check::<$type>();)+
        };
    };
}

mod bot;
mod config;
mod signatures;
