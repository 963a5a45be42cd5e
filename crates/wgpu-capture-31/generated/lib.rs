// Written by apic. Do not edit.
//
// A backend for wgpu 31 that records each call and passes it on to the real one.

#[path = "../../../apis/wgpu/glue/capture/attach.rs"]
mod attach;
pub use attach::{Builder, Recording, end_frame, wrap};
#[cfg(not(target_family = "wasm"))]
#[doc(hidden)]
pub use glue::attached;

#[cfg(not(target_family = "wasm"))]
#[path = "../../../apis/wgpu/glue/capture/mod.rs"]
mod glue;
#[cfg(not(target_family = "wasm"))]
#[path = "../../../apis/wgpu/glue/shared/mod.rs"]
mod shared;
#[cfg(not(target_family = "wasm"))]
mod calls;
#[cfg(not(target_family = "wasm"))]
mod command;
#[cfg(not(target_family = "wasm"))]
mod objects;
#[cfg(not(target_family = "wasm"))]
mod real;
#[cfg(not(target_family = "wasm"))]
mod write;
