//! What failing jobs print. Scenarios need many distinct bugs, so most are made to order.

use std::fmt;

use crate::github::Outcome;

pub const LEDGER: Bug = Bug::in_area("ledger");
pub const PARSER: Bug = Bug::in_area("parser");

/// Bugs that have no test and none of the project's frames in common.
pub const BUGS: [Bug; 8] = [
    LEDGER,
    PARSER,
    Bug::in_area("cache"),
    Bug::in_area("codec"),
    Bug::in_area("journal"),
    Bug::in_area("router"),
    Bug::in_area("session"),
    Bug::in_area("timer"),
];

/// An abort with neither a stack nor a running test.
pub const BARE_MESSAGE: &str = "munmap_chunk(): invalid pointer\nAborted (core dumped)\n";

pub const FAILED_TEST: &str = "\
[ RUN      ] InvoiceTest.AddsTax
test/invoice_test.cc:52: Failure
Value of: invoice.HasTax()
  Actual: false
Expected: true
[  FAILED  ] InvoiceTest.AddsTax (2 ms)
";

pub const COMPILE_ERROR: &str = "\
src/invoice.cc:40:18: error: no member named 'total' in 'Invoice'
ninja: build stopped: subcommand failed.
";

/// A real program's output, such as `double-free-gdb`.
pub fn fixture(name: &str) -> String {
    let path = format!("{}/fixtures/{name}.log", env!("CARGO_MANIFEST_DIR"));
    std::fs::read_to_string(&path).expect(&path)
}

/// An abort that only the running test identifies.
pub fn abort_in(test: &str) -> String {
    format!("[ RUN      ] {test}\ncorrupted size vs. prev_size\nAborted (core dumped)\n")
}

/// glibc's abort in code that only met a damaged heap. Each area has its own test and frames.
pub fn damaged_heap_in(area: &str) -> String {
    format!(
        "[ RUN      ] {area}.Runs\nmalloc(): corrupted top size\n\n\
         Program received signal SIGABRT, Aborted.\n\
         #0  0x00007ffff7a9c2d1 in malloc () from /lib/x86_64-linux-gnu/libc.so.6\n\
         #1  0x000055be3198607e in shop::{area}::Plan () at {ROOT}/src/{area}.cc:12\n\
         #2  0x000055be31986120 in shop::{area}::Start () at {ROOT}/src/{area}.cc:40\n"
    )
}

/// LeakSanitizer's report of one block.
pub fn leak_of(bytes: u64) -> String {
    format!(
        "==71==ERROR: LeakSanitizer: detected memory leaks\n\n\
         Direct leak of {bytes} byte(s) in 1 object(s) allocated from:\n    \
         #0 0x7f31c2ab94c8 in operator new(unsigned long) (/usr/lib/libasan.so.8+0xb94c8)\n    \
         #1 0x55c0de41b2a1 in mail::Outbox::Enqueue() {ROOT}/src/mail/outbox.cc:31:14\n    \
         #2 0x55c0de41b5d7 in mail::Campaign::Launch() {ROOT}/src/mail/campaign.cc:58:9\n\n\
         SUMMARY: AddressSanitizer: {bytes} byte(s) leaked in 1 allocation(s).\n"
    )
}

/// ctest's output for a test that dies of `bug`, and passes when it is tried again.
pub fn passed_on_retry(bug: Bug) -> String {
    let start = "    Start 1: store_test\n";
    format!(
        "{start}1/2 Test #1: store_test .......................***Failed    0.04 sec\n{bug}\n\
         {start}    Test #1: store_test .......................   Passed    0.03 sec\n"
    )
}

/// A segfault under `alibi-run`, followed by its notes on the process that died.
pub fn traced(notes: &[&str]) -> String {
    let notes = notes
        .iter()
        .map(|it| format!("alibi-run: process 812: {it}\n"));
    format!(
        "[ RUN      ] KilnTest.Shrinks\n\n\
         alibi-run: process 812 (kiln-test) died of SIGSEGV at address 0x0\n    \
         #0 0x55d0c0a011a9 in kiln::MeasureShrinkage() {ROOT}/src/kiln.cc:8\n    \
         #1 0x55d0c0a011f0 in KilnTest_Shrinks_Test::TestBody() {ROOT}/test/kiln_test.cc:13\n    \
         #2 0x7f3a5c246249 in __libc_start_call_main (/lib/libc.so.6+0x27249)\n{}",
        String::from_iter(notes)
    )
}

/// `alibi-run`'s report of a child that a passing test killed.
pub const DEATH_ON_PURPOSE: &str = "\
alibi-run: process 907 (cart_test) died of SIGABRT
    #0 0x55d0c0a011a9 in shop::Cart::Refuse() /src/cart.cc:21
alibi-run: process 907: cart_test passed in spite of this death
";

/// A crash as a person would report it.
pub fn pasted(output: impl fmt::Display) -> String {
    format!("This came out of last night's build:\r\n\r\n```text\r\n{output}```\r\n\r\nAny idea?")
}

/// A use after free. It prints as AddressSanitizer's report, with new addresses each time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Bug {
    pub area: &'static str,
    function: &'static str,
    caller: &'static str,
    driver: &'static str,
    test: &'static str,
    line: u32,
    has_free_site: bool,
}

impl Bug {
    pub const fn in_area(area: &'static str) -> Self {
        Self {
            area,
            function: "Touch",
            caller: "Compact",
            driver: "Tick",
            test: "Compacts",
            line: 114,
            has_free_site: true,
        }
    }

    /// The same bug, further down a different path: another fingerprint of one signature.
    pub const fn by_another_path(self) -> Self {
        Self {
            driver: "Shutdown",
            test: "ShutsDown",
            ..self
        }
    }

    /// A crash in the same function with nothing else in common: a near match.
    pub const fn lookalike(self) -> Self {
        Self {
            caller: "Export",
            driver: "Backup",
            test: "Exports",
            line: 139,
            has_free_site: false,
            ..self
        }
    }

    /// Another bug that the same test meets, in another function.
    pub const fn rival(self) -> Self {
        Self {
            function: "Probe",
            line: 162,
            has_free_site: false,
            ..self
        }
    }

    /// Its report, cut off before the stack: a diagnosis in a known test.
    pub fn without_stack(self) -> String {
        let report = self.to_string();
        String::from_iter(report.split_inclusive('\n').take(3))
    }

    /// What it leaves in a build without a sanitizer.
    pub fn as_bare_signal(self) -> String {
        format!(
            "[ RUN      ] {}\nSegmentation fault (core dumped)\n",
            self.test()
        )
    }

    /// The function to blame.
    pub fn culprit(self) -> String {
        format!("{}::Store::{}", self.area, self.function)
    }

    /// The culprit's file, from the repository's root.
    pub fn file(self) -> String {
        format!("src/{}/store.cc", self.area)
    }

    pub fn test(self) -> String {
        format!("{}.{}", self.suite(), self.test)
    }

    fn suite(self) -> String {
        let (initial, rest) = self.area.split_at(1);
        format!("{}{rest}Test", initial.to_uppercase())
    }

    fn write_stack(self, f: &mut fmt::Formatter<'_>, top: &[String]) -> fmt::Result {
        let Self {
            area,
            caller,
            driver,
            test,
            ..
        } = self;
        let (folder, suite) = (format!("{ROOT}/src/{area}"), self.suite());
        let callers = [
            format!("{area}::Keeper::{caller}() {folder}/keeper.cc:71:12"),
            format!("{area}::Loop::{driver}(bool) {folder}/loop.cc:33:5"),
            format!("{suite}_{test}_Test::TestBody() {ROOT}/test/{area}_test.cc:48:8"),
            "testing::Test::Run() /usr/src/googletest/src/gtest.cc:2687:50".into(),
            "__libc_start_main (/lib/x86_64-linux-gnu/libc.so.6+0x27304)".into(),
        ];
        for (depth, frame) in top.iter().chain(&callers).enumerate() {
            writeln!(f, "    #{depth} {:#x} in {frame}", address())?;
        }
        writeln!(f)
    }
}

const ROOT: &str = "/home/runner/work/widgets/widgets";

impl fmt::Display for Bug {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (pid, block, pc) = (fastrand::u16(1000..), address(), address());
        let function = format!("{}(unsigned long)", self.culprit());
        let place = format!("{ROOT}/{}:{}:9", self.file(), self.line);
        let error = "AddressSanitizer: heap-use-after-free";

        writeln!(f, "[ RUN      ] {}\n{}", self.test(), "=".repeat(65))?;
        writeln!(
            f,
            "=={pid}==ERROR: {error} on address {block:#x} at pc {pc:#x}"
        )?;
        writeln!(f, "WRITE of size 4 at {block:#x} thread T0")?;
        self.write_stack(f, &[format!("{function} {place}")])?;
        if self.has_free_site {
            writeln!(f, "freed by thread T0 here:")?;
            let delete = "operator delete(void*) (/usr/lib/libasan.so.8+0xb9f38)".into();
            let expire = format!("{}::Store::Expire() {ROOT}/{}:86:3", self.area, self.file());
            self.write_stack(f, &[delete, expire])?;
        }
        writeln!(
            f,
            "SUMMARY: {error} {place} in {function}\n=={pid}==ABORTING"
        )
    }
}

impl From<Bug> for Outcome {
    fn from(bug: Bug) -> Self {
        Self::from(&bug.to_string())
    }
}

fn address() -> u64 {
    fastrand::u64(0x5500_0000_0000..0x5600_0000_0000)
}
