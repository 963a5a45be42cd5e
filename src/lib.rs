//! A compiler for a typed API-description language.
