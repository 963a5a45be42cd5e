//! Records, replays and inspects traces of wgpu programs.

include!(concat!(env!("OUT_DIR"), "/trace/src/main.rs"));
