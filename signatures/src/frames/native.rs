//! One tolerant parser for native frames.
//!
//! Nearly every tool prints a number or an address, then a symbol, with a place before or after
//! it. So the parser peels off what it knows from both ends, and takes the rest for the symbol.

use super::symbol::{function_name, is_mangled};
use crate::{
    Frame,
    lazy_regex::{LazyRegex, RegexMatch},
    limits::clip,
};

/// Higher addresses change from run to run. Lower ones are offsets in all but name.
const MAX_FIXED_ADDRESS: u64 = 0x100_0000;

static LEAD: LazyRegex = LazyRegex::new(concat!(
    r"^\s*(?:[*-] +)?(?:\[bt\] *)?",
    r"(?:(?<marked>(?:[Ff]rame )?# ?\d+|\d+#|Frame +\d+):?|(?<index>\[ *\d+\]|\(\d+\)|\d+[:.\s])(?:\d+\. )?|(?<nth>\d+)/\d+:)?\s*",
    r"(?:(?<word>@|at|by|pc) +(?<address>(?:0x)?[0-9a-fA-F]{6,16}|0x[0-9a-fA-F]+)\b",
    r"|\[?(?<bare>0[xX][0-9a-fA-F]+)\b\]?|[0-9a-f]{8,16} in )?:?\s*(?:in |- |\\t)?",
));

/// What may stand before the symbol.
static HEADS: [LazyRegex; 13] = [
    // Ray and RocksDB add a better name to the line of `backtrace_symbols`.
    LazyRegex::new(
        r"^(?<module>\.{0,2}/[^(]+)\([^)]*\) \[(?<address>0x[0-9a-f]+)\]\s+(?<symbol>[\w:~]+[(<].*)",
    ),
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
    // Abseil's frame size, and ClickHouse's note.
    LazyRegex::new(r"^(?:\(unknown\) +|\d+ {2,}|inlined from )"),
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
    // PyTorch's Windows traces and Intel's runtime.
    LazyRegex::new(r"^[0-9A-F]{16,32} +"),
];

/// What may stand after the symbol.
static TAILS: [LazyRegex; 14] = [
    LazyRegex::new(concat!(
        r"\s*(?:\((?:BuildId: \w+|discriminator \d+|inlined|\.cold\.\d+)\)",
        r"|\[(?:opt|inlined|artificial)\]| <null>| @ 0x[0-9a-f]+|\t(?:C|C\+\+|Unknown))$",
    )),
    LazyRegex::new(r"(?:\s*\[| \()(?<address>0x[0-9a-fA-F]+)(?:\+\d+)?[\])]$"),
    // Sanitizers, glog and systemd.
    LazyRegex::new(r"(?:^|\s)\((?<module>[^()]+?)(?::\w+)? ?\+ ?(?<base>0x[0-9a-f]+)\)$"),
    // valgrind and PyTorch.
    LazyRegex::new(r"\s\((?:0x[0-9a-f]+ )?in (?<module>[^()]+)\)$"),
    LazyRegex::new(r"\s\((?<file>[^()\s=]+?):(?<line>\d+)(?::\d+)?\)$"),
    // Stacks that were passed through addr2line.
    LazyRegex::new(r" at (?:\?\?:[?0]|(?<address>0x[0-9a-f]+) \((?<module>[^()]*)\))$"),
    // LLVM on Windows.
    LazyRegex::new(r" \+ 0x\w+ bytes?\(s\)(?:, (?<file>[^,]+), line (?<line>\d+).*)?$"),
    // WinDbg and Breakpad.
    LazyRegex::new(r"\s\[(?<file>[^\[\]]+) [@:] (?<line>\d+)(?: \+ 0x[0-9a-f]+)?\]$"),
    // A path may hold blanks only if it is absolute.
    LazyRegex::new(concat!(
        r"(?:^|\s)(?:at )?(?<file>(?:/|[A-Z]:\\)[^():]*|[^\s():]+|[A-Z]:[^\s():]+)",
        r":(?<line>\d+)(?::\d+)?(?: \+0x[0-9a-f]+(?: \w+=\w+)*)?$",
    )),
    LazyRegex::new(r#"(?:^|\s)Source "(?<file>[^"]+)", line (?<line>\d+)$"#),
    // gdb, Boost.Stacktrace and Julia.
    LazyRegex::new(concat!(
        r"(?:^|\s)(?:from|at|in) (?<module>\.*/[^()]+|\S+\.(?:so|dll|dylib|exe)[.\d]*)",
        r"(?: \(unknown line\))?$",
    )),
    // Node and TiFlash.
    LazyRegex::new(r"(?:^|\s)\[(?<module>[^\[\]\s:=0][^\[\]\s:=]*?)(?:\+\d+)?\]$"),
    LazyRegex::new(r"\s(?<file>\S+\.(?:c|cc|cpp|cxx|h|hpp|rs|o))$"),
    LazyRegex::new(
        r"(?:\s?\+\s?(?<offset>0x[0-9a-fA-F]+|\d+)(?:\(0x[0-9a-f]+\))?|-0x[0-9a-f]+|\b\+[0-9a-f]{1,5})$",
    ),
];

/// `backtrace_symbols` and Android: the module, then perhaps the symbol in brackets.
static IN_MODULE: LazyRegex = LazyRegex::new(concat!(
    r"^(?<module>\.{0,2}/[^(]*|[^\s(:]*(?:/|\.so\b)[^\s(:]*)",
    r"(?:\s*\(offset 0x\w+\))?\s*(?:\((?<symbol>.*)\))?$",
));
/// The same for a program that was found on the search path, has retitled itself, or is left out.
static IN_PROGRAM: LazyRegex = LazyRegex::new(concat!(
    r"^(?:(?<module>[\w.+/-]+)(?: \S+:\d+(?: \[\w+\])?)?)?",
    r"\((?<symbol>(?:[\w.]*|[^()]*\(.*\)(?: const)?)\+(?:0x[0-9a-f]+|0))\)$",
));
/// The same without a symbol. Only after a `#` is this a function without arguments.
static ONLY_PROGRAM: LazyRegex =
    LazyRegex::new(r"^(?<module>[\w.+-]+)\(\) ?\[(?<address>0x[0-9a-f]+)\]$");
static AFTER_MODULE: LazyRegex = LazyRegex::new(r"\.(?:dll|exe)!|[0-9a-f]{8} +\w+!\w");
static ONE_NAME: LazyRegex =
    LazyRegex::new(r"^(?:[^\s(<]+(?: ?[(<].*)?|<.*>::.*|[^(']*\w::[\w~].*)$");
static EMBEDDED: LazyRegex = LazyRegex::new(concat!(
    r"#\d+ +(?:0x[0-9a-f]{6}|pc [0-9a-f])|@ +0x[0-9a-f]{6,} +[^i ]|\b(?:at|by) 0x[0-9A-F]{4,}: ",
    r#"|\[bt\] \(\d| \d+ 0x0000[0-9a-f]{12} \w+\(\)|File "[^"]+", line \d+ in "#,
));
static GO_CALL: LazyRegex = LazyRegex::new(r"^(?:[\w./~-]+\.[\w.()*\[\]-]+|panic)\(.*\)$");

/// A frame, with its number in the stack if the line shows one.
#[derive(Debug, PartialEq)]
pub struct Call {
    pub index: Option<u32>,
    pub frame: Frame,
}

pub fn parse_native(text: &str) -> Option<Call> {
    let lead = LEAD.find(text)?;
    let mut parts = Parts::default();
    match ONLY_PROGRAM.find(lead.after()) {
        Some(found) if lead.get("marked").is_none() => parts.take(&found, ""),
        _ => parts = Parts::peel(lead.after()),
    }
    let address = lead.get("address").or(lead.get("bare"));
    parts.address = address.and_then(hex).or(parts.address);
    let valgrind_top = (lead.get("word") == Some("at")).then_some(0);
    let index = lead
        .number("marked")
        .or(lead.number("index"))
        .or(lead.number("nth"))
        .or(valgrind_top);

    let is_numbered = index.is_some();
    let is_one_name = ONE_NAME.is_match(parts.symbol);
    let is_located = parts.frame.module.is_some() || parts.frame.file.is_some();
    let is_frame = match (parts.address, parts.symbol) {
        (_, super::SIGNAL_FRAME) => true,
        (Some(_), symbol) if symbol.starts_with("<+") => false,
        (Some(_), _) if is_numbered || lead.get("word").is_some() => true,
        (Some(_), "") if text.starts_with("unknown function") => true,
        (Some(_), symbol) => is_located || is_one_name && symbol.contains(['(', ':', '_']),
        (None, "") if text.contains(": No such file") => false,
        (None, "") => is_located && (is_numbered || parts.frame.offset.is_some()),
        (None, _) if lead.get("marked").is_some() => is_located || is_one_name,
        // An indented line may only continue the frame above it, unless it names its module first.
        (None, _) if is_located && AFTER_MODULE.is_match(text) => is_one_name,
        (None, _) if is_numbered => is_one_name,
        (None, _) => {
            let is_placed = text.contains(" at ")
                || text.contains(" [0x")
                || parts.base.or(parts.frame.offset).is_some();
            is_one_name && is_located && is_placed && !text.starts_with([' ', '\t'])
        }
    };
    is_frame.then(|| Call {
        index,
        frame: parts.into_frame(),
    })
}

/// The frame at the end of a line that starts with something else, such as a logger's prefix.
pub fn embedded(text: &str) -> Option<&str> {
    let found = EMBEDDED.find(text)?;
    found
        .before()
        .contains(char::is_alphanumeric)
        .then(|| found.onwards())
}

/// Go prints a call on one line and its place on the next.
pub fn parse_go(text: &str) -> Option<Call> {
    let text = text.trim();
    let function = GO_CALL.is_match(text).then(|| function_name(text))?;
    let function = function.as_deref().map(clip);
    Some(Call {
        index: None,
        frame: Frame {
            function,
            ..Frame::default()
        },
    })
}

/// The place at the end of a line that continues the frame above it.
pub fn parse_place(text: &str) -> Option<Frame> {
    let Parts { frame, .. } = Parts::peel(text);
    (frame.file.is_some() || frame.module.is_some()).then_some(frame)
}

#[derive(Default)]
struct Parts<'a> {
    frame: Frame,
    symbol: &'a str,
    address: Option<u64>,
    /// The offset from the start of the module.
    base: Option<u64>,
}

impl<'a> Parts<'a> {
    fn peel(text: &'a str) -> Self {
        let mut parts = Self {
            symbol: text.trim(),
            ..Self::default()
        };
        for head in &HEADS {
            if let Some(found) = head.find(parts.symbol) {
                parts.take(&found, found.get("symbol").unwrap_or(found.after()));
            }
        }
        // Two rounds, since tools differ in the order of the tails.
        for _ in 0..2 {
            for (index, tail) in TAILS.iter().enumerate() {
                if index == 2 {
                    parts.peel_module();
                }
                if let Some(found) = tail.find(parts.symbol) {
                    parts.take(&found, found.before());
                }
            }
        }
        parts
    }

    fn peel_module(&mut self) {
        let ends_in_number = self.symbol.ends_with(|c: char| c.is_ascii_digit());
        let is_place =
            || (ends_in_number || self.symbol.contains(" fp=0x")) && self.symbol.contains(':');
        if self.frame.module.is_some() || is_place() {
            return;
        }
        if let Some(found) = IN_MODULE
            .find(self.symbol)
            .or_else(|| IN_PROGRAM.find(self.symbol))
        {
            self.take(&found, found.get("symbol").unwrap_or_default());
        }
    }

    fn take(&mut self, found: &RegexMatch<'a>, rest: &'a str) {
        let frame = &mut self.frame;
        frame.module = frame.module.take().or(found.get("module").map(clip));
        frame.file = frame.file.take().or(found.get("file").map(clip));
        frame.line = frame.line.or(found.number("line"));
        frame.offset = frame.offset.or(found.get("offset").and_then(number));
        self.base = self.base.or(found.get("base").and_then(hex));
        self.address = self.address.or(found.get("address").and_then(hex));
        self.symbol = rest.trim();
    }

    fn into_frame(self) -> Frame {
        let mut frame = self.frame;
        frame.function = function_name(self.symbol).as_deref().map(clip);
        frame.symbol = is_mangled(self.symbol).then(|| clip(self.symbol));
        if frame.function.is_none() {
            let fixed_address = self.address.filter(|&address| address < MAX_FIXED_ADDRESS);
            frame.offset = self.base.or(frame.offset).or(fixed_address);
        }
        frame
    }
}

fn hex(text: &str) -> Option<u64> {
    u64::from_str_radix(text.trim_start_matches("0x").trim_start_matches("0X"), 16).ok()
}

fn number(text: &str) -> Option<u64> {
    if text.starts_with("0x") {
        hex(text)
    } else {
        text.parse().ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_syntax_of_each_tool() {
        let in_source = [
            "    #1 0x55d465fd8ac8 in shop::Cart::add(int) src/cart.cc:88:14",
            "    #1 shop::Cart::add(int) src/cart.cc:88 (libshop.so+0xc33c) (BuildId: 8e80)",
            "#1  0x00007f47d7c7808e in shop::Cart::add (this=0x7ffe, n=1) at src/cart.cc:88",
            "#1  shop::Cart::add (this=<optimized out>) at src/cart.cc:88",
            "   by 0x4A23DA1: shop::Cart::add(int) (src/cart.cc:88)",
            "  frame #1: 0x000000010c4a20ab shop`run() [inlined] shop::Cart::add(n=1) at src/cart.cc:88:3 [opt]",
            " 1 0x0000000000402f10 shop::Cart::add()  src/cart.cc:88",
            " 1# shop::Cart::add(int) at src/cart.cc:88",
            "3. src/cart.cc:88: shop::Cart::add(int) @ 0x0f2c1a in /usr/bin/shop",
            "shop.dll!shop::Cart::add+0x12 [src/cart.cc @ 88]",
            " 1  libshop.so!shop::Cart::add(int) [src/cart.cc : 88 + 0x4]",
            "#1   ./shop() [0x5a1b2c] shop::Cart::add(int) src/cart.cc:88",
            "src/cart.cc:88:5: 0x1034a5 in shop::Cart::add (shop)",
            "shop       0000000000403C2E  shop::Cart::add        88  src/cart.cc",
        ];
        let in_module = [
            "/opt/libshop.so(_ZN4shop4Cart3addEi+0xa4)[0x7f53320419d5]",
            "[bt] (3) /opt/libshop.so(shop::Cart::add(int)+0x5a) [0x7f513b0d98f1]",
            "[ 6] ./libshop.so(_ZN4shop4Cart3addEi-0x2f10)[0x3f136d37f80d]",
            "#1 0x00007f46232f5c73 in shop::Cart::add(int) () from /opt/libshop.so",
            "frame #1: shop::Cart::add(int) + 0x9d (0x7f3cb2ab7411 in /opt/libshop.so)",
            "  #05  pc 0000000000002f10  /system/libshop.so (shop::Cart::add(int)+112)",
            "1   libshop.so        0x00007f57317675e7 shop::Cart::add(int) + 47",
            "C  [libshop.so+0x2f10]  shop::Cart::add(int)+0x4",
            " 4: 0x102c6ed3d shop::Cart::add(int) [/opt/libshop.so]",
            r"  0x3985972\tshop::Cart::add(int) [libshop.so+60316018]",
            "[4] shop::Cart::add(int)+0x42(0x7f70b5010852) in /opt/libshop.so",
        ];
        let name_only = [
            "    @     0x7fb25f127ae6  shop::Cart::add()",
            "    @     0x7f1eb2dca1a6         80  shop::Cart::add()",
            "    @ 00000000004d1a2b _ZN4shop4Cart3addEi",
            "#1: shop::Cart::add() [0x1534ca2]",
            "5   shop::Cart::add(int) const",
            "  12: shop::Cart::add",
            " 3: (shop::Cart::add(std::pair<int, int>) const+0x91) [0x562cbdfcaa61]",
            "  pc 0x000055d465fd8ac8 fp 0x00007ffd465fd8a0 shop::Cart::add(int)+0x18",
        ];
        for (lines, shown) in [
            (&in_source[..], "shop::Cart::add at src/cart.cc:88"),
            (&in_module[..], "shop::Cart::add in libshop.so"),
            (&name_only[..], "shop::Cart::add"),
        ] {
            for line in lines {
                let frame = parse_native(line).map(|call| call.frame.to_string());
                assert_eq!(frame.as_deref(), Some(shown), "{line}");
            }
        }
    }

    #[test]
    fn a_program_and_a_function_are_told_apart_before_brackets() {
        for (line, shown) in [
            (
                "1. shop(Cart::add(int) const+0x27) [0x11dc05c]",
                "Cart::add in shop",
            ),
            ("shop *:7000(add+0x68)[0x418a88]", "add in shop"),
            ("#1 add() [0x418a88]", "add"),
            (
                "    #1 add(int) cart.cc:88 (shop+0xc33c)",
                "add at cart.cc:88",
            ),
            (
                "    #1 0x55d465fd8ac8 in add(int) (shop+0xc33c)",
                "add in shop",
            ),
        ] {
            assert_eq!(parse_native(line).unwrap().frame.to_string(), shown);
        }
    }

    #[test]
    fn a_frame_without_a_name_keeps_its_offset() {
        for line in [
            "./shop(+0x2a879)[0x558a2ba418ba]",
            "    #8 0x7f0e6c450859  (/opt/shop+0x2a879)",
            "/opt/shop[0x2a879]",
            "shop() [0x2a879]",
        ] {
            assert_eq!(
                parse_native(line).unwrap().frame.to_string(),
                "?? in shop+0x2a879"
            );
        }
    }

    #[test]
    fn other_lines_of_a_report_are_no_frames() {
        for line in [
            "  0x0c0f846c2896: fa fa fd fd fa fa",
            "0x60154a628e01 is located 0 bytes inside of 16-byte region",
            "    0x19187a4e6 <+12>: movq   (%rax), %rdi",
            "1.\tCode generation",
            "44\t./nptl/pthread_kill.c: No such file or directory.",
            "in expression starting at /src/runtests.jl:8",
            "/usr/bin/make",
            "",
        ] {
            assert_eq!(parse_native(line), None, "{line}");
        }
    }
}
