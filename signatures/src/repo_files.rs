//! A repository's list of files, which says whose a frame is.

use std::collections::HashMap;

use crate::{Finding, Frame, crash::file_name, stack};

/// Folders in which a repository keeps copies of other projects.
const VENDORED: [&str; 8] = [
    "3rdparty",
    "contrib",
    "deps",
    "extern",
    "external",
    "third-party",
    "third_party",
    "vendor",
];

/// The paths of a repository's files, from its root, as `git ls-files` prints them.
///
/// A frame in one of them is the project's own even if the built-in lists take its name for a
/// runtime's. A frame in any other file passes the blame to its caller.
///
/// ```
/// use alibi_signatures::{RepoFiles, Rules, Scanner};
///
/// let rules = Rules::default();
/// let mut scanner = Scanner::new(&rules);
/// scanner.feed(b"Program received signal SIGSEGV, Segmentation fault.
/// #0  0x000055be3198607e in absl::Cord::Prepend () at /build/absl/strings/cord.cc:88
/// ");
/// let mut finding = scanner.findings().crashes.remove(0);
///
/// RepoFiles::from_iter(["absl/strings/cord.cc"]).mark(&mut finding);
/// assert_eq!(finding.fingerprint(&rules).culprit(), Some("absl::Cord::Prepend"));
/// ```
#[derive(Clone, Debug, Default)]
pub struct RepoFiles {
    paths_by_name: HashMap<String, Vec<String>>,
}

impl RepoFiles {
    /// Notes in [`Finding::own_files`] which files of its frames the repository has.
    pub fn mark(&self, finding: &mut Finding) {
        let crash = &finding.crash;
        let others = crash.other_stacks.iter().flat_map(|stack| &stack.frames);
        let frames = crash.frames.iter().chain(others).chain(&crash.place);
        let own = frames.filter(|frame| self.has(frame));
        finding.own_files = own.filter_map(|frame| frame.file.clone()).collect();
    }

    fn has(&self, frame: &Frame) -> bool {
        let file = frame.file.as_deref().unwrap_or_default().replace('\\', "/");
        if file.starts_with("/usr/include/") || stack::is_in_system_module(frame) {
            return false;
        }
        // A log shows a path from the machine's root, from the build's folder, or only its end.
        let file = file.trim_start_matches(['.', '/']);
        let ends_with = |long: &str, short: &str| {
            (long.strip_suffix(short)).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
        };
        let paths = self.paths_by_name.get(file_name(file)).into_iter();
        (paths.flatten()).any(|path| ends_with(file, path) || ends_with(path, file))
    }
}

impl<Path: Into<String>> FromIterator<Path> for RepoFiles {
    fn from_iter<Paths: IntoIterator<Item = Path>>(paths: Paths) -> Self {
        let mut files = Self::default();
        for path in paths.into_iter().map(Into::into) {
            if !path.split('/').any(|folder| VENDORED.contains(&folder)) {
                let name = file_name(&path).to_owned();
                files.paths_by_name.entry(name).or_default().push(path);
            }
        }
        files
    }
}
