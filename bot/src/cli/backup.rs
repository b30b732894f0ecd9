//! `alibi export` and `alibi import`.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, ensure};
use clap::Args;
use flate2::Compression;
use flate2::write::GzEncoder;
use futures_util::TryStreamExt;
use reqwest::{Body, Method};
use tokio::io::BufReader;
use tokio_util::io::ReaderStream;

use super::access::{Access, AccessFlags};
use super::whole_file::WholeFile;
use crate::server::admin::{self, ImportOptions};
use crate::store::kv::Total;

const STANDARD_STREAM: &str = "-";
const OPEN_STREAMS: [&str; 3] = ["/dev/stdout", "/dev/fd", "/proc/self/fd"];

#[derive(Args)]
pub struct Export {
    /// The file to write, which appears only once it is complete, gzipped if it ends in .gz; - is standard output
    #[arg(default_value = STANDARD_STREAM)]
    file: PathBuf,
    #[command(flatten)]
    access: AccessFlags,
}

#[derive(Args)]
pub struct Import {
    /// What `alibi export` wrote, plain or gzipped; - is standard input
    #[arg(default_value = STANDARD_STREAM)]
    file: PathBuf,
    /// Discard what the store holds. Without this, it must be empty
    #[arg(long)]
    replace: bool,
    #[command(flatten)]
    access: AccessFlags,
}

impl Export {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        let access = self.access.open().await?;
        if self.file == Path::new(STANDARD_STREAM) {
            export(&access, &mut io::stdout()).await?;
        } else {
            let exported = export_to_file(&access, &self.file).await;
            exported.with_context(|| format!("cannot export to {}", self.file.display()))?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

async fn export_to_file(access: &Access, path: &Path) -> anyhow::Result<()> {
    // A pipe or a device must not be replaced, nor the file that a shell has put behind one.
    if path.exists() && !path.is_file() || OPEN_STREAMS.iter().any(|it| path.starts_with(it)) {
        return export(access, &mut File::options().append(true).open(path)?).await;
    }
    let mut file = WholeFile::begin(path)?;
    if path.extension().is_some_and(|it| it == "gz") {
        let mut gzip = GzEncoder::new(&mut file.content, Compression::default());
        export(access, &mut gzip).await?;
        gzip.finish()?;
    } else {
        export(access, &mut file.content).await?;
    }
    Ok(file.finish()?)
}

async fn export(access: &Access, output: &mut impl Write) -> anyhow::Result<()> {
    match access {
        Access::Direct(operator) => {
            let mut chunks = operator.store.export().await?;
            while let Some(chunk) = chunks.try_next().await? {
                output.write_all(&chunk)?;
            }
        }
        Access::Remote(server) => {
            let request = server.request(Method::GET, admin::EXPORT);
            let mut response = server.send(request).await?;
            while let Some(chunk) = response.chunk().await.context("the export broke off")? {
                output.write_all(&chunk)?;
            }
        }
    }
    Ok(output.flush()?)
}

impl Import {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        let input = self.input().map(tokio::fs::File::from_std);
        let input = input.with_context(|| format!("cannot read {}", self.file.display()))?;
        let options = ImportOptions {
            replace: self.replace,
        };
        let Total { records } = match &self.access.open_to_import(options.existing()).await? {
            Access::Direct(operator) => {
                let input = BufReader::with_capacity(1 << 16, input);
                operator.import(input, options.existing()).await?
            }
            Access::Remote(server) => {
                // A refusal in the middle of an upload would show as a broken connection.
                server
                    .send(server.request(Method::GET, admin::JOBS))
                    .await?;
                let body = Body::wrap_stream(ReaderStream::with_capacity(input, 1 << 16));
                let request = server.request(Method::POST, admin::IMPORT).query(&options);
                server.send(request.body(body)).await?.json().await?
            }
        };
        writeln!(io::stdout(), "Imported {records} records.")?;
        Ok(ExitCode::SUCCESS)
    }

    fn input(&self) -> anyhow::Result<File> {
        if self.file == Path::new(STANDARD_STREAM) {
            #[cfg(unix)]
            let stdin = std::os::fd::AsFd::as_fd(&io::stdin()).try_clone_to_owned();
            #[cfg(windows)]
            let stdin =
                std::os::windows::io::AsHandle::as_handle(&io::stdin()).try_clone_to_owned();
            return Ok(stdin?.into());
        }
        ensure!(!self.file.is_dir(), "it is a folder");
        Ok(File::open(&self.file)?)
    }
}
