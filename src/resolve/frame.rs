//! Where the resolver is: in which module, kind of place, function and block.

use rustc_hash::FxHashMap;

use super::Resolver;
use super::annotations::Siblings;
use super::unknowns::{LocalFacts, Unknowns};
use crate::limits::DEPENDENCY_DEPTH;
use crate::model::{EnumId, FunctionId, Local, LocalId, Target, TypeId};
use crate::source::Span;
use crate::syntax::ast;

/// The kind of place in which an expression stands, which decides what it may use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Context {
    /// A dimension, or the value of an entry or a label.
    Constant,
    /// An initial value, or a define.
    #[default]
    Initial,
    Annotation,
    Body,
}

#[derive(Default)]
pub struct Frame<'a> {
    pub module: usize,
    pub context: Context,
    /// Whether, with no type expected, an integer too large for `s32` takes a wider one, and `null`
    /// is an `any`.
    pub widens_literals: bool,
    /// The nearest enclosing expected type that is an enum.
    pub expected_enum: Option<EnumId>,
    /// How many expressions were resolved here, counting those that defines stand for.
    pub nodes: usize,
    /// The use of the define whose value is being checked.
    pub define_use: Option<Span>,

    pub siblings: Siblings,
    pub function: Option<FunctionId>,
    pub type_params: Vec<(&'a str, TypeId)>,
    pub bindings: FxHashMap<&'a str, Binding>,
    /// What each name meant before it was bound, to be restored when its block ends.
    pub hidden: Vec<(&'a str, Option<Binding>)>,
    /// Parallel to the function's locals.
    pub locals: Vec<LocalFacts>,
    pub unknowns: Unknowns,
    /// 1 among a function's top-level statements.
    pub block_depth: u32,
    pub in_loop: bool,
    pub fence: Option<Span>,
}

/// A local or a parameter. Nothing shadows, so with a clash the name cannot be used.
#[derive(Clone, Copy)]
pub struct Binding {
    pub target: Target,
    pub clash: Option<Target>,
}

impl<'a> Frame<'a> {
    pub fn new(module: usize, context: Context) -> Self {
        Self { module, context, widens_literals: context == Context::Constant, ..Self::default() }
    }

    pub fn bind(&mut self, name: &'a str, target: Target) {
        if name != "_" {
            let earlier = self.bindings.get(name).copied();
            self.bindings
                .insert(name, Binding { target, clash: earlier.map(|binding| binding.target) });
            self.hidden.push((name, earlier));
        }
    }
}

impl<'a> Resolver<'a> {
    pub(super) fn in_frame<T>(
        &mut self,
        frame: Frame<'a>,
        resolve: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = std::mem::replace(&mut self.frame, frame);
        let result = resolve(self);
        self.frame = outer;
        result
    }

    /// Resolves a declaration that the mention at `span` needs first, unless too many already wait.
    pub(super) fn on_demand<T>(
        &mut self,
        span: Span,
        frame: Frame<'a>,
        resolve: impl FnOnce(&mut Self) -> T,
    ) -> Option<T> {
        if self.depth >= DEPENDENCY_DEPTH {
            self.limit(
                span,
                format!(
                    "declarations depend on one another more than {DEPENDENCY_DEPTH} levels deep"
                ),
            );
            return None;
        }
        self.depth += 1;
        let result = self.in_frame(frame, resolve);
        self.depth -= 1;
        Some(result)
    }

    /// Runs `resolve`, and then forgets the locals that it declared.
    pub(super) fn scoped<T>(&mut self, resolve: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.frame.hidden.len();
        let result = resolve(self);
        for (name, earlier) in self.frame.hidden.drain(mark..).rev() {
            match earlier {
                Some(binding) => self.frame.bindings.insert(name, binding),
                None => self.frame.bindings.remove(name),
            };
        }
        result
    }

    pub(super) fn declare_local(
        &mut self,
        function: FunctionId,
        name: &ast::Name<'a>,
        ty: TypeId,
        facts: LocalFacts,
    ) -> LocalId {
        self.check_declared_name(name);
        let local = self.api[function].locals.push(Local {
            name: name.text.to_owned(),
            ty,
            span: name.span,
        });
        self.frame.locals.push(facts);
        self.frame.bind(name.text, Target::Local(function, local));
        local
    }
}
