//! The frames that an interpreter prints of its own program when native code crashes under it.

use crate::{
    Frame,
    lazy_regex::{LazyRegex, LazyRegexSet},
    limits::clip,
};

static SYNTAXES: LazyRegexSet = LazyRegexSet::new(&PATTERNS);
static PATTERNS: [LazyRegex; 6] = [
    // Python's faulthandler. An ordinary traceback has a comma before "in".
    LazyRegex::new(r#"^\s*File "(?<file>[^"]*)", line (?<line>\d+|\?+) in (?<function>\S+)"#),
    // Ruby's control frames, of a C function and of anything else.
    LazyRegex::new(r"^\s*c:\d+ p:\S+ s:\d+ .*CFUNC +:(?<function>\S+)"),
    LazyRegex::new(r"^\s*c:\d+ p:\S+ s:\d+ .* [A-Z]+ +(?<file>\S+):(?<line>\d+)"),
    // The JVM's interpreted and compiled frames.
    LazyRegex::new(r"^\s*(?:# )?[jJ] +(?:\d+%? +)?(?:[cC][12] )?(?<function>[\w$]+\.[\w.$<>]+)\("),
    // .NET. Unlike Java, it has types in the brackets and a capital at the start.
    LazyRegex::new(r"^\s+at (?<function>[A-Z][\w.<>+`]*\.\w+)\([^:()]*\)(?: in |$)"),
    // Mono, which ends a frame with an offset.
    LazyRegex::new(
        r"^\s+at (?:\(wrapper [\w-]+\) )?(?<function>[A-Za-z][\w.<>+`/]*[.:][\w.<>]+) .*[<\[](?:IL )?0x[0-9a-f]+[>\]]",
    ),
];

pub fn parse_script(text: &str) -> Option<Frame> {
    let found = SYNTAXES.find(text)?;
    Some(Frame {
        function: found.get("function").map(clip),
        file: found.get("file").map(clip),
        line: found.number("line"),
        ..Frame::default()
    })
}
