//! The registry's types.

use super::declarator::code;
use super::facts::CHAIN_HEADER;
use super::{Element, Parsed, Registry, child_text, children};
use crate::import::declarations::{Enum, Item, Kind, Mark, Record, Ty};
use crate::model::{Builtin, Known};

impl<'a> Registry<'a> {
    /// `None` for what only C needs, such as an `#include`.
    pub(super) fn type_item(&self, name: &str, element: Element<'a>) -> Parsed<'a, Option<Item>> {
        let kind = match element.attribute("category") {
            _ if builtin(name).is_some() => return Ok(None),
            Some("include" | "define") => return Ok(None),
            _ if let Some(original) = element.attribute("alias") => {
                Kind::Alias(self.named(original).ok_or(element)?)
            }
            _ if self.is_opaque(name) => return Ok(Some(Item::opaque(name, Known::Unsure))),
            Some("handle") => return Ok(Some(self.handle(name, element))),
            Some("struct" | "union") => return self.record(name, element).map(Some),
            Some("funcpointer") => Kind::Callback(self.function_pointer(element)?),
            Some("enum") => self.enumeration(name)?,
            Some("bitmask") => {
                match element.attribute("requires").or(element.attribute("bitvalues")) {
                    Some(bits) => Kind::Alias(self.named(bits).ok_or(element)?),
                    None => Kind::Alias(self.target(element)?),
                }
            }
            Some("basetype") if !code(element).contains('*') => Kind::Alias(self.target(element)?),
            Some("basetype") => return Ok(Some(Item::opaque(name, Known::Unsure))),
            Some(_) => return Err(element),
            None => match platform_type(name) {
                Some(Ty::Pointer { .. }) => return Ok(Some(Item::opaque(name, Known::Unsure))),
                Some(ty) => Kind::Alias(ty),
                None => Kind::LeftOut("a header outside the registry declares it".to_owned()),
            },
        };
        Ok(Some(Item::new(name, kind)))
    }

    pub(super) fn named(&self, name: &str) -> Option<Ty> {
        builtin(name).or_else(|| self.types.contains_key(name).then(|| Ty::Named(name.to_owned())))
    }

    /// Whether it is a window system's object, which Vulkan only ever takes a pointer to.
    pub(super) fn is_opaque(&self, name: &str) -> bool {
        let Some(&element) = self.types.get(name) else { return false };
        match element.attribute("category") {
            Some("basetype") => {
                child_text(element, "type").is_none() && !code(element).contains('*')
            }
            None => {
                builtin(name).or(platform_type(name)).is_none() && !name.starts_with("StdVideo")
            }
            Some(_) => false,
        }
    }

    pub(super) fn category(&self, ty: &Ty) -> Option<&'a str> {
        let Ty::Named(name) = ty else { return None };
        self.types.get(name.as_str())?.attribute("category")
    }

    /// The `T` of `typedef T NAME;`.
    fn target(&self, element: Element<'a>) -> Parsed<'a, Ty> {
        child_text(element, "type").and_then(|name| self.named(name)).ok_or(element)
    }

    /// A dispatchable handle is a pointer, and any other is a number.
    fn handle(&self, name: &str, element: Element<'a>) -> Item {
        let mut item = Item::opaque(name, Known::Handle);
        if child_text(element, "type") != Some("VK_DEFINE_HANDLE") {
            item.kind = Kind::Pseudonym(Ty::Builtin(Builtin::U64));
        }
        let parent = element.attribute("parent").filter(|it| self.types.contains_key(it));
        item.marks.extend(parent.map(|parent| Mark::new(Known::Parent, [parent])));
        item
    }

    fn enumeration(&self, name: &str) -> Parsed<'a, Kind> {
        let entries = self.values.entries(name)?;
        let base = match entries.iter().any(|entry| entry.value < 0) {
            _ if self.values.is_wide(name) => Builtin::U64,
            true => Builtin::S32,
            false => Builtin::U32,
        };
        Ok(match entries.is_empty() {
            true => Kind::Alias(Ty::Builtin(base)),
            false => Kind::Enum(Enum { base, is_flags: name.contains("FlagBits"), entries }),
        })
    }

    fn record(&self, name: &str, element: Element<'a>) -> Parsed<'a, Item> {
        let mut fields = self.members(element, "member")?;
        if let Some(tag) = fields.first_mut().filter(|_| name == CHAIN_HEADER) {
            tag.marks.push(Known::Tag.into());
        }
        let mut item = Item::new(name, Kind::Record(Record { fields, measured: None }));
        if element.attribute("category") == Some("union") {
            item.marks.push(Known::Union.into());
        }
        let tag = children(element, "member").next().and_then(|it| it.attribute("values"));
        let tag = tag.filter(|tag| element.has_attribute("structextends") && self.values.has(tag));
        item.marks.extend(tag.map(|tag| Mark::new(Known::Link, [CHAIN_HEADER, tag])));
        Ok(item)
    }
}

fn builtin(name: &str) -> Option<Ty> {
    Some(Ty::Builtin(match name {
        "void" => Builtin::Void,
        "char" => Builtin::Char,
        "int" => Builtin::S32,
        "float" => Builtin::F32,
        "double" => Builtin::F64,
        _ => return Ty::standard(name),
    }))
}

/// The types of other headers that Vulkan takes by value, as a 64-bit system has them.
fn platform_type(name: &str) -> Option<Ty> {
    let is_video_enum = name.starts_with("StdVideo")
        && ["Idc", "Level", "Profile"].iter().any(|end| name.ends_with(end));
    Some(match name {
        "Window" | "VisualID" | "RROutput" | "GgpFrameToken" => Ty::Builtin(Builtin::U64),
        "xcb_window_t" | "xcb_visualid_t" | "DWORD" | "zx_handle_t" | "GgpStreamDescriptor" => {
            Ty::Builtin(Builtin::U32)
        }
        _ if is_video_enum => Ty::Builtin(Builtin::U32),
        "HANDLE" | "HINSTANCE" | "HMONITOR" | "HWND" | "LPCWSTR" => Ty::VOID.pointer(false),
        _ => return None,
    })
}
