//! Reading a loaded object's dynamic section, for what the linker cannot be asked.

use std::ffi::{CStr, c_char, c_void};

use libc::Elf64_Sym;

// The tags of the entries that are read.
const PLT_SIZE: usize = 2;
const STRINGS: usize = 5;
const SYMBOLS: usize = 6;
const RELOCATIONS: usize = 7;
const RELOCATIONS_SIZE: usize = 8;
const PLT: usize = 23;
const GNU_HASH: usize = 0x6FFF_FEF5;

/// Asks `dladdr1` for the linker's own entry, whose start is [`Dynamic`].
const LINK_MAP: i32 = 2;

#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Dynamic {
    base: usize,
    _name: *const c_char,
    /// Tags and values, up to a tag of 0.
    entries: *const [usize; 2],
}

impl Dynamic {
    /// # Safety
    /// The object that holds `address` must stay loaded while the result is used.
    pub unsafe fn holding(address: usize) -> Option<Self> {
        // SAFETY: `dladdr1` fills both.
        unsafe {
            let (mut info, mut map) = (std::mem::zeroed(), std::ptr::null_mut::<c_void>());
            libc::dladdr1(address as _, &mut info, &mut map, LINK_MAP);
            map.cast::<Self>().as_ref().copied()
        }
    }

    fn value(self, tag: usize) -> Option<usize> {
        // SAFETY: None is read after the last.
        let entries = (0..).map(|at| unsafe { *self.entries.add(at) });
        entries.take_while(|entry| entry[0] != 0).find(|entry| entry[0] == tag).map(|it| it[1])
    }

    /// The linker makes these addresses absolute, unless it cannot write to the section.
    fn table<T>(self, tag: usize) -> Option<*const T> {
        self.value(tag).map(|at| if at < self.base { self.base + at } else { at } as *const T)
    }

    /// # Safety
    /// The position must come from the object's own tables.
    unsafe fn symbol<'a>(self, position: usize) -> Option<(&'a CStr, usize)> {
        // SAFETY: The linker has relied on the same tables.
        unsafe {
            let symbol = *self.table::<Elf64_Sym>(SYMBOLS)?.add(position);
            let name = CStr::from_ptr(self.table::<c_char>(STRINGS)?.add(symbol.st_name as usize));
            Some((name, self.base + symbol.st_value as usize))
        }
    }

    /// The address of a function that the object itself exports, in any version.
    pub fn export(self, name: &CStr) -> Option<usize> {
        let step = |hash: u32, byte: &u8| hash.wrapping_mul(33).wrapping_add((*byte).into());
        let (hash, table) = (name.to_bytes().iter().fold(5381, step), self.table::<u32>(GNU_HASH)?);
        // SAFETY: The table has four counts, a filter of 64-bit words, the buckets, and then a
        // word for each symbol from the `first` on, which is odd for the last of its bucket.
        unsafe {
            let word = |at: usize| *table.add(at) as usize;
            let (count, first, buckets) = (word(0), word(1), 4 + 2 * word(2));
            let start = word(buckets + (hash as usize).checked_rem(count)?);
            let next = |at: &usize| (word(buckets + count + at - first) & 1 == 0).then_some(at + 1);
            let bucket = std::iter::successors(Some(start).filter(|at| *at >= first), next);
            bucket.filter_map(|at| self.symbol(at)).find(|it| it.0 == name).map(|it| it.1)
        }
    }

    /// Whether the linker is asked to bind any such name for the object.
    pub fn binds(self, is_wanted: impl Fn(&CStr) -> bool) -> bool {
        [(PLT, PLT_SIZE), (RELOCATIONS, RELOCATIONS_SIZE)].into_iter().any(|(start, size)| {
            let Some((start, size)) = self.table::<[u64; 3]>(start).zip(self.value(size)) else {
                return false;
            };
            // SAFETY: The second word of a relocation has its symbol's position in its high half.
            unsafe {
                let all = std::slice::from_raw_parts(start, size / size_of::<[u64; 3]>());
                let positions = all.iter().map(|it| (it[1] >> 32) as usize).filter(|at| *at != 0);
                positions.filter_map(|at| self.symbol(at)).any(|(name, _)| is_wanted(name))
            }
        })
    }
}
