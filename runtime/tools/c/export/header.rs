//! The library's declarations in C, so that an exported program needs no header from elsewhere.

use std::borrow::Cow;
use std::fmt::Write;

use apic_record::c::{Chain, Declared, Interface, Kind, Member, Shape, Type};
use foldhash::{HashMap, HashSet};

use crate::schema::{self, Schema};

pub(super) const KEYWORDS: &str = "alignas alignof asm auto bool break case char const constexpr \
    continue default do double else enum extern false float for goto if inline int linux long \
    nullptr register restrict return short signed sizeof static struct switch true typedef typeof \
    union unix unsigned void volatile while";

/// A description's name, unless C has taken it.
pub(super) fn identifier(name: &str) -> Cow<'_, str> {
    if KEYWORDS.split_whitespace().any(|word| word == name) {
        return format!("{name}_").into();
    }
    // What comes from a named import has a dot.
    if name.contains('.') { name.replace('.', "_").into() } else { name.into() }
}

/// What a type is in C, however it is recorded.
fn c_shape(interface: &Interface, ty: u32) -> &'static Shape {
    match interface.ty(ty).1 {
        Shape::Choice { of, .. } => c_shape(interface, of),
        ref shape => shape,
    }
}

/// Whether a value of this type is initialised with braces.
pub(super) fn is_aggregate(interface: &Interface, ty: u32) -> bool {
    matches!(
        c_shape(interface, ty),
        Shape::Struct { .. } | Shape::Union { .. } | Shape::Array { .. }
    )
}

pub(super) fn is_struct(interface: &Interface, ty: u32) -> bool {
    matches!(c_shape(interface, ty), Shape::Struct { .. })
}

pub(super) fn is_pointer(interface: &Interface, ty: u32) -> bool {
    matches!(c_shape(interface, ty), Shape::Pointer { .. } | Shape::Declared(_) | Shape::Chain(_))
}

/// Spells types and constants.
pub(super) struct Header<'a> {
    pub interface: &'static Interface,
    schema: &'a Schema,
    /// Enums may share an entry's name, which C gives to the first.
    constants: HashMap<&'a str, u64>,
}

impl<'a> Header<'a> {
    pub fn new(interface: &'static Interface, schema: &'a Schema) -> Self {
        let mut header = Self { interface, schema, constants: HashMap::default() };
        for ty in interface.types {
            for schema::Entry(name, value) in
                header.enumeration(ty).map_or(&[][..], |it| it.entries())
            {
                header.constants.entry(name).or_insert(*value);
            }
        }
        header
    }

    fn enumeration(&self, ty: &Type) -> Option<&'a schema::Type> {
        let Shape::Enum { wire, .. } = ty.1 else { return None };
        self.schema.types.get(wire as usize)
    }

    /// The names that the header declares.
    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        let types = self.schema.types.iter().filter_map(schema::Type::name);
        let commands = self.schema.commands.iter().map(|command| &*command.name);
        types.chain(commands).chain(self.constants.keys().copied())
    }

    /// A declaration of `name`, which may be empty or itself a declarator.
    pub fn declare(&self, ty: u32, name: &str) -> String {
        let ty = self.interface.ty(ty);
        let base = match ty.1 {
            Shape::Choice { of, .. } => return self.declare(of, name),
            Shape::Pointer { to, is_const, .. }
            | Shape::Declared(Declared { to, is_const, .. })
            | Shape::Chain(Chain { to, is_const, .. }) => {
                return match self.interface.ty(to).1 {
                    Shape::Array { .. } => self.declare(to, &format!("(*{name})")),
                    _ => self
                        .declare(to, &format!("{}*{name}", if is_const { "const " } else { "" })),
                };
            }
            Shape::Array { element, len } => {
                return self.declare(element, &format!("{name}[{len}]"));
            }
            Shape::Void => "void".into(),
            Shape::Bool => "_Bool".into(),
            Shape::Char => "char".into(),
            Shape::Float => if ty.0 == 4 { "float" } else { "double" }.into(),
            Shape::Unsigned | Shape::Signed => integer(ty.0, matches!(ty.1, Shape::Signed)).into(),
            Shape::Enum { .. } => {
                identifier(self.enumeration(ty).and_then(|it| it.name()).unwrap_or_default())
            }
            Shape::Handle(kind) => identifier(self.interface.kinds[usize::from(kind)].name),
            Shape::Callback(callback) => {
                identifier(self.interface.callbacks[usize::from(callback)].name)
            }
            Shape::Struct { name, .. } | Shape::Union { name, .. } => identifier(name),
        };
        format!("{base} {name}").trim_end().to_owned()
    }

    /// The head of a function called `name`.
    pub fn function(&self, name: &str, params: &[Member], result: Option<u32>) -> String {
        let params: Vec<_> =
            params.iter().map(|it| self.declare(it.ty, &identifier(it.name))).collect();
        let head = format!(
            "{name}({})",
            if params.is_empty() { "void".into() } else { params.join(", ") }
        );
        result.map_or(format!("void {head}"), |ty| self.declare(ty, &head))
    }

    /// A value of an enum or of flags, by name where it has one.
    pub fn constant(&self, ty: &Type, value: u64) -> String {
        let number = |value| match ty.1 {
            Shape::Enum { is_signed: true, .. } => signed(value as i64),
            _ => unsigned(value),
        };
        let Some(ty) = self.enumeration(ty) else { return number(value) };
        let spell = |name: &str| {
            let value =
                ty.entries().iter().find(|entry| entry.0 == name).map_or(0, |entry| entry.1);
            if self.constants.get(name) == Some(&value) {
                identifier(name).into()
            } else {
                number(value)
            }
        };
        match (ty.entry_name(value), ty) {
            (Some(name), _) => spell(name),
            (None, schema::Type::Flags { .. }) if value != 0 => {
                let (names, unnamed) = ty.flag_names(value);
                let parts =
                    names.into_iter().map(spell).chain((unnamed != 0).then(|| number(unnamed)));
                format!("({})", parts.collect::<Vec<_>>().join(" | "))
            }
            _ => number(value),
        }
    }

    /// The handle of this kind that stands for no object.
    pub fn null(&self, kind: u16) -> String {
        match &self.interface.kinds[usize::from(kind)] {
            Kind { null: 0, .. } => "0".to_owned(),
            Kind { name, null, .. } => format!("({}){null:#x}", identifier(name)),
        }
    }

    pub fn text(&self) -> String {
        let mut text = "// The library's types and functions, from its description.\n\
            #pragma once\n#include <stdint.h>\n\n"
            .to_owned();
        let (mut declared, types) = (HashSet::default(), (0..).zip(self.interface.types));
        for (position, ty) in types.clone() {
            let name = self.declare(position, "");
            let definition = match ty.1 {
                Shape::Handle(kind) if self.interface.kinds[usize::from(kind)].is_pointer => {
                    format!("struct {name}Impl *")
                }
                Shape::Handle(_) => integer(ty.0, true) + " ",
                Shape::Enum { is_signed, .. } => integer(ty.0, is_signed) + " ",
                Shape::Struct { .. } => format!("struct {name} "),
                Shape::Union { .. } => format!("union {name} "),
                _ => continue,
            };
            if declared.insert(name.clone()) {
                let _ = writeln!(text, "typedef {definition}{name};");
            }
            for schema::Entry(entry, value) in
                self.enumeration(ty).map_or(&[][..], |it| it.entries())
            {
                if declared.insert(entry.clone()) {
                    let _ = writeln!(
                        text,
                        "static const {name} {} = ({name}){value:#x};",
                        identifier(entry)
                    );
                }
            }
        }
        // A callback may take another, which the table lists after it.
        for callback in self.interface.callbacks.iter().rev() {
            let name = format!("(*{})", identifier(callback.name));
            let _ = writeln!(
                text,
                "\ntypedef {};",
                self.function(&name, callback.params, callback.result)
            );
        }
        let mut defined = HashSet::default();
        types.for_each(|(position, _)| self.define(position, &mut defined, &mut text));
        text.push('\n');
        for command in self.interface.commands.iter().filter(|command| command.call.is_some()) {
            let _ = writeln!(
                text,
                "{};",
                self.function(command.name(), command.params, command.result)
            );
        }
        text
    }

    /// Defines a struct or a union, after those that it holds.
    fn define(&self, ty: u32, defined: &mut HashSet<&str>, text: &mut String) {
        let (keyword, name, members) = match *c_shape(self.interface, ty) {
            Shape::Array { element, .. } => return self.define(element, defined, text),
            Shape::Struct { name, members } => ("struct", name, members),
            Shape::Union { name, members, .. } => ("union", name, members),
            _ => return,
        };
        if !defined.insert(name) {
            return;
        }
        members.iter().for_each(|member| self.define(member.ty, defined, text));
        let _ = writeln!(text, "\n{keyword} {} {{", identifier(name));
        for member in members {
            let width = member.bits.map(|(_, width)| format!(" : {width}")).unwrap_or_default();
            let _ =
                writeln!(text, "    {}{width};", self.declare(member.ty, &identifier(member.name)));
        }
        text.push_str("};\n");
    }
}

fn integer(size: u32, is_signed: bool) -> String {
    format!("{}int{}_t", if is_signed { "" } else { "u" }, 8 * size)
}

pub(super) fn unsigned(value: u64) -> String {
    match value {
        u64::MAX => "UINT64_MAX".to_owned(),
        0xFFFF_FFFF => "UINT32_MAX".to_owned(),
        0x8000_0000.. => format!("{value}u"),
        _ => value.to_string(),
    }
}

pub(super) fn signed(value: i64) -> String {
    if value == i64::MIN { "INT64_MIN".to_owned() } else { value.to_string() }
}
