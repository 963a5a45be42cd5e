//! Records, replays and inspects traces of Python and C programs that use wgpu-native.

include!(concat!(env!("OUT_DIR"), "/trace/src/tool.rs"));
