//! Pointers that commands are given, and through which nothing is read or written.

use rustc_hash::FxHashSet;

use super::Lint;
use crate::analyze::Followed;
use crate::diagnostic::Diagnostic;
use crate::model::{Api, Decl, Known, Type, TypeId};

/// Marks a command whose body does not decide what is recorded, or that is only a function type.
const NOT_FROM_BODY: &[Known] = &[Known::Synthetic, Known::Glue, Known::Inert, Known::Pfn];

/// Marks a member whose contents are no input of the call.
const NO_INPUT: &[Known] = &[Known::Out, Known::Inert, Known::Unused, Known::Address];

fn has_any(decl: &Decl, annotations: &[Known]) -> bool {
    annotations.iter().any(|&known| decl.annotations.has(known))
}

pub fn check(api: &Api, findings: &mut Vec<Diagnostic>) {
    let (followed, mut inputs) = (Followed::new(api), Vec::new());
    for (id, command) in api.commands().filter(|(_, it)| !has_any(&it.decl, NOT_FROM_BODY)) {
        for (position, param) in command.params.iter().enumerate() {
            if followed.misses_param(id, position) {
                let message =
                    format!("`{}` never observes `{}`", command.decl.name, param.decl.name);
                findings.push(unobserved(&param.decl, message));
            } else {
                inputs.extend(input(api, &param.decl, param.ty));
            }
        }
    }
    let is_link = |decl: &Decl| decl.annotations.has(Known::Link) && !has_any(decl, NO_INPUT);
    inputs.extend(api.classes.values().filter(|it| is_link(&it.decl)).map(|it| it.ty));
    let (mut seen, mut reported) = (FxHashSet::default(), FxHashSet::default());
    while let Some(ty) = inputs.pop() {
        match api.shape(ty) {
            _ if !seen.insert(ty) => {}
            Type::Array { element, .. } => inputs.push(element),
            Type::Class(id) => {
                for field in &api[id].fields {
                    if !followed.misses_field(field) {
                        inputs.extend(input(api, &field.decl, field.ty));
                    } else if reported.insert(field.decl.name_span) {
                        let message = format!("no command observes `{}`", field.decl.name);
                        findings.push(unobserved(&field.decl, message));
                    }
                }
            }
            _ => {}
        }
    }
}

/// The type of what the library surely reads from a member, or through it.
fn input(api: &Api, decl: &Decl, ty: TypeId) -> Option<TypeId> {
    match api.shape(ty) {
        _ if has_any(decl, NO_INPUT) || api.handle_type(ty).is_some() => None,
        Type::Pointer { to, is_const } => {
            (is_const || has_any(decl, &[Known::In, Known::Inout])).then_some(to)
        }
        _ => Some(ty),
    }
}

fn unobserved(decl: &Decl, message: String) -> Diagnostic {
    Lint::UnobservedPointer
        .at(decl.name_span, message)
        .primary("what it points to is neither recorded nor replayed")
        .help("give it `@length`, `@in` or `@out`, use it in a body, or mark it `@unused`")
}
