//! Instances, adapters and shader modules, whose irregular methods give futures.

use std::pin::Pin;
use std::sync::{Arc, Mutex};

use wgpu::custom::*;

use super::super::*;
use super::device::{report_errors, report_loss};
use crate::calls;

impl InstanceInterface for Instance {
    instance_methods!();

    fn new(_: wgpu::InstanceDescriptor) -> Self {
        unreachable!("wgpu takes a custom instance ready-made")
    }

    unsafe fn create_surface(
        &self,
        target: wgpu::SurfaceTargetUnsafe,
    ) -> Result<DispatchSurface, wgpu::CreateSurfaceError> {
        let tag = calls::instance_create_surface(*self.tag);
        // SAFETY: the program vouched for the target, and its own surface keeps the window alive.
        let real = unsafe { self.real.create_surface_unsafe(target) }?;
        Ok(Surface::wrap(tag, glue::Surface { real, copying: Mutex::default() }))
    }

    fn request_adapter(
        &self,
        options: &wgpu::RequestAdapterOptions<'_, '_>,
    ) -> Pin<Box<dyn RequestAdapterFuture>> {
        let tag = calls::instance_request_adapter(*self.tag, options);
        let request = self.real.request_adapter(&real::request_adapter_options(options));
        Box::pin(async move { Ok(identified(tag, request.await?)) })
    }

    fn enumerate_adapters(&self, backends: wgpu::Backends) -> Pin<Box<dyn EnumerateAdapterFuture>> {
        let instance = *self.tag;
        calls::instance_enumerate_adapters(instance, backends);
        let found = self.real.enumerate_adapters(backends);
        let wrap = move |real| identified(calls::instance_enumerated_adapter(instance), real);
        Box::pin(async move { found.await.into_iter().map(wrap).collect() })
    }

    fn poll_all_devices(&self, force_wait: bool) -> bool {
        let _turn = self.tag.enter();
        calls::instance_poll_all_devices(*self.tag, force_wait);
        self.real.poll_all(force_wait)
    }
}

fn identified(tag: Tag, real: wgpu::Adapter) -> DispatchAdapter {
    let info = real.get_info();
    calls::adapter_identified(*tag, (&info.name, &info.driver, info.device_type, info.backend));
    Adapter::wrap(tag, real)
}

impl AdapterInterface for Adapter {
    adapter_methods!();

    fn features(&self) -> wgpu::Features {
        match self.tag.recorder.is_portable() {
            true => glue::portable::features(&self.real),
            false => self.real.features(),
        }
    }

    fn limits(&self) -> wgpu::Limits {
        match self.tag.recorder.is_portable() {
            true => glue::portable::limits(&self.real),
            false => self.real.limits(),
        }
    }

    fn get_texture_format_features(
        &self,
        format: wgpu::TextureFormat,
    ) -> wgpu::TextureFormatFeatures {
        match self.tag.recorder.is_portable() {
            true => glue::portable::format_features(&self.real, format),
            false => self.real.get_texture_format_features(format),
        }
    }

    fn request_device(
        &self,
        desc: &wgpu::DeviceDescriptor<'_>,
    ) -> Pin<Box<dyn RequestDeviceFuture>> {
        let recorder = self.tag.recorder;
        recorder.watch_panics();
        recorder.note(apic_record::ADAPTER, &shared::describe(&self.real.get_info()));
        let adapter = recorder.keeps_results().then(|| self.real.clone());
        let tag = calls::adapter_request_device(*self.tag, desc).of_device();
        tag.report_unknown();
        let request = self.real.request_device(desc);
        Box::pin(async move {
            let (real, queue) = request.await?;
            report_errors(*tag, &real, None);
            report_loss(*tag, &real, None);
            let submissions = Arc::default();
            let queue = glue::Queue { real: queue, submissions: Arc::clone(&submissions) };
            let queue = Queue::wrap(calls::device_queue(*tag), queue);
            let device = glue::Device {
                #[cfg(not(wgpu = "30"))]
                queue: queue.clone(),
                #[cfg(not(wgpu = "30"))]
                aliases: vec![Default::default(); 1024],
                _layouts: glue::LayoutCache::of(&tag),
                real,
                adapter,
                scopes: Mutex::default(),
                submissions,
            };
            Ok((Device::wrap(tag, device), queue))
        })
    }
}

impl ShaderModuleInterface for ShaderModule {
    fn get_compilation_info(&self) -> Pin<Box<dyn ShaderCompilationInfoFuture>> {
        Box::pin(self.real.get_compilation_info())
    }
}
