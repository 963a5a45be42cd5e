//! Formulas in annotations, as the steps that the recorder takes to work them out.

use super::Builder;
use super::members::Source;
use crate::interface::layout::Position;
use crate::interface::shapes::{Direction, Length, ShapeFacts, integer};
use crate::interface::tables::{Bits, Formula, Step};
use crate::interface::{MemberFacts, Result, handle_name, is_signed, refusal};
use crate::model::{BinaryOp, Builtin, Constant, Container, Decl, Expr, ExprKind, Switch};
use crate::model::{Type, TypeId, UnaryOp};

/// How many values the recorder holds at once while it works a formula out.
const STACK: usize = 8;

/// The members that a formula can name, in the order in which it counts them.
#[derive(Clone, Copy)]
pub(super) struct Scope<'s, 'a> {
    pub members: &'s [(Source<'a>, Position)],
    /// Whether the call has returned when the formula is worked out.
    pub is_after: bool,
}

/// A value in memory.
struct Operand<'a> {
    step: fn(Bits) -> Step,
    position: Position,
    /// The member that it is.
    decl: Option<&'a Decl>,
}

struct Compiler<'b, 'a> {
    builder: &'b Builder<'a>,
    scope: Scope<'b, 'a>,
    steps: Formula,
}

impl<'a> Builder<'a> {
    pub(super) fn formula(&self, expr: &Expr, scope: Scope<'_, 'a>) -> Result<Formula> {
        let mut compiler = Compiler { builder: self, scope, steps: Vec::new() };
        compiler.value(expr)?;
        let mut height = 0;
        for step in &compiler.steps {
            height = height + 1 - step.operands();
            // One place is left for a comparison with the whole.
            if height >= STACK {
                return compiler.refuse(expr, "this formula nests too deeply");
            }
        }
        Ok(compiler.steps)
    }
}

impl<'a> Compiler<'_, 'a> {
    fn refuse<T>(&self, expr: &Expr, message: &str) -> Result<T> {
        Err(refusal(self.builder.api, expr.span, message))
    }

    fn value(&mut self, expr: &Expr) -> Result<()> {
        let api = self.builder.api;
        let is_pointer = matches!(api.shape(expr.ty), Type::Pointer { .. });
        let is_whole = |it: Builtin| it.is_integer() || matches!(it, Builtin::Bool | Builtin::Char);
        if !(is_pointer || api.scalar(expr.ty).is_some_and(is_whole)) {
            return self.refuse(expr, "a formula works with integers, entries and conditions");
        }
        let step = match (&expr.kind, api.constant(expr)) {
            (_, Some(Constant::Int(value))) => Step::number(value),
            (_, Some(Constant::Bool(value))) => Step::number(value.into()),
            (ExprKind::Null, _) => Step::number(0),
            (ExprKind::Cast(inner), _) if api.scalar(expr.ty) == Some(Builtin::Bool) => {
                self.value(inner)?;
                self.steps.push(Step::number(0));
                Step::apply(BinaryOp::Ne)
            }
            (ExprKind::Cast(inner), _) => return self.value(inner),
            (ExprKind::Switch(switch), _) => return self.switch(switch),
            (ExprKind::Unary { op, operand }, _) => {
                self.value(operand)?;
                let (value, op) = match op {
                    UnaryOp::Not => (0, BinaryOp::Eq),
                    UnaryOp::Negate => (-1, BinaryOp::Mul),
                    UnaryOp::Complement => (-1, BinaryOp::BitXor),
                };
                self.steps.push(Step::number(value));
                Step::apply(op)
            }
            (ExprKind::Binary { op, left, right }, _) => {
                self.value(left)?;
                self.value(right)?;
                Step::apply(*op)
            }
            _ => self.load(expr)?,
        };
        self.steps.push(step);
        Ok(())
    }

    /// Starts from the default, and lets each case replace that, the first one last.
    fn switch(&mut self, switch: &Switch<Expr>) -> Result<()> {
        match &switch.default {
            Some(default) => self.value(default)?,
            None => self.steps.push(Step::number(0)),
        }
        for case in switch.cases.iter().rev() {
            self.steps.push(Step::number(0));
            for label in &case.labels {
                self.value(&switch.value)?;
                self.value(label)?;
                self.steps.extend([BinaryOp::Eq, BinaryOp::Or].map(Step::apply));
            }
            self.value(&case.arm)?;
            self.steps.push(Step::Select);
        }
        Ok(())
    }

    fn load(&mut self, expr: &Expr) -> Result<Step> {
        let (api, operand) = (self.builder.api, self.operand(expr)?);
        // Replay has other values for a handle, but agrees on whether the call gave one.
        if handle_name(api, expr.ty).is_some() && !matches!(expr.kind, ExprKind::Result) {
            return self.refuse(expr, "a formula cannot depend on a handle's value");
        }
        let is_signed = is_signed(api, expr.ty);
        Ok((operand.step)(Bits::new(operand.position, self.size(expr.ty), is_signed)))
    }

    fn size(&self, ty: TypeId) -> u32 {
        self.builder.memory.and_then(|it| it.layouts.of(ty)).map_or(0, |layout| layout.size)
    }

    fn operand(&mut self, expr: &Expr) -> Result<Operand<'a>> {
        let (api, start) = (self.builder.api, Position::default());
        let operand = match &expr.kind {
            ExprKind::Param(at)
                if let Some((source, position)) = self.scope.members.get(*at)
                    && source.ty == expr.ty =>
            {
                Operand { step: Step::Member, position: *position, decl: Some(source.decl) }
            }
            ExprKind::Result if self.scope.is_after => {
                Operand { step: Step::Result, position: start, decl: None }
            }
            ExprKind::Result => return self.refuse(expr, NOT_YET),
            ExprKind::Field { object, class, index }
                if let Some((positions, _)) =
                    self.builder.memory.and_then(|it| it.layouts.of_class(api, *class)) =>
            {
                let (outer, inner) = (self.operand(object)?, positions[*index]);
                let position = Position { offset: outer.position.offset + inner.offset, ..inner };
                Operand { position, decl: Some(&api[*class].fields[*index].decl), ..outer }
            }
            ExprKind::Index { container: Container::Array, object, index }
                if let Some(index) = integer(api, index) =>
            {
                let outer = self.operand(object)?;
                let offset = outer.position.offset + index as u32 * self.size(expr.ty);
                Operand { position: Position { offset, bits: None }, decl: None, ..outer }
            }
            ExprKind::Index { container: Container::Pointer, object, index }
                if integer(api, index) == Some(0) =>
            {
                self.behind(object)?
            }
            ExprKind::Deref(object) => self.behind(object)?,
            _ => return self.refuse(expr, "a formula cannot use this; say it in the body"),
        };
        match operand.decl.is_none_or(|decl| MemberFacts::of(decl).is_recorded()) {
            true => Ok(operand),
            false => self.refuse(expr, "a formula cannot use what is not recorded"),
        }
    }

    /// What a pointer leads to, which must be there whenever the pointer is not null.
    fn behind(&mut self, pointer: &Expr) -> Result<Operand<'a>> {
        let Operand { step, position, decl } = self.operand(pointer)?;
        let facts = decl.map(|decl| ShapeFacts::of(self.builder.api, decl, pointer.ty));
        let plain = facts.filter(|it| it.formulas_before().count() == 0 && it.offset.is_none());
        let declared = plain.and_then(|it| it.pointer).filter(|it| it.chain.is_none());
        match declared.filter(|it| matches!(it.length, Length::Natural)).map(|it| it.direction) {
            None => self.refuse(pointer, "mark this `@in`, `@out` or `@inout`, with no length"),
            Some(Some(Direction::Out)) if !self.scope.is_after => self.refuse(pointer, NOT_YET),
            Some(_) => {
                self.steps.push(step(Bits::new(position, 8, false)));
                Ok(Operand { step: Step::Behind, position: Position::default(), decl: None })
            }
        }
    }
}

const NOT_YET: &str = "this is known only after the call, but is needed before it; \
                       a pointer with such a length also needs a `@capacity`";
