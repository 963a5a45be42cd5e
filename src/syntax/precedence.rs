//! Groups a row of operators and operands into a tree.

use super::ast::{Expr, ExprKind, InfixOp};
use super::build::Builder;
use crate::model::{BinaryOp, UnaryOp};

/// An operator that still needs the operand on its right.
#[derive(Clone, Copy)]
pub enum Piece<'a> {
    Prefix { op: UnaryOp, start: u32 },
    Infix { left: &'a Expr<'a>, op: InfixOp },
}

/// How tightly an operator binds, loosest first. These are Rust's ranks, but for `Not`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Range,
    Or,
    And,
    Not,
    Comparison,
    BitOr,
    BitXor,
    BitAnd,
    Shift,
    Sum,
    Product,
    Sign,
}

impl Piece<'_> {
    fn rank(self) -> Rank {
        match self {
            Self::Prefix { op: UnaryOp::Not, .. } => Rank::Not,
            Self::Prefix { .. } => Rank::Sign,
            Self::Infix { op: InfixOp::Range, .. } => Rank::Range,
            Self::Infix { op: InfixOp::In, .. } => Rank::Comparison,
            Self::Infix { op: InfixOp::Binary(op), .. } => match op {
                BinaryOp::Or => Rank::Or,
                BinaryOp::And => Rank::And,
                BinaryOp::Eq
                | BinaryOp::Ne
                | BinaryOp::Lt
                | BinaryOp::Le
                | BinaryOp::Gt
                | BinaryOp::Ge => Rank::Comparison,
                BinaryOp::BitOr => Rank::BitOr,
                BinaryOp::BitXor => Rank::BitXor,
                BinaryOp::BitAnd => Rank::BitAnd,
                BinaryOp::Shl | BinaryOp::Shr => Rank::Shift,
                BinaryOp::Add | BinaryOp::Sub => Rank::Sum,
                BinaryOp::Mul | BinaryOp::Div | BinaryOp::Rem => Rank::Product,
            },
        }
    }
}

impl<'a> Builder<'a> {
    /// Operators of one rank group to the left. The front of `row` serves as the stack of waiting
    /// operators, so a row of any length needs no recursion.
    pub fn group(&self, mut row: Vec<Piece<'a>>, last: &'a Expr<'a>) -> &'a Expr<'a> {
        let mut waiting = 0;
        for next in 0..row.len() {
            let mut piece = row[next];
            let rank = piece.rank();
            if let Piece::Infix { left, .. } = &mut piece {
                while waiting > 0 && row[waiting - 1].rank() >= rank {
                    waiting -= 1;
                    *left = self.apply(row[waiting], left);
                }
            }
            row[waiting] = piece;
            waiting += 1;
        }
        row[..waiting].iter().rev().fold(last, |right, &piece| self.apply(piece, right))
    }

    fn apply(&self, piece: Piece<'a>, right: &'a Expr<'a>) -> &'a Expr<'a> {
        let (kind, start) = match piece {
            Piece::Prefix { op, start } => (ExprKind::Unary { op, operand: right }, start),
            Piece::Infix { left, op } => (ExprKind::Infix { op, left, right }, left.span.start),
        };
        self.expr(kind, start, right.span.end)
    }
}
