//! Rewrites a vertex shader so that it hands each position to a texel of its own. That needs no
//! feature of the device, as writing to a buffer would.

use apic_tools::anyhow::{Context as _, Result};
use wgpu::naga::{
    self, BinaryOperator as Op, Binding, BuiltIn, Expression, Handle, Literal, Scalar, Span,
    Statement, TypeInner,
};

use crate::debugger::follow::Stage;

const NOWHERE: Span = Span::UNDEFINED;

/// Where vertices go in a square target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tap {
    /// Both are powers of two, so that any run of vertices and instances that fits has no clash.
    pub side: u32,
    pub per_instance: u32,
    /// Its number in a multi-draw, if the shader asks.
    pub draw: u32,
}

impl Tap {
    pub fn texel(self, vertex: u32, instance: u32) -> usize {
        let slot = instance.wrapping_mul(self.per_instance).wrapping_add(vertex);
        (slot % (self.side * self.side)) as usize
    }
}

/// The new entry point, which calls the old one.
struct Wrapper(naga::Function);

impl Wrapper {
    fn add(&mut self, expression: Expression) -> Handle<Expression> {
        let is_computed = !expression.needs_pre_emit();
        let handle = self.0.expressions.append(expression, NOWHERE);
        if is_computed {
            let range = naga::Range::new_from_bounds(handle, handle);
            self.0.body.push(Statement::Emit(range), NOWHERE);
        }
        handle
    }

    fn argument(&mut self, ty: Handle<naga::Type>, binding: Binding) -> Handle<Expression> {
        let arguments = &mut self.0.arguments;
        let known = arguments.iter().position(|it| it.binding.as_ref() == Some(&binding));
        let position = known.unwrap_or_else(|| {
            arguments.push(naga::FunctionArgument { name: None, ty, binding: Some(binding) });
            arguments.len() - 1
        });
        self.add(Expression::FunctionArgument(position as u32))
    }

    fn input(&mut self, ty: Handle<naga::Type>, binding: &Binding, tap: Tap) -> Handle<Expression> {
        match binding {
            Binding::BuiltIn(BuiltIn::DrawIndex) => {
                self.add(Expression::Literal(Literal::U32(tap.draw)))
            }
            Binding::BuiltIn(BuiltIn::ViewIndex) => self.add(Expression::ZeroValue(ty)),
            _ => self.argument(ty, binding.clone()),
        }
    }

    fn apply(&mut self, left: Handle<Expression>, op: Op, right: Literal) -> Handle<Expression> {
        let right = self.add(Expression::Literal(right));
        self.add(Expression::Binary { op, left, right })
    }

    /// The middle of a row or a column, in clip space.
    fn middle(&mut self, line: Handle<Expression>, side: u32, sign: f32) -> Handle<Expression> {
        let line = self.apply(line, Op::Modulo, Literal::U32(side));
        #[cfg(wgpu = "30")]
        let line = Expression::As { expr: line, kind: naga::ScalarKind::Float, convert: Some(4) };
        #[cfg(not(wgpu = "30"))]
        let line = Expression::As { expr: line, target: Scalar::F32 };
        let line = self.add(line);
        let scaled = self.apply(line, Op::Multiply, Literal::F32(sign * 2.0 / side as f32));
        self.apply(scaled, Op::Add, Literal::F32(sign * (1.0 / side as f32 - 1.0)))
    }
}

pub fn tapped(stage: &Stage, tap: Tap) -> Result<wgpu::ShaderSource<'static>> {
    let (parsed, position) = stage.entry_point()?;
    let mut module = parsed.module.clone();
    let mut entry = module.entry_points.swap_remove(position);
    let mut ty = |inner| module.types.insert(naga::Type { name: None, inner }, NOWHERE);
    let four = |scalar| TypeInner::Vector { size: naga::VectorSize::Quad, scalar };
    let (word, words, floats) =
        (ty(TypeInner::Scalar(Scalar::U32)), ty(four(Scalar::U32)), ty(four(Scalar::F32)));
    let member =
        |ty, binding, offset| naga::StructMember { name: None, ty, binding: Some(binding), offset };
    let flat = Binding::Location {
        location: 0,
        interpolation: Some(naga::Interpolation::Flat),
        sampling: None,
        blend_src: None,
        per_primitive: false,
    };
    let place = Binding::BuiltIn(BuiltIn::Position { invariant: false });
    let members = vec![member(floats, place, 0), member(words, flat, 16)];
    let output = ty(TypeInner::Struct { members, span: 32 });
    let members_of = |ty| match &module.types[ty].inner {
        TypeInner::Struct { members, .. } => &members[..],
        _ => &[],
    };

    let (mut old, mut new) = (std::mem::take(&mut entry.function), Wrapper(Default::default()));
    let mut arguments = Vec::new();
    for argument in &mut old.arguments {
        arguments.push(match argument.binding.take() {
            Some(binding) => new.input(argument.ty, &binding, tap),
            None => {
                let inputs = members_of(argument.ty).iter();
                let inputs =
                    inputs.filter_map(|it| Some(new.input(it.ty, it.binding.as_ref()?, tap)));
                let components = inputs.collect();
                new.add(Expression::Compose { ty: argument.ty, components })
            }
        });
    }
    let result = old.result.as_mut().context("the vertex shader gives no position")?;
    result.binding = None;
    let is_position = |it: &naga::StructMember| {
        matches!(it.binding, Some(Binding::BuiltIn(BuiltIn::Position { .. })))
    };
    let member = members_of(result.ty).iter().position(is_position);
    let function = module.functions.append(old, NOWHERE);
    let base = new.0.expressions.append(Expression::CallResult(function), NOWHERE);
    new.0.body.push(Statement::Call { function, arguments, result: Some(base) }, NOWHERE);
    let position =
        member.map_or(base, |at| new.add(Expression::AccessIndex { base, index: at as u32 }));
    #[cfg(wgpu = "30")]
    let bits = Expression::As { expr: position, kind: naga::ScalarKind::Uint, convert: None };
    #[cfg(not(wgpu = "30"))]
    let bits = Expression::Bitcast { expr: position, ty: words };
    let bits = new.add(bits);

    let vertex = new.argument(word, Binding::BuiltIn(BuiltIn::VertexIndex));
    let instance = new.argument(word, Binding::BuiltIn(BuiltIn::InstanceIndex));
    let first = new.apply(instance, Op::Multiply, Literal::U32(tap.per_instance));
    let slot = new.add(Expression::Binary { op: Op::Add, left: first, right: vertex });
    let row = new.apply(slot, Op::Divide, Literal::U32(tap.side));
    let (x, y) = (new.middle(slot, tap.side, 1.0), new.middle(row, tap.side, -1.0));
    let [z, w] = [0.5, 1.0].map(|it| new.add(Expression::Literal(Literal::F32(it))));
    let place = new.add(Expression::Compose { ty: floats, components: vec![x, y, z, w] });
    let value = new.add(Expression::Compose { ty: output, components: vec![place, bits] });
    new.0.body.push(Statement::Return { value: Some(value) }, NOWHERE);
    new.0.result = Some(naga::FunctionResult { ty: output, binding: None });
    entry.function = new.0;
    module.entry_points = vec![entry];
    Ok(wgpu::ShaderSource::Naga(std::borrow::Cow::Owned(module)))
}
