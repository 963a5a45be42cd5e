//! A declaration in one line, with the types and values that the resolver found.

use super::{Kind, name};
use crate::model::{Api, Constant, Decl, Expr, FunctionKind, Param, Target, Type, TypeId};
use crate::source::Span;
use crate::syntax::{self, TokenKind};

/// The type that a name has as a value, a function's result, or the type that it names.
pub fn type_of(api: &Api, target: Target) -> Option<TypeId> {
    Some(match target {
        Target::Type(ty) => ty,
        Target::Alias(id) => api[id].target,
        Target::Entry(id, _) => api[id].ty,
        Target::Field(id, index) => api[id].fields.get(index as usize)?.ty,
        Target::Variant(id, index) => api[id].variants.get(index as usize)?.ty,
        Target::Label(id) => api[id].ty,
        Target::Define(id) => api[id].value.ty,
        Target::Global(id) => api[id].ty,
        Target::Function(id) => api[id].result,
        Target::Param(id, index) => api[id].params.get(index as usize)?.ty,
        Target::Local(id, local) => api[id].locals[local].ty,
        Target::Generic(_) | Target::File(_) => return None,
    })
}

/// The value of a constant, or the default of a field, a parameter or a global.
pub fn value_of(api: &Api, target: Target) -> Option<String> {
    let written = |expr: &Expr| one_line(api, expr.span);
    Some(match target {
        Target::Entry(id, index) => match api[id].entries.get(index as usize)?.value {
            value if api[id].is_bitfield && value >= 0 => format!("{value:#x}"),
            value => value.to_string(),
        },
        Target::Label(id) => api[id].value.to_string(),
        Target::Define(id) => match api.constant(&api[id].value) {
            Some(Constant::Int(value)) if api.sources.text(api[id].value.span).contains(' ') => {
                value.to_string()
            }
            _ => written(&api[id].value),
        },
        Target::Field(id, index) => written(api[id].fields.get(index as usize)?.default.as_ref()?),
        Target::Param(id, index) => written(api[id].params.get(index as usize)?.default.as_ref()?),
        Target::Global(id) => written(api[id].initial.as_ref()?),
        _ => return None,
    })
}

pub fn signature(api: &Api, target: Target) -> String {
    let (name, spelt) = (name(api, target), |ty| api.types.spelling(ty));
    let ty = type_of(api, target).map(spelt).unwrap_or_default();
    let value = value_of(api, target);
    let assigned = value.as_ref().map(|value| format!(" = {value}")).unwrap_or_default();
    let params = |params: &[Param]| {
        let each = params.iter().map(|Param { decl, ty, default }| match default {
            Some(value) => format!("{} {} = {}", spelt(*ty), decl.name, one_line(api, value.span)),
            None => format!("{} {}", spelt(*ty), decl.name),
        });
        each.collect::<Vec<_>>().join(", ")
    };
    match target {
        Target::Type(id) => match api[id] {
            Type::Pseudonym(id) => format!("type {} {name}", spelt(api[id].target)),
            Type::Callback(id) => {
                format!("callback {} {name}({})", spelt(api[id].result), params(&api[id].params))
            }
            Type::Enum(id) => {
                format!("{} {name} : {}", Kind::of(api, target).noun(), api[id].base.name())
            }
            Type::Class(_) | Type::Union(_) => format!("{} {name}", Kind::of(api, target).noun()),
            _ => ty,
        },
        Target::Function(id) => {
            let keyword = match api[id].kind {
                FunctionKind::Command => "cmd",
                FunctionKind::Subroutine => "sub",
                FunctionKind::Extern => "extern",
            };
            let this = if api[id].receiver.is_some() { "this " } else { "" };
            format!("{keyword} {ty} {name}({this}{})", params(&api[id].params))
        }
        // Only its instances have types, so this is its header as written.
        Target::Generic(_) => {
            header(api, target).map(|span| one_line(api, span)).unwrap_or_default()
        }
        Target::Alias(_) => format!("alias {ty} {name}"),
        Target::Entry(..) => format!("{ty}.{name}{assigned}"),
        Target::Label(_) => format!("label {ty} {name}{assigned}"),
        Target::Define(_) => format!("define {name} {}", value.unwrap_or_default()),
        Target::File(file) => format!("import \"{}\"", api.sources[file].path().display()),
        Target::Field(..)
        | Target::Variant(..)
        | Target::Global(_)
        | Target::Param(..)
        | Target::Local(..) => {
            format!("{ty} {name}{assigned}")
        }
    }
}

/// The source of a declaration up to its body or members.
pub fn header(api: &Api, target: Target) -> Option<Span> {
    let Decl { span, name_span, .. } = *target.decl(api)?;
    if matches!(Kind::of(api, target), Kind::Constant | Kind::Global) {
        return Some(span);
    }
    let rest = api.sources.text(Span { start: name_span.end, ..span });
    let tokens = syntax::lex(span.file, rest, &mut Vec::new()).tokens;
    let last = tokens.iter().take_while(|token| token.kind != TokenKind::OpenBrace).last();
    Some(Span { end: name_span.end + last.map_or(0, |token| token.end), ..span })
}

fn one_line(api: &Api, span: Span) -> String {
    crate::rust::text::one_line(api.sources.text(span))
}
