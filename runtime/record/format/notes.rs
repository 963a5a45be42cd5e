//! The keys of the notes that a trace may hold.

/// The key of the notes that say why a trace lacks something.
pub const INCOMPLETE: &str = "incomplete";

/// The key of the notes that name the adapters that the program used.
pub const ADAPTER: &str = "adapter";

/// The key of the notes that each give the file name of a C library, without its folder.
pub const LIBRARY: &str = "library";

/// The key of the note that lists, with spaces between, the described functions that it lacks.
pub const ABSENT: &str = "absent";

/// The key of the notes that list, likewise, the extensions that the program was not shown.
pub const HIDDEN: &str = "hidden";

/// The key of the notes that each name a function that the program takes and the description lacks.
pub const LEFT_OUT: &str = "left out";

/// The key of the notes that say what the program may have done that the recorder could not see.
pub const DOUBT: &str = "doubt";

/// The key of the note that says how the program ended: `status N`, `signal N` or `unknown`.
pub const EXIT: &str = "exit";
/// The key of a note that the program exited on a system that does not tell it its own status.
pub const EXITED: &str = "exited";

/// The key of the notes that each hold a panic: its place, and on the next lines its message.
pub const PANIC: &str = "panic";

/// The key of the notes that each name a thread that was inside a call when the program died.
pub const INSIDE: &str = "inside";

/// The key of a note that says that the program was shown only what most devices have.
pub const PORTABLE: &str = "portable";

/// The key of the note by which a `record` command knows its own traces.
pub const RUN: &str = "run";

/// The key of the note that holds the id of the process that a `record` command started it in.
pub const PROCESS: &str = "process";
