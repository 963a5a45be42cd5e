//! What capture and replay both ask of the library.

mod limits;

use apic_record::c::{Library, Missing, load, with_pointer};
pub use limits::Limits;

use super::calls;
use super::observer::rt::Pointer;
use super::observer::{WgpuAdapter, WgpuAdapterInfo, WgpuStringView};

/// Each major version renumbers enums and moves fields, so another one would misread every call.
const MAJOR: u32 = 29;

/// A function that this version added, by which a build without a version number is recognised.
const NEWEST_FUNCTION: &str = "wgpuRenderPassEncoderSetImmediates";

pub fn check(library: &Library) -> Result<(), String> {
    // SAFETY: Every version has this signature.
    let version = unsafe { calls::wgpu_get_version(library) };
    let found = match version.map(u32::to_be_bytes) {
        Ok([major, ..]) if u32::from(major) == MAJOR => return Ok(()),
        Ok([0, 0, 0, 0]) if library.named(NEWEST_FUNCTION).is_some() => return Ok(()),
        Ok([0, 0, 0, 0]) => "an older wgpu-native that has no version number".to_owned(),
        Ok([major, minor, patch, build]) => format!("wgpu-native {major}.{minor}.{patch}.{build}"),
        Err(_) => "not wgpu-native".to_owned(),
    };
    let path = library.path().unwrap_or("the library".into());
    Err(format!(
        "{} is {found}, but this tool is for the ABI of wgpu-native {MAJOR}",
        path.display()
    ))
}

/// An adapter's name and backend, as a trace's notes give them.
///
/// # Safety
/// The adapter must be alive.
pub unsafe fn adapter_name(library: &Library, adapter: WgpuAdapter) -> Result<String, Missing> {
    // SAFETY: The library fills the struct, whose text is valid until it is freed.
    with_pointer(&WgpuAdapterInfo::default(), |pointer| unsafe {
        calls::wgpu_adapter_get_info(library, adapter, pointer)?;
        let info = load(pointer);
        let backend = format!("{:?}", info.backend_type).replace("WGPUBackendType_", "");
        let name = format!("{} ({})", text_of(info.device), backend.trim_matches('"'));
        calls::wgpu_adapter_info_free_members(library, info).map(|()| name)
    })
}

/// # Safety
/// The view must be valid.
pub unsafe fn text_of(view: WgpuStringView) -> String {
    let start = view.data.address() as *const u8;
    // SAFETY: It has that many bytes, or ends in a NUL.
    let bytes = unsafe {
        match view.length {
            _ if view.data == Pointer::new(0) => &[],
            u64::MAX => std::ffi::CStr::from_ptr(start.cast()).to_bytes(),
            length => std::slice::from_raw_parts(start, length as usize),
        }
    };
    String::from_utf8_lossy(bytes).into_owned()
}
