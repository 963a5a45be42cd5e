//! Replaying what is more than a call: mapped memory, errors, and surfaces without a display.

mod adapters;
mod devices;
mod grant;
mod images;
mod read;
mod surfaces;

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::Command;

use adapters::Adapters;
use apic_record::c::{Library, Signature};
use apic_tools::anyhow::{Context, Result, ensure};
use apic_tools::c::{Choices, Glue, Rebuilt};
use apic_tools::{Call, Loss, Outputs, Saved, Trace};
use devices::Requests;
use images::Images;
use surfaces::Surfaces;

use crate::shared::calls::{self, Call as Typed};
use crate::shared::observer::rt::Pointer;
use crate::shared::observer::*;

/// Prints the folder of Python's `wgpu` package, without running any of it.
const FIND_PACKAGE: &str =
    "import importlib.util as u; print(*u.find_spec('wgpu').submodule_search_locations, end='')";

#[derive(Default)]
pub struct Replay {
    adapters: Adapters,
    requests: Requests,
    /// The device of each buffer and texture. Devices are not released if an object may be saved.
    devices: HashMap<u64, WgpuDevice>,
    surfaces: Surfaces,
    images: Images,
    saves: bool,
}

impl Glue for Replay {
    const SAVED_TYPES: &'static [&'static str] = &["WGPUBuffer", "WGPUTexture"];

    const REPORTS_ERRORS: bool = true;

    const HAS_ADAPTERS: bool = true;

    const BACKENDS: &'static [&'static str] = &["vulkan", "gl", "metal", "dx12"];
    const BACKEND_VARIABLE: Option<&'static str> = Some("WGPU_BACKEND");

    const MAKE_PLACES: &'static str = "$(WGPU_LIB_PATH) $(call installed,libwgpu_native.so) \
        $(foreach python,$(VIRTUAL_ENV:%=%/bin/python) python3 python,$(shell cd / && $(python) -c \
        \"import importlib.util as u; print(*u.find_spec('wgpu').submodule_search_locations)\" \
        2>/dev/null)/resources/libwgpu_native-release.so) $(CONDA_PREFIX:%=%/lib/libwgpu_native.so)";

    fn export_macros(trace: &Trace) -> Result<String> {
        let grants: String = devices::grants(trace)?.map(|it| if it { 'y' } else { 'n' }).collect();
        Ok(format!("#define RECORDED_GRANTS \"{grants}\"\n"))
    }

    fn library_places() -> impl Iterator<Item = PathBuf> {
        let variable = |name| std::env::var_os(name).filter(|it| !it.is_empty()).map(PathBuf::from);
        let in_package = |python: PathBuf| {
            // Python would otherwise find a package in the current folder, beside a stranger's trace.
            let output = Command::new(python).args(["-c", FIND_PACKAGE]).current_dir("/").output();
            let folder = String::from_utf8(output.ok().filter(|it| it.status.success())?.stdout);
            Some(PathBuf::from(folder.ok()?).join("resources/libwgpu_native-release.so"))
        };
        let pythons = variable("VIRTUAL_ENV").map(|venv| venv.join("bin/python")).into_iter();
        // What a linked program would have loaded comes before what only Python would.
        (variable("WGPU_LIB_PATH").into_iter().chain(["libwgpu_native.so".into()]))
            .chain(pythons.chain(["python3".into(), "python".into()]).filter_map(in_package))
            .chain(variable("CONDA_PREFIX").map(|prefix| prefix.join("lib/libwgpu_native.so")))
    }

    fn start(trace: &Trace, choices: Choices) -> Result<Self> {
        let adapters = Adapters::new(trace, choices.backend)?;
        Ok(Self {
            adapters,
            requests: Requests::new(trace, choices.best_effort)?,
            ..Self::default()
        })
    }

    fn call(&mut self, rebuilt: &mut Rebuilt, outputs: &mut Outputs) -> Result<Vec<u8>> {
        let Some(call) = rebuilt.typed() else { return rebuilt.forward() };
        self.images.note(rebuilt, &call)?;
        if let Some(result) = self.surfaces.call(rebuilt, &call, &mut self.devices, outputs)? {
            return Ok(result);
        }
        match call {
            Typed::WgpuCreateInstance(it) => return self.adapters.create_instance(rebuilt, &it),
            Typed::WgpuInstanceEnumerateAdapters(it) => {
                return self.adapters.enumerate(rebuilt, &it);
            }
            Typed::WgpuInstanceRequestAdapter(it) => return self.adapters.request(rebuilt, it),
            Typed::WgpuInstanceRelease(_) => return Ok(Vec::new()),
            Typed::WgpuDeviceRelease(_) if self.saves => return Ok(Vec::new()),
            Typed::WgpuAdapterRequestDevice(it) => {
                return self.requests.make(rebuilt, it, &self.adapters, outputs);
            }
            Typed::WgpuDeviceCreateBuffer(it) => return self.create_buffer(rebuilt, &it),
            Typed::WgpuDeviceCreateTexture(it) => return self.create_texture(rebuilt, &it),
            Typed::WgpuDeviceCreateShaderModuleTrusted(it) if !rebuilt.is_trusted => {
                // SAFETY: It takes the same first two arguments, which replay has checked.
                let module = unsafe {
                    calls::wgpu_device_create_shader_module(
                        rebuilt.library,
                        it.device,
                        it.descriptor,
                    )
                };
                return Ok(it.returning(module?));
            }
            Typed::ReadMapped(it) => {
                return self.copy_mapped(rebuilt, (it.buffer, it.offset), (it.data, it.size), true);
            }
            Typed::WriteMapped(it) => {
                return self.copy_mapped(
                    rebuilt,
                    (it.buffer, it.offset),
                    (it.data, it.size),
                    false,
                );
            }
            Typed::WgpuBufferRelease(it) if rebuilt.drops() => {
                self.devices.remove(&it.buffer.0.address());
                self.images.forget(it.buffer);
            }
            Typed::WgpuTextureRelease(it) if rebuilt.drops() => {
                self.devices.remove(&it.texture.0.address());
                self.surfaces.forget(it.texture);
            }
            _ => {}
        }
        rebuilt.forward()
    }

    fn recorded_event(&mut self, event: &Call, outputs: &mut Outputs) -> Result<()> {
        if event.definition().name == "deviceLost" {
            outputs.recorded_loss(Loss::Failed(apic_tools::message(event)?));
        }
        Ok(())
    }

    fn report(&mut self, outputs: &mut Outputs) {
        devices::reports().pass_on(outputs);
    }

    fn aborts_at_errors(&self) -> bool {
        self.requests.lacks_handler
    }

    fn poll(&mut self, library: &Library) -> Result<()> {
        // SAFETY: Replay never releases an instance.
        let poll = |it: &WgpuInstance| unsafe { calls::wgpu_instance_process_events(library, *it) };
        Ok(self.adapters.instances.iter().try_for_each(poll)?)
    }

    fn will_save(&mut self) {
        (self.saves, self.surfaces.saves) = (true, true);
    }

    unsafe fn save(&mut self, library: &Library, kind: &str, handle: u64) -> Result<Saved> {
        let device = *self.devices.get(&handle).context("it has no device")?;
        // SAFETY: A replay that saves releases no device, and the caller vouches for the handle.
        unsafe {
            let reader = read::Reader::new(library, device);
            if kind == "WGPUBuffer" {
                reader.buffer(WgpuBuffer(Pointer::new(handle)))
            } else {
                reader.texture(WgpuTexture(Pointer::new(handle)))
            }
        }
    }
}

impl Replay {
    /// Creates a buffer, which can be copied from if it may have to be saved.
    fn create_buffer(
        &mut self,
        rebuilt: &Rebuilt,
        call: &calls::WgpuDeviceCreateBuffer,
    ) -> Result<Vec<u8>> {
        if self.saves {
            let mut descriptor = rebuilt.load(call.descriptor)?;
            if descriptor.usage.0 & WgpuBufferUsage::WGPU_BUFFER_USAGE_MAP_READ.0 == 0 {
                descriptor.usage.0 |= WgpuBufferUsage::WGPU_BUFFER_USAGE_COPY_SRC.0;
            }
            // SAFETY: Only a flag changes.
            unsafe { rebuilt.store(call.descriptor, &descriptor) }?;
        }
        let result = rebuilt.forward()?;
        self.devices.insert(call.result(&result).0.address(), call.device);
        Ok(result)
    }

    /// Likewise for a texture.
    fn create_texture(
        &mut self,
        rebuilt: &Rebuilt,
        call: &calls::WgpuDeviceCreateTexture,
    ) -> Result<Vec<u8>> {
        if self.saves {
            let mut descriptor = rebuilt.load(call.descriptor)?;
            descriptor.usage.0 |= WgpuTextureUsage::WGPU_TEXTURE_USAGE_COPY_SRC.0;
            // SAFETY: Only a flag changes.
            unsafe { rebuilt.store(call.descriptor, &descriptor) }?;
        }
        let result = rebuilt.forward()?;
        self.devices.insert(call.result(&result).0.address(), call.device);
        Ok(result)
    }

    fn copy_mapped(
        &mut self,
        rebuilt: &mut Rebuilt,
        (buffer, offset): (WgpuBuffer, u64),
        (data, size): (Pointer<()>, u64),
        is_read: bool,
    ) -> Result<Vec<u8>> {
        if size == 0 {
            return Ok(Vec::new());
        }
        rebuilt.check_within(data.address(), size)?;
        // SAFETY: Replay has checked that this is a live buffer, and the library checks the range.
        let mapped =
            unsafe { calls::wgpu_buffer_get_mapped_range(rebuilt.library, buffer, offset, size) }?;
        ensure!(!mapped.is_null(), "the range is not mapped");
        let [from, to] =
            if is_read { [mapped, data] } else { [data, mapped] }.map(Pointer::address);
        // SAFETY: The library has checked the range, and `data` has as many bytes.
        unsafe { (to as *mut u8).copy_from(from as *const u8, size as usize) };
        rebuilt.image = self.images.from(buffer, offset);
        Ok(Vec::new())
    }
}
