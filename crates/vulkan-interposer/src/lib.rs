//! The layer through which `vulkan-trace` records a program's calls to Vulkan.

#[cfg(target_os = "linux")]
include!(concat!(env!("OUT_DIR"), "/interposer/src/interposer.rs"));
