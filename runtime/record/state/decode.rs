//! Helpers for reading a model's values from a trace.

use super::{Error, Fault, Result, Slice, Value, fail};
use crate::{DecodeError, Decoder};

impl From<DecodeError> for Error {
    #[cold]
    fn from(error: DecodeError) -> Self {
        Fault::Other(error.to_string()).into()
    }
}

/// An object's id, for a handle that is narrower than 64 bits.
pub fn id<T: TryFrom<u64>>(id: u64) -> Result<T> {
    T::try_from(id).or_else(|_| fail(Fault::Other(format!("the id {id} does not fit its handle"))))
}

/// Steps over a readback, of which the model sees only the length.
pub fn readback<T: Value>(args: &mut Decoder<'_>) -> Result<Slice<T>> {
    let (length, _) = args.readback_digest()?;
    args.option(Decoder::blob)?;
    Ok(Slice::unobserved(length))
}

/// Reads each element of an array in turn.
pub fn array<'a, A: Value + AsMut<[T]>, T>(
    args: &mut Decoder<'a>,
    mut read: impl FnMut(&mut Decoder<'a>) -> Result<T>,
) -> Result<A> {
    let mut array = A::zero();
    for element in array.as_mut() {
        *element = read(args)?;
    }
    Ok(array)
}
