//! Generic subroutines and macros that take `any`: one instance for each list of types.

use rustc_hash::FxHashMap;

use super::report::{counted, error_expr, weight};
use super::{Context, Frame, Resolver};
use crate::diagnostic::{Code, Diagnostic};
use crate::limits::{INSTANCE_DEPTH, INSTANCES, TYPE_PARAMETERS};
use crate::model::{Decl, Expr, FunctionId, GenericId, Instance, TypeId};
use crate::source::Span;
use crate::syntax::ast::{self, FunctionKeyword};

/// How many of the calls that led to an instance a message points at.
const MAX_CALLS_SHOWN: usize = 3;

pub struct Source<'a> {
    module: usize,
    syntax: &'a ast::Function<'a>,
    /// Whether it has an error that any further instance would repeat.
    is_broken: bool,
}

impl<'a> Source<'a> {
    pub fn new(module: usize, syntax: &'a ast::Function<'a>) -> Self {
        Self { module, syntax, is_broken: false }
    }

    pub fn takes_types(&self) -> bool {
        !self.syntax.signature.type_params.is_empty()
    }
}

#[derive(Default)]
pub struct Instances {
    ids: FxHashMap<(GenericId, Vec<TypeId>), FunctionId>,
    first_calls: FxHashMap<FunctionId, FirstCall>,
    without_body: Vec<FunctionId>,
}

/// The call that made an instance.
struct FirstCall {
    caller: Option<FunctionId>,
    /// How many instances lead to this one, itself included.
    depth: u32,
}

pub fn is_generic(function: &ast::Function<'_>) -> bool {
    match function.keyword {
        FunctionKeyword::Sub => !function.signature.type_params.is_empty(),
        FunctionKeyword::Macro => {
            function.signature.type_params.is_empty()
                && function.signature.params.iter().any(|param| takes_any(param))
        }
        _ => false,
    }
}

pub fn takes_any(param: &ast::Param<'_>) -> bool {
    param.ty.as_name().is_some_and(|name| name.text == "any")
}

impl<'a> Resolver<'a> {
    pub(super) fn generic_header(&mut self, id: GenericId) {
        let errors = self.errors;
        let mut seen = FxHashMap::default();
        let params = self.generics[id.index()].syntax.signature.type_params;
        if let Some(extra) = params.get(TYPE_PARAMETERS) {
            self.limit(extra.span, format!("this has more than {TYPE_PARAMETERS} type parameters"));
        }
        for param in params {
            let Some(name) = param.as_name() else {
                self.report(Diagnostic::error(
                    Code::TYPE_ARGUMENTS,
                    param.span,
                    "a type parameter must be a plain name",
                ));
                continue;
            };
            if let Some(first) = seen.insert(name.text, name.span) {
                self.duplicate(name, "a type parameter", first);
            }
            self.api[id].type_params.push(name.text.to_owned());
        }
        self.generics[id.index()].is_broken = self.errors > errors;
    }

    /// `name!types(args)`, or `name(args)` for a macro.
    pub(super) fn call_generic(
        &mut self,
        id: GenericId,
        types: &'a [&'a ast::Type<'a>],
        args: &'a [ast::Arg<'a>],
        span: Span,
    ) -> Expr {
        let Source { syntax, is_broken, .. } = self.generics[id.index()];
        let wanted = syntax.signature.type_params.len();
        if types.len() != wanted && !is_broken {
            let name = syntax.decl.name;
            let message = format!(
                "`{}` takes {}, not {}",
                name.text,
                counted(wanted, "type argument"),
                types.len()
            );
            let help = types.is_empty().then(|| {
                format!(
                    "types are never inferred: give them, as in `{}!({})(...)`",
                    name.text,
                    self.api[id].type_params.join(", ")
                )
            });
            self.report(
                Diagnostic::error(Code::TYPE_ARGUMENTS, span, message)
                    .primary("in this call")
                    .label(name.span, "declared here")
                    .maybe_help(help),
            );
            return self.abandon_call(args, span);
        }
        let mut type_args: Vec<_> = types.iter().map(|ty| self.ty(ty)).collect();
        let mut resolved = Vec::new();
        if syntax.keyword == FunctionKeyword::Macro {
            let params = syntax.signature.params;
            let optional = params.iter().rev().take_while(|it| it.value.is_some()).count();
            let wanted = args.len().clamp(params.len() - optional, params.len());
            if !self.check_arity(syntax.decl.name.text, wanted, args, span) {
                return self.abandon_call(args, span);
            }
            let pairs = syntax.signature.params.iter().zip(args);
            resolved = pairs
                .map(|(param, arg)| takes_any(param).then(|| self.value(arg.value, None)))
                .collect();
            type_args = resolved.iter().flatten().map(|value: &Expr| value.ty).collect();
            if let Some(untyped) = resolved
                .iter()
                .flatten()
                .find(|value| value.ty == TypeId::ANY && self.unknown_in(value).is_some())
            {
                self.not_yet_typed(untyped);
                return error_expr(span);
            }
        }
        match self.instance(id, type_args, span) {
            Some(function) => self.call_function(function, args, resolved, span),
            None => self.abandon_call(args, span),
        }
    }

    fn instance(
        &mut self,
        generic: GenericId,
        type_args: Vec<TypeId>,
        call: Span,
    ) -> Option<FunctionId> {
        let key = (generic, type_args);
        if let Some(&id) = self.instances.ids.get(&key) {
            return Some(id);
        }
        let Source { module, syntax, is_broken } = self.generics[generic.index()];
        if is_broken || key.1.contains(&TypeId::ERROR) {
            return None;
        }
        let caller = self.frame.function;
        let depth = caller
            .and_then(|caller| self.instances.first_calls.get(&caller))
            .map_or(0, |first| first.depth)
            + 1;
        if let Some(message) = self.instance_limit(depth, syntax.decl.name.text) {
            self.generics[generic.index()].is_broken = true;
            self.limit(call, message);
            return None;
        }

        let names: Vec<_> = key.1.iter().map(|&ty| self.api.types.name(ty)).collect();
        let name = format!("{}!{}", self.api[generic].decl.name, names.join(":"));
        if !self.may_repeat(weight(&self.api[generic].decl) + name.len(), call) {
            return None;
        }
        let id = self.new_function(
            Decl { name, ..self.api[generic].decl.clone() },
            syntax.keyword,
            module,
        );
        self.api[id].instance = Some(Instance { generic, type_args: key.1.clone(), call });
        self.instances.first_calls.insert(id, FirstCall { caller, depth });
        self.instances.without_body.push(id);
        self.in_frame(self.instance_frame(id, generic, Context::Initial), |resolver| {
            resolver.signature(id, syntax);
            resolver.param_defaults(id, syntax);
        });
        if syntax.keyword == FunctionKeyword::Macro {
            let params = self.api[id].params.iter_mut().zip(syntax.signature.params);
            for ((param, _), &ty) in params.filter(|(_, syntax)| takes_any(syntax)).zip(&key.1) {
                param.ty = ty;
            }
        }
        self.instances.ids.insert(key, id);
        Some(id)
    }

    fn instance_limit(&self, depth: u32, name: &str) -> Option<String> {
        if depth > INSTANCE_DEPTH {
            Some(format!(
                "instances of `{name}` keep asking for more, over {INSTANCE_DEPTH} levels deep"
            ))
        } else if self.instances.ids.len() >= INSTANCES {
            Some(format!("the description has more than {INSTANCES} generic instances"))
        } else {
            None
        }
    }

    fn instance_frame(&self, id: FunctionId, generic: GenericId, context: Context) -> Frame<'a> {
        let Source { module, syntax, .. } = self.generics[generic.index()];
        let names =
            syntax.signature.type_params.iter().filter_map(|param| Some(param.as_name()?.text));
        let types =
            self.api[id].instance.iter().flat_map(|instance| instance.type_args.iter().copied());
        Frame {
            function: Some(id),
            type_params: names.zip(types).collect(),
            ..Frame::new(module, context)
        }
    }

    /// Checks the body of each instance. Those that a body asks for come next, so an endless chain
    /// of instances meets its limit at once.
    pub(super) fn instance_bodies(&mut self) {
        self.instances.without_body.reverse();
        while let Some(id) = self.instances.without_body.pop() {
            let Some(Instance { generic, .. }) = self.api[id].instance else { continue };
            let syntax = self.generics[generic.index()].syntax;
            self.api[id].decl.annotations = self.api[generic].decl.annotations.clone();
            self.in_frame(self.instance_frame(id, generic, Context::Initial), |resolver| {
                resolver.annotate_params(id, syntax)
            });
            self.body(id, syntax, self.instance_frame(id, generic, Context::Body));
        }
    }

    /// Adds the calls that asked for the instance being checked, innermost first.
    pub(super) fn with_instantiation(&self, mut diagnostic: Diagnostic) -> Diagnostic {
        let chain = std::iter::successors(self.frame.function, |id| {
            self.instances.first_calls.get(id)?.caller
        });
        for instance in chain.map_while(|id| self.api[id].instance.as_ref()).take(MAX_CALLS_SHOWN) {
            if instance.call == diagnostic.span
                || diagnostic.labels.iter().any(|label| label.span == instance.call)
            {
                continue;
            }
            let types: Vec<_> = instance.type_args.iter().map(|&ty| self.show(ty)).collect();
            let name = &self.api[instance.generic].decl.name;
            diagnostic = diagnostic.label(
                instance.call,
                format!("this call instantiates `{name}` with {}", types.join(", ")),
            );
        }
        diagnostic
    }
}
