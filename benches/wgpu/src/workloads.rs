//! The calls that are timed, on the noop backend, with arguments that vary from call to call.

use std::path::Path;

use cpu_time::{ProcessTime, ThreadTime};
use fastrand::Rng;
use wgpu::util::{BufferInitDescriptor, DeviceExt, StagingBelt};
use wgpu::{BufferUsages, ShaderStages};

use super::{capture, wgpu};
use crate::{Job, Recorder, Took, Work};

const SHADER: &str = "
    @vertex fn corner(@location(0) at: vec4f) -> @builtin(position) vec4f { return at; }
    @fragment fn shade() -> @location(0) vec4f { return vec4f(); }
    @compute @workgroup_size(1) fn count() {}";
const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;
const LARGE: usize = 4 << 20;
/// How many calls go into one submission.
const BATCH: u64 = 3000;

pub fn run(job: Job, recorder: Recorder, folder: &Path) -> Took {
    let mut desc = wgpu::InstanceDescriptor::new_without_display_handle();
    desc.backends = wgpu::Backends::NOOP;
    desc.backend_options.noop.enable = true;
    let (mut instance, mut recording) = (wgpu::Instance::new(desc), None);
    let mut trace = wgpu::Trace::Off;
    match recorder {
        Recorder::None => {}
        Recorder::Apic => {
            let wrapped = capture::Builder::new(folder.join("trace")).wrap(&instance).unwrap();
            (instance, recording) = (wrapped.0, Some(wrapped.1));
        }
        _ => trace = own_trace(recorder, folder).expect("build with `--features peers`"),
    }
    let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
    let request = adapter.request_device(&wgpu::DeviceDescriptor { trace, ..Default::default() });
    let (device, queue) = pollster::block_on(request).unwrap();
    let scene = &Scene::new(device, queue, job);

    let process = ProcessTime::now();
    let calling_threads = std::thread::scope(|scope| {
        let timed = |seed| {
            scope.spawn(move || {
                let start = ThreadTime::now();
                scene.work(job, &mut Rng::with_seed(seed));
                start.elapsed()
            })
        };
        let threads: Vec<_> = (0..job.threads).map(timed).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).sum()
    });
    recording.into_iter().for_each(capture::Recording::finish);
    Took { calling_threads, process: process.elapsed() }
}

fn own_trace(_recorder: Recorder, _folder: &Path) -> Option<wgpu::Trace> {
    match _recorder {
        #[cfg(feature = "peers")]
        Recorder::WgpuToDisk => Some(wgpu::Trace::Directory(_folder.into())),
        #[cfg(feature = "peers")]
        Recorder::WgpuInMemory => Some(wgpu::Trace::Memory),
        _ => None,
    }
}

struct Scene {
    device: wgpu::Device,
    queue: wgpu::Queue,
    render: wgpu::RenderPipeline,
    compute: wgpu::ComputePipeline,
    target: wgpu::TextureView,
    groups: Vec<wgpu::BindGroup>,
    meshes: Vec<wgpu::Buffer>,
    uploads: wgpu::Buffer,
    /// Random bytes, which no compressor can shrink unless they are made into vertices.
    noise: Vec<u8>,
    _live: Vec<wgpu::Buffer>,
}

impl Scene {
    fn work(&self, job: Job, random: &mut Rng) {
        let batch = match job.work {
            Work::LargeUpload | Work::MeshUpload | Work::EditedUpload => 2,
            Work::InitBuffer(257..) | Work::StagedWrite(257..) | Work::Belt(257..) => 4,
            Work::Frames => crate::tools::FRAME,
            _ => BATCH,
        };
        let mut belt = StagingBelt::new(self.device.clone(), 1 << 20);
        let mut edited =
            if job.work == Work::EditedUpload { self.noise[..LARGE].to_vec() } else { Vec::new() };
        for start in (0..job.calls).step_by(batch as usize) {
            let calls = batch.min(job.calls - start);
            let mut encoder = self.device.create_command_encoder(&Default::default());
            match job.work {
                Work::Draw => self.draw(&mut encoder, calls, random),
                Work::Frames => {
                    self.frame(encoder, calls, random);
                    continue;
                }
                Work::Dispatch => {
                    let mut pass = encoder.begin_compute_pass(&Default::default());
                    pass.set_pipeline(&self.compute);
                    (0..calls).for_each(|_| {
                        pass.dispatch_workgroups(random.u32(1..500), random.u32(1..9), 1)
                    });
                }
                Work::SmallUpload => {
                    (0..calls).for_each(|_| self.upload(random.u64(..4096) * 256, 256, random))
                }
                Work::CreateAndDrop => (0..calls / 2).for_each(|_| {
                    drop(buffer(&self.device, random.u64(1..64) * 16, BufferUsages::VERTEX))
                }),
                Work::InitBuffer(len) => (0..calls).for_each(|_| {
                    let (contents, usage) = (self.data(len, random), BufferUsages::VERTEX);
                    self.device.create_buffer_init(&BufferInitDescriptor {
                        label: None,
                        contents,
                        usage,
                    });
                }),
                Work::StagedWrite(len) => (0..calls).for_each(|_| {
                    let view = self.queue.write_buffer_with(&self.uploads, 0, size(len));
                    view.unwrap().copy_from_slice(self.data(len, random));
                }),
                Work::Belt(len) => (0..calls).for_each(|_| {
                    let mut view = belt.write_buffer(&mut encoder, &self.uploads, 0, size(len));
                    view.copy_from_slice(self.data(len, random));
                }),
                Work::EditedUpload => (0..calls).for_each(|_| {
                    let at = random.usize(..LARGE - 8);
                    random.fill(&mut edited[at..][..8]);
                    self.queue.write_buffer(&self.uploads, 0, &edited);
                }),
                Work::LargeUpload | Work::MeshUpload => {
                    self.upload(0, LARGE, random);
                    self.upload(0, LARGE, &mut Rng::with_seed(0));
                }
            }
            belt.finish();
            self.queue.submit([encoder.finish()]);
            belt.recall();
            self.device.poll(wgpu::PollType::Poll).unwrap();
        }
    }

    fn frame(&self, mut encoder: wgpu::CommandEncoder, calls: u64, random: &mut Rng) {
        for len in [256, 1024, 4096, 20_000] {
            let (mesh, from) = (random.choice(&self.meshes).unwrap(), random.usize(..LARGE));
            self.queue.write_buffer(mesh, random.u64(..8) * 4096, &self.noise[from..][..len]);
        }
        self.draw(&mut encoder, calls - 14, random);
        let buffer = &buffer(&self.device, 4, BufferUsages::COPY_DST | BufferUsages::MAP_READ);
        let destination = wgpu::TexelCopyBufferInfo { buffer, layout: Default::default() };
        encoder.copy_texture_to_buffer(
            self.target.texture().as_image_copy(),
            destination,
            Default::default(),
        );
        self.queue.submit([encoder.finish()]);
        buffer.map_async(wgpu::MapMode::Read, .., Result::unwrap);
        self.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        std::hint::black_box(buffer.get_mapped_range(..).unwrap().first());
    }

    fn upload(&self, offset: u64, len: usize, random: &mut Rng) {
        self.queue.write_buffer(&self.uploads, offset, self.data(len, random));
    }

    fn data(&self, len: usize, random: &mut Rng) -> &[u8] {
        &self.noise[random.usize(..self.noise.len() - len)..][..len]
    }

    fn draw(&self, encoder: &mut wgpu::CommandEncoder, calls: u64, random: &mut Rng) {
        let (view, ops) = (&self.target, Default::default());
        let color =
            wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops };
        let desc =
            wgpu::RenderPassDescriptor { color_attachments: &[Some(color)], ..Default::default() };
        let mut pass = encoder.begin_render_pass(&desc);
        pass.set_pipeline(&self.render);
        for _ in 0..calls / 3 {
            pass.set_bind_group(0, random.choice(&self.groups), &[random.u32(..16) * 256]);
            pass.set_vertex_buffer(
                0,
                random.choice(&self.meshes).unwrap().slice(random.u64(..16) * 16..),
            );
            pass.draw(0..random.u32(1..1000) * 3, 0..1);
        }
    }

    fn new(device: wgpu::Device, queue: wgpu::Queue, job: Job) -> Self {
        let source = wgpu::ShaderSource::Wgsl(SHADER.into());
        let module =
            &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
        let ty = wgpu::BindingType::Buffer {
            ty: wgpu::BufferBindingType::Uniform,
            has_dynamic_offset: true,
            min_binding_size: None,
        };
        let entries = &[wgpu::BindGroupLayoutEntry {
            binding: 0,
            visibility: ShaderStages::VERTEX,
            ty,
            count: None,
        }];
        let layout = &device
            .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries });
        let group = |_| {
            let buffer = &buffer(&device, 4096, BufferUsages::UNIFORM);
            let binding = wgpu::BufferBinding { buffer, offset: 0, size: 64.try_into().ok() };
            let entries = &[wgpu::BindGroupEntry {
                binding: 0,
                resource: wgpu::BindingResource::Buffer(binding),
            }];
            device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries })
        };
        let usage = BufferUsages::VERTEX | BufferUsages::COPY_DST;
        let vertices = |count, size| (0..count).map(|_| buffer(&device, size, usage)).collect();
        let is_draw = matches!(job.work, Work::Draw | Work::Frames);
        let mut noise = vec![0; LARGE * 2];
        Rng::with_seed(1).fill(&mut noise);
        if job.work == Work::MeshUpload {
            // Each vertex has a position of its own, and one of a few normals and colours.
            noise.chunks_mut(32).for_each(|vertex| {
                let shared = f32::from(vertex[0] % 6).to_le_bytes();
                vertex[12..].copy_from_slice([shared; 5].as_flattened());
            });
        }
        Self {
            render: render_pipeline(&device, module, layout),
            compute: device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: None,
                layout: None,
                module,
                entry_point: None,
                compilation_options: Default::default(),
                cache: None,
            }),
            target: target(&device),
            groups: (0..if is_draw { 32 } else { 0 }).map(group).collect(),
            meshes: vertices(if is_draw { 32 } else { 0 }, 65536),
            uploads: buffer(&device, LARGE as u64, BufferUsages::COPY_DST),
            noise,
            _live: vertices(job.live_buffers, 16),
            device,
            queue,
        }
    }
}

fn size(len: usize) -> wgpu::BufferSize {
    (len as u64).try_into().unwrap()
}

pub fn buffer(device: &wgpu::Device, size: u64, usage: BufferUsages) -> wgpu::Buffer {
    device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size,
        usage,
        mapped_at_creation: false,
    })
}

fn target(device: &wgpu::Device) -> wgpu::TextureView {
    macro_rules! descriptor {
        ($($newer:ident)?) => {
            wgpu::TextureDescriptor {
                label: None,
                size: Default::default(),
                mip_level_count: 1,
                sample_count: 1,
                dimension: wgpu::TextureDimension::D2,
                format: FORMAT,
                usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
                view_formats: &[],
                $($newer: None,)?
            }
        };
    }
    let desc = by_major!(descriptor!(), descriptor!(texture_binding_view_dimension));
    device.create_texture(&desc).create_view(&Default::default())
}

fn render_pipeline(
    device: &wgpu::Device,
    module: &wgpu::ShaderModule,
    group: &wgpu::BindGroupLayout,
) -> wgpu::RenderPipeline {
    let layout =
        wgpu::PipelineLayoutDescriptor { bind_group_layouts: &[Some(group)], ..Default::default() };
    let (attributes, step_mode) = (&wgpu::vertex_attr_array![0 => Float32x4], Default::default());
    let buffers = &[Some(wgpu::VertexBufferLayout { array_stride: 16, step_mode, attributes })];
    let (targets, options) = (&[Some(FORMAT.into())], wgpu::PipelineCompilationOptions::default);
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: Some(&device.create_pipeline_layout(&layout)),
        vertex: wgpu::VertexState {
            module,
            entry_point: None,
            compilation_options: options(),
            buffers,
        },
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: options(),
            targets,
        }),
        multiview_mask: None,
        cache: None,
    })
}
