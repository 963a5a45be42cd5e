//! What a call gave back, as C statements that check it and that name its new objects.

use anyhow::Result;
use apic_record::Decoder;
use apic_record::c::{Form, Member, Shape};

use super::header::{identifier, signed};
use super::{Local, Program, Statement};
use crate::c::reader::choose;
use crate::{Call, Names};

/// Where a value is in the exported program, and whether it is the same in every run.
#[derive(Clone)]
pub(super) struct Place {
    pub path: String,
    pub varies: bool,
}

pub(super) struct Checks<'c, 'p, 't, 'n> {
    pub program: &'c mut Program<'p, 't>,
    pub call: &'c mut Statement,
    pub record: &'c Call<'c>,
    pub names: &'c mut Names<'n>,
}

impl Checks<'_, '_, '_, '_> {
    pub fn members(&mut self, members: &[Member], owner: &Place, from: &mut Decoder) -> Result<()> {
        for member in members.iter().filter(|member| !member.is_inert) {
            let path = format!("{}.{}", owner.path, identifier(member.name));
            let place = Place { path, varies: owner.varies || member.varies };
            from.nested(|from| self.value(member.ty, &place, from))?;
        }
        Ok(())
    }

    pub fn check(&mut self, place: &Place, condition: String) {
        self.call.after.extend((!place.varies).then(|| format!("CHECK({condition});")));
    }

    pub fn value(&mut self, ty: u32, place: &Place, from: &mut Decoder) -> Result<()> {
        let (definition, path) = (self.program.header.interface.ty(ty), &place.path);
        match definition.1 {
            Shape::Handle(kind) => match from.handle()? {
                0 => self.check(place, format!("{path} == {}", self.program.header.null(kind))),
                id => {
                    let name = self.program.object(id, ty, self.names.label(id)?.as_deref());
                    self.call.after.push(format!("{name} = {path};"));
                }
            },
            Shape::Callback(_) => _ = from.bool()?,
            Shape::Struct { members, .. } => self.members(members, place, from)?,
            Shape::Array { element, len } if self.is_char(element) => {
                let text = (0..len).map(|_| Ok(from.u64()? as u8)).collect::<Result<Vec<_>>>()?;
                let with_nul = text.split_inclusive(|byte| *byte == 0).next();
                self.bytes(path, place, with_nul.unwrap_or_default(), false)?;
            }
            Shape::Array { element, len } => self.elements(element, len as usize, place, from)?,
            Shape::Pointer { .. } => self.pointer(ty, place, from)?,
            Shape::Declared(ref pointer) => self.declared(pointer, place, from)?,
            Shape::Chain(ref chain) => self.chain(chain, place, from)?,
            Shape::Choice { of, arms } => self.choice((of, arms), place, from)?,
            Shape::Union { .. } => {
                self.bytes(&format!("&({path})"), place, from.bytes()?, false)?
            }
            _ => match self.program.number(definition, from)?.as_deref() {
                Some(nan) if nan.starts_with("NAN") => {
                    self.check(place, format!("{path} != {path}"))
                }
                Some(number) => self.check(place, format!("{path} == {number}")),
                None => {}
            },
        }
        Ok(())
    }

    fn is_char(&self, ty: u32) -> bool {
        matches!(self.program.header.interface.ty(ty).1, Shape::Char)
    }

    pub fn elements(
        &mut self,
        ty: u32,
        count: usize,
        place: &Place,
        from: &mut Decoder,
    ) -> Result<()> {
        (0..count).try_for_each(|index| {
            let element = Place { path: format!("{}[{index}]", place.path), ..*place };
            from.nested(|from| self.value(ty, &element, from))
        })
    }

    fn pointer(&mut self, ty: u32, place: &Place, from: &mut Decoder) -> Result<()> {
        let (interface, path) = (self.program.header.interface, &place.path);
        let Shape::Pointer { to, forms, .. } = interface.ty(ty).1 else { return Ok(()) };
        let is_null = match choose(forms, from)? {
            form @ (Form::Lent | Form::Address | Form::Kept(_)) => {
                let memory = self.program.memory(from.handle()?);
                self.call.after.push(format!("{memory} = (void *){path};"));
                return if let Form::Kept(ty) = form {
                    self.pointer(ty, place, from)
                } else {
                    Ok(())
                };
            }
            Form::Number => {
                self.check(place, format!("(intptr_t){path} == {}", signed(from.i64()?)));
                false
            }
            Form::Elements(element, _) | Form::Partial(element, _) => {
                let count = from.pointer()?;
                self.grow(path, count.unwrap_or(0) * interface.ty(element).0 as usize);
                let cast = format!("(({}){path})", self.program.header.declare(element, "*"));
                let array =
                    Place { path: if element == to { path.clone() } else { cast }, ..*place };
                self.elements(element, count.unwrap_or(0), &array, from)?;
                count.is_none()
            }
            _ if !from.bool()? => true,
            Form::Digest => return self.digest(std::slice::from_ref(path), place, from),
            form => {
                self.bytes(path, place, from.bytes()?, form == Form::Text)?;
                false
            }
        };
        if is_null && path != "NULL" {
            self.check(place, format!("{path} == NULL"));
        }
        Ok(())
    }

    /// Checks the bytes that `pointer` leads to.
    pub fn bytes(
        &mut self,
        pointer: &str,
        place: &Place,
        bytes: &[u8],
        is_text: bool,
    ) -> Result<()> {
        if !bytes.is_empty() && !place.varies {
            let expected = self.program.bytes("expected", bytes, is_text)?;
            self.check(place, format!("is_same({pointer}, {expected}, {})", bytes.len()));
        }
        Ok(())
    }

    /// The program had one buffer for all of `paths`, and the call wrote through one of them.
    pub fn digest(&mut self, paths: &[String], place: &Place, from: &mut Decoder) -> Result<()> {
        let readback = from.readback()?;
        paths.iter().for_each(|path| self.grow(path, readback.len as usize));
        if readback.len == 0 || place.varies {
            return Ok(());
        }
        let checks = self.program.varying.checks(self.record, readback)?;
        if checks.is_empty() {
            self.call.after.push("// Some of these bytes differ from run to run.".to_owned());
        }
        for (range, hash) in checks {
            let start = |path: &String| match range.start {
                0 => path.to_string(),
                start => format!("(char *){path} + {start}"),
            };
            let matches = paths
                .iter()
                .map(|path| format!("hash({}, {}) == {hash:#018x}", start(path), range.len()));
            self.check(place, matches.collect::<Vec<_>>().join(" || "));
        }
        Ok(())
    }

    /// Makes room in an array of the call for what it writes there.
    fn grow(&mut self, path: &str, size: usize) {
        for local in &mut self.call.locals {
            if let Local::Array { name, ty, len, .. } = local
                && name == path
            {
                *len = size
                    .div_ceil(self.program.header.interface.ty(*ty).0.max(1) as usize)
                    .max(*len);
            }
        }
    }
}
