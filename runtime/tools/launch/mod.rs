//! Running a program so that it cannot tell that `record` started it.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "linux")]
mod signals;

use std::process::ExitStatus;

#[cfg(target_os = "linux")]
pub(crate) use linux::{Launcher, with_launcher};
#[cfg(not(target_os = "linux"))]
pub(crate) use plain::{Launcher, with_launcher};

/// The number of the signal that ended a program.
pub(crate) fn signal_of(_status: ExitStatus) -> Option<i32> {
    #[cfg(unix)]
    return std::os::unix::process::ExitStatusExt::signal(&_status);
    #[cfg(not(unix))]
    None
}

/// A program's status, as a shell would give it.
pub(crate) fn code_of(status: ExitStatus) -> u8 {
    let code = status.code().or(signal_of(status).map(|signal| 128 + signal));
    code.and_then(|code| code.try_into().ok()).unwrap_or(1)
}

#[cfg(not(target_os = "linux"))]
mod plain {
    use std::process::{Command, ExitStatus};

    /// It passes on no signal, and follows no process but the program.
    pub(crate) struct Launcher(Option<(u32, ExitStatus)>);

    pub(crate) fn with_launcher(
        work: impl FnOnce(&mut Launcher) -> anyhow::Result<u8>,
    ) -> anyhow::Result<u8> {
        work(&mut Launcher(None))
    }

    impl Launcher {
        pub fn run(&mut self, program: &mut Command) -> std::io::Result<ExitStatus> {
            let mut child = program.spawn()?;
            // Ctrl-C reaches the program too, and `record` must outlive it to finish the trace.
            extern "C" fn wait_on(_: i32) {}
            // SAFETY: The handler is a function with the signature that `signal` expects.
            unsafe { libc::signal(libc::SIGINT, wait_on as *const () as libc::sighandler_t) };
            Ok(self.0.insert((child.id(), child.wait()?)).1)
        }

        pub fn status_of(&self, process: u32) -> Option<ExitStatus> {
            self.0.filter(|ended| ended.0 == process).map(|ended| ended.1)
        }

        pub fn has_survivors(&mut self) -> bool {
            false
        }

        pub fn outlast(&mut self, _status: u8) -> std::io::Result<()> {
            Ok(())
        }
    }
}
