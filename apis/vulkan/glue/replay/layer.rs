//! Having the Vulkan loader of a recorded program load the interposer as a layer.

use std::ffi::OsString;
use std::process::Command;

use apic_tools::anyhow::Result;
use apic_tools::c::scratch_folder;

const NAME: &str = "VK_LAYER_APIC_trace";

pub fn install(interposer: &str, program: &mut Command) -> Result<()> {
    let folder = scratch_folder()?;
    let manifest = format!(
        r#"{{"file_format_version": "1.1.2", "layer": {{"name": "{NAME}", "type": "GLOBAL",
            "library_path": "{interposer}", "api_version": "1.3.239",
            "implementation_version": "1", "description": "Records calls for vulkan-trace"}}}}"#
    );
    std::fs::write(folder.join("apic.json"), manifest)?;
    // The loader ignores the second variable if the first is set.
    let is_replaced = std::env::var_os("VK_LAYER_PATH").is_some();
    let search = if is_replaced { "VK_LAYER_PATH" } else { "VK_ADD_LAYER_PATH" };
    // Coming first, it sees the program's own calls, and not those of other layers.
    for (variable, mut value) in
        [(search, folder.into()), ("VK_INSTANCE_LAYERS", OsString::from(NAME))]
    {
        if let Some(others) = std::env::var_os(variable).filter(|others| !others.is_empty()) {
            value.push(":");
            value.push(others);
        }
        program.env(variable, value);
    }
    Ok(())
}
