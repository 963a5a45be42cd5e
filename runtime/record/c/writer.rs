//! Encoding values that lie in memory, following the pointers that a body has observed.

use std::borrow::Cow;

use super::abi::load_bits;
use super::observer::Seen;
use super::{Command, Form, Interface, Member, Observed, Regions, Shape, Type};
use crate::format::content_hash;
use crate::{Encoder, MAX_DEPTH};

/// From this many bytes on, an array of numbers is recorded as plain bytes.
const RAW_FROM: u64 = 4096;

/// Nothing is mapped this close to address zero.
const PAGE: u64 = 4096;

/// Where a handle was found.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// The program passed it.
    Argument,
    /// It lies in memory that the call may fill, so it need not be valid yet.
    Writable,
    /// The library handed it out.
    Created,
    /// The library returned it, and may have done so before.
    Returned,
}

/// Turns handles and addresses into the ids that a trace holds.
pub trait Ids {
    fn handle(&mut self, kind: u16, value: u64, origin: Origin) -> u64;

    /// A new id for an address that the library hands out.
    fn lend(&mut self, address: u64) -> u64;

    /// The id of an address that the library lent or, if `or_any`, of any other.
    fn memory(&mut self, address: u64, or_any: bool) -> Option<u64>;
}

/// Where a call's arguments hold a callback that can be hooked.
pub struct CallbackSite {
    pub callback: u16,
    /// The addresses of the function and of its userdata.
    pub function: u64,
    pub userdata: u64,
}

/// What the outcome of a call needs to know of its arguments.
#[derive(Default)]
pub struct Inputs {
    /// If the command has nested outputs, every pointer in them, with 0 for the constant ones.
    pub pointers: Vec<u64>,
    pub callbacks: Vec<CallbackSite>,
}

/// Writes one record.
pub struct Writer<'a, I> {
    interface: &'a Interface,
    out: &'a mut Encoder,
    ids: I,
    observed: &'a Observed,
    /// The reads or the writes of `observed`.
    regions: &'a Regions,
    origin: Origin,
    inputs: Inputs,
    lists_pointers: bool,
    /// In an outcome, what the command's fields of these names say.
    has_nested: bool,
    keeps_bytes: bool,
    /// The pointers that are being followed and may lead to others, each with its type.
    path: Vec<(u64, u32)>,
    is_behind_pointer: bool,
    depth: u32,
    loss: Option<&'static str>,
}

impl<'a, I: Ids> Writer<'a, I> {
    pub fn new(
        interface: &'a Interface,
        out: &'a mut Encoder,
        ids: I,
        observed: &'a Observed,
    ) -> Self {
        Self {
            interface,
            out,
            ids,
            observed,
            regions: &observed.reads,
            origin: Origin::Argument,
            inputs: Inputs::default(),
            lists_pointers: false,
            has_nested: false,
            keeps_bytes: false,
            path: Vec::new(),
            is_behind_pointer: false,
            depth: 0,
            loss: None,
        }
    }

    /// Writes a call's arguments after its receiver. Also says what could not be written.
    pub fn call(mut self, command: &Command, args: &[u8]) -> (Inputs, Option<&'static str>) {
        self.lists_pointers = command.has_nested;
        if command.is_event {
            self.origin = Origin::Created;
        }
        self.members(command.arguments(), args);
        if self.regions.0.iter().any(|seen| !seen.is_recorded.get()) {
            self.loss.get_or_insert("reads memory that no argument points to");
        }
        (self.inputs, self.loss)
    }

    /// Writes a call's result and what it wrote. Says what could not be written.
    pub fn outcome(
        mut self,
        command: &Command,
        (args, result): (&[u8], &[u8]),
        pointers: &[u64],
    ) -> Option<&'static str> {
        self.regions = &self.observed.writes;
        (self.has_nested, self.keeps_bytes) = (command.has_nested, command.keeps_bytes);
        let outputs = command.outputs.iter().map(|it| load_bits(&args[it.offset as usize..], 8));
        self.inputs.pointers = outputs.chain(pointers.iter().copied()).collect();
        self.origin = if command.is_getter { Origin::Returned } else { Origin::Created };
        command.result.into_iter().for_each(|ty| self.value(ty, result));
        self.members(command.outputs, args);
        let is_missing = |seen: &Seen| !seen.is_recorded.get() && !seen.is_optional;
        if command.has_nested {
            let pointers = pointers.iter().copied().enumerate();
            let mut nested: Vec<_> = pointers
                .filter(|(_, root)| self.regions.at(*root).iter().any(is_missing))
                .collect();
            // Pointers that are equal here need not be in a replay, so they share one entry.
            nested.sort_by_key(|&(_, root)| root);
            let mut nested: Vec<_> = nested.chunk_by(|a, b| a.1 == b.1).collect();
            nested.sort_by_key(|equal| equal[0].0);
            self.out.count(nested.len());
            for equal in nested {
                self.out.count(equal.len());
                equal.iter().for_each(|&(position, _)| self.out.count(position));
                let root = equal[0].1;
                self.digest(&contents(root, self.regions.at(root), 1));
            }
        }
        if self.regions.0.iter().any(is_missing) {
            self.loss.get_or_insert("writes memory that no result or writable argument points to");
        }
        self.loss
    }

    fn members(&mut self, members: &[Member], bytes: &[u8]) {
        for member in members.iter().filter(|member| !member.is_inert) {
            let value = &bytes[member.offset as usize..];
            if let Shape::Callback(callback) = self.interface.ty(member.ty).1
                && let function @ 1.. = load_bits(value, 8)
            {
                self.callback((callback, function), member, bytes.as_ptr() as u64);
            }
            self.value(member.ty, value);
        }
    }

    fn callback(&mut self, (callback, function): (u16, u64), member: &Member, start: u64) {
        let is_reported = self.interface.callbacks[usize::from(callback)].event.is_some();
        match member.userdata.filter(|_| is_reported) {
            _ if matches!(self.origin, Origin::Created | Origin::Returned) => {
                _ = self.ids.lend(function)
            }
            // The library put its own function there.
            _ if self.ids.memory(function, false).is_some() => {}
            Some(userdata) => self.inputs.callbacks.push(CallbackSite {
                callback,
                function: start + u64::from(member.offset),
                userdata: start + u64::from(userdata),
            }),
            None => _ = self.loss.get_or_insert("passes a callback whose calls no event reports"),
        }
    }

    fn value(&mut self, ty: u32, bytes: &[u8]) {
        let Type(size, shape) = self.interface.ty(ty);
        match *shape {
            Shape::Handle(kind) => {
                let id = self.ids.handle(kind, load_bits(bytes, *size), self.origin);
                self.out.handle(id);
            }
            Shape::Callback(_) => self.out.bool(load_bits(bytes, 8) != 0),
            Shape::Array { element, len } => self.elements(element, len as usize, bytes),
            Shape::Struct { members, .. } => {
                // A struct that the library updates holds the same objects as before.
                let outer = self.origin;
                if outer == Origin::Created && self.is_behind_pointer {
                    self.origin = Origin::Returned;
                }
                self.depth += 1;
                self.members(members, bytes);
                (self.depth, self.origin) = (self.depth - 1, outer);
            }
            Shape::Pointer { is_const, .. } => {
                let address = load_bits(bytes, 8);
                if self.lists_pointers {
                    self.inputs.pointers.push(if is_const { 0 } else { address });
                }
                self.pointer(ty, address);
            }
            _ => number(self.out, *size, shape, bytes),
        }
    }

    fn elements(&mut self, ty: u32, count: usize, bytes: &[u8]) {
        let size = self.interface.ty(ty).0 as usize;
        self.depth += 1;
        (0..count).for_each(|position| self.value(ty, &bytes[position * size..]));
        self.depth -= 1;
    }

    fn pointer(&mut self, ty: u32, address: u64) {
        let Shape::Pointer { forms, is_const, .. } = self.interface.ty(ty).1 else { return };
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
            self.loss.get_or_insert("is given pointers that nest too deeply or form a cycle");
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
        let tracked = self.track(forms, address, !seen.is_empty());
        let position = tracked.map_or_else(|| self.choose(forms, seen), |(position, _)| position);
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
        if !std::ptr::eq(self.regions, &self.observed.writes) {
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

    fn is_number(&self, ty: u32) -> bool {
        use Shape::{Bool, Enum, Float, Signed, Unsigned};
        matches!(self.interface.ty(ty).1, Bool | Unsigned | Signed | Float | Enum { .. })
    }

    fn form(&mut self, form: Form, address: u64, seen: &[Seen]) {
        match form {
            Form::Lent | Form::Address | Form::Number => {}
            Form::Kept(ty) => self.pointer(ty, address),
            Form::Elements(ty, _) | Form::Partial(ty, _) => {
                if matches!(form, Form::Partial(..)) && !seen.is_empty() {
                    self.loss.get_or_insert("is given a struct of a type that is not described");
                }
                let size = u64::from(self.interface.ty(ty).0).max(1);
                let bytes = contents(address, seen, size);
                let count = bytes.len() / size as usize;
                self.out.pointer((address != 0).then_some(count));
                self.elements(ty, count, &bytes);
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

    fn digest(&mut self, bytes: &[u8]) {
        if !self.keeps_bytes {
            return self.out.readback(bytes);
        }
        self.out.readback_digest(bytes.len() as u64, content_hash(bytes) as u64);
        self.out.option(Some(bytes), Encoder::bytes);
    }
}

/// Writes a value that is not a handle and holds no other.
fn number(out: &mut Encoder, size: u32, shape: &Shape, bytes: &[u8]) {
    let bits = load_bits(bytes, size);
    let signed = || (bits << (64 - 8 * size)) as i64 >> (64 - 8 * size);
    match shape {
        Shape::Unsigned | Shape::Char | Shape::Enum { is_signed: false, .. } => out.u64(bits),
        Shape::Enum { .. } => out.u64(signed() as u64),
        Shape::Signed => out.i64(signed()),
        Shape::Float if size == 4 => out.f32(f32::from_bits(bits as u32)),
        Shape::Float => out.f64(f64::from_bits(bits)),
        Shape::Bool => out.bool(bits != 0),
        _ => {}
    }
}

/// What was seen from `root` on, in whole units, with zeros for what was not.
fn contents(root: u64, seen: &[Seen], unit: u64) -> Cow<'_, [u8]> {
    let (mut end, mut has_gap) = (0, false);
    for seen in seen {
        seen.is_recorded.set(true);
        has_gap |= seen.start > end;
        end = end.max(seen.end);
    }
    let memory = |start: u64, end: u64| {
        // SAFETY: A body has said that the library reads or has written these bytes.
        unsafe { std::slice::from_raw_parts((root + start) as *const u8, (end - start) as usize) }
    };
    if end == 0 {
        return Cow::Borrowed(&[]);
    }
    if !has_gap && end % unit == 0 {
        return memory(0, end).into();
    }
    let mut bytes = vec![0; end.next_multiple_of(unit) as usize];
    for &Seen { start, end, .. } in seen {
        bytes[start as usize..end as usize].copy_from_slice(memory(start, end));
    }
    bytes.into()
}
