//! Time and memory of the scanner on logs of awkward shapes, and the time of one match.
//!
//!     cargo bench -p alibi-signatures
//!     cargo bench -p alibi-signatures -- write ci-job 200 > ci.log

mod logs;

use std::{
    error::Error,
    hint::black_box,
    io::{self, BufWriter, Write},
    process::Command,
    time::{Duration, Instant},
};

use alibi_signatures::{
    Candidate, Fingerprint, Rules, Scanner, SignatureId, find_match, scan_text,
};

/// A name, how to write the log, and its smaller size in megabytes or reports.
const SHAPES: [(&str, logs::Writer, usize); 5] = [
    ("ci-job", logs::ci_job, 200),
    ("busy-job", logs::busy_job, 200),
    ("one-line", logs::one_line, 200),
    ("same-reports", logs::same_reports, 10_000),
    ("distinct-reports", logs::distinct_reports, 10_000),
];
const CANDIDATES: u32 = 64;
const MATCHES: usize = 2000;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

fn main() -> Outcome {
    let arguments: Vec<String> = std::env::args()
        .skip(1)
        .filter(|word| word != "--bench")
        .collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] => run_all(),
        ["scan", shape, size] => scan(shape, size.parse()?),
        ["write", shape, size] => {
            let mut out = BufWriter::new(io::stdout().lock());
            writer(shape)?(&mut out, size.parse()?)?;
            Ok(out.flush()?)
        }
        _ => Err("give no arguments, or `scan SHAPE SIZE`, or `write SHAPE SIZE`".into()),
    }
}

fn run_all() -> Outcome {
    println!("log                  size  megabytes  seconds    MB/s  peak MiB  crashes");
    for (shape, _, size) in SHAPES {
        for size in [size, 10 * size] {
            // A process of its own has a peak of its own.
            let mut child = Command::new(std::env::current_exe()?);
            if !child
                .args(["scan", shape, &size.to_string()])
                .status()?
                .success()
            {
                return Err(format!("scanning {shape} failed").into());
            }
        }
    }
    time_matching();
    Ok(())
}

fn writer(shape: &str) -> Outcome<logs::Writer> {
    let known = SHAPES.iter().find(|(name, ..)| *name == shape);
    Ok(known.ok_or_else(|| format!("no log is called {shape}"))?.1)
}

/// Counts only the time that the scanner takes, not that of making the log.
struct Timed {
    scanner: Scanner,
    bytes: usize,
    time: Duration,
}

impl Write for Timed {
    fn write(&mut self, chunk: &[u8]) -> io::Result<usize> {
        let start = Instant::now();
        self.scanner.feed(chunk);
        self.time += start.elapsed();
        self.bytes += chunk.len();
        Ok(chunk.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn scan(shape: &str, size: usize) -> Outcome {
    let mut timed = Timed {
        scanner: Scanner::new(&Rules::default()),
        bytes: 0,
        time: Duration::ZERO,
    };
    writer(shape)?(&mut timed, size)?;
    let start = Instant::now();
    let crashes = timed.scanner.finish().crashes.len();
    let seconds = (timed.time + start.elapsed()).as_secs_f64();
    let megabytes = timed.bytes as f64 / 1e6;
    let speed = megabytes / seconds;
    let peak = peak_mib().map_or("?".to_owned(), |peak| peak.to_string());
    println!(
        "{shape:16} {size:8} {megabytes:10.0} {seconds:8.3} {speed:7.0} {peak:>9} {crashes:8}"
    );
    Ok(())
}

/// Only Linux tells.
fn peak_mib() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let (_, peak) = status.split_once("VmHWM:")?;
    Some(peak.split_whitespace().next()?.parse::<u64>().ok()? / 1024)
}

/// The worst case: as many candidates as are ever nominated, all with the crash's culprit.
fn time_matching() {
    let rules = Rules::default();
    let crash_of = |bug: u32| {
        scan_text(&logs::report(bug as usize), &rules)
            .crashes
            .remove(0)
    };
    let candidate = |bug| Candidate {
        signature: SignatureId(bug),
        fingerprint: Fingerprint::of(&crash_of(bug), &rules),
        founder: true,
    };
    let candidates: Vec<Candidate> = (0..CANDIDATES).map(candidate).collect();
    let crash = crash_of(CANDIDATES);
    let time_one = |_| {
        let start = Instant::now();
        let fingerprint = Fingerprint::of(black_box(&crash), &rules);
        _ = black_box((fingerprint.keys(), find_match(&fingerprint, &candidates)));
        start.elapsed()
    };
    let mut times: Vec<Duration> = (0..MATCHES).map(time_one).collect();
    times.sort_unstable();
    println!(
        "\nOne crash against {CANDIDATES} candidates: median {:.0?}, p99 {:.0?}",
        times[MATCHES / 2],
        times[MATCHES * 99 / 100]
    );
}
