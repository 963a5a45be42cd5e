//! Encoding a pointer by what a body has observed through it.

use super::{Ids, Origin, Use, Writer, contents};
use crate::MAX_DEPTH;
use crate::c::observer::Seen;
use crate::c::{Form, Shape};

/// From this many bytes on, an array of numbers is recorded as plain bytes.
const RAW_FROM: u64 = 4096;

/// Nothing is mapped this close to address zero.
const PAGE: u64 = 4096;

impl<I: Ids> Writer<'_, I> {
    pub(super) fn pointer(&mut self, ty: u32, address: u64) {
        let Shape::Pointer { to, forms, is_const } = self.interface.ty(ty).1 else { return };
        let start = self.out.as_bytes().len();
        let mut seen = self.regions.at(address);
        // A pointer that the call has advanced may have reached the start of another buffer.
        if self.has_nested
            && self.is_behind_pointer
            && forms.iter().any(|form| matches!(form, Form::Text | Form::Digest))
            && self.inputs.pointers.contains(&address)
        {
            seen = &[];
        }
        // Room is left for the structs that lie inside one another without a pointer.
        if !seen.is_empty() && (self.depth > MAX_DEPTH - 32 || self.path.contains(&(address, ty))) {
            self.lose(format_args!("is given pointers that nest too deeply or form a cycle"));
            seen = &[];
        }
        // Such a value is a flag or a number in disguise, and no place in memory.
        if (address as i64).unsigned_abs() < PAGE
            && address != 0
            && seen.is_empty()
            && let Some(position) = forms.iter().position(|form| *form == Form::Number)
        {
            self.out.variant(position as u32);
            return self.out.i64(address as i64);
        }
        // An address that the library hands out gets an id, by which a replay finds its own.
        let is_lent =
            self.is_outcome && forms.iter().any(|it| matches!(it, Form::Lent | Form::Address));
        if seen.is_empty() && !is_lent {
            self.note_unfollowed(address);
        }
        let tracked = self.track(forms, address, !seen.is_empty());
        let position = tracked.map_or_else(|| self.choose(forms, seen), |(position, _)| position);
        let size = self.regions.extent(address).max(self.observed.writes.extent(address));
        let usage = if is_const || self.is_read_only() { Use::Read } else { Use::Written };
        match forms[position] {
            Form::Address if size == 0 => self.note_piece(start, (address, 0), to, Use::Address),
            Form::Elements(element, _) => self.note_piece(start, (address, size), element, usage),
            Form::Text | Form::Bytes => self.note_piece(start, (address, size), to, usage),
            _ => {}
        }
        if forms.len() > 1 {
            self.out.variant(position as u32);
        }
        if let Some((_, id)) = tracked {
            self.out.handle(id);
        }
        let outer = (self.depth, self.origin, self.is_behind_pointer);
        self.depth += 2;
        self.is_behind_pointer = !matches!(forms[position], Form::Kept(_)) || outer.2;
        if self.origin == Origin::Argument && !is_const && !self.is_read_only() {
            self.origin = Origin::Writable;
        }
        let followed = self.path.len();
        if let Form::Elements(element, _) | Form::Partial(element, _) = forms[position]
            && !seen.is_empty()
            && !self.is_number(element)
        {
            self.path.push((address, ty));
        }
        self.form(forms[position], address, seen);
        self.path.truncate(followed);
        (self.depth, self.origin, self.is_behind_pointer) = outer;
    }

    fn is_read_only(&self) -> bool {
        self.observed.writes.0.is_empty() && !self.observed.is_waiting()
    }

    /// The form and the id of a pointer whose address matters.
    fn track(&mut self, forms: &[Form], address: u64, is_seen: bool) -> Option<(usize, u64)> {
        let fits = |form: &Form| match form {
            Form::Kept(_) => is_seen,
            Form::Lent | Form::Address => !is_seen,
            _ => false,
        };
        let position = forms.iter().position(fits).filter(|_| address != 0)?;
        if !self.is_outcome {
            return Some((position, self.ids.memory(address, forms[position] != Form::Lent)?));
        }
        // A pointer into what the program passed is the program's own.
        let is_argument = self.observed.reads.surround(address)
            || self.inputs.pointers.contains(&address)
            || (!is_seen && self.regions.surround(address));
        (!is_argument).then(|| (position, self.ids.lend(address)))
    }

    /// The form that holds the most of what was seen. Later forms are the more specific.
    fn choose(&self, forms: &[Form], seen: &[Seen]) -> usize {
        let raw = forms.iter().position(|it| matches!(it, Form::Text | Form::Bytes | Form::Digest));
        let form_of = |seen: &Seen| {
            let typed = forms.iter().position(|form| match *form {
                Form::Elements(ty, element) | Form::Partial(ty, element) => {
                    let is_bulk = seen.end >= RAW_FROM && raw.is_some() && self.is_number(ty);
                    element == Some(seen.element) && !is_bulk
                }
                _ => false,
            });
            typed.or(raw).unwrap_or(0)
        };
        seen.iter().map(|seen| (seen.end, form_of(seen))).max().map_or(0, |(_, form)| form)
    }

    pub(super) fn is_number(&self, ty: u32) -> bool {
        use Shape::{Bool, Enum, Float, Signed, Unsigned};
        matches!(self.interface.ty(ty).1, Bool | Unsigned | Signed | Float | Enum { .. })
    }

    fn form(&mut self, form: Form, address: u64, seen: &[Seen]) {
        match form {
            Form::Lent | Form::Address | Form::Number => {}
            Form::Kept(ty) => self.pointer(ty, address),
            Form::Elements(ty, _) | Form::Partial(ty, _) => {
                if matches!(form, Form::Partial(..)) && !seen.is_empty() {
                    self.lose(format_args!("is given a struct of a type that is not described"));
                }
                let size = u64::from(self.interface.ty(ty).0).max(1);
                let bytes = contents(address, seen, size);
                let count = bytes.len() / size as usize;
                self.out.pointer((address != 0).then_some(count));
                self.elements(ty, count, &bytes, &[]);
            }
            Form::Text | Form::Bytes | Form::Digest => {
                self.out.bool(address != 0);
                let bytes = contents(address, seen, 1);
                match form {
                    _ if address == 0 => {}
                    Form::Text => self.out.bytes(bytes.strip_suffix(&[0]).unwrap_or(&bytes)),
                    Form::Bytes => self.out.bytes(&bytes),
                    _ => self.digest(&bytes),
                }
            }
        }
    }
}
