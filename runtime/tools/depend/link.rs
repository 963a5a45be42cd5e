//! The links of every record, packed so that ten million calls fit in little memory.

use apic_record::state::Effect;
use apic_record::{DecodeError, Decoder, Encoder};

use super::Part;
use crate::mentions::Mention;

/// One thing that ties a call to others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Link {
    Names(u64, Mention),
    Does(u64, Effect),
    /// It makes sense only after the call with this index.
    Follows(usize),
}

#[derive(Default)]
pub(super) struct Links {
    bytes: Encoder,
    /// For each record, how many of the bytes are its own.
    sizes: Vec<u32>,
    parts: Vec<Part>,
}

impl Links {
    pub fn push(&mut self, part: Part, links: &[Link]) {
        let start = self.bytes.as_bytes().len();
        links.iter().for_each(|link| link.encode(&mut self.bytes));
        self.sizes.push((self.bytes.as_bytes().len() - start) as u32);
        self.parts.push(part);
    }

    /// The memory that they take.
    pub fn size(&self) -> usize {
        self.bytes.as_bytes().len() + self.sizes.len() * (size_of::<u32>() + size_of::<Part>())
    }

    /// Shows `visit` each record, with the index of its call.
    pub fn forward(&self, visit: impl FnMut(usize, Part, &[Link])) {
        self.forward_over(|_, _| true, visit);
    }

    /// Like [`Self::forward`], but only the `chosen` records. Most of the time goes into unpacking.
    pub fn forward_over(
        &self,
        chosen: impl Fn(usize, Part) -> bool,
        mut visit: impl FnMut(usize, Part, &[Link]),
    ) {
        let (mut rest, mut links, mut calls) = (self.bytes.as_bytes(), Vec::new(), 0);
        for (&size, &part) in self.sizes.iter().zip(&self.parts) {
            let bytes = rest.split_off(..size as usize).unwrap_or_default();
            // Only its links say which call an outcome belongs to.
            if part == Part::Outcome || chosen(calls, part) {
                let index = unpack(bytes, part, &mut links).unwrap_or(calls);
                if chosen(index, part) {
                    visit(index, part, &links);
                }
            }
            calls += usize::from(part != Part::Outcome);
        }
    }

    /// Like [`Self::forward`], from the last record to the first.
    pub fn backward(&self, mut visit: impl FnMut(usize, Part, &[Link])) {
        let (mut rest, mut links) = (self.bytes.as_bytes(), Vec::new());
        let mut calls = self.parts.iter().filter(|part| **part != Part::Outcome).count();
        for (&size, &part) in self.sizes.iter().zip(&self.parts).rev() {
            let bytes = rest.split_off(rest.len() - size as usize..).unwrap_or_default();
            calls -= usize::from(part != Part::Outcome);
            visit(unpack(bytes, part, &mut links).unwrap_or(calls), part, &links);
        }
    }
}

/// Fills `links`. For an outcome, gives the index of its call.
#[inline]
fn unpack(bytes: &[u8], part: Part, links: &mut Vec<Link>) -> Option<usize> {
    let from = &mut Decoder::new(bytes, &());
    links.clear();
    while !from.rest().is_empty() {
        links.push(Link::decode(from).ok()?);
    }
    match (part, links.first()) {
        (Part::Outcome, Some(Link::Follows(call))) => Some(*call),
        _ => None,
    }
}

/// Gives each kind of link its tag, and names the numbers that follow the tag.
macro_rules! codes {
    ($($tag:literal: $($number:ident)+ => ($($link:tt)+),)*) => {
        impl Link {
            #[inline]
            fn encode(&self, out: &mut Encoder) {
                match *self {
                    $($($link)+ => {
                        out.u8($tag);
                        $(out.u64($number as u64);)+
                    })*
                }
            }

            #[inline]
            fn decode(from: &mut Decoder) -> Result<Self, DecodeError> {
                match from.u8()? {
                    $($tag => {
                        $(let $number = from.u64()? as _;)+
                        Ok($($link)+)
                    })*
                    other => Err(DecodeError::unknown("Link", other)),
                }
            }
        }
    };
}

codes! {
    0: call => (Self::Follows(call)),
    1: id => (Self::Names(id, Mention::Uses)),
    2: id => (Self::Names(id, Mention::Lists)),
    3: id => (Self::Names(id, Mention::Receives)),
    4: id => (Self::Does(id, Effect::Reads)),
    5: id start end => (Self::Does(id, Effect::ReadsRange { start, end })),
    6: id => (Self::Does(id, Effect::Writes)),
    7: id => (Self::Does(id, Effect::Overwrites)),
    8: id start end => (Self::Does(id, Effect::OverwritesRange { start, end })),
    9: id part => (Self::Does(id, Effect::OverwritesPart(part))),
    10: id => (Self::Does(id, Effect::Invalidates)),
    11: id => (Self::Does(id, Effect::Opens)),
    12: id => (Self::Does(id, Effect::Within)),
    13: id => (Self::Does(id, Effect::Closes)),
    14: id => (Self::Does(id, Effect::Catches)),
    15: id => (Self::Does(id, Effect::StopsCatching)),
    16: id => (Self::Does(id, Effect::OnBehalfOf)),
}
