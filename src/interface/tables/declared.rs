//! The rows of members whose shape annotations declare.

use serde::Serialize;

use super::Member;
use crate::interface::layout::Position;
use crate::model::BinaryOp;

#[derive(Clone, Debug, Serialize)]
pub struct Declared {
    pub to: usize,
    pub is_const: bool,
    pub is_written: bool,
    pub is_partial: bool,
    pub contents: Contents,
    pub extent: Extent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Contents {
    One,
    List,
    Text,
    Bytes,
    Digest,
    Room,
    Address,
}

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "kind")]
pub enum Extent {
    Natural,
    Formula { steps: Formula },
    Observed,
}

impl Extent {
    pub fn of(steps: Formula) -> Self {
        Self::Formula { steps }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Chain {
    pub to: usize,
    pub is_const: bool,
    pub tag: usize,
    pub tag_offset: u32,
    pub next: u32,
    pub links: Vec<Link>,
    pub ignored: Vec<u64>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Link {
    pub tag: u64,
    pub ty: usize,
}

#[derive(Clone, Debug, Serialize)]
pub struct Arm {
    pub when: When,
    pub ty: usize,
    /// The field of a union that it is.
    pub field: Option<Member>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "kind")]
pub enum When {
    Always,
    Holds { steps: Formula },
    Untouched,
    Under { size: u32 },
}

impl When {
    pub fn holds(steps: Formula) -> Self {
        Self::Holds { steps }
    }
}

/// The steps of a machine with a stack.
pub type Formula = Vec<Step>;

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(tag = "step")]
pub enum Step {
    Number { value: i128 },
    Member(Bits),
    Result(Bits),
    Behind(Bits),
    Apply { operator: Operator },
    Select,
}

/// Shown by its name, which the run-time operator shares.
#[derive(Clone, Copy, Debug)]
pub struct Operator(pub BinaryOp);

impl Serialize for Operator {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{:?}", self.0))
    }
}

impl Step {
    pub fn number(value: i128) -> Self {
        Self::Number { value }
    }

    pub fn apply(operator: BinaryOp) -> Self {
        Self::Apply { operator: Operator(operator) }
    }

    /// How many values it takes off the stack. Each step puts one there.
    pub fn operands(self) -> usize {
        match self {
            Self::Number { .. } | Self::Member(_) | Self::Result(_) => 0,
            Self::Behind(_) => 1,
            Self::Apply { .. } => 2,
            Self::Select => 3,
        }
    }
}

/// An integer in memory.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Bits {
    pub offset: u32,
    pub size: u32,
    pub shift: u32,
    pub width: u32,
    pub is_signed: bool,
}

impl Bits {
    pub fn new(Position { offset, bits }: Position, size: u32, is_signed: bool) -> Self {
        let (shift, width) = bits.unwrap_or((0, 8 * size));
        Self { offset, size, shift, width, is_signed }
    }
}
