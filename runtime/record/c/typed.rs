//! What glue meets the library through: the generated module `calls`, and values in memory.

use std::fmt;

use crate::state::{Fields, Pointer, Value};

/// The generated enum of the calls that glue is shown.
pub trait Glued: Sized {
    fn read(command: u16, args: &[u8]) -> Option<Self>;
}

/// The generated struct of one command's arguments.
pub trait Signature {
    const COMMAND: u16;
    type Result: Value;

    fn frame(&self) -> Frame;

    /// The result that lies in these bytes.
    fn result(&self, bytes: &[u8]) -> Self::Result {
        Fields::default().read(bytes)
    }

    /// The bytes of a result.
    fn returning(&self, result: Self::Result) -> Vec<u8> {
        Frame::default().with(&result).bytes
    }
}

/// Arguments, laid out as a C struct.
#[derive(Default)]
pub struct Frame {
    fields: Fields,
    bytes: Vec<u8>,
}

impl Frame {
    pub fn with<T: Value>(mut self, value: &T) -> Self {
        let align = T::LAYOUT.map_or(1, |layout| layout.align);
        self.bytes.resize(self.bytes.len().next_multiple_of(align) + size::<T>(), 0);
        self.fields.write(value, &mut self.bytes);
        self
    }

    /// With the padding that makes up a command's `size`.
    pub fn into_bytes(mut self, size: u32) -> Vec<u8> {
        self.bytes.resize(size as usize, 0);
        self.bytes
    }
}

/// The library has no function of this name.
#[derive(Debug)]
pub struct Missing(pub &'static str);

impl fmt::Display for Missing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the library has no function `{}`", self.0)
    }
}

impl std::error::Error for Missing {}

fn size<T: Value>() -> usize {
    T::LAYOUT.map_or(0, |layout| layout.size)
}

/// The value that `pointer` points to.
///
/// # Safety
/// It must point to one.
pub unsafe fn load<T: Value>(pointer: Pointer<T>) -> T {
    let size = size::<T>();
    // SAFETY: The caller vouches for that many bytes.
    T::from_bytes(unsafe { std::slice::from_raw_parts(pointer.address() as *const u8, size) })
}

/// Replaces the value that `pointer` points to.
///
/// # Safety
/// It must point to one that may be written.
pub unsafe fn store<T: Value>(pointer: Pointer<T>, value: &T) {
    let size = size::<T>();
    // SAFETY: The caller vouches for that many bytes.
    value.to_bytes(unsafe { std::slice::from_raw_parts_mut(pointer.address() as *mut u8, size) });
}

/// Lends a pointer to a copy of `value`, laid out as in C.
pub fn with_pointer<T: Value, R>(value: &T, work: impl FnOnce(Pointer<T>) -> R) -> R {
    let mut words = vec![0_u64; size::<T>().div_ceil(8)];
    let pointer = Pointer::new(words.as_mut_ptr() as u64);
    // SAFETY: The words have room for the value.
    unsafe { store(pointer, value) };
    work(pointer)
}
