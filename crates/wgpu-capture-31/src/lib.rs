//! Records a program's calls to wgpu 31, for `wgpu-trace` to replay and inspect.
//!
//! ```no_run
//! # use wgpu_capture_31 as wgpu_capture;
//! let instance = wgpu_capture::wrap(wgpu::Instance::default());
//! ```

// Kept in the repository, so that a program that records need not build the compiler.
include!("../generated/lib.rs");
