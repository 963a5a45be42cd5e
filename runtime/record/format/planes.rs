//! A way to reorder pixels so that they compress better.
//!
//! The bytes are taken in groups of four, and each becomes its difference from the same byte of the
//! group before. Then come all the first bytes, all the second, and so on, and at last any that
//! filled no group.

const GROUP: usize = 4;

pub fn split(bytes: &[u8]) -> Vec<u8> {
    let (groups, rest) = bytes.as_chunks::<GROUP>();
    let mut planes = Vec::with_capacity(bytes.len());
    for shift in [0, 8, 16, 24] {
        let byte = |group: &[u8; GROUP]| (u32::from_le_bytes(*group) >> shift) as u8;
        planes.extend(groups.first().map(byte));
        planes.extend(groups.array_windows().map(|[old, new]| byte(new).wrapping_sub(byte(old))));
    }
    planes.extend_from_slice(rest);
    planes
}

/// Undoes [`split`]. Both must have one length.
#[cfg(feature = "read")]
pub fn join(planes: &[u8], bytes: &mut [u8]) {
    let (groups, rest) = bytes.as_chunks_mut::<GROUP>();
    let count = groups.len();
    let [a, b, c, d] = [0, 1, 2, 3].map(|plane| &planes[plane * count..][..count]);
    let mut sums = [0_u8; GROUP];
    for (at, group) in groups.iter_mut().enumerate() {
        let steps = [a[at], b[at], c[at], d[at]];
        sums = std::array::from_fn(|plane| sums[plane].wrapping_add(steps[plane]));
        *group = sums;
    }
    rest.copy_from_slice(&planes[GROUP * count..]);
}
