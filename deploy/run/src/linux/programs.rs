//! Remembers how programs were started, for `--again` and `--finish`.

use std::{collections::HashMap, path::PathBuf, sync::Arc};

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
    /// Where each running program started, since a test may move. The rest can be read later.
    folders: HashMap<Pid, PathBuf>,
    last_setting: Option<Arc<Setting>>,
    pub kept: HashMap<u32, Program>,
}

impl Programs {
    pub fn on_exec(&mut self, id: Pid) {
        self.folders.extend(process::link(id, "cwd").map(|it| (id, it)));
    }

    /// A program that is let go may crash unseen.
    pub fn on_release(&mut self, id: Pid) {
        let launch = self.launch(id, id);
        self.keep(id, launch, None);
        self.on_end(id);
    }

    /// To be called while the thread is still held.
    pub fn on_crash(&mut self, thread: Pid, stack: &Stack) -> Option<()> {
        let id = process::of_thread(thread).filter(|_| stack.fault.is_some())?;
        let mut launch = self.launch(id, thread)?;
        // A program that a test starts inherits the test's name.
        let inherited = launch.variable("PYTEST_CURRENT_TEST").unwrap_or_default();
        let pytest = (stack.pytest.as_ref()).filter(|it| !inherited.to_string_lossy().starts_with(&it.case));
        if pytest.is_some_and(|it| it.is_worker) {
            let parent = process::parent(id)?;
            launch = self.launch(parent, parent)?;
        }
        let case = pytest.map(|it| PytestCase { id: it.case.clone(), was_in_worker: it.is_worker });
        self.keep(id, Some(launch), case);
        Some(())
    }

    pub fn on_end(&mut self, id: Pid) {
        self.folders.remove(&id);
    }

    /// Nothing for a process that was only forked. Programs that start alike share their setting.
    fn launch(&mut self, id: Pid, living_thread: Pid) -> Option<Launch> {
        let setting = Setting {
            folder: self.folders.get(&id)?.clone(),
            variables: process::variables(living_thread)?,
        };
        if self.last_setting.as_deref() != Some(&setting) {
            self.last_setting = Some(Arc::new(setting));
        }
        let mut words = process::words(living_thread)?.into_iter();
        Some(Launch {
            program: process::link(living_thread, "exe")?,
            called: words.next()?,
            args: words.collect(),
            setting: self.last_setting.clone(),
        })
    }

    fn keep(&mut self, id: Pid, launch: Option<Launch>, pytest: Option<PytestCase>) {
        if let Some(launch) = launch.filter(|_| self.kept.len() < MAX_KEPT) {
            let program = Program { launch, runs_alone: launchers::runs_alone(id), pytest };
            self.kept.insert(id.as_raw().cast_unsigned(), program);
        }
    }
}
