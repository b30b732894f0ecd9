//! Remembers how programs were started, for `--again` and `--finish`.

use std::{collections::HashMap, sync::Arc};

use nix::unistd::Pid;

use super::{launchers, process, stack::Stack};
use crate::{
    launch::{Launch, Setting},
    run::{Program, PytestCase},
};

/// Each program of a sanitized suite is kept, since only the output shows which of them crashed.
const MAX_KEPT: usize = 50_000;

#[derive(Default)]
pub struct Programs {
    running: HashMap<Pid, Launch>,
    last_setting: Option<Arc<Setting>>,
    pub kept: HashMap<u32, Program>,
}

impl Programs {
    pub fn on_exec(&mut self, id: Pid) {
        let Some(launch) = process::launch(id, self.last_setting.as_ref()) else {
            self.running.remove(&id);
            return;
        };
        self.last_setting.clone_from(&launch.setting);
        self.running.insert(id, launch);
    }

    pub fn on_release(&mut self, id: Pid) {
        let launch = self.running.remove(&id);
        self.keep(id, launch, None);
    }

    /// With the stack, if it crashed.
    pub fn on_end(&mut self, id: Pid, crash: Option<Stack>) {
        let mut launch = self.running.remove(&id);
        let Some(stack) = crash else {
            return;
        };
        // A program that a test starts inherits the test's name.
        let inherited = launch.as_ref().map(|it| it.variable("PYTEST_CURRENT_TEST"));
        let pytest = stack.pytest.filter(|it| {
            inherited.is_some_and(|name| name.is_none_or(|name| !name.to_string_lossy().starts_with(&it.case)))
        });
        if pytest.as_ref().is_some_and(|it| it.is_worker) {
            launch = process::parent(id).and_then(|it| self.running.get(&it).cloned());
        }
        self.keep(id, launch, pytest.map(|it| PytestCase { id: it.case, was_in_worker: it.is_worker }));
    }

    fn keep(&mut self, id: Pid, launch: Option<Launch>, pytest: Option<PytestCase>) {
        if let Some(launch) = launch.filter(|_| self.kept.len() < MAX_KEPT) {
            let program = Program { launch, runs_alone: launchers::runs_alone(id), pytest };
            self.kept.insert(id.as_raw().cast_unsigned(), program);
        }
    }
}
