//! What may be repeated of a log: the parts of a line that were understood, and nothing else.
//!
//! A list of the shapes of secrets is always one short, so this is a list of what stays.
//!
//! | Module | Job |
//! | --- | --- |
//! | `banners` | Quotes the line that announces a crash |
//! | `body` | Quotes frames, headings and the other lines under a banner |
//! | `quotation` | Keeps a line's facts and its reporter's wording, and marks where the rest was |

mod banners;
mod body;
mod quotation;

pub use self::{
    banners::{banner, message},
    body::{Part, part, remark},
};
