//! The names of other people's functions, libraries and files, in `data/frames.txt`.

use std::sync::LazyLock;

use crate::{Kind, name_list::List};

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
        handler_names: list("handler names"),
        allocator: list("allocator"),
        allocator_entry: list("allocator entry"),
        interpreter: list("interpreter"),
        runtime: list("runtime"),
        own: list("own"),
        harness: list("harness"),
        entry: list("entry"),
        test_names: list("test names"),
        test_files: list("test files"),
        dispatcher: list("dispatcher"),
        indirect: list("indirect"),
        system_modules: list("system modules"),
        interpreter_modules: list("interpreter modules"),
        system_files: list("system files"),
        kinds: telling.map(|kind| (kind, list(kind.as_str()))).into(),
    }
});

pub struct Frames {
    pub trampoline: List,
    pub waits: List,
    pub waits_for_child: List,
    pub fatal: List,
    pub handler: List,
    pub handler_names: List,
    pub allocator: List,
    pub allocator_entry: List,
    pub interpreter: List,
    pub runtime: List,
    pub own: List,
    pub harness: List,
    pub entry: List,
    pub test_names: List,
    pub test_files: List,
    pub dispatcher: List,
    pub indirect: List,
    pub system_modules: List,
    pub interpreter_modules: List,
    pub system_files: List,
    pub kinds: Vec<(Kind, List)>,
}
