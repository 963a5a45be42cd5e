//! Records, replays and inspects traces of programs that use Vulkan.

#[cfg(target_os = "linux")]
include!(concat!(env!("OUT_DIR"), "/trace/src/tool.rs"));

#[cfg(not(target_os = "linux"))]
fn main() -> std::process::ExitCode {
    eprintln!("error: vulkan-trace needs Linux");
    std::process::ExitCode::FAILURE
}
