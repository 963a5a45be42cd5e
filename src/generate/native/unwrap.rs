//! Code that rebuilds the program's values with real handles in place of wrapped ones.

use super::binding::{Kind, Marks, Member, Named, Shape, Storage};
use super::spell::{self, Arm, Converter, Handles, Operand, Speller};
use super::wanted::Wanted;

/// An expression for the value with real handles. It must hold some.
pub fn value(shape: &Shape, marks: Marks, at: &Operand, wanted: &mut Wanted) -> String {
    let text = &at.text;
    let mut each = |shape, marks| {
        spell::closure("item", &value(shape, marks, &Operand::behind("item"), wanted))
    };
    match shape {
        Shape::Named(named) => {
            wanted.add(named);
            let arena = if named.facts.needs_arena { ", arena" } else { "" };
            format!("real::{}({}{arena})", named.snake, at.borrowed(marks.borrowed))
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
    }
}

pub fn converter(named: &Named, wanted: &mut Wanted) -> Converter {
    let mut converter = Converter::of(named);
    converter.generics = "<'a>";
    converter.params.push(format!("value: &'a {}", Speller::tied(Handles::Backend).named(named)));
    if named.facts.needs_arena {
        converter.params.push("arena: &'a Bump".into());
    }
    converter.result = Some(Speller::tied(Handles::Public).named(named));
    match &named.kind {
        Kind::Class(fields) => {
            let present = fields.iter().enumerate().filter(|(_, field)| field.is_present);
            let values = present.map(|(position, field)| {
                (field, member(field, &Operand::field(named, position, field), wanted))
            });
            if named.native.is_some() {
                converter.literal = named.native.clone();
                converter.fields = values.map(|(f, value)| spell::initializer(f, &value)).collect();
            } else {
                let values: Vec<_> = values.map(|(_, value)| value).collect();
                converter.tail = Some(format!("({})", values.join(", ")));
            }
        }
        Kind::Union { variants, unknown } => {
            converter.scrutinee = Some("value".into());
            for variant in variants.iter().filter(|variant| variant.is_present) {
                let payload = match variant.shape {
                    _ if variant.is_flattened => String::new(),
                    Shape::Void => String::new(),
                    _ => member(variant, &Operand::behind("value"), wanted),
                };
                let field = |field: &Member| member(field, &Operand::behind(&field.local), wanted);
                let rebuilt = spell::variant_of(named, variant, payload, field);
                let arm = Arm::giving(spell::pattern(named, variant), rebuilt);
                converter.arms.push(Arm { feature: variant.feature.clone(), ..arm });
            }
            converter.arms.extend(unknown.as_ref().map(|_| Arm::giving("_", "value.clone()")));
        }
        Kind::Enum(_) | Kind::Flags(_) | Kind::Glue => {}
    }
    converter
}

fn member(member: &Member, at: &Operand, wanted: &mut Wanted) -> String {
    if member.facts().has_handles {
        value(&member.shape, member.marks, at, wanted)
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
