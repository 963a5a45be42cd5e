//! Holds each annotation that apic knows to its definition.

use rustc_hash::FxHashSet;

use crate::diagnostic::{Code, Diagnostic, closest};
use crate::model::annotation::{Count, Kind, MOVED, OF_POINTERS, Place};
use crate::model::{
    Annotation, Annotations, Api, Builtin, Constant, Decl, Expr, ExprKind, FunctionKind, Known,
    Target, Type, TypeId,
};

/// Checks the annotations of every declaration. The resolver checks those of cases.
pub fn check_annotations(api: &Api, diagnostics: &mut Vec<Diagnostic>) {
    let mut found = Vec::new();
    for owner in api.top_level() {
        for target in api.members(owner).into_iter().chain([owner]) {
            if let Some(decl) = target.decl(api).filter(|decl| !decl.annotations.0.is_empty()) {
                found.extend(misused(api, &decl.annotations, place_of(api, target)));
                found.extend(type_of(api, target).and_then(|ty| unsuited(api, decl, ty)));
            }
        }
    }
    for param in api.callbacks.values().flat_map(|callback| &callback.params) {
        found.extend(misused(api, &param.decl.annotations, Place::Parameter));
        found.extend(unsuited(api, &param.decl, param.ty));
    }
    // Inherited members and the instances of a generic share their annotations.
    let mut seen = FxHashSet::default();
    diagnostics.extend(found.into_iter().filter(|error| seen.insert(error.span)));
}

/// What is wrong with the annotations that stand together at `place`.
pub fn misused(api: &Api, annotations: &Annotations, place: Place) -> Vec<Diagnostic> {
    let check = |annotation: &Annotation| {
        let known = annotation.known?;
        misplaced(annotation, known, place)
            .or_else(|| repeated(annotations, annotation, known))
            .or_else(|| wrong_arguments(api, annotation, known))
    };
    annotations.iter().filter_map(check).collect()
}

fn place_of(api: &Api, target: Target) -> Place {
    match target {
        Target::Type(ty) => match api[ty] {
            Type::Enum(_) => Place::Enum,
            Type::Class(_) => Place::Class,
            Type::Union(_) => Place::Union,
            Type::Callback(_) => Place::Callback,
            _ => Place::Pseudonym,
        },
        Target::Function(id) => match api[id].kind {
            FunctionKind::Command => Place::Command,
            FunctionKind::Subroutine => Place::Subroutine,
            FunctionKind::Extern => Place::Extern,
        },
        Target::Generic(_) => Place::Subroutine,
        Target::Param(..) => Place::Parameter,
        Target::Field(..) => Place::Field,
        Target::Variant(..) => Place::Variant,
        Target::Entry(..) => Place::Entry,
        Target::Global(_) => Place::Global,
        _ => Place::Other,
    }
}

/// The type of a parameter or a field, or the type that a declaration makes.
fn type_of(api: &Api, target: Target) -> Option<TypeId> {
    match target {
        Target::Type(ty) => Some(ty),
        Target::Param(id, position) => Some(api[id].params.get(position as usize)?.ty),
        Target::Field(id, position) => Some(api[id].fields.get(position as usize)?.ty),
        _ => None,
    }
}

/// An annotation of `decl` that does not suit its type.
fn unsuited(api: &Api, decl: &Decl, ty: TypeId) -> Option<Diagnostic> {
    not_a_pointer(api, decl, ty)
        .or_else(|| const_output(api, decl, ty))
        .or_else(|| void_handle(api, decl, ty))
}

/// A `const` chain may lead to structs that the call fills, so it is let be.
fn const_output(api: &Api, decl: &Decl, ty: TypeId) -> Option<Diagnostic> {
    let annotation = decl.annotations.get(Known::Out).or(decl.annotations.get(Known::Inout))?;
    let is_const = matches!(api.shape(ty), Type::Pointer { is_const: true, .. });
    (is_const && !decl.annotations.has(Known::Chain)).then(|| {
        let message = "a call cannot write through a `const` pointer";
        Diagnostic::error(Code::BAD_ANNOTATION, annotation.span, message)
            .label(decl.name_span, format!("this is `{}`", api.types.spelling(ty)))
            .help("remove `const`, or mark it `@in`")
    })
}

/// C's `typedef void CURL` names an object, but what a program passes is the pointer to that.
fn void_handle(api: &Api, decl: &Decl, ty: TypeId) -> Option<Diagnostic> {
    let annotation = decl.annotations.get(Known::Handle)?;
    (api.underlying(ty) == TypeId::VOID).then(|| {
        let name = &decl.name;
        Diagnostic::error(Code::BAD_ANNOTATION, annotation.span, "a handle cannot be `void`")
            .label(decl.name_span, "this type has no values")
            .help(format!("declare it as `type void* {name}`, and write `{name}` for `{name}*`"))
    })
}

fn not_a_pointer(api: &Api, decl: &Decl, ty: TypeId) -> Option<Diagnostic> {
    let annotation = OF_POINTERS.iter().find_map(|&known| decl.annotations.get(known))?;
    let is_pointer = matches!(api.shape(ty), Type::Pointer { .. } | Type::Error);
    (!is_pointer || api.handle_type(ty).is_some()).then(|| {
        let message = format!("`@{}` belongs on a pointer", annotation.name);
        Diagnostic::error(Code::BAD_ANNOTATION, annotation.span, message)
            .label(decl.name_span, format!("this is `{}`", api.types.spelling(ty)))
    })
}

fn misplaced(annotation: &Annotation, known: Known, place: Place) -> Option<Diagnostic> {
    let definition = known.definition();
    if definition.may_stand_on(place) {
        return None;
    }
    let message = format!("`@{}` cannot stand on {}", definition.name, place.noun());
    let moved = MOVED.iter().find(|it| (it.0, it.1) == (known, place));
    Some(
        Diagnostic::error(Code::BAD_ANNOTATION, annotation.span, message)
            .primary(format!("it belongs on {}", definition.placement()))
            .maybe_help(moved.map(|it| format!("write `@{}` here", it.2.definition().name))),
    )
}

/// A second mark says nothing new, but second arguments would be ignored.
fn repeated(all: &Annotations, annotation: &Annotation, known: Known) -> Option<Diagnostic> {
    let (definition, first) = (known.definition(), all.get(known)?);
    let is_harmless = definition.repeats || definition.arguments.is_empty();
    (!is_harmless && first.span != annotation.span).then(|| {
        let message = format!("`@{}` is given twice", definition.name);
        Diagnostic::error(Code::BAD_ANNOTATION, annotation.span, message)
            .primary("repeated here")
            .label(first.span, "first here")
    })
}

fn wrong_arguments(api: &Api, annotation: &Annotation, known: Known) -> Option<Diagnostic> {
    let definition = known.definition();
    let error = |span, what: String| {
        Diagnostic::error(Code::BAD_ANNOTATION, span, format!("`@{}` {what}", definition.name))
            .note(format!("it is written `{}`", definition.signature()))
    };
    for (position, given) in annotation.args.iter().enumerate() {
        let Some(argument) = definition.argument(position) else {
            let what = if position == 0 { "takes no arguments" } else { "takes fewer arguments" };
            return Some(error(given.span, what.to_owned()));
        };
        if given.ty != TypeId::ERROR && !fits(api, given, argument.kind) {
            let help = advice(known, annotation.string(position), argument.kind);
            let what = format!("takes {}", argument.kind.noun());
            return Some(error(given.span, what).maybe_help(help));
        }
    }
    let missing = definition.arguments.get(annotation.args.len())?;
    (missing.count != Count::Optional)
        .then(|| error(annotation.span, format!("needs {}", missing.kind.noun())))
}

fn fits(api: &Api, given: &Expr, kind: Kind) -> bool {
    let is_name = |name: &str| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
    };
    match (kind, &given.through_defines().kind) {
        (Kind::UpTo(most), ExprKind::Int(value)) => (0..=most.into()).contains(value),
        (Kind::Version, ExprKind::Int(value)) => *value >= 0,
        (Kind::Version, ExprKind::String(text)) => {
            text.contains('.') && text.split('.').all(|part| part.parse::<u32>().is_ok())
        }
        (Kind::Width, ExprKind::Int(value)) => (1..=64).contains(value),
        (Kind::Text, ExprKind::String(_)) => true,
        (Kind::Path, ExprKind::String(text)) => text.split("::").all(is_name),
        (Kind::OneOf(words), ExprKind::String(text)) => words.contains(&text.as_str()),
        (Kind::Callback, ExprKind::Type(ty)) => matches!(api[*ty], Type::Callback(_)),
        (Kind::Event, ExprKind::Function(id)) => api[*id].decl.annotations.has(Known::Reports),
        (Kind::Class, ExprKind::Type(ty)) => matches!(api[*ty], Type::Class(_)),
        (Kind::Handle, ExprKind::Type(ty)) => api.handle_type(*ty).is_some(),
        (_, ExprKind::Type(_)) => kind == Kind::Type,
        (Kind::Constant, _) => matches!(api.constant(given), Some(Constant::Int(_))),
        (Kind::Length, ExprKind::Ignore) | (Kind::Sibling, ExprKind::Param(_)) => true,
        (Kind::Number | Kind::Length, _) => api.scalar(given.ty).is_some_and(Builtin::is_integer),
        (Kind::Condition, _) => api.scalar(given.ty) == Some(Builtin::Bool),
        _ => false,
    }
}

fn advice(known: Known, text: Option<&str>, kind: Kind) -> Option<String> {
    match (known, text?, kind) {
        (Known::Glue, "result", _) => Some("write `@glue_new` in its place".to_owned()),
        (_, text, Kind::OneOf(words)) => {
            closest(text, words.iter().copied()).map(|word| format!("did you mean {word:?}?"))
        }
        (_, text, Kind::Version | Kind::UpTo(_)) => {
            text.parse::<u64>().ok().map(|number| format!("write {number} without quotes"))
        }
        _ => None,
    }
}
