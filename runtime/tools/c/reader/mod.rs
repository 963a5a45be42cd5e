//! Decoding a record into memory that is laid out as C expects. It mirrors the recorder's writer.

mod declared;

use anyhow::{Result, bail, ensure};
use apic_record::c::{Command, Form, Interface, Member, Shape, Type, load_bits, store_bits};
use apic_record::{DecodeError, Decoder};
use declared::Claim;
pub(super) use declared::{arm, link};

use crate::Call;
use crate::trace::Overlaps;

/// What is asked of the memory behind one pointer.
#[derive(Clone, Copy, Default)]
pub(super) struct Request {
    /// The address that it has already.
    pub at: Option<u64>,
    pub is_writable: bool,
    /// The call may write far more than is stored.
    pub is_roomy: bool,
    pub is_retained: bool,
    /// Its offset in the block of the call's pointers that overlap.
    pub shared: Option<u64>,
}

/// Where decoded values go: the replaying process, or the model's memory.
pub(super) trait Space {
    /// The value of the handle with this id, which is not 0.
    fn handle(&mut self, kind: u16, id: u64) -> Result<u64>;

    /// The address with this id.
    fn address(&mut self, id: u64) -> Result<u64>;

    /// Stores `bytes`, and gives their address.
    fn place(&mut self, bytes: &[u8], request: Request) -> Result<u64>;

    /// What is at an address already. Whatever a record leaves out stays as it is.
    fn earlier(&mut self, address: u64) -> &[u8];

    /// The function to pass for a callback, and its userdata if it `can_hook`.
    fn callback(&mut self, callback: u16, can_hook: bool) -> (u64, u64);
}

pub(super) struct Reader<'a, S> {
    interface: &'static Interface,
    space: &'a mut S,
    is_retained: bool,
    is_outcome: bool,
    /// Every pointer so far, in the order that nested outputs refer to.
    pub pointers: Vec<u64>,
    /// The address and the size of each declared piece of memory that the call may write.
    pub rooms: Vec<(u64, u64)>,
    /// What was placed behind pointers to one element, which lengths may depend on.
    singles: Vec<(u64, Vec<u8>)>,
    /// The lengths that wait for the rest of their struct, to be checked against their data.
    claims: Vec<Claim>,
    overlaps: Overlaps,
}

impl<'a, S: Space> Reader<'a, S> {
    pub fn new(interface: &'static Interface, space: &'a mut S) -> Self {
        Self {
            interface,
            space,
            is_retained: false,
            is_outcome: false,
            pointers: Vec::new(),
            rooms: Vec::new(),
            singles: Vec::new(),
            claims: Vec::new(),
            overlaps: Overlaps::default(),
        }
    }

    /// The parameters of a call.
    pub fn call(&mut self, command: &Command, call: &Call) -> Result<Vec<u8>> {
        let (receiver, from) = (call.receiver, &mut call.decoder());
        self.overlaps = call.overlaps();
        let mut args = vec![0; command.size as usize];
        if let Some(this) = command.params.first().filter(|_| command.has_receiver)
            && let Type(size, Shape::Handle(kind)) = *self.interface.ty(this.ty)
        {
            store_bits(&mut args, size, self.handle(kind, receiver)?);
        }
        self.members(command.arguments(), from, &mut args)?;
        from.finish()?;
        Ok(args)
    }

    /// Writes an outcome over the memory of the call that had `args`, and gives its result.
    pub fn outcome(
        &mut self,
        command: &Command,
        args: &mut [u8],
        from: &mut Decoder,
    ) -> Result<Vec<u8>> {
        self.is_outcome = true;
        let mut result = vec![0; command.result.map_or(0, |ty| self.interface.ty(ty).0 as usize)];
        command.result.map_or(Ok(()), |ty| self.value(ty, from, &mut result))?;
        self.members(command.outputs, from, args)?;
        for _ in 0..if command.has_nested { from.count()? } else { 0 } {
            let positions = positions(from)?;
            let bytes = from.readback()?.bytes.unwrap_or_default();
            for at in positions.into_iter().map(|at| self.pointers.get(at).copied()) {
                self.space.place(bytes, Request { at, ..Request::default() })?;
            }
        }
        Ok(result)
    }

    /// For the pointer that is read next.
    fn request(&self, from: &Decoder) -> Request {
        let shared = self.overlaps.offset(from).filter(|_| !self.is_retained);
        Request { is_retained: self.is_retained, shared, ..Request::default() }
    }

    /// The address with this id, unless it marks a place in another argument.
    fn address(&mut self, id: u64, request: Request) -> Result<u64> {
        if request.shared.is_some() {
            self.space.place(&[], request)
        } else {
            self.space.address(id)
        }
    }

    fn handle(&mut self, kind: u16, id: u64) -> Result<u64> {
        if id == 0 {
            Ok(self.interface.kinds[usize::from(kind)].null)
        } else {
            self.space.handle(kind, id)
        }
    }

    fn members(&mut self, members: &[Member], from: &mut Decoder, out: &mut [u8]) -> Result<()> {
        let earlier = self.claims.len();
        for member in members.iter().filter(|member| !member.is_inert) {
            let outer = self.is_retained;
            self.is_retained |= member.is_retained;
            let Type(size, ref shape) = *self.interface.ty(member.ty);
            match (shape, member.bits) {
                (&Shape::Callback(callback), _) => self.callback(callback, member, from, out)?,
                (_, None) => self.value(member.ty, from, &mut out[member.offset as usize..])?,
                (_, Some((shift, width))) => {
                    let (mut number, slot) = ([0; 8], &mut out[member.offset as usize..]);
                    self.value(member.ty, from, &mut number)?;
                    let (number, mask) = (u64::from_le_bytes(number), u64::MAX >> (64 - width));
                    let others = load_bits(slot, size) & !(mask << shift);
                    store_bits(slot, size, others | (number & mask) << shift);
                }
            }
            self.is_retained = outer;
        }
        self.check_claims(earlier, out)
    }

    fn callback(
        &mut self,
        callback: u16,
        member: &Member,
        from: &mut Decoder,
        out: &mut [u8],
    ) -> Result<()> {
        let slot = &mut out[member.offset as usize..];
        if !from.bool()? {
            store_bits(slot, 8, 0);
        } else if load_bits(slot, 8) == 0 || member.userdata.is_some() {
            let (function, userdata) = self.space.callback(callback, member.userdata.is_some());
            store_bits(slot, 8, function);
            member.userdata.inspect(|&at| store_bits(&mut out[at as usize..], 8, userdata));
        }
        Ok(())
    }

    fn value(&mut self, ty: u32, from: &mut Decoder, out: &mut [u8]) -> Result<()> {
        let Type(size, ref shape) = *self.interface.ty(ty);
        let bits = match *shape {
            Shape::Void => 0,
            Shape::Bool => from.bool()?.into(),
            Shape::Char | Shape::Unsigned | Shape::Enum { .. } => from.u64()?,
            Shape::Signed => from.i64()? as u64,
            Shape::Float if size == 4 => from.f32()?.to_bits().into(),
            Shape::Float => from.f64()?.to_bits(),
            Shape::Handle(kind) => self.handle(kind, from.handle()?)?,
            Shape::Callback(callback) => {
                return self.callback(callback, &Member::new("", 0, ty), from, out);
            }
            Shape::Array { element, len } => {
                let size = self.interface.ty(element).0 as usize;
                return (0..len as usize)
                    .try_for_each(|at| self.value(element, from, &mut out[at * size..]));
            }
            Shape::Struct { members, .. } => {
                return from.nested(|from| self.members(members, from, out));
            }
            Shape::Declared(ref pointer) => {
                let at = Some(load_bits(out, 8)).filter(|at| self.is_outcome && *at != 0);
                from.nested(|from| self.declared(pointer, at, from))?
            }
            Shape::Chain(ref chain) => from.nested(|from| self.chain(chain, from))?,
            Shape::Choice { arms, .. } => {
                let arm = arm(arms, from)?;
                return from.nested(|from| match &arm.field {
                    Some(field) => self.members(std::slice::from_ref(field), from, out),
                    None => self.value(arm.ty, from, out),
                });
            }
            Shape::Union { name, .. } => {
                let bytes = from.bytes()?;
                ensure!(bytes.len() == size as usize, "a `{name}` has {size} bytes");
                out[..bytes.len()].copy_from_slice(bytes);
                return Ok(());
            }
            Shape::Pointer { is_const, .. } => {
                let position = self.pointers.len();
                self.pointers.push(0);
                let at = Some(load_bits(out, 8)).filter(|at| self.is_outcome && *at != 0);
                let address = from.nested(|from| self.pointer(ty, at, from))?;
                self.pointers[position] = if is_const { 0 } else { address };
                address
            }
        };
        store_bits(out, size, bits);
        Ok(())
    }

    /// Reads values over what is `at` an address already.
    fn elements(
        &mut self,
        ty: u32,
        count: usize,
        at: Option<u64>,
        from: &mut Decoder,
    ) -> Result<Vec<u8>> {
        let size = self.interface.ty(ty).0 as usize;
        let mut bytes = at.map_or(Vec::new(), |at| self.space.earlier(at).to_vec());
        for start in (0..count).map(|position| position * size) {
            bytes.resize(bytes.len().max(start + size), 0);
            self.value(ty, from, &mut bytes[start..])?;
        }
        Ok(bytes)
    }

    fn pointer(&mut self, ty: u32, at: Option<u64>, from: &mut Decoder) -> Result<u64> {
        let Shape::Pointer { forms, is_const, .. } = self.interface.ty(ty).1 else { return Ok(0) };
        let request = Request { at, is_writable: !is_const, ..self.request(from) };
        match choose(forms, from)? {
            Form::Lent | Form::Address => self.address(from.handle()?, request),
            Form::Number => Ok(from.i64()? as u64),
            Form::Kept(ty) => {
                let at = self.space.address(from.handle()?)?;
                self.pointer(ty, Some(at), from)
            }
            Form::Elements(ty, _) | Form::Partial(ty, _) => {
                let Some(count) = from.pointer()? else { return Ok(0) };
                let bytes = self.elements(ty, count, at, from)?;
                self.space.place(&bytes, request)
            }
            _ if !from.bool()? => Ok(0),
            Form::Text => self.space.place(&[from.bytes()?, &[0]].concat(), request),
            Form::Bytes => self.space.place(from.bytes()?, request),
            Form::Digest => self.space.place(from.readback()?.bytes.unwrap_or_default(), request),
        }
    }
}

/// Reads which of a call's pointers led to one of its nested outputs.
pub(super) fn positions(from: &mut Decoder) -> Result<Vec<usize>> {
    (0..from.count()?).map(|_| Ok(from.usize()?)).collect()
}

/// Reads which of its forms a pointer has.
pub(super) fn choose(forms: &[Form], from: &mut Decoder) -> Result<Form> {
    let position = if forms.len() > 1 { from.variant()? } else { 0 };
    let Some(form) = forms.get(position as usize) else {
        bail!(DecodeError::unknown("pointer", position))
    };
    Ok(*form)
}
