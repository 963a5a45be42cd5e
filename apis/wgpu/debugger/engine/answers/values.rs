//! Bytes as the values that a shader sees in them.

use apic_tools::texels::{Number, float_json};
use serde_json::{Map, Value as Json};
use wgpu::naga::{self, ArraySize, Handle, Scalar, ScalarKind, TypeInner};

/// The most numbers in one value, as arrays may be nested.
const MOST_NUMBERS: usize = 1 << 22;

/// Decodes values of one module's types.
pub struct Values<'m> {
    module: &'m naga::Module,
    /// How many elements of each array are given.
    limit: usize,
    budget: usize,
    /// Whether any were left out.
    pub is_cut: bool,
}

impl<'m> Values<'m> {
    pub fn new(module: &'m naga::Module, limit: usize) -> Self {
        Self { module, limit, budget: MOST_NUMBERS, is_cut: false }
    }

    /// The most bytes that [`Self::decode`] looks at.
    pub fn extent(&self, ty: Handle<naga::Type>) -> u64 {
        match &self.module.types[ty].inner {
            TypeInner::Array { size, stride, .. } => {
                let count =
                    if let ArraySize::Constant(it) = size { it.get() as usize } else { usize::MAX };
                count.min(self.limit.min(MOST_NUMBERS) + 1) as u64 * u64::from(*stride)
            }
            TypeInner::Struct { members, .. } => {
                members.last().map_or(0, |last| u64::from(last.offset) + self.extent(last.ty))
            }
            other => other.size(self.module.to_ctx()).into(),
        }
    }

    /// A struct is an object, and a matrix a list of columns. What the bytes lack is null.
    pub fn decode(&mut self, ty: Handle<naga::Type>, bytes: &[u8]) -> Json {
        let from = |offset: usize| bytes.get(offset..).unwrap_or_default();
        match &self.module.types[ty].inner {
            TypeInner::Scalar(it) | TypeInner::Atomic(it) => self.scalar(*it, bytes),
            TypeInner::Vector { size, scalar } => self.vector(*size as usize, *scalar, bytes),
            TypeInner::Matrix { columns, rows, scalar } => {
                let stride = (*rows as usize).next_power_of_two() * usize::from(scalar.width);
                let column = |at| self.vector(*rows as usize, *scalar, from(at * stride));
                (0..*columns as usize).map(column).collect()
            }
            TypeInner::Array { base, size, stride } => {
                let stride = (*stride as usize).max(1);
                let count = match size {
                    ArraySize::Constant(count) => count.get() as usize,
                    _ => bytes.len() / stride,
                };
                let mut elements = Vec::new();
                while elements.len() < count.min(self.limit) && self.budget > 0 {
                    elements.push(self.decode(*base, from(elements.len() * stride)));
                }
                self.is_cut |= elements.len() < count;
                elements.into()
            }
            TypeInner::Struct { members, .. } => {
                let member = |(at, it): (usize, &naga::StructMember)| {
                    let name = it.name.clone().unwrap_or_else(|| at.to_string());
                    (name, self.decode(it.ty, from(it.offset as usize)))
                };
                members.iter().enumerate().map(member).collect::<Map<_, _>>().into()
            }
            _ => Json::Null,
        }
    }

    fn vector(&mut self, size: usize, scalar: Scalar, bytes: &[u8]) -> Json {
        let from = |at: usize| bytes.get(at * usize::from(scalar.width)..).unwrap_or_default();
        (0..size).map(|at| self.scalar(scalar, from(at))).collect()
    }

    fn scalar(&mut self, scalar: Scalar, bytes: &[u8]) -> Json {
        self.budget = self.budget.saturating_sub(1);
        bytes.get(..scalar.width.into()).map_or(Json::Null, |bytes| number(scalar.kind, bytes))
    }
}

pub fn unsigned(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |value, byte| value << 8 | u64::from(*byte))
}

fn signed(value: u64, bits: usize) -> i64 {
    (value << (64 - bits)) as i64 >> (64 - bits)
}

fn number(kind: ScalarKind, bytes: &[u8]) -> Json {
    let bits = unsigned(bytes);
    match (kind, bytes.len()) {
        (ScalarKind::Float, 2) => {
            Number::Float.json(apic_tools::texels::widen(bits as u16).to_bits())
        }
        (ScalarKind::Float, 4) => Number::Float.json(bits as u32),
        (ScalarKind::Float, _) => float_json(f64::from_bits(bits)),
        (ScalarKind::Sint, len @ 1..=8) => signed(bits, len * 8).into(),
        _ => bits.into(),
    }
}

/// A vertex attribute. Its format's name, such as `Unorm16x2`, says all that there is to know.
pub fn attribute(format: wgpu::VertexFormat, bytes: &[u8]) -> Json {
    let Some(bytes) = bytes.get(..format.size() as usize) else { return Json::Null };
    let name = format!("{format:?}");
    let normalised = |value: u64, bits: usize| {
        let value = match name.starts_with('S') {
            true => (signed(value, bits) as f32 / ((1u32 << (bits - 1)) - 1) as f32).max(-1.0),
            false => (value & ((1 << bits) - 1)) as f32 / ((1u32 << bits) - 1) as f32,
        };
        Number::Float.json(value.to_bits())
    };
    if name.ends_with("10_2") {
        let fields = [(0, 10), (10, 10), (20, 10), (30, 2)];
        return fields
            .iter()
            .map(|&(shift, bits)| normalised(unsigned(bytes) >> shift, bits))
            .collect();
    }
    let count = name.split_once('x').and_then(|it| it.1.get(..1)?.parse().ok()).unwrap_or(1);
    let component = |bytes: &[u8]| match &name[..4] {
        "Floa" => number(ScalarKind::Float, bytes),
        "Uint" => number(ScalarKind::Uint, bytes),
        "Sint" => number(ScalarKind::Sint, bytes),
        _ => normalised(unsigned(bytes), bytes.len() * 8),
    };
    let mut components: Vec<_> = bytes.chunks(bytes.len() / count).map(component).collect();
    if name.ends_with("Bgra") {
        components.swap(0, 2);
    }
    if count == 1 { components.swap_remove(0) } else { components.into() }
}
