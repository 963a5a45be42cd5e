//! The built-in functions and statements.

use super::Resolver;
use super::report::error_expr;
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Builtin, Expr, ExprKind, StmtKind, Type, TypeId};
use crate::source::Span;
use crate::syntax::ast;

pub const NAMES: [&str; 10] =
    ["as", "new", "make", "clone", "len", "read", "write", "copy", "assert", "print"];

impl<'a> Resolver<'a> {
    /// `None` if no builtin has this name.
    pub(super) fn builtin_call(
        &mut self,
        name: &str,
        args: &'a [ast::Arg<'a>],
        expected: Option<TypeId>,
        span: Span,
    ) -> Option<Expr> {
        let error = match name {
            "len" | "clone" if !self.check_arity(name, 1, args, span) => {
                return Some(self.abandon_call(args, span));
            }
            "len" => return Some(self.len(args[0].value, expected, span)),
            "clone" => {
                let slice = self.slice_argument(name, args[0].value);
                let ty = slice.ty;
                return Some(Expr::new(ExprKind::Clone(Box::new(slice)), ty, span));
            }
            "read" | "write" | "copy" | "assert" | "print" => Diagnostic::error(
                Code::NOT_A_VALUE,
                span,
                format!("`{name}` is a statement, and gives no value"),
            ),
            "as" | "new" | "make" if !self.is_declared(name) => {
                Diagnostic::error(Code::TYPE_ARGUMENTS, span, format!("`{name}` needs a type"))
                    .help(format!("write `{name}!T(...)`"))
            }
            _ => return None,
        };
        self.report(error);
        Some(self.abandon_call(args, span))
    }

    /// `None` if no builtin has this name.
    pub(super) fn generic_builtin_call(
        &mut self,
        call: &'a ast::GenericCall<'a>,
        span: Span,
    ) -> Option<Expr> {
        let (name @ ("as" | "new" | "make"), args) = (call.name.text, call.args) else {
            return None;
        };
        let [syntax] = call.types else {
            let message = format!("`{name}` takes 1 type argument, not {}", call.types.len());
            self.report(Diagnostic::error(Code::TYPE_ARGUMENTS, span, message));
            return Some(self.abandon_call(args, span));
        };
        if name == "new" {
            let ty = self.value_type(syntax, "what a reference holds");
            let value = Box::new(self.new_value(ty, args, span));
            return Some(Expr::new(
                ExprKind::New(value),
                self.intern(Type::Reference(ty), span),
                span,
            ));
        }
        let ty = self.ty(syntax);
        Some(if !self.check_arity(name, 1, args, span) {
            self.abandon_call(args, span)
        } else if name == "as" {
            self.cast(ty, args[0].value, span)
        } else {
            let count = Box::new(self.count(args[0].value, "a length"));
            Expr::new(ExprKind::Make(count), self.intern(Type::Slice(ty), span), span)
        })
    }

    fn new_value(&mut self, ty: TypeId, args: &'a [ast::Arg<'a>], span: Span) -> Expr {
        match (self.api.shape(ty), args) {
            (Type::Error, _) => self.abandon_call(args, span),
            (Type::Class(_), _) => self.initializer(ty, args, span),
            (_, []) => Expr::new(ExprKind::Null, ty, span),
            (Type::Array { len: 1, .. }, _) => self.initializer(ty, args, span),
            (_, [ast::Arg { name: None, value }]) => self.check(value, ty),
            _ if self.has_initializer(ty) => self.initializer(ty, args, span),
            _ => {
                let message = format!("a new {} takes at most its one value", self.show(ty));
                self.report(Diagnostic::error(Code::ARGUMENTS, span, message));
                self.abandon_call(args, span)
            }
        }
    }

    fn len(&mut self, syntax: &'a ast::Expr<'a>, expected: Option<TypeId>, span: Span) -> Expr {
        let value = self.value(syntax, None);
        if !matches!(
            self.api.shape(value.ty),
            Type::Slice(_) | Type::Array { .. } | Type::Map { .. } | Type::Builtin(Builtin::String)
        ) {
            return self.bad_operand(&value, "`len` takes a slice, an array, a map or a string");
        }
        let ty = match expected.and_then(|ty| self.builtin(ty)) {
            Some(ty @ (Builtin::U32 | Builtin::S64 | Builtin::U64)) => ty.id(),
            _ => TypeId::S32,
        };
        Expr::new(ExprKind::Len(Box::new(value)), ty, span)
    }

    /// The statement that a call of `name` is, if that is a builtin one. The inner `None` is an
    /// error.
    pub(super) fn builtin_stmt(
        &mut self,
        name: &str,
        args: &'a [ast::Arg<'a>],
        span: Span,
    ) -> Option<Option<StmtKind>> {
        let wanted = match name {
            "read" | "write" | "assert" | "clear" => 1,
            "copy" | "delete" => 2,
            "print" => args.len(),
            _ => return None,
        };
        if !self.check_arity(name, wanted, args, span) {
            self.abandon_call(args, span);
            return Some(None);
        }
        Some(Some(match name {
            "read" => StmtKind::Read(self.slice_argument(name, args[0].value)),
            "write" => StmtKind::Write(self.slice_argument(name, args[0].value)),
            "assert" => StmtKind::Assert(self.check(args[0].value, TypeId::BOOL)),
            "print" => {
                StmtKind::Print(args.iter().map(|arg| self.value(arg.value, None)).collect())
            }
            "clear" => StmtKind::Clear(self.map_argument(name, args[0].value).0),
            "delete" => {
                let (map, key) = self.map_argument(name, args[0].value);
                StmtKind::Delete { map, key: self.check(args[1].value, key) }
            }
            _ => {
                let target = self.slice_argument(name, args[0].value);
                let source = self.slice_argument(name, args[1].value);
                StmtKind::Copy { source: self.coerce(source, target.ty), target, is_fenced: false }
            }
        }))
    }

    fn slice_argument(&mut self, builtin: &str, syntax: &'a ast::Expr<'a>) -> Expr {
        let value = self.value(syntax, None);
        match self.api[value.ty] {
            Type::Slice(_) => value,
            Type::Pointer { .. } => {
                let message =
                    format!("`{builtin}` takes a slice, not the pointer {}", self.show(value.ty));
                let error = Diagnostic::error(Code::BAD_OPERAND, value.span, message)
                    .primary("this has no length");
                self.fail(error.help("say how many elements are meant, as in `p[0:n]`"))
            }
            _ => self.bad_operand(&value, &format!("`{builtin}` takes a slice")),
        }
    }

    /// The map, and the type of its keys.
    fn map_argument(&mut self, builtin: &str, syntax: &'a ast::Expr<'a>) -> (Expr, TypeId) {
        let value = self.value(syntax, None);
        if let Type::Map { key, .. } = self.api[value.ty] {
            return (value, key);
        }
        self.bad_operand(&value, &format!("`{builtin}` takes a map"));
        (error_expr(value.span), TypeId::ERROR)
    }
}
