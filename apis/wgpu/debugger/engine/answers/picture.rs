//! A texture's values at a moment.

use std::rc::Rc;

use apic_tools::anyhow::{Context as _, Result};
use apic_tools::replay::ImageChoice;
use apic_tools::texels::{Meaning, Number, Texels, float_json};
use serde_json::{Value as Json, json};

use super::{joined, spelled};
use crate::debugger::follow::*;
use crate::debugger::frame::{Bench, Variant};
use crate::debugger::query::At;
use crate::glue::contents::Image;
use crate::glue::contents::texels::Region;

/// One image of a texture.
#[derive(Clone)]
pub struct Subject {
    pub part: Part,
    pub image: Image,
}

impl Subject {
    pub fn new(resource: &Rc<Resource>, image: Image) -> Result<Self> {
        let texture = resource.real.texture().context("it is not a texture")?;
        let aspect = image.size_in(texture).and_then(|_| image.aspect_in(texture));
        let aspect = aspect.with_context(|| format!("cannot read {}", resource.name))?;
        let layer = if texture.dimension() == wgpu::TextureDimension::D3 { 0 } else { image.layer };
        let part = Part { resource: resource.clone(), mip: image.mip, layer };
        Ok(Self { part, image: Image { aspect, ..image } })
    }

    pub fn attached(view: &View, slice: Option<u32>) -> Result<Self> {
        let first = Image::first_of(&view.desc);
        Self::new(&view.parts.resource, Image { layer: slice.unwrap_or(first.layer), ..first })
    }

    pub fn chosen(bench: &Bench, object: u64, choice: &ImageChoice) -> Result<Self> {
        let (resource, view) = bench.frame.texture(object)?;
        let first = view.map(|view| Image::first_of(&view.desc)).unwrap_or_default();
        Self::new(&resource, first.moved_by(choice)?)
    }

    pub fn size(&self) -> Result<[u32; 2]> {
        let size =
            self.image.size_in(self.part.resource.real.texture().context("it is no texture")?)?;
        Ok([size.width, size.height])
    }

    /// Each sample's values, as the bench has them.
    pub fn read(&self, bench: &mut Bench, region: Region) -> Result<Vec<Texels>> {
        let resource = &self.part.resource;
        resource.gpu.texels(&bench.texture(resource)?, self.image, Some(region))
    }
}

pub fn describe_texture(resource: &Resource) -> Json {
    let describe = |texture: &wgpu::Texture| {
        json!({
            "texture": resource.name.json(),
            "format": spelled(texture.format()),
            "size": [texture.width(), texture.height(), texture.depth_or_array_layers()],
            "mips": texture.mip_level_count(),
            "samples": texture.sample_count(),
        })
    };
    resource.real.texture().map_or(Json::Null, describe)
}

fn first_target(bench: &Bench, at: At) -> Result<Subject> {
    let step = bench.frame.step(at)?;
    if let Some(targets) = step.pass().and_then(|pass| pass.targets.as_ref()) {
        let resolved = targets.colours.iter().flatten().next().and_then(|it| it.resolve.as_ref());
        let first = resolved.map(|view| (view, None)).or(targets.first());
        return first
            .context("the pass has no target")
            .and_then(|it| Subject::attached(it.0, it.1));
    }
    let part = step.written().find(|part| part.resource.real.texture().is_some());
    let Part { resource, mip, layer } = part.context("it writes no texture")?;
    Subject::new(resource, Image { mip: *mip, layer: *layer, ..Image::default() })
}

pub fn picture(
    bench: &mut Bench,
    at: At,
    object: Option<u64>,
    choice: &ImageChoice,
    fit: Option<u32>,
) -> Result<(Json, Texels)> {
    let subject = match object {
        Some(object) => Subject::chosen(bench, object, choice)?,
        None => {
            let Subject { part, image } = first_target(bench, at)?;
            Subject::new(&part.resource, image.moved_by(choice)?)?
        }
    };
    bench.show(&subject.part, at)?;
    let [width, height] = subject.size()?;
    let region = Region::fitted([width, height], fit);
    let texels = Texels::mean(subject.read(bench, region)?).context("it has no sample")?;
    let extremes = texels.extremes();
    let more = json!({
        "mip": subject.image.mip,
        "layer": subject.image.layer,
        "width": width,
        "height": height,
        "step": region.step,
        "range": extremes.range.map(|ends| ends.map(float_json)),
        "not_finite": extremes.not_finite,
    });
    Ok((joined(describe_texture(&subject.part.resource), more), texels))
}

pub fn coverage(bench: &mut Bench, at: At, fit: Option<u32>) -> Result<Texels> {
    let frame = bench.frame.clone();
    let (_, item, work) = frame.work(at)?;
    let size = first_target(bench, at)?.size()?;
    let Region { size: [width, height], step, .. } = Region::fitted(size, fit);
    bench.seek_inputs(at.step, item)?;
    // It is drawn at full size, since a smaller target would miss small triangles.
    let (mut words, mut y) = (vec![0; width as usize * height as usize], 0);
    let take = |row: &[u8]| {
        if row.iter().fold(0, |any, texel| any | texel) != 0 {
            let reduced = &mut words[(y / step) as usize * width as usize..];
            for (word, texels) in reduced.iter_mut().zip(row.chunks(step as usize)) {
                *word |= u32::from(texels.contains(&1));
            }
        }
        y += 1;
    };
    let draw = |pass: &mut wgpu::RenderPass<'_>| bench.draw(pass, work, Variant::Mask, None);
    work.pipeline.gpu.render(Variant::MASK_FORMAT, size, draw, take)?;
    bench.spoil_stores(at.step);
    Ok(Texels { width, height, channels: 1, number: Number::Uint, meaning: Meaning::Level, words })
}
