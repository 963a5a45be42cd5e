//! Spelling a recorded value as an expression.

use anyhow::{Context, Result, bail, ensure};

use super::{Access, Expr, Item, Mark, Typed, Writer};
use crate::Value;
use crate::schema::{Field, Type};

/// Up to this many bytes stand in the code.
const FEW_BYTES: usize = 16;

/// Up to this many equal bytes are written as a repeat.
const MOST_REPEATED: usize = 1 << 20;

impl Writer<'_> {
    /// The value of a member that has these marks.
    pub fn value(&mut self, typed: Typed, marks: &[Mark]) -> Result<Expr> {
        let has = |mark| marks.contains(&mark);
        if self.ignores(marks) {
            let is_optional = matches!(typed.value, Value::Optional(_));
            return Ok(if is_optional { Expr::atom("None") } else { Expr::default_value() });
        }
        let (mut glued, mut file) = (None, None);
        for mark in marks {
            match *mark {
                Mark::Feature(feature) => _ = self.features.insert(feature),
                Mark::Glue(name) => glued = Some(name),
                Mark::File(extension) => file = Some(extension),
                Mark::Callback(arity) => {
                    return Ok(Expr::Atom(format!("|{}| {{}}", vec!["_"; arity].join(", "))));
                }
                _ => {}
            }
        }
        if let Some(name) = glued.or(typed.definition().name()) {
            let expr = match (self.idiom)(self, name, typed)? {
                Some(expr) => expr,
                None => self.named(typed, self.item(name)?)?,
            };
            return Ok(if has(Mark::Borrowed) { expr.borrowed() } else { expr });
        }
        let is_converted = has(Mark::Cow) || has(Mark::Owned);
        let stored = |expr: Expr| if is_converted { expr.method("into", []) } else { expr };
        Ok(match (typed.definition(), typed.value) {
            (_, Value::Optional(None)) => Expr::atom("None"),
            (_, Value::Optional(_)) => {
                let inner = typed.items().next().context("the value is malformed")?;
                match inner.value {
                    Value::Uint(number) if has(Mark::NonZero) => nonzero(*number),
                    _ if has(Mark::Into) => self.value(inner, marks)?,
                    _ => self.value(inner, marks)?.some(),
                }
            }
            (_, Value::Uint(number)) if has(Mark::NonZero) => nonzero(*number).unwrapped(),
            (Type::String, _) => stored(match file {
                Some(extension) => self.source(typed.text()?, extension)?,
                None => Expr::string(typed.text()?),
            }),
            (Type::Bytes, _) => stored(self.bytes(typed.bytes()?, file.unwrap_or("bin"))?),
            (Type::List(_), _) if let Some(extension) = file => {
                let words = typed.items().map(|word| Ok((word.number()? as u32).to_le_bytes()));
                let bytes = words.collect::<Result<Vec<_>>>()?.concat();
                let file = self.include("include_bytes!", "shaders", extension, &bytes)?;
                stored(Expr::call("words", [file]))
            }
            (Type::List(_) | Type::Array(..), _) => self.list(typed, marks)?,
            (ty, value) => scalar(ty, value)?,
        })
    }

    /// Bytes, as something that coerces to a slice.
    fn bytes(&mut self, bytes: &[u8], extension: &str) -> Result<Expr> {
        Ok(match bytes {
            [first, rest @ ..]
                if (4..MOST_REPEATED).contains(&rest.len()) && rest.iter().all(|b| b == first) =>
            {
                Expr::Atom(format!("&[{first}; {}]", bytes.len()))
            }
            _ if bytes.len() <= FEW_BYTES => {
                Expr::Array("", bytes.iter().map(Expr::atom).collect()).borrowed()
            }
            _ => self.include("include_bytes!", "data", extension, bytes)?,
        })
    }

    /// Source text, from a file of its own.
    pub fn source(&mut self, text: &str, extension: &str) -> Result<Expr> {
        self.include("include_str!", "shaders", extension, text.as_bytes())
    }

    fn include(&mut self, how: &str, folder: &str, extension: &str, bytes: &[u8]) -> Result<Expr> {
        let path = self.project.payload(folder, &self.subject, extension, bytes)?;
        Ok(Expr::call(how, [Expr::string(&format!("../{path}"))]))
    }

    fn ignores(&self, marks: &[Mark]) -> bool {
        marks.contains(&Mark::Inert) || marks.contains(&Mark::Trusted) && !self.trusts
    }

    fn list(&mut self, typed: Typed, marks: &[Mark]) -> Result<Expr> {
        let has = |mark| marks.contains(&mark);
        let inherited = if has(Mark::Borrowed) { &[Mark::Borrowed][..] } else { &[] };
        let items = typed.items().map(|item| self.value(item, inherited)).collect::<Result<_>>()?;
        let schema = typed.call.schema();
        let object = typed.definition().parts().find_map(|element| match &schema[element] {
            Type::Handle(name) => self.spelling.item(name),
            _ => None,
        });
        let moves = object.is_some_and(|object| object.marks.contains(&Mark::Moves));
        Ok(match typed.definition() {
            Type::Array(..) => Expr::Array("", items),
            _ if has(Mark::Owned) => Expr::Array("vec!", items),
            _ if has(Mark::Cow) => Expr::Array("vec!", items).method("into", []),
            _ if !has(Mark::Iterator) && !moves => Expr::Array("", items).borrowed(),
            _ if object.is_some() || has(Mark::Borrowed) => Expr::Array("", items),
            _ => Expr::Array("", items).method("into_iter", []),
        })
    }

    fn named(&mut self, typed: Typed, item: &Item) -> Result<Expr> {
        let path = |member: &str| format!("{}::{member}", item.native);
        let present = |member: &str| match item.of(member).contains(&Mark::Absent) {
            true => Err(self.absent(&format!("{}.{member}", item.name))),
            false => Ok(path(member)),
        };
        ensure!(
            !item.marks.iter().any(|mark| matches!(mark, Mark::Glue(_))),
            "`{}` is marked `@glue`, and the glue for export does not know it",
            item.name
        );
        Ok(match typed.definition() {
            Type::Handle(_) if item.marks.contains(&Mark::Moves) => {
                self.program.object(typed.number()?, Access::Moves)?
            }
            Type::Handle(_) => self.program.object(typed.number()?, Access::Shares)?.borrowed(),
            Type::Enum { .. } => Expr::Atom(present(typed.entry()?)?),
            ty @ Type::Flags { entries, .. } => {
                let (set, unnamed) = ty.flag_names(typed.number()?);
                let mut set: Vec<_> = set.into_iter().map(present).collect::<Result<_>>()?;
                set.extend(
                    (unnamed != 0).then(|| path(&format!("from_bits_retain({unnamed:#x})"))),
                );
                match set.len() {
                    _ if unnamed != 0 => Expr::Or(set),
                    0 => Expr::call(path("empty"), []),
                    count if count > 2 && count == entries.len() => Expr::call(path("all"), []),
                    _ => Expr::Or(set),
                }
            }
            Type::Union { .. } => {
                let (variant, payload) = typed.fields().next().context("the value is malformed")?;
                let (path, marks) = (present(&variant.name)?, item.of(&variant.name));
                match payload.value {
                    _ if self.ignores(marks) => Expr::default_value(),
                    Value::Void => Expr::Atom(path),
                    _ if marks.contains(&Mark::Flattened) => match self.value(payload, marks)? {
                        Expr::Struct(_, fields, _) => Expr::Struct(path, fields, None),
                        _ => bail!("`{}` needs its fields spelled out", variant.name),
                    },
                    _ => Expr::call(path, [self.value(payload, marks)?]),
                }
            }
            _ => self.class(typed, item)?,
        })
    }

    fn class(&mut self, typed: Typed, item: &Item) -> Result<Expr> {
        let (mut fields, mut omits) = (Vec::new(), false);
        for (field, member) in typed.fields() {
            let marks = item.of(&field.name);
            let is_default = || self.ignores(marks) || is_default(field, member, marks);
            if marks.contains(&Mark::Absent) {
                ensure!(is_default(), self.absent(&format!("{}.{}", item.name, field.name)));
            } else if item.marks.contains(&Mark::Default) && is_default() {
                omits = true;
            } else {
                fields.push((field.name.clone(), self.value(member, marks)?));
            }
        }
        Ok(match (item.native, &fields[..]) {
            (_, []) => Expr::default_value(),
            ("", _) => Expr::call("", fields.into_iter().map(|(_, value)| value)),
            ("std::ops::Range", [(_, start), (_, end)]) => Expr::Atom(format!("{start}..{end}")),
            (path, _) => {
                Expr::Struct(path.into(), fields, omits.then(|| Expr::default_value().into()))
            }
        })
    }
}

fn is_default(field: &Field, typed: Typed, marks: &[Mark]) -> bool {
    match marks.iter().find(|mark| matches!(mark, Mark::DefaultsTo(_))) {
        Some(mark) => typed.number().is_ok_and(|number| *mark == Mark::DefaultsTo(number)),
        None => typed.call.schema().is_default(field, typed.value),
    }
}

fn nonzero(number: u64) -> Expr {
    Expr::call("NonZero::new", [Expr::atom(number)])
}

fn scalar(ty: &Type, value: &Value) -> Result<Expr> {
    Ok(Expr::Atom(match (ty, value) {
        (_, Value::Void) => "()".into(),
        (_, Value::Bool(flag)) => flag.to_string(),
        (Type::Uint(bits @ 32..=64), Value::Uint(number)) if *number == u64::MAX >> (64 - bits) => {
            format!("u{bits}::MAX")
        }
        (_, Value::Uint(number)) => number.to_string(),
        (_, Value::Int(number)) => number.to_string(),
        (_, Value::F32(number)) if number.is_finite() => format!("{number:?}"),
        (_, Value::F64(number)) if number.is_finite() => format!("{number:?}"),
        (_, Value::F32(nan)) if nan.is_nan() && nan.to_bits() != f32::NAN.to_bits() => {
            format!("f32::from_bits({:#x})", nan.to_bits())
        }
        (_, Value::F64(nan)) if nan.is_nan() && nan.to_bits() != f64::NAN.to_bits() => {
            format!("f64::from_bits({:#x})", nan.to_bits())
        }
        (_, Value::F32(number)) => unbounded("f32", (*number).into()),
        (_, Value::F64(number)) => unbounded("f64", *number),
        _ => bail!("Rust has no spelling for one of its values"),
    }))
}

fn unbounded(ty: &str, number: f64) -> String {
    let sign = if number < 0.0 { "NEG_" } else { "" };
    if number.is_nan() { format!("{ty}::NAN") } else { format!("{ty}::{sign}INFINITY") }
}
