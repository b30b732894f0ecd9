//! Who printed a report.

use std::fmt;

use self::Reporter::*;
use crate::{Crash, Kind};

macro_rules! reporters {
    ($($variant:ident = $name:literal,)*) => {
        /// The program or library that told of a crash. Displays as [`Crash::tool`] names it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Reporter {
            $($variant,)*
        }

        const ALL: &[Reporter] = &[$($variant,)*];

        impl Reporter {
            /// Stored crashes hold this name, so it must not change.
            pub fn name(self) -> &'static str {
                match self {
                    $($variant => $name,)*
                }
            }
        }
    };
}

reporters! {
    // Checkers. `Sanitizer` is any of them, on a line that does not tell which.
    AddressSanitizer = "AddressSanitizer", LeakSanitizer = "LeakSanitizer",
    MemorySanitizer = "MemorySanitizer", ThreadSanitizer = "ThreadSanitizer",
    UndefinedBehaviorSanitizer = "UndefinedBehaviorSanitizer", Sanitizer = "sanitizer",
    Valgrind = "valgrind", Miri = "Miri", LibFuzzer = "libFuzzer",

    // Allocators.
    Glibc = "glibc", Bionic = "bionic", MacMalloc = "macOS malloc", BsdMalloc = "BSD malloc",
    WindowsHeap = "Windows heap", Jemalloc = "jemalloc", Tcmalloc = "tcmalloc",
    Mimalloc = "mimalloc", Scudo = "scudo", HardenedMalloc = "hardened_malloc",

    // Checks.
    Assert = "assert", Check = "check", Ceph = "Ceph", Gecko = "Gecko", GLib = "GLib",
    Libstdcxx = "libstdc++", Llvm = "LLVM", PostgreSql = "PostgreSQL", Qt = "Qt", Redis = "Redis",
    Ucx = "UCX", RepositoryRule = "repository rule",

    // Runtimes.
    Cxx = "C++ runtime", Msvc = "MSVC runtime", ObjectiveC = "Objective-C runtime",
    Crystal = "Crystal", Dart = "Dart", DotNet = ".NET", Go = "Go", GoRaceDetector = "Go",
    Julia = "Julia", Jvm = "JVM", Nim = "Nim", Node = "Node", Php = "PHP", Python = "Python",
    R = "R", Ruby = "Ruby", Rust = "Rust", Swift = "Swift", V8 = "V8", Zig = "Zig",

    // Signal handlers.
    SignalHandler = "signal handler", BackwardCpp = "backward-cpp", Catchsegv = "catchsegv",
    Cygwin = "Cygwin", Envoy = "Envoy", Gcc = "GCC", Gfortran = "gfortran", Glog = "glog",
    IntelFortran = "Intel Fortran", Kernel = "kernel", MxNet = "MXNet", OpenMpi = "Open MPI",
    Paddle = "Paddle", PyTorch = "PyTorch", Root = "ROOT", Seastar = "Seastar", Windows = "Windows",
    Wine = "Wine",

    // Test frameworks that catch signals.
    BoostTest = "Boost.Test", Catch2 = "Catch2", Cmocka = "cmocka", Googletest = "googletest",
    LibCheck = "Check", QTest = "QTest",

    // Debuggers and crash reports.
    Gdb = "gdb", CoreFile = "gdb on a core file", Lldb = "lldb", WinDbg = "WinDbg", Xcode = "Xcode",
    Android = "Android", Breakpad = "Breakpad", Crashlytics = "Crashlytics", MacOs = "macOS",
    Systemd = "systemd", AlibiRun = "alibi-run",

    // Stacks that nothing announced, with numbers and without.
    NumberedStack = "debugger", BareStack = "backtrace",

    // Parents.
    Parent = "parent", Shell = "shell", Make = "make", Cargo = "cargo", Launcher = "launcher",
    Timeout = "timeout", Xdist = "pytest-xdist", TestRunner = "test runner", ExitCode = "exit code",

    // A stored crash that names none of the above.
    Unknown = "",
}

impl Reporter {
    pub fn of(crash: &Crash) -> Self {
        match ALL.iter().find(|reporter| reporter.name() == crash.tool) {
            Some(Go) if crash.kind == Kind::DataRace => GoRaceDetector,
            Some(&reporter) => reporter,
            None => Unknown,
        }
    }

    /// Whether it watches the program run, and so reports a fault where it happens.
    pub fn is_checker(self) -> bool {
        self.is_sanitizer() || matches!(self, Valgrind | Miri | GoRaceDetector)
    }

    pub fn is_sanitizer(self) -> bool {
        matches!(
            self,
            AddressSanitizer
                | LeakSanitizer
                | MemorySanitizer
                | ThreadSanitizer
                | UndefinedBehaviorSanitizer
                | Sanitizer
        )
    }

    /// Whether it only saw a child die, as a shell or a test runner does.
    pub fn is_parent(self) -> bool {
        matches!(
            self,
            Parent | Shell | Make | Cargo | Launcher | Timeout | Xdist | TestRunner | ExitCode
        )
    }
}

impl Crash {
    /// Whether a checker lets the program go on after such a report.
    pub fn is_survivable(&self) -> bool {
        use Kind::*;
        match self.kind {
            Leak | DataRace | Uninitialized | UndefinedBehavior => true,
            Segfault | StackOverflow | Abort => false,
            _ => Reporter::of(self) == Valgrind,
        }
    }

    /// Whether a sanitizer or another checker found the fault, and did not merely see the program
    /// die, as it does of a crash on purpose.
    pub fn is_found_by_a_checker(&self) -> bool {
        use Kind::*;
        let is_its_own = matches!(
            self.kind,
            DoubleFree
                | InvalidFree
                | HeapCorruption
                | UseAfterFree
                | BufferOverflow
                | Leak
                | DataRace
                | Uninitialized
                | UndefinedBehavior
        );
        is_its_own && Reporter::of(self).is_checker()
    }
}

impl fmt::Display for Reporter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stored_crash_keeps_its_reporter() {
        for &reporter in ALL {
            let kind = match reporter {
                GoRaceDetector => Kind::DataRace,
                _ => Kind::Abort,
            };
            let mut crash = Crash::new(kind, String::new());
            crash.tool = reporter.to_string();
            assert_eq!(Reporter::of(&crash), reporter);
        }
    }
}
