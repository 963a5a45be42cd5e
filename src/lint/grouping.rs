//! Expressions that Google's compiler, in which all operators group to the right, reads otherwise.

use super::{Lint, walk_code};
use crate::diagnostic::Diagnostic;
use crate::model::{Api, BinaryOp, Builtin, Expr, ExprKind, Node, UnaryOp};

pub fn check(api: &Api, findings: &mut Vec<Diagnostic>) {
    walk_code(api, &mut |node| {
        let Node::Expr(expr) = node else { return };
        let (op, left) = match &expr.kind {
            ExprKind::Binary { op, left, .. } => (Some(*op), left),
            ExprKind::Contains { item, .. } => (None, item),
            _ => return,
        };
        // A span leaves out the parentheses around it.
        if left.span.start == expr.span.start && regroups(api, left, op) {
            let finding =
                Lint::LegacyGrouping.at(expr.span, "Google's compiler groups this differently");
            findings.push(
                finding
                    .primary("there, each operator takes all that follows it")
                    .label(left.span, "apic evaluates this first")
                    .help("add parentheses, so that both agree"),
            );
        }
    });
}

/// Whether it matters if the operators still open at the end of `left`, or `op` after it, come
/// first.
fn regroups(api: &Api, left: &Expr, op: Option<BinaryOp>) -> bool {
    use BinaryOp::{Add, And, BitAnd, BitOr, BitXor, Mul, Or, Sub};
    match &left.kind {
        ExprKind::Binary { op: first, right, .. } => {
            let is_associative = matches!(first, Add | Mul | And | Or | BitAnd | BitOr | BitXor);
            let associates =
                (is_associative && op == Some(*first)) || (*first, op) == (Add, Some(Sub));
            !associates
                || api.scalar(right.ty).is_some_and(Builtin::is_float)
                || (right.span.end == left.span.end && regroups(api, right, op))
        }
        ExprKind::Contains { .. } | ExprKind::Unary { op: UnaryOp::Not, .. } => true,
        _ => false,
    }
}
