//! Code that reads the library's values from a trace.

use super::binding::{Kind, Marks, Member, Named, Primitive, Replayed, Shape, Sharing, Storage};
use super::spell::{self, Arm, Converter, Handles, Speller};
use super::wanted::Wanted;
use crate::generate::text::string_literal;

/// An expression that reads a member from `input`, with `cx` for objects and memory.
pub fn member(member: &Member, wanted: &mut Wanted) -> String {
    if let Some(skip) = member.stand_in.as_ref().and_then(|stand_in| stand_in.skip.as_ref()) {
        return format!("{{ {skip} Default::default() }}");
    }
    let read = value(&member.shape, member.marks, wanted);
    match member.replayed {
        Replayed::IfTrusted => format!("cx.if_trusted({read})"),
        _ => read,
    }
}

fn value(shape: &Shape, marks: Marks, wanted: &mut Wanted) -> String {
    let stored = |borrowed: &str| match marks.storage {
        Storage::Borrowed => borrowed.to_owned(),
        Storage::Cow | Storage::Owned => format!("{borrowed}.into()"),
    };
    let mut each = |shape, marks| {
        let read = value(shape, marks, wanted);
        match read.strip_suffix('?') {
            Some(result) => spell::closure("input", result),
            None => format!("|input| anyhow::Ok({read})"),
        }
    };
    match shape {
        Shape::Void => "()".into(),
        Shape::Scalar(name) if marks.nonzero => {
            format!("NonZero::new(input.{name}()?).ok_or_else(zero)?")
        }
        Shape::Scalar(name) => format!("input.{name}()?"),
        Shape::Text => stored("input.string()?"),
        Shape::Bytes => stored("input.bytes()?"),
        Shape::Readback => "input.readback()?".into(),
        // Only glue takes an object that a call may change or use up, and it looks that up itself.
        Shape::Handle(object) if object.sharing != Sharing::Shared => "input.handle()?".into(),
        Shape::Handle(object) => format!("cx.objects.{}.get(input.handle()?)?", object.snake),
        Shape::Named(_) if marks.borrowed => {
            format!("cx.keep({})", value(shape, Marks::default(), wanted))
        }
        Shape::Named(named) if matches!(named.kind, Kind::Glue) => {
            format!("glue::read::{}(input, cx)?", named.snake)
        }
        Shape::Named(named) => {
            wanted.add(named);
            format!(
                "read::{}(input{})?",
                named.snake,
                if needs_context(named) { ", cx" } else { "" }
            )
        }
        Shape::Opaque(_) => "Default::default()".into(),
        Shape::Callback { arity, .. } => format!("|{}| {{}}", vec!["_"; *arity].join(", ")),
        Shape::Optional(inner) => format!("input.option({})?", each(inner, marks)),
        Shape::Array(element, _) => format!("array(input, {})?", each(element, marks)),
        Shape::List(element) => {
            let read = each(element, Marks::default());
            match marks.storage {
                Storage::Borrowed if !marks.iterator => format!("cx.list(input, {read})?"),
                Storage::Cow => format!("input.list({read})?.into()"),
                _ => format!("input.list({read})?"),
            }
        }
    }
}

/// Plain enums and flags are the only types sure to need neither objects nor memory.
fn needs_context(named: &Named) -> bool {
    !matches!(named.kind, Kind::Enum(_) | Kind::Flags(_))
}

pub fn converter(named: &Named, wanted: &mut Wanted) -> Converter {
    let mut converter = Converter::of(named);
    let name = string_literal(&named.name);
    let absent = |entry: &str| format!("return Err(absent({}))", qualified(named, entry));
    let unknown =
        || Arm::giving("other", format!("return Err(DecodeError::unknown({name}, other).into())"));
    match &named.kind {
        Kind::Enum(entries) => {
            converter.scrutinee = Some("input.u64()?".into());
            let arms = entries.iter().map(|entry| match entry.is_present {
                true => Arm::giving(entry.value.to_string(), spell::path_to(named, &entry.name)),
                false => Arm::giving(entry.value.to_string(), absent(&entry.name)),
            });
            converter.arms = arms.chain([unknown()]).collect();
        }
        Kind::Flags(entries) => {
            converter.steps.push("let bits = input.u64()?;".into());
            converter.steps.push(format!("let mut value = {};", spell::path_to(named, "empty()")));
            for entry in entries {
                let action = match entry.is_present {
                    true => format!("value |= {}", spell::path_to(named, &entry.name)),
                    false => absent(&entry.name),
                };
                converter.steps.push(format!("if bits & {:#x} != 0 {{ {action}; }}", entry.value));
            }
            converter.tail = Some("value".into());
        }
        Kind::Class(fields) => {
            converter.steps = locals(named, fields, wanted);
            let present = fields.iter().filter(|field| field.is_present);
            if named.native.is_some() {
                converter.literal = named.native.clone();
                converter.fields = present.map(|f| spell::initializer(f, &f.local)).collect();
            } else {
                let locals: Vec<_> = present.map(|field| field.local.as_str()).collect();
                converter.tail = Some(format!("({})", locals.join(", ")));
            }
        }
        Kind::Union { variants, .. } => {
            converter.scrutinee = Some("input.variant()?".into());
            let arms =
                variants.iter().enumerate().map(|(position, variant)| match variant.is_present {
                    true => arm(named, position, variant, wanted),
                    false => Arm::giving(position.to_string(), absent(&variant.name)),
                });
            converter.arms = arms.chain([unknown()]).collect();
        }
        Kind::Glue => {}
    }
    let result = Speller::tied(Handles::Public).named(named);
    if needs_context(named) {
        let arms = converter.arms.iter().flat_map(|arm| arm.steps.iter().chain(&arm.value));
        let uses_context = converter.steps.iter().chain(arms).any(|code| mentions_context(code));
        let borrows = result.contains("'a");
        let (data, scope) = if borrows { ("'d", "'a") } else { ("'_", "'_") };
        converter.generics = if borrows { "<'a, 'd: 'a>" } else { "" };
        converter.params.push(format!("input: &mut Decoder<{data}>"));
        converter
            .params
            .push(format!("{}cx: Context<{scope}>", if uses_context { "" } else { "_" }));
    } else {
        converter.params.push("input: &mut Decoder<'_>".into());
    }
    converter.result = Some(result);
    converter
}

/// Whether generated code uses `cx`, a name that no parameter or field is given.
pub fn mentions_context(code: &str) -> bool {
    code.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == "cx")
}

fn arm(owner: &Named, position: usize, variant: &Member, wanted: &mut Wanted) -> Arm {
    let fields = spell::flattened(variant);
    let steps = fields.map(|fields| locals(owner, fields, wanted)).unwrap_or_default();
    let payload = match variant.shape {
        _ if fields.is_some() => String::new(),
        Shape::Void => String::new(),
        _ => value(&variant.shape, variant.marks, wanted),
    };
    let mut built = spell::variant_of(owner, variant, payload, |field| field.local.clone());
    if variant.replayed == Replayed::IfTrusted {
        built = format!("cx.if_trusted({built})");
    }
    Arm {
        feature: variant.feature.clone(),
        pattern: position.to_string(),
        steps,
        value: Some(built),
    }
}

/// Statements that read each field into its local, in the order of the trace.
fn locals(owner: &Named, fields: &[Member], wanted: &mut Wanted) -> Vec<String> {
    let statement = |field: &Member| match field.stand_in.as_ref().filter(|_| !field.is_present) {
        None => format!("let {} = {};", field.local, member(field, wanted)),
        Some(stand_in) => stand_in.skip.clone().unwrap_or_else(|| {
            let tests = stand_in.default.iter();
            let tests =
                tests.map(|Primitive(method, value)| format!("input.{method}()? == {value}"));
            let is_default = tests.collect::<Vec<_>>().join(" && ");
            format!(
                "if !({is_default}) {{ return Err(absent({})); }}",
                qualified(owner, &field.name)
            )
        }),
    };
    fields.iter().map(statement).collect()
}

fn qualified(owner: &Named, member: &str) -> String {
    string_literal(&format!("{}.{member}", owner.name))
}
