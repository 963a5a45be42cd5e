//! Gathers the calls on encoders, passes and bundles into commands.

use std::collections::HashMap;
use std::rc::Rc;

use apic_record::Decoder;
use apic_tools::Call;
use apic_tools::anyhow::{Context as _, Result, ensure};

use super::commands::*;
use super::decode::{command, launch, note, targets};
use super::{Catalog, Finished, Parts, Pipeline, Slice};
use crate::glue::{self, Context};
use crate::read;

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
    /// Open ray-tracing passes, each with the call that began it and what it may write.
    tracing: HashMap<u64, (Origin, Vec<Parts>)>,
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
            ("CommandEncoder", "begin_ray_tracing_pass") => {
                input.option(Decoder::string)?;
                self.tracing.insert(input.handle()?, (origin(call), Vec::new()));
            }
            ("RayTracingPass", "set_bind_group") => {
                let (_, written) = self.tracing.get_mut(&this).context("the pass is invalid")?;
                if let (_, Some(group)) = (input.u32()?, input.option(Decoder::handle)?) {
                    written.extend(known.groups.get(group)?.writable());
                }
            }
            ("RayTracingPass", "drop") => {
                let (start, written) = self.tracing.remove(&this).context("the pass is invalid")?;
                self.lists.entry(start.receiver).or_default().push((start, Command::Rays(written)));
            }
            ("CommandEncoder", _) => {
                let command = match note(method, input)? {
                    Some(note) => Command::Note(note),
                    None => command(method, input, known, cx).unwrap_or(Command::Note(Note::Other)),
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
            "set_viewport" => self.fixed.viewport = Some(glue::array(input, Decoder::f32)?),
            "set_scissor_rect" => self.fixed.scissor = Some(glue::array(input, Decoder::u32)?),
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
