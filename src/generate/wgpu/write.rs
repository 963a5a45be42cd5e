//! Code that writes the library's values to a trace.

use std::collections::BTreeMap;

use serde::Serialize;

use super::converter::{Converter, Wanted};
use super::expr::{Expr, Operand};
use super::library::{Kind, Marks, Member, Named, Primitive, Shape, Storage};
use super::rust_types::{Handles, TypeWriter};

/// Each member has the calls that write it.
pub type Writer = Converter<Vec<String>, Writing>;

#[derive(Serialize)]
pub struct Writing {
    ty: String,
    /// For an open union, the calls that stand for a variant that it does not list.
    unknown: Option<Vec<String>>,
    /// For an open union, the variants that are recorded whenever the program's build of the
    /// library has them. Each name maps to a declaration of a variant that looks the same.
    look_alikes: BTreeMap<String, String>,
}

pub fn converter(named: &Named, wanted: &mut Wanted) -> Writer {
    let (unknown, look_alikes) = match &named.kind {
        Kind::Union { unknown: Some(unknown), variants } => {
            let look_alikes = variants.iter().filter(|it| it.is_present && it.feature.is_some());
            let look_alikes = look_alikes.filter_map(|it| Some((it.name.clone(), look_alike(it)?)));
            (Some(primitives(unknown)), look_alikes.collect())
        }
        _ => (None, BTreeMap::new()),
    };
    let ty = TypeWriter::elided(Handles::Backend).named(named);
    let own = Writing { ty, unknown, look_alikes };
    Converter::new(named, own, |it, at| member(it, &at, Handles::Backend, wanted))
}

/// Declares a variant like this one, unless it holds a type that itself needs a cargo feature.
fn look_alike(variant: &Member) -> Option<String> {
    let types = TypeWriter { handles: Handles::Backend, lifetime: Some("'static") };
    let spell = |it: &Member| (!it.facts().needs_feature).then(|| types.shape(&it.shape, it.marks));
    let name = &variant.name;
    Some(match &variant.shape {
        Shape::Void => name.clone(),
        Shape::Named(class)
            if variant.is_flattened
                && let Kind::Class(fields) = &class.kind =>
        {
            let fields = fields.iter().filter(|field| field.is_present);
            let fields = fields.map(|field| Some(format!("{}: {}", field.name, spell(field)?)));
            format!("{name} {{ {} }}", fields.collect::<Option<Vec<_>>>()?.join(", "))
        }
        _ => format!("{name}({})", spell(variant)?),
    })
}

/// The calls that write a member to `out`.
pub fn member(member: &Member, at: &Operand, handles: Handles, wanted: &mut Wanted) -> Vec<String> {
    match &member.stand_in {
        Some(stand_in) if !member.is_present => primitives(&stand_in.default),
        _ => Vec::from_iter(
            value(&member.shape, member.marks, at, handles, wanted).map(|it| it.text),
        ),
    }
}

/// An expression that writes the value, unless it takes no bytes.
fn value(
    shape: &Shape,
    marks: Marks,
    at: &Operand,
    handles: Handles,
    wanted: &mut Wanted,
) -> Option<Expr> {
    let text = &at.text;
    let contents = at.borrowed(marks.storage == Storage::Borrowed);
    let mut each = |shape, marks, item| {
        let write = value(shape, marks, &item, handles, wanted);
        write.map_or_else(|| "|_, _| {}".into(), |write| write.closure("out, item"))
    };
    let call = match shape {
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
            let arguments = format!("out, {}", at.borrowed(marks.borrowed));
            return Some(Expr::call(format!("{module}::{}", named.snake), arguments));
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
            let write = value(element, marks, &Operand::behind("item"), handles, wanted)?.text;
            format!("{text}.iter().for_each(|item| {write})")
        }
    };
    Some(call.into())
}

fn primitives(calls: &[Primitive]) -> Vec<String> {
    calls.iter().map(|Primitive(method, argument)| format!("out.{method}({argument})")).collect()
}
