//! Decoding declared pointers and chains.

use anyhow::{Result, bail, ensure};
use apic_record::c::{Arm, Chain, Contents, Declared, Extent, Formula, store_bits};
use apic_record::{DecodeError, Decoder};

use super::{Reader, Request, Space};

/// Room of this size is reserved, and takes memory only as the call uses it.
const ROOMY_FROM: u64 = 16 << 20;

/// A pointer's length, as its siblings give it and as the trace holds it.
pub(super) struct Claim {
    length: Formula,
    unit: u64,
    /// In bytes.
    held: u64,
}

impl<S: Space> Reader<'_, S> {
    /// Gives the pointer's value.
    pub(super) fn declared(
        &mut self,
        pointer: &Declared,
        at: Option<u64>,
        from: &mut Decoder,
    ) -> Result<u64> {
        let request = self.request(from);
        if pointer.contents == Contents::Address {
            return match from.handle()? {
                0 => Ok(0),
                id => self.address(id, request),
            };
        }
        if !from.bool()? {
            return Ok(0);
        }
        let unit = u64::from(self.interface.ty(pointer.to).0);
        // Where only the body knows the length, the room is cut to size once that has run.
        let mut is_roomy = pointer.is_written && matches!(pointer.extent, Extent::Observed);
        let bytes: std::borrow::Cow<[u8]> = match pointer.contents {
            Contents::One => self.elements(pointer.to, 1, at, from)?.into(),
            Contents::List => self.elements(pointer.to, from.count()?, at, from)?.into(),
            Contents::Text => [from.bytes()?, &[0]].concat().into(),
            Contents::Digest => from.readback()?.bytes.unwrap_or_default().into(),
            Contents::Room => {
                let least = if let Extent::Natural = pointer.extent { unit } else { 0 };
                let size = from.u64()?.saturating_mul(unit).max(least);
                is_roomy |= size >= ROOMY_FROM;
                vec![0; if is_roomy { 0 } else { size as usize }].into()
            }
            Contents::Bytes | Contents::Address => from.bytes()?.into(),
        };
        let (address, size) =
            (self.space.place(&bytes, Request { at, is_roomy, ..request })?, bytes.len() as u64);
        match pointer.extent {
            _ if self.is_outcome => return Ok(address),
            // A guard page ends such room.
            _ if is_roomy => return Ok(address),
            Extent::Formula(length) => self.claims.push(Claim { length, unit, held: size }),
            Extent::Natural if pointer.contents == Contents::One => {
                self.singles.push((address, bytes.into_owned()));
            }
            Extent::Natural | Extent::Observed => {}
        }
        self.rooms.extend(pointer.is_written.then_some((address, size)));
        Ok(address)
    }

    /// Refuses the lengths, from `first` on, that promise the library more than is there.
    pub(super) fn check_claims(&mut self, first: usize, members: &[u8]) -> Result<()> {
        let behind = |address, _| {
            self.singles.iter().rfind(|it| it.0 == address).map_or(&[][..], |it| &it.1)
        };
        for Claim { length, unit, held } in self.claims.drain(first..) {
            let wanted = length.value((members, &[]), behind).saturating_mul(unit.into());
            ensure!(
                wanted <= held.into(),
                "its arguments claim {wanted} bytes of data where the trace holds {held}"
            );
        }
        Ok(())
    }

    /// Gives the address of the first link.
    pub(super) fn chain(&mut self, chain: &Chain, from: &mut Decoder) -> Result<u64> {
        let mut links = Vec::new();
        for _ in 0..from.count()? {
            let (tag, ty) = link(chain, from)?;
            let mut bytes = from.nested(|from| self.elements(ty, 1, None, from))?;
            // The library trusts the tag for the size of what follows.
            store_bits(
                &mut bytes[chain.tag_offset as usize..],
                self.interface.ty(chain.tag).0,
                tag,
            );
            links.push(bytes);
        }
        let request = Request { is_retained: self.is_retained, ..Request::default() };
        links.into_iter().try_rfold(0, |next, mut bytes| {
            store_bits(&mut bytes[chain.next as usize..], 8, next);
            self.space.place(&bytes, request)
        })
    }
}

/// Reads which of its arms a choice has.
pub(in crate::c) fn arm(arms: &'static [Arm], from: &mut Decoder) -> Result<&'static Arm> {
    let position = from.variant()?;
    let Some(arm) = arms.get(position as usize) else {
        bail!(DecodeError::unknown("choice", position))
    };
    Ok(arm)
}

/// Reads which link of a chain comes next, and gives its tag and its type.
pub(in crate::c) fn link(chain: &Chain, from: &mut Decoder) -> Result<(u64, u32)> {
    let position = from.variant()?;
    let Some(&link) = chain.links.get(position as usize) else {
        bail!(DecodeError::unknown("link", position))
    };
    Ok(link)
}
