//! How shells, build tools and launchers report a child that died of a signal.

use super::banner::{BannerRows, Stage::*, banner};
use crate::{Kind::*, reporter::Reporter::*};

#[rustfmt::skip]
const SIGNAL_WORDS: &[&str] = &[
    "Segmentation fault", "Aborted", "Abort trap", "Bus error", "Illegal instruction", "Floating point exception",
    "Trace/breakpoint trap", "Trace/BPT trap",
];

#[rustfmt::skip]
const CODE_WORDS: &[&str] = &[
    "xit code", "xit status", "xit Code", "XIT CODE", "xit_code", "xitcode", "xitCode", "xit value 13", ": exit -", "[code=13",
    "with code ", "with status ", "with rc=13", "eturn code", "eturncode", "rror code ", "zero code", "zero status",
    "] Error 13", "] Error -1", "exited with 13", "exited (13",
];

#[rustfmt::skip]
pub(super) const BANNERS: BannerRows = &[
    // bash, then zsh, then fish.
    banner(Exit, Shell, None, SIGNAL_WORDS,
        concat!(
            r"(?:(?:line \d+|sh|行 ?\d+|Zeile \d+|ligne \d+): +|^\s+|^)\d+ (?<what>[A-Z][\w/-]+(?: [a-z]+){0,2}?)(?:: \d+)?",
            r"(?: *\(core dumped\) *| {2,}|$)(?:\| )?(?<program>[\w./+-]+(?: |$))?",
        )),
    banner(Exit, Shell, None, SIGNAL_WORDS,
        r"line \d+: +\d+ (?<what>Segmentation fault|Aborted|Abort trap|Bus error|Illegal instruction|Floating point exception)"),
    banner(Exit, Shell, None, &["Memory fault", "(coredump)"],
        r"(?:^|\d: |\d )(?<what>Memory fault|Abort|Bus error|Illegal instruction)(?:\(coredump\)|$)"),
    banner(Exit, Shell, None, &["segmentation fault", " abort  ", "abort (core", " abort (", "bus error", "illegal hardware", "floating point exc", "trace trap", "IOT instruction"],
        r"(?:zsh: |\[\d+\] +\+? *\d+ |^\s*(?:\d+ )?)(?<what>segmentation fault|abort|bus error|illegal hardware instruction|floating point exception|trace trap|IOT instruction)(?: \(core dumped\)| {2,}| [./])"),
    banner(Exit, Shell, None, &["zsh: segm", "zsh: abort", "zsh: bus e", "zsh: illegal", "zsh: trace"],
        r"zsh: (?<what>segmentation fault|abort|bus error|illegal hardware instruction|trace trap)"),
    banner(Exit, Make, None, SIGNAL_WORDS,
        r"make(?:\[\d+\])?: \*\*\* \[.*\] (?<what>[A-Z][\w/ -]+)"),
    // The bare word, as dash and an interactive shell print it.
    banner(Exit, Shell, None, SIGNAL_WORDS,
        concat!(
            r"(?:^ ?|\.\.+ ?|[.sxF]\.|\.py::\S+ )(?<what>Segmentation fault|Aborted|Abort trap|Bus error|Illegal instruction|Floating point exception|Trace/\w+ trap)",
            r"(?:: \d+)?(?: *\(core dumped\)|$| {2,}(?<program>\d*[A-Za-z_./][\w./+-]*))",
        )),
    banner(Exit, Shell, None, &["(core dumped)"],
        r"(?<what>Segmentation [Ff]ault|Abort(?:ed| trap)?|Bus [Ee]rror|Illegal [Ii]nstruction|Floating point exception|Trace/\w+ trap)(?:: \d+)? *\(core dumped\)"),
    // The same in other languages.
    banner(Exit, Shell, Some(Abort),
        &["(核心已转储)", "（核心已转储）", "(Speicherabzug geschrieben)", "Speicherzugriffsfehler", "Erreur de segmentation", "Abandon (core", "' generado)", "(コアダンプ)", "(образ памяти", "(стек памяти", "(imagem do núcleo", "(core dump creato)"],
        r"^(?<what>[^(]{2,160}?) ?(?:\(|\xEF\xBC\x88|$)"),
    banner(Exit, Shell, None,
        &["Abgebrochen", "段错误", "已放弃", "de segmento", "de segmentação", "di segmentazione", "сегментирования", "Segmentatiefout", "Segmenteringsfel", "ochrony pamięci"],
        r"(?:^|: +\d+ )(?<what>[^\s\d:]+(?: [^\s\d:]+){0,2})(?: {2,}|$)"),

    banner(Exit, Cargo, None, &["(signal: ", "(exit code: 0x"],
        r"didn't exit successfully: `(?<program>[^\s`]+?)(?:-[0-9a-f]{16})?(?:\.exe)?[ `].*\((?:signal|exit code): (?:\d+, )?(?<what>\w+)"),
    banner(Exit, Xdist, Some(Abort), &["node down: Not properly"],
        r"\[gw\d+\] node down: Not properly terminated").guess(),
    banner(Relayed, Xdist, Some(Abort), &["eplacing crashed ", " crashed and worker"],
        r"[Rr]eplacing crashed (?:worker|slave) gw\d|worker gw\d+ crashed and worker").guess(),
    banner(Relayed, Launcher, None, &["exited on signal", "EXIT STRING: ", "srun: error: "],
        r"(?:exited on signal \d+ \(|EXIT STRING: |srun: error: .* tasks? [\d,-]+: )(?<what>[\w /]+)"),
    // mpirun wraps its sentence.
    banner(Relayed, Launcher, None, SIGNAL_WORDS,
        r"^(?:(?:exited )?on )?(?:signal )?\d+ \((?<what>[A-Z][\w /:]+)\)\.$"),
    banner(Exit, Timeout, Some(Abort), &["the monitored command dumped core"],
        r"timeout: the monitored command dumped core"),
    // Anything else that says that a process ended by a signal: fish, Jest, QEMU, Python, Go...
    banner(Exit, Parent, None,
        &["by signal", "with signal", "on signal", "BY SIGNAL", "due to signal", "signal=SIG", "signal: ", "Signal: ", "target signal", "<Signals.SIG", "ignal 'SIG", "ignal \"SIG", "signal code", "exit signal"],
        concat!(
            r"(?i:(?:terminated|killed|died|exit(?:ed)?|failed|crashed|stopped|ended|aborted)\b.{0,60}?\bsignals?(?: code)?",
            r"|uncaught target signal|^\s*\(?signal:)",
            r#"[ :=.'"(]*(?<what>SIG[A-Z]+|\d+\b|(?i:segmentation fault|aborted|bus error|illegal instruction|segv|abrt))"#,
        )),
    banner(Exit, Parent, None, &["ed by SIG", "ed with SIG", "ed with segm", "ed (SIG"],
        r"(?:(?i:terminated|killed|died|exited|failed|crashed) (?:by |with |\())(?<what>SIG[A-Z]+\b|segmentation fault)"),
    banner(Exit, Parent, None, SIGNAL_WORDS,
        r"(?:unable to execute command|failed|[Ee]rror): (?<what>Segmentation fault|Abort trap|Bus error|Illegal instruction)(?:: \d+|$)"),
    banner(Exit, Parent, Some(Abort), &["command: Aborted", "Subprocess aborted", "Child aborted"],
        r"unable to execute command: Aborted|Result: (?:Subprocess|Child) aborted"),

    // The word or the signal at the end of a line that something else began.
    banner(Relayed, Parent, None, &["Segmentation fault", "Segmentation Fault", "Abort trap: 6", "Bus error: 10", "Illegal instruction: 4"],
        r"(?:^|[^a-zA-Z +\t-] *|[a-z]| - |:\d\d [A-Z]{3,4} )(?<what>Segmentation [Ff]ault(?:: 11)?|Abort trap: 6|Bus error: 10|Illegal instruction: 4)[.!]?$"),
    // The signal with its number.
    banner(Relayed, Parent, None, &["SIGSEGV", "SIGABRT", "SIGBUS", "SIGILL", "SIGFPE"],
        r"(?:\{|^)(?<what>SIG(?:SEGV|ABRT|BUS|ILL|FPE))\(-?\d+\)"),
    banner(Relayed, Parent, None, &["SIGSEGV", "SIGABRT", "SIGBUS", "SIGILL", "SIGFPE"],
        r"(?:^|\] )[Ss]ignal \d+ (?:\(|\w+ )?(?<what>SIG(?:SEGV|ABRT|BUS|ILL|FPE))\b"),
    banner(Relayed, Parent, None, &["Termsig=", "signal SEGV", "signal ABRT"],
        r"(?:^(?:\d+\+ )?Termsig=|got signal )(?<what>\d+|SEGV|ABRT)"),

    // The last line of a job in Jenkins and GitLab repeats the code of a step that may be long past.
    banner(Relayed, ExitCode, None, CODE_WORDS,
        r"(?:ERROR: script returned|Job failed:.*) exit (?:code|status) (?<what>13[2-69]|-\d+)\b").fragment(),
    banner(Relayed, ExitCode, None, CODE_WORDS,
        concat!(
            r"(?:(?i:exit[ _]?(?:code|status|value)|returncode|(?:exited|died|finished) with(?: code| status| rc)?|exited)",
            r"|non-?zero (?:code|status(?: code)?)|\] Error|: exit|\[code)",
            r#"(?:[ :('"]+|[ :]*=[ '"]*)(?<what>13[2-69]|-(?:4|5|6|8|11)|-1073\d{6}|3221\d{6}|0[xX][cC]0[0-9a-fA-F]{6}|2147483651|-2147483645|0[xX]80000003)\b"#,
        )),
    // npm, without its prefix.
    banner(Relayed, ExitCode, None, &["errno 13"], r"^errno (?<what>13[2-69])$"),
    // Functions also fail with codes, and theirs are small and negative.
    banner(Relayed, ExitCode, None, CODE_WORDS,
        r#"(?i:return code|error code|failed with(?: code| status| rc)?)[ :=('"]+(?<what>13[2-69])\b"#),
    banner(Relayed, ExitCode, None, CODE_WORDS,
        concat!(
            r"(?i:\b(?:process|command|program|script|test|worker|child)\b.*(?:return code|failed with(?: code| status| error code)?)|failed with return code)",
            r#"[ :=('"]+(?<what>-(?:4|6|8|11))\b"#,
        )),
    // A Windows status is unmistakable in decimal.
    banner(Relayed, ExitCode, None, &["-107374", "-1073571", "3221225", "3221226"],
        r"(?:^|[\s(=:'])(?<what>-1073(?:74\d{4}|571\d{3})|322122[56]\d{3})(?:$|[\s).,;'])"),
    banner(Relayed, ExitCode, None, &["0xC0000", "0xc0000"],
        r"(?i:code|status|exception|error|returned|exit)\W+(?<what>0x[cC]0000[0-9a-fA-F]{3})\b"),
];
