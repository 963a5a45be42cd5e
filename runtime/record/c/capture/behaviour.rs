//! What a call leaves behind besides its record: a function to stand in for, or a current context.

use std::ffi::{CStr, c_char};
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::session::Session;
use crate::c::{Command, LIBRARY_NOTE, Library, Loading, Member, Shape, Type};
use crate::c::{linker, load_bits, stem, store_bits};
use crate::{Recorder, format};

/// How many loaded names that are not described a trace lists. Some programs load thousands.
const MOST_NAMED: usize = 16;

/// Notes which files the library is, and which described functions they lack. Gives where
/// those files lie.
pub(super) fn note_library(recorder: Recorder, library: &Library) -> Vec<Range<usize>> {
    if library.is_layer() {
        return Vec::new();
    }
    let (extents, absent) = library.survey();
    let file = |extent: &Range<usize>| {
        Some(linker::name_of(extent.start)?.to_string_lossy().rsplit('/').next()?.to_owned())
    };
    let files: Vec<_> = extents.iter().filter_map(file).collect();
    files.iter().for_each(|file| recorder.note(LIBRARY_NOTE, file));
    let groups = library.interface().library_groups();
    let is_loaded = |group: &Vec<&str>| files.iter().any(|file| stem(file) == stem(group[0]));
    if !absent.is_empty() && (groups.len() < 2 || groups.iter().all(is_loaded)) {
        recorder.note(format::ABSENT, &absent.join(" "));
    }
    extents
}

impl Session {
    /// Gives the program a stand-in for the function that a loader has returned.
    pub(super) fn stand_in(&self, loader: u16, args: &[u8], result: &mut [u8]) {
        static NAMED: AtomicUsize = AtomicUsize::new(0);
        let command = self.library.interface().command(loader);
        let Some(position) = command.loader else { return };
        let name = load_bits(&args[command.params[position].offset as usize..], 8);
        let function = load_bits(result, 8) as usize;
        if name == 0 || function == 0 {
            return;
        }
        // SAFETY: The library has just read this name.
        let name = unsafe { CStr::from_ptr(name as *const c_char) };
        let (loading, loader) = (self.library.take_loaded(loader, name, function), command.name());
        self.recorder.mark_incomplete(&match loading {
            Loading::Command(_) if let Some(export) = linker::own_export(name) => {
                return store_bits(result, 8, export as u64);
            }
            Loading::Ambiguous => format!("`{loader}` gave two functions for {name:?}"),
            _ if NAMED.fetch_add(1, Relaxed) < MOST_NAMED => {
                format!("`{loader}` gave the program {name:?}, which is not described")
            }
            _ => format!("`{loader}` gave the program more functions that are not described"),
        });
    }

    /// Follows a call that has made a context current, or made one that shares with another.
    pub(super) fn follow_contexts(&self, command: &Command, args: &[u8], result: &[u8]) {
        let identify = |member: &Member, bytes: &[u8]| {
            let Type(size, Shape::Handle(kind)) = *self.library.interface().ty(member.ty) else {
                return None;
            };
            let value =
                self.library.interface().kinds[usize::from(kind)].key(load_bits(bytes, size));
            Some((kind, self.objects.id(kind, value)))
        };
        let argument = |at: usize| {
            let member = &command.params[at];
            identify(member, &args[member.offset as usize..])
        };
        if let Some((kind, id)) = command.current.and_then(argument) {
            self.objects.make_current(kind, id);
        }
        if let Some(position) = command.shares
            && let Some((_, other @ 1..)) = argument(position)
            && let Some((_, id @ 1..)) = identify(&command.params[position], result)
        {
            self.objects.contexts.join(id, other);
        }
    }
}
