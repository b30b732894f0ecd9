//! What `alibi scan` says on standard error: all that it did not read.

use std::io::{self, Write};

use super::Log;
use super::text::{counted, listed, printable};

const SHOWN_NAMES: usize = 3;

pub fn unreadable(name: &str, cause: &io::Error) {
    let cause = match cause.kind() {
        io::ErrorKind::UnexpectedEof => "it is cut short",
        io::ErrorKind::OutOfMemory => "unpacking it would take too much memory",
        _ => &cause.to_string(),
    };
    say(&format!("error: cannot read {name}: {cause}"));
}

pub fn limits_hit(log: &Log) {
    for limit in &log.findings.limits_hit {
        say(&format!("warning: {}: {limit}", log.name));
    }
}

pub fn no_log(name: &str) {
    say(&format!("warning: {name} holds no log"));
}

/// Files of one sort that were passed over. They share a line, as a build folder has thousands.
#[derive(Default)]
pub struct Skipped {
    first_names: Vec<String>,
    count: usize,
}

impl Skipped {
    pub fn add(&mut self, name: &str) {
        self.count += 1;
        if self.first_names.len() < SHOWN_NAMES {
            self.first_names.push(name.to_owned());
        }
    }

    pub fn tell(&self, one: &str, many: &str) {
        if self.count > 0 {
            let count = counted(self.count as u64, one, many);
            let names = listed(&self.first_names, self.count);
            say(&format!("note: skipped {count}: {names}"));
        }
    }
}

fn say(line: &str) {
    _ = writeln!(io::stderr(), "{}", printable(line));
}
