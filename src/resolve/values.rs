//! What a name stands for in an expression: a value, or the import or type that qualifies one.

use super::report::error_expr;
use super::{Context, Resolver};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Expr, ExprKind, FunctionKind, Target, TypeId};
use crate::syntax::ast;

/// What stands before a `.` or a `(` without being a value.
#[derive(Clone, Copy)]
pub enum Qualifier {
    /// `None` if the import failed.
    Module(Option<usize>),
    Type(TypeId),
    Alias(TypeId),
}

impl<'a> Resolver<'a> {
    pub(super) fn name_value(
        &mut self,
        import: Option<usize>,
        name: &ast::Name<'a>,
        expected: Option<TypeId>,
    ) -> Expr {
        let span = name.span;
        if let Some(sibling) = import.is_none().then(|| self.sibling(name)).flatten() {
            return sibling;
        }
        if import.is_none()
            && matches!(name.text, "$Thread" | "result")
            && !self.is_declared(name.text)
        {
            let command = self
                .frame
                .function
                .map(|id| &self.api[id])
                .filter(|function| function.kind == FunctionKind::Command);
            match (name.text, command) {
                ("$Thread", _) => return Expr::new(ExprKind::Thread, TypeId::U64, span),
                (_, Some(command)) if command.result != TypeId::VOID => {
                    return Expr::new(ExprKind::Result, command.result, span);
                }
                _ => {}
            }
        }
        if expected == Some(TypeId::ERROR)
            && self.is_shared_entry(import.unwrap_or(self.frame.module), name.text)
        {
            return error_expr(span);
        }
        match self.lookup(import, name, false) {
            Some(target) => self.target_value(target, name, expected),
            None => error_expr(span),
        }
    }

    pub(super) fn target_value(
        &mut self,
        target: Target,
        name: &ast::Name<'a>,
        expected: Option<TypeId>,
    ) -> Expr {
        let span = name.span;
        let (kind, ty) = match target {
            Target::Define(id) => return self.define_use(id, span, expected),
            Target::Entry(owner, index) if self.frame.context == Context::Constant => {
                return self.entry_constant(owner, index as usize, span);
            }
            Target::Entry(owner, index) => {
                (ExprKind::Entry { owner, index: index as usize }, self.api[owner].ty)
            }
            Target::Label(id) if self.frame.context == Context::Constant => {
                self.settle_label(id, span);
                // Like an entry, it counts as a plain number.
                (ExprKind::Int(self.api[id].value), self.api.underlying(self.api[id].ty))
            }
            Target::Label(id) => (ExprKind::Label(id), self.api[id].ty),
            Target::Global(_) if self.frame.context == Context::Constant => {
                return self.not_constant(span);
            }
            Target::Global(id) => (ExprKind::Global(id), self.api[id].ty),
            Target::Local(function, id) => (ExprKind::Local(id), self.api[function].locals[id].ty),
            Target::Param(function, index) => {
                (ExprKind::Param(index as usize), self.api[function].params[index as usize].ty)
            }
            _ => {
                let message = format!("`{}` is {}, not a value", name.text, self.describe(target));
                return self.fail(Diagnostic::error(Code::NOT_A_VALUE, span, message));
            }
        };
        Expr::new(kind, ty, span)
    }

    /// The import or type that `syntax` names. Before a `(`, a type comes ahead of any value.
    pub(super) fn qualifier(
        &mut self,
        syntax: &'a ast::Expr<'a>,
        is_callee: bool,
    ) -> Option<Qualifier> {
        let (import, name) = match syntax.kind {
            ast::ExprKind::Name(text) => {
                let is_value = || {
                    self.frame.bindings.contains_key(text)
                        || self.frame.siblings.find(text).is_some()
                        || self.scopes[self.frame.module].has_value(text)
                };
                if !is_callee && is_value() {
                    return None;
                }
                let name = ast::Name { text, span: syntax.span };
                if !is_callee && let Some(module) = self.named_import(&name) {
                    return Some(Qualifier::Module(module));
                }
                (None, name)
            }
            ast::ExprKind::Member {
                object: object @ ast::Expr { kind: ast::ExprKind::Name(_), .. },
                name,
            } if !self.modules[self.frame.module].imports.is_empty() => {
                let Qualifier::Module(Some(module)) = self.qualifier(object, false)? else {
                    return None;
                };
                (Some(module), ast::Name { ..*name })
            }
            _ => return None,
        };
        let target = self.find_type(import, name.text)?;
        let ty = self.type_of_target(target, name.span);
        Some(if let Target::Alias(_) = target { Qualifier::Alias(ty) } else { Qualifier::Type(ty) })
    }

    /// The module behind an import's name: `Some(None)` if that import failed.
    pub(super) fn named_import(&mut self, name: &ast::Name<'a>) -> Option<Option<usize>> {
        let module = *self.modules[self.frame.module].imports.get(name.text)?;
        if let Some(module) = module {
            self.mention(name.span, Target::File(self.modules[module].root));
        }
        Some(module)
    }
}
