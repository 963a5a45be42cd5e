//! Calls: what the callee is, and the arguments of a function.

use super::report::{counted, error_expr, weight};
use super::values::Qualifier;
use super::{Context, Resolver};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Expr, ExprKind, FunctionId, FunctionKind, Target, Type, TypeId};
use crate::source::Span;
use crate::syntax::ast;

impl<'a> Resolver<'a> {
    /// `callee(args)`: a builtin, else a type, else a function.
    pub(super) fn call(
        &mut self,
        callee: &'a ast::Expr<'a>,
        args: &'a [ast::Arg<'a>],
        expected: Option<TypeId>,
        span: Span,
    ) -> Expr {
        if let ast::ExprKind::Name(name) = callee.kind
            && let Some(value) = self.builtin_call(name, args, expected, span)
        {
            return value;
        }
        match self.qualifier(callee, true) {
            Some(Qualifier::Type(ty))
                if self.has_initializer(ty) || !self.names_function(callee) =>
            {
                return self.initializer(ty, args, span);
            }
            Some(Qualifier::Alias(ty)) if ty != TypeId::ERROR => {
                let error =
                    Diagnostic::error(Code::NOT_CALLABLE, callee.span, "an alias cannot be called");
                self.report(error.help(format!("name the type itself, {}", self.show(ty))));
                return self.abandon_call(args, span);
            }
            Some(Qualifier::Alias(_)) => return self.abandon_call(args, span),
            _ => {}
        }
        let named = match callee.kind {
            ast::ExprKind::Name(text) => Some((None, ast::Name { text, span: callee.span })),
            ast::ExprKind::Member { object, name } => match self.qualifier(object, false) {
                Some(Qualifier::Module(Some(module))) => {
                    Some((Some(module), ast::Name { ..*name }))
                }
                _ => None,
            },
            _ => None,
        };
        if let Some((import, name)) = named {
            return self.call_name(import, &name, &[], args, span);
        }
        if self.expr(callee, None).ty != TypeId::ERROR {
            let error = Diagnostic::error(Code::NOT_CALLABLE, callee.span, "this cannot be called");
            self.report(error.note(
                "a line break ends nothing, so a `(` that starts a line continues the line before",
            ));
        }
        self.abandon_call(args, span)
    }

    /// Whether a callee that spells a type, such as `size`, is also declared as something else.
    fn names_function(&self, callee: &ast::Expr<'a>) -> bool {
        let ast::ExprKind::Name(name) = callee.kind else { return false };
        self.is_declared(name) && !self.scopes[self.frame.module].types.contains_key(name)
    }

    /// `name!types(args)`
    pub(super) fn generic_call(&mut self, call: &'a ast::GenericCall<'a>, span: Span) -> Expr {
        self.generic_builtin_call(call, span)
            .unwrap_or_else(|| self.call_name(None, call.name, call.types, call.args, span))
    }

    fn call_name(
        &mut self,
        import: Option<usize>,
        name: &ast::Name<'a>,
        types: &'a [&'a ast::Type<'a>],
        args: &'a [ast::Arg<'a>],
        span: Span,
    ) -> Expr {
        let Some(target) = self.lookup(import, name, !types.is_empty()) else {
            return self.abandon_call(args, span);
        };
        let not_callable =
            |message: String| Diagnostic::error(Code::NOT_CALLABLE, name.span, message);
        let error = match target {
            Target::Function(id) if self.api[id].kind == FunctionKind::Command => not_callable(
                format!("`{}` is a command, and only the application calls those", name.text),
            )
            .help("move the shared code into a `sub`, and call that"),
            Target::Function(_) | Target::Generic(_)
                if matches!(self.frame.context, Context::Constant | Context::Initial) =>
            {
                not_callable(format!("`{}` cannot be called here", name.text))
                    .note("constants, defines and initial values cannot call a function")
            }
            Target::Generic(id) => return self.call_generic(id, types, args, span),
            Target::Function(id) if types.is_empty() => {
                return self.call_function(id, args, Vec::new(), span);
            }
            Target::Function(_) => Diagnostic::error(
                Code::TYPE_ARGUMENTS,
                name.span,
                format!("`{}` is not generic", name.text),
            ),
            _ => not_callable(format!(
                "`{}` is {}, which cannot be called",
                name.text,
                self.describe(target)
            )),
        };
        self.report(
            error.label(target.definition(&self.api).unwrap_or(name.span), "declared here"),
        );
        self.abandon_call(args, span)
    }

    /// `resolved` holds the arguments that were needed to choose the function, by position.
    pub(super) fn call_function(
        &mut self,
        function: FunctionId,
        args: &'a [ast::Arg<'a>],
        mut resolved: Vec<Option<Expr>>,
        span: Span,
    ) -> Expr {
        let params = &self.api[function].params;
        let optional = params.iter().rev().take_while(|it| it.default.is_some()).count();
        let wanted = args.len().clamp(params.len() - optional, params.len());
        if wanted != args.len() || args.iter().any(|arg| arg.name.is_some()) {
            let (name, declared) =
                (self.api[function].decl.name.clone(), self.api[function].decl.name_span);
            let error = arity_error(&name, wanted, args, span);
            self.report(error.label(declared, "declared here"));
            return self.abandon_call(args, span);
        }
        let args = args.iter().enumerate().map(|(index, arg)| {
            let param = &self.api[function].params[index];
            let (ty, declared) = (param.ty, param.decl.span);
            let value = resolved
                .get_mut(index)
                .and_then(Option::take)
                .or_else(|| self.subroutine_name(function, ty, arg.value))
                .unwrap_or_else(|| self.value(arg.value, Some(ty)));
            match value.kind {
                ExprKind::New(class)
                    if ty == TypeId::MESSAGE
                        && matches!(self.api.shape(class.ty), Type::Class(_)) =>
                {
                    Expr::new(ExprKind::Message(class), ty, value.span)
                }
                _ => self.coerce_for(value, ty, declared),
            }
        });
        let mut args: Vec<_> = args.collect();
        let omitted = &self.api[function].params[args.len()..];
        let bytes = omitted.iter().map(|param| weight(&param.decl)).sum();
        if !self.may_repeat(bytes, span) {
            return error_expr(span);
        }
        let omitted = &self.api[function].params[args.len()..];
        args.extend(omitted.iter().filter_map(|param| param.default.clone()));
        Expr::new(ExprKind::Call { function, args }, self.api[function].result, span)
    }

    /// A subroutine that is named for an extern's `any` parameter stands for its name, as a string.
    fn subroutine_name(
        &mut self,
        callee: FunctionId,
        param: TypeId,
        arg: &'a ast::Expr<'a>,
    ) -> Option<Expr> {
        let ast::ExprKind::Name(name) = arg.kind else { return None };
        if param != TypeId::ANY || self.api[callee].kind != FunctionKind::Extern {
            return None;
        }
        let id = self.sole_subroutine(name)?;
        self.mention(arg.span, Target::Function(id));
        Some(Expr::new(ExprKind::String(name.to_owned()), TypeId::STRING, arg.span))
    }

    /// Whether there are `wanted` arguments, none of them named. Reports it if not.
    pub(super) fn check_arity(
        &mut self,
        name: &str,
        wanted: usize,
        args: &[ast::Arg<'a>],
        span: Span,
    ) -> bool {
        let is_right = wanted == args.len() && args.iter().all(|arg| arg.name.is_none());
        if !is_right {
            self.report(arity_error(name, wanted, args, span));
        }
        is_right
    }

    /// Gives up on a call, but still reports what is wrong inside its arguments.
    pub(super) fn abandon_call(&mut self, args: &'a [ast::Arg<'a>], span: Span) -> Expr {
        self.errors += 1;
        for arg in args {
            self.expr(arg.value, Some(TypeId::ERROR));
        }
        error_expr(span)
    }
}

fn arity_error(name: &str, wanted: usize, args: &[ast::Arg<'_>], span: Span) -> Diagnostic {
    match args.iter().find_map(|arg| arg.name) {
        Some(label) => Diagnostic::error(
            Code::ARGUMENTS,
            label.span,
            format!("`{name}` takes its arguments by position"),
        )
        .primary("only the fields of a class and the variants of a union are named"),
        None => Diagnostic::error(
            Code::ARGUMENTS,
            span,
            format!("`{name}` takes {}, not {}", counted(wanted, "argument"), args.len()),
        )
        .primary(if args.len() < wanted {
            "too few arguments"
        } else {
            "too many arguments"
        }),
    }
}
