//! Puts back the line breaks of a report that was pasted or logged as one line.

use crate::lazy_regex::LazyRegex;

/// Shorter lines hold too little to have been several.
const MIN_BYTES: usize = 120;

/// What starts each line of a stack, or of a log with timestamps. Two of them on a line are the sign.
static LINE_START: LazyRegex = LazyRegex::new(concat!(
    r"(?:^|\s)(?:\[?\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d+Z|==\d+==|\[[\w.-]+:\d{3,}\] |\[bt\] \(",
    r#"|(?:frame )?#\d+:? +(?:0x|pc |[A-Za-z_<])|@ +0x[0-9a-f]+ +[^i ]|File "[^"]+", line \d+ in |\d+: 0x[0-9a-f]+ "#,
    r"|[^\s(]*[\w/]\([\w.]*\+0x[0-9a-f]+\) ?\[0x)",
));
/// What starts the other lines of a report.
static HEADING: LazyRegex = LazyRegex::new(concat!(
    r"\s(?:\[ +(?:RUN|OK|FAILED) +\]|(?:Direct|Indirect) leak of |freed by thread |previously allocated by |SUMMARY: ",
    r"|0x[0-9a-f]+ is located |Previous (?:read|write) of |Thread T?\d+ (?:\(|created|\x22)|\(gdb\) |(?:Current t|T)hread 0x[0-9a-f]+ \(most",
    r"|Program (?:received|terminated) |\*\*\* (?:SIG|Rec|BEGIN|END|Abort|Check|Proc)|=======+ |terminate called |Fatal Python error|Aborted \(|Segmentation fault \(c)",
));
/// A prefix and the start of a frame are one line, not two.
static ONLY_PREFIX: LazyRegex =
    LazyRegex::new(r"^\s*(?:\S+Z\]?|==\d+==|\[\S+:\d+\]|\[bt\]|\[ *\d+\]|\(\d+\)|\*|PC:|\s)*$");
static FRAME_OR_STAMP: LazyRegex = LazyRegex::new(r"0x[0-9a-f]{4}|line \d+ in |:\d+ ");

/// The lines that `text` was made of. Nearly always that is just itself.
pub fn unflatten(text: &str) -> Vec<&str> {
    if text.len() < MIN_BYTES {
        return vec![text];
    }
    // A program's output inside a JSON string or a Python `repr`.
    let escaped_breaks = || text.matches("\\n").count();
    if text.contains('\\')
        && escaped_breaks() >= 3
        && !text.contains("=0x")
        && !text.starts_with("Assertion")
    {
        return text
            .split("\\n")
            .map(|line| line.trim_end_matches("\\r"))
            .collect();
    }
    let starts = || LINE_START.ranges(text).map(|range| range.start);
    if split_at(text, starts()).len() < 3 || !FRAME_OR_STAMP.is_match(text) {
        return vec![text];
    }
    let mut all: Vec<usize> = starts()
        .chain(HEADING.ranges(text).map(|range| range.start))
        .collect();
    all.sort_unstable();
    split_at(text, all.into_iter())
        .into_iter()
        .map(str::trim_start)
        .collect()
}

fn split_at(text: &str, starts: impl Iterator<Item = usize>) -> Vec<&str> {
    let mut lines = Vec::new();
    let mut from = 0;
    for start in starts {
        let Some(line) = text.get(from..start) else {
            continue;
        };
        if line.len() > MIN_BYTES || !ONLY_PREFIX.is_match(line) {
            lines.push(line);
            from = start;
        }
    }
    lines.extend(text.get(from..));
    lines
}
