//! Where generated projects are built.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::shell::Shell;

/// All projects build their dependencies here, once.
pub fn target() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("c/target")
}

/// A shell with `apic` and an offline `cargo`. Projects share file names, so they take turns.
pub fn builder() -> (Shell, MutexGuard<'static, ()>) {
    static TURN: Mutex<()> = Mutex::new(());
    let apic = Path::new(env!("CARGO_BIN_EXE_apic")).parent().unwrap();
    let shell = Shell::new(&[apic])
        .with("ROOT", env!("CARGO_MANIFEST_DIR"))
        .with("TARGET", target())
        .with("CARGO_BUILD_BUILD_DIR", target())
        .with("CARGO_NET_OFFLINE", "true")
        .with("CARGO_PROFILE_DEV_DEBUG", "false")
        .with("CARGO_INCREMENTAL", "0");
    (shell, TURN.lock().unwrap_or_else(PoisonError::into_inner))
}
