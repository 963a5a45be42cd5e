//! The Rust type of each of a description's types.

use std::ops::Index;

use super::symbols::Symbols;
use crate::analyze::graphs::{components, type_parts};
use crate::model::{Api, Builtin, Constant, Expr, ExprKind, Node, Type, TypeId};

/// An array of more bytes than this lives on the heap.
const LARGEST_PLAIN_ARRAY: u64 = 4096;
/// The most bytes of one value on the stack.
pub const MAX_STACK_BYTES: u64 = 64 << 10;
/// The most bytes of one value, with its arrays.
pub const MAX_VALUE_BYTES: u64 = 256 << 20;
/// The most types inside one another by value. rustc gives up at about 128.
const MAX_VALUE_DEPTH: u32 = 32;
/// The most expressions in a class's defaults, with those of the classes that they build.
const MAX_DEFAULT_NODES: u64 = 100_000;
/// The longest `make` that counts as a constant.
const LONGEST_CONSTANT_MAKE: i128 = 4096;

/// How one type is spelt and held.
#[derive(Clone, Debug, Default)]
pub struct RustType {
    pub name: String,
    pub is_copy: bool,
    /// Whether a pseudonym is a struct of its own. The others are aliases.
    pub is_newtype: bool,
    /// Whether an array lives on the heap.
    pub is_large: bool,
    /// For each field of a class, whether its default is part of the class's zero.
    pub constant_defaults: Vec<bool>,
    stack_bytes: u64,
    all_bytes: u64,
    /// What the defaults in its zero allocate.
    made_bytes: u64,
    default_nodes: u64,
    depth: u32,
}

pub struct RustTypes(Vec<RustType>);

impl Index<TypeId> for RustTypes {
    type Output = RustType;

    fn index(&self, id: TypeId) -> &RustType {
        &self.0[id.index()]
    }
}

/// The Rust name of a builtin type.
pub fn scalar_name(builtin: Builtin) -> &'static str {
    match builtin {
        Builtin::Void => "()",
        Builtin::Any | Builtin::Message => "rt::Any",
        Builtin::String => "rt::Text",
        Builtin::Char => "u8",
        Builtin::S8 => "i8",
        Builtin::S16 => "i16",
        Builtin::S32 => "i32",
        Builtin::S64 | Builtin::Int => "i64",
        Builtin::Uint | Builtin::Size => "u64",
        other => other.name(),
    }
}

/// Whether values of `ty` carry their type with them.
pub fn is_dynamic(api: &Api, ty: TypeId) -> bool {
    matches!(api.shape(ty), Type::Builtin(Builtin::Any | Builtin::Message))
}

/// The types whose zero must exist before that of `ty` can.
fn needed_for_zero(api: &Api, ty: TypeId) -> Vec<TypeId> {
    fn mentioned(api: &Api, node: Node<'_>, types: &mut Vec<TypeId>) {
        if let Node::Expr(expr) = node {
            types.push(expr.ty);
            if let (ExprKind::Make(_), Type::Slice(element)) = (&expr.kind, api.shape(expr.ty)) {
                types.push(element);
            }
        }
        node.for_each_child(|child| mentioned(api, child, types));
    }
    let mut types = held_by_value(api, ty);
    if let Type::Class(id) = api[ty] {
        let defaults = api[id].fields.iter().filter_map(|field| field.default.as_ref());
        defaults.for_each(|value| mentioned(api, Node::Expr(value), &mut types));
    }
    types
}

/// The types whose values lie inside one of `ty`. The resolver has refused cycles among them.
fn held_by_value(api: &Api, ty: TypeId) -> Vec<TypeId> {
    match api[ty] {
        Type::Class(_)
        | Type::Union(_)
        | Type::Pseudonym(_)
        | Type::Array { .. }
        | Type::Optional(_) => type_parts(api, ty),
        _ => Vec::new(),
    }
}

impl RustTypes {
    pub fn new(api: &Api, symbols: &Symbols) -> Self {
        let count = api.types.iter().len();
        let mut types = Self(vec![RustType::default(); count]);
        for ty in
            components(count, |ty| held_by_value(api, ty)).into_iter().flat_map(|it| it.members)
        {
            let inside = held_by_value(api, ty).into_iter().map(|part| types[part].depth).max();
            let is_alias = matches!(api[ty], Type::Pseudonym(id) if !api[id].is_handle());
            let depth = inside.map_or(0, |depth| depth + u32::from(!is_alias));
            types.0[ty.index()] = RustType { depth, ..types.measure(api, ty) };
        }
        for group in components(count, |ty| needed_for_zero(api, ty)) {
            for ty in group.members {
                types.weigh_defaults(api, ty);
                let Type::Class(id) = api[ty] else { continue };
                // A zero that built another of its own class would never be finished.
                let is_constant = |value: &Expr| match group.is_cycle {
                    true => api.constant(value).is_some() || matches!(value.kind, ExprKind::Null),
                    false => types.is_constant(api, value),
                };
                let fields = api[id].fields.iter();
                let known =
                    fields.map(|field| field.default.as_ref().is_none_or(is_constant)).collect();
                types.0[ty.index()].constant_defaults = known;
            }
        }
        // Rust has no recursive aliases.
        let spelt_with = |ty| match api[ty] {
            Type::Class(_) | Type::Union(_) | Type::Callback(_) => Vec::new(),
            _ => type_parts(api, ty),
        };
        for group in components(count, spelt_with) {
            for ty in group.members {
                if let Type::Pseudonym(id) = api[ty] {
                    types.0[ty.index()].is_newtype = group.is_cycle || api[id].is_handle();
                }
            }
        }
        for (id, _) in api.types.iter() {
            types.0[id.index()].name = types.spell(api, symbols, id);
        }
        types
    }

    /// Whether `count` elements are so few, and so light, that making them need not be counted.
    pub fn is_small(&self, api: &Api, element: TypeId, count: &Expr) -> bool {
        let bytes = self[element].all_bytes.saturating_add(self[element].made_bytes);
        Self::small_count(api, count).is_some_and(|n| bytes.saturating_mul(n) <= MAX_VALUE_BYTES)
    }

    /// Why a value of `ty` cannot be held, if it cannot.
    pub fn excess(&self, ty: TypeId) -> Option<String> {
        match &self[ty] {
            it if it.all_bytes.saturating_add(it.made_bytes) > MAX_VALUE_BYTES => {
                Some(format!("{} MiB", MAX_VALUE_BYTES >> 20))
            }
            it if it.depth > MAX_VALUE_DEPTH => Some(format!("{MAX_VALUE_DEPTH} types deep")),
            it if it.default_nodes > MAX_DEFAULT_NODES => {
                Some(format!("{MAX_DEFAULT_NODES} expressions in its defaults"))
            }
            it if it.stack_bytes > MAX_STACK_BYTES => {
                Some(format!("{} KiB outside its large arrays", MAX_STACK_BYTES >> 10))
            }
            _ => None,
        }
    }

    /// Whether `expr` can be evaluated with no state and cannot fail.
    pub fn is_constant(&self, api: &Api, expr: &Expr) -> bool {
        let is_constant = |expr| self.is_constant(api, expr);
        match &expr.through_defines().kind {
            _ if api.constant(expr).is_some() => true,
            ExprKind::Null => true,
            ExprKind::New(value) => is_constant(value),
            ExprKind::Make(count) => {
                matches!(api.shape(expr.ty), Type::Slice(of) if self.is_small(api, of, count))
            }
            ExprKind::Array(elements) => elements.iter().all(is_constant),
            ExprKind::Union { payload, .. } => payload.as_deref().is_none_or(is_constant),
            ExprKind::Cast(value) => {
                let target = match api.shape(expr.ty) {
                    Type::Optional(held) => held,
                    _ => expr.ty,
                };
                api.underlying(target) == api.underlying(value.ty) && is_constant(value)
            }
            ExprKind::Class { class, fields } => {
                let mut known = self[api[*class].ty].constant_defaults.clone();
                fields.iter().for_each(|(index, value)| known[*index] = is_constant(value));
                !known.contains(&false)
            }
            _ => false,
        }
    }

    fn small_count(api: &Api, count: &Expr) -> Option<u64> {
        match api.constant(count)? {
            Constant::Int(count @ 0..=LONGEST_CONSTANT_MAKE) => count.try_into().ok(),
            _ => None,
        }
    }

    /// The structs around the value of a `ty`, outermost first, without an enum's own.
    pub fn newtypes<'a>(&'a self, api: &'a Api, ty: TypeId) -> impl Iterator<Item = TypeId> + 'a {
        let target = |ty: &TypeId| match api[*ty] {
            Type::Pseudonym(id) => Some(api[id].target),
            _ => None,
        };
        std::iter::successors(Some(ty), target).filter(|&ty| self[ty].is_newtype)
    }

    /// Whether Rust sees one type in `a` and `b`, as far as their outermost layer shows.
    pub fn is_same(&self, api: &Api, a: TypeId, b: TypeId) -> bool {
        let resolved = |ty| &self[self.newtypes(api, ty).next().unwrap_or(api.underlying(ty))].name;
        resolved(a) == resolved(b)
    }

    /// Sizes are estimates, which only have to catch a type that is absurdly large.
    fn measure(&self, api: &Api, ty: TypeId) -> RustType {
        let sized = |bytes, is_copy| RustType {
            is_copy,
            stack_bytes: bytes,
            all_bytes: bytes,
            ..RustType::default()
        };
        match api[ty] {
            Type::Builtin(Builtin::String | Builtin::Any | Builtin::Message) => sized(24, false),
            Type::Builtin(Builtin::Bool | Builtin::Char | Builtin::Void) => sized(1, true),
            Type::Builtin(Builtin::F32) => sized(4, true),
            Type::Enum(id) => self.measure(api, api[id].base.id()),
            Type::Builtin(other) => {
                sized(other.integer_bits().map_or(8, |bits| bits / 8).into(), true)
            }
            Type::Pointer { .. } | Type::Callback(_) | Type::Error => sized(8, true),
            Type::Reference(_) | Type::Map { .. } => sized(8, false),
            Type::Slice(_) => sized(32, false),
            Type::Array { element, len } => {
                let element = &self[element];
                let stack_bytes = element.stack_bytes.max(1).saturating_mul(len.into());
                let all_bytes = element.all_bytes.max(1).saturating_mul(len.into());
                if stack_bytes > LARGEST_PLAIN_ARRAY {
                    RustType { is_large: true, all_bytes, ..sized(16, false) }
                } else {
                    RustType { all_bytes, ..sized(stack_bytes, element.is_copy) }
                }
            }
            Type::Class(_) | Type::Union(_) | Type::Pseudonym(_) | Type::Optional(_) => {
                let mut whole = sized(0, true);
                for part in type_parts(api, ty).into_iter().map(|part| &self[part]) {
                    whole.is_copy &= part.is_copy;
                    whole.stack_bytes = whole.stack_bytes.saturating_add(part.stack_bytes);
                    whole.all_bytes = whole.all_bytes.saturating_add(part.all_bytes);
                }
                whole
            }
        }
    }

    /// Defaults that build other classes can double a zero at each level.
    fn weigh_defaults(&mut self, api: &Api, ty: TypeId) {
        let whole = |ty: TypeId| self[ty].all_bytes.saturating_add(self[ty].made_bytes);
        let parts = held_by_value(api, ty).into_iter().map(|part| self[part].made_bytes);
        let (mut bytes, mut nodes) = (parts.fold(0, u64::saturating_add), 0_u64);
        match api[ty] {
            Type::Array { len, .. } => bytes = bytes.saturating_mul(len.into()),
            Type::Class(id) => {
                for value in api[id].fields.iter().filter_map(|field| field.default.as_ref()) {
                    Node::Expr(value).walk(&mut |node| {
                        let Node::Expr(expr) = node else { return };
                        let (made, built) = match (&expr.kind, api.shape(expr.ty)) {
                            (ExprKind::New(value), _) => (whole(value.ty), 1),
                            (ExprKind::Make(count), Type::Slice(element)) => {
                                let count = Self::small_count(api, count).unwrap_or(0);
                                (whole(element).saturating_mul(count), 1)
                            }
                            (ExprKind::Class { class, .. }, _) => {
                                (0, self[api[*class].ty].default_nodes)
                            }
                            _ => (0, 1),
                        };
                        (bytes, nodes) = (bytes.saturating_add(made), nodes.saturating_add(built));
                    });
                }
            }
            _ => {}
        }
        (self.0[ty.index()].made_bytes, self.0[ty.index()].default_nodes) = (bytes, nodes);
    }

    fn spell(&self, api: &Api, symbols: &Symbols, ty: TypeId) -> String {
        let name = |part| &self[part].name;
        match api[ty] {
            Type::Builtin(builtin) => scalar_name(builtin).to_owned(),
            Type::Pointer { to, .. } => format!("rt::Pointer<{}>", name(to)),
            Type::Slice(element) => format!("rt::Slice<{}>", name(element)),
            Type::Array { element, len } if self[ty].is_large => {
                format!("rt::LargeArray<{}, {len}>", name(element))
            }
            Type::Array { element, len } => format!("[{}; {len}]", name(element)),
            Type::Reference(to) => format!("rt::Ref<{}>", name(to)),
            Type::Optional(to) => format!("Option<{}>", name(to)),
            Type::Map { key, value, .. } => format!("rt::Map<{}, {}>", name(key), name(value)),
            Type::Error => "()".to_owned(),
            Type::Enum(_)
            | Type::Class(_)
            | Type::Union(_)
            | Type::Callback(_)
            | Type::Pseudonym(_) => symbols.declared(ty).to_owned(),
        }
    }
}
