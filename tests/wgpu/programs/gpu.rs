//! A device with every feature that it offers, and shorthands for using it.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::*;

pub const FORMAT: TextureFormat = TextureFormat::Rgba8Unorm;
pub const SIDE: u32 = 64;

pub struct Gpu {
    pub instance: wgpu::Instance,
    pub adapter: wgpu::Adapter,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
}

impl Gpu {
    pub fn new(backends: Backends) -> Self {
        let mut desc = wgpu::InstanceDescriptor::new_without_display_handle();
        desc.backends = backends;
        desc.backend_options.noop.enable = true;
        let instance = capture::wrap(wgpu::Instance::new(desc));
        let adapter = pollster::block_on(instance.request_adapter(&Default::default()))
            .expect("these tests need a Vulkan device; scripts/test installs lavapipe");
        let mut wanted = wgpu::Features::IMMEDIATES
            | wgpu::Features::MULTI_DRAW_INDIRECT_COUNT
            | wgpu::Features::PASSTHROUGH_SHADERS
            | wgpu::Features::PIPELINE_CACHE
            | wgpu::Features::PIPELINE_STATISTICS_QUERY
            | wgpu::Features::CLEAR_TEXTURE
            | wgpu::Features::TIMESTAMP_QUERY
            | wgpu::Features::TIMESTAMP_QUERY_INSIDE_ENCODERS
            | wgpu::Features::TIMESTAMP_QUERY_INSIDE_PASSES;
        let mut limits = wgpu::Limits { max_immediate_size: 16, ..Default::default() };
        if backends == Backends::NOOP {
            wanted |= wgpu::Features::EXPERIMENTAL_MESH_SHADER
                | wgpu::Features::EXPERIMENTAL_RAY_QUERY
                | wgpu::Features::EXPERIMENTAL_RAY_TRACING_PIPELINES
                | wgpu::Features::EXTERNAL_TEXTURE
                | wgpu::Features::TEXTURE_BINDING_ARRAY
                | wgpu::Features::BUFFER_BINDING_ARRAY
                | wgpu::Features::STORAGE_RESOURCE_BINDING_ARRAY
                | wgpu::Features::ACCELERATION_STRUCTURE_BINDING_ARRAY;
            since_31! { wanted |= wgpu::Features::EXPERIMENTAL_RAY_TRACING_PIPELINES_INDIRECT; }
            limits = wgpu::Limits {
                max_bind_groups: 4,
                max_color_attachments: 8,
                max_vertex_buffers: 8,
                ..adapter.limits()
            };
        }
        let request = adapter.request_device(&wgpu::DeviceDescriptor {
            required_features: wanted,
            required_limits: limits,
            // SAFETY: only the noop backend is asked for experimental features.
            experimental_features: unsafe { wgpu::ExperimentalFeatures::enabled() },
            ..Default::default()
        });
        let (device, queue) = pollster::block_on(request).unwrap();
        Self { instance, adapter, device, queue }
    }

    pub fn buffer(&self, size: u64, usage: BufferUsages) -> wgpu::Buffer {
        let desc = wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
        self.device.create_buffer(&desc)
    }

    /// A buffer that holds `words`, and can be copied from.
    pub fn words(&self, words: &[u32], usage: BufferUsages) -> wgpu::Buffer {
        self.device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: Some("words"),
            contents: bytemuck::cast_slice(words),
            usage: usage | BufferUsages::COPY_SRC,
        })
    }

    pub fn texture(&self, format: TextureFormat) -> wgpu::Texture {
        self.device.create_texture(&self.texture_descriptor(format))
    }

    pub fn texture_descriptor(&self, format: TextureFormat) -> wgpu::TextureDescriptor<'static> {
        macro_rules! descriptor {
            ($($newer:ident)?) => {
                wgpu::TextureDescriptor {
                    label: Some("square"),
                    size: wgpu::Extent3d { width: SIDE, height: SIDE, depth_or_array_layers: 1 },
                    mip_level_count: 1,
                    sample_count: 1,
                    dimension: wgpu::TextureDimension::D2,
                    format,
                    usage: TextureUsages::COPY_SRC
                        | TextureUsages::COPY_DST
                        | TextureUsages::TEXTURE_BINDING
                        | TextureUsages::RENDER_ATTACHMENT,
                    view_formats: &[],
                    $($newer: None,)?
                }
            };
        }
        by_major!(descriptor!(), descriptor!(texture_binding_view_dimension))
    }

    pub fn wgsl(&self, source: &str) -> wgpu::ShaderModule {
        let source = wgpu::ShaderSource::Wgsl(source.into());
        self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source })
    }

    pub fn compute(
        &self,
        module: &wgpu::ShaderModule,
        layout: Option<&wgpu::PipelineLayout>,
    ) -> wgpu::ComputePipeline {
        self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout,
            module,
            entry_point: Some("main"),
            compilation_options: Default::default(),
            cache: None,
        })
    }

    /// A pipeline with a derived layout and one target, from a module with one shader of each stage.
    pub fn render(
        &self,
        module: &wgpu::ShaderModule,
        buffers: &[Option<wgpu::VertexBufferLayout<'_>>],
        format: TextureFormat,
    ) -> wgpu::RenderPipeline {
        self.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some("flat"),
            layout: None,
            vertex: wgpu::VertexState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                buffers,
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                targets: &[Some(format.into())],
            }),
            primitive: Default::default(),
            depth_stencil: None,
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        })
    }

    /// A layout whose bindings count from 0, each with the length of its array or 0.
    pub fn layout(
        &self,
        visibility: wgpu::ShaderStages,
        types: &[(wgpu::BindingType, u32)],
    ) -> wgpu::BindGroupLayout {
        let entry = |(binding, &(ty, count)): (u32, &(_, u32))| wgpu::BindGroupLayoutEntry {
            binding,
            visibility,
            ty,
            count: count.try_into().ok(),
        };
        let entries: &Vec<_> = &(0..).zip(types).map(entry).collect();
        self.device
            .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries })
    }

    pub fn pipeline_layout(
        &self,
        groups: &[Option<&wgpu::BindGroupLayout>],
    ) -> wgpu::PipelineLayout {
        self.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: groups,
            immediate_size: 4,
        })
    }

    pub fn group(
        &self,
        layout: &wgpu::BindGroupLayout,
        resources: &[wgpu::BindingResource],
    ) -> wgpu::BindGroup {
        let entry = |(binding, resource)| wgpu::BindGroupEntry { binding, resource };
        let entries: &Vec<_> = &(0..).zip(resources.iter().cloned()).map(entry).collect();
        self.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries })
    }

    pub fn submit(&self, encode: impl FnOnce(&mut wgpu::CommandEncoder)) {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        encode(&mut encoder);
        self.queue.submit([encoder.finish()]);
    }

    pub fn wait(&self) {
        self.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
    }

    pub fn map(&self, buffer: &wgpu::Buffer, mode: wgpu::MapMode) {
        buffer.map_async(mode, .., Result::unwrap);
        self.wait();
    }

    pub fn read(&self, buffer: &wgpu::Buffer) -> Vec<u32> {
        let copy = self.buffer(buffer.size(), BufferUsages::COPY_DST | BufferUsages::MAP_READ);
        self.submit(|encoder| encoder.copy_buffer_to_buffer(buffer, 0, &copy, 0, None));
        self.map(&copy, wgpu::MapMode::Read);
        bytemuck::pod_collect_to_vec(&copy.get_mapped_range(..).unwrap())
    }

    /// Prints a hash of the pixels, and gives them.
    pub fn show(&self, texture: &wgpu::Texture) -> Vec<u32> {
        let usage = BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        let buffer = self.buffer((SIDE * SIDE * 4).into(), usage);
        let (source, size) = (texture.as_image_copy(), texture.size());
        self.submit(|encoder| encoder.copy_texture_to_buffer(source, rows(&buffer), size));
        let (pixels, mut hasher) = (self.read(&buffer), DefaultHasher::new());
        pixels.hash(&mut hasher);
        println!("pixels {:x}", hasher.finish());
        pixels
    }
}

/// A buffer that holds a square texture.
pub fn rows(buffer: &wgpu::Buffer) -> wgpu::TexelCopyBufferInfo<'_> {
    let layout =
        wgpu::TexelCopyBufferLayout { bytes_per_row: Some(SIDE * 4), ..Default::default() };
    wgpu::TexelCopyBufferInfo { buffer, layout }
}

pub fn buffer_type(ty: wgpu::BufferBindingType, has_dynamic_offset: bool) -> wgpu::BindingType {
    wgpu::BindingType::Buffer { ty, has_dynamic_offset, min_binding_size: None }
}

pub const STORAGE: wgpu::BufferBindingType = wgpu::BufferBindingType::Storage { read_only: false };

pub fn cleared(view: &wgpu::TextureView, r: f64) -> Option<wgpu::RenderPassColorAttachment<'_>> {
    let load = wgpu::LoadOp::Clear(wgpu::Color { r, ..wgpu::Color::BLUE });
    let ops = wgpu::Operations { load, store: wgpu::StoreOp::Store };
    Some(wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops })
}

/// Runs a pass that only clears `view`.
pub fn clear(encoder: &mut wgpu::CommandEncoder, view: &wgpu::TextureView, r: f64) {
    let color_attachments = &[cleared(view, r)];
    encoder
        .begin_render_pass(&wgpu::RenderPassDescriptor { color_attachments, ..Default::default() });
}

/// Usages with these bits, whether or not wgpu has names for them.
pub fn usages(bits: u32) -> BufferUsages {
    by_major!(BufferUsages::from_bits_retain(bits), {
        let mut words = BufferUsages::empty().bits();
        words.0[0] = bits;
        BufferUsages::from_bits_retain(words)
    })
}
