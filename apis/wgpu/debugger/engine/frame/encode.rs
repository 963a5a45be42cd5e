//! Encodes a step again, on the bench's copies.

use std::ops::Range;

use apic_tools::anyhow::{Result, bail};
use wgpu::{LoadOp, StoreOp};

use super::{Bench, Variant};
use crate::debugger::follow::*;
use crate::glue::contents::Reader;
use crate::shared;

/// How to run some of a pass.
#[derive(Clone, Copy, Default)]
pub struct Run<'r> {
    /// Whether the pass ends here, and so discards what it was recorded to.
    pub is_end: bool,
    /// Its queries get four times: just before the pass, at its start, at its end, and a spare.
    pub timestamps: Option<&'r wgpu::QuerySet>,
    pub occlusion: Option<&'r wgpu::QuerySet>,
}

impl Bench {
    pub(super) fn run(&mut self, position: usize, items: Range<usize>, run: Run<'_>) -> Result<()> {
        let frame = self.frame.clone();
        let step = &frame.steps[position];
        step.gpu.submit(|encoder| {
            run.timestamps.into_iter().for_each(|set| lead_in(encoder, set));
            match &step.command {
                _ if !step.has_run => Ok(()),
                Command::Note(_) | Command::Build(_) | Command::Rays(_) => Ok(()),
                Command::Transfer(transfer) => self.transfer(&step.gpu, encoder, transfer),
                Command::Pass(Pass { targets: Some(targets), items: all, .. }) => {
                    let pass = &mut self.begin(encoder, targets, items.start == 0, run)?;
                    let mut works = all[items].iter().filter_map(Item::work);
                    works.try_for_each(|work| self.draw(pass, work, Variant::Recorded, None))
                }
                Command::Pass(Pass { items: all, .. }) => {
                    let pass = &mut encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
                        label: None,
                        timestamp_writes: run.timestamps.map(|query_set| {
                            wgpu::ComputePassTimestampWrites {
                                query_set,
                                beginning_of_pass_write_index: Some(1),
                                end_of_pass_write_index: Some(2),
                            }
                        }),
                    });
                    all[items]
                        .iter()
                        .filter_map(Item::work)
                        .try_for_each(|it| self.dispatch(pass, it))
                }
            }
        })
    }

    /// Starts a render pass, or with `is_start` false takes one up again.
    pub fn begin(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        targets: &Targets,
        is_start: bool,
        run: Run<'_>,
    ) -> Result<wgpu::RenderPass<'static>> {
        fn ops<V: Default>(
            it: wgpu::Operations<V>,
            starts: bool,
            ends: bool,
        ) -> wgpu::Operations<V> {
            let load = match it.load {
                LoadOp::DontCare(_) if starts => LoadOp::Clear(V::default()),
                load if starts => load,
                _ => LoadOp::Load,
            };
            wgpu::Operations { load, store: if ends { it.store } else { StoreOp::Store } }
        }
        let mut views = Vec::new();
        for colour in targets.colours.iter().flatten() {
            let resolve = colour.resolve.as_ref().map(|view| self.view(view)).transpose()?;
            views.push((self.view(&colour.view)?, resolve));
        }
        let mut views = views.iter();
        let colours = targets.colours.iter().map(|colour| {
            let (colour, (view, resolve)) = (colour.as_ref()?, views.next()?);
            Some(wgpu::RenderPassColorAttachment {
                view,
                depth_slice: colour.slice,
                resolve_target: resolve.as_ref(),
                ops: ops(colour.ops, is_start, run.is_end),
            })
        });
        let depth_view = targets.depth.as_ref().map(|depth| self.view(&depth.view)).transpose()?;
        let depth = targets.depth.as_ref().zip(depth_view.as_ref());
        let pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: None,
            color_attachments: &colours.collect::<Vec<_>>(),
            depth_stencil_attachment: depth.map(|(it, view)| {
                wgpu::RenderPassDepthStencilAttachment {
                    view,
                    depth_ops: it.depth.map(|it| ops(it, is_start, run.is_end)),
                    stencil_ops: it.stencil.map(|it| ops(it, is_start, run.is_end)),
                }
            }),
            timestamp_writes: run.timestamps.map(|query_set| wgpu::RenderPassTimestampWrites {
                query_set,
                beginning_of_pass_write_index: Some(1),
                end_of_pass_write_index: Some(2),
            }),
            occlusion_query_set: run.occlusion,
            multiview_mask: targets.multiview,
        });
        Ok(pass.forget_lifetime())
    }

    /// Encodes a draw with all of its state. With a pixel, that is its scissor.
    pub fn draw(
        &mut self,
        pass: &mut wgpu::RenderPass<'_>,
        work: &Work,
        variant: Variant,
        pixel: Option<[u32; 2]>,
    ) -> Result<()> {
        self.bind(pass, work, variant)?;
        let Fixed { viewport, scissor, stencil_reference, blend_constant } = work.fixed;
        if let Some([x, y, width, height, near, far]) = viewport {
            pass.set_viewport(x, y, width, height, near, far);
        }
        if let Some([x, y, width, height]) = pixel.map(|[x, y]| [x, y, 1, 1]).or(scissor) {
            pass.set_scissor_rect(x, y, width, height);
        }
        pass.set_stencil_reference(stencil_reference);
        blend_constant.into_iter().for_each(|colour| pass.set_blend_constant(colour));
        if let Some((slice, format)) = work.bound.indices.as_ref().filter(|_| work.is_indexed()) {
            let buffer = &self.buffer(&slice.buffer)?;
            pass.set_index_buffer(shared::slice(buffer, slice.offset, slice.size), *format);
        }
        let Indirect { kind, buffer, offset, count, counter } = match work.launch.clone() {
            Launch::Indirect(indirect) => indirect,
            Launch::Direct(arguments) => {
                match arguments {
                    Arguments::Workgroups([x, y, z]) => pass.draw_mesh_tasks(x, y, z),
                    Arguments::Draw { elements, base_vertex: Some(base), instances } => {
                        pass.draw_indexed(elements, base, instances);
                    }
                    Arguments::Draw { elements, instances, .. } => pass.draw(elements, instances),
                }
                return Ok(());
            }
        };
        let buffer = &self.buffer(&buffer)?;
        let Some((counter, at)) = counter else {
            match kind {
                IndirectKind::Draw => pass.multi_draw_indirect(buffer, offset, count),
                IndirectKind::Indexed => pass.multi_draw_indexed_indirect(buffer, offset, count),
                IndirectKind::Workgroups => {
                    pass.multi_draw_mesh_tasks_indirect(buffer, offset, count)
                }
            }
            return Ok(());
        };
        let draw = match kind {
            IndirectKind::Draw => wgpu::RenderPass::multi_draw_indirect_count,
            IndirectKind::Indexed => wgpu::RenderPass::multi_draw_indexed_indirect_count,
            IndirectKind::Workgroups => wgpu::RenderPass::multi_draw_mesh_tasks_indirect_count,
        };
        draw(pass, buffer, offset, &self.buffer(&counter)?, at, count);
        Ok(())
    }

    /// Sets a draw's pipeline, and all that its vertex shader reads.
    pub fn bind(
        &mut self,
        pass: &mut wgpu::RenderPass<'_>,
        work: &Work,
        variant: Variant,
    ) -> Result<()> {
        let built = self.pipelines.get(&work.pipeline, variant)?;
        let RealPipeline::Render(pipeline) = &built.pipeline.real else { bail!("it is no draw") };
        pass.set_pipeline(pipeline);
        for (index, group, offsets) in self.groups(work, &built)? {
            pass.set_bind_group(index, &group, offsets);
        }
        built.immediates(work).into_iter().for_each(|data| pass.set_immediates(0, &data));
        for (slot, _, slice) in work.vertex_buffers() {
            let buffer = &self.buffer(&slice.buffer)?;
            pass.set_vertex_buffer(slot, shared::slice(buffer, slice.offset, slice.size));
        }
        Ok(())
    }

    fn dispatch(&mut self, pass: &mut wgpu::ComputePass<'_>, work: &Work) -> Result<()> {
        let built = self.pipelines.get(&work.pipeline, Variant::Recorded)?;
        let RealPipeline::Compute(pipeline) = &built.pipeline.real else {
            bail!("it is no dispatch")
        };
        pass.set_pipeline(pipeline);
        for (index, group, offsets) in self.groups(work, &built)? {
            pass.set_bind_group(index, &group, offsets);
        }
        built.immediates(work).into_iter().for_each(|data| pass.set_immediates(0, &data));
        match &work.launch {
            Launch::Direct(Arguments::Workgroups([x, y, z])) => {
                pass.dispatch_workgroups(*x, *y, *z)
            }
            Launch::Direct(_) => bail!("it is no dispatch"),
            Launch::Indirect(it) => {
                pass.dispatch_workgroups_indirect(&self.buffer(&it.buffer)?, it.offset)
            }
        }
        Ok(())
    }

    fn transfer(
        &mut self,
        gpu: &Reader,
        encoder: &mut wgpu::CommandEncoder,
        transfer: &Transfer,
    ) -> Result<()> {
        fn texels<'t>(
            texture: &'t wgpu::Texture,
            place: &TexelPlace,
        ) -> wgpu::TexelCopyTextureInfo<'t> {
            let TexelPlace { mip, origin, aspect, .. } = *place;
            wgpu::TexelCopyTextureInfo { texture, mip_level: mip, origin, aspect }
        }
        match transfer {
            Transfer::Buffers { from, to, size } => {
                let (source, target) = (self.buffer(&from.0)?, self.buffer(&to.0)?);
                encoder.copy_buffer_to_buffer(&source, from.1, &target, to.1, *size);
            }
            Transfer::BufferToTexture((buffer, layout), to, size) => {
                let rows =
                    wgpu::TexelCopyBufferInfo { buffer: &self.buffer(buffer)?, layout: *layout };
                encoder.copy_buffer_to_texture(
                    rows,
                    texels(&self.texture(&to.texture)?, to),
                    *size,
                );
            }
            Transfer::TextureToBuffer(from, (buffer, layout), size) => {
                let rows =
                    wgpu::TexelCopyBufferInfo { buffer: &self.buffer(buffer)?, layout: *layout };
                encoder.copy_texture_to_buffer(
                    texels(&self.texture(&from.texture)?, from),
                    rows,
                    *size,
                );
            }
            Transfer::Textures(from, to, size) => {
                let (source, target) = (self.texture(&from.texture)?, self.texture(&to.texture)?);
                encoder.copy_texture_to_texture(texels(&source, from), texels(&target, to), *size);
            }
            Transfer::Upload((data, layout), to, size) => {
                gpu.queue.write_texture(
                    texels(&self.texture(&to.texture)?, to),
                    data,
                    *layout,
                    *size,
                );
            }
            Transfer::ClearBuffer(buffer, offset, size) => {
                encoder.clear_buffer(&self.buffer(buffer)?, *offset, *size);
            }
            Transfer::ClearTexture(texture, range) => {
                encoder.clear_texture(&self.texture(texture)?, range)
            }
            Transfer::Queries(results, (buffer, offset)) => {
                let target = &self.buffer(buffer)?;
                encoder.copy_buffer_to_buffer(results, 0, target, *offset, results.size());
            }
        }
        Ok(())
    }
}

/// Takes a time in a pass of its own. Some drivers, such as lavapipe 22, take a pass's first
/// timestamp only after its dispatches and vertex shaders have run. They take the timestamp at a
/// pass's end only on reaching the next such, hence the spare.
fn lead_in(encoder: &mut wgpu::CommandEncoder, query_set: &wgpu::QuerySet) {
    for query in [0, 3] {
        let timestamp_writes = Some(wgpu::ComputePassTimestampWrites {
            query_set,
            beginning_of_pass_write_index: None,
            end_of_pass_write_index: Some(query),
        });
        encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes });
    }
}
