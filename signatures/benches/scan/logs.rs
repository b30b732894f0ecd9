//! Made-up logs of any size, written piece by piece so that none is ever held in memory.

use std::io::{self, Write};

const WORDS: [&str; 8] = [
    "cart", "price", "stock", "order", "invoice", "route", "ledger", "queue",
];
const MEGABYTE: usize = 1_000_000;
const LONG_STACK: usize = 30;

/// Writes a log of the given size.
pub type Writer = fn(&mut dyn Write, usize) -> io::Result<()>;

/// A GitHub Actions job: a build, then tests, then one crash.
pub fn ci_job(out: &mut dyn Write, megabytes: usize) -> io::Result<()> {
    job(out, megabytes, |_| String::new())
}

/// The same with a crash after each megabyte, as when many tests die.
pub fn busy_job(out: &mut dyn Write, megabytes: usize) -> io::Result<()> {
    job(out, megabytes, long_report)
}

fn job(out: &mut dyn Write, megabytes: usize, after_each: fn(usize) -> String) -> io::Result<()> {
    let (build, tests) = (megabyte_of(build_step), megabyte_of(passing_test));
    for index in 0..megabytes {
        let is_building = index * 5 < megabytes * 2;
        out.write_all(if is_building { &build } else { &tests }.as_bytes())?;
        out.write_all(stamped(&after_each(index), index).as_bytes())?;
    }
    out.write_all(stamped(&report(0), 0).as_bytes())
}

/// Passing tests and one crash, without a single line break.
pub fn one_line(out: &mut dyn Write, megabytes: usize) -> io::Result<()> {
    let tests = megabyte_of(passing_test).replace('\n', " ");
    (0..megabytes).try_for_each(|_| out.write_all(tests.as_bytes()))?;
    out.write_all(report(0).replace('\n', " ").as_bytes())
}

pub fn same_reports(out: &mut dyn Write, count: usize) -> io::Result<()> {
    let report = report(0);
    (0..count).try_for_each(|_| out.write_all(report.as_bytes()))
}

pub fn distinct_reports(out: &mut dyn Write, count: usize) -> io::Result<()> {
    (0..count).try_for_each(|bug| out.write_all(report(bug).as_bytes()))
}

/// AddressSanitizer's report of a bug that shares its culprit, but no caller, with the others.
pub fn report(bug: usize) -> String {
    format!(
        "[ RUN      ] CartTest.Case{bug}
==812==ERROR: AddressSanitizer: heap-use-after-free on address 0x602000000110 at pc 0x55d0c0a1b2c3
READ of size 8 at 0x602000000110 thread T0
    #0 0x55d0c0a1b2c3 in shop::Cart::Total(int) /src/cart.cc:88:14
    #1 0x55d0c0a1c4f1 in shop::Till{bug}::PrintReceipt() /src/till.cc:140:9
    #2 0x55d0c0a0e7b8 in CartTest_Case{bug}_Test::TestBody() /src/cart_test.cc:23:3
    #3 0x55d0c0a5a1ad in testing::Test::Run() /src/gtest.cc:2687:5

freed by thread T0 here:
    #0 0x7f1c2e8b724f in operator delete(void*) (/lib/libasan.so.8+0xb724f)
    #1 0x55d0c0a1b0aa in shop::Till{bug}::CloseDay() /src/till.cc:61:5

SUMMARY: AddressSanitizer: heap-use-after-free /src/cart.cc:88:14 in shop::Cart::Total(int)
==812==ABORTING
"
    )
}

/// A crash with a long stack, as a sanitizer, gdb or a signal handler prints it.
fn long_report(bug: usize) -> String {
    let (banner, frame): (_, fn(usize, usize, &str) -> String) = match bug % 3 {
        0 => (
            "==812==ERROR: AddressSanitizer: SEGV on unknown address 0x000000000008",
            |depth, address, name| {
                format!(
                    "    #{depth} {address:#x} in shop::{name}(std::vector<int> const&) /home/shop/src/{name}.cc:88:14\n"
                )
            },
        ),
        1 => (
            "Program received signal SIGSEGV, Segmentation fault.",
            |depth, address, name| {
                format!(
                    "#{depth}  {address:#018x} in shop::{name} (this=0x7ffe0c10, n=1) at src/{name}.cc:88\n"
                )
            },
        ),
        _ => ("Received signal 11", |_, address, name| {
            format!(
                "/home/shop/libshop.so(_ZN4shop{}{name}Ei+0xa4)[{address:#x}]\n",
                name.len()
            )
        }),
    };
    let frame_at = |depth: usize| {
        let name = format!("{}_{}{}", word(depth), word(bug), bug % 50);
        frame(depth, 0x55d0_c0a1_b2c3 + 4099 * (bug + depth), &name)
    };
    let stack: String = (0..LONG_STACK).map(frame_at).collect();
    format!("[ RUN      ] CartTest.Case{bug}\n{banner}\n{stack}Segmentation fault (core dumped)\n")
}

fn megabyte_of(lines: fn(usize) -> String) -> String {
    let mut text = String::new();
    let mut seed = 1_usize;
    while text.len() < MEGABYTE {
        seed = seed.wrapping_mul(1_103_515_245).wrapping_add(12_345) % (1 << 31);
        text += &stamped(&lines(seed >> 8), seed);
    }
    text
}

fn stamped(lines: &str, seed: usize) -> String {
    let stamp = format!(
        "2025-03-04T10:{:02}:00.{:07}Z",
        seed % 60,
        seed % 10_000_000
    );
    lines
        .lines()
        .map(|line| format!("{stamp} {line}\n"))
        .collect()
}

fn build_step(seed: usize) -> String {
    let source = format!("src/{}/{}.cc", word(seed), word(seed / 8));
    let mut lines = format!("[{}/9000] Building CXX object {source}.o\n", seed % 9000);
    if seed.is_multiple_of(7) {
        lines += &format!(
            "/home/shop/{source}:{}:9: warning: unused variable 'status'\n",
            seed % 500
        );
    }
    lines
}

fn passing_test(seed: usize) -> String {
    let name = format!("{}_test.handles_{}", word(seed), word(seed / 8));
    let chatter = match seed % 5 {
        0 => format!(
            "W0304 {}.cc:{}] error: retrying\n",
            word(seed / 64),
            seed % 500
        ),
        1 => format!("I0304 pool.cc:12] free blocks at {seed:#x}\n"),
        _ => String::new(),
    };
    format!(
        "[ RUN      ] {name}\n{chatter}[       OK ] {name} ({} ms)\n",
        seed % 300
    )
}

fn word(seed: usize) -> &'static str {
    WORDS[seed % WORDS.len()]
}
