//! Spells the library's types in Rust.

use super::library::{Kind, LIBRARY, Marks, Named, Object, Shape, Side, Storage};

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
pub struct TypeWriter {
    pub handles: Handles,
    /// `None` leaves lifetimes to be inferred.
    pub lifetime: Option<&'static str>,
}

impl TypeWriter {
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

/// Whether [`TypeWriter::named`] gives the type a lifetime.
pub fn borrows(named: &Named) -> bool {
    match (&named.argument, &named.native, &named.kind) {
        (_, None, Kind::Class(fields)) => {
            fields.iter().any(|it| shape_borrows(&it.shape, it.marks))
        }
        (Some(argument), ..) => shape_borrows(argument, Marks::default()),
        _ => named.facts.lifetimes > 0,
    }
}

fn shape_borrows(shape: &Shape, marks: Marks) -> bool {
    match shape {
        Shape::Named(named) => marks.borrowed || borrows(named),
        Shape::Optional(inner) | Shape::Array(inner, _) => shape_borrows(inner, marks),
        Shape::List(element) if marks.storage == Storage::Owned => {
            shape_borrows(element, marks.of_elements())
        }
        _ => shape.facts(marks).lifetimes > 0,
    }
}
