//! Spells the library's types, and the expressions that hold their values.

use serde::Serialize;

use super::binding::{Kind, LIBRARY, Marks, Member, Named, Object, Shape, Side, Storage};

/// The form that handles take in a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Handles {
    /// The backend's own, as its methods receive them.
    Backend,
    /// Those of the public API.
    Public,
    /// Their ids.
    Ids,
}

/// Spells types with one form of handle and one lifetime.
#[derive(Clone, Copy)]
pub struct Speller {
    pub handles: Handles,
    /// `None` leaves lifetimes to be inferred.
    pub lifetime: Option<&'static str>,
}

impl Speller {
    pub fn elided(handles: Handles) -> Self {
        Self { handles, lifetime: None }
    }

    pub fn tied(handles: Handles) -> Self {
        Self { handles, lifetime: Some("'a") }
    }

    pub fn shape(self, shape: &Shape, marks: Marks) -> String {
        match shape {
            Shape::Void => "()".into(),
            Shape::Scalar(name) if marks.nonzero => format!("std::num::NonZero<{name}>"),
            Shape::Scalar(name) => (*name).into(),
            Shape::Text => self.stored("str", "String", marks),
            Shape::Bytes | Shape::Readback => self.stored("[u8]", "Vec<u8>", marks),
            Shape::Handle(object) => match self.handles {
                Handles::Ids => "u64".into(),
                Handles::Backend if !marks.public => self.reference(&backend_handle(object)),
                _ => self.reference(&object.native),
            },
            Shape::Named(named) if marks.borrowed => self.reference(&self.named(named)),
            Shape::Named(named) => self.named(named),
            Shape::Opaque(native) | Shape::Callback { native, .. } => native.clone(),
            Shape::Optional(inner) => format!("Option<{}>", self.shape(inner, marks)),
            Shape::Array(element, len) => format!("[{}; {len}]", self.shape(element, marks)),
            Shape::List(element) => {
                let element = self.shape(element, marks.of_elements());
                match marks.iterator {
                    true => format!("&mut dyn Iterator<Item = {element}>"),
                    false => {
                        self.stored(&format!("[{element}]"), &format!("Vec<{element}>"), marks)
                    }
                }
            }
        }
    }

    pub fn named(self, named: &Named) -> String {
        let arguments = match (&named.argument, &named.native, &named.kind) {
            (_, None, Kind::Class(fields)) => {
                let public = Self { handles: Handles::Public, ..self };
                let fields: Vec<_> =
                    fields.iter().map(|f| public.shape(&f.shape, f.marks)).collect();
                return format!("({})", fields.join(", "));
            }
            (Some(argument), ..) => vec![self.shape(argument, Marks::default())],
            _ => vec![self.lifetime.unwrap_or("'_").to_owned(); named.facts.lifetimes],
        };
        let path = named.native.as_deref().unwrap_or_default();
        if arguments.is_empty() { path.into() } else { format!("{path}<{}>", arguments.join(", ")) }
    }

    pub fn reference(self, to: &str) -> String {
        self.lifetime.map_or_else(|| format!("&{to}"), |lifetime| format!("&{lifetime} {to}"))
    }

    fn stored(self, unsized_form: &str, owned_form: &str, marks: Marks) -> String {
        match marks.storage {
            Storage::Borrowed => self.reference(unsized_form),
            Storage::Cow => {
                format!("std::borrow::Cow<{}, {unsized_form}>", self.lifetime.unwrap_or("'_"))
            }
            Storage::Owned => owned_form.into(),
        }
    }
}

/// The type through which the backend passes an object around.
pub fn backend_handle(object: &Object) -> String {
    format!("{LIBRARY}::custom::Dispatch{}", object.name)
}

/// The type in which one side keeps an object.
pub fn kept(object: &Object, side: Side) -> String {
    match (object.glue.on(side), object.has_lifetime) {
        (true, _) => format!("glue::{}", object.name),
        (false, true) => format!("{}<'static>", object.native),
        (false, false) => object.native.clone(),
    }
}

/// An expression that is a value, or a reference to one.
#[derive(Clone)]
pub struct Operand {
    pub text: String,
    pub is_reference: bool,
}

impl Operand {
    pub fn place(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_reference: false }
    }

    pub fn behind(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_reference: true }
    }

    /// The field at `position` of the class or tuple that `value` refers to.
    pub fn field(owner: &Named, position: usize, field: &Member) -> Self {
        match owner.native {
            Some(_) => Self::place(format!("value.{}", field.name)),
            None => Self::place(format!("value.{position}")),
        }
    }

    pub fn copied(&self) -> String {
        if self.is_reference { format!("*{}", self.text) } else { self.text.clone() }
    }

    /// A reference that coerces to the one wanted. `is_pointer` says that the value is itself one.
    pub fn borrowed(&self, is_pointer: bool) -> String {
        if self.is_reference || is_pointer { self.text.clone() } else { format!("&{}", self.text) }
    }
}

/// A generated function that converts one named type.
#[derive(Serialize)]
pub struct Converter {
    pub name: String,
    pub feature: Option<String>,
    pub generics: &'static str,
    pub params: Vec<String>,
    pub result: Option<String>,
    /// Statements that come first.
    pub steps: Vec<String>,
    /// What `arms` match on, if there are any.
    pub scrutinee: Option<String>,
    pub arms: Vec<Arm>,
    /// The struct that `fields` make up, if it is returned.
    pub literal: Option<String>,
    pub fields: Vec<String>,
    /// The function's value, where it is neither a match nor a struct.
    pub tail: Option<String>,
}

impl Converter {
    pub fn of(named: &Named) -> Self {
        Self {
            name: named.snake.clone(),
            feature: named.feature.clone(),
            generics: "",
            params: Vec::new(),
            result: None,
            steps: Vec::new(),
            scrutinee: None,
            arms: Vec::new(),
            literal: None,
            fields: Vec::new(),
            tail: None,
        }
    }
}

#[derive(Serialize)]
pub struct Arm {
    pub feature: Option<String>,
    pub pattern: String,
    pub steps: Vec<String>,
    pub value: Option<String>,
}

impl Arm {
    pub fn giving(pattern: impl Into<String>, value: impl Into<String>) -> Self {
        Self {
            feature: None,
            pattern: pattern.into(),
            steps: Vec::new(),
            value: Some(value.into()),
        }
    }
}

/// The path to an entry or a variant.
pub fn path_to(owner: &Named, name: &str) -> String {
    format!("{}::{name}", owner.native.as_deref().unwrap_or_default())
}

/// The fields that a flattened variant holds itself.
pub fn flattened(variant: &Member) -> Option<&[Member]> {
    match &variant.shape {
        Shape::Named(named) if variant.is_flattened => match &named.kind {
            Kind::Class(fields) => Some(fields),
            _ => None,
        },
        _ => None,
    }
}

/// A pattern for the variant, which binds its payload as `value`, or each of its fields.
pub fn pattern(owner: &Named, variant: &Member) -> String {
    let payload = if matches!(variant.shape, Shape::Void) { "" } else { "value" };
    variant_of(owner, variant, payload.into(), |field| field.local.clone())
}

/// The variant, built from `payload` or from a value for each of its own fields.
pub fn variant_of(
    owner: &Named,
    variant: &Member,
    payload: String,
    mut value: impl FnMut(&Member) -> String,
) -> String {
    let path = path_to(owner, &variant.name);
    match flattened(variant) {
        Some(fields) => {
            let fields = fields.iter().filter(|field| field.is_present);
            let fields: Vec<_> = fields.map(|field| initializer(field, &value(field))).collect();
            format!("{path} {{ {} }}", fields.join(", "))
        }
        None if payload.is_empty() => path,
        None => format!("{path}({payload})"),
    }
}

/// `name: value`, or the name alone where they are the same.
pub fn initializer(field: &Member, value: &str) -> String {
    if field.name == value { value.into() } else { format!("{}: {value}", field.name) }
}

/// `|params| body`, or the function itself where the body only passes the parameters on to it.
pub fn closure(params: &str, body: &str) -> String {
    let callee = body.strip_suffix(&format!("({params})"));
    match callee.filter(|callee| !callee.contains(['.', '(', ' '])) {
        Some(callee) => callee.into(),
        None => format!("|{params}| {body}"),
    }
}
