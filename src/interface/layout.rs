//! How C lays out a description's types.

use super::handle_name;
use crate::analyze::uses::{components, type_parts};
use crate::model::{Api, Builtin, Type, TypeId};

#[derive(Clone, Copy, Debug)]
pub(super) struct Layout {
    pub size: u32,
    align: u32,
    /// Whether it holds no pointer, handle or callback.
    pub is_data: bool,
}

impl Layout {
    pub const EMPTY: Self = Self { size: 0, align: 1, is_data: true };
}

/// By type, its layout if it has one.
pub(super) struct Layouts(Vec<Option<Layout>>);

impl Layouts {
    pub fn new(api: &Api) -> Self {
        let held = |ty| match api[ty] {
            Type::Class(_) | Type::Pseudonym(_) | Type::Array { .. } => type_parts(api, ty),
            _ => Vec::new(),
        };
        let count = api.types.iter().len();
        let mut layouts = Self(vec![None; count]);
        for ty in components(count, held).into_iter().flat_map(|group| group.members) {
            layouts.0[ty.index()] = layouts.measure(api, ty);
        }
        layouts
    }

    pub fn of(&self, ty: TypeId) -> Option<Layout> {
        self.0[ty.index()]
    }

    /// The offset of each field of a struct, and its layout.
    pub fn arrange(&self, fields: impl Iterator<Item = TypeId>) -> Option<(Vec<u32>, Layout)> {
        let (mut offsets, mut whole) = (Vec::new(), Layout::EMPTY);
        for field in fields {
            let field = self.of(field)?;
            let offset = whole.size.checked_next_multiple_of(field.align)?;
            offsets.push(offset);
            whole.size = offset.checked_add(field.size)?;
            whole.align = whole.align.max(field.align);
            whole.is_data &= field.is_data;
        }
        Some((offsets, Layout { size: whole.size.checked_next_multiple_of(whole.align)?, ..whole }))
    }

    fn measure(&self, api: &Api, ty: TypeId) -> Option<Layout> {
        let scalar = |size, is_data| Some(Layout { size, align: size, is_data });
        match api[ty] {
            Type::Pseudonym(id) => {
                let target = self.of(api[id].target)?;
                Some(Layout { is_data: target.is_data && handle_name(api, ty).is_none(), ..target })
            }
            Type::Pointer { .. } | Type::Callback(_) => scalar(8, false),
            Type::Class(_) => Some(self.arrange(type_parts(api, ty).into_iter())?.1),
            Type::Array { element, len } => {
                let element = self.of(element)?;
                Some(Layout { size: element.size.checked_mul(len)?, ..element })
            }
            _ => match api.scalar(ty)? {
                Builtin::Void | Builtin::Bool | Builtin::Char => scalar(1, true),
                Builtin::F32 => scalar(4, true),
                Builtin::F64 => scalar(8, true),
                other => scalar(other.integer_bits()? / 8, true),
            },
        }
    }
}
