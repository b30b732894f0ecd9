//! The English words in `data/words.txt`.

use std::sync::LazyLock;

use crate::name_list::List;

pub static WORDS: LazyLock<Words> = LazyLock::new(|| {
    let list = |name| List::read(include_str!("../../data/words.txt"), name);
    Words {
        allocates: list("allocates"),
        owns: list("owns"),
        makes: list("makes"),
        releases: list("releases"),
        manages: list("manages"),
        accesses: list("accesses"),
        inspects: list("inspects"),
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

pub struct Words {
    pub allocates: List,
    pub owns: List,
    pub makes: List,
    pub releases: List,
    pub manages: List,
    pub accesses: List,
    pub inspects: List,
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
