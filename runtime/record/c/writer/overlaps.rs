//! Finding the pointers of one call that lead into the same buffer.
//!
//! A library can tell when it works in place, or is given a range as its start and its end. So a
//! record notes where such pointers lie, and replay keeps them as far apart.

use crate::c::{Interface, Shape};
use crate::format::attachment::{Attachment, SHARED_SIZE};

/// No library asks for more alignment.
const ALIGNMENT: u64 = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Use {
    Read,
    Written,
    /// Only the address matters.
    Address,
}

/// What one pointer leads to.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    /// Where the pointer starts in the record's arguments.
    pub position: usize,
    pub start: u64,
    pub size: u64,
    pub element: u32,
    pub usage: Use,
}

#[derive(Default)]
pub(super) struct Pieces {
    /// Apart, since most calls have no other and then need no allocation.
    first: Option<Piece>,
    others: Vec<Piece>,
}

impl Piece {
    fn end(&self) -> u64 {
        self.start.saturating_add(self.size)
    }

    /// Whether an address marks a place in this piece. If it has another type, or none, it may as
    /// well be a name for the piece or for what follows it, which later calls must give again.
    fn is_marked_by(&self, address: &Self, interface: &Interface) -> bool {
        let is_typed = !matches!(interface.ty(self.element).1, Shape::Void);
        let offset = address.start.wrapping_sub(self.start);
        self.usage != Use::Address
            && match self.element == address.element {
                true => offset <= self.size && (is_typed || offset > 0 || self.size == 0),
                false => (1..self.size).contains(&offset),
            }
    }
}

/// Whether a replay passes the very bytes that the program did.
fn is_plain(interface: &Interface, ty: u32) -> bool {
    use Shape::{Array, Bool, Char, Enum, Float, Signed, Struct, Unsigned, Void};
    match interface.ty(ty).1 {
        Void | Bool | Char | Unsigned | Signed | Float | Enum { .. } => true,
        Array { element, .. } => is_plain(interface, element),
        Struct { members, .. } => members.iter().all(|member| is_plain(interface, member.ty)),
        _ => false,
    }
}

impl Pieces {
    pub fn add(&mut self, piece: Piece) {
        self.others.extend(self.first.replace(piece));
    }

    /// Gives each pointer that shares a buffer its place in one block. Also says whether some
    /// that do, or that may, were left apart.
    pub fn overlaps(self, interface: &Interface) -> (Vec<Attachment>, bool) {
        let mut all = self.others;
        // Data that is only read is the same in separate copies.
        if all.is_empty() || all.iter().chain(&self.first).all(|it| it.usage == Use::Read) {
            return (Vec::new(), false);
        }
        all.extend(self.first);
        all.sort_by_key(|piece| (piece.start, piece.usage == Use::Address));

        let (mut groups, mut end, mut is_doubtful) = (Vec::<Vec<Piece>>::new(), 0, false);
        for piece in all {
            match (groups.last_mut(), piece.usage) {
                (Some(group), Use::Address)
                    if group.iter().any(|it| it.is_marked_by(&piece, interface)) =>
                {
                    group.push(piece);
                }
                (_, Use::Address) => {
                    is_doubtful |= piece.start <= end;
                    continue;
                }
                (Some(group), _) if piece.start < end || piece.start == group[0].start => {
                    group.push(piece);
                }
                _ => groups.push(vec![piece]),
            }
            end = end.max(piece.end());
        }
        groups.retain(|group| group.len() > 1 && group.iter().any(|it| it.usage != Use::Read));

        // A call may write past what is known here, so each buffer gets an equal part of the block.
        let (part, mut overlaps) =
            (SHARED_SIZE / groups.len().next_power_of_two() as u64, Vec::new());
        for (number, group) in (0..).zip(groups) {
            let base = group[0].start / ALIGNMENT * ALIGNMENT;
            let can_share = |it: &Piece| {
                it.end() - base < part
                    && (it.usage == Use::Address || is_plain(interface, it.element))
            };
            if !group.iter().all(can_share) {
                is_doubtful = true;
                continue;
            }
            overlaps.extend(group.iter().map(|piece| Attachment::Overlap {
                position: piece.position as u32,
                offset: (number * part + piece.start - base) as u32,
            }));
        }
        (overlaps, is_doubtful)
    }
}
