//! Running a program so that it cannot tell that `record` started it.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod plain;
#[cfg(target_os = "linux")]
mod signals;
mod status;
#[cfg(windows)]
mod windows;

#[cfg(target_os = "linux")]
pub(crate) use linux::{Launcher, with_launcher};
#[cfg(not(target_os = "linux"))]
pub(crate) use plain::{Launcher, with_launcher};
pub(crate) use status::{CRASHES, code_of, signal_of};
