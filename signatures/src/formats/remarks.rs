//! The lines inside a report that add nothing to the crash, but are quoted for whoever reads it.
//!
//! The group `name` holds a name from the source code.

use super::{Row, row};

#[rustfmt::skip]
pub(super) const ROWS: &[Row<()>] = &[
    // Sanitizers, and Go's race detector.
    row((), &["READ of size", "WRITE of size"], r"(?:READ|WRITE) of size \d+ at 0x[0-9a-f]+"),
    row((), &["ead of size", "rite of size", "ead at 0x", "rite at 0x"],
        r"(?:Atomic )?(?i:read|write) (?:of size \d+ )?at 0x[0-9a-f]+ by "),
    row((), &[" is located "],
        r"0x[0-9a-f]+ is located \d+ bytes (?:[a-z ]+ global variable '(?<name>[\w:]+)' defined in '(?<file>[^\s']+)')?"),
    row((), &["Location is "], r"Location is (?:global '(?<name>[\w:]+)'|heap block|stack of)"),
    row((), &["<== Memory access"], r"\[\d+, \d+\) '(?<name>[\w.]+)'(?: \(line \d+\))? <== Memory access"),
    row((), &["The signal is caused by"], r"The signal is caused by a \w+ memory access"),
    row((), &["Hint: "], r"Hint: (?:address|pc) points to the zero page"),
    row((), &["Cycle in lock order"], r"Cycle in lock order graph"),
    row((), &["DEADLYSIGNAL"], r"\w+Sanitizer:DEADLYSIGNAL"),

    // valgrind.
    row((), &["Address 0x"], r"^\s*Address 0x[0-9a-fA-F]+ is (?:not stack'd|on thread \d+'s stack)"),
    row((), &[" at address 0x"], r"^\s*(?:Access not within|Bad permissions for) mapped region at address"),

    // Handlers and runtimes.
    row((), &["Signal code: ", "Failing at address: "], r"^\s*(?:Signal code|Failing at address): "),
    row((), &[", cause '"], r"^address \S+, cause '"),
    row((), &["signal arrived during"], r"^signal arrived during (?:cgo|external code) execution"),
    row((), &["Exception Subtype:"], r"^Exception Subtype: +KERN_"),
];
