//! Finding the bindings through which a SPIR-V module can write.
//!
//! Many shaders do not declare a buffer that they only read as such, so this looks for stores.

use hashbrown::HashMap;

/// The index of a descriptor set, and a binding in it.
pub type Slot = (u32, u32);

const HEADER_WORDS: usize = 5;

// Opcodes.
const FUNCTION_CALL: u32 = 57;
const VARIABLE: u32 = 59;
const IMAGE_TEXEL_POINTER: u32 = 60;
const LOAD: u32 = 61;
const STORE: u32 = 62;
const COPY_MEMORY_SIZED: u32 = 64;
const ACCESS_CHAIN: u32 = 65;
const POINTER_ACCESS_CHAIN: u32 = 67;
const IN_BOUNDS_POINTER_ACCESS_CHAIN: u32 = 70;
const DECORATE: u32 = 71;
const COPY_OBJECT: u32 = 83;
const IMAGE_WRITE: u32 = 99;
const SELECT: u32 = 169;
const ATOMIC_STORE: u32 = 228;
const ATOMIC_EXCHANGE: u32 = 229;
const ATOMIC_XOR: u32 = 242;
const PHI: u32 = 245;
const ATOMIC_FLOAT_MIN: u32 = 5614;
const ATOMIC_FLOAT_MAX: u32 = 5615;
const ATOMIC_FLOAT_ADD: u32 = 6035;

// Decorations.
const BINDING: u32 = 33;
const DESCRIPTOR_SET: u32 = 34;

/// The storage class of images and texel buffers, which are loaded before they are written.
const UNIFORM_CONSTANT: u32 = 0;

pub fn written_slots(code: &[u32]) -> Vec<Slot> {
    let mut slots = HashMap::<u32, Slot>::default();
    // By pointer, the slot that it leads into, and whether loading through it gives an image.
    let mut pointers = HashMap::<u32, (Slot, bool)>::default();
    let (mut written, mut rest) = (Vec::new(), code.get(HEADER_WORDS..).unwrap_or_default());
    while let Some(&first) = rest.first()
        && let Some([_, operands @ ..]) = rest.split_off(..(first >> 16) as usize)
    {
        let mut write = |pointer: &u32| written.extend(pointers.get(pointer).map(|it| it.0));
        let (result, base) = match (first & 0xFFFF, operands) {
            (DECORATE, &[id, DESCRIPTOR_SET, set]) => {
                slots.entry(id).or_default().0 = set;
                continue;
            }
            (DECORATE, &[id, BINDING, binding]) => {
                slots.entry(id).or_default().1 = binding;
                continue;
            }
            (VARIABLE, &[_, id, class, ..]) => {
                (id, slots.get(&id).map(|slot| (*slot, class == UNIFORM_CONSTANT)))
            }
            (LOAD, &[_, id, from, ..]) => (id, pointers.get(&from).copied().filter(|it| it.1)),
            (
                IMAGE_TEXEL_POINTER
                | ACCESS_CHAIN..=POINTER_ACCESS_CHAIN
                | IN_BOUNDS_POINTER_ACCESS_CHAIN
                | COPY_OBJECT,
                &[_, id, from, ..],
            ) => (id, pointers.get(&from).copied()),
            (STORE..=COPY_MEMORY_SIZED | IMAGE_WRITE | ATOMIC_STORE, [to, ..])
            | (
                ATOMIC_EXCHANGE..=ATOMIC_XOR
                | ATOMIC_FLOAT_MIN
                | ATOMIC_FLOAT_MAX
                | ATOMIC_FLOAT_ADD,
                [_, _, to, ..],
            ) => {
                write(to);
                continue;
            }
            // Such a pointer is followed no further.
            (FUNCTION_CALL | SELECT | PHI, [_, _, passed @ ..]) => {
                passed.iter().for_each(write);
                continue;
            }
            _ => continue,
        };
        pointers.extend(base.map(|base| (result, base)));
    }
    written.sort_unstable();
    written.dedup();
    written
}
