//! `for`, `while`, `break` and `continue`.

use super::Resolver;
use super::unknowns::LocalFacts;
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Block, Builtin, FunctionId, LocalId, StmtKind, Type, TypeId};
use crate::source::Span;
use crate::syntax::ast::{self, InfixOp};

impl<'a> Resolver<'a> {
    pub(super) fn for_loop(
        &mut self,
        function: FunctionId,
        names: &'a [&'a ast::Name<'a>],
        over: &'a ast::Expr<'a>,
        body: &'a ast::Block<'a>,
    ) -> Option<StmtKind> {
        let (problem, help) = if let ast::ExprKind::Infix { op: InfixOp::Range, left, right } =
            over.ungrouped().kind
        {
            let bounds = self.operands("..", left, right, None).filter(|(start, _)| {
                let counts = self.api.scalar(start.ty).is_some_and(Builtin::is_integer);
                counts
                    || self.bad_operand(start, "a range counts in integers or enums").ty
                        != TypeId::ERROR
            });
            match bounds {
                Some((start, end)) if names.len() == 1 => {
                    let (locals, body) = self.loop_body(function, names, &[start.ty], body);
                    return Some(StmtKind::ForRange { local: locals[0], start, end, body });
                }
                Some(_) => {
                    (Some("a loop over a range has one variable"), "write `for i in a .. b`")
                }
                None => (None, ""),
            }
        } else {
            let over = self.value(over, None);
            match (self.api[over.ty], names.len()) {
                (Type::Slice(element), 1) if self.api.underlying(element) != TypeId::VOID => {
                    let (locals, body) = self.loop_body(function, names, &[element], body);
                    return Some(StmtKind::ForSlice { element: locals[0], slice: over, body });
                }
                (Type::Map { key, value, .. }, 3) => {
                    let (locals, body) =
                        self.loop_body(function, names, &[TypeId::S32, key, value], body);
                    return Some(StmtKind::ForMap {
                        index: locals[0],
                        key: locals[1],
                        value: locals[2],
                        map: over,
                        body,
                    });
                }
                (Type::Slice(_), 2..) => {
                    (Some("a loop over a slice has one variable"), "write `for element in slice`")
                }
                (Type::Map { .. }, _) => (
                    Some("a loop over a map has three variables"),
                    "write `for index, key, value in map`, with `_` for any that you do not need",
                ),
                _ => {
                    self.bad_operand(&over, "`for` walks a range, a map or a slice of values");
                    (None, "")
                }
            }
        };
        if let Some(problem) = problem {
            let span = names.iter().fold(names[0].span, |span, name| span.merge(name.span));
            self.report(Diagnostic::error(Code::BAD_LOOP, span, problem).help(help));
        }
        self.loop_body(function, names, &vec![TypeId::ERROR; names.len()], body);
        None
    }

    pub(super) fn loop_body(
        &mut self,
        function: FunctionId,
        names: &[&ast::Name<'a>],
        types: &[TypeId],
        body: &'a ast::Block<'a>,
    ) -> (Vec<LocalId>, Block) {
        let was_in_loop = std::mem::replace(&mut self.frame.in_loop, true);
        let resolved = self.scoped(|resolver| {
            let variables = names.iter().zip(types);
            let locals = variables
                .map(|(name, &ty)| {
                    resolver.declare_local(function, name, ty, LocalFacts::default())
                })
                .collect();
            (locals, resolver.block(function, body))
        });
        self.frame.in_loop = was_in_loop;
        resolved
    }

    pub(super) fn jump(&mut self, kind: StmtKind, span: Span) -> Option<StmtKind> {
        if self.frame.in_loop {
            return Some(kind);
        }
        let message = format!("`{}` stands outside any loop", self.api.sources.text(span));
        let note = "the arms of a switch never fall through, and need no `break`";
        self.report(Diagnostic::error(Code::BAD_LOOP, span, message).note(note));
        None
    }
}
