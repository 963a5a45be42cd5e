//! What the program takes from the library through the linker, beside what the description has.

use std::collections::BTreeSet;
use std::ffi::CStr;
use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use super::thread::{Side, keeping_errno};
use super::{Interposer, children};
use crate::Recorder;
use crate::c::linker::{self, lookup};
use crate::c::{Command, Interface, LIBRARY_VARIABLE};
use crate::format::LEFT_OUT;

/// How many functions that are left out a trace names.
const MOST_NAMED: usize = 64;

/// The library's functions that the program has taken, and that are not described.
pub(super) struct LeftOut {
    names: Vec<String>,
    /// The trace and where the library's files lie, once the program has called it.
    known: Option<(Recorder, Vec<Range<usize>>)>,
    /// Where the objects start that have been searched.
    searched: BTreeSet<usize>,
}

impl LeftOut {
    pub const NONE: Self = Self { names: Vec::new(), known: None, searched: BTreeSet::new() };

    pub fn start(&mut self, interface: &Interface, recorder: Recorder, files: Vec<Range<usize>>) {
        self.names.iter().for_each(|name| recorder.note(LEFT_OUT, name));
        self.known = Some((recorder, files));
        self.search(interface);
    }

    /// Adds what the objects link that have been loaded since the last search.
    fn search(&mut self, interface: &Interface) {
        let Some((_, files)) = self.known.clone().filter(|known| !known.1.is_empty()) else {
            return;
        };
        linker::each_dynamic(|extent, object| {
            if !self.searched.insert(extent.start)
                || files.contains(&extent)
                || linker::is_own(extent.start)
            {
                return;
            }
            let mut libraries = Vec::new();
            linker::each_dynamic(|extent, it| {
                libraries.extend(files.contains(&extent).then_some(it))
            });
            (object.imports().map(|import| import.name))
                .filter(|name| libraries.iter().any(|library| library.export(name).is_some()))
                .filter(|name| interface.find(name.to_bytes()).is_none())
                .for_each(|name| self.add(name));
        });
    }

    fn add(&mut self, name: &CStr) {
        let name = name.to_string_lossy().into_owned();
        if self.names.len() < MOST_NAMED && !self.names.contains(&name) {
            self.known.iter().for_each(|(recorder, _)| recorder.note(LEFT_OUT, &name));
            self.names.push(name);
        }
    }
}

impl Interposer {
    /// Runs as the program looks up a name that is not described, which it also does in each new
    /// plug-in. `found` is the address that it gets.
    pub(super) fn note_looked_up(&self, name: &CStr, found: usize) {
        let (interface, mut is_librarys) = (self.library.interface(), false);
        linker::each_dynamic(|extent, object| {
            let has = |command: &Command| object.export(command.symbol).is_some();
            is_librarys |=
                extent.contains(&found) && !linker::is_own(found) && interface.first(has).is_some();
        });
        // The child of a fork may find the lock taken for good.
        if let Ok(mut left_out) = self.left_out.try_lock() {
            left_out.search(interface);
            is_librarys.then(|| left_out.add(name));
        }
    }

    /// Runs as the interposer is loaded. A program tests a weak reference to learn whether its
    /// library has a function, so one that only the interposer has must be null again.
    pub fn clear_weak_references(&'static self) {
        let _inside = Side::RECORDER.enter();
        keeping_errno(|| {
            let (interface, mut found) = (self.library.interface(), Vec::new());
            linker::each_dynamic(|_, object| {
                let weak = object.imports().filter_map(|it| Some((it.weak_slot?, it.name)));
                found.extend(
                    weak.filter_map(|(slot, it)| Some((slot, interface.find(it.to_bytes())?))),
                );
            });
            found
                .retain(|(_, at)| lookup(libc::RTLD_NEXT, interface.command(*at).symbol).is_none());
            if found.is_empty() || children::variable(LIBRARY_VARIABLE).is_some() {
                return None;
            }
            // The linker has made most slots read-only, which this file overlooks.
            let memory = File::options().write(true).open("/proc/self/mem").ok()?;
            found.iter().try_for_each(|(slot, _)| memory.write_all_at(&[0; 8], *slot as u64).ok())
        });
    }
}
