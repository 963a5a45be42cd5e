//! Fields that are never used, or never read.

use rustc_hash::FxHashSet;

use super::{Lint, declarations, is_marked_unused, unresolved_words, walk, walk_code};
use crate::analyze::graphs::type_parts;
use crate::diagnostic::Diagnostic;
use crate::model::{
    Api, ClassId, Decl, Expr, ExprKind, FunctionKind, Known, Node, StmtKind, Type, TypeId,
};
use crate::source::Span;

/// `dead` has the spans of the unused declarations, whose fields need no findings of their own.
pub fn check(api: &Api, dead: &FxHashSet<Span>, findings: &mut Vec<Diagnostic>) {
    // An inherited field is known by its name in the base.
    let name = |class: ClassId, index: usize| api[class].fields[index].decl.name_span;
    let (mut read, mut written) = (FxHashSet::default(), FxHashSet::default());
    let mut outside = signature_types(api);
    let mut target = None;
    let mut visit = |node| match node {
        Node::Stmt(stmt) if let StmtKind::Assign { target: place, .. } = &stmt.kind => {
            target = Some(place)
        }
        Node::Expr(expr) => match &expr.kind {
            &ExprKind::Field { class, index, .. } => {
                let is_target = target.is_some_and(|target: &Expr| std::ptr::eq(target, expr));
                if is_target { &mut written } else { &mut read }.insert(name(class, index));
            }
            ExprKind::Class { class, fields } => {
                written.extend(fields.iter().map(|&(index, _)| name(*class, index)));
            }
            ExprKind::Message(value) => outside.push(value.ty),
            _ => {}
        },
        _ => {}
    };
    walk_code(api, &mut visit);
    let annotations = declarations(api).flat_map(|decl| decl.annotations.iter());
    annotations.flat_map(|it| &it.args).for_each(|arg| walk(Node::Expr(arg), &mut visit));
    let unresolved = FxHashSet::from_iter(unresolved_words(api).map(|(_, word)| word));

    let mut seen = FxHashSet::default();
    while let Some(ty) = outside.pop() {
        outside.extend(type_parts(api, ty).into_iter().filter(|&part| seen.insert(part)));
        if let Type::Class(id) = api[ty] {
            read.extend(api[id].fields.iter().map(|field| field.decl.name_span));
        }
    }

    let is_exempt =
        |decl| is_marked_unused(decl) || dead.contains(&decl.span) || decl.name.contains('.');
    for class in api.classes.values().filter(|class| !is_exempt(&class.decl)) {
        let own = class.fields.iter().filter(|field| field.inherited_from.is_none());
        for decl in own.map(|field| &field.decl).filter(|decl| !is_marked_unused(decl)) {
            let (lint, verb, why) = match decl.name_span {
                span if read.contains(&span) || unresolved.contains(decl.name.as_str()) => continue,
                span if written.contains(&span) => {
                    (Lint::UnreadField, "read", "it is only assigned")
                }
                _ => (Lint::UnusedField, "used", "nothing reads or assigns it"),
            };
            let message = format!("the field `{}.{}` is never {verb}", class.decl.name, decl.name);
            findings.push(
                lint.at(decl.name_span, message)
                    .primary(why)
                    .help("remove it, or mark it `@unused`"),
            );
        }
    }
}

/// The types that the program, the library or an extern sees, so that every field counts.
fn signature_types(api: &Api) -> Vec<TypeId> {
    let functions = api.functions.values().filter(|it| it.kind != FunctionKind::Subroutine);
    let signatures =
        functions.flat_map(|it| it.params.iter().map(|param| param.ty).chain([it.result]));
    let pointers =
        api.types.iter().filter(|(_, ty)| matches!(ty, Type::Pointer { .. } | Type::Callback(_)));
    let is_saved = |decl: &Decl| {
        [Known::Serialize, Known::Link, Known::Tag].iter().any(|&it| decl.annotations.has(it))
    };
    let saved = api.classes.values().filter(|class| {
        is_saved(&class.decl) || class.fields.iter().any(|field| is_saved(&field.decl))
    });
    signatures.chain(pointers.map(|(id, _)| id)).chain(saved.map(|class| class.ty)).collect()
}
