//! How C lays out a description's types.

use super::shapes::bit_width;
use super::{TypeFacts, handle_name};
use crate::analyze::graphs::{components, type_parts};
use crate::model::{Api, Builtin, ClassId, Decl, Type, TypeId};

#[derive(Clone, Copy, Debug, Default)]
pub struct Layout {
    pub size: u32,
    pub align: u32,
    /// Whether it holds no pointer, handle or callback.
    pub is_data: bool,
    /// Whether it is or holds a union whose fields differ in size, which leaves bytes unset.
    pub has_slack: bool,
}

impl Layout {
    pub const EMPTY: Self = Self { size: 0, align: 1, is_data: true, has_slack: false };
}

/// Where a member lies.
#[derive(Clone, Copy, Debug, Default)]
pub struct Position {
    /// For a bit-field, that of the integer of its type that holds it.
    pub offset: u32,
    /// A bit-field's lowest bit in that integer, and its width.
    pub bits: Option<(u32, u32)>,
}

/// By type, its layout if it has one.
pub struct Layouts(Vec<Option<Layout>>);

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

    /// Where each field of a class lies, and the layout of the whole.
    pub fn of_class(&self, api: &Api, id: ClassId) -> Option<(Vec<Position>, Layout)> {
        let fields = api[id].fields.iter().map(|field| (&field.decl, field.ty));
        self.arrange(fields, TypeFacts::of(api, api[id].ty).is_union)
    }

    /// Lays members out as those of a struct, or of a union.
    pub fn arrange<'a>(
        &self,
        members: impl Iterator<Item = (&'a Decl, TypeId)>,
        is_union: bool,
    ) -> Option<(Vec<Position>, Layout)> {
        let (mut positions, mut whole, mut end) = (Vec::new(), Layout::EMPTY, 0_u64);
        for (decl, ty) in members {
            let (member, width) = (self.of(ty)?, bit_width(decl));
            let unit = 8 * u64::from(member.align);
            let length = width.map_or(8 * u64::from(member.size), u64::from);
            let start = match width {
                _ if is_union => 0,
                // A bit-field follows at once, unless it would then lie in two integers.
                Some(_) if end % unit + length <= unit => end,
                _ => end.next_multiple_of(unit),
            };
            let offset = ((start - start % unit) / 8).try_into().ok()?;
            positions.push(Position { offset, bits: width.map(|it| ((start % unit) as u32, it)) });
            whole.has_slack |= member.has_slack || (is_union && end != 0 && end != length);
            whole.align = whole.align.max(member.align);
            whole.is_data &= member.is_data;
            end = end.max(start + length);
        }
        let size = end.div_ceil(8).next_multiple_of(whole.align.into()).try_into().ok()?;
        Some((positions, Layout { size, ..whole }))
    }

    fn measure(&self, api: &Api, ty: TypeId) -> Option<Layout> {
        let scalar = |size, is_data| Some(Layout { size, align: size, is_data, has_slack: false });
        match api[ty] {
            Type::Pseudonym(id) => {
                let target = self.of(api[id].target)?;
                Some(Layout { is_data: target.is_data && handle_name(api, ty).is_none(), ..target })
            }
            Type::Pointer { .. } | Type::Callback(_) => scalar(8, false),
            Type::Class(id) => Some(self.of_class(api, id)?.1),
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
