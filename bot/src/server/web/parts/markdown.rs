//! Markdown as GitHub shows it in an issue or a comment, with no markup but what is listed here.

use std::fmt;
use std::sync::LazyLock;

use pulldown_cmark::{
    Alignment, Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd, TextMergeStream, html,
};
use regex::Regex;

use crate::model::{IssueNumber, Tracker};
use crate::server::web::read::{Links, web_address};

/// An HTML comment, which does not show, or one of the tags that Alibi's texts use.
static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?s)<!--.*?-->|(?<tag></?(?:details|summary|sub)>)").expect("a valid regex")
});
/// `#12`, `owner/name#12` or `#dry-run-1`.
static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    let imagined = IssueNumber::IMAGINED_PREFIX;
    let pattern = format!(r"(?:(?<repo>[\w-]+/[\w.-]+)|\B)#(?<number>(?:{imagined})?[0-9]+)\b");
    Regex::new(&pattern).expect("a valid regex")
});

/// Rendered text for the dry run's page, to which its links to imagined issues are relative.
pub struct Markdown(String);

impl Markdown {
    pub fn of(text: &str, links: &Links) -> Self {
        let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
        let mut filter = Filter {
            links,
            kept: Vec::new(),
            raw_html: String::new(),
            open_links: Vec::new(),
            is_in_code: false,
        };
        TextMergeStream::new(Parser::new_ext(text, options)).for_each(|it| filter.take(it));
        let mut rendered = String::new();
        html::push_html(&mut rendered, filter.kept.into_iter());
        Self(rendered)
    }
}

impl fmt::Display for Markdown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Keeps the events that are safe on a page, and turns the others into text.
struct Filter<'a> {
    links: &'a Links,
    kept: Vec<Event<'a>>,
    /// The lines so far of a block of HTML, since a comment may span several.
    raw_html: String,
    /// For each link or image that has started, whether it was kept.
    open_links: Vec<bool>,
    is_in_code: bool,
}

impl<'a> Filter<'a> {
    fn take(&mut self, event: Event<'a>) {
        match event {
            Event::Html(line) => self.raw_html += &line,
            Event::End(TagEnd::HtmlBlock) => {
                let block = std::mem::take(&mut self.raw_html);
                self.markup(&block);
            }
            Event::InlineHtml(tag) => self.markup(&tag),
            // An image is only linked, so that the page loads nothing from elsewhere.
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                let url = web_address(&dest_url).filter(|_| !self.is_in_link());
                self.open_links.push(url.is_some());
                self.kept.extend(url.map(link_to));
            }
            Event::End(TagEnd::Link | TagEnd::Image) => {
                let was_kept = self.open_links.pop() == Some(true);
                (self.kept).extend(was_kept.then_some(Event::End(TagEnd::Link)));
            }
            Event::Text(text) if !self.is_in_code && !self.is_in_link() => self.prose(&text),
            Event::Start(Tag::CodeBlock(_)) | Event::End(TagEnd::CodeBlock) => {
                self.is_in_code = matches!(event, Event::Start(_));
                self.kept.push(event);
            }
            event => self.kept.push(fitted(event)),
        }
    }

    fn is_in_link(&self) -> bool {
        self.open_links.contains(&true)
    }

    fn markup(&mut self, html: &str) {
        let mut done = 0;
        for found in MARKUP.captures_iter(html) {
            let whole = found.get_match();
            self.text(&html[done..whole.start()]);
            let tag = found.name("tag").map(|it| it.as_str().to_owned());
            self.kept.extend(tag.map(|it| Event::InlineHtml(it.into())));
            done = whole.end();
        }
        self.text(&html[done..]);
    }

    /// Links the issues that it names.
    fn prose(&mut self, text: &str) {
        let mut done = 0;
        for found in REFERENCE.captures_iter(text) {
            let Some(number) = IssueNumber::named(&found["number"]) else {
                continue;
            };
            let url = match found.name("repo").map(|it| it.as_str().to_owned()) {
                Some(_) if number.is_imagined() => continue,
                Some(repo) => self.links.tracker(&Tracker::Elsewhere { repo, number }),
                None if number.is_imagined() => format!("?thread={number}"),
                None => self.links.issue(&number),
            };
            let whole = found.get_match();
            self.text(&text[done..whole.start()]);
            self.kept.push(link_to(url));
            self.text(whole.as_str());
            self.kept.push(Event::End(TagEnd::Link));
            done = whole.end();
        }
        self.text(&text[done..]);
    }

    fn text(&mut self, text: &str) {
        self.kept.push(Event::Text(text.to_owned().into()));
    }
}

fn link_to(url: String) -> Event<'static> {
    Event::Start(Tag::Link {
        link_type: LinkType::Inline,
        dest_url: url.into(),
        title: "".into(),
        id: "".into(),
    })
}

/// Headings go below the page's own, and a line's end counts, as in GitHub's comments. Columns lose
/// their alignment, which would be an inline style.
fn fitted(event: Event<'_>) -> Event<'_> {
    match event {
        Event::SoftBreak => Event::HardBreak,
        Event::Start(Tag::Table(columns)) => {
            Event::Start(Tag::Table(vec![Alignment::None; columns.len()]))
        }
        Event::Start(Tag::Heading { level, .. }) => Event::Start(Tag::Heading {
            level: level.max(HeadingLevel::H3),
            id: None,
            classes: Vec::new(),
            attrs: Vec::new(),
        }),
        Event::End(TagEnd::Heading(level)) => {
            Event::End(TagEnd::Heading(level.max(HeadingLevel::H3)))
        }
        event => event,
    }
}
