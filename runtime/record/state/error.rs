//! How a command ends early.

use std::fmt;

/// The outcome of running part of a description.
pub type Result<T = ()> = std::result::Result<T, Error>;

/// What ended a command.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fault {
    /// An `abort` statement ran.
    Abort,
    /// The condition of an `assert` was false.
    Assertion,
    /// A null reference, pointer or optional was followed.
    Null,
    /// An index or bound lay past the end.
    OutOfRange {
        /// The index or bound.
        index: u64,
        /// The most that a bound may be, and one more than the last index.
        length: u64,
    },
    /// A slice would end before it starts.
    Backwards {
        /// The first bound.
        start: u64,
        /// The second bound.
        end: u64,
    },
    /// An integer was divided by zero.
    DivisionByZero,
    /// No arm of a switch expression matched.
    NoMatchingCase,
    /// A union or an `any` held something other than what was asked of it.
    WrongVariant(&'static str),
    /// Subroutines nested past [`Limits::depth`](super::Limits::depth) or its stack.
    Recursion,
    /// Loops ran past [`Limits::steps`](super::Limits::steps).
    Steps(u64),
    /// The command asked for more than [`Limits::bytes`](super::Limits::bytes), or than there is.
    Allocation,
    /// Application memory at this address is not known.
    UnknownMemory(u64),
    /// The contents of a slice were not recorded, or nothing shows the value of a `?`.
    Unobserved,
    /// A type that holds strings, references, maps or slices was treated as raw memory.
    NoLayout,
    /// This extern was called, and is not implemented.
    MissingExtern(&'static str),
    /// An extern, a memory or a decoder failed for a reason of its own.
    Other(String),
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Abort => write!(f, "the command aborted"),
            Self::Assertion => write!(f, "an assertion failed"),
            Self::Null => write!(f, "null was used as if it held a value"),
            Self::OutOfRange { index, length } => {
                write!(f, "{index} is out of range for a length of {length}")
            }
            Self::Backwards { start, end } => {
                write!(f, "the slice [{start}:{end}] ends before it starts")
            }
            Self::DivisionByZero => write!(f, "division by zero"),
            Self::NoMatchingCase => write!(f, "no case of the switch matches"),
            Self::WrongVariant(wanted) => write!(f, "the value does not hold a `{wanted}`"),
            Self::Recursion => write!(f, "subroutines recurse too deeply"),
            Self::Steps(limit) => write!(f, "loops and recursion took more than {limit} steps"),
            Self::Allocation => write!(f, "the command allocates too much memory"),
            Self::UnknownMemory(at) => write!(f, "application memory at {at:#x} is not known"),
            Self::Unobserved => write!(f, "the value was not observed"),
            Self::NoLayout => write!(f, "the type has no layout in memory"),
            Self::MissingExtern(name) => write!(f, "the extern `{name}` is not implemented"),
            Self::Other(why) => write!(f, "{why}"),
        }
    }
}

/// A [`Fault`] and the lines of the description that led to it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<(Fault, Vec<&'static str>)>);

impl Error {
    /// Enough to see both ends of any chain of calls that is not endless.
    const PLACES_SHOWN: usize = 32;

    /// What went wrong.
    pub fn fault(&self) -> &Fault {
        &self.0.0
    }

    /// Each `file.api:line`, from the failing expression out to the command.
    pub fn places(&self) -> &[&'static str] {
        &self.0.1
    }

    #[cold]
    fn at(mut self, place: &'static str) -> Self {
        self.0.1.push(place);
        self
    }
}

impl From<Fault> for Error {
    #[cold]
    fn from(fault: Fault) -> Self {
        Self(Box::new((fault, Vec::new())))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.fault())?;
        let places = self.places();
        let hidden = Self::PLACES_SHOWN / 2..places.len().saturating_sub(Self::PLACES_SHOWN / 2);
        for (index, place) in places.iter().enumerate() {
            match index {
                0 => write!(f, "\n  at {place}")?,
                _ if !hidden.contains(&index) => write!(f, "\n  called from {place}")?,
                _ if index == hidden.start => write!(f, "\n  ... {} more", hidden.len())?,
                _ => {}
            }
        }
        Ok(())
    }
}

impl std::error::Error for Error {}

/// Adds a line of the description to a failure.
pub trait At {
    /// Notes that a failure passed through `place`.
    #[must_use]
    fn at(self, place: &'static str) -> Self;
}

impl<T> At for Result<T> {
    #[inline(always)]
    fn at(self, place: &'static str) -> Self {
        self.map_err(|error| error.at(place))
    }
}

/// Looks into an optional, failing on null.
pub trait Optional<T> {
    /// What the optional holds.
    fn some(&self) -> Result<&T>;
    /// What the optional holds, for changing.
    fn some_mut(&mut self) -> Result<&mut T>;
}

impl<T> Optional<T> for Option<T> {
    fn some(&self) -> Result<&T> {
        self.as_ref().ok_or_else(|| Fault::Null.into())
    }

    fn some_mut(&mut self) -> Result<&mut T> {
        self.as_mut().ok_or_else(|| Fault::Null.into())
    }
}

/// `Ok`, with the error type settled for a closure that uses `?`.
pub fn ok<T>(value: T) -> Result<T> {
    Ok(value)
}

/// Fails with `fault`.
pub fn fail<T>(fault: Fault) -> Result<T> {
    Err(fault.into())
}

/// The `abort` statement.
pub fn abort() -> Result {
    fail(Fault::Abort)
}

/// The `assert` statement.
#[inline]
pub fn check(condition: bool) -> Result {
    if condition { Ok(()) } else { fail(Fault::Assertion) }
}

/// Fails unless `start..end` lies within `length` elements.
#[inline]
pub(super) fn check_bounds(start: u64, end: u64, length: u64) -> Result {
    match () {
        () if end > length => fail(Fault::OutOfRange { index: end, length }),
        () if start > end => fail(Fault::Backwards { start, end }),
        () => Ok(()),
    }
}

/// Fails unless `index` names one of `length` elements.
#[inline]
pub(super) fn check_index(index: u64, length: u64) -> Result {
    if index < length { Ok(()) } else { fail(Fault::OutOfRange { index, length }) }
}
