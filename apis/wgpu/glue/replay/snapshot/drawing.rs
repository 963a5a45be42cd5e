//! Restoring depth and multisampled textures, to which wgpu copies nothing.
//!
//! Each sample's values are uploaded to a plain texture, and a triangle draws them to the target.
//! A shader cannot write stencil, so there is a draw for each stencil value that occurs.

use std::collections::BTreeSet;

use apic_tools::anyhow::{Context as _, Result};
use apic_tools::data::Data;
use apic_tools::record;
use apic_tools::snapshot::Restoring;
use apic_tools::texels::Number;
use wgpu::{TextureAspect, TextureFormat};

use super::super::contents::Image;
use super::depth24::Rounding;
use super::texture::Upload;
use super::{Reader, Target, is_zero};

const LABEL: &str = "snapshot";

pub struct Drawing {
    format: TextureFormat,
    sample_count: u32,
    /// What a colour's channels are.
    number: Number,
    /// The words of each texel: its channels, or its depth and its stencil.
    words: usize,
    samples: Vec<Sample>,
}

struct Sample {
    image: Image,
    index: u32,
    values: Upload,
    stencils: BTreeSet<u32>,
}

impl Drawing {
    pub fn read(reader: &Reader, texture: &wgpu::Texture, images: &[Image]) -> Result<Self> {
        let (format, sample_count) = (texture.format(), texture.sample_count());
        let words = usize::from(format.components()).next_power_of_two();
        let mut drawing =
            Self { format, sample_count, number: Number::Float, words, samples: Vec::new() };
        let rounding = Rounding::of(reader, format)?;
        for &image in images {
            let samples = reader.texels(texture, image, None)?;
            let stencil = Image { aspect: TextureAspect::StencilOnly, ..image };
            let stencil = (format.is_combined_depth_stencil_format())
                .then(|| reader.texels(texture, stencil, None));
            let mut stencil = stencil.transpose()?.into_iter().flatten();
            drawing.number = samples.first().context("it has no samples")?.number;
            let size = image.size_in(texture)?;
            for (index, sample) in (0..).zip(samples) {
                let mut texels = Vec::from_iter(sample.padded());
                let stencil = stencil.next().map(|it| it.words).unwrap_or_default();
                texels.iter_mut().zip(stencil).for_each(|(texel, stencil)| texel[1] = stencil);
                rounding.iter().try_for_each(|it| it.undo(size, &mut texels))?;
                let texels = texels.iter().map(|texel| &texel[..words]);
                let stencils = match format.has_stencil_aspect() {
                    true => texels.clone().map(|texel| texel[words - 1]).collect(),
                    false => BTreeSet::from([0]),
                };
                let values = Upload {
                    first: Image::default(),
                    size,
                    block_height: 1,
                    is_depth_or_stencil: false,
                    bytes: texels.flatten().flat_map(|word| word.to_le_bytes()).collect(),
                };
                drawing.samples.push(Sample { image, index, values, stencils });
            }
        }
        Ok(drawing)
    }

    pub fn restore(&self, target: &Target, is_new: bool, out: &mut Restoring) -> Result<()> {
        let images = self.samples.chunks(self.sample_count as usize);
        let is_needed =
            |image: &&[Sample]| !is_new || !image.iter().all(|it| is_zero(&it.values.bytes));
        let samples = Vec::from_iter(images.filter(is_needed).flatten());
        if samples.is_empty() {
            return Ok(());
        }
        let source = Data::variant("Wgsl", &*self.shader());
        let module = record! { desc: record! { label: LABEL, source: source } };
        let module = out.make("Device.create_shader_module", target.device, module)?;
        let pipeline = record! { desc: self.pipeline(target, module) };
        let pipeline = out.make("Device.create_render_pipeline", target.device, pipeline)?;
        let layout = out.make("RenderPipeline.get_bind_group_layout", pipeline, Data::Null)?;
        for sample in samples {
            self.draw(target, sample, [pipeline, layout], out)?;
        }
        drop_all(
            &[
                ("BindGroupLayout.drop", layout),
                ("RenderPipeline.drop", pipeline),
                ("ShaderModule.drop", module),
            ],
            out,
        )
    }

    fn draw(
        &self,
        target: &Target,
        sample: &Sample,
        [pipeline, layout]: [u64; 2],
        out: &mut Restoring,
    ) -> Result<()> {
        let wgpu::Extent3d { width, height, .. } = sample.values.size;
        let format = ["R32Uint", "Rg32Uint", "Rgba32Uint"][self.words / 2];
        let desc = record! {
            label: LABEL,
            size: record! { width: width, height: height, depth_or_array_layers: 1_u32 },
            mip_level_count: 1_u32,
            sample_count: 1_u32,
            dimension: Data::entry("D2"),
            format: Data::entry(format),
            usage: Data::Flags(vec!["COPY_DST".into(), "TEXTURE_BINDING".into()]),
        };
        let values = out.make("Device.create_texture", target.device, record! { desc: desc })?;
        sample.values.write(target.queue, values, out)?;
        let source = out.make("Texture.create_view", values, Data::Null)?;
        let entry = record! { resource: Data::variant("TextureView", source) };
        let desc = record! { layout: layout, entries: Data::list([entry]) };
        let group = out.make("Device.create_bind_group", target.device, record! { desc: desc })?;
        let desc = record! {
            dimension: Data::entry("D2"),
            base_mip_level: sample.image.mip,
            mip_level_count: 1_u32,
            base_array_layer: sample.image.layer,
            array_layer_count: 1_u32,
        };
        let view = out.make("Texture.create_view", target.id, record! { desc: desc })?;

        target.encode(out, |encoder, out| {
            let desc = record! { desc: self.pass(view, sample.index == 0) };
            let pass = out.make("CommandEncoder.begin_render_pass", encoder, desc)?;
            out.call("RenderPass.set_pipeline", pass, record! { pipeline: pipeline })?;
            out.call("RenderPass.set_bind_group", pass, record! { bind_group: group })?;
            for &stencil in &sample.stencils {
                if self.format.has_stencil_aspect() {
                    out.call(
                        "RenderPass.set_stencil_reference",
                        pass,
                        record! { reference: stencil },
                    )?;
                }
                let start = (sample.index << 8 | stencil) * 3;
                let vertices = record! { start: start, end: start + 3 };
                let args = record! { vertices: vertices, instances: record! { end: 1_u32 } };
                out.call("RenderPass.draw", pass, args)?;
            }
            out.call("RenderPass.drop", pass, Data::Null)
        })?;
        let made = [
            ("TextureView.drop", view),
            ("BindGroup.drop", group),
            ("TextureView.drop", source),
            ("Texture.drop", values),
        ];
        drop_all(&made, out)
    }

    fn pass(&self, view: u64, clears: bool) -> Data {
        let load = Data::entry(if clears { "Clear" } else { "Load" });
        let ops = record! { load: load, store: Data::entry("Store") };
        if self.format.has_color_aspect() {
            let attachment = record! { view: view, ops: ops };
            return record! { label: LABEL, color_attachments: Data::list([attachment]) };
        }
        let attachment = record! {
            view: view,
            depth_ops: self.format.has_depth_aspect().then_some(&ops),
            stencil_ops: self.format.has_stencil_aspect().then_some(&ops),
        };
        record! { label: LABEL, depth_stencil_attachment: attachment }
    }

    fn pipeline(&self, target: &Target, module: u64) -> Data {
        let format = target.creation.get("desc.format");
        let channels = ["RED", "GREEN", "BLUE", "ALPHA"].map(Into::into).into();
        let colour = record! { format: format, write_mask: Data::Flags(channels) };
        let face = record! { pass_op: Data::entry("Replace") };
        let stencil = record! { front: &face, back: &face, write_mask: 0xFF_u32 };
        let (has_colour, has_depth) =
            (self.format.has_color_aspect(), self.format.has_depth_aspect());
        let depth_stencil = record! {
            format: format,
            depth_write_enabled: has_depth.then_some(true),
            depth_compare: has_depth.then(|| Data::entry("Always")),
            stencil: self.format.has_stencil_aspect().then_some(stencil),
        };
        record! {
            label: LABEL,
            vertex: record! { module: module },
            depth_stencil: (!has_colour).then_some(depth_stencil),
            multisample: record! { count: self.sample_count },
            fragment: record! { module: module, targets: Data::list(has_colour.then_some(colour)) },
        }
    }

    /// A triangle's number says which sample and which stencil value it is for.
    fn shader(&self) -> String {
        let scalar = match self.number {
            Number::Float => "f32",
            Number::Uint => "u32",
            Number::Sint => "i32",
        };
        let colour = format!("@location(0) colour: vec4<{scalar}>");
        let outputs = [
            (self.format.has_color_aspect(), &*colour, &*format!("bitcast<vec4<{scalar}>>(texel)")),
            (
                self.format.has_depth_aspect(),
                "@builtin(frag_depth) depth: f32",
                "bitcast<f32>(texel.x)",
            ),
            (
                self.sample_count > 1,
                "@builtin(sample_mask) mask: u32",
                "1u << (point.triangle >> 8)",
            ),
        ];
        let outputs = outputs.into_iter().filter(|output| output.0);
        let (members, values): (Vec<_>, Vec<_>) = outputs.map(|it| (it.1, it.2)).unzip();
        let (members, values, last) = (members.join(", "), values.join(", "), self.words - 1);
        let test = match self.format.has_stencil_aspect() {
            true => format!("\n    if texel[{last}] != (point.triangle & 255) {{ discard; }}"),
            false => String::new(),
        };
        format!(
            "@group(0) @binding(0) var values: texture_2d<u32>;
struct Point {{ @builtin(position) at: vec4f, @location(0) @interpolate(flat) triangle: u32 }}
struct Fragment {{ {members} }}
@vertex fn corner(@builtin(vertex_index) index: u32) -> Point {{
    let corner = index % 3;
    return Point(vec4f(f32(corner & 1) * 4 - 1, f32(corner >> 1) * 4 - 1, 0, 1), index / 3);
}}
@fragment fn restore(point: Point) -> Fragment {{
    let texel = textureLoad(values, vec2u(point.at.xy), 0);{test}
    return Fragment({values});
}}
"
        )
    }
}

fn drop_all(objects: &[(&'static str, u64)], out: &mut Restoring) -> Result<()> {
    objects.iter().try_for_each(|(drop, id)| out.call(drop, *id, Data::Null))
}
