//! Replays traces on wgpu 31.

include!(concat!(env!("OUT_DIR"), "/replay-31/src/lib.rs"));
