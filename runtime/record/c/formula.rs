//! Lengths and conditions that depend on the values beside a member.

use super::abi::load_bits;

/// How many values a formula holds at once. The compiler refuses one that needs more.
const STACK: usize = 8;

/// The steps of a machine with a stack. It works in integers too wide to wrap.
#[derive(Clone, Copy)]
pub struct Formula(pub &'static [Step]);

#[derive(Clone, Copy)]
pub enum Step {
    Number(i128),
    /// Loads from the struct, or the arguments, that the formula's member is in.
    Member(Bits),
    Result(Bits),
    /// Loads from the address on the stack. Behind null there are zeros.
    Behind(Bits),
    Apply(Operator),
    /// Takes a value, a condition, and what replaces that value if the condition holds.
    Select,
}

/// An integer in memory: the `width` bits from `shift` on, of the `size` bytes at `offset`.
#[derive(Clone, Copy)]
pub struct Bits {
    pub offset: u32,
    pub size: u32,
    pub shift: u32,
    pub width: u32,
    pub is_signed: bool,
}

#[derive(Clone, Copy)]
#[rustfmt::skip]
pub enum Operator {
    Or, And, Eq, Ne, Lt, Le, Gt, Ge, BitOr, BitXor, BitAnd, Shl, Shr, Add, Sub, Mul, Div, Rem,
}

impl Bits {
    #[inline]
    pub fn load(self, bytes: &[u8]) -> i128 {
        let bytes = bytes.get(self.offset as usize..).unwrap_or_default();
        let (top, unused) = (load_bits(bytes, self.size) >> self.shift, 64 - self.width);
        match self.is_signed {
            true => ((top << unused) as i64 >> unused).into(),
            false => (top << unused >> unused).into(),
        }
    }
}

impl Formula {
    /// `behind` gives at least so many bytes at an address that is not null, or none.
    pub fn value<'m>(
        self,
        (members, result): (&[u8], &[u8]),
        behind: impl Fn(u64, usize) -> &'m [u8],
    ) -> i128 {
        if let [Step::Member(bits)] = self.0 {
            return bits.load(members);
        }
        let (mut stack, mut height) = ([0; STACK], 0);
        for step in self.0 {
            let (taken, value) = match (*step, &stack[..height]) {
                (Step::Number(value), _) => (0, value),
                (Step::Member(bits), _) => (0, bits.load(members)),
                (Step::Result(bits), _) => (0, bits.load(result)),
                (Step::Behind(_), [.., 0]) => (1, 0),
                (Step::Behind(bits), &[.., address]) => {
                    (1, bits.load(behind(address as u64, (bits.offset + bits.size) as usize)))
                }
                (Step::Apply(operator), &[.., left, right]) => (2, operator.apply(left, right)),
                (Step::Select, &[.., old, holds, new]) => (3, if holds != 0 { new } else { old }),
                _ => (0, 0),
            };
            height = height + 1 - taken;
            stack[height - 1] = value;
        }
        stack[0]
    }

    /// Its value in this process's own memory.
    ///
    /// # Safety
    /// The pointers that it follows must be null or valid.
    pub unsafe fn live_value(self, scope: (&[u8], &[u8])) -> i128 {
        // SAFETY: The caller vouches for the pointers, each of which leads to one whole element.
        self.value(scope, |at, size| unsafe { std::slice::from_raw_parts(at as *const u8, size) })
    }
}

impl Operator {
    fn apply(self, left: i128, right: i128) -> i128 {
        let shift = right.clamp(0, 64) as u32;
        match self {
            Self::Or => (left != 0 || right != 0).into(),
            Self::And => (left != 0 && right != 0).into(),
            Self::Eq => (left == right).into(),
            Self::Ne => (left != right).into(),
            Self::Lt => (left < right).into(),
            Self::Le => (left <= right).into(),
            Self::Gt => (left > right).into(),
            Self::Ge => (left >= right).into(),
            Self::BitOr => left | right,
            Self::BitXor => left ^ right,
            Self::BitAnd => left & right,
            Self::Shl => left.saturating_mul(1 << shift),
            Self::Shr => left >> shift,
            Self::Add => left.saturating_add(right),
            Self::Sub => left.saturating_sub(right),
            Self::Mul => left.saturating_mul(right),
            Self::Div => left.checked_div(right).unwrap_or(0),
            Self::Rem => left.checked_rem(right).unwrap_or(0),
        }
    }
}
