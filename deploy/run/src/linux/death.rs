//! Decides whether the end of a process was a crash, and words it.

use std::fmt::Write;

use nix::libc::c_int;

use super::{
    fault::{Fault, Origin, is_crash, signal_name},
    stack::Stack,
    sys::End,
};
use crate::report;

/// All that is known of a process that has ended after a fault, or of a signal.
pub struct Death<'a> {
    pub id: u32,
    pub name: &'a str,
    pub end: End,
    pub last_fault: Option<&'a Fault>,
    pub stack: &'a Stack,
    /// The signals that have killed its children.
    pub of_children: &'a [c_int],
}

impl Death<'_> {
    /// Nothing if it was no crash of its own.
    pub fn report(&self) -> Option<String> {
        let mut report = report::died(self.id, self.name, self.cause()?);
        let _ = write!(report, "{}", self.stack);
        Some(report)
    }

    fn cause(&self) -> Option<String> {
        let fault = self.stack.fault.as_ref();
        let signal = match (fault, self.end) {
            (_, End::Killed(signal)) if !is_crash(signal) => return None,
            (Some(fault), _) => fault.signal,
            (None, End::Killed(signal)) => signal,
            (None, End::Exited(_)) => return None,
        };
        let origin = fault
            .or(self.last_fault.filter(|it| it.signal == signal))
            .map(|it| it.origin);
        if self.passes_on(signal, origin) {
            return None;
        }
        let overflow = if self.stack.has_overflowed {
            "a stack overflow, with "
        } else {
            ""
        };
        let source = match origin {
            Some(Origin::Instruction(Some(address))) => format!(" at address {address:#x}"),
            Some(Origin::Sender(sender @ 1..)) => format!(" from process {sender}"),
            _ => String::new(),
        };
        let handler = match self.end {
            End::Exited(code) => format!(" (its handler exited with {code})"),
            End::Killed(last) if last != signal => {
                format!(" (its handler raised {})", signal_name(last))
            }
            End::Killed(_) => String::new(),
        };
        let case = (self.stack.pytest.as_ref()).map(|it| format!(", in {}", it.case));
        Some(format!(
            "{overflow}{}{source}{handler}{}",
            signal_name(signal),
            case.unwrap_or_default()
        ))
    }

    /// Whether it only dies as its child did, as `timeout` does.
    fn passes_on(&self, signal: c_int, origin: Option<Origin>) -> bool {
        let is_own_doing = matches!(origin, Some(Origin::Thread | Origin::Process));
        is_own_doing && self.of_children.contains(&signal) && !self.stack.shows_abort()
    }
}
