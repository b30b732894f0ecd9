//! The lines that `alibi-run` prints. The scanner reads them with `formats/alibi_run.rs`.

use std::{
    fmt::Display,
    io::{self, Write},
    sync::Once,
};

/// Prints one line of `alibi-run`'s own.
pub fn say(text: impl Display) {
    write_line(&mut io::stderr(), text);
}

/// Prints a line that the scanner joins to the crash of this process.
pub fn note(process: u32, text: impl Display) {
    say(about(process, text));
}

pub fn about(process: u32, text: impl Display) -> String {
    format!("process {process}: {text}")
}

/// A log that cannot be written is no reason to fail the job.
pub fn write_line(log: &mut dyn Write, text: impl Display) {
    let _ = log.write_all(line(text).as_bytes());
}

pub fn line(text: impl Display) -> String {
    format!("alibi-run: {}\n", printable(&text.to_string()))
}

/// A name may hold a line break, and the next line would be a command to the CI service.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

#[cfg(unix)]
pub fn died(process: u32, name: &str, cause: impl Display) -> String {
    // The program may have left its last line unfinished.
    let banner = line(format_args!("process {process} ({name}) died of {cause}"));
    format!("\n{banner}")
}

/// Says so once, however many runs there are.
pub fn no_stacks(cause: impl Display) {
    static NOTICE: Once = Once::new();
    NOTICE.call_once(|| {
        say(format_args!(
            "no stacks here, as {cause}; running the command as it is"
        ))
    });
}

pub fn counted(count: impl Into<u64>, noun: &str) -> String {
    match count.into() {
        1 => format!("1 {noun}"),
        count => format!("{count} {noun}s"),
    }
}
