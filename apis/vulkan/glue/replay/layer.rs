//! Having the Vulkan loader of a recorded program load the interposer as a layer.

use std::process::Command;

use apic_record::c::capture::variables::{ADDS, JOINS};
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
    program.env(format!("{JOINS}VK_LAYER_PATH"), &folder);
    program.env(format!("{ADDS}VK_ADD_LAYER_PATH"), &folder);
    // Coming first, it sees the program's own calls, and not those of other layers.
    program.env(format!("{ADDS}VK_INSTANCE_LAYERS"), NAME);
    Ok(())
}
