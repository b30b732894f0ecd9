//! Links the program statically where glibc's archives are installed, so that it runs in any
//! container.
//!
//! A package cannot ask for `crt-static`. But the linker takes the first file of each library's
//! name that it finds, and such a file may be a script that names archives instead.

use std::{env, fs, io, path::PathBuf, process::Command};

/// The shared libraries that Rust's standard library asks for.
const LIBRARIES: [&str; 7] = ["c", "m", "dl", "rt", "pthread", "util", "gcc_s"];
const ARCHIVES: [&str; 7] = [
    "libc.a",
    "libm.a",
    "libdl.a",
    "librt.a",
    "libpthread.a",
    "libgcc_eh.a",
    "libgcc.a",
];

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let variable = |name| env::var(name).unwrap_or_default();
    let target = variable("TARGET");
    let is_native_glibc = target.ends_with("-linux-gnu") && target == variable("HOST");
    if !is_native_glibc || variable("CARGO_CFG_TARGET_FEATURE").contains("crt-static") {
        return Ok(());
    }
    let (Some(archives), Some(_)) = (ARCHIVES.map(find).into_iter().collect(), find("rcrt1.o"))
    else {
        println!(
            "cargo::warning=glibc's static libraries are missing, so alibi-run is linked dynamically"
        );
        return Ok(());
    };
    let archives: Vec<String> = archives;
    let folder = PathBuf::from(variable("OUT_DIR"));
    for library in LIBRARIES {
        let script = format!("GROUP({})", archives.join(" "));
        fs::write(folder.join(format!("lib{library}.so")), script)?;
    }
    println!("cargo::rustc-link-arg-bins=-L{}", folder.display());
    println!("cargo::rustc-link-arg-bins=-static-pie");
    Ok(())
}

/// The quoted path of one of the C compiler's files.
fn find(name: &str) -> Option<String> {
    let option = format!("-print-file-name={name}");
    let output = Command::new("cc").arg(option).output().ok()?;
    let path = String::from_utf8(output.stdout).ok()?;
    path.starts_with('/')
        .then(|| format!("\"{}\"", path.trim_end()))
}
