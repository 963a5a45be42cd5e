//! Calling, and being called as, C functions of any signature.

use super::hook;

/// The arguments of a C function, laid out as a C struct.
pub trait Arguments: Copy {
    /// Calls `function`.
    ///
    /// # Safety
    /// It must be a C function of these arguments and this result, which accepts their values.
    unsafe fn call<R>(self, function: usize) -> R;

    /// The first argument, if it is a pointer.
    fn first(&self) -> u64;

    /// A C function of these arguments, which finds its hook at the offset `USERDATA` in them.
    fn trampoline<R, const USERDATA: usize>() -> usize;

    /// A C function of these arguments that does nothing, and returns zeros.
    fn ignoring<R>() -> usize;
}

/// The [`Command::call`](super::Command::call) of a function with this signature.
///
/// # Safety
/// As for [`Arguments::call`]. `args` must hold an `A`, and `result` have room for an `R`.
pub unsafe fn caller<A: Arguments, R>(function: usize, args: *const u8, result: *mut u8) {
    // SAFETY: The caller promises all of it.
    unsafe { result.cast::<R>().write_unaligned(args.cast::<A>().read_unaligned().call(function)) }
    settle_padding(result);
}

/// Gives the padding in the allocation at `start` some value, so that it may be read as bytes.
///
/// Rust leaves padding uninitialised, even within a struct that C passed by value.
#[inline(always)]
pub(super) fn settle_padding(start: *mut u8) {
    // SAFETY: No instruction runs. The compiler must assume that one wrote what is there now.
    unsafe { std::arch::asm!("/* {0} */", in(reg) start, options(nostack, preserves_flags)) }
}

/// The memory of arguments or a result.
///
/// # Safety
/// `T` must consist of numbers, for which any bits are valid.
#[inline(always)]
pub(super) unsafe fn bytes_of<T>(value: &mut T) -> &mut [u8] {
    let start = std::ptr::from_mut(value).cast();
    settle_padding(start);
    // SAFETY: The bytes are exactly the value's, and all are initialised.
    unsafe { std::slice::from_raw_parts_mut(start, size_of::<T>()) }
}

/// The unsigned number in the first `size` bytes.
#[inline]
pub fn load_bits(bytes: &[u8], size: u32) -> u64 {
    match (size, bytes) {
        (4, &[a, b, c, d, ..]) => u32::from_le_bytes([a, b, c, d]).into(),
        (8, _) => bytes.first_chunk().map_or(0, |word| u64::from_le_bytes(*word)),
        (2, &[a, b, ..]) => u16::from_le_bytes([a, b]).into(),
        (1, &[a, ..]) => a.into(),
        _ => 0,
    }
}

/// Stores the low `size` bytes of a number.
#[inline]
pub fn store_bits(bytes: &mut [u8], size: u32, bits: u64) {
    bytes.iter_mut().zip(bits.to_le_bytes()).take(size as usize).for_each(|(to, byte)| *to = byte);
}

macro_rules! arguments {
    ([$($ty:ident $value:ident)*]) => {};
    ([$($ty:ident $value:ident)*] $name:ident $next_ty:ident $next:ident $($rest:tt)*) => {
        /// This many arguments.
        #[derive(Clone, Copy)]
        #[repr(C)]
        pub struct $name<$($ty),*>($(pub $ty),*);

        impl<$($ty: Copy),*> Arguments for $name<$($ty),*> {
            #[inline(always)]
            unsafe fn call<R>(self, function: usize) -> R {
                let Self($($value),*) = self;
                type Function<$($ty,)* R> = unsafe extern "C-unwind" fn($($ty),*) -> R;
                // SAFETY: The caller vouches for the signature and the values.
                unsafe { std::mem::transmute::<usize, Function<$($ty,)* R>>(function)($($value),*) }
            }

            #[inline(always)]
            fn first(&self) -> u64 {
                let sizes: &[usize] = &[$(size_of::<$ty>()),*];
                let mut copy = *self;
                // SAFETY: Arguments consist of numbers.
                let bytes = unsafe { bytes_of(&mut copy) };
                if sizes.first() == Some(&8) { load_bits(bytes, 8) } else { 0 }
            }

            fn trampoline<R, const USERDATA: usize>() -> usize {
                unsafe extern "C-unwind" fn entry<$($ty: Copy,)* R, const USERDATA: usize>(
                    $($value: $ty),*
                ) -> R {
                    // SAFETY: The library is only ever given this function together with a hook.
                    unsafe { hook::run($name($($value),*), USERDATA) }
                }
                entry::<$($ty,)* R, USERDATA> as *const () as usize
            }

            fn ignoring<R>() -> usize {
                unsafe extern "C" fn entry<$($ty,)* R>($(_: $ty),*) -> R {
                    // SAFETY: Results are numbers, or structs of numbers.
                    unsafe { std::mem::zeroed() }
                }
                entry::<$($ty,)* R> as *const () as usize
            }
        }

        arguments!([$($ty $value)* $next_ty $next] $($rest)*);
    };
}

arguments!([]
    Args0 T1 a1 Args1 T2 a2 Args2 T3 a3 Args3 T4 a4 Args4 T5 a5 Args5 T6 a6 Args6 T7 a7 Args7 T8 a8
    Args8 T9 a9 Args9 T10 a10 Args10 T11 a11 Args11 T12 a12 Args12 T13 a13 Args13 T14 a14
    Args14 T15 a15 Args15 T16 a16 Args16 T17 a17 Args17 T18 a18 Args18 T19 a19 Args19 T20 a20
    Args20 T21 a21 Args21 T22 a22 Args22 T23 a23 Args23 T24 a24 Args24 T25 a25
);
