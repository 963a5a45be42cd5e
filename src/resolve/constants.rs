//! Values that must be known while the description is compiled.

use super::{Context, Frame, Resolver};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Builtin, Constant, EnumId, Expr, TypeId};
use crate::source::Span;
use crate::syntax::ast;

impl<'a> Resolver<'a> {
    pub(super) fn dimension(&mut self, syntax: &'a ast::Expr<'a>) -> Option<u32> {
        self.integer_constant(syntax, Builtin::U32, None).and_then(|len| len.try_into().ok())
    }

    /// Folds an expression to a value of `base`. Unlike in a body, overflow is an error.
    pub(super) fn integer_constant(
        &mut self,
        syntax: &'a ast::Expr<'a>,
        base: Builtin,
        within: Option<EnumId>,
    ) -> Option<i128> {
        let mut frame = Frame::new(self.frame.module, Context::Constant);
        frame.expected_enum = within;
        frame.type_params.clone_from(&self.frame.type_params);
        let value =
            self.on_demand(syntax.span, frame, |resolver| resolver.value(syntax, Some(base.id())))?;
        // A type that is not settled yet looks like an error, although none was reported.
        if value.ty == TypeId::ERROR && self.errors > 0 {
            return None;
        }
        let error = |code, message: String| Diagnostic::error(code, syntax.span, message);
        let error = match self.api.exact_constant(&value) {
            Some(Constant::Int(number)) if base.range()?.contains(&number) => return Some(number),
            Some(Constant::Int(number)) => {
                self.out_of_range(&number.to_string(), base.id(), syntax.span)
            }
            Some(_) => {
                error(Code::MISMATCH, format!("expected an integer, found {}", self.show(value.ty)))
            }
            None if self.api.constant(&value).is_some() => {
                error(Code::OUT_OF_RANGE, format!("this overflows {}", self.show(value.ty)))
            }
            None => not_constant(syntax.span),
        };
        self.report(error);
        None
    }

    pub(super) fn not_constant(&mut self, span: Span) -> Expr {
        self.fail(not_constant(span))
    }
}

fn not_constant(span: Span) -> Diagnostic {
    Diagnostic::error(Code::NOT_CONSTANT, span, "this has no constant value").note(
        "a constant is made of literals, entries and defines, with operators and casts, and \
             never divides by zero",
    )
}
