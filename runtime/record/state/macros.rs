//! Declarations of a description's types. Each takes the Rust item, with the description's own
//! spelling of a name after `as` where it differs, and implements [`Value`](super::Value) for it.
//!
//! Paths are spelt in full, because a description may declare an `Option` of its own.

/// Declares a class, with the value that each field has in its zero. After its name, `[true]` makes
/// it a C union. After a field's type, a width and a sign make that a bit-field.
#[doc(hidden)]
#[macro_export]
macro_rules! __state_class {
    (
        $(#[$meta:meta])*
        pub struct $name:ident $([$is_union:literal])? {
            $(
                $(#[$field_meta:meta])*
                pub $field:ident $(as $spelt:literal)?: $ty:ty
                $([$width:literal, $is_signed:literal])? $(= $default:expr)?,
            )*
        }
    ) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq)]
        pub struct $name {
            $($(#[$field_meta])* pub $field: $ty,)*
        }

        impl ::std::default::Default for $name {
            fn default() -> Self {
                Self { $($field: $crate::__state_class!(@default $($default)?),)* }
            }
        }

        // A class without fields uses none of the parameters.
        #[allow(unused_mut, unused_variables, clippy::nonminimal_bool)]
        impl $crate::state::Value for $name {
            const LAYOUT: ::std::option::Option<$crate::state::Layout> =
                $crate::state::Layout::of_fields(
                    &[$((
                        <$ty as $crate::state::Value>::LAYOUT,
                        $crate::__state_class!(@width $($width)?),
                    )),*],
                    false $(|| $is_union)?,
                );

            fn zero() -> Self {
                ::std::default::Default::default()
            }

            fn from_bytes(bytes: &[u8]) -> Self {
                let mut fields = $crate::state::Fields::new(false $(|| $is_union)?);
                Self {
                    $($field: $crate::__state_class!(@read fields bytes $($width $is_signed)?),)*
                }
            }

            fn to_bytes(&self, bytes: &mut [u8]) {
                let mut fields = $crate::state::Fields::new(false $(|| $is_union)?);
                $($crate::__state_class!(@write fields bytes &self.$field, $($width $is_signed)?);)*
            }

            fn hash_key(&self, hasher: &mut impl ::std::hash::Hasher) {
                $($crate::state::Value::hash_key(&self.$field, hasher);)*
            }

            fn to_json(&self, writer: &mut $crate::state::JsonWriter) -> $crate::state::Json {
                $crate::state::JsonWriter::object([$(
                    writer.member($crate::__state_class!(@name $field $($spelt)?), &self.$field)
                ),*])
            }
        }
    };
    (@width) => { ::std::option::Option::None };
    (@width $width:literal) => { ::std::option::Option::Some($width) };
    (@read $fields:ident $bytes:ident) => { $fields.read($bytes) };
    (@read $fields:ident $bytes:ident $width:literal $is_signed:literal) => {
        $fields.read_bits($bytes, $width, $is_signed)
    };
    (@write $fields:ident $bytes:ident $value:expr,) => { $fields.write($value, $bytes) };
    (@write $fields:ident $bytes:ident $value:expr, $width:literal $is_signed:literal) => {
        $fields.write_bits($value, $bytes, $width, $is_signed)
    };
    (@name $name:ident) => { ::std::stringify!($name) };
    (@name $name:ident $spelt:literal) => { $spelt };
    (@default) => { $crate::state::zero() };
    (@default $value:expr) => { $value };
}

/// Declares a type of its own over another, as for a handle.
#[doc(hidden)]
#[macro_export]
macro_rules! __state_newtype {
    ($(#[$meta:meta])* pub struct $name:ident(pub $inner:ty);) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq)]
        #[repr(transparent)]
        pub struct $name(pub $inner);

        $crate::__state_newtype!(@value $name, $inner, |this, writer| {
            $crate::state::Value::to_handle_json(&this.0, writer)
        });
    };
    (@value $name:ident, $inner:ty, |$this:ident, $writer:pat_param| $json:block) => {
        impl $crate::state::Value for $name {
            const LAYOUT: ::std::option::Option<$crate::state::Layout> =
                <$inner as $crate::state::Value>::LAYOUT;

            #[inline]
            fn zero() -> Self {
                Self($crate::state::zero())
            }

            #[inline]
            fn from_bytes(bytes: &[u8]) -> Self {
                Self($crate::state::Value::from_bytes(bytes))
            }

            #[inline]
            fn to_bytes(&self, bytes: &mut [u8]) {
                $crate::state::Value::to_bytes(&self.0, bytes);
            }

            #[inline]
            fn hash_key(&self, hasher: &mut impl ::std::hash::Hasher) {
                $crate::state::Value::hash_key(&self.0, hasher);
            }

            fn to_json(&self, $writer: &mut $crate::state::JsonWriter) -> $crate::state::Json {
                let $this = self;
                $json
            }
        }
    };
}

/// Declares an `enum` or a `bitfield`. It is a struct over its integer, because entries may share
/// a value and a cast may give one that has no entry.
#[doc(hidden)]
#[macro_export]
macro_rules! __state_enumeration {
    (
        $(#[$meta:meta])*
        pub $kind:ident $name:ident: $base:ty {
            $($(#[$entry_meta:meta])* $entry:ident $(as $spelt:literal)? = $value:literal,)*
        }
    ) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(transparent)]
        pub struct $name(pub $base);

        impl $name {
            $($(#[$entry_meta])* pub const $entry: Self = Self($value);)*
        }

        $crate::__state_enumeration!(@operators $kind $name);

        impl ::std::fmt::Debug for $name {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                ::std::write!(f, "{}", $crate::state::JsonWriter::value(self))
            }
        }

        $crate::__state_newtype!(@value $name, $base, |this, _| {
            let entries = &[$(($crate::__state_class!(@name $entry $($spelt)?), $value)),*];
            let is_bitfield = ::std::stringify!($kind) == "bitfield";
            $crate::state::JsonWriter::entry(this.0.into(), entries, is_bitfield)
        });
    };
    (@operators enum $name:ident) => {};
    (@operators bitfield $name:ident) => {
        impl $name {
            /// Whether any of `bits` is set.
            #[inline]
            pub const fn intersects(self, bits: Self) -> bool {
                self.0 & bits.0 != 0
            }
        }

        impl ::std::ops::Not for $name {
            type Output = Self;

            #[inline]
            fn not(self) -> Self {
                Self(!self.0)
            }
        }

        $crate::__state_enumeration!(
            @binary $name: BitOr bitor |, BitAnd bitand &, BitXor bitxor ^
        );
    };
    (@binary $name:ident: $($trait:ident $method:ident $operator:tt),*) => {$(
        impl ::std::ops::$trait for $name {
            type Output = Self;

            #[inline]
            fn $method(self, other: Self) -> Self {
                Self(self.0 $operator other.0)
            }
        }
    )*};
}

/// Declares a tagged union, with two accessors for each variant. Its zero is its first variant's.
#[doc(hidden)]
#[macro_export]
macro_rules! __state_union {
    (
        $(#[$meta:meta])*
        pub enum $name:ident {
            $(
                $(#[$variant_meta:meta])*
                $variant:ident($ty:ty) $(as $spelt:literal)? => $get:ident, $get_mut:ident;
            )+
        }
    ) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq)]
        pub enum $name {
            $($(#[$variant_meta])* $variant($ty),)+
        }

        // With one variant, no other can be held.
        #[allow(unreachable_patterns)]
        impl $name {$(
            /// The payload, or an error if another variant is held.
            pub fn $get(&self) -> $crate::state::Result<&$ty> {
                match self {
                    Self::$variant(payload) => $crate::state::ok(payload),
                    _ => $crate::state::fail($crate::state::Fault::WrongVariant(
                        $crate::__state_class!(@name $variant $($spelt)?),
                    )),
                }
            }

            /// The payload for changing, or an error if another variant is held.
            pub fn $get_mut(&mut self) -> $crate::state::Result<&mut $ty> {
                match self {
                    Self::$variant(payload) => $crate::state::ok(payload),
                    _ => $crate::state::fail($crate::state::Fault::WrongVariant(
                        $crate::__state_class!(@name $variant $($spelt)?),
                    )),
                }
            }
        )+}

        impl $crate::state::Value for $name {
            fn zero() -> Self {
                $crate::__state_union!(@first $($variant)+)($crate::state::zero())
            }

            fn hash_key(&self, hasher: &mut impl ::std::hash::Hasher) {
                match self {
                    $(Self::$variant(payload) => $crate::state::Value::hash_key(payload, hasher),)+
                }
            }

            fn to_json(&self, writer: &mut $crate::state::JsonWriter) -> $crate::state::Json {
                $crate::state::JsonWriter::object([match self {
                    $(Self::$variant(payload) => {
                        writer.member($crate::__state_class!(@name $variant $($spelt)?), payload)
                    })+
                }])
            }
        }
    };
    (@first $first:ident $($rest:ident)*) => { Self::$first };
}
