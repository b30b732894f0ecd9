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
    running: HashMap<Pid, Start>,
    /// The command's standard output.
    log: Option<PathBuf>,
    last_setting: Option<Arc<Setting>>,
    pub kept: HashMap<u32, Program>,
}

/// What a test may change as it runs. The rest can be read when it dies.
struct Start {
    folder: PathBuf,
    writes_to_log: bool,
}

impl Programs {
    pub fn on_exec(&mut self, id: Pid) {
        let output = process::link(id, "fd/1").unwrap_or_default();
        let writes_to_log = *self.log.get_or_insert_with(|| output.clone()) == output;
        let start = process::link(id, "cwd").map(|folder| Start {
            folder,
            writes_to_log,
        });
        self.running.extend(start.map(|it| (id, it)));
    }

    /// A program that is let go may crash unseen.
    pub fn on_release(&mut self, id: Pid) {
        let program = self.program(id, id);
        self.keep(id, program);
        self.on_end(id);
    }

    /// To be called while the thread is still held.
    pub fn on_crash(&mut self, thread: Pid, stack: &Stack) -> Option<()> {
        let id = process::of_thread(thread)
            .filter(|_| stack.fault.is_some() && !stack.is_of_a_cases_child())?;
        let mut program = match &stack.pytest {
            Some(pytest) if pytest.is_worker => {
                process::parent(id).and_then(|it| self.program(it, it))?
            }
            _ => self.program(id, thread)?,
        };
        program.pytest = stack.pytest.as_ref().map(|it| PytestCase {
            id: it.case.clone(),
            was_in_worker: it.is_worker,
        });
        self.keep(id, Some(program));
        Some(())
    }

    pub fn on_end(&mut self, id: Pid) {
        self.running.remove(&id);
    }

    /// Nothing for a process that was only forked. Programs that start alike share their setting.
    fn program(&mut self, id: Pid, living_thread: Pid) -> Option<Program> {
        let start = self.running.get(&id)?;
        let setting = Setting {
            folder: start.folder.clone(),
            variables: process::variables(living_thread)?,
        };
        if self.last_setting.as_deref() != Some(&setting) {
            self.last_setting = Some(Arc::new(setting));
        }
        let mut words = process::words(living_thread)?.into_iter();
        Some(Program {
            launch: Launch {
                program: process::link(living_thread, "exe")?,
                called: words.next()?,
                args: words.collect(),
                setting: self.last_setting.clone(),
            },
            runs_alone: launchers::runs_alone(living_thread),
            is_output_public: start.writes_to_log || launchers::is_shown_by_ctest(living_thread),
            pytest: None,
        })
    }

    fn keep(&mut self, id: Pid, program: Option<Program>) {
        if let Some(program) = program.filter(|_| self.kept.len() < MAX_KEPT) {
            self.kept.insert(id.as_raw().cast_unsigned(), program);
        }
    }
}
