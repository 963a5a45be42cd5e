//! Encoding values that lie in memory, following the pointers that a description declares
//! or that a body has observed.

mod declared;
mod given;
mod observed;
mod overlaps;

use std::borrow::Cow;
use std::fmt;

use overlaps::{Piece, Pieces, Use};

use super::abi::load_bits;
use super::observer::Seen;
use super::{Bits, Command, Contents, Declared, Interface, Member, Observed, Regions, Shape, Type};
use crate::Encoder;
use crate::format::content_hash;

/// Where a handle was found.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// The program passed it.
    Argument,
    /// It need not be valid, since the call may fill it in or ignore it.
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

    /// Ends the id of an address that is being freed.
    fn forget(&mut self, _address: u64) {}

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

/// An object, with its value as [`Kind::key`](super::Kind::key) gives that.
#[derive(Clone, Copy)]
pub struct Handle {
    pub kind: u16,
    pub value: u64,
    pub id: u64,
}

/// What a handle among a call's arguments has to do with the lives of objects.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    /// What the call makes may be its child.
    Parent,
    Dropped,
    /// The call ends its children.
    Emptied,
}

/// What the outcome of a call needs to know of its arguments.
#[derive(Default)]
pub struct Inputs {
    /// If the command has nested outputs, every pointer in them, with 0 for the constant ones.
    pub pointers: Vec<u64>,
    pub callbacks: Vec<CallbackSite>,
    /// The address and the size of each declared piece of memory that the call may write.
    pub rooms: Vec<(u64, u64)>,
    pub handles: Vec<(Handle, Part)>,
    /// Some of them may lead into one buffer, and will not in a replay.
    pub has_doubtful_overlap: bool,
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
    /// In an outcome, the new handles whose kinds have parents.
    made: Vec<Handle>,
    /// The innermost member that is being written.
    member: Member,
    lists_pointers: bool,
    lists_parents: bool,
    reports_unfollowed: bool,
    is_outcome: bool,
    has_failed: bool,
    /// Replay leaves the call out, and so misses nothing that it is given.
    is_inert: bool,
    /// Nothing else accounts for the functions that the library hands out here.
    reports_functions: bool,
    result: &'a [u8],
    /// In an outcome, what the command's fields of these names say.
    has_nested: bool,
    keeps_bytes: bool,
    /// The pointers that are being followed and may lead to others, each with its type.
    path: Vec<(u64, u32)>,
    is_behind_pointer: bool,
    depth: u32,
    /// Present for a call whose arguments replay passes on as they are.
    pieces: Option<Pieces>,
    loss: Option<String>,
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
            made: Vec::new(),
            member: Member::new("result", 0, 0),
            lists_pointers: false,
            lists_parents: false,
            reports_unfollowed: false,
            is_outcome: false,
            has_failed: false,
            is_inert: false,
            reports_functions: false,
            result: &[],
            has_nested: false,
            keeps_bytes: false,
            path: Vec::new(),
            is_behind_pointer: false,
            depth: 0,
            pieces: None,
            loss: None,
        }
    }

    /// Writes a call's arguments after its receiver. Also says what could not be written.
    pub fn call(mut self, command: &Command, args: &[u8]) -> (Inputs, Option<String>) {
        (self.lists_pointers, self.is_inert) = (command.has_nested, command.is_inert);
        if command.is_event {
            self.origin = Origin::Created;
        }
        self.lists_parents = command.has_outcome;
        self.reports_functions = command.is_event && !command.is_inert;
        self.reports_unfollowed = reports_unfollowed(command);
        if let Some(&this) = command.params.first().filter(|_| command.has_receiver)
            && let Type(size, Shape::Handle(kind)) = *self.interface.ty(this.ty)
            && (this.drops || this.drops_children || self.is_parent(kind))
        {
            self.member = this;
            self.handle(kind, load_bits(args, size));
        }
        self.pieces = self.reports_unfollowed.then(Pieces::default);
        self.members(command.arguments(), args);
        if let Some(pieces) = self.pieces.take() {
            let overlaps;
            (overlaps, self.inputs.has_doubtful_overlap) = pieces.overlaps(self.interface);
            overlaps.into_iter().for_each(|overlap| self.out.attach(overlap));
        }
        if self.regions.0.iter().any(|seen| !seen.is_recorded.get()) {
            self.lose(format_args!("reads memory that no argument points to"));
        }
        (self.inputs, self.loss)
    }

    /// Writes a call's result and what it wrote. Gives the new handles that have parents, and says
    /// what could not be written.
    pub fn outcome(
        mut self,
        command: &Command,
        (args, result): (&[u8], &'a [u8]),
        inputs: &Inputs,
    ) -> (Vec<Handle>, Option<String>) {
        let pointers = &inputs.pointers;
        (self.regions, self.is_outcome, self.result) = (&self.observed.writes, true, result);
        self.reports_unfollowed = reports_unfollowed(command);
        // SAFETY: The call has only just returned.
        self.has_failed = !unsafe { command.has_succeeded(args, result) };
        self.is_inert = command.is_inert;
        self.inputs.rooms.clone_from(&inputs.rooms);
        (self.has_nested, self.keeps_bytes) = (command.has_nested, command.keeps_bytes);
        let outputs = command.outputs.iter().map(|it| load_bits(&args[it.offset as usize..], 8));
        self.inputs.pointers = outputs.chain(pointers.iter().copied()).collect();
        self.origin = if command.is_getter { Origin::Returned } else { Origin::Created };
        self.reports_functions = self.reports_unfollowed && !command.returns_address;
        command.result.into_iter().for_each(|ty| self.value(ty, result, args));
        if command.has_unfollowed_result && self.reports_unfollowed && !self.has_failed {
            self.note_unfollowed_result(command, result);
        }
        self.reports_functions = self.reports_unfollowed;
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
            self.lose(format_args!("writes memory that no result or writable argument points to"));
        }
        (self.made, self.loss)
    }

    /// Keeps the first reason that the record is not whole. It completes "the command ...".
    fn lose(&mut self, reason: fmt::Arguments) {
        self.loss.get_or_insert_with(|| reason.to_string());
    }

    /// Notes a pointer through which the body touched nothing.
    fn note_unfollowed(&mut self, address: u64) {
        let Member { name, is_unfollowed, .. } = self.member;
        if is_unfollowed
            && self.reports_unfollowed
            && address != 0
            && !self.has_failed
            && self.ids.memory(address, false).is_none()
        {
            let verb = if self.is_outcome { "gives back" } else { "is given" };
            self.lose(format_args!("{verb} a pointer, `{name}`, that nothing follows"));
        }
    }

    /// Notes what the pointer that starts at `position` leads to, in case it overlaps another.
    fn note_piece(&mut self, position: usize, (start, size): (u64, u64), element: u32, usage: Use) {
        if let Some(pieces) = &mut self.pieces
            && start != 0
            && (usage != Use::Address || self.ids.memory(start, false).is_none())
        {
            pieces.add(Piece { position, start, size, element, usage });
        }
    }

    fn members(&mut self, members: &[Member], bytes: &[u8]) {
        let outer = self.member;
        for member in members.iter().filter(|member| !member.is_inert) {
            let (value, Type(size, shape)) =
                (&bytes[member.offset as usize..], self.interface.ty(member.ty));
            self.member =
                Member { is_ignorable: outer.is_ignorable || member.is_ignorable, ..*member };
            if let Shape::Callback(callback) = *shape
                && let function @ 1.. = load_bits(value, 8)
            {
                self.callback((callback, function), member, bytes.as_ptr() as u64);
            }
            let Some((shift, width)) = member.bits else {
                self.value(member.ty, value, bytes);
                let is_address = matches!(
                    shape,
                    Shape::Pointer { .. }
                        | Shape::Declared(Declared { contents: Contents::Address, .. })
                );
                if member.drops && is_address {
                    self.ids.forget(load_bits(value, 8));
                }
                continue;
            };
            let is_signed = matches!(shape, Shape::Signed | Shape::Enum { is_signed: true, .. });
            let (shift, width) = (shift.into(), width.into());
            let number = Bits { offset: 0, size: *size, shift, width, is_signed }.load(value);
            self.value(member.ty, &number.to_le_bytes(), bytes);
        }
        self.member = outer;
    }

    fn is_parent(&self, kind: u16) -> bool {
        self.lists_parents && self.interface.kinds[usize::from(kind)].is_parent
    }

    /// The id of a handle.
    fn handle(&mut self, kind: u16, bits: u64) -> u64 {
        let definition = &self.interface.kinds[usize::from(kind)];
        let value = if self.has_failed { 0 } else { definition.key(bits) };
        let is_doubtful = self.member.is_ignorable && self.origin == Origin::Argument;
        let origin = if is_doubtful { Origin::Writable } else { self.origin };
        let handle = Handle { kind, value, id: self.ids.handle(kind, value, origin) };
        let part = match self.member {
            _ if handle.id == 0 => return 0,
            _ if self.is_outcome => {
                self.made.extend(definition.parent.map(|_| handle));
                None
            }
            Member { drops: true, .. } => Some(Part::Dropped),
            Member { drops_children: true, .. } => Some(Part::Emptied),
            _ => self.is_parent(kind).then_some(Part::Parent),
        };
        self.inputs.handles.extend(part.map(|part| (handle, part)));
        handle.id
    }

    fn callback(&mut self, (callback, function): (u16, u64), member: &Member, start: u64) {
        let is_reported = self.interface.callbacks[usize::from(callback)].event.is_some();
        match member.userdata.filter(|_| is_reported) {
            _ if matches!(self.origin, Origin::Created | Origin::Returned) => {}
            // The library put its own function there.
            _ if self.ids.memory(function, false).is_some() => {}
            Some(userdata) => self.inputs.callbacks.push(CallbackSite {
                callback,
                function: start + u64::from(member.offset),
                userdata: start + u64::from(userdata),
            }),
            None => self.lose(format_args!("passes a callback whose calls no event reports")),
        }
    }

    /// `scope` holds the struct, or the arguments, in which formulas find their members.
    fn value(&mut self, ty: u32, bytes: &[u8], scope: &[u8]) {
        let Type(size, shape) = self.interface.ty(ty);
        match *shape {
            Shape::Handle(kind) => {
                let id = self.handle(kind, load_bits(bytes, *size));
                self.out.handle(id);
            }
            Shape::Callback(_) => {
                self.hand_out(load_bits(bytes, 8));
                self.out.bool(load_bits(bytes, 8) != 0);
            }
            Shape::Array { element, len }
                if matches!(self.origin, Origin::Created | Origin::Returned)
                    && matches!(self.interface.ty(element).1, Shape::Char) =>
            {
                self.text_array(&bytes[..len as usize]);
            }
            Shape::Array { element, len } => self.elements(element, len as usize, bytes, scope),
            Shape::Declared(ref pointer) => self.declared(pointer, load_bits(bytes, 8), scope),
            Shape::Chain(ref chain) => self.chain(chain, load_bits(bytes, 8)),
            Shape::Choice { arms, .. } => self.choice(arms, bytes, scope),
            Shape::Union { name, is_data, .. } => {
                if !is_data {
                    self.lose(format_args!("has a `{name}` of which no selector tells the field"));
                }
                self.out.bytes(&bytes[..*size as usize]);
            }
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

    fn elements(&mut self, ty: u32, count: usize, bytes: &[u8], scope: &[u8]) {
        let size = self.interface.ty(ty).0 as usize;
        self.depth += 1;
        (0..count).for_each(|position| self.value(ty, &bytes[position * size..], scope));
        self.depth -= 1;
    }

    fn digest(&mut self, bytes: &[u8]) {
        if !self.keeps_bytes {
            return self.out.readback(bytes);
        }
        self.out.readback_digest(bytes.len() as u64, content_hash(bytes) as u64);
        self.out.option(Some(bytes), Encoder::bytes);
    }
}

fn reports_unfollowed(command: &Command) -> bool {
    let has_glue = command.has_capture_glue || command.has_replay_glue;
    !(command.is_event || command.is_inert || has_glue)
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
