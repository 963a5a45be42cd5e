//! Counts the steps that the Collatz sequence of each number takes.

use wgpu::util::DeviceExt;

use crate::Gpu;

const COUNT: u32 = 1024;

pub fn run(gpu: &Gpu) -> anyhow::Result<Vec<u8>> {
    let device = &gpu.device;
    let module = device.create_shader_module(wgpu::include_wgsl!("collatz.wgsl"));
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: Some("collatz"),
        layout: None,
        module: &module,
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    });
    let numbers = device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
        label: Some("numbers"),
        contents: bytemuck::cast_slice(&(1..=COUNT).collect::<Vec<_>>()),
        usage: wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC,
    });
    let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: Some("numbers"),
        layout: &pipeline.get_bind_group_layout(0),
        entries: &[wgpu::BindGroupEntry { binding: 0, resource: numbers.as_entire_binding() }],
    });

    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &group, &[]);
    pass.dispatch_workgroups(COUNT / 64, 1, 1);
    drop(pass);
    gpu.read(encoder, numbers.size(), |encoder, to| {
        encoder.copy_buffer_to_buffer(&numbers, 0, to, 0, None)
    })
}
