//! What commands state through the `@effect` externs of `apis/effects.api`.

/// What a call does to one object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Reads,
    ReadsRange { start: u64, end: u64 },
    Writes,
    Overwrites,
    OverwritesRange { start: u64, end: u64 },
    OverwritesPart(u64),
    Invalidates,
    Opens,
    Within,
    Closes,
    OnBehalfOf,
    Catches,
    StopsCatching,
}

/// What a call does to the bytes of one object that differ from run to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variation {
    Varies { start: u64, size: u64 },
    Steady { start: u64, size: u64, stride: u64, count: u64 },
    Copied { start: u64, size: u64, source: u64, from: u64 },
    Computed { start: u64, size: u64, source: u64, from: u64, length: u64 },
    ReadBack { start: u64 },
}

/// The effects of the command that ran last, in order, each with its object.
#[derive(Clone, Debug, Default)]
pub struct Effects {
    effects: Vec<(u64, Effect)>,
    variations: Vec<(u64, Variation)>,
    /// The arguments of the last `reads_image`, until they are taken.
    pub image: Option<[u64; 4]>,
    pub device: Vec<super::DeviceEvent>,
}

macro_rules! externs {
    ($list:ident: $($name:ident($($param:ident),*) => $effect:expr,)*) => {$(
        #[doc = concat!("The extern `", stringify!($name), "`.")]
        #[inline]
        pub fn $name(&mut self, object: u64, $($param: u64),*) {
            if object != 0 {
                self.$list.push((object, $effect));
            }
        }
    )*};
}

impl Effects {
    externs! {
        effects:
        reads() => Effect::Reads,
        reads_range(start, size) => Effect::ReadsRange { start, end: start.saturating_add(size) },
        writes() => Effect::Writes,
        overwrites() => Effect::Overwrites,
        overwrites_range(start, size) =>
            Effect::OverwritesRange { start, end: start.saturating_add(size) },
        overwrites_part(part) => Effect::OverwritesPart(part),
        invalidates() => Effect::Invalidates,
        opens() => Effect::Opens,
        within() => Effect::Within,
        closes() => Effect::Closes,
        on_behalf_of() => Effect::OnBehalfOf,
        catches() => Effect::Catches,
        stops_catching() => Effect::StopsCatching,
    }

    externs! {
        variations:
        fills_varying(start, size) => Variation::Varies { start, size },
        fills_steady(start, size, stride, count) =>
            Variation::Steady { start, size, stride, count },
        fills_from(start, size, source, from) => Variation::Copied { start, size, source, from },
        computes_from(start, size, source, from, length) =>
            Variation::Computed { start, size, source, from, length },
        reads_back(start) => Variation::ReadBack { start },
    }

    /// The extern of `apis/images.api`.
    pub fn reads_image(&mut self, width: u64, height: u64, stride: u64, format: u64) {
        self.image = Some([width, height, stride, format]);
    }

    /// What has been stated so far about bytes that vary.
    #[inline]
    pub fn variations(&self) -> &[(u64, Variation)] {
        &self.variations
    }

    /// The other effects so far.
    #[inline]
    pub fn as_slice(&self) -> &[(u64, Effect)] {
        &self.effects
    }

    /// Forgets them.
    #[inline]
    pub fn clear(&mut self) {
        self.effects.clear();
        self.variations.clear();
        self.device.clear();
    }
}
