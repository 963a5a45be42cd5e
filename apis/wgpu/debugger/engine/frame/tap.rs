//! Rewrites a vertex shader so that it hands each position to a texel of its own. That needs no
//! feature of the device, as writing to a buffer would.

use apic_tools::anyhow::Result;
use wgpu::naga::{
    self, BinaryOperator as Op, Binding, BuiltIn, Expression, Handle, Literal, Scalar, TypeInner,
};

use super::wrapper::Wrapper;
use crate::debugger::follow::Stage;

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

pub fn tapped(stage: &Stage, tap: Tap) -> Result<wgpu::ShaderSource<'static>> {
    let mut new = Wrapper::new(stage)?;
    let word = new.ty(TypeInner::Scalar(Scalar::U32));
    let (words, floats) = (new.four(Scalar::U32), new.four(Scalar::F32));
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
    let output = new.ty(TypeInner::Struct { members, span: 32 });

    // Each draw of a multi-draw is made alone here, and into a single view.
    let input = |new: &mut Wrapper, ty, binding| match binding {
        Binding::BuiltIn(BuiltIn::DrawIndex) => {
            new.add(Expression::Literal(Literal::U32(tap.draw)))
        }
        Binding::BuiltIn(BuiltIn::ViewIndex) => new.add(Expression::ZeroValue(ty)),
        _ => new.argument(ty, binding),
    };
    let position = new.call(input)?.position();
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
    let (x, y) = (middle(&mut new, slot, tap.side, 1.0), middle(&mut new, row, tap.side, -1.0));
    let [z, w] = [0.5, 1.0].map(|it| new.add(Expression::Literal(Literal::F32(it))));
    let place = new.add(Expression::Compose { ty: floats, components: vec![x, y, z, w] });
    let value = new.add(Expression::Compose { ty: output, components: vec![place, bits] });
    Ok(new.finish(naga::FunctionResult { ty: output, binding: None }, value))
}

/// The middle of a row or a column, in clip space.
fn middle(new: &mut Wrapper, line: Handle<Expression>, side: u32, sign: f32) -> Handle<Expression> {
    let line = new.apply(line, Op::Modulo, Literal::U32(side));
    #[cfg(wgpu = "30")]
    let line = Expression::As { expr: line, kind: naga::ScalarKind::Float, convert: Some(4) };
    #[cfg(not(wgpu = "30"))]
    let line = Expression::As { expr: line, target: Scalar::F32 };
    let line = new.add(line);
    let scaled = new.apply(line, Op::Multiply, Literal::F32(sign * 2.0 / side as f32));
    new.apply(scaled, Op::Add, Literal::F32(sign * (1.0 / side as f32 - 1.0)))
}
