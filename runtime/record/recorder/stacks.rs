//! The program's call stacks, as text that names none of the user's folders.

use std::backtrace::Backtrace;

use super::session::{Session, lock};
use crate::format::content_hash;
use crate::os;

/// How many of the program's frames a stack keeps.
const MAX_FRAMES: usize = 32;

/// A function on a stack.
#[derive(Clone, Copy, Debug)]
pub struct StackFrame<'a> {
    pub function: &'a str,
    /// The source file's path, line and column, or nothing without debug information.
    pub place: &'a str,
}

impl StackFrame<'_> {
    /// Whether the function's path starts with one of these.
    pub fn is_in(&self, prefixes: &[&str]) -> bool {
        prefixes.iter().any(|prefix| self.function.trim_start_matches('<').starts_with(prefix))
    }

    fn is_runtimes(&self) -> bool {
        // A method of a built-in type is named like `<bool>::then`.
        let owner = self.function.strip_prefix('<').and_then(|rest| rest.split_once('>'));
        self.place.starts_with("/rustc/")
            || self.is_in(&["std::", "core::", "alloc::", "__rust", "__libc", "_start"])
            || owner.is_some_and(|(owner, _)| !owner.contains("::"))
    }

    fn is_recorders(&self) -> bool {
        self.is_in(&["apic_record::"])
            || ["/record/recorder/", "apic-record/"].iter().any(|it| self.place.contains(it))
    }
}

/// Tells the frames of the recorded library and its capture layer from those of the program.
pub type IsLibrarys = fn(&StackFrame) -> bool;

impl Session {
    /// The number of a payload that holds this thread's stack.
    pub(super) fn store_stack(&self) -> Option<u64> {
        // Finding names takes far longer than finding addresses.
        let key = os::return_addresses().map(|addresses| content_hash(&addresses));
        if let Some(number) = key.and_then(|key| lock(&self.known_payloads).stacks.get(key)) {
            return Some(number);
        }
        let text =
            programs_part(&Backtrace::force_capture().to_string(), self.settings.is_librarys);
        let number = self.store_text(&text)?;
        key.inspect(|key| lock(&self.known_payloads).stacks.insert(*key, number, 1));
        Some(number)
    }
}

/// A line for each of the program's frames, the innermost first: `FUNCTION at FILE:LINE:COLUMN`.
fn programs_part(backtrace: &str, is_librarys: IsLibrarys) -> String {
    let mut frames: Vec<StackFrame> = Vec::new();
    for line in backtrace.lines().map(str::trim) {
        match (line.strip_prefix("at "), frames.last_mut()) {
            (Some(place), Some(frame)) => frame.place = place,
            _ => {
                let function = line.trim_start_matches(|c: char| c.is_ascii_digit());
                frames.push(StackFrame { function: function.trim_start_matches(": "), place: "" });
            }
        }
    }
    let frames = frames.into_iter().filter(|frame| !frame.is_runtimes());
    let own = frames.skip_while(|frame| frame.is_recorders() || is_librarys(frame));
    let lines = own.take(MAX_FRAMES).map(|StackFrame { function, place }| match place {
        "" => format!("{function}\n"),
        _ => format!("{function} at {}\n", without_folders(place)),
    });
    lines.collect()
}

/// A source file's path from its package's folder if cargo fetched it or `attach` wrote it, or
/// else from `src`, or else only its name.
pub(super) fn without_folders(path: &str) -> String {
    let names: Vec<_> = path.split(['/', '\\']).collect();
    let fetched = names.windows(2).position(|pair| pair == ["registry", "src"]).map(|at| at + 3);
    let attached = names.iter().position(|name| *name == ".wgpu-capture").map(|at| at + 1);
    let start = fetched.or(attached).or(names.iter().rposition(|name| *name == "src"));
    names[start.unwrap_or(usize::MAX).min(names.len() - 1)..].join("/")
}

#[cfg(test)]
mod tests {
    use super::without_folders;

    #[test]
    fn a_place_names_its_package_and_no_folder_of_the_user() {
        for (path, kept) in [
            ("/me/.cargo/registry/src/index/wgpu-30.0.2/src/lib.rs", "wgpu-30.0.2/src/lib.rs"),
            ("/me/game/.wgpu-capture/wgpu-30.0.2/src/lib.rs", "wgpu-30.0.2/src/lib.rs"),
            ("C:\\me\\src\\game\\src\\main.rs", "src/main.rs"),
            ("/me/game/build.rs", "build.rs"),
        ] {
            assert_eq!(without_folders(path), kept);
        }
    }
}
