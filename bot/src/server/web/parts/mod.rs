//! Pieces of pages. Each is a template that escapes its own text, so others may embed it as it is.

mod chart;
mod comparison;
mod markdown;
mod outcomes;
mod stack;
mod text;
mod timeline;

use askama::Template;
use askama::filters::HtmlSafe;

pub use self::chart::{Chart, Sparkline};
pub use self::comparison::Comparison;
pub use self::markdown::Markdown;
pub use self::outcomes::{OutcomeTable, OutcomeText};
pub use self::stack::StackView;
pub use self::text::{Moment, Title, counted, number};
pub use self::timeline::Timeline;
use super::read::Links;
use crate::model::{IssueNumber, Scope, Tracker};
use crate::rules::{Pattern, Rate};
use crate::store::ledger::SignatureState;

impl HtmlSafe for Badge {}
impl HtmlSafe for Chart {}
impl HtmlSafe for Comparison {}
impl HtmlSafe for IssueLink {}
impl HtmlSafe for Markdown {}
impl HtmlSafe for Moment {}
impl HtmlSafe for Sparkline {}
impl HtmlSafe for StackView {}
impl HtmlSafe for Timeline {}
impl HtmlSafe for Title {}

#[derive(Template)]
#[template(
    ext = "html",
    source = r#"<span class="badge {{ self.value() }}">{{ self.name() }}</span>"#
)]
pub struct Badge(pub SignatureState);

impl Badge {
    /// As the API and the filter spell it.
    pub fn value(&self) -> String {
        format!("{:?}", self.0).to_lowercase()
    }

    pub fn name(&self) -> &'static str {
        match self.0 {
            SignatureState::Untracked => "Untracked",
            SignatureState::Open => "Open",
            SignatureState::Fixed => "Fixed",
            SignatureState::Backport => "Needs a backport",
            SignatureState::Closed => "Closed",
            SignatureState::Upstream => "Upstream",
            SignatureState::Ignored => "Ignored",
        }
    }
}

#[derive(Template)]
#[template(
    ext = "html",
    source = r#"{% if let Some(url) = url %}<a href="{{ url }}">{{ name }}</a>
    {%- else %}<span title="This issue exists only in the dry run, not on GitHub">{{ name }}</span>{% endif %}"#
)]
pub struct IssueLink {
    url: Option<String>,
    name: String,
}

impl IssueLink {
    pub fn to(tracker: &Tracker, links: &Links) -> Self {
        let name = match tracker {
            Tracker::Here(number) => format!("#{number}"),
            Tracker::Elsewhere { repo, number } => format!("{repo}#{number}"),
        };
        let url = tracker.is_real().then(|| links.tracker(tracker));
        Self { url, name }
    }

    pub fn to_pull(number: IssueNumber, links: &Links) -> Self {
        let (url, name) = (Some(links.pull(&number)), format!("#{number}"));
        Self { url, name }
    }

    /// For where nothing more particular will do.
    pub fn to_any(links: &Links) -> Self {
        let url = Some(format!("{}/issues", links.repo));
        let name = "any issue or pull request".to_owned();
        Self { url, name }
    }
}

/// A rate in words.
pub struct RateView {
    pub share: String,
    pub pattern: &'static str,
    pub scope: String,
    pub rate: Rate,
}

impl RateView {
    pub fn of(rate: Rate) -> Self {
        let percent = 100.0 * f64::from(rate.crashes) / f64::from(rate.runs);
        Self {
            share: match percent {
                ..0.1 => "<0.1%".to_owned(),
                ..1.0 | 99.0..100.0 => format!("{:.1}%", percent.min(99.9)),
                _ => format!("{percent:.0}%"),
            },
            pattern: match rate.pattern {
                Pattern::Broken => "broken",
                Pattern::Stopped(_) => "stopped",
                Pattern::Flaky => "flaky",
                Pattern::Masked => "masked",
                Pattern::Unclear => "unclear",
            },
            scope: match &rate.scope {
                Scope::Trunk(branch) => branch.clone(),
                Scope::Pulls => "pull requests".to_owned(),
            },
            rate,
        }
    }

    /// What stands beside the share.
    pub fn pattern_text(&self) -> &'static str {
        match self.rate.pattern {
            Pattern::Unclear => "so far",
            Pattern::Broken | Pattern::Stopped(_) | Pattern::Flaky | Pattern::Masked => {
                self.pattern
            }
        }
    }

    /// Such as "3 of 40 runs on master in 14 days".
    pub fn sentence(&self) -> String {
        let (crashes, runs) = (number(self.rate.crashes), counted(self.rate.runs, "run"));
        let days = counted(self.rate.days, "day");
        let left_out = match self.rate.unread {
            0 => String::new(),
            unread => format!(", without {}", counted(unread, "unread passing run")),
        };
        format!("{crashes} of {runs} on {} in {days}{left_out}", self.scope)
    }
}
