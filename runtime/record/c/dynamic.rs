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
const RELATIVE_COUNT: usize = 0x6FFF_FFF9;

/// The binding of a symbol that may be missing.
const WEAK: u8 = 2;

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

/// A name that the linker is asked to bind for an object.
pub(super) struct Import<'a> {
    pub name: &'a CStr,
    /// Where the object reads the address, if that may be null.
    pub weak_slot: Option<usize>,
}

impl Dynamic {
    /// # Safety
    /// The object must stay loaded while the result is used.
    pub unsafe fn new(base: usize, entries: usize) -> Self {
        Self { base, _name: std::ptr::null(), entries: entries as _ }
    }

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
    unsafe fn symbol<'a>(self, position: usize) -> Option<(&'a CStr, Elf64_Sym)> {
        // SAFETY: The linker has relied on the same tables.
        unsafe {
            let symbol = *self.table::<Elf64_Sym>(SYMBOLS)?.add(position);
            let name = CStr::from_ptr(self.table::<c_char>(STRINGS)?.add(symbol.st_name as usize));
            Some((name, symbol))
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
            let mut defined =
                bucket.filter_map(|at| self.symbol(at)).filter(|it| it.1.st_shndx != 0);
            defined.find(|it| it.0 == name).map(|it| self.base + it.1.st_value as usize)
        }
    }

    /// Each relocation is a slot, a word whose high half is a symbol's position, and an addend.
    fn relocations<'a>(self, start: usize, size: usize) -> &'a [[u64; 3]] {
        let Some((start, size)) = self.table(start).zip(self.value(size)) else { return &[] };
        // SAFETY: The linker has read them all.
        unsafe { std::slice::from_raw_parts(start, size / size_of::<[u64; 3]>()) }
    }

    pub fn imports<'a>(self) -> impl Iterator<Item = Import<'a>> {
        let calls = self.relocations(PLT, PLT_SIZE).iter().map(|it| (it, false));
        // The first of these, often nearly all, name nothing.
        let unnamed = self.value(RELATIVE_COUNT).unwrap_or(0);
        let addresses = self.relocations(RELOCATIONS, RELOCATIONS_SIZE).iter().skip(unnamed);
        calls.chain(addresses.map(|it| (it, true))).filter_map(
            move |(&[slot, info, _], is_read)| {
                let position = Some((info >> 32) as usize).filter(|at| *at != 0)?;
                // SAFETY: The object's own table gives the position.
                let (name, symbol) = unsafe { self.symbol(position) }?;
                let is_weak = is_read && symbol.st_info >> 4 == WEAK && symbol.st_shndx == 0;
                Some(Import { name, weak_slot: is_weak.then(|| self.base + slot as usize) })
            },
        )
    }

    /// Whether the linker is asked to bind any such name for the object.
    pub fn binds(self, is_wanted: impl Fn(&CStr) -> bool) -> bool {
        self.imports().any(|import| is_wanted(import.name))
    }
}
