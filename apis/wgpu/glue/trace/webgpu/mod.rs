//! The mapping from `webgpu.h` to wgpu. Commands, fields and entries with equal names need no entry.

mod calls;
mod conventions;
mod values;
mod wgsl;

use apic_tools::data::{Data, Rules, Take};
use apic_tools::record;
use apic_tools::translate::{Mapping, Rule};
use calls::State;

pub const MAPPING: Mapping<State> = Mapping {
    api: "webgpu",
    plain_name: conventions::plain_name,
    simplify: conventions::simplify,
    objects: &[("RenderPassEncoder", "RenderPass"), ("ComputePassEncoder", "ComputePass")],
    commands: COMMANDS,
    values: Rules { fields: FIELDS, types: values::TYPES, entries: ENTRIES },
    unused: UNUSED,
    placeholder: "passed_over",
    // The nearest to the version inside wgpu-native.
    notes: &[("wgpu", "30")],
};

/// Each row names commands, with spaces between them and `*` for any text. The first match counts.
const COMMANDS: &[(&str, Rule<State>)] = &[
    ("CreateInstance", Rule::By(calls::create_instance)),
    ("InstanceRequestAdapter AdapterRequestDevice", Rule::By(calls::request)),
    ("adapterRequested", Rule::By(calls::adapter_requested)),
    ("InstanceEnumerateAdapters", Rule::By(calls::enumerate_adapters)),
    ("AdapterGetInfo", Rule::By(calls::identify)),
    ("deviceRequested", Rule::By(calls::device_requested)),
    ("DeviceGetQueue", Rule::By(calls::get_queue)),
    ("deviceLost", Rule::By(calls::lost)),
    ("uncapturedError caughtError", Rule::By(calls::error)),
    ("InstanceProcessEvents", Rule::Method("poll_all_devices")),
    ("DeviceCreateBuffer", Rule::By(calls::create_buffer)),
    ("BufferMapAsync", Rule::By(calls::map_async)),
    ("BufferRelease", Rule::By(calls::release_buffer)),
    ("bufferMapped", Rule::Method("map_finished")),
    ("BufferReadMappedRange", Rule::By(calls::read_range)),
    ("BufferWriteMappedRange", Rule::By(calls::write_range)),
    ("DeviceCreateShaderModuleTrusted", Rule::Method("create_shader_module")),
    ("QueueSubmitForIndex", Rule::Method("submit")),
    ("*PassEncoderEnd", Rule::Method("drop")),
    ("InstanceCreateSurface", Rule::By(calls::create_surface)),
    ("SurfaceConfigure", Rule::By(calls::configure)),
    ("SurfaceGetCurrentTexture", Rule::By(calls::get_current_texture)),
    ("SurfacePresent", Rule::By(calls::present)),
    ("TextureRelease", Rule::By(calls::release_texture)),
    ("*GetBindGroupLayout", Rule::Method("get_bind_group_layout")),
    // A pass is dropped where it ends, and a queue stays for as long as its device may give it.
    ("*PassEncoderRelease QueueRelease", Rule::PassOver),
    ("*AddRef *Release.shared", Rule::PassOver),
    ("*Release", Rule::Method("drop")),
    (QUESTIONS, Rule::PassOver),
    // These change no result. wgpu 30 has no markers in bundles.
    (
        "*SetLabel *FreeMembers SetLog* *GraphicsDebuggerCapture SurfaceUnconfigure InstanceWaitAny \
         QueueOnSubmittedWorkDone workDone compilationInfoReported RenderBundleEncoder*DebugGroup \
         RenderBundleEncoderInsertDebugMarker",
        Rule::PassOver,
    ),
];

/// The commands that only ask the library something.
const QUESTIONS: &str = "Get* Has* GenerateReport InstanceGet* InstanceHas* AdapterGet* \
    AdapterHas* DeviceGet* DeviceHas* QueueGet* BufferGet* TextureGet* QuerySetGet* SurfaceGet* \
    ShaderModuleGet*";

/// The members that may go untranslated: lengths of lists, the plumbing of callbacks and chains,
/// clear values that no load uses, and what picks among the recording machine's adapters.
const UNUSED: &str = "commandCount entryCount bufferCount attributeCount targetCount constantCount \
    colorAttachmentCount colorFormatCount viewFormatCount bindGroupLayoutCount bundleCount \
    dynamicOffsetCount requiredFeatureCount samplerCount textureViewCount defineCount \
    pipelineStatisticCount codeSize dataSize descriptor result message chain *allbackInfo DeviceExtras \
    clearValue *ClearValue featureLevel backendType";

/// What `webgpu.h` writes for a number that is not given.
const NO_U32: u64 = u32::MAX as u64;
const NO_U64: u64 = u64::MAX;

const STAGES: &str = "VertexState FragmentState";
const MULTI_DRAWS: &str = "multi_draw_indirect multi_draw_indexed_indirect \
    multi_draw_indirect_count multi_draw_indexed_indirect_count";
const TIMESTAMPS: &str = "RenderPassTimestampWrites ComputePassTimestampWrites";
const RANGES: &str = "TextureViewDescriptor ImageSubresourceRange";

/// Each row has wgpu's commands or types, one of their members, and where its value comes from.
const FIELDS: &[(&str, &str, Take)] = &[
    ("AdapterIdentity", "name", Take::From("device")),
    ("AdapterIdentity", "driver", Take::From("vendor")),
    ("AdapterIdentity", "device_type", Take::From("adapterType")),
    ("AdapterIdentity", "backend", Take::From("backendType")),
    ("DeviceDescriptor", "required_features", Take::By(values::features)),
    ("DeviceDescriptor", "experimental_features", Take::By(values::is_experimental)),
    ("DeviceDescriptor", "memory_hints", Take::By(|_| Ok(Data::entry("Performance")))),
    (
        "request_device create_buffer create_texture create_view create_sampler create_query_set \
         create_shader_module create_bind_group_layout create_bind_group create_pipeline_layout \
         create_render_pipeline create_compute_pipeline create_command_encoder begin_render_pass \
         begin_compute_pass create_render_bundle_encoder finish",
        "desc",
        Take::From("descriptor"),
    ),
    // Buffers and textures.
    ("map_finished", "mapped", Take::By(|it| Ok((it.get("status").name() == "Success").into()))),
    ("write_buffer", "offset", Take::From("bufferOffset")),
    ("write_buffer write_mapped read_mapped set_immediates", "data", Take::By(values::sized)),
    ("write_texture", "texture", Take::From("destination")),
    ("write_texture", "data_layout", Take::By(values::upload_layout)),
    ("write_texture", "size", Take::From("writeSize")),
    ("TextureDescriptor", "dimension", Take::By(|it| Ok(values::or_2d(it.get("dimension"))))),
    ("TextureViewDescriptor", "usage", Take::By(values::view_usage)),
    (RANGES, "mip_level_count", Take::Unless("mipLevelCount", NO_U32)),
    (RANGES, "array_layer_count", Take::Unless("arrayLayerCount", NO_U32)),
    ("TexelCopyBufferLayout", "bytes_per_row", Take::Unless("bytesPerRow", NO_U32)),
    ("TexelCopyBufferLayout", "rows_per_image", Take::Unless("rowsPerImage", NO_U32)),
    ("SamplerDescriptor", "anisotropy_clamp", Take::From("maxAnisotropy")),
    ("SamplerDescriptor", "border_color", Take::From("SamplerDescriptorExtras.samplerBorderColor")),
    // Bindings.
    ("BindGroupLayoutEntry", "ty", Take::By(values::binding_type)),
    ("BindGroupLayoutEntry", "count", Take::By(values::binding_count)),
    ("BufferBindingLayout", "ty", Take::By(values::buffer_type)),
    ("BufferBindingLayout", "min_binding_size", Take::Unless("minBindingSize", 0)),
    (
        "TextureBindingLayout StorageTextureBindingLayout",
        "view_dimension",
        Take::By(|it| Ok(values::or_2d(it.get("viewDimension")))),
    ),
    ("BindGroupEntry", "resource", Take::By(values::resource)),
    ("BufferBinding clear_buffer", "size", Take::Unless("size", NO_U64)),
    // Pipelines.
    ("ShaderModuleDescriptor", "source", Take::By(values::shader_source)),
    ("GlslSource", "shader", Take::From("code")),
    ("create_shader_module", "runtime_checks", Take::By(values::runtime_checks)),
    (STAGES, "compilation_options", Take::Flat),
    ("PipelineConstant", "name", Take::From("key")),
    ("ComputePipelineDescriptor", "module", Take::From("compute.module")),
    ("ComputePipelineDescriptor", "entry_point", Take::From("compute.entryPoint")),
    ("ComputePipelineDescriptor", "compilation_options", Take::From("compute")),
    ("PrimitiveState", "polygon_mode", Take::From("PrimitiveStateExtras.polygonMode")),
    ("PrimitiveState", "conservative", Take::From("PrimitiveStateExtras.conservative")),
    ("DepthStencilState", "stencil", Take::Flat),
    ("DepthStencilState", "bias", Take::Flat),
    ("StencilState", "front", Take::From("stencilFront")),
    ("StencilState", "back", Take::From("stencilBack")),
    ("StencilState", "read_mask", Take::From("stencilReadMask")),
    ("StencilState", "write_mask", Take::From("stencilWriteMask")),
    ("DepthBiasState", "constant", Take::From("depthBias")),
    ("DepthBiasState", "slope_scale", Take::From("depthBiasSlopeScale")),
    ("DepthBiasState", "clamp", Take::From("depthBiasClamp")),
    ("get_bind_group_layout set_bind_group", "index", Take::From("groupIndex")),
    // Encoders and passes.
    ("submit", "command_buffers", Take::From("commands")),
    ("copy_buffer_to_buffer", "copy_size", Take::Unless("size", NO_U64)),
    ("clear_texture", "subresource_range", Take::From("range")),
    ("insert_debug_marker", "label", Take::From("markerLabel")),
    ("push_debug_group", "label", Take::From("groupLabel")),
    ("QuerySetDescriptor", "ty", Take::By(values::query_type)),
    (
        TIMESTAMPS,
        "beginning_of_pass_write_index",
        Take::Unless("beginningOfPassWriteIndex", NO_U32),
    ),
    (TIMESTAMPS, "end_of_pass_write_index", Take::Unless("endOfPassWriteIndex", NO_U32)),
    ("RenderPassColorAttachment", "depth_slice", Take::Unless("depthSlice", NO_U32)),
    ("RenderPassColorAttachment", "ops", Take::By(|it| Ok(values::operations(it, "")))),
    (
        "RenderPassDepthStencilAttachment",
        "depth_ops",
        Take::By(|it| Ok(values::operations(it, "depth"))),
    ),
    (
        "RenderPassDepthStencilAttachment",
        "stencil_ops",
        Take::By(|it| Ok(values::operations(it, "stencil"))),
    ),
    ("RenderBundleEncoderDescriptor", "depth_stencil", Take::By(values::bundle_depth_stencil)),
    ("set_bind_group", "bind_group", Take::From("group")),
    ("set_bind_group", "offsets", Take::From("dynamicOffsets")),
    ("set_index_buffer", "index_format", Take::From("format")),
    ("set_index_buffer set_vertex_buffer", "size", Take::Unless("size", NO_U64)),
    ("execute_bundles", "render_bundles", Take::From("bundles")),
    ("draw", "vertices", Take::By(|it| Ok(range(it, "firstVertex", "vertexCount")))),
    ("draw_indexed", "indices", Take::By(|it| Ok(range(it, "firstIndex", "indexCount")))),
    (
        "draw draw_indexed",
        "instances",
        Take::By(|it| Ok(range(it, "firstInstance", "instanceCount"))),
    ),
    (MULTI_DRAWS, "indirect_buffer", Take::From("buffer")),
    (MULTI_DRAWS, "indirect_offset", Take::From("offset")),
    ("dispatch_workgroups", "x", Take::From("workgroupCountX")),
    ("dispatch_workgroups", "y", Take::From("workgroupCountY")),
    ("dispatch_workgroups", "z", Take::From("workgroupCountZ")),
    (
        "SurfaceConfiguration",
        "desired_maximum_frame_latency",
        Take::From("SurfaceConfigurationExtras.desiredMaximumFrameLatency"),
    ),
];

/// Entries of enums, each as `webgpu.h` and as wgpu name it.
const ENTRIES: &[(&str, &str)] = &[
    ("1D", "D1"),
    ("2D", "D2"),
    ("2DArray", "D2Array"),
    ("3D", "D3"),
    ("Unpremultiplied", "PostMultiplied"),
    ("Null", "Noop"),
    ("WebGPU", "BrowserWebGpu"),
    ("D3D12", "Dx12"),
    ("OpenGL", "Gl"),
    ("OpenGLES", "Gl"),
    ("Unknown", "Other"),
    ("Unknown", "Internal"),
];

/// wgpu subtracts the ends again, so the sum may wrap.
fn range(args: &Data, first: &str, count: &str) -> Data {
    let (start, count) = (args.get(first).number() as u32, args.get(count).number() as u32);
    record! { start: start, end: start.wrapping_add(count) }
}
