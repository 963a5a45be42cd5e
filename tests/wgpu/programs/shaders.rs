//! Every kind of shader source.

use wgpu::{ShaderModuleDescriptor, ShaderSource, naga};

use super::gpu::{STORAGE, buffer_type};
use super::*;

const WGSL: &str = "@group(0) @binding(0) var<storage, read_write> total: u32;
    @compute @workgroup_size(1) fn main() { total += 7u; }";

const GLSL: &str = "#version 450
    layout(local_size_x = 1) in;
    layout(set = 0, binding = 0) buffer Total { uint total; };
    void main() { total += STEP; }";

pub fn sources(gpu: &Gpu) {
    let (stage, defines) = (naga::ShaderStage::Compute, &[("STEP", "7u")]);
    let glsl = ShaderSource::Glsl { shader: GLSL.into(), stage, defines };
    for source in [ShaderSource::Wgsl(WGSL.into()), glsl, ShaderSource::SpirV(spirv().into())] {
        let module =
            gpu.device.create_shader_module(ShaderModuleDescriptor { label: None, source });
        println!("{:?}", pollster::block_on(module.get_compilation_info()));
        adds_seven(gpu, &module);
    }
}

pub fn naga(gpu: &Gpu) {
    let source = ShaderSource::Naga(std::borrow::Cow::Owned(parsed()));
    adds_seven(
        gpu,
        &gpu.device.create_shader_module(ShaderModuleDescriptor { label: None, source }),
    );
}

/// Everything that switches off wgpu's checks.
pub fn unchecked(gpu: &Gpu) {
    let device = &gpu.device;
    let desc = ShaderModuleDescriptor { label: None, source: ShaderSource::Wgsl(WGSL.into()) };
    let entry =
        wgpu::PassthroughShaderEntryPoint { name: "main".into(), workgroup_size: (1, 1, 1) };
    let passthrough = wgpu::ShaderModuleDescriptorPassthrough {
        entry_points: vec![entry].into(),
        spirv: Some(spirv().into()),
        ..Default::default()
    };
    let cache = |data| wgpu::PipelineCacheDescriptor { label: None, data, fallback: true };
    // SAFETY: the shader is sound, and the cache's data comes from this very device.
    unsafe {
        adds_seven(
            gpu,
            &device.create_shader_module_trusted(desc, wgpu::ShaderRuntimeChecks::unchecked()),
        );
        let data = device.create_pipeline_cache(&cache(None)).get_data();
        drop(device.create_pipeline_cache(&cache(data.as_deref())));
        adds_seven(gpu, &device.create_shader_module_passthrough(passthrough));
    }
}

fn parsed() -> naga::Module {
    naga::front::wgsl::parse_str(WGSL).unwrap()
}

fn spirv() -> Vec<u32> {
    let module = parsed();
    let mut validator = naga::valid::Validator::new(Default::default(), Default::default());
    let info = validator.validate(&module).unwrap();
    naga::back::spv::write_vec(&module, &info, &Default::default(), None).unwrap()
}

fn adds_seven(gpu: &Gpu, module: &wgpu::ShaderModule) {
    let layout = gpu.layout(wgpu::ShaderStages::COMPUTE, &[(buffer_type(STORAGE, false), 0)]);
    let pipeline = gpu.compute(module, Some(&gpu.pipeline_layout(&[Some(&layout)])));
    let total = gpu.words(&[35], BufferUsages::STORAGE);
    gpu.submit(|encoder| {
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &gpu.group(&layout, &[total.as_entire_binding()]), &[]);
        pass.set_immediates(0, &[0; 4]);
        pass.dispatch_workgroups(1, 1, 1);
    });
    assert_eq!(gpu.read(&total), [42]);
}
