//! Replays traces on wgpu 30.

include!(concat!(env!("OUT_DIR"), "/replay-30/src/lib.rs"));
