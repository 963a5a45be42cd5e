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
use apic_record::c::{Library, Pack};
use apic_tools::anyhow::{Context, Result, anyhow, ensure};
use apic_tools::c::{Choices, Glue, Rebuilt};
use apic_tools::{Call, Loss, Outputs, Saved, Trace};
use devices::Requests;
use images::Images;
use surfaces::Surfaces;

use crate::model::rt::{Pointer, Value};
use crate::model::*;

/// Prints the folder of Python's `wgpu` package, without running any of it.
const FIND_PACKAGE: &str =
    "import importlib.util as u; print(*u.find_spec('wgpu').submodule_search_locations, end='')";

#[derive(Default)]
pub struct Replay {
    adapters: Adapters,
    requests: Requests,
    /// The device of each buffer and texture. Devices are not released if an object may be saved.
    devices: HashMap<u64, u64>,
    surfaces: Surfaces,
    images: Images,
    saves: bool,
}

/// Calls the library for replay's own needs.
///
/// # Safety
/// `args` and `R` must fit the function, with live handles and valid pointers.
unsafe fn call<R: Value>(library: &Library, name: &str, args: impl Pack) -> Result<R> {
    // SAFETY: The caller vouches for the same.
    unsafe { library.call(name, args) }.map_err(|reason| anyhow!(reason))
}

impl Glue for Replay {
    const SAVED_TYPES: &'static [&'static str] = &["WGPUBuffer", "WGPUTexture"];

    const REPORTS_ERRORS: bool = true;

    const HAS_ADAPTERS: bool = true;

    const MAKE_PLACES: &'static str = "$(WGPU_LIB_PATH) $(call installed,libwgpu_native.so) \
        $(foreach python,$(VIRTUAL_ENV:%=%/bin/python) python3 python,$(shell cd / && $(python) -c \
        \"import importlib.util as u; print(*u.find_spec('wgpu').submodule_search_locations)\" \
        2>/dev/null)/resources/libwgpu_native-release.so) $(CONDA_PREFIX:%=%/lib/libwgpu_native.so)";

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
        let (library, (this,)): (_, (u64,)) = (rebuilt.library, rebuilt.args());
        match rebuilt.name() {
            "wgpuCreateInstance" => return self.adapters.create_instance(rebuilt),
            "wgpuInstanceEnumerateAdapters" => return self.adapters.enumerate(rebuilt),
            "wgpuInstanceRequestAdapter" => return self.adapters.request(rebuilt),
            "wgpuInstanceRelease" => return Ok(Vec::new()),
            "wgpuDeviceRelease" if self.saves => return Ok(Vec::new()),
            "wgpuAdapterRequestDevice" => {
                return self.requests.make(rebuilt, &self.adapters, outputs);
            }
            "wgpuDeviceCreateBuffer" | "wgpuDeviceCreateTexture" => return self.create(rebuilt),
            "wgpuDeviceCreateShaderModuleTrusted" if !rebuilt.is_trusted => {
                let (device, descriptor): (u64, u64) = rebuilt.args();
                // SAFETY: It takes the same first two arguments, which replay has checked.
                let module: u64 =
                    unsafe { call(library, "wgpuDeviceCreateShaderModule", (device, descriptor)) }?;
                return Ok((module,).pack());
            }
            "readMapped" | "writeMapped" => return self.copy_mapped(rebuilt).map(|()| Vec::new()),
            "wgpuInstanceCreateSurface" => return Ok(self.surfaces.create()),
            name if name.starts_with("wgpuSurface") => {
                return self.surfaces.call(rebuilt, &mut self.devices, outputs);
            }
            "wgpuCommandEncoderCopyTextureToBuffer" | "wgpuCommandEncoderCopyTextureToTexture" => {
                return self.images.note(rebuilt).and_then(|()| self.surfaces.copy(rebuilt));
            }
            "wgpuBufferRelease" | "wgpuTextureRelease" if rebuilt.drops() => {
                self.devices.remove(&this);
                self.images.forget(this);
                self.surfaces.forget(this);
            }
            _ => self.images.note(rebuilt)?,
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

    fn poll(&mut self, library: &Library) -> Result<()> {
        // SAFETY: Replay never releases an instance.
        let poll =
            |instance: &u64| unsafe { call(library, "wgpuInstanceProcessEvents", (*instance,)) };
        self.adapters.instances.iter().try_for_each(poll)
    }

    fn will_save(&mut self) {
        (self.saves, self.surfaces.saves) = (true, true);
    }

    unsafe fn save(&mut self, library: &Library, kind: &str, handle: u64) -> Result<Saved> {
        let device = *self.devices.get(&handle).context("it has no device")?;
        // SAFETY: A replay that saves releases no device, and the caller vouches for the handle.
        unsafe {
            let reader = read::Reader::new(library, device);
            if kind == "WGPUBuffer" { reader.buffer(handle) } else { reader.texture(handle) }
        }
    }
}

impl Replay {
    /// Creates a buffer or a texture, which can be copied from if it may have to be saved.
    fn create(&mut self, rebuilt: &mut Rebuilt) -> Result<Vec<u8>> {
        let (device, pointer): (u64, Pointer<()>) = rebuilt.args();
        if self.saves && rebuilt.name() == "wgpuDeviceCreateBuffer" {
            let mut descriptor: WgpuBufferDescriptor = rebuilt.load(pointer.cast())?;
            if descriptor.usage.0 & WgpuBufferUsage::WGPU_BUFFER_USAGE_MAP_READ.0 == 0 {
                descriptor.usage.0 |= WgpuBufferUsage::WGPU_BUFFER_USAGE_COPY_SRC.0;
            }
            // SAFETY: Only a flag changes.
            unsafe { rebuilt.store(pointer.cast(), &descriptor) }?;
        } else if self.saves {
            let mut descriptor: WgpuTextureDescriptor = rebuilt.load(pointer.cast())?;
            descriptor.usage.0 |= WgpuTextureUsage::WGPU_TEXTURE_USAGE_COPY_SRC.0;
            // SAFETY: Only a flag changes.
            unsafe { rebuilt.store(pointer.cast(), &descriptor) }?;
        }
        let result = rebuilt.forward()?;
        self.devices.insert(<(u64,)>::unpack(&result).0, device);
        Ok(result)
    }

    fn copy_mapped(&mut self, rebuilt: &mut Rebuilt) -> Result<()> {
        let (buffer, offset, data, size): (u64, u64, u64, u64) = rebuilt.args();
        if size == 0 {
            return Ok(());
        }
        rebuilt.check_within(data, size)?;
        // SAFETY: Replay has checked that this is a live buffer, and the library checks the range.
        let mapped: u64 =
            unsafe { call(rebuilt.library, "wgpuBufferGetMappedRange", (buffer, offset, size)) }?;
        ensure!(mapped != 0, "the range is not mapped");
        let (from, to) =
            if rebuilt.name() == "readMapped" { (mapped, data) } else { (data, mapped) };
        // SAFETY: The library has checked the range, and `data` has as many bytes.
        unsafe { (to as *mut u8).copy_from(from as *const u8, size as usize) };
        rebuilt.image = self.images.from(buffer, offset);
        Ok(())
    }
}
