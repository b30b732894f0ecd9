//! Opens a log, unpacks it if its first bytes say so, and streams it through the scanner.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::Path;

use alibi_signatures::{Report, Rules, Scanner};
use flate2::bufread::MultiGzDecoder;
use zip::ZipArchive;

/// For all the logs of one archive together.
pub const MAX_UNPACKED_BYTES: u64 = 8 << 30;
const BUFFER_BYTES: usize = 64 * 1024;

const GZIP: &[u8] = b"\x1f\x8b";
const ZIP: &[u8] = b"PK\x03\x04";
const OTHER_ARCHIVES: [(&[u8], &str); 3] = [
    (b"\xfd7zX", "xz"),
    (b"\x28\xb5\x2f\xfd", "zstd"),
    (b"BZh9", "bzip2"),
];

pub struct Log {
    /// The file, and the entry within it if it is a zip.
    pub name: String,
    pub report: Report,
    /// Unpacking stopped at [`MAX_UNPACKED_BYTES`].
    pub is_cut: bool,
}

/// Hands over each log of a file as soon as it is read.
pub fn scan_file(path: &Path, rules: &Rules, on_log: &mut dyn FnMut(Log)) -> io::Result<()> {
    let mut source = Source {
        rules,
        allowance: MAX_UNPACKED_BYTES,
        on_log,
    };
    source.read_path(path)
}

struct Source<'a> {
    rules: &'a Rules,
    /// How much more may be unpacked.
    allowance: u64,
    on_log: &'a mut dyn FnMut(Log),
}

impl Source<'_> {
    fn read_path(&mut self, path: &Path) -> io::Result<()> {
        let name = path.display().to_string();
        if path.is_dir() {
            return Err(io::Error::other("it is a folder; name the logs in it"));
        }
        let mut stream: Box<dyn Read> = if name == "-" {
            Box::new(io::stdin())
        } else {
            Box::new(File::open(path)?)
        };
        let mut magic = Vec::new();
        stream
            .by_ref()
            .take(ZIP.len() as u64)
            .read_to_end(&mut magic)?;
        let stream = BufReader::with_capacity(BUFFER_BYTES, magic.as_slice().chain(stream));

        if let Some((_, format)) = OTHER_ARCHIVES.iter().find(|(other, _)| magic == *other) {
            let mend =
                format!("it is packed with {format}; unpack it and pipe it to `alibi scan -`");
            return Err(io::Error::other(mend));
        }
        match magic.as_slice() {
            ZIP if name != "-" && path.is_file() => self.read_zip(&name, File::open(path)?),
            ZIP => self.read_zip(&name, spooled(stream)?),
            _ if magic.starts_with(GZIP) => self.read_packed(name, MultiGzDecoder::new(stream)),
            _ => self.read_log(name, stream, u64::MAX).map(drop),
        }
    }

    fn read_zip(&mut self, name: &str, file: impl Read + Seek) -> io::Result<()> {
        let mut archive = ZipArchive::new(file)?;
        let entries: Vec<String> = archive
            .file_names()
            .map(|entry| Ok(entry?.into_owned()))
            .collect::<io::Result<_>>()?;
        // Actions' zip holds each job's log as `1_job.txt`, and again step by step in a folder `job`.
        let jobs: HashSet<&str> = entries.iter().filter_map(|entry| job_of(entry)).collect();
        for (index, entry) in entries.iter().enumerate() {
            let is_step = (entry.split_once('/')).is_some_and(|(folder, _)| jobs.contains(folder));
            if self.allowance > 0 && !entry.ends_with('/') && !is_step {
                self.read_packed(format!("{name}/{entry}"), archive.by_index(index)?)?;
            }
        }
        Ok(())
    }

    fn read_packed(&mut self, name: String, unpacked: impl Read) -> io::Result<()> {
        let unpacked = BufReader::with_capacity(BUFFER_BYTES, unpacked);
        self.allowance -= self.read_log(name, unpacked, self.allowance)?;
        Ok(())
    }

    /// What was read before an error is reported too: a download that broke off still has its crash.
    fn read_log(&mut self, name: String, mut stream: impl BufRead, limit: u64) -> io::Result<u64> {
        let mut scanner = Scanner::new(self.rules);
        let mut bytes = 0;
        let result = loop {
            let chunk = match stream.fill_buf() {
                Ok(chunk) if !chunk.is_empty() && bytes < limit => chunk,
                Ok(rest) => break Ok(!rest.is_empty()),
                Err(error) => break Err(error),
            };
            let length = chunk
                .len()
                .min(usize::try_from(limit - bytes).unwrap_or(usize::MAX));
            scanner.feed(&chunk[..length]);
            stream.consume(length);
            bytes += length as u64;
        };
        let report = scanner.finish();
        if result.is_ok() || !report.crashes.is_empty() {
            let is_cut = matches!(result, Ok(true));
            (self.on_log)(Log {
                name,
                report,
                is_cut,
            });
        }
        result.map(|_| bytes)
    }
}

/// A zip's index is at its end, so one that comes through a pipe goes to a temporary file first.
fn spooled(stream: impl Read) -> io::Result<File> {
    let mut file = tempfile::tempfile()?;
    io::copy(&mut stream.take(MAX_UNPACKED_BYTES), &mut file)?;
    Ok(file)
}

fn job_of(entry: &str) -> Option<&str> {
    let (number, job) = entry.strip_suffix(".txt")?.split_once('_')?;
    number.parse::<i32>().is_ok().then_some(job)
}
