//! Encoding what a description declares: pointers with lengths, chains, and choices.

use super::{Ids, Origin, Use, Writer, contents};
use crate::MAX_DEPTH;
use crate::c::abi::load_bits;
use crate::c::plain::{LARGEST, count};
use crate::c::{Arm, Chain, Contents, Declared, Extent, Formula, Member, Shape, When};

/// # Safety
/// The description must say that the library reads, or has written, these bytes.
unsafe fn memory<'m>(address: u64, size: u64) -> &'m [u8] {
    // SAFETY: The caller vouches for them.
    unsafe { std::slice::from_raw_parts(address as *const u8, size as usize) }
}

/// What an `@ignorable` pointer leads to is taken for rubbish if it would be larger than this.
const MOST_DOUBTFUL: u64 = 16 << 20;

/// Asks the kernel to copy the bytes, which fails where reading them would be a crash.
fn is_readable(address: u64, size: u64) -> bool {
    let mut copy = Vec::<u8>::with_capacity(size as usize);
    let [to, from] = [copy.as_mut_ptr() as u64, address]
        .map(|start| libc::iovec { iov_base: start as _, iov_len: size as usize });
    // SAFETY: The copy has room for them.
    match unsafe { libc::process_vm_readv(libc::getpid(), &to, 1, &from, 1, 0) } {
        // A sandbox may forbid the question, and then the pointer must be trusted.
        -1 => std::io::Error::last_os_error().raw_os_error() != Some(libc::EFAULT),
        copied => copied as u64 == size,
    }
}

impl<I: Ids> Writer<'_, I> {
    /// Whether this is what an `@ignorable` pointer holds when the library has no use for it.
    fn is_rubbish(&self, address: u64, size: u64) -> bool {
        self.member.is_ignorable && (size > MOST_DOUBTFUL || !is_readable(address, size))
    }

    fn work_out(&self, formula: Formula, scope: &[u8]) -> i128 {
        // SAFETY: The compiler lets a formula follow only pointers that are declared to be valid.
        unsafe { formula.live_value((scope, self.result)) }
    }

    pub(super) fn choice(&mut self, arms: &[Arm], bytes: &[u8], scope: &[u8]) {
        let (observed, address) = (self.observed, load_bits(bytes, 8));
        let applies = |arm: &Arm| match arm.when {
            When::Always => true,
            When::Holds(condition) => self.work_out(condition, scope) != 0,
            When::Untouched => {
                let is_touched =
                    [&observed.reads, &observed.writes].map(|it| !it.at(address).is_empty());
                let is_touched = is_touched.contains(&true) || observed.touched.contains(&address);
                address == 0 || !(is_touched || observed.is_waiting())
            }
            When::Under(size) => self.regions.extent(address) < size,
        };
        let Some(position) = arms.iter().position(applies) else { return };
        self.out.variant(position as u32);
        self.depth += 1;
        match &arms[position] {
            Arm { field: Some(field), .. } => self.members(std::slice::from_ref(field), bytes),
            &Arm { ty, .. } if let Shape::Callback(_) = self.interface.ty(ty).1 => {
                self.members(&[Member { ty, offset: 0, ..self.member }], bytes);
            }
            arm => self.value(arm.ty, bytes, scope),
        }
        self.depth -= 1;
    }

    pub(super) fn declared(&mut self, pointer: &Declared, address: u64, scope: &[u8]) {
        let position = self.out.as_bytes().len();
        if pointer.contents == Contents::Address {
            self.note_piece(position, (address, 0), pointer.to, Use::Address);
            return self.address(address);
        }
        let unit = u64::from(self.interface.ty(pointer.to).0);
        let is_absent = address == 0 || (self.has_failed && pointer.is_written);
        let Some(count) = (!is_absent).then(|| self.measure(pointer, address, scope)).flatten()
        else {
            // What a failed call left there means nothing, even if the body looked at it.
            self.regions.at(address).iter().for_each(|seen| seen.is_recorded.set(true));
            return self.out.bool(false);
        };
        self.out.bool(true);
        if pointer.is_partial && count > 0 {
            let name = self.member.name;
            self.lose(format_args!("is given a struct, `{name}`, whose end is not described"));
        }
        let size = count * unit + u64::from(pointer.contents == Contents::Text);
        let usage = if pointer.is_written { Use::Written } else { Use::Read };
        self.note_piece(position, (address, size), pointer.to, usage);
        if pointer.is_written && !self.is_outcome {
            self.inputs.rooms.push((address, size));
        }
        if pointer.contents == Contents::Room {
            // A body may look at the memory first, which then holds zeros in a replay.
            self.cover(address, size);
            return self.out.u64(count);
        }
        let bytes = match pointer.extent {
            Extent::Observed => contents(address, self.regions.at(address), unit.max(1)),
            // SAFETY: That is the declared length.
            _ => unsafe { memory(address, count * unit) }.into(),
        };
        self.cover(address, size);
        match (pointer.contents, pointer.extent) {
            (Contents::Text, Extent::Observed) => {
                self.out.bytes(bytes.strip_suffix(&[0]).unwrap_or(&bytes));
            }
            (Contents::Text | Contents::Bytes, _) => self.out.bytes(&bytes),
            (Contents::Digest, _) => self.digest(&bytes),
            (contents, _) => {
                if contents == Contents::List {
                    self.out.count(count as usize);
                }
                self.behind((address, pointer.to), |this| {
                    this.elements(pointer.to, count as usize, &bytes, scope);
                });
            }
        }
    }

    /// How many elements there are, unless they cannot be recorded.
    fn measure(&mut self, pointer: &Declared, address: u64, scope: &[u8]) -> Option<u64> {
        let unit = u64::from(self.interface.ty(pointer.to).0).max(1);
        let is_text = pointer.contents == Contents::Text;
        // A library may say that it needs more room than it was given.
        let rooms = self.inputs.rooms.iter().filter(|room| self.is_outcome && room.0 == address);
        let room = rooms.map(|room| room.1 / unit).max().unwrap_or(u64::MAX);
        let length = match pointer.extent {
            Extent::Natural if is_text => -1,
            Extent::Natural => 1,
            Extent::Formula(length) => self.work_out(length, scope),
            Extent::Observed if pointer.contents == Contents::Room => return Some(0),
            Extent::Observed => {
                if self.regions.at(address).is_empty() {
                    self.note_unfollowed(address);
                }
                return self
                    .has_depth(address, pointer)
                    .then(|| self.regions.extent(address).div_ceil(unit));
            }
        };
        if self.is_rubbish(address, count(length.max(is_text.into())).saturating_mul(unit)) {
            return None;
        }
        let count = match length {
            // SAFETY: The text ends in a NUL, or fills its room.
            ..0 if is_text => unsafe {
                libc::strnlen(address as _, room.min(LARGEST) as usize) as u64
            },
            _ => count(length).min(room),
        };
        if count >= LARGEST / unit {
            // Programs pass such a capacity for "as much as it takes".
            if pointer.contents == Contents::Room {
                return Some(LARGEST / unit);
            }
            let name = self.member.name;
            self.lose(format_args!("is given an impossible length for `{name}`"));
            return None;
        }
        self.has_depth(address, pointer).then_some(count)
    }

    fn has_depth(&mut self, address: u64, pointer: &Declared) -> bool {
        let is_endless = self.depth > MAX_DEPTH - 32 || self.path.contains(&(address, pointer.to));
        if is_endless {
            self.lose(format_args!("is given pointers that nest too deeply or form a cycle"));
        }
        !is_endless
    }

    /// Notes that the record holds what the body touched of these bytes.
    fn cover(&self, address: u64, size: u64) {
        let within = self.regions.at(address).iter().filter(|seen| seen.end <= size);
        within.for_each(|seen| seen.is_recorded.set(true));
    }

    /// Writes the values of this type that lie at an address.
    fn behind(&mut self, (address, ty): (u64, u32), write: impl FnOnce(&mut Self)) {
        let outer = (self.depth, self.is_behind_pointer, self.path.len());
        (self.depth, self.is_behind_pointer) = (self.depth + 2, true);
        if !self.is_number(ty) {
            self.path.push((address, ty));
        }
        write(self);
        self.path.truncate(outer.2);
        (self.depth, self.is_behind_pointer) = (outer.0, outer.1);
    }

    fn address(&mut self, address: u64) {
        self.cover(address, 0);
        let id = match self.origin {
            _ if address == 0 => None,
            Origin::Created | Origin::Returned => {
                self.ids.memory(address, false).or_else(|| Some(self.ids.lend(address)))
            }
            Origin::Argument | Origin::Writable => self.ids.memory(address, true),
        };
        self.out.handle(id.unwrap_or(0));
    }

    pub(super) fn chain(&mut self, chain: &Chain, first: u64) {
        // SAFETY: Every link starts with a tag and a pointer to the next.
        let load = |at: u64, size: u32| load_bits(unsafe { memory(at, size.into()) }, size);
        let is_doubtful = self.member.is_ignorable;
        let is_link =
            |at: &u64| *at != 0 && (!is_doubtful || is_readable(*at, u64::from(chain.next) + 8));
        let next = |link: &u64| Some(load(link + u64::from(chain.next), 8)).filter(is_link);
        let first = Some(first).filter(|_| !self.has_failed).filter(is_link);
        let links = || std::iter::successors(first, next);
        // One who goes at twice the pace meets the other only in a cycle.
        if self.depth > MAX_DEPTH - 32
            || links().zip(links().skip(1).step_by(2)).any(|(a, b)| a == b)
        {
            self.lose(format_args!("is given a chain that nests too deeply or forms a cycle"));
            return self.out.count(0);
        }
        let size = self.interface.ty(chain.tag).0;
        let tags = links().map(|link| (link, load(link + u64::from(chain.tag_offset), size)));
        let find = |tag| chain.links.binary_search_by_key(&tag, |link| link.0).ok();
        self.out.count(tags.clone().filter_map(|(_, tag)| find(tag)).count());
        for (link, tag) in tags {
            let Some(position) = find(tag) else {
                self.cover(link, u64::MAX);
                if !(self.is_inert || chain.ignored.contains(&tag)) {
                    let name = self.member.name;
                    self.lose(format_args!(
                        "has a link in `{name}` whose tag, {tag}, is not described"
                    ));
                }
                continue;
            };
            let ty = chain.links[position].1;
            let size = self.interface.ty(ty).0.into();
            self.out.variant(position as u32);
            self.cover(link, size);
            // SAFETY: The tag says that the link has this type.
            self.behind((link, ty), |this| this.value(ty, unsafe { memory(link, size) }, &[]));
        }
    }
}
