//! The `@glue` types, and the values that people who write wgpu spell more briefly.

use apic_tools::anyhow::Result;
use apic_tools::export::rust::{Access, Expr, Typed, Writer};

/// Red, green, blue and alpha, as `ColorWrites`.
const ALL_CHANNELS: u64 = 0b1111;

/// More attributes than this would not fit on the macro's one line.
const FEW_ATTRIBUTES: usize = 3;

pub fn value(writer: &mut Writer, name: &str, typed: Typed) -> Result<Option<Expr>> {
    let token = || Expr::Unsafe(Expr::call(format!("{name}::enabled"), []).into());
    let mut member = |field| writer.program.object(typed.get(field)?.number()?, Access::Shares);
    Ok(Some(match name {
        "TexelCopyTextureInfo" if typed.has_defaults(&["mip_level", "origin", "aspect"]) => {
            member("texture")?.method("as_image_copy", [])
        }
        "BindingResource" => match typed.get("Buffer") {
            Ok(binding) if binding.has_defaults(&["offset", "size"]) => {
                let buffer = binding.get("buffer")?.number()?;
                writer.program.object(buffer, Access::Shares)?.method("as_entire_binding", [])
            }
            _ => return Ok(None),
        },
        "BlendComponent"
            if typed.has_defaults(&["src_factor", "operation"])
                && typed.get("dst_factor")?.entry()? == "OneMinusSrcAlpha" =>
        {
            Expr::atom("BlendComponent::OVER")
        }
        "ColorTargetState"
            if typed.has_defaults(&["blend"])
                && typed.get("write_mask")?.number()? == ALL_CHANNELS =>
        {
            writer.value(typed.get("format")?, &[])?.method("into", [])
        }
        "VertexBufferLayout" => return vertex_buffer_layout(writer, typed),

        "Features" => features(writer, typed)?,
        "ExperimentalFeatures" | "LoadOpDontCare" => token(),
        "NagaModule" => {
            let module =
                Expr::call("serde_json::from_str", [writer.source(typed.text()?, "json")?]);
            Expr::call("std::borrow::Cow::Owned", [module.unwrapped()])
        }
        "TlasBuild" => tlas_build(writer, typed)?,
        _ => return Ok(None),
    }))
}

/// Leaves out the features that this version of wgpu does not have.
fn features(writer: &Writer, names: Typed) -> Result<Expr> {
    let major = crate::MAJORS.iter().find(|(major, ..)| *major == writer.spelling.major);
    let mut flags = Vec::new();
    for name in names.items().map(Typed::text) {
        let name = name?;
        flags.extend(major.filter(|(.., has)| has(name)).map(|_| format!("Features::{name}")));
    }
    Ok(if flags.is_empty() { Expr::call("Features::empty", []) } else { Expr::Or(flags) })
}

/// A layout whose attributes follow each other without gaps.
fn vertex_buffer_layout(writer: &mut Writer, layout: Typed) -> Result<Option<Expr>> {
    let (mut attributes, mut end) = (Vec::new(), 0);
    for attribute in layout.get("attributes")?.items() {
        let format = attribute.get("format")?.entry()?;
        match vertex_size(format) {
            Some(size) if attribute.get("offset")?.number()? == end => end += size,
            _ => return Ok(None),
        }
        attributes.push(format!("{} => {format}", attribute.get("shader_location")?.number()?));
    }
    if !(1..=FEW_ATTRIBUTES).contains(&attributes.len()) {
        return Ok(None);
    }
    let mut field = |name| writer.value(layout.get(name)?, &[]).map(|value| (name, value));
    let attributes = Expr::Atom(format!("&vertex_attr_array![{}]", attributes.join(", ")));
    let fields = [field("array_stride")?, field("step_mode")?, ("attributes", attributes)];
    Ok(Some(Expr::fields("VertexBufferLayout", fields)))
}

/// The size of a format with a name such as `Uint32` or `Float16x4`.
fn vertex_size(format: &str) -> Option<u64> {
    let shape = format.trim_start_matches(char::is_alphabetic);
    let (bits, count) = shape.split_once('x').unwrap_or((shape, "1"));
    Some(bits.parse::<u64>().ok()? / 8 * count.parse::<u64>().ok()?)
}

/// Sets the instances of a TLAS, and gives it.
fn tlas_build(writer: &mut Writer, build: Typed) -> Result<Expr> {
    let id = build.get("tlas")?.number()?;
    for (position, slot) in build.get("instances")?.items().enumerate() {
        let mut value = Expr::atom("None");
        if let Some(instance) = slot.items().next() {
            let arguments = tlas_instance(writer, instance)?;
            value = Expr::call("TlasInstance::new", arguments).some();
        }
        let tlas = writer.program.object(id, Access::Mutates)?;
        let place = Expr::Around("", tlas.into(), format!("[{position}]"));
        writer.program.run(Expr::Assign(place.into(), value.into()));
    }
    writer.program.object(id, Access::Shares)
}

/// The arguments of `TlasInstance::new`.
fn tlas_instance(writer: &mut Writer, instance: Typed) -> Result<Vec<Expr>> {
    let mut arguments = Vec::new();
    for field in ["blas", "transform", "custom_data", "mask"] {
        arguments.push(writer.value(instance.get(field)?, &[])?);
    }
    let index = instance.get("intersection_index")?.number()?;
    let flags = instance.get("flags")?.number()?;
    if writer.spelling.major > 30 {
        let from_bits = "AccelerationStructureInstanceFlags::from_bits_truncate";
        arguments.extend([Expr::atom(index), Expr::call(from_bits, [Expr::atom(flags)])]);
    } else if (index, flags) != (0, 0) {
        return Err(writer.absent("a TLAS instance's intersection index and flags"));
    }
    Ok(arguments)
}
