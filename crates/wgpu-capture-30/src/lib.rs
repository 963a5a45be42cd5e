//! Records a program's calls to wgpu 30, for `wgpu-trace` to replay and inspect.
//!
//! ```no_run
//! # use wgpu_capture_30 as wgpu_capture;
//! let instance = wgpu_capture::wrap(wgpu::Instance::default());
//! ```

include!(concat!(env!("OUT_DIR"), "/capture-30/src/lib.rs"));
