//! The layout of statements and switches.

use super::items::Margin;
use super::page::Column;
use super::printer::{HANG, INDENT, Printer};
use crate::syntax::TokenKind;
use crate::syntax::ast::{Block, Case, Expr, Stmt, StmtKind, Switch};

impl Printer<'_> {
    /// Writes the body of a construct whose first line is indented by `outer`.
    pub fn body(&mut self, block: &Block<'_>, outer: usize) {
        if block.has_braces {
            let is_tall = self.is_tall(block);
            let each = |printer: &mut Self, stmt: &&Stmt<'_>, margin: Margin| {
                printer.stmt(stmt, margin.indent);
            };
            return self.braces(outer, is_tall, block.stmts, each);
        }
        let indent = if self.next_starts_line() { outer + INDENT } else { outer };
        block.stmts.iter().for_each(|stmt| self.space().at(indent).stmt(stmt, indent));
    }

    /// Whether a block takes several lines: it did so already, or holds several statements.
    fn is_tall(&self, block: &Block<'_>) -> bool {
        let [stmt] = block.stmts else {
            return !block.stmts.is_empty() || self.spans_lines(block.span);
        };
        self.spans_lines(block.span)
            || match stmt.kind {
                StmtKind::If { then, otherwise, .. } => {
                    self.is_tall(then) || otherwise.is_some_and(|block| self.is_tall(block))
                }
                StmtKind::For { body, .. } | StmtKind::While { body, .. } => self.is_tall(body),
                StmtKind::Switch(switch) => !switch.cases.is_empty(),
                _ => false,
            }
    }

    fn stmt(&mut self, stmt: &Stmt<'_>, indent: usize) {
        self.hang = indent + HANG;
        match stmt.kind {
            StmtKind::Let { value, .. } => self.token().space().token().space().expr(value),
            StmtKind::Assign { target, value, .. } => {
                self.expr(target);
                self.space().token().space().expr(value);
            }
            StmtKind::Expr(expr) => self.expr(expr),
            StmtKind::If { condition, then, otherwise } => {
                self.token().space().expr(condition);
                self.body(then, indent);
                if let Some(otherwise) = otherwise {
                    if then.has_braces && self.is_tall(then) {
                        self.joined();
                    }
                    self.space().at(indent).token().body(otherwise, indent);
                }
            }
            StmtKind::Switch(switch) => {
                self.token().switch(switch, indent, true, |printer, arm, margin| {
                    printer.body(arm, margin.indent);
                });
            }
            StmtKind::For { names, over, body } => {
                self.token();
                names.iter().for_each(|_| self.space().token().comma());
                self.space().token().space().expr(over);
                self.body(body, indent);
            }
            StmtKind::While { condition, body } => {
                self.token().space().expr(condition);
                self.body(body, indent);
            }
            StmtKind::Return(Some(value)) => self.token().space().expr(value),
            StmtKind::Delete(args) | StmtKind::Clear(args) => self.token().args(args),
            StmtKind::Return(None)
            | StmtKind::Abort
            | StmtKind::Fence
            | StmtKind::Break
            | StmtKind::Continue => _ = self.token(),
            StmtKind::Damaged => {}
        }
    }

    pub fn switch_expr(&mut self, switch: &Switch<'_, &Expr<'_>>, is_tall: bool) {
        let outer = self.token().page.indent();
        self.switch(switch, outer, is_tall, |printer, &arm, margin| {
            let inner = margin.indent + INDENT;
            if !printer.sees(TokenKind::OpenBrace) {
                return printer.space().at(inner).expr(arm);
            }
            let is_tall = printer.closer_starts_line();
            printer.braces(margin.indent, is_tall, &[arm], |printer, arm, _| {
                printer.hang = inner + HANG;
                printer.expr(arm);
            });
        });
    }

    /// Writes what follows the word `switch`.
    fn switch<Arm>(
        &mut self,
        switch: &Switch<'_, Arm>,
        outer: usize,
        is_tall: bool,
        arm: impl Fn(&mut Self, &Arm, Margin),
    ) {
        self.space().expr(switch.value);
        self.braces(outer, is_tall, switch.cases, |printer, case: &&Case<'_, Arm>, margin| {
            printer.head(case.annotations, margin).token();
            for label in case.labels {
                printer.space().at(margin.indent + "case ".len()).expr(label);
                printer.comma();
            }
            let line = printer.joined().token().page.line_number();
            arm(printer.column(margin.table, Column::Value), &case.arm, margin);
            printer.page.unalign_if_ended(line, Column::Value);
        });
    }
}
