//! Records, replays and inspects traces of Python and C programs that use wgpu-native.

#[cfg(target_os = "linux")]
include!(concat!(env!("OUT_DIR"), "/trace/src/tool.rs"));

#[cfg(not(target_os = "linux"))]
fn main() -> std::process::ExitCode {
    eprintln!("error: webgpu-trace needs Linux; wgpu-trace can open its traces on any system");
    std::process::ExitCode::FAILURE
}
