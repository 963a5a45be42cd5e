//! Commands, subroutines, externs and initial values as whole Rust items.

use serde::Serialize;

use super::Program;
use super::body::{Body, Surroundings};
use super::code::Code;
use super::fence::Timing;
use crate::analyze::graphs::{components, globals_read};
use crate::analyze::is_effect;
use crate::model::{Expr, ExprKind, Function, FunctionId, FunctionKind, GlobalId, Node, TypeId};
use crate::rust::text::string_literal;

/// What a method takes after the description's parameters and before the context, in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Signature {
    /// The type of `result`, what the real call returned, if the body needs it.
    pub result: Option<TypeId>,
    /// Whether it takes `externs`.
    pub has_externs: bool,
}

/// A method of `State` or of `Externs`. It takes `&mut self` first.
#[derive(Debug, Serialize)]
pub struct Method {
    pub name: String,
    /// The pattern and the type of each.
    pub params: Vec<(String, String)>,
    pub returns: String,
    pub is_public: bool,
    /// The rustc lints that the description's own logic would set off.
    pub allowed: Vec<&'static str>,
    /// Ends a line, to tie it to the description's.
    pub origin: String,
    /// Whole lines, indented for their place.
    pub body: String,
}

impl Program<'_> {
    /// The extra parameters of a command's or subroutine's method.
    pub fn signature(&self, id: FunctionId) -> Signature {
        let function = &self.api[id];
        let is_result = |expr: &Expr| matches!(expr.kind, ExprKind::Result);
        let needs_result = function.kind == FunctionKind::Command
            && function.result != TypeId::VOID
            && (function.unknowns.values().any(|unknown| is_result(&unknown.place))
                || Node::Block(&function.body).any_expr(is_result));
        let result = needs_result.then_some(function.result);
        Signature { result, has_externs: self.calls.reaches_extern(id) }
    }

    /// When a command's body runs. Only one that runs [`Timing::Around`] has a first half.
    pub fn timing(&self, command: FunctionId) -> Timing {
        Timing::of(&self.api[command].body)
    }

    /// The method that runs a whole command or subroutine, or that declares an extern.
    pub fn method(&self, id: FunctionId) -> Method {
        let (function, signature) = (&self.api[id], self.signature(id));
        let is_extern = function.kind == FunctionKind::Extern;
        let mut body = self.body(id);
        body.around =
            body.surroundings(if is_extern { "state" } else { "self" }, signature.result.is_some());
        let (lines, ()) = body.scope(|body| match function.kind {
            FunctionKind::Extern if is_effect(function) => {
                let args: Vec<_> =
                    body.params.clone().into_iter().map(|it| body.name(it)).collect();
                let method = format!("{}.effects.{}", body.cx(), function.decl.name);
                body.emit(format!("{};", Code::call(&method, &args).text));
                body.emit("Ok(())".to_owned());
            }
            FunctionKind::Extern => {
                let name = string_literal(&function.decl.name);
                body.emit(format!("rt::fail(rt::Fault::MissingExtern({name}))"));
            }
            FunctionKind::Subroutine => {
                body.statements_to_end(&function.body.stmts, function.result)
            }
            FunctionKind::Command if self.timing(id) == Timing::Around => {
                let mut args: Vec<_> =
                    body.params.clone().into_iter().map(|var| body.name(var)).collect();
                args.extend(body.surrounding_args(Signature { result: None, ..signature }, false));
                let start = Code::call(&format!("self.{}", self.symbols.first_half(id)), &args);
                let finish = body.fresh_name("finish");
                body.emit(format!("let {finish} = {}?;", start.text));
                let args = body.surrounding_args(signature, true);
                body.emit(Code::call(&finish, &args).text);
            }
            FunctionKind::Command => {
                body.begin();
                body.statements_to_end(&function.body.stmts, function.result);
            }
        });
        let signature = Signature { has_externs: signature.has_externs && !is_extern, ..signature };
        let returns = body.result_type(function.result);
        body.method(function, self.symbols.function(id), signature, returns, &lines)
    }

    /// The method that runs a command up to its fence, and returns the rest.
    pub fn first_half(&self, id: FunctionId) -> Method {
        let (function, signature) = (&self.api[id], self.signature(id));
        let mut body = self.body(id);
        let (lines, ()) = body.scope(|body| {
            body.begin();
            let closure = body.first_half(&function.body.stmts, signature, function.result);
            body.emit(format!("Ok({closure})"));
        });
        let params = body.surrounding_params(body.around, signature, true);
        let result = signature.result.map(|ty| self.types[ty].name.as_str());
        let types: Vec<_> = result.into_iter().chain(params.iter().map(|(_, ty)| *ty)).collect();
        let rest =
            format!("impl FnOnce({}) -> {}", types.join(", "), body.result_type(function.result));
        let signature = Signature { result: None, ..signature };
        let returns = format!("rt::Result<{rest} + use<>>");
        body.method(function, self.symbols.first_half(id), signature, returns, &lines)
    }

    /// A value for which [`RustTypes::is_constant`](super::RustTypes::is_constant) holds, to follow
    /// an `=` at `depth` levels of indentation.
    pub fn constant(&self, value: &Expr, ty: TypeId, depth: usize) -> String {
        let mut body = Body::new(self, "self", value.span);
        let code = body.expr(value);
        let text = body.coerce(code, value.ty, ty).typed();
        body.finish(&text, depth, "").trim().to_owned()
    }

    /// The body of `State::new`, which sets those of `globals` whose values are not constant.
    pub fn initialiser(&self, globals: &[GlobalId]) -> String {
        let api = self.api;
        let mut body = Body::new(self, "state", Default::default());
        let (mut lines, ()) = body.scope(|body| {
            let needs = |id: GlobalId| {
                api[id].initial.as_ref().map(|it| globals_read(api, it)).unwrap_or_default()
            };
            for id in
                components(api.globals.len(), needs).into_iter().flat_map(|group| group.members)
            {
                let value = api[id].initial.as_ref().filter(|it| !self.types.is_constant(api, it));
                if let Some(value) = value.filter(|_| globals.binary_search(&id).is_ok()) {
                    body.site = value.into();
                    let code = body.expr(value);
                    let code = body.coerce(code, value.ty, api[id].ty).typed();
                    body.emit(format!("state.{} = {code};", self.symbols.global(id)));
                }
            }
        });
        if lines.is_empty() {
            return body.finish("Ok(rt::zero())", 2, "");
        }
        if body.is_used(body.around.cx) {
            lines.insert(0, "let cx = &mut rt::Context::default();".to_owned());
        }
        lines.insert(0, "let mut state: Self = rt::zero();".to_owned());
        body.finish(&(lines.join("\n") + "\nOk(state)"), 2, "")
    }

    fn body(&self, id: FunctionId) -> Body<'_> {
        let function = &self.api[id];
        let mut body = Body::new(self, "self", function.decl.name_span);
        body.function = Some((id, function));
        let name = |name| if name == "_" { "unnamed" } else { name };
        body.params = function
            .params
            .iter()
            .map(|param| body.fresh(name(param.decl.name.as_str())))
            .collect();
        body
    }
}

impl<'a> Body<'a> {
    fn begin(&mut self) {
        let begin = format!("{}.begin();", self.cx());
        self.emit(begin);
    }

    pub fn result_type(&self, ty: TypeId) -> String {
        match ty {
            _ if ty == TypeId::VOID => "rt::Result".to_owned(),
            _ => format!("rt::Result<{}>", self.program.types[ty].name),
        }
    }

    /// The pattern and type of what follows a function's own parameters.
    pub fn surrounding_params(
        &self,
        around: Surroundings,
        signature: Signature,
        has_state: bool,
    ) -> Vec<(String, &'a str)> {
        let result = around.result.zip(signature.result);
        let params = [
            result.map(|(var, ty)| (var, self.program.types[ty].name.as_str())),
            has_state.then_some((around.state, "&mut State")),
            signature.has_externs.then_some((around.externs, "&mut dyn Externs")),
            Some((around.cx, "&mut rt::Context<'_>")),
        ];
        params.into_iter().flatten().map(|(var, ty)| (self.pattern(var), ty)).collect()
    }

    /// The arguments for [`Body::surrounding_params`].
    pub fn surrounding_args(&mut self, signature: Signature, has_state: bool) -> Vec<String> {
        let around = self.around;
        let result = around.result.zip(signature.result).map(|(var, ty)| {
            let place = self.place(var);
            self.owned(place, ty).text
        });
        let vars = [
            has_state.then_some(around.state),
            signature.has_externs.then_some(around.externs),
            Some(around.cx),
        ];
        result.into_iter().chain(vars.into_iter().flatten().map(|var| self.name(var))).collect()
    }

    fn method(
        &self,
        function: &Function,
        name: &str,
        signature: Signature,
        returns: String,
        lines: &[String],
    ) -> Method {
        let is_extern = function.kind == FunctionKind::Extern;
        let own = self.params.iter().zip(&function.params);
        let own = own.map(|(var, param)| (self.pattern(*var), &*self.program.types[param.ty].name));
        let all = own.chain(self.surrounding_params(self.around, signature, is_extern));
        let origin = self.program.places.mark(function.decl.name_span, None);
        Method {
            name: name.to_owned(),
            params: all.map(|(pattern, ty)| (self.spelt_out(&pattern), ty.to_owned())).collect(),
            returns,
            is_public: !is_extern,
            allowed: self.allowed.iter().copied().collect(),
            body: self.finish(&lines.join("\n"), 2, &origin),
            origin,
        }
    }
}
