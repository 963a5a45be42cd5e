//! Gathers the calls on encoders, passes and bundles into commands.

use std::collections::HashMap;
use std::rc::Rc;

use apic_record::Decoder;
use apic_tools::Call;
use apic_tools::anyhow::{Context as _, Result, ensure};

use super::commands::*;
use super::{Catalog, Finished, Pipeline, Slice};
use crate::glue::Context;
use crate::{read, shared};

/// More than any device allows.
const MOST_IMMEDIATES: usize = 1 << 16;

pub type Commands = Vec<(Origin, Command)>;

#[derive(Default)]
pub struct Encoders {
    /// By the id of an encoder.
    pub lists: HashMap<u64, Commands>,
    /// By the id of a command buffer.
    pub finished: HashMap<u64, Finished>,
    /// Passes and bundle encoders.
    open: HashMap<u64, Open>,
    bundles: HashMap<u64, Vec<Item>>,
}

#[derive(Default)]
struct Open {
    /// A pass's encoder, label and targets.
    pass: Option<(u64, Option<String>, Option<Targets>)>,
    items: Vec<Item>,
    pipeline: Option<Rc<Pipeline>>,
    bound: Rc<Bindings>,
    fixed: Fixed,
}

pub fn origin(call: &Call<'_>) -> Origin {
    Origin { index: call.index, command: call.command, receiver: call.receiver }
}

impl Encoders {
    /// Follows a call that has been made. One that names an invalid object is only listed, since
    /// wgpu will refuse its encoder.
    pub fn follow(
        &mut self,
        call: &Call<'_>,
        (ty, method): (&str, &str),
        known: &Catalog,
        cx: Context<'_>,
    ) -> Result<()> {
        let (input, this) = (&mut call.decoder(), call.receiver);
        match (ty, method) {
            ("Device", "create_render_bundle_encoder") => {
                read::render_bundle_encoder_descriptor(input, cx)?;
                self.open.insert(input.handle()?, Open::default());
            }
            ("RenderBundleEncoder", "finish") => {
                read::render_bundle_descriptor(input, cx)?;
                self.bundles
                    .insert(input.handle()?, self.open.remove(&this).unwrap_or_default().items);
            }
            ("RenderBundle", "drop") => _ = self.bundles.remove(&this),
            ("CommandEncoder", "drop") => _ = self.lists.remove(&this),
            ("CommandBuffer", "drop") => _ = self.finished.remove(&this),
            ("CommandEncoder", "finish") => {
                let commands = self.lists.remove(&this).unwrap_or_default();
                self.finished.insert(input.handle()?, Finished::now(commands));
            }
            ("CommandEncoder", "begin_compute_pass") => {
                let label = read::compute_pass_descriptor(input, cx)?.label;
                self.begin(call, input.handle()?, label, None);
            }
            ("CommandEncoder", "begin_render_pass") => {
                let desc = read::render_pass_descriptor(input, cx)?;
                let targets = targets(&desc, known).unwrap_or_default();
                self.begin(call, input.handle()?, desc.label, Some(targets));
            }
            ("CommandEncoder", _) => {
                let command = match note(method, input)? {
                    Some(note) => Command::Note(note),
                    None => (transfer(method, input, known, cx).ok().flatten())
                        .map_or(Command::Note(Note::Other), Command::Transfer),
                };
                self.lists.entry(this).or_default().push((origin(call), command));
            }
            ("RenderPass" | "ComputePass" | "RenderBundleEncoder", "drop") => {
                if let Some(Open { pass: Some((encoder, label, targets)), items, .. }) =
                    self.open.remove(&this)
                    && let Some(start) = items.first().map(|item| item.origin)
                {
                    let pass = Pass { id: this, label, targets, items, end: origin(call) };
                    self.lists.entry(encoder).or_default().push((start, Command::Pass(pass)));
                }
            }
            ("RenderPass", "execute_bundles") => {
                let open = self.open.get_mut(&this).context("the pass is invalid")?;
                open.items.push(Item {
                    origin: origin(call),
                    via: None,
                    does: Does::Note(Note::Other),
                });
                for bundle in input.list(Decoder::handle)? {
                    for mut item in self.bundles.get(&bundle).into_iter().flatten().cloned() {
                        if let Does::Work(work) = &mut item.does {
                            work.fixed = open.fixed;
                        }
                        open.items.push(Item { via: Some(call.index), ..item });
                    }
                }
                (open.pipeline, open.bound) = Default::default();
            }
            ("RenderPass" | "ComputePass" | "RenderBundleEncoder", _) => {
                let open = self.open.get_mut(&this).context("the pass is invalid")?;
                let does = open.follow(method, input, known, cx);
                let does = does.unwrap_or(Some(Does::Note(Note::Other)));
                open.items.extend(does.map(|does| Item { origin: origin(call), via: None, does }));
            }
            _ => {}
        }
        Ok(())
    }

    fn begin(&mut self, call: &Call<'_>, id: u64, label: Option<&str>, targets: Option<Targets>) {
        let items = vec![Item { origin: origin(call), via: None, does: Does::Note(Note::Other) }];
        let pass = Some((call.receiver, label.map(str::to_owned), targets));
        self.open.insert(id, Open { pass, items, ..Open::default() });
    }
}

impl Open {
    fn follow(
        &mut self,
        method: &str,
        input: &mut Decoder<'_>,
        known: &Catalog,
        cx: Context<'_>,
    ) -> Result<Option<Does>> {
        let slice = |buffer, input: &mut Decoder<'_>| -> Result<_> {
            let (offset, size) = (input.u64()?, input.option(Decoder::u64)?);
            let size = size.and_then(wgpu::BufferSize::new);
            Ok(Slice { buffer: known.buffers.get(buffer)?, offset, size })
        };
        match method {
            "set_pipeline" => {
                self.pipeline = None;
                self.pipeline = Some(known.pipelines.get(input.handle()?)?);
            }
            "set_bind_group" => {
                let (index, group) = (input.u32()?, input.option(Decoder::handle)?);
                let groups = &mut Rc::make_mut(&mut self.bound).groups;
                groups.remove(&index);
                if let Some(id) = group {
                    groups.insert(index, (known.groups.get(id)?, input.list(Decoder::u32)?));
                }
            }
            "set_vertex_buffer" => {
                let (slot, buffer) = (input.u32()?, input.option(Decoder::handle)?);
                let vertices = &mut Rc::make_mut(&mut self.bound).vertices;
                match buffer {
                    Some(buffer) => vertices.insert(slot, slice(buffer, input)?),
                    None => vertices.remove(&slot),
                };
            }
            "set_index_buffer" => {
                let (buffer, format) = (input.handle()?, read::index_format(input)?);
                Rc::make_mut(&mut self.bound).indices = Some((slice(buffer, input)?, format));
            }
            "set_immediates" => {
                let (start, data) = (input.u32()? as usize, input.bytes()?);
                let (all, end) =
                    (&mut Rc::make_mut(&mut self.bound).immediates, start + data.len());
                ensure!(end <= MOST_IMMEDIATES, "the immediates are too long");
                all.resize(end.max(all.len()), 0);
                all[start..end].copy_from_slice(data);
            }
            "set_viewport" => self.fixed.viewport = Some(crate::glue::array(input, Decoder::f32)?),
            "set_scissor_rect" => {
                self.fixed.scissor = Some(crate::glue::array(input, Decoder::u32)?)
            }
            "set_stencil_reference" => self.fixed.stencil_reference = input.u32()?,
            "set_blend_constant" => self.fixed.blend_constant = Some(read::color(input, cx)?),
            _ if method.contains("draw") || method.starts_with("dispatch") => {
                let pipeline = self.pipeline.clone().context("no pipeline is set")?;
                let (bound, launch) = (self.bound.clone(), launch(method, input, known, cx)?);
                return Ok(Some(Does::Work(Work { pipeline, bound, fixed: self.fixed, launch })));
            }
            _ => return Ok(note(method, input)?.map(Does::Note)),
        }
        Ok(None)
    }
}

fn note(method: &str, input: &mut Decoder<'_>) -> Result<Option<Note>> {
    Ok(match method {
        "push_debug_group" => Some(Note::Group(input.string()?.to_owned())),
        "pop_debug_group" => Some(Note::GroupEnd),
        "insert_debug_marker" => Some(Note::Marker(input.string()?.to_owned())),
        _ => None,
    })
}

fn launch(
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
        IndirectKind::Workgroups => Arguments::Workgroups(crate::glue::array(input, Decoder::u32)?),
        _ => Arguments::Draw {
            elements: read::range32(input, cx)?,
            base_vertex: (kind == IndirectKind::Indexed).then(|| input.i32()).transpose()?,
            instances: read::range32(input, cx)?,
        },
    }))
}

fn targets(desc: &wgpu::RenderPassDescriptor<'_>, known: &Catalog) -> Result<Targets> {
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

fn transfer(
    method: &str,
    input: &mut Decoder<'_>,
    known: &Catalog,
    cx: Context<'_>,
) -> Result<Option<Transfer>> {
    let place = |input: &mut Decoder<'_>| -> Result<_> {
        Ok((known.buffers.get(input.handle()?)?, input.u64()?))
    };
    let rows = |input: &mut Decoder<'_>| -> Result<_> {
        let rows = read::texel_copy_buffer_info(input, cx)?;
        Ok((known.buffers.of(rows.buffer)?, rows.layout))
    };
    let texels = |input: &mut Decoder<'_>| texel_place(input, known, cx);
    Ok(Some(match method {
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
            let set = cx.objects.query_set.get(input.handle()?)?.clone();
            Transfer::Queries(set, shared::range(input.u32()?, input.u32()?), place(input)?)
        }
        _ => return Ok(None),
    }))
}
