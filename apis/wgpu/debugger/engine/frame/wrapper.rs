//! Puts a new entry point around a vertex shader, to change the position that it gives.

use apic_tools::anyhow::{Context as _, Result};
use wgpu::naga::{
    self, BinaryOperator as Op, Binding, BuiltIn, Expression, Handle, Literal, Span, Statement,
    TypeInner,
};

use crate::debugger::follow::Stage;

const NOWHERE: Span = Span::UNDEFINED;

/// A stage's module with a new entry point, which is being written.
pub struct Wrapper {
    module: naga::Module,
    entry: naga::EntryPoint,
    /// The function that was the entry point.
    inner: naga::Function,
}

/// What the inner function gave.
pub struct Output {
    /// Its result, as it was declared.
    result: naga::FunctionResult,
    /// The members of a struct, or else the position alone.
    members: Vec<Handle<Expression>>,
    position_at: usize,
}

impl Output {
    pub fn position(&self) -> Handle<Expression> {
        self.members[self.position_at]
    }
}

impl Wrapper {
    pub fn new(stage: &Stage) -> Result<Self> {
        let (parsed, position) = stage.entry_point()?;
        let mut module = parsed.module.clone();
        let mut entry = module.entry_points.swap_remove(position);
        let inner = std::mem::take(&mut entry.function);
        Ok(Self { module, entry, inner })
    }

    pub fn add(&mut self, expression: Expression) -> Handle<Expression> {
        let is_computed = !expression.needs_pre_emit();
        let function = &mut self.entry.function;
        let handle = function.expressions.append(expression, NOWHERE);
        if is_computed {
            let range = naga::Range::new_from_bounds(handle, handle);
            function.body.push(Statement::Emit(range), NOWHERE);
        }
        handle
    }

    pub fn apply(
        &mut self,
        left: Handle<Expression>,
        op: Op,
        right: Literal,
    ) -> Handle<Expression> {
        let right = self.add(Expression::Literal(right));
        self.add(Expression::Binary { op, left, right })
    }

    pub fn ty(&mut self, inner: TypeInner) -> Handle<naga::Type> {
        self.module.types.insert(naga::Type { name: None, inner }, NOWHERE)
    }

    pub fn four(&mut self, scalar: naga::Scalar) -> Handle<naga::Type> {
        self.ty(TypeInner::Vector { size: naga::VectorSize::Quad, scalar })
    }

    /// An input of the new entry point, which is added if it is not there yet.
    pub fn argument(&mut self, ty: Handle<naga::Type>, binding: Binding) -> Handle<Expression> {
        let arguments = &mut self.entry.function.arguments;
        let known = arguments.iter().position(|it| it.binding.as_ref() == Some(&binding));
        let position = known.unwrap_or_else(|| {
            arguments.push(naga::FunctionArgument { name: None, ty, binding: Some(binding) });
            arguments.len() - 1
        });
        self.add(Expression::FunctionArgument(position as u32))
    }

    /// Calls the inner function, with what `input` gives for each of its inputs.
    pub fn call(
        &mut self,
        input: impl Fn(&mut Self, Handle<naga::Type>, Binding) -> Handle<Expression>,
    ) -> Result<Output> {
        let (mut inner, mut arguments) = (std::mem::take(&mut self.inner), Vec::new());
        for naga::FunctionArgument { ty, binding, .. } in &mut inner.arguments {
            arguments.push(match binding.take() {
                Some(binding) => input(self, *ty, binding),
                None => {
                    let members = self.members_of(*ty).into_iter();
                    let members = members.filter_map(|it| Some(input(self, it.ty, it.binding?)));
                    let components = members.collect();
                    self.add(Expression::Compose { ty: *ty, components })
                }
            });
        }
        let result = inner.result.take().context("the vertex shader gives no position")?;
        inner.result = Some(naga::FunctionResult { ty: result.ty, binding: None });
        let function = self.module.functions.append(inner, NOWHERE);
        let outer = &mut self.entry.function;
        let base = outer.expressions.append(Expression::CallResult(function), NOWHERE);
        outer.body.push(Statement::Call { function, arguments, result: Some(base) }, NOWHERE);

        let declared = self.members_of(result.ty);
        let is_position = |it: &naga::StructMember| {
            matches!(it.binding, Some(Binding::BuiltIn(BuiltIn::Position { .. })))
        };
        let Some(position_at) = declared.iter().position(is_position) else {
            return Ok(Output { result, members: vec![base], position_at: 0 });
        };
        let member = |index| self.add(Expression::AccessIndex { base, index });
        Ok(Output {
            result,
            members: (0..declared.len() as u32).map(member).collect(),
            position_at,
        })
    }

    /// Ends the new entry point, which gives `value`.
    pub fn finish(
        mut self,
        result: naga::FunctionResult,
        value: Handle<Expression>,
    ) -> wgpu::ShaderSource<'static> {
        self.entry.function.body.push(Statement::Return { value: Some(value) }, NOWHERE);
        self.entry.function.result = Some(result);
        self.module.entry_points = vec![self.entry];
        wgpu::ShaderSource::Naga(std::borrow::Cow::Owned(self.module))
    }

    fn members_of(&self, ty: Handle<naga::Type>) -> Vec<naga::StructMember> {
        match &self.module.types[ty].inner {
            TypeInner::Struct { members, .. } => members.clone(),
            _ => Vec::new(),
        }
    }
}

/// The same shader, but with each vertex halfway between the near and the far plane, so that neither
/// clips anything. Unlike `unclipped_depth`, this needs no feature of the device.
pub fn unclipped(stage: &Stage) -> Result<wgpu::ShaderSource<'static>> {
    let mut new = Wrapper::new(stage)?;
    let mut output = new.call(Wrapper::argument)?;
    let base = output.position();
    let [x, y, w] = [0, 1, 3].map(|index| new.add(Expression::AccessIndex { base, index }));
    let (z, ty) = (new.apply(w, Op::Multiply, Literal::F32(0.5)), new.four(naga::Scalar::F32));
    let mut value = new.add(Expression::Compose { ty, components: vec![x, y, z, w] });
    if output.result.binding.is_none() {
        output.members[output.position_at] = value;
        value = new.add(Expression::Compose { ty: output.result.ty, components: output.members });
    }
    Ok(new.finish(output.result, value))
}
