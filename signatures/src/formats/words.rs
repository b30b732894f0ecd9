//! The kind of crash that a tool's words, a signal or an exit code stand for.

use crate::Kind::{self, *};

/// In lower case, with blanks for `-` and `_`. The first row that occurs in the text wins.
#[rustfmt::skip]
const WORDS: &[(Kind, &[&str])] = &[
    (DoubleFree, &["double free", "already freed", "invalid chunk state", "freed twice"]),
    (UseAfterFree, &["use after", "modified after being freed"]),
    (StackOverflow, &["stack overflow", "overflowed its stack", "c00000fd"]),
    (HeapCorruption, &["heap corruption", "c0000374"]),
    (BufferOverflow, &[
        "buffer overflow", "buffer underflow", "buffer overrun", "container overflow", "stack smashing",
        "object overflow", "param overlap", "negative size", "tag mismatch", "out of bounds access",
        "pad byte", "canary",
    ]),
    (InvalidFree, &[
        "invalid pointer", "not malloc", "bad free", "mismatch", "pointer being freed", "was not allocated", "misaligned pointer",
        "non aligned pointer", "valid heap", "invalid free", "not owned", "unaligned pointer", "bogus pointer",
        "non page aligned", "invalid deallocation",
    ]),
    (HeapCorruption, &["corrupt", "incorrect checksum", "invalid next size", "invalid size"]),
    (OutOfMemory, &[
        "out of memory", "allocation size", "calloc overflow", "allocation failed", "failed to allocate",
        "rss limit", "insufficient memory", "process oom", "javascript oom",
    ]),
    (Uninitialized, &["uninitiali"]),
    (DataRace, &["data race", "lock order", "mutex", "concurrent map"]),
    (Leak, &["thread leak"]),
    (Segfault, &[
        "segv", "segmentation", "segfault", "access violation", "bad access", "c0000005", "invalid memory",
        "null deref", "unknown crash", "wild addr", "wild jump", "speicherzugriffsfehler", "segmentación",
        "segmentação", "segmentazione", "段错误", "сегментирования", "세그멘테이션", "segmento", "segmentatie",
        "segmenterings", "ochrony pamięci", "セグメンテーション", "memory fault", "general protection",
    ]),
    (BusError, &["sigbus", "bus error", "bus on", "datatype misalignment", "in page error", "c0000006", "总线错误"]),
    (IllegalInstruction, &[
        "sigill", "illegal", "ill on", "bad instruction", "c000001d", "sigtrap", "trace/b", "trace trap",
        "trap on", "exc breakpoint", "80000003", "privileged instruction", "invalid opcode", "trap int", "非法指令",
    ]),
    (Arithmetic, &[
        "fpe", "floating point", "numerical", "arithmetic", "divide by zero", "divide error", "c0000094", "c000008e", "浮点数例外",
    ]),
    (UncaughtException, &["e06d7363", "c++ exception"]),
    (Assertion, &["assert", "check failed"]),
    // Windows ends `abort()` with the status of a stack buffer overrun.
    (Abort, &[
        "abort", "abrt", "sigiot", "iot instruction", "c0000409", "abgebrochen", "abandon", "已中止", "已放弃",
        "中止", "аварийный",
        // An old ctest has no other word for it.
        "exception: other", "other fault",
    ]),
];

/// The kind that some words name. A number is a signal, a shell's exit code or a Windows status.
pub fn kind_named(text: &str) -> Option<Kind> {
    let text = text.to_lowercase();
    match text
        .trim_start_matches("signal")
        .trim_matches([':', ' ', '(', ')'])
    {
        // As systemd abbreviates them.
        "ill" | "trap" => return Some(IllegalInstruction),
        "bus" => return Some(BusError),
        // A runner's verdict that names no signal.
        "crash" => return Some(Abort),
        number if let Ok(number) = number.parse() => return kind_numbered(number),
        _ => {}
    }
    let text = text.replace(['-', '_'], " ");
    let text = text.replace("status stack buffer overrun", "abort");
    let occurs = |words: &[&str]| words.iter().any(|word| text.contains(word));
    WORDS
        .iter()
        .find(|(_, words)| occurs(words))
        .map(|&(kind, _)| kind)
}

/// The kind that a parent would name for a crash of this kind.
pub fn signal_of(kind: Kind) -> Kind {
    match kind {
        Segfault | StackOverflow => Segfault,
        BusError | IllegalInstruction | Arithmetic => kind,
        _ => Abort,
    }
}

fn kind_numbered(number: i64) -> Option<Kind> {
    match number {
        4 | -4 | 132 | 5 | -5 | 133 => Some(IllegalInstruction),
        6 | -6 | 134 => Some(Abort),
        7 | -7 | 135 => Some(BusError),
        8 | -8 | 136 => Some(Arithmetic),
        11 | -11 | 139 => Some(Segfault),
        -0xFFFF..=0xFFFF => None,
        status => kind_named(&format!("0x{:08x}", status as u32)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_windows_status_is_read_in_any_spelling() {
        for status in [
            "0xC0000374",
            "-1073740940",
            "3221226356",
            "STATUS_HEAP_CORRUPTION",
        ] {
            assert_eq!(kind_named(status), Some(HeapCorruption), "{status}");
        }
    }

    #[test]
    fn being_told_to_stop_is_no_crash() {
        for signal in [
            "SIGTERM",
            "SIGKILL",
            "Killed",
            "Alarm clock",
            "9",
            "15",
            "137",
            "143",
            "1",
        ] {
            assert_eq!(kind_named(signal), None, "{signal}");
        }
    }
}
