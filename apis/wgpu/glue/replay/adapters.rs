//! Finds the adapter here that is closest to the one that the program used.

use std::cell::OnceCell;

use apic_tools::anyhow::{Context as _, Result, bail};
use wgpu::{Backend, Backends, DeviceType, InstanceFlags};

use super::Scene;

/// The flags that change what wgpu accepts or computes. The others ask a driver for diagnostics.
const OBEYED: InstanceFlags = InstanceFlags::STRICT_WEBGPU_COMPLIANCE
    .union(InstanceFlags::AUTOMATIC_TIMESTAMP_NORMALIZATION)
    .union(InstanceFlags::VALIDATION_INDIRECT_CALL);

/// The recorded instance. Replay makes its own with these flags, for each backend that it tries.
pub struct Instance(InstanceFlags);

pub struct Adapter {
    flags: InstanceFlags,
    /// A trace that is cut short may lack it.
    identity: OnceCell<Identity>,
}

impl Adapter {
    pub fn identify(
        &self,
        (name, driver, device_type, backend): (&str, &str, DeviceType, Backend),
    ) {
        self.identity.get_or_init(|| Identity {
            name: name.into(),
            driver: driver.into(),
            device_type,
            backend,
        });
    }
}

struct Identity {
    name: String,
    driver: String,
    device_type: DeviceType,
    backend: Backend,
}

pub struct Adapters {
    /// The backends that the user allowed, if they chose.
    chosen: Option<Backends>,
    opened: Vec<((Backends, InstanceFlags), wgpu::Instance, Vec<wgpu::Adapter>)>,
}

impl Adapters {
    pub fn new(backend: Option<&str>) -> Result<Self> {
        let chosen = backend.map(Backends::from_comma_list).or_else(Backends::from_env);
        if chosen.is_some_and(|backends| backends.is_empty()) {
            bail!(
                "WGPU_BACKEND names no backend; unset it, or choose vulkan, gl, metal, dx12 or noop"
            );
        }
        Ok(Self { chosen, opened: Vec::new() })
    }

    /// Prefers the recorded backend, and on it the same name, driver and kind of device.
    pub fn closest(&mut self, recorded: &Adapter) -> Result<wgpu::Adapter> {
        let identity = recorded.identity.get();
        let flags = recorded.flags;
        let likeness = |adapter: &&wgpu::Adapter| {
            let found = adapter.get_info();
            identity.map(|wanted| {
                let same_type = found.device_type == wanted.device_type;
                (found.name == wanted.name, found.driver == wanted.driver, same_type)
            })
        };
        let recorded = identity.map(|identity| identity.backend.into());
        let order = match self.chosen {
            Some(chosen) => vec![chosen],
            None => recorded.into_iter().chain([Backends::PRIMARY, Backends::GL]).collect(),
        };
        // Among equals the last maximum wins, and the driver lists its favorite first.
        let mut best =
            |backends| self.on(backends, flags).iter().rev().max_by_key(likeness).cloned();
        let found = order.into_iter().find_map(&mut best);
        found.with_context(|| self.none_found())
    }

    fn none_found(&self) -> String {
        match self.chosen.filter(|chosen| !chosen.contains(Backends::VULKAN)) {
            Some(chosen) => {
                let names: Vec<_> = chosen.iter_names().map(|name| name.0.to_lowercase()).collect();
                format!(
                    "found no adapter for {} here; choose another --backend",
                    names.join(" or ")
                )
            }
            None => "found no adapter to replay on; without a GPU, install Mesa's lavapipe \
                     (mesa-vulkan-drivers and libvulkan1 on Debian)"
                .into(),
        }
    }

    pub fn poll(&self, wait: bool) {
        for (_, instance, _) in &self.opened {
            instance.poll_all(wait);
        }
    }

    fn on(&mut self, backends: Backends, flags: InstanceFlags) -> &[wgpu::Adapter] {
        let key = (backends, flags);
        if !self.opened.iter().any(|(opened, ..)| *opened == key) {
            let mut desc = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
            (desc.backends, desc.flags) = key;
            desc.backend_options.noop.enable = backends.contains(Backends::NOOP);
            if backends == Backends::NOOP {
                // Nothing runs there, and wgpu 30 panics as it prepares that check.
                desc.flags -= wgpu::InstanceFlags::VALIDATION_INDIRECT_CALL;
            }
            let instance = wgpu::Instance::new(desc);
            let adapters = pollster::block_on(instance.enumerate_adapters(backends));
            self.opened.push((key, instance, adapters));
        }
        self.opened.iter().find(|(opened, ..)| *opened == key).map_or(&[], |found| &found.2)
    }
}

pub fn create_instance(scene: &mut Scene<'_>, recorded: Option<InstanceFlags>) -> Result<Instance> {
    let usual = InstanceFlags::default();
    let mut flags = recorded.map_or(usual, |recorded| (usual - OBEYED) | (recorded & OBEYED));
    if !scene.options.trust {
        flags |= InstanceFlags::VALIDATION_INDIRECT_CALL;
    }
    Ok(Instance(flags.with_env()))
}

pub fn instance_request_adapter(
    scene: &mut Scene<'_>,
    instance: u64,
    _: &wgpu::RequestAdapterOptions<'_, '_>,
) -> Result<Adapter> {
    instance_enumerated_adapter(scene, instance)
}

pub fn instance_enumerated_adapter(scene: &mut Scene<'_>, instance: u64) -> Result<Adapter> {
    Ok(Adapter { flags: scene.objects.instance.get(instance)?.0, identity: OnceCell::new() })
}

pub fn instance_poll_all_devices(scene: &mut Scene<'_>, _: u64, wait: bool) -> Result<()> {
    scene.session.adapters.poll(wait);
    Ok(())
}

pub fn adapter_identified(
    scene: &mut Scene<'_>,
    adapter: u64,
    identity: &(&str, &str, DeviceType, Backend),
) -> Result<()> {
    scene.objects.adapter.get(adapter)?.identify(*identity);
    Ok(())
}
