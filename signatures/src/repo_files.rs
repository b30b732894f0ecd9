//! A repository's list of files, which says whose a frame is.

use std::collections::HashMap;

use crate::{
    Finding, Frame,
    checkout::{is_absolute, within_checkout},
    crash::file_name,
    stack,
};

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

/// Folders into which other projects are fetched or installed.
const FETCHED: [&str; 7] = [
    "_deps",
    ".cargo",
    ".conan2",
    "buildtrees",
    "include",
    "site-packages",
    "subprojects",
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
    vendored_by_name: HashMap<String, Vec<String>>,
}

impl RepoFiles {
    /// Notes in [`Finding::own_files`] which files of its frames the repository has, and in
    /// [`Finding::repo_paths`] where.
    pub fn mark(&self, finding: &mut Finding) {
        let crash = &finding.crash;
        let others = crash.other_stacks.iter().flat_map(|stack| &stack.frames);
        let frames = crash.frames.iter().chain(others).chain(&crash.place);
        let own = frames.filter(|frame| self.has(frame));
        finding.own_files = own.filter_map(|frame| frame.file.clone()).collect();

        let files = || (finding.own_files.iter()).map(|it| (it, it.replace('\\', "/")));
        let shows_checkout = files().any(|(_, file)| within_checkout(&file).is_some());
        let paths = files().filter_map(|(spelt, file)| {
            Some((spelt.clone(), self.path_of(&file, shows_checkout)?.clone()))
        });
        finding.repo_paths = paths.collect();
    }

    /// The one file of the repository that a log's path can stand for.
    fn path_of(&self, file: &str, shows_checkout: bool) -> Option<&String> {
        let own = self.paths_by_name.get(file_name(file))?;
        let file = &without_dots(file);
        if let Some(inner) = within_checkout(file) {
            return own.iter().find(|path| *path == inner);
        }
        let is_foreign = |folder| VENDORED.contains(&folder) || FETCHED.contains(&folder);
        let fits = |path: &&String| match is_absolute(file) {
            true => {
                let root = file
                    .strip_suffix(path.as_str())
                    .filter(|it| it.ends_with('/'));
                !shows_checkout && root.is_some_and(|it| !it.split('/').any(is_foreign))
            }
            false => ends_with(path, file),
        };
        let vendored = self.vendored_by_name.get(file_name(file)).into_iter();
        let mut fitting = own.iter().chain(vendored.flatten()).filter(fits);
        (fitting.next()).filter(|path| own.contains(path) && fitting.next().is_none())
    }

    fn has(&self, frame: &Frame) -> bool {
        let file = frame.file.as_deref().unwrap_or_default().replace('\\', "/");
        if file.starts_with("/usr/include/") || stack::is_in_system_module(frame) {
            return false;
        }
        // A log shows a path from the machine's root, from the build's folder, or only its end.
        let file = file.trim_start_matches(['.', '/']);
        let paths = self.paths_by_name.get(file_name(file)).into_iter();
        (paths.flatten()).any(|path| ends_with(file, path) || ends_with(path, file))
    }
}

fn ends_with(long: &str, short: &str) -> bool {
    (long.strip_suffix(short)).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
}

/// `build/../src/./a.cc` and `../src/a.cc` both give `src/a.cc`.
fn without_dots(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "." => {}
            ".." => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

impl<Path: Into<String>> FromIterator<Path> for RepoFiles {
    fn from_iter<Paths: IntoIterator<Item = Path>>(paths: Paths) -> Self {
        let mut files = Self::default();
        for path in paths.into_iter().map(Into::into) {
            let by_name = match path.split('/').any(|folder| VENDORED.contains(&folder)) {
                true => &mut files.vendored_by_name,
                false => &mut files.paths_by_name,
            };
            let name = file_name(&path).to_owned();
            by_name.entry(name).or_default().push(path);
        }
        files
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frame_has_a_path_only_if_it_can_be_no_other_file() {
        let files = RepoFiles::from_iter([
            "src/cart.cc",
            "src/util.cc",
            "tools/util.cc",
            "malloc.c",
            "src/zip.c",
            "vendor/zip.c",
        ]);
        for (file, path) in [
            (
                "/home/runner/work/shop/shop/src/util.cc",
                Some("src/util.cc"),
            ),
            ("/__w/shop/shop/build/../src/cart.cc", Some("src/cart.cc")),
            ("D:\\a\\shop\\shop\\src\\cart.cc", Some("src/cart.cc")),
            ("/opt/ci/shop/src/cart.cc", Some("src/cart.cc")),
            ("../src/util.cc", Some("src/util.cc")),
            ("cart.cc", Some("src/cart.cc")),
            ("util.cc", None),
            ("zip.c", None),
            ("./malloc/malloc.c", None),
            ("/__w/shop/shop/build/generated/src/cart.cc", None),
            ("/opt/build/_deps/other-src/src/cart.cc", None),
        ] {
            let found = files.path_of(&file.replace('\\', "/"), false);
            assert_eq!(found.map(String::as_str), path, "{file}");
        }
    }
}
