//! Noting the panics of a Rust program.

use std::panic::{self, PanicHookInfo};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::process::sessions;
use super::stacks::without_folders;
use crate::format::PANIC;

/// How often a hook is added beside those that the program holds on to.
const MAX_HOOKS: usize = 8;

static HOOKS: AtomicUsize = AtomicUsize::new(0);

/// Lives in a hook. When the program replaces that hook, this adds to the new one.
struct Renewal;

impl Drop for Renewal {
    fn drop(&mut self) {
        HOOKS.fetch_sub(1, Relaxed);
        watch();
    }
}

/// Adds to the program's panic hook, which still runs.
pub(super) fn watch() {
    // Changing the hook during a panic would abort.
    if std::thread::panicking() || HOOKS.load(Relaxed) >= MAX_HOOKS {
        return;
    }
    HOOKS.fetch_add(1, Relaxed);
    let (usual, renewal) = (panic::take_hook(), Renewal);
    panic::set_hook(Box::new(move |info| {
        let _ = &renewal;
        let note = describe(info);
        sessions().for_each(|session| _ = session.note(PANIC, &note));
        usual(info);
    }));
}

/// The place on one line, and then the message.
fn describe(info: &PanicHookInfo) -> String {
    let place = info.location().map(|at| format!("{}:{}", without_folders(at.file()), at.line()));
    let message = info.payload_as_str().unwrap_or("no message");
    let home = std::env::home_dir().filter(|home| home.parent().is_some());
    let message = match home.as_deref().and_then(Path::to_str) {
        Some(home) => message.replace(&format!("{home}{}", std::path::MAIN_SEPARATOR), "~/"),
        None => message.to_owned(),
    };
    format!("{}\n{message}", place.unwrap_or_default())
}
