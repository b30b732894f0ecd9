//! What one line says. It may be both a runner's and a banner, and then each bears on the other.

use super::{activity::Activity, line::Line};
use crate::{
    Kind, Rules,
    formats::{Banner, Confidence, Event, RunnerLine, Stage, parse_banner, parse_event},
    test_names::Test,
};

pub struct Meaning<'a> {
    pub said: Option<RunnerLine<'a>>,
    pub banner: Option<Banner>,
}

impl<'a> Meaning<'a> {
    pub fn of(line: &Line<'a>, rules: &Rules, activity: &Activity) -> Self {
        let said = parse_event(line.text);
        let mut banner = parse_banner(line.text, rules);
        if let Some(said) = &said {
            banner = banner.filter(|banner| !is_mere_wording(banner, said));
            if let Some(banner) = &mut banner {
                let named = test_beside(banner, said, line, activity);
                banner.test = Test::best([banner.test.take(), named]);
            }
        }
        Self { said, banner }
    }
}

/// Whether a banner is only part of what a runner says about a test.
fn is_mere_wording(banner: &Banner, said: &RunnerLine) -> bool {
    match said.event {
        Event::Aside | Event::FailureExplained | Event::ScopeFailed => false,
        Event::Note => true,
        // A framework that reports a failed assertion has survived it.
        Event::CaseFailed if banner.kind == Some(Kind::Assertion) => true,
        // The description of a test that passed.
        Event::CasePassed if banner.stage >= Stage::Exit && banner.message.ends_with(" ... ok") => {
            true
        }
        _ if banner.confidence == Confidence::NeedsStack => true,
        _ => banner.stage == Stage::Relayed && is_in_name(banner, said),
    }
}

/// Whether a banner starts within the name of a test, which may be about signals.
fn is_in_name(banner: &Banner, said: &RunnerLine) -> bool {
    let start = banner.message.split(' ').next().unwrap_or_default();
    let name = said.found.get("test");
    name.is_some_and(|name| name.contains(start)) && !said.found.after().contains(start)
}

/// The test that a runner names for a crash on the same line.
fn test_beside(
    banner: &Banner,
    said: &RunnerLine,
    line: &Line,
    activity: &Activity,
) -> Option<Test> {
    match said.event {
        // unittest prints a test's name, and its description on the next line.
        Event::Aside if said.found.after().contains(&banner.message) => {
            Test::best([activity.title_at(line.number), said.test()])
        }
        Event::FailureExplained => activity.failure_at(line.number),
        _ => None,
    }
}
