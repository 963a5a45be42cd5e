//! Programs that ask for all that their adapter has, as engines do.

use wgpu::Features;

use super::*;

/// Uses what `needs` names, if the adapter shows it.
pub fn run(needs: &str) {
    let mut desc = wgpu::InstanceDescriptor::new_without_display_handle();
    desc.backends = if needs == "rays" { Backends::NOOP } else { Backends::VULKAN };
    desc.backend_options.noop.enable = true;
    let instance = capture::wrap(wgpu::Instance::new(desc));
    let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
    let request = adapter.request_device(&wgpu::DeviceDescriptor {
        required_features: adapter.features(),
        required_limits: adapter.limits(),
        // SAFETY: only the noop backend's experimental features are used.
        experimental_features: unsafe { wgpu::ExperimentalFeatures::enabled() },
        ..Default::default()
    });
    let (device, queue) = pollster::block_on(request).unwrap();
    let gpu = Gpu { instance, adapter, device, queue };
    let (features, limits) = (gpu.device.features(), gpu.device.limits());
    println!("{:?}", features.iter_names().map(|it| it.0).collect::<Vec<_>>());
    println!("default limits: {}", limits == wgpu::Limits::default());
    match needs {
        "feature" if features.contains(Features::PIPELINE_STATISTICS_QUERY) => {
            let ty = wgpu::QueryType::PipelineStatistics(wgpu::PipelineStatisticsTypes::all());
            let _ = gpu.device.create_query_set(&wgpu::QuerySetDescriptor {
                label: None,
                ty,
                count: 1,
            });
        }
        "limit" | "mistake" => {
            gpu.device.on_uncaptured_error(std::sync::Arc::new(drop));
            let size = limits.max_texture_dimension_3d;
            let size = wgpu::Extent3d { width: size, height: 1, depth_or_array_layers: 1 };
            let _ = gpu.device.create_texture(&wgpu::TextureDescriptor {
                size,
                mip_level_count: if needs == "mistake" { 20 } else { 1 },
                dimension: wgpu::TextureDimension::D3,
                usage: TextureUsages::TEXTURE_BINDING,
                ..gpu.texture_descriptor(gpu::FORMAT)
            });
        }
        "rays" => drop(gpu.wgsl("enable wgpu_ray_query; fn f() { var query: ray_query; }")),
        _ => {}
    }
    gpu.read(&gpu.words(&[1, 2], BufferUsages::empty()));
}
