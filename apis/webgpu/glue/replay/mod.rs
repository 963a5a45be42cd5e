//! Replaying what is more than a call: mapped memory, errors, and surfaces without a display.

mod contents;
mod read;

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Mutex, PoisonError};

use apic_record::c::{Library, Pack, load, store, with_pointer};
use apic_tools::anyhow::{Context, Result, anyhow, bail};
use apic_tools::c::{Glue, Rebuilt};
use apic_tools::{Outputs, Saved};
use contents::Contents;

use crate::model::rt::{Pointer, Value};
use crate::model::*;
use crate::shared::library::{adapter_name, text_of};
use crate::shared::observer;

/// What the library has raised and replay has not yet reported.
static ERRORS: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// Prints the folder of Python's `wgpu` package, without running any of it.
const FIND_PACKAGE: &str =
    "import importlib.util as u; print(*u.find_spec('wgpu').submodule_search_locations, end='')";

#[derive(Default)]
pub struct Replay {
    instances: Vec<u64>,
    /// The device of each buffer and texture. Devices are not released if an object may be saved.
    devices: HashMap<u64, u64>,
    surfaces: HashMap<u64, Surface>,
    surfaces_made: u64,
    contents: Contents,
    saves: bool,
}

/// Stands in for a window.
#[derive(Default)]
struct Surface {
    configuration: Option<(WgpuSurfaceConfiguration, Vec<u32>)>,
    /// The frame that is being drawn, of which replay holds a reference.
    current: Option<u64>,
}

/// Calls the library for replay's own needs.
///
/// Handles come from the library and structs from the caller's stack, and the signatures are the
/// description's. What a damaged trace can still cause stays within the replaying process.
fn call<R: Value>(library: &Library, name: &str, args: impl Pack) -> Result<R> {
    // SAFETY: See above.
    unsafe { library.call(name, args) }.map_err(|reason| anyhow!(reason))
}

/// The struct behind a rebuilt argument.
fn argument<T: Value>(pointer: Pointer<T>) -> Result<T> {
    // SAFETY: Replay has checked that the trace holds what the command's body reads.
    (!pointer.is_null()).then(|| unsafe { load(pointer) }).context("a descriptor is null")
}

extern "C" fn on_error(_device: usize, _kind: u32, message: Message, _: usize, _: usize) {
    let view = observer::WgpuStringView { data: Pointer::new(message.0), length: message.1 };
    // SAFETY: The library's message is valid during the callback.
    ERRORS.lock().unwrap_or_else(PoisonError::into_inner).push(unsafe { text_of(view) });
}

/// A `WGPUStringView`, as C passes it.
#[repr(C)]
struct Message(u64, u64);

impl Glue for Replay {
    const SAVED_TYPES: &'static [&'static str] = &["WGPUBuffer", "WGPUTexture"];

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

    fn call(&mut self, rebuilt: &mut Rebuilt, outputs: &mut Outputs) -> Result<Vec<u8>> {
        let (library, (this,)): (_, (u64,)) = (rebuilt.library, rebuilt.args());
        match rebuilt.name() {
            "wgpuCreateInstance" => {
                let result = rebuilt.forward()?;
                self.instances.extend(Some(<(u64,)>::unpack(&result).0).filter(|it| *it != 0));
                return Ok(result);
            }
            // The instance still has to be polled for the objects that outlive its handle.
            "wgpuInstanceRelease" => return Ok(Vec::new()),
            "wgpuDeviceRelease" if self.saves => return Ok(Vec::new()),
            "wgpuAdapterRequestDevice" => return request_device(rebuilt, outputs),
            "wgpuDeviceCreateBuffer" | "wgpuDeviceCreateTexture" => return self.create(rebuilt),
            "wgpuDeviceCreateShaderModuleTrusted" if !rebuilt.is_trusted => {
                let (device, descriptor): (u64, u64) = rebuilt.args();
                return Ok((call::<u64>(
                    library,
                    "wgpuDeviceCreateShaderModule",
                    (device, descriptor),
                )?,)
                    .pack());
            }
            "readMapped" | "writeMapped" => return self.copy_mapped(rebuilt).map(|()| Vec::new()),
            "wgpuInstanceCreateSurface" => {
                self.surfaces_made += 1;
                return Ok((self.surfaces_made,).pack());
            }
            name if name.starts_with("wgpuSurface") => return self.surface(rebuilt, outputs),
            "wgpuBufferRelease" | "wgpuTextureRelease" => {
                self.devices.remove(&this);
                self.contents.forget(this);
            }
            _ => self.contents.note(rebuilt)?,
        }
        rebuilt.forward()
    }

    fn report(&mut self, outputs: &mut Outputs) {
        let errors = std::mem::take(&mut *ERRORS.lock().unwrap_or_else(PoisonError::into_inner));
        errors.into_iter().for_each(|error| outputs.error(error.trim_end()));
    }

    fn poll(&mut self, library: &Library) -> Result<()> {
        self.instances.iter().try_for_each(|it| call(library, "wgpuInstanceProcessEvents", (*it,)))
    }

    fn will_save(&mut self) {
        self.saves = true;
    }

    fn save(&mut self, library: &Library, kind: &str, handle: u64) -> Result<Saved> {
        let device = *self.devices.get(&handle).context("it has no device")?;
        let reader = read::Reader { library, device };
        if kind == "WGPUBuffer" { reader.buffer(handle) } else { reader.texture(handle) }
    }
}

/// Requests the device with replay's own handler for errors, without which the library aborts.
fn request_device(rebuilt: &mut Rebuilt, outputs: &mut Outputs) -> Result<Vec<u8>> {
    let (adapter, pointer): (_, Pointer<WgpuDeviceDescriptor>) = rebuilt.args();
    // SAFETY: The library gave this adapter, and the trace has not released it.
    outputs.adapter(unsafe { adapter_name(rebuilt.library, adapter) }.map_err(|it| anyhow!(it))?);
    let mut descriptor = argument(pointer).unwrap_or_default();
    descriptor.uncaptured_error_callback_info.callback = Pointer::new(on_error as *const () as u64);
    with_pointer(&descriptor, |pointer| {
        rebuilt.set_args((adapter, pointer));
        rebuilt.forward()
    })
}

impl Replay {
    /// Creates a buffer or a texture, which can be copied from if it may have to be saved.
    fn create(&mut self, rebuilt: &mut Rebuilt) -> Result<Vec<u8>> {
        let (device, pointer): (u64, Pointer<()>) = rebuilt.args();
        if self.saves && rebuilt.name() == "wgpuDeviceCreateBuffer" {
            let mut descriptor: WgpuBufferDescriptor = argument(pointer.cast())?;
            if descriptor.usage.0 & WgpuBufferUsage::WGPU_BUFFER_USAGE_MAP_READ.0 == 0 {
                descriptor.usage.0 |= WgpuBufferUsage::WGPU_BUFFER_USAGE_COPY_SRC.0;
            }
            // SAFETY: Rebuilt arguments lie in writable memory.
            unsafe { store(pointer.cast(), &descriptor) };
        } else if self.saves {
            let mut descriptor: WgpuTextureDescriptor = argument(pointer.cast())?;
            descriptor.usage.0 |= WgpuTextureUsage::WGPU_TEXTURE_USAGE_COPY_SRC.0;
            // SAFETY: Rebuilt arguments lie in writable memory.
            unsafe { store(pointer.cast(), &descriptor) };
        }
        let result = rebuilt.forward()?;
        self.devices.insert(<(u64,)>::unpack(&result).0, device);
        Ok(result)
    }

    fn copy_mapped(&mut self, rebuilt: &mut Rebuilt) -> Result<()> {
        let (buffer, offset, data, size): (u64, u64, u64, u64) = rebuilt.args();
        let mapped: u64 =
            call(rebuilt.library, "wgpuBufferGetMappedRange", (buffer, offset, size))?;
        if size > 0 && (mapped == 0 || data == 0 || size == u64::MAX) {
            bail!("the range is not mapped");
        }
        let (from, to) =
            if rebuilt.name() == "readMapped" { (mapped, data) } else { (data, mapped) };
        // SAFETY: The library has checked the range, and replay has sized `data` by the same number.
        unsafe { (to as *mut u8).copy_from(from as *const u8, size as usize) };
        rebuilt.layout = self.contents.layout(buffer, offset);
        Ok(())
    }

    fn surface(&mut self, rebuilt: &Rebuilt, outputs: &mut Outputs) -> Result<Vec<u8>> {
        let (library, (handle, pointer)): (_, (u64, Pointer<()>)) =
            (rebuilt.library, rebuilt.args());
        let surface = self.surfaces.entry(handle).or_default();
        if let Some(texture) = surface.current.take() {
            if rebuilt.name() == "wgpuSurfacePresent" && outputs.wants_frames() {
                let device = surface.configuration.as_ref().map_or(0, |it| it.0.device.0.address());
                let Saved { bytes, image } = read::Reader { library, device }.texture(texture)?;
                image.into_iter().for_each(|image| outputs.present(&bytes, image));
            }
            call::<()>(library, "wgpuTextureRelease", (texture,))?;
        }
        match rebuilt.name() {
            "wgpuSurfaceConfigure" => {
                let configuration: WgpuSurfaceConfiguration = argument(pointer.cast())?;
                let format =
                    |at| argument(Pointer::new(configuration.view_formats.address() + 4 * at));
                let view_formats =
                    (0..configuration.view_format_count).map(format).collect::<Result<_>>()?;
                // A real surface keeps its device alive.
                call::<()>(library, "wgpuDeviceAddRef", (configuration.device,))?;
                surface.configuration = Some((configuration, view_formats));
            }
            "wgpuSurfaceGetCurrentTexture" => {
                let mut frame = WgpuSurfaceTexture::default();
                if let Some((configuration, view_formats)) = &surface.configuration {
                    let texture = offscreen_texture(library, configuration, view_formats)?;
                    call::<()>(library, "wgpuTextureAddRef", (texture,))?;
                    surface.current = Some(texture);
                    self.devices.insert(texture, configuration.device.0.address());
                    frame.texture.0 = Pointer::new(texture);
                }
                argument(pointer.cast::<WgpuSurfaceTexture>())?;
                // SAFETY: Replay has made room for what the command's body says that it writes.
                unsafe { store(pointer.cast(), &frame) };
            }
            "wgpuSurfaceUnconfigure" | "wgpuSurfaceRelease" => _ = self.surfaces.remove(&handle),
            _ => {}
        }
        Ok((WgpuStatus::WGPU_STATUS_SUCCESS,).pack())
    }
}

fn offscreen_texture(
    library: &Library,
    surface: &WgpuSurfaceConfiguration,
    view_formats: &[u32],
) -> Result<u64> {
    let descriptor = WgpuTextureDescriptor {
        usage: WgpuTextureUsage(surface.usage.0 | WgpuTextureUsage::WGPU_TEXTURE_USAGE_COPY_SRC.0),
        dimension: WgpuTextureDimension::WGPU_TEXTURE_DIMENSION_2D,
        size: WgpuExtent3D {
            width: surface.width,
            height: surface.height,
            depth_or_array_layers: 1,
        },
        format: surface.format,
        mip_level_count: 1,
        sample_count: 1,
        view_format_count: view_formats.len() as u64,
        view_formats: Pointer::new(view_formats.as_ptr() as u64),
        ..Default::default()
    };
    with_pointer(&descriptor, |pointer| {
        call(library, "wgpuDeviceCreateTexture", (surface.device, pointer))
    })
}
