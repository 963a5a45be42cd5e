//! The calls whose arguments generated code records, since they are too common for tables.
//!
//! They give nothing back, and take only numbers, handles and read-only arrays of such things.

use serde::Serialize;

use crate::interface::BULK;
use crate::interface::tables::{
    Arm, Command, Contents, Declared, Extent, Member, Operator, Shape, Step, Tables, Type,
};
use crate::model::BinaryOp;

/// How many numbers one element of an array may hold.
const MAX_NUMBERS: usize = 32;

#[derive(Serialize)]
pub(super) struct Plain {
    receiver: Option<Number>,
    arguments: Vec<Argument>,
}

#[derive(Serialize)]
#[serde(tag = "form")]
enum Argument {
    Number(Number),
    Bytes(Array),
    List(Array),
}

/// A number or a handle.
#[derive(Serialize)]
struct Number {
    /// A Rust expression.
    value: String,
    #[serde(flatten)]
    ty: Type,
    null: u64,
}

#[derive(Serialize)]
struct Array {
    name: String,
    /// A Rust expression.
    length: String,
    /// Of one element.
    size: u32,
    /// An array of this many bytes is left to the tables.
    limit: u64,
    /// Whether the record first says that it holds a list, and not bytes.
    has_variant: bool,
    /// What each element holds.
    numbers: Vec<Number>,
}

impl Plain {
    /// `names` are those of the parameters in Rust.
    pub fn new(tables: &Tables, command: &Command, names: &[String]) -> Option<Self> {
        if !command.is_plain() || !command.params.iter().all(is_ordinary) {
            return None;
        }
        let params: Vec<_> = command.params.iter().zip(names).collect();
        let (this, others) = params.split_at(usize::from(command.flags.has_receiver));
        let argument = |&(param, name): &(&Member, &String)| {
            let number = number(tables, param.ty, name.clone()).map(Argument::Number);
            number.or_else(|| array(tables, param.ty, name, &params))
        };
        Some(Self {
            receiver: this.first().and_then(|it| number(tables, it.0.ty, it.1.clone())),
            arguments: others.iter().map(argument).collect::<Option<_>>()?,
        })
    }
}

fn is_ordinary(member: &Member) -> bool {
    !(member.is_inert || member.drops || member.drops_children || member.bits.is_some())
}

fn number(tables: &Tables, row: usize, value: String) -> Option<Number> {
    use Shape::{Bool, Char, Enum, Float, Signed, Unsigned};
    let null = match tables.types[row].shape {
        Bool | Char | Unsigned | Signed | Float | Enum { .. } => 0,
        Shape::Handle { kind } => tables.kinds[kind].null,
        _ => return None,
    };
    Some(Number { value, ty: tables.types[row].clone(), null })
}

fn array(
    tables: &Tables,
    row: usize,
    name: &str,
    params: &[(&Member, &String)],
) -> Option<Argument> {
    let declared = |arm: &Arm| match &tables.types[arm.ty].shape {
        Shape::Declared(declared) => Some(declared),
        _ => None,
    };
    let (pointer, has_variant) = match &tables.types[row].shape {
        Shape::Declared(pointer) => (pointer, false),
        Shape::Choice { arms, is_by_size: true, .. } => (declared(arms.first()?)?, true),
        _ => return None,
    };
    let Declared { to, contents, extent: Extent::Formula { steps }, .. } = pointer else {
        return None;
    };
    let mut array = Array {
        name: name.to_owned(),
        length: expression(steps, params)?,
        size: tables.types[*to].size,
        limit: if has_variant { BULK.into() } else { u64::MAX },
        has_variant,
        numbers: Vec::new(),
    };
    match contents {
        Contents::Bytes => Some(Argument::Bytes(array)),
        Contents::List => {
            flatten(tables, *to, 0, &mut array.numbers).map(|()| Argument::List(array))
        }
        _ => None,
    }
}

/// Adds the numbers of the value that lies `offset` bytes into an element.
fn flatten(tables: &Tables, row: usize, offset: u32, numbers: &mut Vec<Number>) -> Option<()> {
    let Type { size, shape } = &tables.types[row];
    let letter = match *shape {
        _ if numbers.len() == MAX_NUMBERS || *size == 0 => return None,
        Shape::Struct { ref members, .. } => {
            return members.iter().try_for_each(|member| {
                is_ordinary(member)
                    .then(|| flatten(tables, member.ty, offset + member.offset, numbers))?
            });
        }
        Shape::Array { element, len } => {
            let size = tables.types[element].size;
            return (0..len)
                .try_for_each(|at| flatten(tables, element, offset + at * size, numbers));
        }
        Shape::Float => 'f',
        Shape::Signed | Shape::Enum { is_signed: true, .. } => 'i',
        _ => 'u',
    };
    let value = format!("c::plain::at::<{letter}{}>(item + {offset})", 8 * size);
    number(tables, row, value).map(|number| numbers.push(number))
}

/// A length in Rust, if it is no more than sums and products of parameters.
fn expression(steps: &[Step], params: &[(&Member, &String)]) -> Option<String> {
    let mut stack: Vec<String> = Vec::new();
    for step in steps {
        let text = match *step {
            Step::Number { value } => format!("{value}_i128"),
            // A `bool` or a `char` is passed as another type than the one that formulas see.
            Step::Member(bits) if bits.size > 1 => {
                let is_it = |it: &&(&Member, &String)| it.0.offset == bits.offset;
                format!("{} as i128", params.iter().find(is_it)?.1)
            }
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
