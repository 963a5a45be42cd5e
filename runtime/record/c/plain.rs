//! What generated code needs to record read-only memory without the tables.

use crate::Encoder;

/// No process has this many bytes in one place.
pub(super) const LARGEST: u64 = 1 << 47;

/// The number of elements that a length stands for.
#[inline(always)]
pub(super) fn count(length: i128) -> u64 {
    length.clamp(0, u64::MAX.into()) as u64
}

/// Whether `length` elements of `size` bytes are few enough for generated code to record.
#[inline(always)]
pub fn is_under(length: i128, size: u64, limit: u64) -> bool {
    count(length) < limit.min(LARGEST) / size.max(1)
}

/// Whether something holds of each element of a list, which is given by its address.
#[inline(always)]
pub fn all((address, length, size): (usize, i128, usize), holds: impl Fn(usize) -> bool) -> bool {
    address == 0 || (0..count(length) as usize).all(|position| holds(address + position * size))
}

/// Records a pointer to one value, whose address `write` is given.
#[inline(always)]
pub fn one(out: &mut Encoder, address: usize, write: impl FnOnce(&mut Encoder, usize)) {
    out.option((address != 0).then_some(address), write);
}

/// Records a pointer to a list, whose elements `write` is given by their addresses.
#[inline(always)]
pub fn list(
    out: &mut Encoder,
    (address, length, size): (usize, i128, usize),
    mut write: impl FnMut(&mut Encoder, usize),
) {
    out.bool(address != 0);
    if address != 0 {
        let count = count(length) as usize;
        out.count(count);
        (0..count).for_each(|position| write(out, address + position * size));
    }
}

/// Records a pointer to bytes.
///
/// # Safety
/// It must be null, or lead to that many.
#[inline(always)]
pub unsafe fn bytes(out: &mut Encoder, address: usize, length: i128) {
    out.bool(address != 0);
    if address != 0 {
        // SAFETY: The caller vouches for them.
        unsafe { data(out, address, count(length) as usize) }
    }
}

/// Records the bytes at an address.
///
/// # Safety
/// There must be that many.
#[inline(always)]
pub unsafe fn data(out: &mut Encoder, address: usize, size: usize) {
    // SAFETY: The caller vouches for them.
    out.bytes(unsafe { std::slice::from_raw_parts(address as *const u8, size) });
}

/// The number at an address.
///
/// # Safety
/// There must be one.
#[inline(always)]
pub unsafe fn at<T: Copy>(address: usize) -> T {
    // SAFETY: The caller vouches for it.
    unsafe { (address as *const T).read_unaligned() }
}
