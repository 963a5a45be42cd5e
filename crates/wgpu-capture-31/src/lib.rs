//! Records a program's calls to wgpu 31, for `wgpu-trace` to replay and inspect.
//!
//! ```no_run
//! # use wgpu_capture_31 as wgpu_capture;
//! let instance = wgpu_capture::wrap(wgpu::Instance::default());
//! ```

include!(concat!(env!("OUT_DIR"), "/capture-31/src/lib.rs"));
