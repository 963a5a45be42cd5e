//! A call's arguments as C expressions.

use anyhow::{Result, ensure};
use apic_record::Decoder;
use apic_record::c::{Form, Member, Shape, Type};

use super::header::{identifier, is_aggregate, is_pointer, is_struct, signed, unsigned};
use super::{Local, Program, Statement};
use crate::c::reader::choose;

/// Longer text and data go to files.
const MAX_TEXT: usize = 120;
const MAX_DATA: usize = 16;

/// A list stays on one line up to this many characters.
const WIDTH: usize = 72;

/// What initialises any value to zero, so that a designated initialiser can leave it out.
pub(super) const ZERO: &str = "0";

pub(super) fn group(open: &str, items: &[String], close: &str) -> String {
    let line = items.join(", ");
    match items {
        _ if line.len() <= WIDTH && !line.contains('\n') => format!("{open}{line}{close}"),
        // A call's last argument can open its braces on the call's line.
        [first @ .., _]
            if close == ")" && first.iter().all(|it| it.len() < 32 && !it.contains('\n')) =>
        {
            format!("{open}{line}{close}")
        }
        _ => format!("{open}\n    {}\n{close}", items.join(",\n").replace('\n', "\n    ")),
    }
}

/// Bytes as a string literal, in which they can only ever be text.
pub(super) fn string_literal(bytes: &[u8]) -> String {
    let escape = |&byte: &u8| match byte {
        b'"' | b'\\' | b'?' => format!("\\{}", char::from(byte)),
        b'\n' => "\\n".to_owned(),
        b' '..=b'~' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", bytes.iter().map(escape).collect::<String>())
}

impl Program<'_, '_> {
    /// A number's literal, or `None` for any other type.
    pub(super) fn number(&self, ty: &Type, from: &mut Decoder) -> Result<Option<String>> {
        let float = |value: f64, text: String| match value {
            f64::INFINITY => "INFINITY".to_owned(),
            f64::NEG_INFINITY => "-INFINITY".to_owned(),
            _ if value.to_bits() == 0 => ZERO.to_owned(),
            _ => text,
        };
        Ok(Some(match ty.1 {
            Shape::Bool => u8::from(from.bool()?).to_string(),
            Shape::Char => format!("(char){}", from.u64()?),
            Shape::Unsigned => unsigned(from.u64()?),
            Shape::Signed => signed(from.i64()?),
            Shape::Enum { .. } => self.header.constant(ty, from.u64()?),
            Shape::Float if ty.0 == 4 => match from.f32()? {
                nan if nan.is_nan() => format!("NAN32({:#x})", nan.to_bits()),
                value => float(value.into(), format!("{value:?}f")),
            },
            Shape::Float => match from.f64()? {
                nan if nan.is_nan() => format!("NAN64({:#x})", nan.to_bits()),
                value => float(value, format!("{value:?}")),
            },
            _ => return Ok(None),
        }))
    }

    /// An expression for a parameter. What the call writes through it gets a variable.
    pub(super) fn argument(
        &mut self,
        call: &mut Statement,
        param: &Member,
        from: &mut Decoder,
    ) -> Result<String> {
        let shape = &self.header.interface.ty(param.ty).1;
        let is_output = call.command.outputs.iter().any(|output| output.offset == param.offset);
        let mut ahead = from.clone();
        if let &Shape::Pointer { to, forms, .. } = shape
            && is_output
            && !param.is_inert
            && !param.is_retained
            && call.shared_offset(from).is_none()
            && matches!(choose(forms, &mut ahead)?, Form::Elements(ty, _) if ty == to)
            && let Some(count) = ahead.pointer()?
        {
            *from = ahead;
            let name = self.identifiers.claim(Some(param.name), "out");
            call.pointers.push(name.clone());
            let items = self.elements(call, to, count, from)?;
            call.locals.push(Local::Array { name: name.clone(), ty: to, len: count, items });
            return Ok(name);
        }
        let value = self.member(call, param, from)?;
        let (interface, ty) = (self.header.interface, param.ty);
        let value = match value == ZERO {
            true if is_pointer(interface, ty) => return Ok("NULL".to_owned()),
            true if is_aggregate(interface, ty) => {
                format!("({}){{0}}", self.header.declare(ty, ""))
            }
            false if is_struct(interface, ty) => {
                format!("({}){value}", self.header.declare(ty, ""))
            }
            _ => value,
        };
        if !is_output || matches!(shape, Shape::Pointer { .. }) {
            return Ok(value);
        }
        let name = self.identifiers.claim(Some(param.name), "out");
        call.locals.push(Local::Pointer { name: name.clone(), ty, value });
        Ok(name)
    }

    pub(super) fn member(
        &mut self,
        call: &mut Statement,
        member: &Member,
        from: &mut Decoder,
    ) -> Result<String> {
        if member.is_inert {
            return Ok(ZERO.to_owned());
        }
        let outer = call.is_retained;
        call.is_retained |= member.is_retained;
        let value = match self.header.interface.ty(member.ty).1 {
            Shape::Callback(_) if !from.bool()? => Ok(ZERO.to_owned()),
            Shape::Callback(callback) => Ok(self.callback(call, callback, member.userdata)),
            _ => from.nested(|from| self.value(call, member.ty, from)),
        };
        call.is_retained = outer;
        value
    }

    /// An initialiser.
    pub(super) fn value(
        &mut self,
        call: &mut Statement,
        ty: u32,
        from: &mut Decoder,
    ) -> Result<String> {
        let definition = self.header.interface.ty(ty);
        let items = match definition.1 {
            Shape::Handle(kind) => return self.handle(kind, from.handle()?),
            Shape::Callback(_) => return self.member(call, &Member::new("", 0, ty), from),
            Shape::Pointer { .. } => return self.pointer(call, ty, from),
            Shape::Declared(ref pointer) => return self.declared(call, pointer, from),
            Shape::Chain(ref chain) => return self.chain(call, chain, from),
            Shape::Choice { of, arms } => return self.choice(call, (of, arms), from),
            Shape::Union { .. } => return self.union(ty, from),
            Shape::Void => Vec::new(),
            Shape::Array { element, len } => self.elements(call, element, len as usize, from)?,
            Shape::Struct { members, .. } => {
                let mut values = Vec::new();
                for member in members {
                    values.push(self.member(call, member, from)?);
                }
                call.fill_userdata(members, &mut values);
                let fields = members.iter().zip(values).filter(|(_, value)| value != ZERO);
                fields
                    .map(|(member, value)| format!(".{} = {value}", identifier(member.name)))
                    .collect()
            }
            _ => return Ok(self.number(definition, from)?.unwrap_or_default()),
        };
        Ok(if items.is_empty() { ZERO.to_owned() } else { group("{", &items, "}") })
    }

    fn elements(
        &mut self,
        call: &mut Statement,
        ty: u32,
        count: usize,
        from: &mut Decoder,
    ) -> Result<Vec<String>> {
        let is_aggregate = is_aggregate(self.header.interface, ty);
        let element = |_| {
            let value = from.nested(|from| self.value(call, ty, from))?;
            Ok(if is_aggregate && value == ZERO { "{0}".to_owned() } else { value })
        };
        (0..count).map(element).collect()
    }

    /// A pointer to the next `count` values.
    pub(super) fn literal(
        &mut self,
        call: &mut Statement,
        ty: u32,
        count: usize,
        from: &mut Decoder,
    ) -> Result<String> {
        Ok(match &self.elements(call, ty, count, from)?[..] {
            [] => "(void *)\"\"".to_owned(),
            [only] if is_struct(self.header.interface, ty) => {
                format!("&({}){only}", self.header.declare(ty, ""))
            }
            items => group(&format!("({}){{", self.header.declare(ty, "[]")), items, "}"),
        })
    }

    pub(super) fn handle(&self, kind: u16, id: u64) -> Result<String> {
        if id == 0 {
            return Ok(self.header.null(kind));
        }
        let kind = &self.header.interface.kinds[usize::from(kind)];
        if let Some(name) = self.objects.get(&id) {
            return Ok(name.clone());
        }
        ensure!(!kind.is_pointer, "object {id} was never created, or has been dropped");
        Ok("-1".to_owned())
    }

    fn pointer(&mut self, call: &mut Statement, ty: u32, from: &mut Decoder) -> Result<String> {
        let Shape::Pointer { is_const, .. } = self.header.interface.ty(ty).1 else {
            return Ok(ZERO.into());
        };
        let position = call.pointers.len();
        call.pointers.push("NULL".to_owned());
        let shared = call.shared_offset(from);
        let (mut value, size) = self.contents(call, ty, from)?;
        if value == ZERO {
            return Ok(value);
        }
        let is_written = !is_const && call.command.writes;
        match size {
            _ if let Some(offset) = shared => value = call.share(offset, Some(value).zip(size)),
            Some(size) if call.is_retained => {
                value = format!("kept(&(void *){{0}}, {value}, {size})")
            }
            Some(size) if is_written => value = format!("room({value}, {size})"),
            _ => {}
        }
        if is_written {
            let name = self.identifiers.claim(None, "written");
            let value = std::mem::replace(&mut value, name.clone());
            call.locals.push(Local::Pointer { name: name.clone(), ty, value });
            call.pointers[position] = name;
        }
        Ok(value)
    }

    /// A pointer's value and, unless it has its own address, the size of what it points to.
    fn contents(
        &mut self,
        call: &mut Statement,
        ty: u32,
        from: &mut Decoder,
    ) -> Result<(String, Option<usize>)> {
        let Shape::Pointer { to, forms, .. } = self.header.interface.ty(ty).1 else {
            return Ok((ZERO.into(), None));
        };
        let nothing = || Ok(("(void *)\"\"".to_owned(), Some(0)));
        match choose(forms, from)? {
            Form::Lent | Form::Address => {
                Ok((format!("kept(&{}, NULL, 0)", self.memory(from.handle()?)), None))
            }
            Form::Number => Ok((format!("(void *){}", signed(from.i64()?)), None)),
            Form::Kept(ty) => {
                let memory = self.memory(from.handle()?);
                let (value, size) = self.contents(call, ty, from)?;
                let size = size.unwrap_or(0);
                let members = match self.header.interface.ty(to).1 {
                    Shape::Struct { members, .. } if size > 0 => members,
                    _ => &[],
                };
                let name = self.header.declare(to, "");
                let spare = |value, member: &Member| {
                    format!("SPARE({memory}, {name}, {}, {value})", identifier(member.name))
                };
                let value = members.iter().filter(|member| member.is_inert).fold(value, spare);
                Ok((format!("kept(&{memory}, {value}, {size})"), None))
            }
            Form::Elements(element, _) | Form::Partial(element, _) => {
                let Some(count) = from.pointer()? else { return Ok((ZERO.into(), None)) };
                let Type(size, _) = self.header.interface.ty(element);
                let literal = self.literal(call, element, count, from)?;
                let cast = if element == to || count == 0 {
                    String::new()
                } else {
                    format!("({})", self.header.declare(ty, ""))
                };
                Ok((cast + &literal, Some(count * *size as usize)))
            }
            _ if !from.bool()? => Ok((ZERO.into(), None)),
            form => match (from.bytes()?, form == Form::Text) {
                ([], false) => nothing(),
                (bytes, is_text) => Ok((
                    self.bytes(&call.hint, bytes, is_text)?,
                    Some(bytes.len() + usize::from(is_text)),
                )),
            },
        }
    }

    /// An expression for these bytes, followed by a NUL.
    pub(super) fn bytes(&mut self, hint: &str, bytes: &[u8], is_text: bool) -> Result<String> {
        Ok(match bytes.len() {
            ..=MAX_TEXT if is_text => string_literal(bytes),
            ..=MAX_DATA => format!("(void *){}", string_literal(bytes)),
            _ => {
                let path = self.project.payload(
                    "data",
                    hint,
                    if is_text { "txt" } else { "bin" },
                    bytes,
                )?;
                format!("load({})", string_literal(path.as_bytes()))
            }
        })
    }
}
