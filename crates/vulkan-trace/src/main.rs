//! Records, replays and inspects traces of programs that use Vulkan.

include!(concat!(env!("OUT_DIR"), "/trace/src/tool.rs"));
