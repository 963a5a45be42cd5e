//! Declared pointers, chains, unions and choices: as C expressions, and as checks.

use anyhow::Result;
use apic_record::Decoder;
use apic_record::c::{Arm, Chain, Contents, Declared, Shape};

use super::checks::{Checks, Place};
use super::header::identifier;
use super::values::{ZERO, group};
use super::{Program, Statement};
use crate::c::reader::{arm, link};

/// More room than this is not taken from the stack.
const MAX_LOCAL_ROOM: u64 = 4096;

impl Program<'_, '_> {
    pub(super) fn declared(
        &mut self,
        call: &mut Statement,
        pointer: &Declared,
        from: &mut Decoder,
    ) -> Result<String> {
        let (to, element) = (pointer.to, self.header.interface.ty(pointer.to));
        let shared = call.shared_offset(from);
        let (value, size) = match pointer.contents {
            Contents::Address => {
                return Ok(match from.handle()? {
                    0 => ZERO.to_owned(),
                    _ if let Some(offset) = shared => call.share(offset, None),
                    id => format!("kept(&{}, NULL, 0)", self.memory(id)),
                });
            }
            _ if !from.bool()? => return Ok(ZERO.to_owned()),
            Contents::Room => {
                let count = from.u64()?;
                return Ok(match (count.saturating_mul(element.0.into()), &element.1) {
                    _ if let Some(offset) = shared => call.share(offset, None),
                    _ if call.is_retained => "kept(&(void *){0}, NULL, 0)".to_owned(),
                    (1..=MAX_LOCAL_ROOM, Shape::Void) => format!("(char[{count}]){{0}}"),
                    (1..=MAX_LOCAL_ROOM, _) => {
                        format!("({}){{0}}", self.header.declare(to, &format!("[{count}]")))
                    }
                    _ => "room(NULL, 0)".to_owned(),
                });
            }
            Contents::One => (self.literal(call, to, 1, from)?, element.0 as usize),
            Contents::List => {
                let count = from.count()?;
                (self.literal(call, to, count, from)?, count * element.0 as usize)
            }
            Contents::Text | Contents::Bytes | Contents::Digest => {
                let (bytes, is_text) = (from.bytes()?, pointer.contents == Contents::Text);
                let value = self.bytes(&call.hint, bytes, is_text)?;
                let size = bytes.len() + usize::from(is_text);
                // A literal cannot be written to, and a file is loaded only once.
                let is_copied = pointer.is_written && shared.is_none();
                (if is_copied { format!("room({value}, {size})") } else { value }, size)
            }
        };
        Ok(match shared {
            Some(offset) => call.share(offset, Some((value, size))),
            None => lasting(call, value, size),
        })
    }

    pub(super) fn chain(
        &mut self,
        call: &mut Statement,
        chain: &Chain,
        from: &mut Decoder,
    ) -> Result<String> {
        let mut links = Vec::new();
        for _ in 0..from.count()? {
            let (_, ty) = link(chain, from)?;
            let value = self.literal(call, ty, 1, from)?;
            links.push(lasting(call, value, self.header.interface.ty(ty).0 as usize));
        }
        if links.is_empty() {
            return Ok(ZERO.to_owned());
        }
        let list = group("(void *[]){", &links, "}");
        Ok(format!("chain({}, {}, {list})", chain.next, links.len()))
    }

    pub(super) fn choice(
        &mut self,
        call: &mut Statement,
        (of, arms): (u32, &'static [Arm]),
        from: &mut Decoder,
    ) -> Result<String> {
        let (arm, name) = (arm(arms, from)?, self.header.declare(of, ""));
        let value = match &arm.field {
            Some(field) => self.member(call, field, from)?,
            None => from.nested(|from| self.value(call, arm.ty, from))?,
        };
        Ok(match &arm.field {
            _ if value == ZERO => value,
            Some(field) => format!("({name}){{.{} = {value}}}", identifier(field.name)),
            None if self.header.declare(arm.ty, "") == name => value,
            None => format!("({name})(uintptr_t){value}"),
        })
    }

    /// A union that has these bytes.
    pub(super) fn union(&mut self, ty: u32, from: &mut Decoder) -> Result<String> {
        let (name, bytes) = (self.header.declare(ty, ""), from.bytes()?);
        if bytes.iter().all(|byte| *byte == 0) {
            return Ok(ZERO.to_owned());
        }
        let numbers = bytes.iter().map(u8::to_string).collect::<Vec<_>>().join(", ");
        Ok(format!("UNION({name}, {numbers})"))
    }
}

/// A pointer to `size` bytes, which outlast the call if the library keeps it.
fn lasting(call: &Statement, pointer: String, size: usize) -> String {
    match call.is_retained {
        true => format!("kept(&(void *){{0}}, {pointer}, {size})"),
        false => pointer,
    }
}

impl Checks<'_, '_, '_, '_> {
    pub(super) fn declared(
        &mut self,
        pointer: &Declared,
        place: &Place,
        from: &mut Decoder,
    ) -> Result<()> {
        let path = &place.path;
        match pointer.contents {
            Contents::Address => {
                if let id @ 1.. = from.handle()? {
                    let memory = self.program.memory(id);
                    self.call.after.push(format!("{memory} = (void *){path};"));
                }
            }
            // A call that fails leaves its own pointers as they are, and they are recorded as null.
            _ if !from.bool()? => {
                if !pointer.is_written {
                    self.check(place, format!("{path} == NULL"));
                }
            }
            Contents::Room => _ = from.u64()?,
            Contents::One => self.elements(pointer.to, 1, place, from)?,
            Contents::List => self.elements(pointer.to, from.count()?, place, from)?,
            Contents::Digest => self.digest(std::slice::from_ref(path), place, from)?,
            Contents::Text | Contents::Bytes => {
                self.bytes(path, place, from.bytes()?, pointer.contents == Contents::Text)?;
            }
        }
        Ok(())
    }

    pub(super) fn chain(&mut self, chain: &Chain, place: &Place, from: &mut Decoder) -> Result<()> {
        for position in 0..from.count()? {
            let (_, ty) = link(chain, from)?;
            let (name, first) = (self.program.header.declare(ty, "*"), &place.path);
            let path = format!("(({name})link_at({first}, {}, {position}))", chain.next);
            self.elements(ty, 1, &Place { path, ..*place }, from)?;
        }
        Ok(())
    }

    pub(super) fn choice(
        &mut self,
        (of, arms): (u32, &'static [Arm]),
        place: &Place,
        from: &mut Decoder,
    ) -> Result<()> {
        let (arm, header) = (arm(arms, from)?, &self.program.header);
        if let Some(field) = arm.field {
            return self.members(&[field], place, from);
        }
        let path = match header.declare(arm.ty, "") {
            name if name == header.declare(of, "") => place.path.clone(),
            name => format!("(({name})(uintptr_t){})", place.path),
        };
        // No selector names the field in use, so nothing is known to be set.
        let is_unset = matches!(header.interface.ty(arm.ty).1, Shape::Union { .. })
            && arms.iter().any(|arm| arm.field.is_some());
        from.nested(|from| {
            self.value(arm.ty, &Place { path, varies: place.varies || is_unset }, from)
        })
    }
}
