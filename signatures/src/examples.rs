//! Crashes for tests, with stacks written as `culprit < caller < …`.

use crate::{Crash, Frame, Kind, Stack, StackRole, reporter::Reporter};

/// `f@a.cc` has debug information, `f@a.cc#7` also a line, `?` has no name, and `TEST` is a test's body.
fn frames(calls: &str) -> Vec<Frame> {
    let frame = |call: &str| {
        let (function, file) = call.split_once('@').unwrap_or((call, ""));
        let (file, line) = file.split_once('#').unwrap_or((file, ""));
        Frame {
            line: line.parse().ok(),
            function: (function != "?").then(|| function.replace("TEST", "Some_Test::TestBody")),
            file: (!file.is_empty()).then(|| file.to_owned()),
            module: Some("libshop.so".to_owned()),
            ..Frame::default()
        }
    };
    calls.split_terminator(" < ").map(frame).collect()
}

pub fn crash(kind: Kind, calls: &str) -> Crash {
    Crash {
        frames: frames(calls),
        ..Crash::new(kind, String::new())
    }
}

impl Crash {
    pub(crate) fn in_test(mut self, test: &str) -> Self {
        self.test = Some(test.to_owned());
        self
    }

    pub(crate) fn by_checker(mut self) -> Self {
        self.tool = Reporter::Valgrind.to_string();
        self
    }

    pub(crate) fn with(mut self, role: StackRole, calls: &str) -> Self {
        let frames = frames(calls);
        self.other_stacks.push(Stack { role, frames });
        self
    }

    pub(crate) fn failing(mut self, condition: &str, file: &str, line: u32) -> Self {
        self.subject = Some(condition.to_owned());
        self.place = Some(Frame {
            file: Some(file.to_owned()),
            line: Some(line),
            ..Frame::default()
        });
        self
    }
}
