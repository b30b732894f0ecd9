//! A signature's history, with its fixes and returns.

use std::cmp::Reverse;

use askama::Template;
use jiff::Timestamp;

use super::Moment;
use crate::messages::history_line;
use crate::model::{Fixes, Sha, Signature, SignatureChange};
use crate::server::web::read::Links;

#[derive(Template)]
#[template(path = "parts/timeline.html")]
pub struct Timeline {
    /// Newest first.
    events: Vec<(Timestamp, Event)>,
    links: Links,
    now: Timestamp,
}

enum Event {
    Done {
        by: String,
        what: String,
    },
    /// With the commit, if one may be called the fix.
    Fixed(Option<Sha>),
    Recovered(String),
    /// Without a commit if a signature returned that was then merged into this one.
    Returned(Option<Sha>),
}

impl Timeline {
    /// A closing is in no entry of the history, so it is taken from `fixes`.
    pub fn of(signature: &Signature, fixes: &[Fixes], links: Links, now: Timestamp) -> Self {
        let done = |by: Option<&str>, what| Event::Done {
            by: by.unwrap_or("Alibi").to_owned(),
            what,
        };
        let mut events = Vec::new();
        let mut recoveries = Vec::new();
        for entry in &signature.history {
            let event = match &entry.change {
                Some(SignatureChange::Returned(commit)) => Event::Returned(Some(commit.clone())),
                Some(SignatureChange::Recovered(fix)) => {
                    recoveries.push(Some(fix));
                    Event::Recovered(history_line(entry))
                }
                _ => done(entry.by.as_deref(), history_line(entry)),
            };
            events.push((entry.at, event));
        }
        if let Some(at) = signature.returned_at
            && !(events.iter()).any(|it| matches!(it, (then, Event::Returned(_)) if *then == at))
        {
            events.push((at, Event::Returned(None)));
        }
        for fixes in fixes {
            if !recoveries.contains(&fixes.closing.as_ref()) {
                events.push((fixes.closed_at, Event::Fixed(fixes.real().next().cloned())));
            }
        }
        events.insert(
            0,
            (signature.created_at, done(None, "first read it".into())),
        );
        events.reverse();
        events.sort_by_key(|(at, _)| Reverse(*at));
        Self { events, links, now }
    }
}
