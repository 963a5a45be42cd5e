//! What crosses the boundary of an API, decided from the checked model.
//!
//! Annotations become typed facts here, and the facts become one [`Schema`]. A target reads those,
//! and never an annotation.

mod breaking;
mod facts;
pub mod layout;
mod observed;
mod reach;
mod rust;
mod schema;
mod shapes;
pub mod tables;

pub use breaking::{Break, breaks};
pub use facts::{CommandFacts, MemberFacts, Sides, TypeFacts};
pub use rust::{Join, RustFacts, Sharing, Storage, Version};
pub use schema::{Schema, wire};
pub use shapes::bit_width;

use crate::diagnostic::{Code, Diagnostic, Problem};
use crate::model::{Api, Builtin, Function, Type, TypeId};
use crate::source::Span;

/// From this many bytes on, a declared array of numbers is recorded as plain bytes.
pub const BULK: u32 = 4096;

/// Fails on something in the description that cannot be recorded.
pub type Result<T> = std::result::Result<T, Box<Problem>>;

fn refusal(api: &Api, span: Span, message: impl Into<String>) -> Box<Problem> {
    Problem::new(Diagnostic::error(Code::BAD_DECLARATION, span, message), &api.sources)
}

/// Whether a command's first parameter is a handle marked `this`, which a record holds apart.
pub fn has_receiver(api: &Api, command: &Function) -> bool {
    command.receiver.is_some()
        && command.params.first().is_some_and(|param| handle_name(api, param.ty).is_some())
}

/// The name of the handle that `ty` is, or is a pseudonym of.
pub fn handle_name(api: &Api, ty: TypeId) -> Option<&str> {
    api.type_decl(api.handle_type(ty)?).map(|decl| decl.name.as_str())
}

/// Whether a slice of `element` is recorded as plain bytes.
pub fn is_byte(api: &Api, element: TypeId) -> bool {
    handle_name(api, element).is_none()
        && matches!(api.shape(element), Type::Builtin(Builtin::U8 | Builtin::Char | Builtin::Void))
}

/// Whether `ty` is an integer or an enum that can be negative.
pub fn is_signed(api: &Api, ty: TypeId) -> bool {
    api.scalar(ty).is_some_and(|it| it.is_integer() && !it.is_unsigned())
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
