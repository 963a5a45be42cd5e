//! The whole description as users' templates see it. `docs/templates.md` gives the shape.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::{Serialize, Serializer};
use tera::Value;

use super::Error;
use crate::analyze::graphs::{components, type_parts};
use crate::analyze::uses::{Analysis, Report};
use crate::dump;
use crate::model::{Api, Builtin, Type, TypeId};

/// The value of the variable `model`: the dump, with types given by their spellings, and tables in
/// which to look up those and what each command uses.
pub fn model(api: &Api) -> Result<Value, Error> {
    #[derive(Serialize)]
    struct Model<'a, Dump> {
        #[serde(flatten)]
        dump: Dump,
        #[serde(serialize_with = "in_order")]
        types: IndexMap<&'a str, Shape<'a>>,
        uses: BTreeMap<String, Report>,
    }
    let spellings: Vec<_> = api.types.iter().map(|(ty, _)| api.types.spelling(ty)).collect();
    let analysis = Analysis::new(api);
    let uses = api.commands().map(|(id, _)| analysis.report(id)).map(|it| (it.command, it.uses));
    let dump = dump::with_type_names(api, &spellings);
    Ok(Value::try_from_serializable(&Model {
        dump,
        types: shapes(api, &spellings),
        uses: uses.collect(),
    })?)
}

fn in_order<S: Serializer>(types: &IndexMap<&str, Shape<'_>>, out: S) -> Result<S::Ok, S::Error> {
    out.collect_map(types)
}

#[derive(Default, Serialize)]
struct Shape<'a> {
    kind: &'static str,
    /// Whether C can hold it, since nothing in it lives only in the model.
    plain: bool,
    /// A declared type's position in the list of its kind.
    #[serde(skip_serializing_if = "Option::is_none")]
    index: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    of: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    key: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    length: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    r#const: Option<bool>,
}

/// Every type, in an order in which C could declare them once its structs are announced.
fn shapes<'a>(api: &Api, spellings: &'a [String]) -> IndexMap<&'a str, Shape<'a>> {
    let needs = |ty: TypeId| {
        let is_indirect =
            matches!(api[ty], Type::Pointer { .. } | Type::Reference(_) | Type::Callback(_));
        let mut parts = type_parts(api, ty);
        parts.retain(|&part| !(is_indirect && matches!(api[part], Type::Class(_))));
        parts
    };
    let order = components(spellings.len(), needs).into_iter().flat_map(|it| it.members);
    let (mut shapes, mut is_plain) = (IndexMap::new(), vec![false; spellings.len()]);
    for ty in order {
        let spelt = |ty: TypeId| Some(spellings[ty.index()].as_str());
        let parts_are_plain = type_parts(api, ty).iter().all(|part| is_plain[part.index()]);
        let new = |kind, plain, index| Shape { kind, plain, index, ..Shape::default() };
        let around = |kind, plain, of| Shape { of: spelt(of), ..new(kind, plain, None) };
        let shape = match api[ty] {
            Type::Builtin(Builtin::Any | Builtin::Message | Builtin::String) => {
                new("builtin", false, None)
            }
            Type::Builtin(_) => new("builtin", true, None),
            Type::Enum(id) => {
                Shape { of: spelt(api[id].base.id()), ..new("enum", true, Some(id.index())) }
            }
            Type::Class(id) => new("class", parts_are_plain, Some(id.index())),
            Type::Union(id) => new("union", false, Some(id.index())),
            Type::Callback(id) => new("callback", true, Some(id.index())),
            Type::Pseudonym(id) => Shape {
                index: Some(id.index()),
                ..around("pseudonym", parts_are_plain, api[id].target)
            },
            Type::Pointer { to, is_const } => {
                Shape { r#const: Some(is_const), ..around("pointer", true, to) }
            }
            Type::Array { element, len } => {
                Shape { length: Some(len), ..around("array", parts_are_plain, element) }
            }
            Type::Slice(element) => around("slice", false, element),
            Type::Reference(to) => around("reference", false, to),
            Type::Optional(value) => around("optional", false, value),
            Type::Map { key, value, .. } => {
                Shape { key: spelt(key), ..around("map", false, value) }
            }
            Type::Error => continue,
        };
        is_plain[ty.index()] = shape.plain;
        // A declared type hides a builtin of its name.
        if shape.index.is_some() || !shapes.contains_key(spellings[ty.index()].as_str()) {
            shapes.insert(spellings[ty.index()].as_str(), shape);
        }
    }
    shapes
}
