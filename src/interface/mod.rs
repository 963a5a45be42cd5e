//! What crosses the boundary of an API, decided from the checked model.
//!
//! Annotations become typed facts here, and the facts become one [`Schema`]. A target reads those,
//! and never an annotation.

mod breaking;
mod facts;
mod layout;
mod observed;
mod rust;
mod schema;
pub mod tables;

pub use breaking::{Break, breaks};
pub use facts::{CommandFacts, MemberFacts, Sides, TypeFacts};
pub use rust::{Join, RustFacts, Sharing, Storage, Version};
pub use schema::{Schema, wire};

use crate::diagnostic::{Code, Diagnostic, Problem};
use crate::model::{Api, Builtin, Function, Type, TypeId};
use crate::source::Span;

/// Fails on something in the description that cannot be recorded.
pub type Result<T> = std::result::Result<T, Box<Problem>>;

fn refusal(api: &Api, span: Span, message: impl Into<String>) -> Box<Problem> {
    let diagnostic = Diagnostic::error(Code::BAD_DECLARATION, span, message);
    Box::new(Problem { diagnostic, sources: api.sources.clone() })
}

/// Whether a command's first parameter is a handle marked `this`, which a record holds apart.
pub fn has_receiver(api: &Api, command: &Function) -> bool {
    command.receiver.is_some()
        && command.params.first().is_some_and(|param| handle_name(api, param.ty).is_some())
}

/// The name of the handle that `ty` is, or is a pseudonym of.
pub fn handle_name(api: &Api, ty: TypeId) -> Option<&str> {
    api.type_decl(handle_type(api, ty)?).map(|decl| decl.name.as_str())
}

/// The handle that `ty` is, or is a pseudonym of.
pub fn handle_type(api: &Api, mut ty: TypeId) -> Option<TypeId> {
    while let Type::Pseudonym(id) = api[ty] {
        if api[id].is_handle() {
            return Some(ty);
        }
        ty = api[id].target;
    }
    None
}

/// Whether a slice of `element` is recorded as plain bytes.
pub fn is_byte(api: &Api, element: TypeId) -> bool {
    handle_name(api, element).is_none()
        && matches!(api.shape(element), Type::Builtin(Builtin::U8 | Builtin::Char | Builtin::Void))
}

/// What `ty` points to, without pseudonyms, and whether that is constant. A handle is no pointer.
pub fn pointee(api: &Api, ty: TypeId) -> Option<(TypeId, bool)> {
    match api.shape(ty) {
        _ if handle_name(api, ty).is_some() => None,
        Type::Pointer { to, is_const } => Some((plain(api, to), is_const)),
        _ => None,
    }
}

/// `ty` without its pseudonyms, unless it is a handle.
fn plain(api: &Api, ty: TypeId) -> TypeId {
    handle_name(api, ty).map_or(api.underlying(ty), |_| ty)
}
