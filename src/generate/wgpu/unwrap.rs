//! Code that rebuilds the program's values with real handles in place of wrapped ones.

use serde::Serialize;

use super::converter::{Converter, Wanted};
use super::expr::{Expr, Operand};
use super::library::{Kind, Marks, Member, Named, Shape, Storage};
use super::rust_types::{Handles, TypeWriter};

/// Each member has the expression for its new value.
pub type Unwrapper = Converter<String, Unwrapping>;

#[derive(Serialize)]
pub struct Unwrapping {
    wrapped_type: String,
    real_type: String,
    needs_arena: bool,
    is_open: bool,
}

pub fn converter(named: &Named, wanted: &mut Wanted) -> Unwrapper {
    let own = Unwrapping {
        wrapped_type: TypeWriter::tied(Handles::Backend).named(named),
        real_type: TypeWriter::tied(Handles::Public).named(named),
        needs_arena: named.facts.needs_arena,
        is_open: matches!(named.kind, Kind::Union { unknown: Some(_), .. }),
    };
    Converter::new(named, own, |it, at| member(it, &at, wanted))
}

/// An expression for the value with real handles. It must hold some.
pub fn value(shape: &Shape, marks: Marks, at: &Operand, wanted: &mut Wanted) -> Expr {
    let text = &at.text;
    let mut each =
        |shape, marks| value(shape, marks, &Operand::behind("item"), wanted).closure("item");
    Expr::from(match shape {
        Shape::Named(named) => {
            wanted.add(named);
            let arena = if named.facts.needs_arena { ", arena" } else { "" };
            let arguments = at.borrowed(marks.borrowed) + arena;
            return Expr::call(format!("real::{}", named.snake), arguments);
        }
        Shape::Optional(inner) => format!("{text}.as_ref().map({})", each(inner, marks)),
        Shape::Array(element, _) => format!("{text}.each_ref().map({})", each(element, marks)),
        Shape::List(element) => {
            let items = format!("{text}.iter().map({})", each(element, marks.of_elements()));
            match marks.storage {
                _ if marks.iterator => items,
                Storage::Borrowed => format!("keep(arena, {items})"),
                Storage::Cow | Storage::Owned => format!("{items}.collect()"),
            }
        }
        _ => format!("{text}.real()"),
    })
}

fn member(member: &Member, at: &Operand, wanted: &mut Wanted) -> String {
    if member.facts().has_handles {
        value(&member.shape, member.marks, at, wanted).text
    } else if is_surely_copy(&member.shape, member.marks) {
        at.copied()
    } else {
        // The description does not say which classes are `Copy`, and this form suits both kinds.
        format!("Clone::clone({})", at.borrowed(false))
    }
}

fn is_surely_copy(shape: &Shape, marks: Marks) -> bool {
    match shape {
        Shape::Named(named) => {
            marks.borrowed || matches!(named.kind, Kind::Enum(_) | Kind::Flags(_))
        }
        Shape::Optional(inner) | Shape::Array(inner, _) => is_surely_copy(inner, marks),
        Shape::Opaque(_) => false,
        _ => marks.storage == Storage::Borrowed,
    }
}
