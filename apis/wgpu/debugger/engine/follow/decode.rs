//! Reads one call on an encoder or a pass as the command that it adds.

use apic_record::Decoder;
use apic_tools::anyhow::{Context as _, Result, ensure};

use super::Catalog;
use super::commands::*;
use crate::glue::{self, Context};
use crate::read;

pub fn note(method: &str, input: &mut Decoder<'_>) -> Result<Option<Note>> {
    Ok(match method {
        "push_debug_group" => Some(Note::Group(input.string()?.to_owned())),
        "pop_debug_group" => Some(Note::GroupEnd),
        "insert_debug_marker" => Some(Note::Marker(input.string()?.to_owned())),
        _ => None,
    })
}

pub fn launch(
    method: &str,
    input: &mut Decoder<'_>,
    known: &Catalog,
    cx: Context<'_>,
) -> Result<Launch> {
    let kind = match method {
        _ if method.contains("indexed") => IndirectKind::Indexed,
        _ if method.contains("mesh") || method.contains("workgroups") => IndirectKind::Workgroups,
        _ => IndirectKind::Draw,
    };
    if method.contains("indirect") {
        let mut place = || -> Result<_> { Ok((known.buffers.get(input.handle()?)?, input.u64()?)) };
        let (buffer, offset) = place()?;
        let counter = method.ends_with("count").then(place).transpose()?;
        let count = if method.starts_with("multi") { input.u32()? } else { 1 };
        return Ok(Launch::Indirect(Indirect { kind, buffer, offset, count, counter }));
    }
    Ok(Launch::Direct(match kind {
        IndirectKind::Workgroups => Arguments::Workgroups(glue::array(input, Decoder::u32)?),
        _ => Arguments::Draw {
            elements: read::range32(input, cx)?,
            base_vertex: (kind == IndirectKind::Indexed).then(|| input.i32()).transpose()?,
            instances: read::range32(input, cx)?,
        },
    }))
}

pub fn targets(desc: &wgpu::RenderPassDescriptor<'_>, known: &Catalog) -> Result<Targets> {
    let colour = |it: &wgpu::RenderPassColorAttachment<'_>| -> Result<_> {
        let resolve = it.resolve_target.map(|view| known.views.of(view)).transpose()?;
        Ok(Colour { view: known.views.of(it.view)?, slice: it.depth_slice, resolve, ops: it.ops })
    };
    let depth = |it: &wgpu::RenderPassDepthStencilAttachment<'_>| -> Result<_> {
        Ok(Depth { view: known.views.of(it.view)?, depth: it.depth_ops, stencil: it.stencil_ops })
    };
    let colours = desc.color_attachments.iter().map(|it| it.as_ref().map(colour).transpose());
    Ok(Targets {
        colours: colours.collect::<Result<_>>()?,
        depth: desc.depth_stencil_attachment.as_ref().map(depth).transpose()?,
        multiview: desc.multiview_mask,
    })
}

pub fn texel_place(
    input: &mut Decoder<'_>,
    known: &Catalog,
    cx: Context<'_>,
) -> Result<TexelPlace> {
    let wgpu::TexelCopyTextureInfo { texture, mip_level, origin, aspect } =
        read::texel_copy_texture_info(input, cx)?;
    Ok(TexelPlace { texture: known.textures.of(texture)?, mip: mip_level, origin, aspect })
}

/// What a call on an encoder does, if it begins no pass.
pub fn command(
    method: &str,
    input: &mut Decoder<'_>,
    known: &Catalog,
    cx: Context<'_>,
) -> Result<Command> {
    let place = |input: &mut Decoder<'_>| -> Result<_> {
        Ok((known.buffers.get(input.handle()?)?, input.u64()?))
    };
    let rows = |input: &mut Decoder<'_>| -> Result<_> {
        let rows = read::texel_copy_buffer_info(input, cx)?;
        Ok((known.buffers.of(rows.buffer)?, rows.layout))
    };
    let texels = |input: &mut Decoder<'_>| texel_place(input, known, cx);
    Ok(Command::Transfer(match method {
        "copy_buffer_to_buffer" => Transfer::Buffers {
            from: place(input)?,
            to: place(input)?,
            size: input.option(Decoder::u64)?,
        },
        "copy_buffer_to_texture" => {
            Transfer::BufferToTexture(rows(input)?, texels(input)?, read::extent3d(input, cx)?)
        }
        "copy_texture_to_buffer" => {
            Transfer::TextureToBuffer(texels(input)?, rows(input)?, read::extent3d(input, cx)?)
        }
        "copy_texture_to_texture" => {
            Transfer::Textures(texels(input)?, texels(input)?, read::extent3d(input, cx)?)
        }
        "clear_buffer" => {
            let (buffer, offset) = place(input)?;
            Transfer::ClearBuffer(buffer, offset, input.option(Decoder::u64)?)
        }
        "clear_texture" => {
            let texture = known.textures.get(input.handle()?)?;
            Transfer::ClearTexture(texture, read::image_subresource_range(input, cx)?)
        }
        "resolve_query_set" => {
            let each = known.query_sizes.get(&input.handle()?).context("the set is invalid")?;
            let (_, count, (to, offset)) = (input.u32()?, input.u32()?, place(input)?);
            let (size, room) =
                (each * u64::from(count), to.real.buffer().map_or(0, |it| it.size()));
            ensure!(size <= room.saturating_sub(offset), "the results do not fit");
            let usage = wgpu::BufferUsages::COPY_SRC | wgpu::BufferUsages::COPY_DST;
            Transfer::Queries(to.gpu.new_buffer(size, usage), (to, offset))
        }
        "build_acceleration_structures" => {
            input.list(|input| read::blas_build_entry(input, cx))?;
            return Ok(Command::Build(input.list(|input| glue::read::tlas_build(input, cx))?));
        }
        _ => return Ok(Command::Note(Note::Other)),
    }))
}
