//! Code that writes the library's values to a trace.

use super::binding::{Kind, Marks, Member, Named, Primitive, Shape, Storage};
use super::spell::{self, Arm, Converter, Handles, Operand, Speller};
use super::wanted::Wanted;
use crate::generate::text::string_literal;

/// The statements that write a member to `out`.
pub fn member(member: &Member, at: &Operand, handles: Handles, wanted: &mut Wanted) -> Vec<String> {
    match &member.stand_in {
        Some(stand_in) if !member.is_present => primitives(&stand_in.default),
        _ => value(&member.shape, member.marks, at, handles, wanted)
            .map(|write| format!("{write};"))
            .into_iter()
            .collect(),
    }
}

/// An expression that writes the value, unless it takes no bytes.
fn value(
    shape: &Shape,
    marks: Marks,
    at: &Operand,
    handles: Handles,
    wanted: &mut Wanted,
) -> Option<String> {
    let text = &at.text;
    let contents = at.borrowed(marks.storage == Storage::Borrowed);
    let mut each = |shape, marks, item| {
        let write = value(shape, marks, &item, handles, wanted);
        write.map_or_else(|| "|_, _| {}".into(), |write| spell::closure("out, item", &write))
    };
    Some(match shape {
        Shape::Void | Shape::Opaque(_) | Shape::Callback { .. } => return None,
        Shape::Scalar(name) if marks.nonzero => format!("out.{name}({text}.get())"),
        Shape::Scalar(name) => format!("out.{name}({})", at.copied()),
        Shape::Text => format!("out.string({contents})"),
        Shape::Bytes => format!("out.bytes({contents})"),
        Shape::Readback => format!("out.readback({contents})"),
        Shape::Handle(_) if handles == Handles::Ids => format!("out.handle({})", at.copied()),
        Shape::Handle(_) => format!("out.handle({text}.id())"),
        Shape::Named(named) => {
            let module = if let Kind::Glue = named.kind {
                "glue::write"
            } else {
                wanted.add(named);
                "write"
            };
            format!("{module}::{}(out, {})", named.snake, at.borrowed(marks.borrowed))
        }
        Shape::Optional(inner) => {
            let write = each(inner, marks, Operand::behind("item"));
            format!("out.option({}, {write})", at.borrowed(false))
        }
        Shape::List(element) => {
            let write = each(element, marks.of_elements(), Operand::behind("item"));
            format!(
                "out.list({text}.iter(){}, {write})",
                if marks.borrowed { ".copied()" } else { "" }
            )
        }
        Shape::Array(element, _) => {
            let write = value(element, marks, &Operand::behind("item"), handles, wanted)?;
            format!("{text}.iter().for_each(|item| {write})")
        }
    })
}

pub fn converter(named: &Named, wanted: &mut Wanted) -> Converter {
    let native = Speller::elided(Handles::Backend).named(named);
    let mut converter = Converter::of(named);
    converter.params = vec!["out: &mut Encoder".into(), format!("value: &{native}")];
    match &named.kind {
        Kind::Enum(entries) => {
            converter.scrutinee = Some("value".into());
            converter.arms = (entries.iter().filter(|entry| entry.is_present))
                .map(|entry| (spell::path_to(named, &entry.name), entry.value))
                .map(|(path, value)| Arm::giving(path, format!("out.u64({value})")))
                .collect();
        }
        Kind::Flags(entries) => {
            converter.steps.push("let mut bits = 0;".into());
            for entry in entries.iter().filter(|entry| entry.is_present) {
                let (flag, bits) = (spell::path_to(named, &entry.name), entry.value);
                converter.steps.push(format!("if value.contains({flag}) {{ bits |= {bits:#x}; }}"));
            }
            converter.steps.push("out.u64(bits);".into());
        }
        Kind::Class(fields) => {
            for (position, field) in fields.iter().enumerate() {
                let at = Operand::field(named, position, field);
                converter.steps.extend(member(field, &at, Handles::Backend, wanted));
            }
        }
        Kind::Union { variants, unknown } => {
            converter.scrutinee = Some("value".into());
            let present = variants.iter().enumerate().filter(|(_, variant)| variant.is_present);
            converter.arms = present.map(|(at, variant)| arm(named, at, variant, wanted)).collect();
            if let Some(zero) = unknown {
                let mut steps =
                    vec![format!("glue::met_unknown({});", string_literal(&named.name))];
                steps.extend(primitives(zero));
                converter.arms.push(Arm { feature: None, pattern: "_".into(), steps, value: None });
            }
        }
        Kind::Glue => {}
    }
    converter
}

fn arm(owner: &Named, position: usize, variant: &Member, wanted: &mut Wanted) -> Arm {
    let mut steps = vec![format!("out.variant({position});")];
    let mut write =
        |what, local: &str| member(what, &Operand::behind(local), Handles::Backend, wanted);
    match spell::flattened(variant) {
        Some(fields) => steps.extend(fields.iter().flat_map(|field| write(field, &field.local))),
        None => steps.extend(write(variant, "value")),
    }
    let pattern = spell::pattern(owner, variant);
    let feature = variant.feature.clone();
    match &steps[..] {
        [only] => Arm { feature, ..Arm::giving(pattern, only.trim_end_matches(';')) },
        _ => Arm { feature, pattern, steps, value: None },
    }
}

fn primitives(calls: &[Primitive]) -> Vec<String> {
    calls.iter().map(|Primitive(method, argument)| format!("out.{method}({argument});")).collect()
}
