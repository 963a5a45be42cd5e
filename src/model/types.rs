//! Types, each stored once and known by its id.

use std::ops::{Index, RangeInclusive};

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::{CallbackId, ClassId, EnumId, Id, PseudonymId, UnionId};

/// An interned type. Two types are the same exactly when their ids are equal.
pub type TypeId = Id<Type>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Builtin(Builtin),
    Enum(EnumId),
    Class(ClassId),
    Union(UnionId),
    Callback(CallbackId),
    Pseudonym(PseudonymId),
    /// `T*` or `const T*`, into application memory.
    Pointer {
        to: TypeId,
        is_const: bool,
    },
    /// `T[]`
    Slice(TypeId),
    /// `T[N]`
    Array {
        element: TypeId,
        len: u32,
    },
    /// `ref!T`
    Reference(TypeId),
    /// `optional!T`
    Optional(TypeId),
    /// `map!(K, V)` or `dense_map!(K, V)`
    Map {
        key: TypeId,
        value: TypeId,
        is_dense: bool,
    },
    /// Stands for a type that has an error. Nothing in a checked API has it.
    Error,
}

macro_rules! builtins {
    ($($variant:ident $constant:ident $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Builtin {
            $($variant,)*
        }

        impl Builtin {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }

        impl TypeId {
            $(pub const $constant: Self = Builtin::$variant.id();)*
            pub const ERROR: Self = Self::from_index(Builtin::ALL.len());
        }
    };
}

builtins! {
    Void VOID "void",
    Any ANY "any",
    String STRING "string",
    Message MESSAGE "message",
    Bool BOOL "bool",
    Char CHAR "char",
    Int INT "int",
    Uint UINT "uint",
    Size SIZE "size",
    S8 S8 "s8",
    U8 U8 "u8",
    S16 S16 "s16",
    U16 U16 "u16",
    S32 S32 "s32",
    U32 U32 "u32",
    S64 S64 "s64",
    U64 U64 "u64",
    F32 F32 "f32",
    F64 F64 "f64",
}

impl Builtin {
    pub const fn id(self) -> TypeId {
        TypeId::from_index(self as usize)
    }

    /// An integer's width. `int`, `uint` and `size` have 64 bits.
    pub fn integer_bits(self) -> Option<u32> {
        match self {
            Self::S8 | Self::U8 => Some(8),
            Self::S16 | Self::U16 => Some(16),
            Self::S32 | Self::U32 => Some(32),
            Self::S64 | Self::U64 | Self::Int | Self::Uint | Self::Size => Some(64),
            _ => None,
        }
    }

    /// The values of an integer type.
    pub fn range(self) -> Option<RangeInclusive<i128>> {
        let count = 1i128 << self.integer_bits()?;
        Some(if self.is_unsigned() { 0..=count - 1 } else { -count / 2..=count / 2 - 1 })
    }

    pub fn is_integer(self) -> bool {
        self.integer_bits().is_some()
    }

    /// One of `s8` to `u64`.
    pub fn is_sized_integer(self) -> bool {
        self.is_integer() && !matches!(self, Self::Int | Self::Uint | Self::Size)
    }

    pub fn is_unsigned(self) -> bool {
        matches!(self, Self::U8 | Self::U16 | Self::U32 | Self::U64 | Self::Uint | Self::Size)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    pub fn is_number(self) -> bool {
        self.is_integer() || self.is_float()
    }
}

/// Every type, interned by structure, with its display name. A type comes after its parts.
#[derive(Clone, Debug)]
pub struct Types {
    names: IndexMap<Type, String, FxBuildHasher>,
}

impl Types {
    /// Adds a declared type under its name.
    pub fn declare(&mut self, ty: Type, name: String) -> TypeId {
        TypeId::from_index(self.names.insert_full(ty, name).0)
    }

    /// Finds or adds a type built from others. A pointer and its slice always exist together.
    pub fn intern(&mut self, ty: Type) -> TypeId {
        if let Some(id) = self.find(ty) {
            return id;
        }
        let id = self.declare(ty, self.display_name(ty));
        match ty {
            Type::Pointer { to, .. } => _ = self.intern(Type::Slice(to)),
            Type::Slice(to) => _ = self.intern(Type::Pointer { to, is_const: false }),
            _ => {}
        }
        id
    }

    pub fn find(&self, ty: Type) -> Option<TypeId> {
        self.names.get_index_of(&ty).map(TypeId::from_index)
    }

    /// `T[]` for `T*` or `const T*`.
    pub fn slice_of(&self, pointer: TypeId) -> Option<TypeId> {
        let Type::Pointer { to, .. } = self[pointer] else { return None };
        self.find(Type::Slice(to))
    }

    /// `T*` for `T[]`.
    pub fn pointer_of(&self, slice: TypeId) -> Option<TypeId> {
        let Type::Slice(to) = self[slice] else { return None };
        self.find(Type::Pointer { to, is_const: false })
    }

    /// The display name, such as `U32ːu8ᵐ`. Different types can share one.
    pub fn name(&self, id: TypeId) -> &str {
        &self.names[id.index()]
    }

    /// The type as a description would write it, such as `map!(u32, u8)`.
    pub fn spelling(&self, id: TypeId) -> String {
        // A suffix would otherwise join the argument of `ref!T`.
        let before_suffix = |id| match self[id] {
            Type::Reference(to) => format!("ref!({})", self.spelling(to)),
            Type::Optional(to) => format!("optional!({})", self.spelling(to)),
            _ => self.spelling(id),
        };
        match self[id] {
            Type::Pointer { to, is_const: false } => format!("{}*", before_suffix(to)),
            Type::Pointer { to, is_const: true } => match self[to] {
                Type::Pointer { .. } | Type::Slice(_) | Type::Array { .. } => {
                    format!("{} const*", before_suffix(to))
                }
                _ => format!("const {}*", before_suffix(to)),
            },
            Type::Slice(element) => format!("{}[]", before_suffix(element)),
            Type::Array { element, len } => format!("{}[{len}]", before_suffix(element)),
            Type::Reference(to) => format!("ref!{}", self.spelling(to)),
            Type::Optional(to) => format!("optional!{}", self.spelling(to)),
            Type::Map { key, value, is_dense } => {
                let dense = if is_dense { "dense_" } else { "" };
                format!("{dense}map!({}, {})", self.spelling(key), self.spelling(value))
            }
            _ => self.name(id).to_owned(),
        }
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (TypeId, Type)> {
        (0..self.names.len()).map(TypeId::from_index).map(|id| (id, self[id]))
    }

    fn display_name(&self, ty: Type) -> String {
        let up = |id, mark: &str| {
            let mut rest = self.name(id).chars();
            let mut name = String::with_capacity(rest.as_str().len() + mark.len());
            name.extend(rest.next().into_iter().flat_map(char::to_uppercase));
            name + rest.as_str() + mark
        };
        match ty {
            Type::Pointer { to, is_const } => up(to, if is_const { "ᶜᵖ" } else { "ᵖ" }),
            Type::Slice(element) => up(element, "ˢ"),
            Type::Array { element, len } => up(element, &format!("ː{len}ᵃ")),
            Type::Reference(to) => up(to, "ʳ"),
            Type::Optional(to) => up(to, "ᵒ"),
            Type::Map { key, value, is_dense } => {
                up(key, "ː") + self.name(value) + if is_dense { "_dense_ᵐ" } else { "ᵐ" }
            }
            Type::Builtin(builtin) => builtin.name().to_owned(),
            _ => "{unknown}".to_owned(),
        }
    }
}

impl Default for Types {
    fn default() -> Self {
        let mut types = Self { names: IndexMap::default() };
        for &builtin in Builtin::ALL {
            types.intern(Type::Builtin(builtin));
        }
        types.intern(Type::Error);
        types
    }
}

impl Index<TypeId> for Types {
    type Output = Type;

    fn index(&self, id: TypeId) -> &Type {
        self.names.get_index(id.index()).map_or(&Type::Error, |(ty, _)| ty)
    }
}
