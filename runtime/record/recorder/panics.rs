//! Noting the panics of a Rust program.

use std::panic::{self, PanicHookInfo};
use std::path::Path;
use std::sync::Once;

use super::process::sessions;
use crate::format::PANIC;

/// Adds to the program's panic hook, which still runs.
pub(super) fn watch() {
    static HOOK: Once = Once::new();
    // Changing the hook during a panic would abort.
    if !std::thread::panicking() {
        HOOK.call_once(|| {
            let usual = panic::take_hook();
            panic::set_hook(Box::new(move |info| {
                let note = describe(info);
                sessions().for_each(|session| _ = session.note(PANIC, &note));
                usual(info);
            }));
        });
    }
}

/// The place on one line, and then the message.
fn describe(info: &PanicHookInfo) -> String {
    let place = info.location().map(|at| format!("{}:{}", within_package(at.file()), at.line()));
    let message = info.payload_as_str().unwrap_or("no message");
    let home = std::env::home_dir().filter(|home| home.parent().is_some());
    let message = match home.as_deref().and_then(Path::to_str) {
        Some(home) => message.replace(&format!("{home}{}", std::path::MAIN_SEPARATOR), "~/"),
        None => message.to_owned(),
    };
    format!("{}\n{message}", place.unwrap_or_default())
}

/// A source file's path without the user's folders: from its package's folder, or else its name.
fn within_package(file: &str) -> String {
    let names: Vec<_> = file.split(['/', '\\']).collect();
    let start = match names.iter().rposition(|name| *name == "src") {
        _ if Path::new(file).is_relative() => 0,
        Some(source) => source.saturating_sub(1),
        None => names.len() - 1,
    };
    names[start..].join("/")
}
