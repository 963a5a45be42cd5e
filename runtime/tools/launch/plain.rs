//! `record` as one process, on Windows and macOS. It passes on no signal.

use std::io;
use std::process::{Command, ExitStatus};

#[derive(Default)]
pub(crate) struct Launcher {
    ended: Option<(u32, ExitStatus)>,
    #[cfg(windows)]
    descendants: super::windows::Descendants,
}

pub(crate) fn with_launcher(
    work: impl FnOnce(&mut Launcher) -> anyhow::Result<u8>,
) -> anyhow::Result<u8> {
    work(&mut Launcher::default())
}

impl Launcher {
    pub fn run(&mut self, program: &mut Command) -> io::Result<ExitStatus> {
        #[cfg(windows)]
        self.descendants.follow()?;
        let mut child = program.spawn()?;
        wait_on(libc::SIGINT);
        Ok(self.ended.insert((child.id(), child.wait()?)).1)
    }

    pub fn status_of(&self, process: u32) -> Option<ExitStatus> {
        let status = self.ended.filter(|ended| ended.0 == process).map(|ended| ended.1);
        #[cfg(windows)]
        let status = status.or_else(|| self.descendants.status_of(process));
        status
    }

    pub fn has_survivors(&mut self) -> bool {
        false
    }

    pub fn outlast(&mut self, _status: u8) -> io::Result<()> {
        Ok(())
    }
}

/// Ctrl-C reaches the program too, and `record` must outlive it to finish the trace. Windows
/// forgets a handler once it has run, so this one installs itself.
extern "C" fn wait_on(signal: i32) {
    // SAFETY: The handler is a function with the signature that `signal` expects.
    unsafe { libc::signal(signal, wait_on as *const () as libc::sighandler_t) };
}
