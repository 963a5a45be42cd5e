//! What the library gives the program, of which a record cannot hold all.

use super::{Ids, Origin, Writer};
use crate::c::{Command, Shape, linker, load_bits};

impl<I: Ids> Writer<'_, I> {
    /// The program may write through a result that is not `const`.
    pub(super) fn note_unfollowed_result(&mut self, command: &Command, result: &[u8]) {
        let shape = command.result.map(|ty| &self.interface.ty(ty).1);
        if let Some(Shape::Pointer { is_const: false, .. }) = shape
            && let address @ 1.. = load_bits(result, 8)
            && !self.is_argument(address)
        {
            self.lose(format_args!("returns writable memory that no body follows"));
        }
    }

    /// Whether an address lies in what the program passed to the call that has returned.
    fn is_argument(&self, address: u64) -> bool {
        self.observed.reads.surround(address)
            || self.inputs.pointers.contains(&address)
            || self.inputs.rooms.iter().any(|(start, size)| address.wrapping_sub(*start) <= *size)
    }

    /// Gives an id to a function that the library hands out. Calls to it pass the recorder by.
    pub(super) fn hand_out(&mut self, function: u64) {
        let is_made = matches!(self.origin, Origin::Created | Origin::Returned);
        if !is_made || function == 0 || self.ids.memory(function, false).is_some() {
            return;
        }
        // A number in disguise lies in no object, and the interposer's functions are recorded.
        let is_code = !linker::extent_of(function as usize).is_empty();
        if self.reports_functions && is_code && !linker::is_own(function as usize) {
            let name = self.member.name;
            self.lose(format_args!("hands out a function, `{name}`, whose calls are not recorded"));
        }
        self.ids.lend(function);
    }

    /// A `char` array that the library has filled ends at its NUL. The rest is whatever was there.
    pub(super) fn text_array(&mut self, text: &[u8]) {
        let end = text.iter().position(|byte| *byte == 0).unwrap_or(text.len());
        (0..text.len()).for_each(|at| self.out.u64(if at < end { text[at].into() } else { 0 }));
    }
}
