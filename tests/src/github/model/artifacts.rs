//! The artifacts that Actions jobs upload.

use std::fs;
use std::io::{Cursor, Write};

use bytes::Bytes;
use jiff::Timestamp;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::{Repo, RunId};

/// What a job uploads.
#[derive(Clone, Debug)]
pub struct Upload {
    pub name: String,
    pub bytes: Bytes,
    pub content_type: &'static str,
    /// The size that GitHub lists.
    pub size: u64,
    pub is_expired: bool,
}

#[derive(Clone, Debug)]
pub struct Artifact {
    pub id: u64,
    pub created_at: Timestamp,
    pub upload: Upload,
}

impl Upload {
    /// Files with their paths. As on Actions, the zip is written as a stream.
    pub fn zip<P: ToString, B: AsRef<[u8]>>(
        name: &str,
        files: impl IntoIterator<Item = (P, B)>,
    ) -> Self {
        let mut zip = ZipWriter::new_stream(Cursor::new(Vec::new()));
        for (path, bytes) in files {
            (zip.start_file(path.to_string(), SimpleFileOptions::default())).expect("a bad path");
            zip.write_all(bytes.as_ref()).expect("cannot pack");
        }
        let bytes = zip.finish().expect("cannot pack").into_inner().into_inner();
        Self {
            content_type: "application/zip",
            ..Self::raw(name, bytes)
        }
    }

    /// One file as it is.
    pub fn raw(name: &str, bytes: impl Into<Bytes>) -> Self {
        let bytes = bytes.into();
        Self {
            name: name.into(),
            size: bytes.len() as u64,
            bytes,
            content_type: "application/octet-stream",
            is_expired: false,
        }
    }

    /// The console of a job in `fixtures/artifacts/`, and its other files.
    pub fn recorded(job: &str) -> (String, Self) {
        let folder = format!("{}/fixtures/artifacts/{job}", env!("CARGO_MANIFEST_DIR"));
        let read = |name: &str| fs::read_to_string(format!("{folder}/{name}")).expect(name);
        let names = (fs::read_dir(&folder).expect(&folder).flatten())
            .map(|it| it.file_name().to_string_lossy().into_owned())
            .filter(|name| name != "console.log");
        let files = names.map(|name| (name.clone(), read(&name)));
        (read("console.log"), Self::zip("results", files))
    }

    pub fn expired(self) -> Self {
        let is_expired = true;
        Self { is_expired, ..self }
    }

    /// GitHub lists it with this size, whatever it holds.
    pub fn listed_with_size(self, size: u64) -> Self {
        Self { size, ..self }
    }
}

impl Repo {
    /// A running job uploads an artifact, and says so in its log. Gives the id.
    pub fn upload(&mut self, run: RunId, job: &str, upload: Upload) -> u64 {
        let (id, created_at) = (self.site.next_id(), self.site.now());
        let run = self.run_mut(run);
        let jobs = &mut run.attempts.last_mut().expect("no attempt").jobs;
        let job = (jobs.iter_mut())
            .find(|it| it.name == job && it.outcome.is_none())
            .expect("no such job is running");
        job.upload_lines += &format!(
            "##[group]Run actions/upload-artifact@v4\n##[endgroup]\n\
             Artifact {} has been successfully uploaded! Final size is {} bytes. Artifact ID is {id}\n",
            upload.name, upload.size
        );
        run.artifacts.push(Artifact {
            id,
            created_at,
            upload,
        });
        id
    }

    pub fn find_artifact(&self, id: u64) -> Option<&Artifact> {
        let mut all = self.runs.values().flat_map(|run| &run.artifacts);
        all.find(|artifact| artifact.id == id)
    }
}
