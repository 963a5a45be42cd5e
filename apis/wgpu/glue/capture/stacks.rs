//! Which calls keep their stacks, and which frames of a stack are not the program's.

use apic_record::StackFrame;

use crate::command;

/// A command with one of these words in its name makes something or puts work on the GPU.
const WORDS: [&str; 13] = [
    "BEGIN", "BUILD", "CLEAR", "COPY", "CREATE", "DESTROY", "DISPATCH", "DRAW", "EXECUTE",
    "FINISH", "RESOLVE", "SUBMIT", "WRITE",
];

pub fn commands() -> Vec<u16> {
    let is_wanted =
        |name: &str| !name.ends_with("_DROP") && name.split('_').any(|it| WORDS.contains(&it));
    command::ALL.iter().filter(|(name, _)| is_wanted(name)).map(|(_, command)| *command).collect()
}

/// A function's name has no path in a build with only line tables, so its file counts too.
pub fn is_librarys(frame: &StackFrame) -> bool {
    let own_crate = module_path!().split("::").next().unwrap_or_default();
    let major = command::MAJOR;
    let folders =
        [format!("wgpu-{major}."), format!("wgpu-core-{major}."), format!("capture-{major}")];
    frame.is_in(&["wgpu::api::", "wgpu::backend::", "wgpu::util::", "wgpu_core::", own_crate])
        || folders.iter().any(|folder| frame.place.contains(folder))
}
