//! The layout of declarations.

use std::mem::discriminant;

use super::page::{Column, Table};
use super::printer::{Break, HANG, INDENT, Printer};
use crate::source::Span;
use crate::syntax::TokenKind;
use crate::syntax::ast::{
    Added, Addition, Annotation, Decl, Entry, Expr, Field, Function, Item, Overlay, Param, Type,
};

/// Where the parts of a declaration go.
#[derive(Clone, Copy)]
pub struct Margin {
    pub indent: usize,
    pub table: Option<Table>,
}

impl Printer<'_> {
    pub fn items(&mut self, items: &[&Item<'_>]) {
        for run in items.chunk_by(|a, b| discriminant(*a) == discriminant(*b)) {
            let margin = Margin { indent: 0, table: Some(self.page.new_table()) };
            for item in run {
                self.line_break(Break::Always).item(item, margin);
                self.comma();
            }
        }
    }

    fn item(&mut self, item: &Item<'_>, margin: Margin) {
        match item {
            Item::ApiIndex { value, .. } => self.head(&[], margin).token().space().expr(value),
            Item::Import(import) => {
                self.head(import.annotations, margin).token();
                if import.name.is_some() {
                    self.space().token();
                }
                self.space().token();
            }
            Item::Define { decl, value } => {
                self.keyword_and_name(decl, margin).column(margin.table, Column::Value).expr(value);
            }
            Item::Pseudonym { decl, target } | Item::Alias { decl, target } => {
                self.head(decl.annotations, margin).token().space().ty(target);
                self.column(margin.table, Column::Name).token();
            }
            Item::Labels { decl, entries } => {
                self.keyword_and_name(decl, margin).space();
                match entries {
                    [entry] if !self.sees(TokenKind::OpenBrace) => {
                        self.entry(entry, Margin { indent: HANG, ..margin });
                    }
                    _ => self.members(decl, &[], entries, Self::entry),
                }
            }
            Item::Enum { decl, bases, entries, .. } => {
                self.keyword_and_name(decl, margin).members(decl, bases, entries, Self::entry);
            }
            Item::Class { decl, bases, fields } => {
                self.keyword_and_name(decl, margin).members(decl, bases, fields, Self::field);
            }
            Item::Union { decl, variants } => {
                self.keyword_and_name(decl, margin).members(decl, &[], variants, Self::field);
            }
            Item::Function(function) => self.function(function, margin),
            Item::Global(global) => self.field(global, margin),
            Item::Overlay(overlay) => self.overlay(overlay, margin),
            Item::Damaged => {}
        }
    }

    fn overlay(&mut self, overlay: &Overlay<'_>, margin: Margin) {
        self.head(overlay.decl.annotations, margin).token().joined();
        for path in overlay.targets {
            if path.receiver.is_some() {
                self.space().token().joined().token().joined();
            } else {
                self.space();
            }
            self.token().comma();
        }
        match overlay.added {
            Added::Nothing => {}
            Added::Base(base) => self.space().joined().token().space().ty(base),
            Added::Members(members) => self.members(&overlay.decl, &[], members, Self::addition),
            Added::Params(params, body) => {
                let each = |printer: &mut Self, it: &&Addition<'_>, at| printer.addition(it, at);
                self.list(params, |param| Some(param.decl.span), each);
                body.into_iter().for_each(|body| self.body(body, 0));
            }
        }
    }

    fn addition(&mut self, addition: &Addition<'_>, margin: Margin) {
        self.head(addition.decl.annotations, margin).token();
        self.default_value(addition.value, margin);
    }

    fn default_value(&mut self, value: Option<&Expr<'_>>, margin: Margin) {
        if let Some(value) = value {
            self.column(margin.table, Column::Value).token().space().expr(value);
        }
    }

    /// Starts a declaration or a case. What follows an annotation may start a line of its own.
    pub fn head(&mut self, annotations: &[&Annotation<'_>], margin: Margin) -> &mut Self {
        self.hang = margin.indent + HANG;
        for annotation in annotations {
            self.at(margin.indent).row(margin.table).annotation(annotation);
        }
        self.at(margin.indent).row(margin.table)
    }

    fn annotation(&mut self, annotation: &Annotation<'_>) {
        self.token().joined().token();
        if self.sees(TokenKind::OpenParen) {
            self.list(annotation.args, |_| None, |printer, arg, _| printer.expr(arg));
        }
        self.space();
    }

    fn keyword_and_name(&mut self, decl: &Decl<'_>, margin: Margin) -> &mut Self {
        self.head(decl.annotations, margin).token().space().joined().token()
    }

    fn members<T>(
        &mut self,
        decl: &Decl<'_>,
        bases: &[&Type<'_>],
        members: &[&T],
        member: fn(&mut Self, &T, Margin),
    ) {
        if !bases.is_empty() {
            self.space().joined().token();
        }
        for base in bases {
            self.space().ty(base);
            self.comma();
        }
        let body = Span { start: decl.name.span.start, ..decl.span };
        let is_tall = members.len() > 1 || self.spans_lines(body);
        self.braces(0, is_tall, members, |printer, item, margin| {
            member(printer, item, margin);
            printer.comma();
        });
    }

    /// Writes `{ ... }`: with each of `contents` on a line of its own, or else all on one.
    pub fn braces<T>(
        &mut self,
        outer: usize,
        is_tall: bool,
        contents: &[T],
        mut each: impl FnMut(&mut Self, &T, Margin),
    ) {
        let hang = self.hang;
        let margin = Margin { indent: outer + INDENT, table: Some(self.page.new_table()) };
        let line_break = if is_tall { Break::Always } else { Break::AsWritten };
        self.space().joined().at(outer).token();
        for item in contents {
            each(self.space().line_break(line_break).at(margin.indent), item, margin);
        }
        match contents {
            [] => self.joined(),
            _ => self.space().line_break(line_break),
        };
        self.close(outer, margin.indent);
        self.hang = hang;
    }

    fn entry(&mut self, entry: &Entry<'_>, margin: Margin) {
        self.head(entry.decl.annotations, margin).token();
        self.column(margin.table, Column::Value).token().space().expr(entry.value);
    }

    fn field(&mut self, field: &Field<'_>, margin: Margin) {
        self.head(field.decl.annotations, margin).ty(field.ty);
        self.column(margin.table, Column::Name).token();
        self.default_value(field.value, margin);
    }

    fn function(&mut self, function: &Function<'_>, margin: Margin) {
        let signature = function.signature;
        self.head(function.decl.annotations, margin).token().space().ty(signature.result);
        self.space().token().type_args(signature.type_params);
        self.list(signature.params, |param| Some(param.decl.span), Self::param);
        if let Some(body) = function.body {
            self.body(body, 0);
        }
    }

    fn param(&mut self, param: &&Param<'_>, margin: Margin) {
        let annotations = param.decl.annotations;
        let in_front = annotations.partition_point(|it| it.span.start < param.ty.span.start);
        self.head(&annotations[..in_front], margin);
        if param.is_this {
            self.token().space();
        }
        self.ty(param.ty);
        for annotation in &annotations[in_front..] {
            self.space().annotation(annotation);
        }
        self.column(margin.table, Column::Name).token();
        self.default_value(param.value, margin);
    }
}
