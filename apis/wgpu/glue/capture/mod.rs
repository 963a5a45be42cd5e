//! What the generated capture layer stands on: ids, handles, and the state of irregular objects.

pub mod attached;
mod handles;
mod kept;
mod layouts;
pub mod portable;
mod stacks;
mod tag;
mod texels;
pub mod write;

pub(crate) use handles::shared_handle;
pub use handles::{Dispatch, Wrapped, foreign, keep};
pub use kept::*;
pub use layouts::{LayoutCache, NewBindGroupLayout, new_bind_group_layout};
pub use tag::{DeviceKey, Subject, Tag, met_unknown};
pub use texels::uploaded_rows;

pub use crate::shared::RenderBundleEncoder;
use crate::{calls, command, objects};

/// The backend gives a BLAS's address along with it.
pub type NewBlas = (Option<u64>, wgpu::custom::DispatchBlas);

pub fn new_blas(tag: Tag, real: wgpu::Blas) -> NewBlas {
    (real.handle(), objects::Blas::wrap(tag, real))
}

/// Tells a recording what it must know of wgpu's stacks.
pub fn prepared(builder: apic_record::Builder) -> apic_record::Builder {
    builder.stacks_of(stacks::commands(), stacks::is_librarys)
}

pub fn end_frame(queue: &wgpu::Queue) {
    if let Some(queue) = queue.as_custom::<objects::Queue>() {
        queue.tag.recorder.attach_time();
        calls::queue_end_frame(*queue.tag);
    }
}

/// Starts the recording that the environment asks for, if any.
pub fn start_from_env() -> Option<apic_record::Recorder> {
    let is_wanted = std::env::var_os(apic_record::INTERPOSED_VARIABLE).is_none();
    let builder = apic_record::Builder::from_env(&command::DESCRIPTION).filter(|_| is_wanted)?;
    prepared(builder).start_or_warn()
}

pub fn record(
    real: wgpu::Instance,
    flags: Option<wgpu::InstanceFlags>,
    recorder: apic_record::Recorder,
) -> wgpu::Instance {
    recorder.settle_in();
    recorder.note("wgpu", command::MAJOR);
    let tag = calls::create_instance(Subject::nothing(recorder), flags);
    wgpu::Instance::from_custom(objects::Instance::new(tag, real))
}

pub fn is_wrapped(instance: &wgpu::Instance) -> bool {
    instance.as_custom::<objects::Instance>().is_some()
}
