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
pub struct Place {
    pub indent: usize,
    pub table: Option<Table>,
}

impl Printer<'_> {
    pub fn items(&mut self, items: &[&Item<'_>]) {
        for run in items.chunk_by(|a, b| discriminant(*a) == discriminant(*b)) {
            let place = Place { indent: 0, table: Some(self.page.new_table()) };
            for item in run {
                self.line_break(Break::Always).item(item, place);
                self.comma();
            }
        }
    }

    fn item(&mut self, item: &Item<'_>, place: Place) {
        match item {
            Item::ApiIndex { value, .. } => self.head(&[], place).token().space().expr(value),
            Item::Import(import) => {
                self.head(import.annotations, place).token();
                if import.name.is_some() {
                    self.space().token();
                }
                self.space().token();
            }
            Item::Define { decl, value } => {
                self.keyword_and_name(decl, place).column(place.table, Column::Value).expr(value);
            }
            Item::Pseudonym { decl, target } | Item::Alias { decl, target } => {
                self.head(decl.annotations, place).token().space().ty(target);
                self.column(place.table, Column::Name).token();
            }
            Item::Labels { decl, entries } => {
                self.keyword_and_name(decl, place).space();
                match entries {
                    [entry] if !self.sees(TokenKind::OpenBrace) => {
                        self.entry(entry, Place { indent: HANG, ..place });
                    }
                    _ => self.members(decl, &[], entries, Self::entry),
                }
            }
            Item::Enum { decl, bases, entries, .. } => {
                self.keyword_and_name(decl, place).members(decl, bases, entries, Self::entry);
            }
            Item::Class { decl, bases, fields } => {
                self.keyword_and_name(decl, place).members(decl, bases, fields, Self::field);
            }
            Item::Union { decl, variants } => {
                self.keyword_and_name(decl, place).members(decl, &[], variants, Self::field);
            }
            Item::Function(function) => self.function(function, place),
            Item::Global(global) => self.field(global, place),
            Item::Overlay(overlay) => self.overlay(overlay, place),
            Item::Damaged => {}
        }
    }

    fn overlay(&mut self, overlay: &Overlay<'_>, place: Place) {
        self.head(overlay.decl.annotations, place).token().joined();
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
            Added::Members(members) => self.members(&overlay.decl, &[], members, Self::addition),
            Added::Params(params, body) => {
                let each = |printer: &mut Self, it: &&Addition<'_>, at| printer.addition(it, at);
                self.list(params, |param| Some(param.decl.span), each);
                body.into_iter().for_each(|body| self.body(body, 0));
            }
        }
    }

    fn addition(&mut self, addition: &Addition<'_>, place: Place) {
        self.head(addition.decl.annotations, place).token();
        self.default_value(addition.value, place);
    }

    fn default_value(&mut self, value: Option<&Expr<'_>>, place: Place) {
        if let Some(value) = value {
            self.column(place.table, Column::Value).token().space().expr(value);
        }
    }

    /// Starts a declaration or a case. What follows an annotation may start a line of its own.
    pub fn head(&mut self, annotations: &[&Annotation<'_>], place: Place) -> &mut Self {
        self.hang = place.indent + HANG;
        for annotation in annotations {
            self.at(place.indent).row(place.table).annotation(annotation);
        }
        self.at(place.indent).row(place.table)
    }

    fn annotation(&mut self, annotation: &Annotation<'_>) {
        self.token().joined().token();
        if self.sees(TokenKind::OpenParen) {
            self.list(annotation.args, |_| None, |printer, arg, _| printer.expr(arg));
        }
        self.space();
    }

    fn keyword_and_name(&mut self, decl: &Decl<'_>, place: Place) -> &mut Self {
        self.head(decl.annotations, place).token().space().joined().token()
    }

    fn members<T>(
        &mut self,
        decl: &Decl<'_>,
        bases: &[&Type<'_>],
        members: &[&T],
        member: fn(&mut Self, &T, Place),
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
        self.braces(0, is_tall, members, |printer, item, place| {
            member(printer, item, place);
            printer.comma();
        });
    }

    /// Writes `{ ... }`: with each of `contents` on a line of its own, or else all on one.
    pub fn braces<T>(
        &mut self,
        outer: usize,
        is_tall: bool,
        contents: &[T],
        mut each: impl FnMut(&mut Self, &T, Place),
    ) {
        let hang = self.hang;
        let place = Place { indent: outer + INDENT, table: Some(self.page.new_table()) };
        let line_break = if is_tall { Break::Always } else { Break::AsWritten };
        self.space().joined().at(outer).token();
        for item in contents {
            each(self.space().line_break(line_break).at(place.indent), item, place);
        }
        match contents {
            [] => self.joined(),
            _ => self.space().line_break(line_break),
        };
        self.close(outer, place.indent);
        self.hang = hang;
    }

    fn entry(&mut self, entry: &Entry<'_>, place: Place) {
        self.head(entry.decl.annotations, place).token();
        self.column(place.table, Column::Value).token().space().expr(entry.value);
    }

    fn field(&mut self, field: &Field<'_>, place: Place) {
        self.head(field.decl.annotations, place).ty(field.ty);
        self.column(place.table, Column::Name).token();
        self.default_value(field.value, place);
    }

    fn function(&mut self, function: &Function<'_>, place: Place) {
        let signature = function.signature;
        self.head(function.decl.annotations, place).token().space().ty(signature.result);
        self.space().token().type_args(signature.type_params);
        self.list(signature.params, |param| Some(param.decl.span), Self::param);
        if let Some(body) = function.body {
            self.body(body, 0);
        }
    }

    fn param(&mut self, param: &&Param<'_>, place: Place) {
        let annotations = param.decl.annotations;
        let in_front = annotations.partition_point(|it| it.span.start < param.ty.span.start);
        self.head(&annotations[..in_front], place);
        if param.is_this {
            self.token().space();
        }
        self.ty(param.ty);
        for annotation in &annotations[in_front..] {
            self.space().annotation(annotation);
        }
        self.column(place.table, Column::Name).token();
        self.default_value(param.value, place);
    }
}
