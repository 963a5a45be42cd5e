//! The layout of expressions, types and lists in parentheses.

use super::items::Margin;
use super::page::Column;
use super::printer::{HANG, INDENT, Printer};
use crate::source::Span;
use crate::syntax::TokenKind;
use crate::syntax::ast::{Arg, Expr, ExprKind, Type, TypeKind};

impl Printer<'_> {
    pub fn expr(&mut self, expr: &Expr<'_>) {
        match expr.kind {
            ExprKind::Number(_) if self.sees(TokenKind::Plus) => _ = self.token().joined().token(),
            ExprKind::Name(_)
            | ExprKind::Number(_)
            | ExprKind::String(_)
            | ExprKind::Bool(_)
            | ExprKind::Null
            | ExprKind::Unknown => _ = self.token(),
            ExprKind::Group(inner) => self.brackets(|printer| printer.expr(inner)),
            ExprKind::Unary { operand, .. } => self.token().joined().expr(operand),
            ExprKind::Infix { left, right, .. } => {
                self.expr(left);
                self.space().token().space().expr(right);
            }
            ExprKind::Member { object, .. } => {
                self.expr(object);
                // The dot would become part of the number.
                if self.follows(TokenKind::Number) {
                    self.space();
                }
                self.token().token();
            }
            ExprKind::Index { object, index } => {
                self.expr(object);
                self.joined().brackets(|printer| printer.expr(index));
            }
            ExprKind::Slice { object, start, end } => {
                self.expr(object);
                self.joined().brackets(|printer| {
                    start.into_iter().for_each(|start| printer.expr(start));
                    printer.token();
                    end.into_iter().for_each(|end| printer.expr(end));
                });
            }
            ExprKind::Call { callee, args } => {
                self.expr(callee);
                self.args(args);
            }
            ExprKind::GenericCall(call) => self.token().type_args(call.types).args(call.args),
            ExprKind::Switch(switch) => self.switch_expr(switch, self.spans_lines(expr.span)),
            ExprKind::Damaged => {}
        }
    }

    pub fn args(&mut self, args: &[Arg<'_>]) {
        let start = |arg: &Arg<'_>| arg.name.map(|name| name.span);
        self.list(args, start, |printer, arg, margin| {
            if arg.name.is_some() {
                printer.row(margin.table).token().joined().token();
                printer.column(margin.table, Column::Value);
            }
            printer.expr(arg.value);
        });
    }

    pub fn ty(&mut self, ty: &Type<'_>) {
        match ty.kind {
            TypeKind::Named { import, args, .. } => {
                if import.is_some() {
                    self.token().joined().token().joined();
                }
                self.token().type_args(args);
            }
            TypeKind::Pointer { to, .. } => {
                if ty.span.start < to.span.start {
                    self.token().space();
                }
                self.ty(to);
                if self.sees(TokenKind::Const) {
                    self.space().joined().token();
                }
                self.joined().token();
            }
            TypeKind::Slice(element) => {
                self.ty(element);
                self.joined().token().joined().token();
            }
            TypeKind::Array { element, len } => {
                self.ty(element);
                self.joined().brackets(|printer| printer.expr(len));
            }
            TypeKind::Damaged => {}
        }
    }

    pub fn type_args(&mut self, types: &[&Type<'_>]) -> &mut Self {
        if let [first, ..] = types {
            match self.joined().token().joined().sees(TokenKind::OpenParen) {
                true => self.list(types, |_| None, |printer, ty, _| printer.ty(ty)),
                false => self.ty(first),
            }
        }
        self
    }

    /// Writes `(a, b)`. It is a table if each item has a `start`, and that starts a line.
    pub fn list<T>(
        &mut self,
        items: &[T],
        start: impl Fn(&T) -> Option<Span>,
        each: impl Fn(&mut Self, &T, Margin),
    ) {
        let is_table = items.iter().all(|item| start(item).is_some_and(|it| self.starts_line(it)));
        let table = is_table.then(|| self.page.new_table());
        self.joined().brackets(|printer| {
            let indent = printer.hang;
            for (position, item) in items.iter().enumerate() {
                if position > 0 {
                    printer.space();
                }
                printer.hang = if printer.next_starts_line() { indent + HANG } else { indent };
                each(printer.at(indent), item, Margin { indent, table });
                printer.comma();
            }
            if items.is_empty() {
                printer.joined();
            }
        });
    }

    /// Brackets that close at the start of a line indent like braces, and others like a broken
    /// line.
    fn brackets(&mut self, contents: impl FnOnce(&mut Self)) {
        let (hang, step) = (self.hang, if self.closer_starts_line() { INDENT } else { HANG });
        let outer = self.token().page.indent();
        self.hang = outer + step;
        contents(self);
        self.close(outer, outer + step);
        self.hang = hang;
    }
}
