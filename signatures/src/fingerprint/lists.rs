//! The lists of names in `data/`.

use std::sync::LazyLock;

use globset::GlobSet;
use rustc_hash::FxHashSet;

use crate::{Kind, glob};

pub static FRAMES: LazyLock<Frames> = LazyLock::new(|| {
    let list = |name| List::read(include_str!("../../data/frames.txt"), name);
    let telling = [
        Kind::PureVirtual,
        Kind::Assertion,
        Kind::BufferOverflow,
        Kind::DoubleFree,
        Kind::HeapCorruption,
        Kind::UncaughtException,
        Kind::Abort,
    ];
    Frames {
        trampoline: list("trampoline"),
        waits: list("waits"),
        waits_for_child: list("waits for child"),
        fatal: list("fatal"),
        handler: list("handler"),
        allocator: list("allocator"),
        allocator_entry: list("allocator entry"),
        interpreter: list("interpreter"),
        runtime: list("runtime"),
        own: list("own"),
        harness: list("harness"),
        entry: list("entry"),
        dispatcher: list("dispatcher"),
        indirect: list("indirect"),
        system_modules: list("system modules"),
        interpreter_modules: list("interpreter modules"),
        system_files: list("system files"),
        kinds: telling.map(|kind| (kind, list(kind.as_str()))).into(),
    }
});

pub static WORDS: LazyLock<Words> = LazyLock::new(|| {
    let list = |name| List::read(include_str!("../../data/words.txt"), name);
    Words {
        allocates: list("allocates"),
        makes: list("makes"),
        releases: list("releases"),
        manages: list("manages"),
        accesses: list("accesses"),
        inspects: list("inspects"),
        orders: list("orders"),
        containers: list("containers"),
        data: list("data"),
        fillers: list("fillers"),
        plumbing: list("plumbing"),
        dies: list("dies"),
        reports: list("reports"),
        demands: list("demands"),
        outcomes: list("outcomes"),
        checked: list("checked"),
        runs: list("runs"),
        runners: list("runners"),
    }
});

pub struct Frames {
    pub trampoline: List,
    pub waits: List,
    pub waits_for_child: List,
    pub fatal: List,
    pub handler: List,
    pub allocator: List,
    pub allocator_entry: List,
    pub interpreter: List,
    pub runtime: List,
    pub own: List,
    pub harness: List,
    pub entry: List,
    pub dispatcher: List,
    pub indirect: List,
    pub system_modules: List,
    pub interpreter_modules: List,
    pub system_files: List,
    pub kinds: Vec<(Kind, List)>,
}

pub struct Words {
    pub allocates: List,
    pub makes: List,
    pub releases: List,
    pub manages: List,
    pub accesses: List,
    pub inspects: List,
    pub orders: List,
    pub containers: List,
    pub data: List,
    pub fillers: List,
    pub plumbing: List,
    pub dies: List,
    pub reports: List,
    pub demands: List,
    pub outcomes: List,
    pub checked: List,
    pub runs: List,
    pub runners: List,
}

/// One section of a file in `data/`.
pub struct List {
    names: FxHashSet<&'static str>,
    /// The entries with a `*`.
    globs: GlobSet,
}

impl List {
    pub fn has(&self, name: &str) -> bool {
        self.names.contains(name) || !self.globs.is_empty() && self.globs.is_match(name)
    }

    /// The entries between the line `[name]` and the next such line.
    fn read(file: &'static str, name: &str) -> Self {
        let heading = |line: &'static str| line.strip_prefix('[')?.strip_suffix(']');
        let lines = file
            .lines()
            .skip_while(|&line| heading(line) != Some(name))
            .skip(1);
        let lines = lines
            .take_while(|&line| heading(line).is_none())
            .filter(|line| !line.starts_with('#'));
        let (globs, names): (Vec<_>, Vec<_>) = lines
            .flat_map(str::split_whitespace)
            .partition(|entry| entry.contains('*'));
        assert!(file.contains(&format!("[{name}]")), "no [{name}]");
        Self {
            names: names.into_iter().collect(),
            globs: GlobSet::new(globs.into_iter().map(glob::stars_only))
                .expect("built-in patterns are valid"),
        }
    }
}
