//! Sets of integers: the values that something may have.

use std::ops::RangeInclusive;

/// A set in more pieces than this is widened to one, which keeps each operation quick.
const MAX_PIECES: usize = 128;

/// Inclusive ranges, in order, that neither overlap nor touch. Bounds are far inside `i128`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Values(Vec<(i128, i128)>);

impl Values {
    pub fn one(value: i128) -> Self {
        Self::from(value..=value)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn ranges(&self) -> &[(i128, i128)] {
        &self.0
    }

    /// The least and the greatest value.
    pub fn bounds(&self) -> Option<(i128, i128)> {
        Some((self.0.first()?.0, self.0.last()?.1))
    }

    pub fn single(&self) -> Option<i128> {
        self.bounds().filter(|(least, greatest)| least == greatest).map(|bounds| bounds.0)
    }

    pub fn contains(&self, value: i128) -> bool {
        self.0
            .get(self.0.partition_point(|piece| piece.1 < value))
            .is_some_and(|piece| piece.0 <= value)
    }

    pub fn union(&self, other: &Self) -> Self {
        Self::covering(self.0.iter().chain(&other.0).copied().collect())
    }

    pub fn intersection(&self, other: &Self) -> Self {
        let overlaps = self.0.iter().flat_map(|&(start, end)| {
            let first = other.0.partition_point(|piece| piece.1 < start);
            let pieces = other.0[first..].iter().take_while(move |piece| piece.0 <= end);
            pieces.map(move |piece| (piece.0.max(start), piece.1.min(end)))
        });
        Self::covering(overlaps.collect())
    }

    pub fn without(&self, values: impl IntoIterator<Item = i128>) -> Self {
        let Some((mut start, end)) = self.bounds() else { return Self::default() };
        let mut values = Vec::from_iter(values);
        values.sort_unstable();
        let mut gaps = Vec::new();
        for value in values.into_iter().chain([end + 1]) {
            gaps.extend((start < value).then_some((start, value - 1)));
            start = start.max(value + 1);
        }
        self.intersection(&Self(gaps))
    }

    /// A set that holds at least these ranges.
    pub fn covering(mut pieces: Vec<(i128, i128)>) -> Self {
        pieces.sort_unstable();
        pieces.dedup_by(|next, last| {
            let touches = next.0 <= last.1 + 1;
            last.1 = if touches { last.1.max(next.1) } else { last.1 };
            touches
        });
        let values = Self(pieces);
        match values.bounds() {
            Some((least, greatest)) if values.0.len() > MAX_PIECES => Self::from(least..=greatest),
            _ => values,
        }
    }
}

impl From<RangeInclusive<i128>> for Values {
    fn from(range: RangeInclusive<i128>) -> Self {
        Self(if range.is_empty() { Vec::new() } else { vec![range.into_inner()] })
    }
}
