//! Defines, which are typed anew for each type that is expected of them.

use std::sync::Arc;

use super::operators::Flexibility;
use super::report::{NODE_BYTES, error_expr};
use super::{Context, Frame, Resolver};
use crate::limits::DEFINE_NODES;
use crate::model::{Constant, DefineId, EnumId, Expr, ExprKind, TypeId};
use crate::source::Span;
use crate::syntax::ast;

pub struct Source<'a> {
    pub module: usize,
    pub value: &'a ast::Expr<'a>,
    pub flexibility: Option<Flexibility>,
    is_busy: bool,
    is_broken: bool,
}

impl<'a> Source<'a> {
    pub fn new(module: usize, value: &'a ast::Expr<'a>) -> Self {
        Self { module, value, flexibility: None, is_busy: false, is_broken: false }
    }
}

/// Everything that a define's typed value depends on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Use {
    define: DefineId,
    expected: Option<TypeId>,
    expected_enum: Option<EnumId>,
    context: Context,
    widens_literals: bool,
}

#[derive(Clone)]
pub struct Value {
    expr: Arc<Expr>,
    nodes: usize,
}

impl Resolver<'_> {
    /// Checks a define by itself, where any integer that some type can hold is fine.
    pub(super) fn define(&mut self, define: DefineId) {
        let usage = Use {
            define,
            expected: None,
            expected_enum: None,
            context: Context::Initial,
            widens_literals: true,
        };
        let value = self.define_value(usage, None);
        self.defines[define.index()].is_broken = value.expr.ty == TypeId::ERROR;
        self.api[define].value =
            Expr { span: self.api[define].value.span, ..Arc::unwrap_or_clone(value.expr) };
    }

    pub(super) fn define_use(
        &mut self,
        define: DefineId,
        span: Span,
        expected: Option<TypeId>,
    ) -> Expr {
        let source = &self.defines[define.index()];
        if source.is_busy {
            self.cycle(&self.api[define].decl.name.clone(), span, "is defined through");
            return error_expr(span);
        }
        if source.is_broken {
            return error_expr(span);
        }
        let Frame { expected_enum, context, widens_literals, .. } = self.frame;
        let context = if context == Context::Constant { context } else { Context::Initial };
        let usage = Use { define, expected, expected_enum, context, widens_literals };
        let Value { expr: value, nodes } = self.define_value(usage, Some(span));
        self.frame.nodes += nodes;
        // Later passes walk the value at each use.
        if nodes > 1 && !self.may_repeat(nodes, span) {
            return error_expr(span);
        }
        let ty = value.ty;
        Expr::new(ExprKind::Define { define, value }, ty, span)
    }

    fn define_value(&mut self, usage: Use, mention: Option<Span>) -> Value {
        if let Some(value) = self.define_uses.get(&usage) {
            return value.clone();
        }
        let Source { module, value: syntax, .. } = self.defines[usage.define.index()];
        if let Some(mention) = mention
            && !self.may_repeat(syntax.span.range().len() + NODE_BYTES, mention)
        {
            return Value { expr: Arc::new(error_expr(syntax.span)), nodes: 1 };
        }
        let frame = Frame {
            widens_literals: usage.widens_literals,
            expected_enum: usage.expected_enum,
            define_use: self.frame.define_use.or(mention).filter(|_| !usage.widens_literals),
            ..Frame::new(module, usage.context)
        };
        self.defines[usage.define.index()].is_busy = true;
        let resolved = self.on_demand(mention.unwrap_or(syntax.span), frame, |resolver| {
            (resolver.value(syntax, usage.expected), resolver.frame.nodes)
        });
        self.defines[usage.define.index()].is_busy = false;

        let (expr, nodes) = resolved.unwrap_or_else(|| (error_expr(syntax.span), 1));
        let value = match (self.folded(&expr, usage.context), &expr.kind) {
            (Some(kind), _) => Value { expr: Arc::new(Expr { kind, ..expr }), nodes: 1 },
            (None, ExprKind::Define { value, .. }) => {
                Value { expr: value.clone(), nodes: nodes - 1 }
            }
            _ if nodes <= DEFINE_NODES && expr.ty != TypeId::ERROR => {
                Value { expr: Arc::new(expr), nodes }
            }
            _ => {
                if expr.ty != TypeId::ERROR {
                    self.limit(
                        syntax.span,
                        format!("this define expands to more than {DEFINE_NODES} expressions"),
                    );
                }
                Value { expr: Arc::new(error_expr(syntax.span)), nodes: 1 }
            }
        };
        // Each wrong use gets its own error.
        let is_outermost = self.frame.define_use.is_none() && !usage.widens_literals;
        if value.expr.ty != TypeId::ERROR || !is_outermost {
            self.define_uses.insert(usage, value.clone());
        }
        value
    }

    /// The literal that an operation on constants comes to.
    fn folded(&self, expr: &Expr, context: Context) -> Option<ExprKind> {
        if !matches!(
            expr.kind,
            ExprKind::Unary { .. } | ExprKind::Binary { .. } | ExprKind::Cast(_)
        ) {
            return None;
        }
        let constant = if context == Context::Constant {
            self.api.exact_constant(expr)
        } else {
            self.api.constant(expr)
        };
        match constant? {
            Constant::Bool(value) => Some(ExprKind::Bool(value)),
            Constant::Int(value) => Some(ExprKind::Int(value)),
            Constant::Float(value) => value.is_finite().then_some(ExprKind::Float(value)),
            Constant::String(_) => None,
        }
    }
}
