//! The library that `webgpu-trace` preloads into a program to record its calls to wgpu-native.

#[cfg(target_os = "linux")]
include!(concat!(env!("OUT_DIR"), "/interposer/src/interposer.rs"));
