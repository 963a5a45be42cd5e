//! Takes out what the language cannot state, and what nobody asked for.

use rustc_hash::FxHashMap;

use super::declarations::{Item, Kind, Mark, Member, Ty};
use super::names::words;
use crate::graph::Graph;
use crate::model::Known;
use crate::model::annotation::OF_POINTERS;

/// By name, what each type that is left out comes down to.
type Missing = FxHashMap<String, Loss>;

#[derive(Clone, Copy, PartialEq)]
enum Loss {
    Whole,
    /// A function pointer can still be passed as an address.
    Signature,
}

/// Leaves out whatever holds a value of a missing type. A pointer to one becomes a `void*`.
pub fn contain_losses(items: &mut [Item]) {
    let is_missing = |item: &&Item| matches!(item.kind, Kind::LeftOut(_));
    let mut missing: Missing =
        items.iter().filter(is_missing).map(|it| (it.name.clone(), Loss::Whole)).collect();
    loop {
        let known = missing.len();
        for item in items.iter_mut() {
            let Some(lost) = item.types().find_map(|ty| lost_value(ty, &missing)) else { continue };
            let reason = format!("it needs `{lost}`, which cannot be described");
            let loss = match item.kind {
                Kind::Function(_) => {
                    item.kind = Kind::Undescribed(reason);
                    continue;
                }
                Kind::Callback(_) => Loss::Signature,
                _ => Loss::Whole,
            };
            missing.insert(item.name.clone(), loss);
            item.kind = Kind::LeftOut(reason);
        }
        if missing.len() == known {
            break;
        }
    }
    for item in items {
        let (members, own): (&mut [Member], _) = match &mut item.kind {
            Kind::Record(record) => (&mut record.fields, None),
            Kind::Callback(it) | Kind::Function(it) => (&mut it.params, Some(&mut it.result)),
            Kind::Alias(ty) => (&mut [], Some(ty)),
            Kind::Pseudonym(ty) => {
                // A pseudonym of `void*` would pass for an object of the library's.
                if blur(ty, &missing) {
                    item.kind = Kind::Alias(ty.clone());
                }
                continue;
            }
            _ => continue,
        };
        own.into_iter().for_each(|ty| _ = blur(ty, &missing));
        for member in members {
            if blur(&mut member.ty, &missing) {
                member.marks.retain(|mark| !OF_POINTERS.contains(&mark.known));
                member.hints = vec![Known::In.into(), Mark::new(Known::Length, ["?"])];
            }
        }
    }
}

fn lost_value<'a>(ty: &'a Ty, missing: &Missing) -> Option<&'a str> {
    match ty {
        Ty::Foreign(spelling) => Some(spelling),
        Ty::Named(name) if missing.get(name) == Some(&Loss::Whole) => Some(name),
        Ty::Array { element, .. } => lost_value(element, missing),
        _ => None,
    }
}

/// Puts `void*` in place of a pointer to a missing type, and returns whether there was one.
fn blur(ty: &mut Ty, missing: &Missing) -> bool {
    match ty {
        Ty::Pointer { to, .. } if lost_value(to, missing).is_some() => **to = Ty::VOID,
        Ty::Pointer { to: inner, .. } | Ty::Array { element: inner, .. } => {
            return blur(inner, missing);
        }
        Ty::Named(name) if missing.contains_key(name) => *ty = Ty::VOID.pointer(false),
        _ => return false,
    }
    true
}

/// Keeps the chosen items, and all that those name.
pub fn keep_needed(items: &mut Vec<Item>) {
    let mut positions = FxHashMap::default();
    for (position, item) in items.iter().enumerate() {
        positions.insert(item.name.as_str(), position);
        if let Kind::Enum(it) = &item.kind {
            positions.extend(it.entries.iter().map(|entry| (entry.name.as_str(), position)));
        }
    }
    let mut edges = Vec::new();
    for (position, item) in items.iter().enumerate() {
        let types = item.types().filter_map(|ty| match ty.core() {
            Ty::Named(name) => Some(name.as_str()),
            _ => None,
        });
        let marks = item.members().iter().flat_map(|it| &it.marks).chain(&item.marks);
        let formulas = marks.flat_map(|mark| &mark.args).filter(|arg| !arg.starts_with('"'));
        let named = types.chain(formulas.flat_map(|formula| words(formula)));
        edges.extend(named.filter_map(|name| Some((position, *positions.get(name)?))));
    }
    let chosen = (0..items.len()).filter(|&position| items[position].is_chosen);
    let mut is_needed = Graph::new(items.len(), edges).reachable(chosen).into_iter();
    items.retain(|_| is_needed.next() == Some(true));
}
