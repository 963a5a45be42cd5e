//! The functions that convert the library's types, as their templates see them.

use std::rc::Rc;

use indexmap::IndexMap;
use serde::Serialize;

use super::expr::Operand;
use super::library::{Kind, Member, Named, Replayed, Shape};

/// The function for one type. `Code` is what it does with each member, and `Own` is the rest of
/// what its template needs.
#[derive(Serialize)]
pub struct Converter<Code, Own> {
    name: String,
    /// The type's name in the description.
    title: String,
    /// The library's path to the type. A tuple has none.
    path: Option<String>,
    feature: Option<String>,
    kind: &'static str,
    entries: Vec<Entry>,
    fields: Vec<Field<Code>>,
    variants: Vec<Variant<Code>>,
    #[serde(flatten)]
    pub own: Own,
}

#[derive(Serialize)]
struct Entry {
    name: String,
    /// As a literal.
    value: String,
    is_present: bool,
}

#[derive(Serialize)]
struct Field<Code> {
    name: String,
    local: String,
    is_present: bool,
    code: Code,
}

#[derive(Serialize)]
struct Variant<Code> {
    name: String,
    feature: Option<String>,
    is_present: bool,
    needs_trust: bool,
    /// A variant holds either one value, or the fields of a class, or nothing.
    has_payload: bool,
    payload: Option<Code>,
    is_flattened: bool,
    fields: Vec<Field<Code>>,
}

impl<Code, Own> Converter<Code, Own> {
    /// `convert` gets each member with the expression for it, in a function that takes `value` and
    /// binds a variant's payload to `value` again, or its fields to their locals.
    pub fn new(named: &Named, own: Own, mut convert: impl FnMut(&Member, Operand) -> Code) -> Self {
        let (mut entries, mut fields, mut variants) = (Vec::new(), Vec::new(), Vec::new());
        let kind = match &named.kind {
            Kind::Enum(all) | Kind::Flags(all) => {
                let is_flags = matches!(named.kind, Kind::Flags(_));
                entries.extend(all.iter().map(|it| Entry {
                    name: it.name.clone(),
                    value: if is_flags { format!("{:#x}", it.value) } else { it.value.to_string() },
                    is_present: it.is_present,
                }));
                if is_flags { "flags" } else { "enum" }
            }
            Kind::Class(all) => {
                fields.extend(all.iter().enumerate().map(|(position, it)| {
                    Field::new(it, convert(it, Operand::field(named, position, it)))
                }));
                "class"
            }
            Kind::Union { variants: all, .. } => {
                variants.extend(all.iter().map(|it| Variant::new(it, &mut convert)));
                "union"
            }
            Kind::Glue => "glue",
        };
        Self {
            name: named.snake.clone(),
            title: named.name.clone(),
            path: named.native.clone(),
            feature: named.feature.clone(),
            kind,
            entries,
            fields,
            variants,
            own,
        }
    }
}

impl<Code> Field<Code> {
    fn new(field: &Member, code: Code) -> Self {
        let (name, local) = (field.name.clone(), field.local.clone());
        Self { name, local, is_present: field.is_present, code }
    }
}

impl<Code> Variant<Code> {
    fn new(variant: &Member, convert: &mut impl FnMut(&Member, Operand) -> Code) -> Self {
        let (mut payload, mut fields) = (None, Vec::new());
        match &variant.shape {
            _ if !variant.is_present => {}
            Shape::Void => {}
            Shape::Named(class)
                if variant.is_flattened
                    && let Kind::Class(all) = &class.kind =>
            {
                let field = |it| Field::new(it, convert(it, Operand::behind(&it.local)));
                fields.extend(all.iter().map(field));
            }
            _ => {
                // Trust is needed for the variant as a whole.
                let held = Member { replayed: Replayed::Always, ..variant.clone() };
                payload = Some(convert(&held, Operand::behind("value")));
            }
        }
        Self {
            name: variant.name.clone(),
            feature: variant.feature.clone(),
            is_present: variant.is_present,
            needs_trust: variant.replayed == Replayed::IfTrusted,
            has_payload: payload.is_some(),
            payload,
            is_flattened: variant.is_flattened,
            fields,
        }
    }
}

/// The types that generated code has called a converter for, so that no other is emitted.
#[derive(Default)]
pub struct Wanted(IndexMap<String, Rc<Named>>);

impl Wanted {
    pub fn add(&mut self, named: &Rc<Named>) {
        self.0.entry(named.snake.clone()).or_insert_with(|| named.clone());
    }

    /// A converter for each wanted type, and for each that those want in turn, sorted by name.
    pub fn converters<Code, Own>(
        mut self,
        convert: fn(&Named, &mut Self) -> Converter<Code, Own>,
    ) -> Vec<Converter<Code, Own>> {
        let mut converters = Vec::new();
        while let Some(named) = self.0.get_index(converters.len()).map(|(_, named)| named.clone()) {
            converters.push(convert(&named, &mut self));
        }
        converters.sort_by(|left, right| left.name.cmp(&right.name));
        converters
    }
}
