//! What sort of thing a name stands for, as an editor or a page shows it.

use crate::model::{Api, FunctionKind, Target, Type};

/// What a name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Command,
    Class,
    Enum,
    Bitfield,
    Union,
    Callback,
    /// A pseudonym or an alias.
    Type,
    Global,
    /// A define or a label.
    Constant,
    Subroutine,
    Extern,
    Builtin,
    Entry,
    Field,
    Variant,
    Parameter,
    Local,
    Import,
}

impl Kind {
    pub fn of(api: &Api, target: Target) -> Self {
        match target {
            Target::Type(ty) => match api[ty] {
                Type::Class(_) => Self::Class,
                Type::Enum(id) if api[id].is_bitfield => Self::Bitfield,
                Type::Enum(_) => Self::Enum,
                Type::Union(_) => Self::Union,
                Type::Callback(_) => Self::Callback,
                Type::Pseudonym(_) => Self::Type,
                _ => Self::Builtin,
            },
            Target::Function(id) => match api[id].kind {
                FunctionKind::Command => Self::Command,
                FunctionKind::Subroutine => Self::Subroutine,
                FunctionKind::Extern => Self::Extern,
            },
            Target::Generic(_) => Self::Subroutine,
            Target::Alias(_) => Self::Type,
            Target::Entry(..) => Self::Entry,
            Target::Field(..) => Self::Field,
            Target::Variant(..) => Self::Variant,
            Target::Label(_) | Target::Define(_) => Self::Constant,
            Target::Global(_) => Self::Global,
            Target::Param(..) => Self::Parameter,
            Target::Local(..) => Self::Local,
            Target::File(_) => Self::Import,
        }
    }

    pub fn noun(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}
