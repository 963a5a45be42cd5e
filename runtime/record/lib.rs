//! What a recorded program links.
