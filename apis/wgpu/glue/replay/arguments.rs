//! What reading a call's arguments needs beside the decoder.

use apic_record::Decoder;
use apic_tools::anyhow::{Error, Result, anyhow};
use bumpalo::Bump;

use super::Options;
use crate::calls::MAJOR;
use crate::objects::Shared;

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub objects: &'a Shared,
    pub arena: &'a Bump,
    pub options: &'a Options,
}

impl<'a> Context<'a> {
    /// Reads a list into the arena, which runs no destructors.
    #[inline]
    pub fn list<'d, T, E: Into<Error>>(
        self,
        input: &mut Decoder<'d>,
        mut read: impl FnMut(&mut Decoder<'d>) -> Result<T, E>,
    ) -> Result<&'a [T]> {
        const { assert!(!std::mem::needs_drop::<T>(), "mark this list `@owned`") };
        match input.count()? {
            0 => Ok(&[]),
            count => {
                Ok(self.arena.alloc_slice_try_fill_with(count, |_| read(input)).map_err(E::into)?)
            }
        }
    }

    pub fn keep<T>(self, value: T) -> &'a T {
        const { assert!(!std::mem::needs_drop::<T>(), "only plain data can be `@borrowed`") };
        self.arena.alloc(value)
    }

    /// The recorded value if the user trusts the trace, and wgpu's safe default otherwise.
    pub fn if_trusted<T: Default>(self, value: T) -> T {
        if self.options.trust { value } else { T::default() }
    }
}

pub fn array<'d, T: Copy + Default, E, const N: usize>(
    input: &mut Decoder<'d>,
    mut read: impl FnMut(&mut Decoder<'d>) -> Result<T, E>,
) -> Result<[T; N], E> {
    let mut items = [T::default(); N];
    for item in &mut items {
        *item = read(input)?;
    }
    Ok(items)
}

#[cold]
pub fn zero() -> Error {
    anyhow!("a size or count that cannot be zero is zero")
}

#[cold]
pub fn absent(what: &str) -> Error {
    anyhow!("wgpu {MAJOR} does not have {what}; replay on the version that recorded the trace")
}
