//! Running a description's bodies on arguments that lie in memory as C lays them out.

use std::any::Any;

use crate::state::{Context, Fields, Json, Layout, Pointer, Result, Value};

/// A generated `State`.
pub trait Bodies: Any {
    /// Runs a command up to its fence, and returns what remains to be run after the real call.
    fn begin(&mut self, command: u16, args: &[u8], cx: &mut Context<'_>) -> Result<Option<Rest>>;

    /// The globals or, with `keys`, only those entries of their maps.
    fn json(&self, keys: Option<&[u64]>) -> Json;
}

/// The second half of a body. It takes the state that began it and the bytes of the result.
pub type Rest = Box<dyn FnOnce(&mut dyn Any, &[u8], &mut Context<'_>) -> Result>;

/// Wraps the second half of a body.
pub fn rest<S: Any, R: Value, T>(
    finish: impl FnOnce(&mut S, R, &mut Context<'_>) -> Result<T> + 'static,
) -> Result<Option<Rest>> {
    Ok(Some(Box::new(|state, result, cx| match state.downcast_mut() {
        Some(state) => finish(state, Fields::default().read(result), cx).map(drop),
        None => Ok(()),
    })))
}

/// A tuple of the model's values, as the arguments of a call. Glue reads and makes calls with it.
pub trait Pack: Sized {
    /// Reads as many leading arguments as the tuple has.
    fn unpack(bytes: &[u8]) -> Self;

    fn pack(&self) -> Vec<u8>;
}

/// The value that `pointer` points to, for glue.
///
/// # Safety
/// It must point to one.
pub unsafe fn load<T: Value>(pointer: Pointer<T>) -> T {
    let size = T::LAYOUT.map_or(0, |layout| layout.size);
    // SAFETY: The caller vouches for that many bytes.
    T::from_bytes(unsafe { std::slice::from_raw_parts(pointer.address() as *const u8, size) })
}

/// Replaces the value that `pointer` points to, for glue.
///
/// # Safety
/// It must point to one that may be written.
pub unsafe fn store<T: Value>(pointer: Pointer<T>, value: &T) {
    let size = T::LAYOUT.map_or(0, |layout| layout.size);
    // SAFETY: The caller vouches for that many bytes.
    value.to_bytes(unsafe { std::slice::from_raw_parts_mut(pointer.address() as *mut u8, size) });
}

/// Lends a pointer to a copy of `value`, laid out as in C, for glue.
pub fn with_pointer<T: Value, R>(value: &T, work: impl FnOnce(Pointer<T>) -> R) -> R {
    let mut words = vec![0_u64; T::LAYOUT.map_or(0, |layout| layout.size).div_ceil(8)];
    let pointer = Pointer::new(words.as_mut_ptr() as u64);
    // SAFETY: The words have room for the value.
    unsafe { store(pointer, value) };
    work(pointer)
}

macro_rules! tuples {
    ($(($($ty:ident $value:ident),*))*) => {$(
        #[allow(unused_mut, unused_variables, clippy::unused_unit)]
        impl<$($ty: Value),*> Pack for ($($ty,)*) {
            fn unpack(bytes: &[u8]) -> Self {
                let mut fields = Fields::default();
                ($(fields.read::<$ty>(bytes),)*)
            }

            fn pack(&self) -> Vec<u8> {
                let ($($value,)*) = self;
                let size = Layout::of_struct(&[$($ty::LAYOUT),*]).map_or(0, |layout| layout.size);
                let (mut fields, mut bytes) = (Fields::default(), vec![0; size]);
                $(fields.write($value, &mut bytes);)*
                bytes
            }
        }
    )*};
}

tuples! {
    () (A a) (A a, B b) (A a, B b, C c) (A a, B b, C c, D d) (A a, B b, C c, D d, E e)
    (A a, B b, C c, D d, E e, F f)
}
