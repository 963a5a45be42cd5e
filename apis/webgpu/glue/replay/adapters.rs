//! Instances, and finding the adapter here that is nearest to the one that the program used.
//!
//! Until the trace asks for a device, any adapter stands in for the recorded one.

use std::collections::VecDeque;

use apic_record::ADAPTER;
use apic_record::c::{Library, Signature, with_pointer};
use apic_tools::anyhow::{Context, Result, bail, ensure};
use apic_tools::c::Rebuilt;
use apic_tools::{Trace, Value};

use crate::shared::calls;
use crate::shared::library::adapter_name;
use crate::shared::observer::rt::Pointer;
use crate::shared::observer::*;

/// Far more adapters than a machine has.
const MAX_ADAPTERS: u64 = 1024;

/// Each backend's name on the command line, in an adapter's name, and as a flag.
const BACKENDS: [(&str, &str, WgpuInstanceBackend); 4] = [
    ("vulkan", "(Vulkan)", WgpuInstanceBackend::WGPU_INSTANCE_BACKEND_VULKAN),
    ("metal", "(Metal)", WgpuInstanceBackend::WGPU_INSTANCE_BACKEND_METAL),
    ("dx12", "(D3D12)", WgpuInstanceBackend::WGPU_INSTANCE_BACKEND_DX12),
    ("gl", "(OpenGL)", WgpuInstanceBackend::WGPU_INSTANCE_BACKEND_GL),
];

#[derive(Default)]
pub struct Adapters {
    /// None is ever released, since it has to be polled for the objects that outlive its handle.
    pub instances: Vec<WgpuInstance>,
    /// Those of the latest instance, with their names. None is ever released.
    found: Vec<(WgpuAdapter, String)>,
    /// The position of the backend that the user chose.
    backend: Option<usize>,
    /// The names of those that the program asked for a device.
    recorded: Vec<String>,
    /// How many adapters each enumeration gave the program, and whether each request gave one.
    counts: VecDeque<u64>,
    answers: VecDeque<bool>,
}

/// The first value of each record of a command that has the library's answer, if it is a number.
pub fn recorded_answers(trace: &Trace, command: &str) -> Result<Vec<u64>> {
    let mut answers = Vec::new();
    trace.each_call_of(trace.schema().command(command).as_slice(), |call| {
        if (call.is_outcome || call.definition().outcome.is_none())
            && let Some(&Value::Uint(answer)) = call.values()?.first()
        {
            answers.push(answer);
        }
        Ok(())
    })?;
    Ok(answers)
}

impl Adapters {
    pub fn new(trace: &Trace, backend: Option<&str>) -> Result<Self> {
        let find = |name: &str| BACKENDS.iter().position(|it| it.0.eq_ignore_ascii_case(name));
        let unknown =
            "WGPU_BACKEND names no backend; unset it, or choose vulkan, gl, metal or dx12";
        let success = u64::from(WgpuRequestAdapterStatus::WGPU_REQUEST_ADAPTER_STATUS_SUCCESS.0);
        let statuses = recorded_answers(trace, "adapterRequested")?;
        let names = trace.notes().filter(|note| note.0 == ADAPTER);
        Ok(Self {
            backend: backend.map(|name| find(name).context(unknown)).transpose()?,
            recorded: names.map(|note| note.1.to_owned()).collect(),
            counts: recorded_answers(trace, "wgpuInstanceEnumerateAdapters")?.into(),
            answers: statuses.into_iter().map(|status| status == success).collect(),
            ..Self::default()
        })
    }

    /// Makes the instance on the chosen backend, or on the recorded ones, or else on any.
    pub fn create_instance(
        &mut self,
        rebuilt: &Rebuilt,
        call: &calls::WgpuCreateInstance,
    ) -> Result<Vec<u8>> {
        let chosen = self.backend.map(|at| BACKENDS[at].2);
        for backends in [chosen, chosen.or(Some(WgpuInstanceBackend::WGPU_INSTANCE_BACKEND_ALL))] {
            amend_extras(rebuilt, call.descriptor, backends)?;
            let instance = call.result(&rebuilt.forward()?);
            ensure!(!instance.0.is_null(), "the library gave no instance");
            self.instances.push(instance);
            // SAFETY: The library has just made it.
            self.found = unsafe { all_adapters(rebuilt.library, instance) }?;
            self.found
                .retain(|(_, name)| self.backend.is_none_or(|at| name.ends_with(BACKENDS[at].1)));
            if !self.found.is_empty() || chosen.is_some() {
                break;
            }
        }
        Ok(call.returning(self.instances.last().copied().unwrap_or_else(rt::zero)))
    }

    /// Gives as many adapters as the program got, whatever their number here.
    pub fn enumerate(
        &mut self,
        rebuilt: &Rebuilt,
        call: &calls::WgpuInstanceEnumerateAdapters,
    ) -> Result<Vec<u8>> {
        let list = call.adapters;
        let Some(count) = self.counts.pop_front() else { return rebuilt.forward() };
        ensure!(count <= MAX_ADAPTERS, "no machine has {count} adapters");
        for at in (0..count).filter(|_| !list.is_null()) {
            let (adapter, _) = self.found.get(at as usize).map_or_else(|| self.first(), Ok)?;
            // SAFETY: It is a live adapter, and the trace gets a reference of its own to release.
            unsafe {
                calls::wgpu_adapter_add_ref(rebuilt.library, *adapter)?;
                rebuilt.store(Pointer::new(list.address() + 8 * at), adapter)?;
            }
        }
        Ok(call.returning(count))
    }

    /// Asks for any adapter if the program got one, and for one that cannot exist if it did not.
    pub fn request(
        &mut self,
        rebuilt: &mut Rebuilt,
        call: calls::WgpuInstanceRequestAdapter,
    ) -> Result<Vec<u8>> {
        let mut options = WgpuRequestAdapterOptions::default();
        match self.answers.pop_front() {
            Some(true) => _ = self.first()?,
            Some(false) => options.backend_type = WgpuBackendType::WGPU_BACKEND_TYPE_NULL,
            // The program ended in this call.
            None => return rebuilt.forward(),
        }
        with_pointer(&options, |options| {
            // SAFETY: The options hold no pointer, and outlast the call.
            unsafe { rebuilt.forward_as(&calls::WgpuInstanceRequestAdapter { options, ..call }) }
        })
    }

    /// The adapter to ask for a device, and its name. It prefers a recorded name, then a recorded
    /// backend, then any but OpenGL, and among equals the one with the name of `given`.
    pub fn nearest(&self, given: &str) -> Result<&(WgpuAdapter, String)> {
        let backend = |name: &str| name.rsplit(' ').next().map(str::to_owned);
        let likeness = |(_, name): &&(WgpuAdapter, String)| {
            let is_on_backend = self.recorded.iter().any(|it| backend(it) == backend(name));
            (
                self.recorded.contains(name),
                is_on_backend,
                !name.ends_with("(OpenGL)"),
                name == given,
            )
        };
        // Among equals the last maximum wins, and the driver lists its favourite first.
        self.found.iter().rev().max_by_key(likeness).map_or_else(|| self.first(), Ok)
    }

    fn first(&self) -> Result<&(WgpuAdapter, String)> {
        match (self.found.first(), self.backend) {
            (Some(first), _) => Ok(first),
            (None, Some(at)) => {
                bail!("found no adapter for {} here; choose another --backend", BACKENDS[at].0)
            }
            (None, None) => bail!(
                "found no adapter to replay on; without a GPU, install Mesa's lavapipe \
                 (mesa-vulkan-drivers and libvulkan1 on Debian)"
            ),
        }
    }
}

/// Sets the instance's backends, if it names any. Unless the trace is trusted, also has the library
/// check indirect draws and dispatches, whatever flags it gives.
fn amend_extras(
    rebuilt: &Rebuilt,
    descriptor: Pointer<WgpuInstanceDescriptor>,
    backends: Option<WgpuInstanceBackend>,
) -> Result<()> {
    let mut link = rebuilt.load(descriptor).unwrap_or_default().next_in_chain;
    while !link.is_null() {
        let header = rebuilt.load(link)?;
        if header.s_type == WgpusType::WGPUS_TYPE_INSTANCE_EXTRAS {
            let mut extras: WgpuInstanceExtras = rebuilt.load(link.cast())?;
            extras.backends = backends.unwrap_or(extras.backends);
            if !rebuilt.is_trusted {
                extras.flags.0 |= WgpuInstanceFlag::WGPU_INSTANCE_FLAG_VALIDATION_INDIRECT_CALL.0;
            }
            // SAFETY: Only flags change.
            unsafe { rebuilt.store(link.cast(), &extras) }?;
        }
        link = header.next;
    }
    Ok(())
}

/// # Safety
/// The instance must be alive.
unsafe fn all_adapters(
    library: &Library,
    instance: WgpuInstance,
) -> Result<Vec<(WgpuAdapter, String)>> {
    let mut adapters = vec![rt::zero::<WgpuAdapter>(); MAX_ADAPTERS as usize];
    // SAFETY: The list has room for more than the library can find, and each that it gives is alive.
    unsafe {
        let list = Pointer::new(adapters.as_mut_ptr() as u64);
        let count = calls::wgpu_instance_enumerate_adapters(library, instance, rt::zero(), list)?;
        adapters.truncate(count as usize);
        adapters.into_iter().map(|it| Ok((it, adapter_name(library, it)?))).collect()
    }
}
