//! Spawns the current executable, for work that needs a second `App` with the same plugins and
//! packs.

use std::{
    env,
    ffi::OsString,
    io,
    path::Path,
    process::{Command, Stdio},
};

use bevy::prelude::*;

use crate::storage::HomeDirectory;

/// The `--home` and `--pack` arguments that reproduce this process's configuration in a subprocess.
#[derive(Resource)]
pub(super) struct SubprocessArgs(Vec<OsString>);

impl SubprocessArgs {
    pub fn new(home: Option<&HomeDirectory>) -> Self {
        Self(home.into_iter().flat_map(|home| ["--home".into(), home.0.clone().into()]).collect())
    }

    pub fn add_pack(&mut self, path: &Path) {
        self.0.extend(["--pack".into(), path.into()]);
    }

    /// Builds a `Command` for the current executable, with null stdio and no console window.
    pub fn build_command(&self) -> io::Result<Command> {
        let mut command = Command::new(env::current_exe()?);
        command.args(&self.0).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        #[cfg(windows)]
        std::os::windows::process::CommandExt::creation_flags(&mut command, CREATE_NO_WINDOW);
        Ok(command)
    }
}

#[cfg(windows)]
const CREATE_NO_WINDOW: u32 = 0x0800_0000;
