//! Takes a frame apart, once its number and address are off.
//!
//! Tools put a place before or after the symbol. So what is known is peeled off both ends, and the
//! rest is taken for the symbol.

use memchr::memchr_iter;

use super::symbol::{function_name, is_mangled};
use crate::{
    Frame,
    lazy_regex::{LazyRegex, LazyRegexSet, RegexMatch},
    limits::clip,
};

/// Higher addresses change from run to run. Lower ones are offsets in all but name.
const MAX_FIXED_ADDRESS: u64 = 0x100_0000;
const MAX_HEADS: usize = 3;
const MAX_TAILS: usize = 8;

/// What may stand before the symbol.
static HEADS: LazyRegexSet = LazyRegexSet::new(&HEAD_PATTERNS);
static HEAD_PATTERNS: [LazyRegex; 17] = [
    // Ray and RocksDB add a better name to the line of `backtrace_symbols`.
    LazyRegex::new(
        r"^(?<module>\.{0,2}/[^(]+|[\w.-]+)\([^)]*\) \[(?<address>0x[0-9a-f]+)\]\s+(?<symbol>[\w:~]+(?:[(<\s].*|$))",
    ),
    // `backtrace_symbols` in a server that has retitled itself, as in `shop *:7000` or `shop: idle`.
    LazyRegex::new(concat!(
        r"^(?<module>[\w.+/-]+)(?:: [^/]*?| [\w.*]+:[\d/][^(]*?)",
        r"(?:\((?<symbol>[\w.]*\+(?:0x[0-9a-f]+|0))\) ?|\b|\])\[(?<address>0x[0-9a-f]+)\]$",
    )),
    // Mono.
    LazyRegex::new(r"^(?<module>\S*[/.]\S*) :(?: |$)"),
    // Intel Fortran's table.
    LazyRegex::new(concat!(
        r"^(?<module>\S+) +(?<address>[0-9A-F]{16}) +(?<symbol>\S+)",
        r" +(?:(?<line>\d+)|Unknown) +(?:Unknown|(?<file>\S+))$",
    )),
    // Julia.
    LazyRegex::new(r"^unknown function \(ip: (?<address>0x[0-9a-f]+)\) ?"),
    // Dart's frame pointer.
    LazyRegex::new(r"^fp 0x[0-9a-f]+ "),
    // The arguments that LLVM shows on Windows.
    LazyRegex::new(r"^\((?:0x[0-9A-F]+ ?){4}\),? *"),
    // WinDbg's columns of addresses.
    LazyRegex::new(r"^(?:[0-9a-f]{2} )?(?:(?:(?:[0-9a-f-]{8}`?){1,2}|\(Inline[^)]*\)|:) +){2,}"),
    // Python and backward-cpp.
    LazyRegex::new(r#"^(?:Binary file|Object) "(?<module>[^"]*)", at (?:0x[0-9a-f]+, in ?)?"#),
    LazyRegex::new(r#"^Source "(?<file>[^"]+)", line (?<line>\d+), in "#),
    // Abseil's frame size, and the notes of ClickHouse, cpptrace and addr2line.
    LazyRegex::new(r"^(?:\(unknown\) +|\d+ {2,}|inlined from |\(inlined(?: by)?\) (?:in )?)"),
    // Breakpad, which puts a `!` before any symbol.
    LazyRegex::new(r"^(?<module>[\w.+-]+) \+ (?<base>0x[0-9a-f]+)$"),
    // lldb and WinDbg. lldb names the inlined function after its host.
    LazyRegex::new(r"^(?<module>[\w.+-]+)[`!] ?(?:.*? \[inlined\] +\b)?"),
    // macOS, and LLVM without a symbolizer.
    LazyRegex::new(r"^(?:\d+ +)?(?<module>[\w.+?-]+(?: [\w.+-]+)?)\s+0x[0-9a-f]{8,16}\b\s*"),
    // The JVM.
    LazyRegex::new(r"^(?:# )?[CV] +\[(?<module>[^\]]+)\+(?<base>0x[0-9a-f]+)\]\s*"),
    // ClickHouse, cpptrace and Zig.
    LazyRegex::new(
        r"^(?<file>[\w./+-]+):(?<line>\d+)(?::\d+)?: +(?:(?<address>0x[0-9a-f]+) (?:in )?)?",
    ),
    // Windows' own addresses. PyTorch adds that of the symbol.
    LazyRegex::new(r"^(?:(?<pc>[0-9A-F]{16})(?<start>[0-9A-F]{16})|[0-9A-F]{16,32}) +"),
];

/// What may end a frame, even after its place: a remark, such as addr2line's that it knows
/// nothing, and an address.
static REMARKS: [LazyRegex; 2] = [
    LazyRegex::new(concat!(
        r"\s*(?:\((?:BuildId: \w+|discriminator \d+|inlined|\.cold\.\d+)\)",
        r"|\[(?:opt|inlined|artificial)\]| <null>| @ 0x[0-9a-f]+|\t(?:C|C\+\+|Unknown)",
        r"|(?:\?\?\s+|at |\()?\?{2,3}:[?0]\)?)$",
    )),
    LazyRegex::new(r"(?:\s*\[| \()(?<address>0x[0-9a-fA-F]+)(?:\+(?<offset>\d+))?[\])]$"),
];

/// A file and a line. A path may hold blanks only if it is absolute. Nearly every frame has one, so
/// it is split by hand, which is ten times as fast as groups.
static PLACE: LazyRegex = LazyRegex::new(concat!(
    r"(?:^|\s)(?:at )?(?:(?:/|[A-Z]:\\)[^():]*|[^\s():]+|[A-Z]:[^\s():]+)",
    r":\d+(?::\d+)?(?:: \d+:\d+)?(?: \+0x[0-9a-f]+)?(?: \w+=0x\w+)*$",
));

/// What else may stand after the symbol.
static TAILS: [LazyRegex; 13] = [
    // Sanitizers, glog and systemd.
    LazyRegex::new(r"(?:^|\s)\((?<module>[^()]+?)(?::\w+)? ?\+ ?(?<base>0x[0-9a-f]+)\)$"),
    // valgrind and PyTorch.
    LazyRegex::new(r"\s\((?:0x[0-9a-f]+ )?in (?<module>[^()]+)\)$"),
    LazyRegex::new(r"\s\((?<file>[^()\s=]+?):(?<line>\d+)(?::\d+)?\)$"),
    // Stacks that were passed through addr2line.
    LazyRegex::new(r" at (?<address>0x[0-9a-f]+) \((?<module>[^()]*)\)$"),
    // LLVM on Windows.
    LazyRegex::new(r" \+ (?<offset>0x\w+) bytes?\(s\)(?:, (?<file>[^,]+), line (?<line>\d+).*)?$"),
    // WinDbg, Breakpad, Chromium, and Node on Windows.
    LazyRegex::new(
        r"\s\[(?<file>[^\[\]]+?)(?: [@:] |:|\]:L)(?<line>\d+)(?::\d+| \+ 0x[0-9a-f]+)?\]?$",
    ),
    LazyRegex::new(r#"(?:^|\s)Source "(?<file>[^"]+)", line (?<line>\d+)$"#),
    // Swift.
    LazyRegex::new(r" \+ (?<offset>\d+) in (?<module>[\w.+-]+)(?: at (?<file>/.*))?$"),
    // gdb, Boost.Stacktrace and Julia.
    LazyRegex::new(concat!(
        r"(?:^|\s)(?:from|at|in) (?<module>\.*/[^()]+|\S+\.(?:so|dll|dylib|exe)[.\d]*)",
        r"(?: \(unknown line\))?$",
    )),
    // Node and TiFlash.
    LazyRegex::new(r"(?:^|\s)\[(?<module>[^\[\]\s:=0][^\[\]\s:=]*?)(?:\+\d+)?\]$"),
    LazyRegex::new(r"\s(?<file>\S+\.(?:c|cc|cpp|cxx|h|hpp|rs|o))$"),
    // A path that was cut short, so that nothing tells a file from a module.
    LazyRegex::new(r"\s(?:(?:at|from|in) )?(?:\(?(?:\.{0,2}/|[A-Z]:\\)[^\s()]*|at|from|in)$"),
    LazyRegex::new(
        r"(?:\s?\+\s?(?<offset>0x[0-9a-fA-F]+|\d+)(?:\(0x[0-9a-f]+\))?|-0x[0-9a-f]+|\b\+[0-9a-f]{1,5})$",
    ),
];

/// `backtrace_symbols` and Android: the module, then perhaps the symbol in brackets.
static IN_MODULE: LazyRegex = LazyRegex::new(concat!(
    r"^(?<module>\.{0,2}/[^(]*|[^\s(:]{2,}(?:/|\.so\b)[^\s(:]*)",
    r"(?:\s*\(offset 0x\w+\))?\s*(?:\((?<symbol>.*)\))?$",
));
/// The same for a program that was found on the search path, or is left out.
static IN_PROGRAM: LazyRegex = LazyRegex::new(concat!(
    r"^(?<module>[\w.+/-]+)?",
    r"\((?<symbol>(?:[\w.]*|[^()]*\(.*\)(?: const)?)\+(?:0x[0-9a-f]+|0))\)$",
));
/// The same without a symbol. Only after a `#` is this a function without arguments.
static ONLY_PROGRAM: LazyRegex =
    LazyRegex::new(r"^(?<module>[\w.+-]+)\(\) ?\[(?<address>0x[0-9a-f]+)\]$");

/// The parts of a frame's line. Any may be missing.
#[derive(Default)]
pub struct Parts<'a> {
    pub symbol: &'a str,
    pub file: Option<&'a str>,
    pub line: Option<u32>,
    pub module: Option<&'a str>,
    pub address: Option<u64>,
    /// The offset from the start of the symbol.
    pub offset: Option<u64>,
    /// The offset from the start of the module.
    pub base: Option<u64>,
}

impl<'a> Parts<'a> {
    pub fn peel(text: &'a str) -> Self {
        let mut parts = Self {
            symbol: text.trim(),
            ..Self::default()
        };
        parts.peel_tail(&REMARKS[..1]);
        for _ in 0..MAX_HEADS {
            let Some(found) = HEADS.find(parts.symbol) else {
                break;
            };
            parts.take(&found, found.get("symbol").unwrap_or(found.after()));
        }
        // Tools differ in the order of the tails.
        for _ in 0..MAX_TAILS {
            let peeled = (parts.peel_tail(&REMARKS))
                .or_else(|| parts.peel_place())
                .or_else(|| parts.peel_module())
                .or_else(|| parts.peel_tail(&TAILS));
            if peeled.is_none() {
                break;
            }
        }
        parts
    }

    /// The parts of `backtrace_symbols`' line for a program on the search path, without a symbol.
    pub fn only_program(text: &'a str) -> Option<Self> {
        let found = ONLY_PROGRAM.find(text)?;
        let mut parts = Self::default();
        parts.take(&found, "");
        Some(parts)
    }

    pub fn is_located(&self) -> bool {
        self.file.is_some() || self.module.is_some()
    }

    /// The frame without its function.
    pub fn place(&self) -> Frame {
        Frame {
            file: self.file.map(clip),
            line: self.line,
            module: self.module.map(clip),
            offset: self.offset,
            ..Frame::default()
        }
    }

    pub fn into_frame(self) -> Frame {
        let mut frame = self.place();
        // macOS counts from the module's start, by either name, if it knows no function.
        let is_module = self.symbol == "_mh_execute_header" || Some(self.symbol) == self.module;
        let function = function_name(self.symbol).filter(|_| !is_module);
        frame.function = function.as_deref().map(clip);
        frame.symbol = is_mangled(self.symbol).then(|| clip(self.symbol));
        if frame.function.is_none() {
            let fixed_address = self.address.filter(|&address| address < MAX_FIXED_ADDRESS);
            frame.offset = self.base.or(frame.offset).or(fixed_address);
        }
        frame
    }

    /// Nothing if no tail came off, as with the next two.
    fn peel_tail(&mut self, tails: &[LazyRegex]) -> Option<()> {
        let found = tails.iter().find_map(|tail| tail.find(self.symbol))?;
        self.take(&found, found.before());
        Some(())
    }

    fn peel_place(&mut self) -> Option<()> {
        let found = PLACE.find(self.symbol)?;
        let place = found.whole().trim_start();
        let place = place.strip_prefix("at ").unwrap_or(place);
        let starts_line =
            |&colon: &usize| place[colon + 1..].starts_with(|c: char| c.is_ascii_digit());
        let colon = memchr_iter(b':', place.as_bytes()).find(starts_line)?;
        let line = place[colon + 1..].split([':', ' ']).next()?;
        self.file = self.file.or(Some(place[..colon].trim()));
        self.line = self.line.or(line.parse().ok());
        self.symbol = found.before().trim();
        Some(())
    }

    fn peel_module(&mut self) -> Option<()> {
        let text = Some(self.symbol).filter(|_| self.module.is_none())?;
        let found = IN_MODULE.find(text).or_else(|| IN_PROGRAM.find(text))?;
        self.take(&found, found.get("symbol").unwrap_or_default());
        Some(())
    }

    fn take(&mut self, found: &RegexMatch<'a>, rest: &'a str) {
        self.module = self
            .module
            .or(found.get("module").filter(|it| !is_number(it)));
        self.file = self.file.or(found.get("file"));
        self.line = self.line.or(found.number("line"));
        let distance = || hex(found.get("pc")?)?.checked_sub(hex(found.get("start")?)?);
        self.offset = (self.offset.or(found.get("offset").and_then(number))).or_else(distance);
        self.base = self.base.or(found.get("base").and_then(hex));
        self.address = self.address.or(found.get("address").and_then(hex));
        self.symbol = rest.trim();
    }
}

/// Whether a would-be module is a column or two of a memory dump.
pub fn is_number(text: &str) -> bool {
    text.split(' ')
        .all(|it| number(it.trim_start_matches('-')).is_some())
}

pub fn hex(text: &str) -> Option<u64> {
    u64::from_str_radix(text.trim_start_matches("0x").trim_start_matches("0X"), 16).ok()
}

fn number(text: &str) -> Option<u64> {
    if text.starts_with("0x") {
        hex(text)
    } else {
        text.parse().ok()
    }
}
