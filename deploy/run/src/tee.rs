//! Passes a command's output on, and scans it on the way.

use std::{
    io::{self, PipeReader, PipeWriter, Read, Write},
    process::Command,
    sync::{Arc, Mutex, PoisonError},
    thread::{self, JoinHandle},
    time::Duration,
};

use alibi_signatures::{Findings, Rules, Scanner};
use memchr::{memmem, memrchr};
use same_file::Handle;

use crate::{
    empty_run::Summaries,
    report,
    run::{Ending, Settings},
    system,
};

/// More than a pipe holds, so that a read never ends inside the end mark.
const BUFFER_BYTES: usize = 256 << 10;
/// After less than this, it pauses. To wake for each line would slow a busy machine down.
const SMALL_READ_BYTES: usize = 4 << 10;
const PAUSE: Duration = Duration::from_millis(5);

/// A run, and what its output shows.
pub struct Scanned {
    pub ending: Ending,
    /// As Alibi would read them.
    pub findings: Findings,
    pub ran_no_test: bool,
}

struct Reader {
    scanner: Scanner,
    summaries: Summaries,
}

impl Reader {
    fn feed(&mut self, lines: &[u8]) {
        self.scanner.feed(lines);
        self.summaries.read(lines);
    }
}

pub fn run_and_scan(mut command: Command, keeps_launches: bool) -> Scanned {
    let reader = Arc::new(Mutex::new(Reader {
        scanner: Scanner::new(&Rules::default()),
        summaries: Summaries::default(),
    }));
    let mut settings = Settings {
        keeps_launches,
        ..Settings::default()
    };
    let pipes = connect(&mut command, &mut settings, &reader).unwrap_or_else(|error| {
        report::say(format_args!("cannot read the command's output: {error}"));
        Vec::new()
    });
    let ending = system::run(command, settings);
    pipes.into_iter().for_each(Pipe::close);
    let reader = reader.lock().unwrap_or_else(PoisonError::into_inner);
    Scanned {
        ending,
        findings: reader.scanner.clone().findings(),
        ran_no_test: reader.summaries.show_no_test(),
    }
}

/// Outputs that lead to one place share a pipe, which keeps their order.
fn connect(
    command: &mut Command,
    settings: &mut Settings,
    reader: &Arc<Mutex<Reader>>,
) -> io::Result<Vec<Pipe>> {
    let out = Pipe::open(io::stdout(), reader)?;
    let errors = match (Handle::stdout(), Handle::stderr()) {
        (Ok(one), Ok(other)) if one == other => None,
        _ => Some(Pipe::open(io::stderr(), reader)?),
    };
    let to_errors = || errors.as_ref().unwrap_or(&out).input.try_clone();
    let (stdout, stderr, log) = (out.input.try_clone()?, to_errors()?, to_errors()?);
    command.stdout(stdout).stderr(stderr);
    settings.log = Box::new(log);
    Ok([out].into_iter().chain(errors).collect())
}

struct Pipe {
    input: PipeWriter,
    copier: JoinHandle<()>,
}

impl Pipe {
    fn open(to: impl Write + Send + 'static, reader: &Arc<Mutex<Reader>>) -> io::Result<Self> {
        let (from, input) = io::pipe()?;
        let reader = Arc::clone(reader);
        let copier = thread::Builder::new().spawn(move || copy(from, to, &reader))?;
        Ok(Self { input, copier })
    }

    /// Waits for what has been written so far. A process that lives on would keep the pipe from ending.
    fn close(mut self) {
        let _ = self.input.write_all(end_mark().as_bytes());
        drop(self.input);
        let _ = self.copier.join();
    }
}

fn end_mark() -> String {
    format!("\0end of the output for {}\0", std::process::id())
}

/// Stops if nobody reads the output any more, so that the command learns of it too.
fn copy(mut from: PipeReader, mut to: impl Write, reader: &Mutex<Reader>) {
    let feed = |bytes: &[u8]| (reader.lock().unwrap_or_else(PoisonError::into_inner)).feed(bytes);
    let (mut buffer, mark) = (vec![0; BUFFER_BYTES], end_mark());
    // The scanner gets whole lines, so that the two outputs do not tear each other's.
    let mut unscanned = Vec::new();
    while let Ok(read @ 1..) = patiently(|| from.read(&mut buffer)) {
        let end = memmem::find(&buffer[..read], mark.as_bytes());
        let bytes = &buffer[..end.unwrap_or(read)];
        let is_unread =
            pass_on(bytes, &mut to).is_err_and(|it| it.kind() == io::ErrorKind::BrokenPipe);
        unscanned.extend(bytes);
        let whole = match memrchr(b'\n', &unscanned) {
            _ if unscanned.len() > BUFFER_BYTES => unscanned.len(),
            Some(last) => last + 1,
            None => 0,
        };
        feed(unscanned.drain(..whole).as_slice());
        if end.is_some() || is_unread {
            break;
        }
        if read < SMALL_READ_BYTES {
            thread::sleep(PAUSE);
        }
    }
    unscanned.push(b'\n');
    feed(&unscanned);
}

fn pass_on(mut bytes: &[u8], to: &mut impl Write) -> io::Result<()> {
    while !bytes.is_empty() {
        bytes = &bytes[patiently(|| to.write(bytes))?..];
    }
    patiently(|| to.flush())
}

/// Whoever shares an output may have made it non-blocking.
fn patiently<T>(mut act: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    loop {
        match act() {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => thread::sleep(PAUSE),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            result => return result,
        }
    }
}
