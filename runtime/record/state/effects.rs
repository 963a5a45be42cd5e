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
    Catches,
    StopsCatching,
}

/// The effects of the command that ran last, in order, each with its object.
#[derive(Clone, Debug, Default)]
pub struct Effects(Vec<(u64, Effect)>);

macro_rules! externs {
    ($($name:ident($($param:ident),*) => $effect:expr,)*) => {$(
        #[doc = concat!("The extern `", stringify!($name), "`.")]
        #[inline]
        pub fn $name(&mut self, object: u64, $($param: u64),*) {
            if object != 0 {
                self.0.push((object, $effect));
            }
        }
    )*};
}

impl Effects {
    externs! {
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
        catches() => Effect::Catches,
        stops_catching() => Effect::StopsCatching,
    }

    /// The effects so far.
    #[inline]
    pub fn as_slice(&self) -> &[(u64, Effect)] {
        &self.0
    }

    /// Forgets them.
    #[inline]
    pub fn clear(&mut self) {
        self.0.clear();
    }
}
