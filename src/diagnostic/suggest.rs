//! Finds the name that a misspelt one was meant to be.

/// Comparing takes time in the product of the lengths, and nobody types a longer name.
const LONGEST_COMPARED: usize = 128;

/// The candidate that `name` is most likely a slip for, if any is close.
pub fn closest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    if name.len() > LONGEST_COMPARED {
        return None;
    }
    let allowed = (name.chars().count() / 3).min(4);
    let lower = name.to_lowercase();
    candidates
        .into_iter()
        .filter(|&candidate| candidate != name && candidate.len().abs_diff(name.len()) <= allowed)
        .map(|candidate| (strsim::osa_distance(&lower, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= allowed)
        // Among equals, the one whose case is closest.
        .min_by_key(|&(distance, candidate)| {
            (distance, strsim::osa_distance(name, candidate), candidate)
        })
        .map(|(_, candidate)| candidate)
}
