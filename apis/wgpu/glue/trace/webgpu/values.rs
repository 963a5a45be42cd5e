//! The values that have another shape in wgpu, most of them unions that `webgpu.h` lays flat.

use apic_tools::anyhow::{Result, bail, ensure};
use apic_tools::data::{Convert, Data};
use apic_tools::record;
use heck::ToShoutySnakeCase;

use super::wgsl::with_flat_integers;
use super::{NO_U32, NO_U64};

pub const TYPES: &[(&str, Convert)] = &[
    ("Limits", limits),
    ("TextureFormat", texture_format),
    ("Face", |mode| Ok((mode.name() != "None").then_some(mode).into())),
    // These leave a slot of their list empty.
    ("ColorTargetState", |target| Ok(if_given(target, "format"))),
    ("RenderPassColorAttachment", |attachment| Ok(if_given(attachment, "view"))),
    ("VertexBufferLayout", |layout| {
        let is_unused = layout.get("stepMode").is_null() && layout.get("attributes").is_null();
        Ok(if is_unused { layout.discard() } else { layout.clone() })
    }),
];

/// The features whose names differ by more than their case.
const FEATURES: &[(&str, &str)] = &[
    ("BGRA8UnormStorage", "BGRA8UNORM_STORAGE"),
    ("CooperativeMatrix", "EXPERIMENTAL_COOPERATIVE_MATRIX"),
    ("Depth32FloatStencil8", "DEPTH32FLOAT_STENCIL8"),
    ("RG11B10UfloatRenderable", "RG11B10UFLOAT_RENDERABLE"),
    ("RayQuery", "EXPERIMENTAL_RAY_QUERY"),
    ("Subgroups", "SUBGROUP"),
    ("TextureCompressionASTCSliced3D", "TEXTURE_COMPRESSION_ASTC_SLICED_3D"),
    ("TextureCompressionBCSliced3D", "TEXTURE_COMPRESSION_BC_SLICED_3D"),
    ("TextureFormat16bitNorm", "TEXTURE_FORMAT_16BIT_NORM"),
    ("VertexAttribute64bit", "VERTEX_ATTRIBUTE_64BIT"),
];

fn if_given(record: &Data, member: &str) -> Data {
    if record.get(member).is_null() { record.discard() } else { record.clone() }
}

fn feature_names(device: &Data) -> Result<Vec<String>> {
    let name = |feature: &Data| {
        ensure!(!feature.name().is_empty(), "feature {} has no counterpart", feature.number());
        let renamed = FEATURES.iter().find(|it| it.0 == feature.name());
        Ok(renamed.map_or_else(|| feature.name().to_shouty_snake_case(), |it| it.1.to_owned()))
    };
    device.get("requiredFeatures").items().iter().map(name).collect()
}

pub fn features(device: &Data) -> Result<Data> {
    Ok(Data::list(feature_names(device)?.iter().map(String::as_str)))
}

pub fn is_experimental(device: &Data) -> Result<Data> {
    Ok(feature_names(device)?.iter().any(|name| name.starts_with("EXPERIMENTAL_")).into())
}

fn limits(limits: &Data) -> Result<Data> {
    let groups = [limits, limits.get("NativeLimits"), limits.get("CompatibilityModeLimits")];
    let members = groups.into_iter().flat_map(Data::members).filter(|it| match &*it.name {
        // wgpu-native ignores this one, and reports it as 0.
        "maxBindGroupsPlusVertexBuffers" => false,
        _ => ![NO_U32, NO_U64].contains(&it.data.number()),
    });
    let given = Data::record(members.map(|it| (it.name.clone(), it.data.clone())));
    limits.discard();
    Ok(given)
}

/// `ASTC5x4UnormSrgb` has a block and a channel.
fn texture_format(format: &Data) -> Result<Data> {
    let parts = format.name().strip_prefix("ASTC").and_then(|rest| rest.split_once('U'));
    let Some((block, channel)) = parts else { return Ok(format.clone()) };
    let (block, channel) = (Data::entry(format!("B{block}")), Data::entry(format!("U{channel}")));
    Ok(Data::variant("Astc", record! { block: block, channel: channel }))
}

pub fn or_2d(dimension: &Data) -> Data {
    if dimension.is_null() { Data::entry("D2") } else { dimension.clone() }
}

/// A view with no usage of its own has its texture's.
pub fn view_usage(view: &Data) -> Result<Data> {
    Ok(match view.get("usage") {
        Data::Flags(names) if names.is_empty() => Data::Null,
        usage => usage.clone(),
    })
}

/// Bytes that come with their `size`.
pub fn sized(args: &Data) -> Result<Data> {
    // Reading a member counts it as translated. The bytes have their own length.
    args.get("size");
    Ok(args.get("data").clone())
}

/// An upload of no texels is recorded with no bytes, so an offset that was valid becomes 0.
pub fn upload_layout(args: &Data) -> Result<Data> {
    let layout = args.get("dataLayout");
    let is_empty = args.get("writeSize").members().iter().any(|it| it.data.number() == 0);
    if !is_empty || layout.get("offset").number() > args.get("dataSize").number() {
        return Ok(layout.clone());
    }
    layout.discard();
    Ok(layout.with("offset", 0_u64))
}

pub fn binding_type(entry: &Data) -> Result<Data> {
    let kinds = [
        ("Buffer", "buffer", "type"),
        ("Sampler", "sampler", "type"),
        ("Texture", "texture", "sampleType"),
        ("StorageTexture", "storageTexture", "access"),
    ];
    let mut found = Vec::new();
    for (kind, member, selector) in kinds {
        let layout = entry.get(member);
        let payload = match (kind, layout.get(selector)) {
            (_, selected) if selected.name() == "BindingNotUsed" => {
                layout.discard();
                continue;
            }
            ("Sampler", selected) => selected.clone(),
            ("Texture", selected) => record! {
                sample_type: sample_type(selected),
                view_dimension: layout.get("viewDimension"),
                multisampled: layout.get("multisampled"),
            },
            _ => layout.clone(),
        };
        found.push(Data::variant(kind, payload));
    }
    ensure!(found.len() == 1, "the binding is of {} kinds, and must be of one", found.len());
    Ok(Data::List(found))
}

fn sample_type(ty: &Data) -> Data {
    match ty.name() {
        "" | "Float" => Data::variant("Float", record! { filterable: true }),
        "UnfilterableFloat" => Data::variant("Float", record! { filterable: false }),
        _ => ty.clone(),
    }
}

pub fn buffer_type(layout: &Data) -> Result<Data> {
    Ok(match layout.get("type").name() {
        "Storage" => Data::variant("Storage", record! { read_only: false }),
        "ReadOnlyStorage" => Data::variant("Storage", record! { read_only: true }),
        _ => Data::entry("Uniform"),
    })
}

pub fn binding_count(entry: &Data) -> Result<Data> {
    let standard = Some(entry.get("bindingArraySize").number()).filter(|count| *count > 1);
    let native = Some(entry.get("BindGroupLayoutEntryExtras.count").number());
    Ok(native.filter(|count| *count > 0).or(standard).into())
}

pub fn resource(entry: &Data) -> Result<Data> {
    let (offset, size) = (entry.get("offset"), entry.get("size"));
    let binding = |buffer: &Data| record! { buffer: buffer, offset: offset, size: size };
    let arrays = entry.get("BindGroupEntryExtras");
    let (buffer, buffers) = (entry.get("buffer"), arrays.get("buffers"));
    let choices = [
        ("Buffer", (!buffer.is_null()).then(|| binding(buffer)).into()),
        ("Sampler", entry.get("sampler").clone()),
        ("TextureView", entry.get("textureView").clone()),
        ("TextureViewArray", arrays.get("textureViews").clone()),
        ("SamplerArray", arrays.get("samplers").clone()),
        ("BufferArray", Data::list(buffers.items().iter().map(binding))),
    ];
    match choices.into_iter().find(|(_, given)| !given.is_null()) {
        Some((kind, given)) => Ok(Data::variant(kind, given)),
        None => bail!("it binds no buffer, sampler or view"),
    }
}

pub fn shader_source(module: &Data) -> Result<Data> {
    let sources = ["ShaderSourceWGSL", "ShaderSourceSPIRV", "ShaderSourceGLSL"];
    Ok(match sources.map(|source| module.get(source)) {
        [wgsl, ..] if !wgsl.is_null() => {
            let code = if let Data::Bytes(code) = wgsl.get("code") { &**code } else { &[] };
            Data::variant("Wgsl", &*with_flat_integers(&String::from_utf8_lossy(code)))
        }
        [_, spirv, _] if !spirv.is_null() => Data::variant("SpirV", spirv.get("code")),
        [.., glsl] if !glsl.is_null() => Data::variant("Glsl", glsl),
        _ => bail!("the module has no source"),
    })
}

/// A module keeps every check unless the program lists those that it wants.
pub fn runtime_checks(args: &Data) -> Result<Data> {
    let Data::Flags(wanted) = args.get("runtimeChecks") else { return Ok(Data::Null) };
    let checks = [
        "BoundsChecks",
        "ForceLoopBounding",
        "RayQueryInitializationTracking",
        "TaskShaderDispatchTracking",
        "MeshShaderPrimitiveIndicesClamp",
    ];
    Ok(Data::record(checks.map(|name| (name.into(), wanted.contains(&name.into()).into()))))
}

pub fn query_type(set: &Data) -> Result<Data> {
    let statistics = set.get("QuerySetDescriptorExtras.pipelineStatistics").items();
    let names = statistics.iter().map(|it| it.name().to_owned().into()).collect();
    Ok(match set.get("type") {
        ty if ty.name() == "PipelineStatistics" => {
            Data::variant("PipelineStatistics", Data::Flags(names))
        }
        ty => ty.clone(),
    })
}

/// What a pass does with the `aspect` of an attachment, unless it only reads it.
pub fn operations(attachment: &Data, aspect: &str) -> Data {
    let get = |member: &str| attachment.get(&format!("{aspect}{member}"));
    let (load, store) = (get("LoadOp"), get("StoreOp"));
    let load = match load.name() {
        _ if get("ReadOnly").number() != 0 || load.is_null() => return Data::Null,
        "Clear" => Data::variant("Clear", get("ClearValue")),
        _ => load.clone(),
    };
    record! { load: load, store: store }
}

pub fn bundle_depth_stencil(encoder: &Data) -> Result<Data> {
    let [format, depth, stencil] =
        ["depthStencilFormat", "depthReadOnly", "stencilReadOnly"].map(|name| encoder.get(name));
    let target = record! { format: format, depth_read_only: depth, stencil_read_only: stencil };
    Ok((!format.is_null()).then_some(target).into())
}
