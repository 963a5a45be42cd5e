//! Signatures and bodies of commands, subroutines, externs and callbacks.

use rustc_hash::FxHashMap;

use super::{Frame, Resolver};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::*;
use crate::source::Span;
use crate::syntax::ast::{self, FunctionKeyword};

impl<'a> Resolver<'a> {
    pub(super) fn new_function(
        &mut self,
        decl: Decl,
        keyword: FunctionKeyword,
        module: usize,
    ) -> FunctionId {
        self.api.functions.push(Function {
            decl,
            kind: match keyword {
                FunctionKeyword::Cmd => FunctionKind::Command,
                FunctionKeyword::Sub | FunctionKeyword::Macro => FunctionKind::Subroutine,
                FunctionKeyword::Extern | FunctionKeyword::Callback => FunctionKind::Extern,
            },
            receiver: None,
            params: Vec::new(),
            result: TypeId::ERROR,
            body: Block::default(),
            locals: Arena::default(),
            unknowns: Arena::default(),
            instance: None,
            is_macro: keyword == FunctionKeyword::Macro,
            is_imported: !self.modules[module].prefix.is_empty(),
            has_fence: false,
        })
    }

    pub(super) fn callback(&mut self, id: CallbackId, syntax: &'a ast::Function<'a>) {
        (self.api[id].result, self.api[id].params) = self.result_and_params(syntax);
    }

    pub(super) fn signature(&mut self, id: FunctionId, syntax: &'a ast::Function<'a>) {
        (self.api[id].result, self.api[id].params) = self.result_and_params(syntax);
        let Some(first) = syntax.signature.params.first().filter(|first| first.is_this) else {
            return;
        };
        let ty = self.api[id].params[0].ty;
        self.api[id].receiver = Some(match self.api[ty] {
            Type::Class(_) | Type::Pseudonym(_) | Type::Error => ty,
            Type::Pointer { to, .. } if matches!(self.api[to], Type::Class(_)) => to,
            _ => {
                let message = format!(
                    "a method belongs to a class, a pointer to one or a pseudonym, not to {}",
                    self.show(ty)
                );
                self.report(Diagnostic::error(Code::MISPLACED_TYPE, first.ty.span, message));
                TypeId::ERROR
            }
        });
    }

    fn result_and_params(&mut self, syntax: &'a ast::Function<'a>) -> (TypeId, Vec<Param>) {
        let signature = syntax.signature;
        if !super::generics::is_generic(syntax)
            && let [first, ..] = signature.type_params
        {
            let error = Diagnostic::error(
                Code::TYPE_ARGUMENTS,
                first.span,
                "only a subroutine can be generic",
            );
            self.report(error.primary("a type parameter"));
            // The names stand for nothing, and need no errors of their own.
            let names = signature.type_params.iter().filter_map(|param| param.as_name());
            self.lost_names.extend(names.map(|name| (name.text, None)));
        }
        let result = self.ty(signature.result);
        let result =
            if self.api.underlying(result) == TypeId::VOID { TypeId::VOID } else { result };
        let mut params = Vec::with_capacity(signature.params.len());
        let mut seen =
            FxHashMap::with_capacity_and_hasher(signature.params.len(), Default::default());
        for (index, param) in signature.params.iter().enumerate() {
            let (name, ty) = (param.decl.name, self.value_type(param.ty, "a parameter"));
            if let Some(first) = seen.insert(name.text, name.span).filter(|_| name.text != "_") {
                self.duplicate(name, "a parameter", first);
            }
            if param.is_this && (index > 0 || syntax.keyword != FunctionKeyword::Cmd) {
                let message = "only a command's first parameter can be marked `this`";
                self.report(Diagnostic::error(Code::BAD_DECLARATION, param.decl.span, message));
            }
            if ty == TypeId::ANY && syntax.keyword == FunctionKeyword::Sub {
                let error = Diagnostic::error(
                    Code::MISPLACED_TYPE,
                    param.ty.span,
                    "a `sub` cannot take `any`",
                );
                self.report(error.help("give it a type parameter, as in `sub void f!T(T value)`"));
            }
            params.push(Param { decl: self.decl(&param.decl), ty, default: None });
        }
        (result, params)
    }

    pub(super) fn param_defaults(&mut self, id: FunctionId, syntax: &'a ast::Function<'a>) {
        for (index, param) in syntax.signature.params.iter().enumerate() {
            self.api[id].params[index].default =
                self.param_default(param, self.api[id].params[index].ty);
        }
    }

    pub(super) fn callback_defaults(&mut self, id: CallbackId, syntax: &'a ast::Function<'a>) {
        for (index, param) in syntax.signature.params.iter().enumerate() {
            self.api[id].params[index].default =
                self.param_default(param, self.api[id].params[index].ty);
        }
    }

    fn param_default(&mut self, param: &ast::Param<'a>, ty: TypeId) -> Option<Expr> {
        let value = param.value?;
        let refusal = match () {
            _ if param.is_this => "a method's receiver takes no default",
            _ if super::generics::takes_any(param) => "an `any` parameter takes no default",
            _ => return Some(self.check(value, ty)),
        };
        Some(self.fail(Diagnostic::error(Code::BAD_DECLARATION, value.span, refusal)))
    }

    pub(super) fn check_commands_differ(
        &mut self,
        functions: &[(FunctionId, &'a ast::Function<'a>)],
    ) {
        let mut seen = FxHashMap::default();
        for &(id, syntax) in functions {
            let (name, receiver) = (syntax.decl.name, self.api[id].receiver);
            if syntax.keyword == FunctionKeyword::Cmd
                && receiver != Some(TypeId::ERROR)
                && let Some(first) = seen.insert((receiver, name.text), name.span)
            {
                let what = receiver
                    .map_or("a command".to_owned(), |ty| format!("a method of {}", self.show(ty)));
                self.duplicate(name, &what, first);
            }
        }
    }

    pub(super) fn body(&mut self, id: FunctionId, syntax: &'a ast::Function<'a>, frame: Frame<'a>) {
        let Some(block) = syntax.body else { return };
        self.in_frame(Frame { function: Some(id), ..frame }, |resolver| {
            for (index, param) in syntax.signature.params.iter().enumerate() {
                let (name, target) = (param.decl.name.text, Target::Param(id, index as u32));
                if !resolver.frame.bindings.contains_key(name) {
                    resolver.frame.bind(name, target);
                }
                if param.is_this && name != "this" {
                    resolver.frame.bind("this", target);
                }
            }
            let errors = resolver.errors;
            resolver.statements(id, block);
            // A `?` gets its type from a later statement, so the earlier ones are checked again.
            if resolver.errors == errors
                && let Some(unknowns) = resolver.frame.unknowns.for_second_pass()
            {
                resolver.frame.unknowns = unknowns;
                resolver.statements(id, block);
            }
            let mut unknowns = std::mem::take(&mut resolver.frame.unknowns);
            if resolver.errors == errors {
                resolver.check_places_stay(id, &unknowns);
                resolver.follow_branches(id, &mut unknowns);
            }
            resolver.api[id].unknowns = resolver.finish_unknowns(
                unknowns,
                resolver.errors == errors && !resolver.has_damage(block.span),
            );
            resolver.check_ends_in_return(id, syntax, block);
        });
    }

    fn statements(&mut self, id: FunctionId, block: &'a ast::Block<'a>) {
        self.api[id].locals = Arena::default();
        self.frame.locals.clear();
        self.frame.fence = None;
        self.api[id].body = self.block(id, block);
    }

    fn check_ends_in_return(
        &mut self,
        id: FunctionId,
        syntax: &ast::Function<'a>,
        block: &ast::Block<'a>,
    ) {
        let Function { kind, result, .. } = self.api[id];
        if kind == FunctionKind::Command {
            let before_last = block.stmts.iter().rev().skip(1);
            for early in before_last.filter(|stmt| matches!(stmt.kind, ast::StmtKind::Return(_))) {
                self.early_return_in_command(early.span);
            }
        }
        let has_return =
            || block.stmts.iter().any(|stmt| matches!(stmt.kind, ast::StmtKind::Return(_)));
        if result == TypeId::VOID
            || always_returns(block)
            || self.has_damage(block.span)
            || (kind == FunctionKind::Command && has_return())
        {
            return;
        }
        let end = Span::new(
            block.span.file,
            block.span.end - u32::from(block.has_braces),
            block.span.end,
        );
        let message = format!("`{}` must end with `return`", syntax.decl.name.text);
        let mut error = Diagnostic::error(Code::BAD_RETURN, end, message)
            .primary("the body ends here")
            .label(syntax.signature.result.span, "it has this result");
        if matches!(block.stmts.last(), Some(ast::Stmt { kind: ast::StmtKind::Abort, .. })) {
            error = error.note("the `return` is needed even after an `abort`");
        }
        let help = (kind == FunctionKind::Command)
            .then_some("for the value that the real call gives, write `return ?`");
        self.report(error.maybe_help(help));
    }

    pub(super) fn early_return_in_command(&mut self, span: Span) {
        let error = Diagnostic::error(
            Code::BAD_RETURN,
            span,
            "a command returns only in its last statement",
        );
        self.report(error.help("to leave early, use `abort`, or move the code into a subroutine"));
    }
}

fn always_returns(block: &ast::Block<'_>) -> bool {
    match block.stmts.last().map(|stmt| &stmt.kind) {
        Some(ast::StmtKind::Return(_) | ast::StmtKind::Damaged) => true,
        Some(ast::StmtKind::If { then, otherwise: Some(otherwise), .. }) => {
            always_returns(then) && always_returns(otherwise)
        }
        Some(ast::StmtKind::Switch(switch)) => {
            switch.cases.iter().any(|case| case.labels.is_empty())
                && switch.cases.iter().all(|case| always_returns(case.arm))
        }
        _ => false,
    }
}
