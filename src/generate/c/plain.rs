//! The calls whose arguments generated code records, since they are too common for tables.
//!
//! They give nothing back, and take only numbers, handles and read-only memory that holds such
//! things. A call with a very long array, or with a chain that is not empty, is left to the tables.

use serde::Serialize;

use crate::interface::BULK;
use crate::interface::tables::{
    Arm, Bits, Command, Contents, Declared, Extent, Member, Operator, Shape, Step, Tables, Type,
};
use crate::model::BinaryOp;

/// How many parts one command may have, and how many pointers may lead to one of them.
const MAX_PARTS: usize = 96;
const MAX_DEPTH: usize = 2;

#[derive(Serialize)]
pub(super) struct Plain {
    receiver: Option<Number>,
    parts: Vec<Part>,
    /// Whether some calls are left to the tables.
    has_checks: bool,
}

/// One piece of a record. Each `String` is a Rust expression.
#[derive(Serialize)]
#[serde(tag = "form")]
enum Part {
    Number(Number),
    Chain {
        first: String,
    },
    /// A union whose bytes mean the same in a replay.
    Data {
        address: String,
        size: u32,
    },
    Bytes(Array),
    List(Array),
    One(Array),
}

/// A number or a handle.
#[derive(Serialize)]
struct Number {
    value: String,
    #[serde(flatten)]
    ty: Type,
    null: u64,
}

#[derive(Serialize)]
struct Array {
    address: String,
    length: String,
    /// Of one element.
    size: u32,
    /// An array of this many bytes is left to the tables.
    limit: u64,
    /// Whether the record first says that it holds a list, and not bytes.
    has_variant: bool,
    /// What each element holds, in terms of its address `item`.
    parts: Vec<Part>,
    has_checks: bool,
}

/// Where a value lies.
#[derive(Clone, Copy)]
enum Place<'p> {
    Param(&'p str),
    /// This many bytes into an element.
    Item(u32),
}

/// Where the members lie that a length is made of.
#[derive(Clone, Copy)]
enum Scope<'p> {
    Params(&'p [(&'p Member, &'p String)]),
    Struct(u32),
    None,
}

impl Plain {
    /// `names` are those of the parameters in Rust.
    pub fn new(tables: &Tables, command: &Command, names: &[String]) -> Option<Self> {
        if !command.is_plain() || !command.params.iter().all(is_ordinary) {
            return None;
        }
        let params: Vec<_> = command.params.iter().zip(names).collect();
        let (this, others) = params.split_at(usize::from(command.flags.has_receiver));
        let (mut flattener, mut parts) = (Flattener { tables, count: 0, depth: 0 }, Vec::new());
        for (param, name) in others {
            flattener.add(param.ty, Place::Param(name), Scope::Params(&params), &mut parts)?;
        }
        Some(Self {
            receiver: this.first().and_then(|it| flattener.number(it.0.ty, Place::Param(it.1))),
            has_checks: has_checks(&parts),
            parts,
        })
    }
}

fn is_ordinary(member: &Member) -> bool {
    let is_special = member.is_inert || member.is_ignorable || member.bits.is_some();
    !(is_special || member.drops || member.drops_children)
}

fn has_checks(parts: &[Part]) -> bool {
    parts.iter().any(|part| !matches!(part, Part::Number(_) | Part::Data { .. }))
}

impl Place<'_> {
    /// The value there, which has this Rust type.
    fn value(self, ty: &str) -> String {
        match self {
            Self::Param(name) => name.to_owned(),
            Self::Item(offset) => format!("c::plain::at::<{ty}>(item + {offset})"),
        }
    }
}

struct Flattener<'t> {
    tables: &'t Tables,
    count: usize,
    depth: usize,
}

impl Flattener<'_> {
    /// Adds the parts of a value of the type in this row.
    fn add(&mut self, row: usize, place: Place, scope: Scope, parts: &mut Vec<Part>) -> Option<()> {
        let Type { size, shape } = &self.tables.types[row];
        let part = match (shape, place) {
            _ if self.count == MAX_PARTS || *size == 0 => return None,
            (Shape::Struct { members, .. }, Place::Item(start)) => {
                return members.iter().try_for_each(|member| {
                    let place = Place::Item(start + member.offset);
                    is_ordinary(member)
                        .then(|| self.add(member.ty, place, Scope::Struct(start), parts))?
                });
            }
            (&Shape::Array { element, len }, Place::Item(start)) => {
                let size = self.tables.types[element].size;
                let mut places = (0..len).map(|at| Place::Item(start + at * size));
                return places.try_for_each(|place| self.add(element, place, scope, parts));
            }
            (Shape::Union { is_data: true, .. }, Place::Item(start)) => {
                Part::Data { address: format!("item + {start}"), size: *size }
            }
            (Shape::Chain(_), _) => Part::Chain { first: place.value("usize") },
            (Shape::Declared(_) | Shape::Choice { .. }, _) => self.pointer(shape, place, scope)?,
            _ => Part::Number(self.number(row, place)?),
        };
        self.count += 1;
        parts.push(part);
        (self.count <= MAX_PARTS).then_some(())
    }

    fn number(&self, row: usize, place: Place) -> Option<Number> {
        let ty = self.tables.types[row].clone();
        let (letter, null) = match ty.shape {
            Shape::Float => ('f', 0),
            Shape::Signed | Shape::Enum { is_signed: true, .. } => ('i', 0),
            Shape::Bool | Shape::Char | Shape::Unsigned | Shape::Enum { .. } => ('u', 0),
            Shape::Handle { kind } => ('u', self.tables.kinds[kind].null),
            _ => return None,
        };
        Some(Number { value: place.value(&format!("{letter}{}", 8 * ty.size)), ty, null })
    }

    fn pointer(&mut self, shape: &Shape, place: Place, scope: Scope) -> Option<Part> {
        let tables = self.tables;
        let declared = |arm: &Arm| match &tables.types[arm.ty].shape {
            Shape::Declared(declared) => Some(declared),
            _ => None,
        };
        let (pointer, has_variant) = match shape {
            Shape::Declared(pointer) => (pointer, false),
            Shape::Choice { arms, is_by_size: true, .. } => (declared(arms.first()?)?, true),
            _ => return None,
        };
        let Declared { to, contents, extent, is_partial: false, .. } = pointer else { return None };
        let length = match extent {
            Extent::Formula { steps } if *contents != Contents::One => expression(steps, scope)?,
            Extent::Natural if *contents == Contents::One => "1".to_owned(),
            _ => return None,
        };
        let mut parts = Vec::new();
        if *contents != Contents::Bytes {
            self.depth = Some(self.depth + 1).filter(|depth| *depth <= MAX_DEPTH)?;
            self.add(*to, Place::Item(0), Scope::None, &mut parts)?;
            self.depth -= 1;
        }
        let array = Array {
            address: place.value("usize"),
            length,
            size: tables.types[*to].size,
            limit: if has_variant { BULK.into() } else { u64::MAX },
            has_variant,
            has_checks: has_checks(&parts),
            parts,
        };
        match contents {
            Contents::Bytes => Some(Part::Bytes(array)),
            Contents::List => Some(Part::List(array)),
            Contents::One => Some(Part::One(array)),
            _ => None,
        }
    }
}

impl Scope<'_> {
    fn member(self, Bits { offset, size, shift, width, is_signed }: Bits) -> Option<String> {
        // A `bool` or a `char` is passed as another type than the one that formulas see.
        let is_whole = size > 1 && shift == 0 && width == 8 * size;
        let place = match self {
            Self::Params(params) => Place::Param(params.iter().find(|it| it.0.offset == offset)?.1),
            Self::Struct(start) => Place::Item(start + offset),
            Self::None => return None,
        };
        let ty = format!("{}{width}", if is_signed { 'i' } else { 'u' });
        is_whole.then(|| format!("{} as i128", place.value(&ty)))
    }
}

/// A length in Rust, if it is no more than sums and products of members.
fn expression(steps: &[Step], scope: Scope) -> Option<String> {
    let mut stack: Vec<String> = Vec::new();
    for step in steps {
        let text = match *step {
            Step::Number { value } => format!("{value}_i128"),
            Step::Member(bits) => scope.member(bits)?,
            Step::Apply { operator: Operator(operator @ (BinaryOp::Add | BinaryOp::Mul)) } => {
                let (right, left) = (stack.pop()?, stack.pop()?);
                let method = if operator == BinaryOp::Add { "add" } else { "mul" };
                format!("i128::saturating_{method}({left}, {right})")
            }
            _ => return None,
        };
        stack.push(text);
    }
    stack.pop()
}
