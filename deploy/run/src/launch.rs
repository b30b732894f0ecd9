//! How a program was started, so that it can be started again.

use std::{
    ffi::{OsStr, OsString},
    path::{Path, PathBuf},
    process::Command,
    sync::Arc,
};

#[derive(Clone, Debug, PartialEq)]
pub struct Launch {
    pub program: PathBuf,
    /// The name that it was started under. Python finds its virtual environment by it.
    pub called: OsString,
    pub args: Vec<OsString>,
    /// Without it, it has the folder and the variables of `alibi-run`.
    pub setting: Option<Arc<Setting>>,
}

#[derive(Debug, PartialEq)]
pub struct Setting {
    pub folder: PathBuf,
    pub variables: Vec<(OsString, OsString)>,
}

impl Launch {
    pub fn here(words: &[OsString]) -> Self {
        let called = words.first().cloned().unwrap_or_default();
        Self {
            program: PathBuf::from(&called),
            called,
            args: words.iter().skip(1).cloned().collect(),
            setting: None,
        }
    }

    pub fn name(&self) -> String {
        let name = Path::new(&self.called).file_name().unwrap_or(&self.called);
        name.to_string_lossy().into_owned()
    }

    pub fn variable(&self, name: &str) -> Option<OsString> {
        let Some(setting) = &self.setting else {
            return std::env::var_os(name);
        };
        let (_, value) = setting.variables.iter().find(|(it, _)| it == name)?;
        Some(value.clone())
    }

    pub fn command(&self) -> Command {
        self.command_with(&self.args)
    }

    pub fn command_with(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
        let mut command = Command::new(&self.program);
        command.args(args);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::arg0(&mut command, &self.called);
        if let Some(setting) = &self.setting {
            command.current_dir(&setting.folder).env_clear();
            command.envs(setting.variables.iter().cloned());
        }
        command
    }
}
