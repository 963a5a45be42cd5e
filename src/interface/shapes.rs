//! What annotations say of the shape of a C member: where a pointer leads, and what a value means.

use crate::model::{Annotation, Api, ClassId, Constant, Decl, Expr, ExprKind, Known, Type, TypeId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    In,
    Out,
    InOut,
}

/// How many elements a declared pointer leads to.
#[derive(Clone, Copy, Debug)]
pub enum Length<'a> {
    /// One, or a text up to its NUL.
    Natural,
    Formula(&'a Expr),
    /// As many as the body reads or writes.
    Observed,
}

#[derive(Clone, Copy, Debug)]
pub struct PointerFacts<'a> {
    /// `None` where it is not stated, or stated in two ways.
    pub direction: Option<Direction>,
    pub length: Length<'a>,
    pub capacity: Option<&'a Expr>,
    /// The header of the chain that it starts.
    pub chain: Option<ClassId>,
}

impl PointerFacts<'_> {
    pub fn is_written(&self) -> bool {
        matches!(self.direction, Some(Direction::Out | Direction::InOut))
    }
}

/// Where a pointer is really a number.
#[derive(Clone, Copy, Debug)]
pub enum Offset<'a> {
    If(&'a Expr),
    Untouched,
}

/// The facts of a parameter or a field. `docs/annotations.md` explains each.
#[derive(Clone, Debug)]
pub struct ShapeFacts<'a> {
    /// Present if it is a declared pointer.
    pub pointer: Option<PointerFacts<'a>>,
    pub is_address: bool,
    pub offset: Option<Offset<'a>>,
    /// Each type, with the condition unless it always holds that.
    pub holds: Vec<(TypeId, Option<&'a Expr>)>,
    pub when: Option<&'a Expr>,
    pub selector: Option<&'a Expr>,
    pub cases: Vec<i128>,
    pub is_tag: bool,
    pub drops: bool,
    pub drops_children: bool,
    /// The position of the sibling that it labels.
    pub labels: Option<usize>,
}

impl<'a> ShapeFacts<'a> {
    pub fn of(api: &Api, decl: &'a Decl, ty: TypeId) -> Self {
        let all = &decl.annotations;
        let formula = |known| all.get(known)?.args.first();
        let is_address = |decl: &Decl| decl.annotations.has(Known::Address);
        let held = |it: &'a Annotation| Some((it.ty(0)?, it.args.get(1)));
        let cases = all.get(Known::Case).into_iter().flat_map(|it| &it.args);
        Self {
            pointer: pointer(api, decl, ty),
            is_address: is_address(decl) || api.type_decl(ty).is_some_and(is_address),
            offset: all
                .get(Known::Offset)
                .map(|it| it.args.first().map_or(Offset::Untouched, Offset::If)),
            holds: all.all(Known::Holds).filter_map(held).collect(),
            when: formula(Known::When),
            selector: formula(Known::Selector),
            cases: cases.filter_map(|it| integer(api, it)).collect(),
            is_tag: all.has(Known::Tag),
            drops: all.has(Known::Drop),
            drops_children: all.has(Known::DropChildren),
            labels: match formula(Known::Label) {
                Some(&Expr { kind: ExprKind::Param(position), .. }) => Some(position),
                _ => None,
            },
        }
    }

    /// Whether annotations, and not bodies, decide how the pointer is recorded.
    pub fn is_declared(&self) -> bool {
        self.pointer.is_some() || self.is_address || matches!(self.offset, Some(Offset::Untouched))
    }

    pub fn is_written(&self) -> bool {
        self.pointer.is_some_and(|it| it.is_written())
    }

    /// The formulas that must be worked out before the call.
    pub fn formulas_before(&self) -> impl Iterator<Item = &'a Expr> {
        let room = self.pointer.and_then(|it| match it.length {
            Length::Formula(length) => it.capacity.or(Some(length)),
            _ => it.capacity,
        });
        let offset = if let Some(Offset::If(it)) = self.offset { Some(it) } else { None };
        [room, offset, self.when]
            .into_iter()
            .flatten()
            .chain(self.holds.iter().filter_map(|it| it.1))
    }
}

fn pointer<'a>(api: &Api, decl: &'a Decl, ty: TypeId) -> Option<PointerFacts<'a>> {
    let (all, has) = (&decl.annotations, |known| decl.annotations.has(known));
    let chain = all.get(Known::Chain).and_then(|it| class(api, it));
    let stated = [Known::In, Known::Out, Known::Inout].map(has);
    if !(stated.contains(&true) || has(Known::Length) || has(Known::Capacity) || chain.is_some()) {
        return None;
    }
    let is_const = matches!(api.shape(ty), Type::Pointer { is_const: true, .. });
    Some(PointerFacts {
        direction: match stated {
            [true, false, false] => Some(Direction::In),
            [false, true, false] => Some(Direction::Out),
            [false, false, true] => Some(Direction::InOut),
            [false, false, false] if is_const || chain.is_some() => Some(Direction::In),
            _ => None,
        },
        length: match all.get(Known::Length) {
            Some(length) if length.is_left_to_body() => Length::Observed,
            Some(length) => Length::Formula(length.args.first()?),
            None => Length::Natural,
        },
        capacity: all.get(Known::Capacity).and_then(|it| it.args.first()),
        chain,
    })
}

/// The width of a bit-field.
pub fn bit_width(decl: &Decl) -> Option<u32> {
    decl.annotations.get(Known::Bits)?.int(0)?.try_into().ok()
}

/// The header and the tag of each chain in which a class is a link.
pub fn links<'a>(api: &'a Api, decl: &'a Decl) -> impl Iterator<Item = (ClassId, i128)> {
    let link = |it: &Annotation| class(api, it).zip(integer(api, it.args.get(1)?));
    decl.annotations.all(Known::Link).filter_map(link)
}

fn class(api: &Api, annotation: &Annotation) -> Option<ClassId> {
    if let Type::Class(id) = api[annotation.ty(0)?] { Some(id) } else { None }
}

pub(super) fn integer(api: &Api, expr: &Expr) -> Option<i128> {
    if let Constant::Int(value) = api.constant(expr)? { Some(value) } else { None }
}
