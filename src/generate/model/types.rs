//! Declared types, constants and globals, as their templates see them.

use serde::Serialize;
use tera::Context;

use super::Selection;
use crate::diagnostic::{Code, Diagnostic};
use crate::generate::Error;
use crate::interface::{TypeFacts, bit_width, is_signed};
use crate::lower::{Program, scalar_name};
use crate::model::{Api, Decl, Entry, Enum, Expr, ExprKind, GlobalId, Type, TypeId};
use crate::rust::text::{doc_comment, string_literal};
use crate::source::Span;

/// A declaration, or a member of one.
#[derive(Default, Serialize)]
pub(super) struct Item<'a> {
    /// `///` lines, indented for their place.
    docs: String,
    name: &'a str,
    /// The description's name as a string literal, if it is not Rust's.
    #[serde(skip_serializing_if = "String::is_empty")]
    spelt: String,
    #[serde(skip_serializing_if = "str::is_empty")]
    ty: &'a str,
    #[serde(skip_serializing_if = "String::is_empty")]
    value: String,
    /// Ends the line, to tie it to the description's.
    origin: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    accessors: Option<&'a [String; 2]>,
    /// A bit-field's width, and whether it has a sign.
    #[serde(skip_serializing_if = "Option::is_none")]
    bits: Option<(u32, bool)>,
}

#[derive(Serialize)]
struct Declaration<'a> {
    kind: &'static str,
    #[serde(flatten)]
    item: Item<'a>,
    is_copy: bool,
    /// Whether a class is laid out as a C union.
    is_union: bool,
    members: Vec<Item<'a>>,
}

fn item<'a>(program: &Program<'_>, decl: &Decl, name: &'a str, depth: usize) -> Item<'a> {
    let origin = program.places.mark(decl.name_span, None);
    let spelt = if name == decl.name { String::new() } else { string_literal(&decl.name) };
    Item { docs: doc_comment(&decl.docs, 4 * depth), name, spelt, origin, ..Item::default() }
}

/// A field of a class or of `State`. A value that is not constant is set elsewhere.
fn field<'a>(
    program: &'a Program<'_>,
    decl: &Decl,
    name: &'a str,
    ty: TypeId,
    value: Option<&Expr>,
) -> Item<'a> {
    let value = value.filter(|value| program.types.is_constant(program.api, value));
    Item {
        ty: &program.types[ty].name,
        value: value.map(|value| program.constant(value, ty, 2)).unwrap_or_default(),
        ..item(program, decl, name, 2)
    }
}

pub(super) fn globals<'a>(program: &'a Program<'_>, ids: &[GlobalId]) -> Vec<Item<'a>> {
    let global = |&id: &GlobalId| {
        let global = &program.api[id];
        field(program, &global.decl, program.symbols.global(id), global.ty, global.initial.as_ref())
    };
    ids.iter().map(global).collect()
}

/// Refuses the types that are too large to hold, or even to write an initializer for.
pub(super) fn check_sizes(program: &Program<'_>, selection: &Selection) -> Result<(), Error> {
    let api = program.api;
    for &ty in &selection.types {
        if let Some(limit) = program.types.excess(ty) {
            let message =
                format!("a `{}` is larger than a value may be: {limit}", api.types.spelling(ty));
            return Err(Error::located(
                api,
                Diagnostic::error(Code::LIMIT, mention(api, ty), message),
            ));
        }
    }
    Ok(())
}

pub(super) fn declarations(program: &Program<'_>, selection: &Selection, context: &mut Context) {
    let api = program.api;
    let declarations = selection.types.iter().filter_map(|&ty| declaration(program, ty));
    context.insert("types", &declarations.collect::<Vec<_>>());

    let labels = api.labels.iter().filter(|(_, label)| selection.types.contains(&label.ty));
    let labels = labels.map(|(id, label)| {
        let value = Expr::new(ExprKind::Int(label.value), label.ty, label.decl.name_span);
        Item {
            ty: &program.types[label.ty].name,
            value: program.constant(&value, label.ty, 0),
            ..item(program, &label.decl, program.symbols.label(id), 0)
        }
    });
    context.insert("labels", &labels.collect::<Vec<_>>());
}

/// Somewhere that `ty` is declared or used.
fn mention(api: &Api, ty: TypeId) -> Span {
    let fields = api.classes.values().flat_map(|class| &class.fields).map(|it| (it.ty, &it.decl));
    let params = api.functions.values().flat_map(|it| &it.params).map(|it| (it.ty, &it.decl));
    let globals = api.globals.values().map(|it| (it.ty, &it.decl));
    let pseudonyms = api.pseudonyms.values().map(|it| (it.target, &it.decl));
    let user = fields.chain(globals).chain(params).chain(pseudonyms).find(|(used, _)| *used == ty);
    api.type_decl(ty).or(user.map(|(_, decl)| decl)).map(|decl| decl.name_span).unwrap_or_default()
}

fn declaration<'a>(program: &'a Program<'_>, ty: TypeId) -> Option<Declaration<'a>> {
    let (api, rust) = (program.api, &program.types[ty]);
    let member = |index| program.symbols.member(ty, index);
    let (kind, inner, members) = match api[ty] {
        Type::Enum(id) => {
            let kind = if api[id].is_bitfield { "bitfield" } else { "enum" };
            (kind, scalar_name(api[id].base), entries(program, &api[id]))
        }
        Type::Class(id) => {
            let fields = api[id].fields.iter().enumerate();
            let fields = fields.map(|(at, it)| Item {
                bits: bit_width(&it.decl).map(|width| (width, is_signed(api, it.ty))),
                ..field(program, &it.decl, member(at), it.ty, it.default.as_ref())
            });
            ("class", "", fields.collect())
        }
        Type::Union(id) => {
            let variants = api[id].variants.iter().enumerate().map(|(at, it)| Item {
                accessors: Some(program.symbols.accessors(ty, at)),
                ..field(program, &it.decl, member(at), it.ty, None)
            });
            ("union", "", variants.collect())
        }
        Type::Pseudonym(id) => {
            let kind = if rust.is_newtype { "newtype" } else { "alias" };
            (kind, program.types[api[id].target].name.as_str(), Vec::new())
        }
        Type::Callback(_) => ("alias", "rt::Pointer<()>", Vec::new()),
        _ => return None,
    };
    let depth = usize::from(kind != "alias");
    let item = Item { ty: inner, ..item(program, api.type_decl(ty)?, &rust.name, depth) };
    Some(Declaration {
        kind,
        item,
        is_copy: rust.is_copy,
        is_union: TypeFacts::of(api, ty).is_union,
        members,
    })
}

fn entries<'a>(program: &'a Program<'_>, owner: &Enum) -> Vec<Item<'a>> {
    let entry = |(index, entry): (usize, &Entry)| {
        let name = program.symbols.member(owner.ty, index);
        let is_hex = owner.is_bitfield && entry.value >= 0;
        Item {
            value: if is_hex { format!("{:#X}", entry.value) } else { entry.value.to_string() },
            ..item(program, &entry.decl, name, 2)
        }
    };
    owner.entries.iter().enumerate().map(entry).collect()
}
