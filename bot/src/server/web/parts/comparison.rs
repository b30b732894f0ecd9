//! Two crashes side by side, with whatever differs marked.

use std::sync::LazyLock;

use alibi_signatures::{Crash, Rules, StackRole};
use askama::Template;
use regex::Regex;

use super::StackView;
use crate::server::web::read::Variant;

#[derive(Template)]
#[template(path = "parts/comparison.html")]
pub struct Comparison {
    /// What the two sides are called.
    sides: [String; 2],
    facts: Vec<Fact>,
    stacks: Vec<StackPair>,
}

struct Fact {
    name: &'static str,
    values: [Option<String>; 2],
    differs: bool,
}

struct StackPair {
    name: String,
    views: [StackView; 2],
    differs: bool,
}

impl Comparison {
    pub fn of(variants: [&Variant; 2], sides: [String; 2], rules: &Rules) -> Self {
        let crashes = variants.map(|it| &it.finding.crash);
        let fact = |name, read: fn(&Crash) -> Option<String>| {
            let values = crashes.map(read);
            let differs = values[0] != values[1];
            Fact {
                name,
                values,
                differs,
            }
        };
        let mut message = fact("Message", |it| Some(it.message.clone()));
        message.differs = steady(&crashes[0].message) != steady(&crashes[1].message);
        let mut facts = vec![
            fact("Kind", |it| Some(it.kind.name().to_owned())),
            message,
            fact("Test", |it| it.test.clone()),
            fact("Program", |it| it.program.as_deref().map(file_name)),
        ];
        // Where both have a stack, that shows it better.
        if crashes.iter().any(|it| it.frames.is_empty()) {
            facts.push(fact("Place", |it| {
                let mut place = it.place.clone()?;
                place.file = place.file.as_deref().map(file_name);
                Some(place.to_string())
            }));
        }
        facts.retain(|it| it.differs);

        let mut roles = vec![None];
        for stack in crashes.iter().flat_map(|it| &it.other_stacks) {
            if !roles.contains(&Some(stack.role)) {
                roles.push(Some(stack.role));
            }
        }
        let stacks = (roles.into_iter()).filter_map(|it| StackPair::of(variants, it, rules));
        Self {
            sides,
            facts,
            stacks: stacks.collect(),
        }
    }

    /// The names of all that differs, in lower case.
    fn differences(&self) -> Vec<String> {
        let facts = self
            .facts
            .iter()
            .map(|it| format!("the {}", it.name.to_lowercase()));
        let stacks = self.stacks.iter().filter(|it| it.differs);
        (facts.chain(stacks.map(|it| it.name.to_lowercase()))).collect()
    }
}

impl StackPair {
    fn of(variants: [&Variant; 2], role: Option<StackRole>, rules: &Rules) -> Option<Self> {
        let [mut ours, mut theirs] = variants.map(|it| StackView::own(it, role, rules));
        StackView::compare(&mut ours, &mut theirs);
        let name = match role {
            None => "The stack that crashed".to_owned(),
            Some(StackRole::Freed) => "Where the memory was freed".to_owned(),
            Some(StackRole::Allocated) => "Where the memory was allocated".to_owned(),
            Some(role) => role.to_string(),
        };
        (!ours.is_empty() || !theirs.is_empty()).then(|| Self {
            name,
            differs: ours.has_marks() || theirs.has_marks(),
            views: [ours, theirs],
        })
    }
}

/// A message without its addresses and process ids, which differ in every run.
fn steady(message: &str) -> String {
    static VARYING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"0x[0-9a-fA-F]+|==[0-9]+==|pid=[0-9]+|process [0-9]+|\bT[0-9]+\b")
            .expect("a valid pattern")
    });
    VARYING.replace_all(message, "").into_owned()
}

/// Folders differ from one machine to the next.
fn file_name(path: &str) -> String {
    path.rsplit(['/', '\\']).next().unwrap_or(path).to_owned()
}
