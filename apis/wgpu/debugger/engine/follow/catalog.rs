//! Notes the descriptor of each object as the replay makes it.

use std::collections::HashMap;
use std::hash::Hash;
use std::rc::Rc;

use apic_record::Decoder;
use apic_tools::Call;
use apic_tools::anyhow::{Context as _, Result, ensure};
use serde_json::json;

use super::objects::*;
use super::pipelines::*;
use super::shaders::*;
use crate::glue::Context;
use crate::glue::contents::Reader;
use crate::read;

/// What is known of the live objects of one type. Those that wgpu refused to make are missing.
pub struct Table<H, T> {
    handles: HashMap<u64, H>,
    /// With a count, since a pipeline may give out one layout under several ids.
    known: HashMap<H, (Rc<T>, usize)>,
}

impl<H, T> Default for Table<H, T> {
    fn default() -> Self {
        Self { handles: HashMap::new(), known: HashMap::new() }
    }
}

impl<H: Clone + Eq + Hash, T> Table<H, T> {
    pub fn add(&mut self, id: u64, handle: &H, known: impl Into<Rc<T>>) {
        self.handles.insert(id, handle.clone());
        self.known.entry(handle.clone()).or_insert((known.into(), 0)).1 += 1;
    }

    pub fn of(&self, handle: &H) -> Result<Rc<T>> {
        self.known.get(handle).map(|known| known.0.clone()).context("an object is invalid")
    }

    pub fn get(&self, id: u64) -> Result<Rc<T>> {
        self.of(self.handles.get(&id).context("an object is invalid")?)
    }

    pub fn all(&self) -> impl Iterator<Item = &Rc<T>> {
        self.known.values().map(|known| &known.0)
    }

    fn forget(&mut self, id: u64) {
        if let Some(handle) = self.handles.remove(&id)
            && let Some((known, count)) = self.known.remove(&handle)
            && count > 1
        {
            self.known.insert(handle, (known, count - 1));
        }
    }
}

#[derive(Default)]
pub struct Catalog {
    /// By the id of a device, its queue, one of its encoders, or a surface that it draws to.
    pub gpus: HashMap<u64, Rc<Reader>>,
    surface_formats: HashMap<u64, Vec<wgpu::TextureFormat>>,
    pub buffers: Table<wgpu::Buffer, Resource>,
    pub textures: Table<wgpu::Texture, Resource>,
    pub views: Table<wgpu::TextureView, View>,
    externals: Table<wgpu::ExternalTexture, External>,
    /// By the id of a query set, how many bytes each of its queries resolves to.
    pub query_sizes: HashMap<u64, u64>,
    samplers: Table<wgpu::Sampler, Sampler>,
    pub groups: Table<wgpu::BindGroup, Group>,
    group_layouts: Table<wgpu::BindGroupLayout, GroupLayout>,
    pub layouts: Table<wgpu::PipelineLayout, Layout>,
    pub shaders: Table<wgpu::ShaderModule, Shader>,
    /// By id, as nothing but a call names one.
    pub pipelines: Table<u64, Pipeline>,
}

pub fn name(id: u64, ty: &'static str, label: Option<&str>) -> Name {
    Name { id, ty, label: label.filter(|label| !label.is_empty()).map(str::to_owned) }
}

impl Catalog {
    pub fn gpu(&self, id: u64) -> Result<Rc<Reader>> {
        self.gpus.get(&id).cloned().context("the device is unknown")
    }

    /// Follows a call that has been made, and that raised no error unless the replay is dry.
    pub fn follow(
        &mut self,
        call: &Call<'_>,
        ty: &str,
        method: &str,
        cx: Context<'_>,
    ) -> Result<()> {
        let (input, this, objects) = (&mut call.decoder(), call.receiver, cx.objects);
        match (ty, method) {
            ("Adapter", "request_device") => {
                read::device_descriptor(input, cx)?;
                let id = input.handle()?;
                let gpu = &objects.device.get(id)?.0;
                self.gpus.insert(id, Rc::new(Reader::new(&gpu.device, &gpu.queue)));
            }
            ("Device", "queue") => _ = self.gpus.insert(input.handle()?, self.gpu(this)?),
            ("Device", "create_command_encoder") => {
                read::command_encoder_descriptor(input, cx)?;
                self.gpus.insert(input.handle()?, self.gpu(this)?);
            }
            ("Surface", "configure") => {
                self.gpus.insert(this, self.gpu(input.handle()?)?);
                let formats = read::surface_configuration(input, cx)?.view_formats;
                self.surface_formats.insert(this, formats);
            }
            ("Surface", "get_current_texture") => {
                let id = input.handle()?;
                let (real, name) = (objects.texture.get(id)?, name(id, "Texture", None));
                let formats = self.surface_formats.get(&this).cloned().unwrap_or_default();
                let known =
                    self.resource(call, name, Real::Texture(real.clone()), formats, true)?;
                self.textures.add(id, real, known);
            }
            ("Device", "create_buffer") => {
                let (desc, id) = (read::buffer_descriptor(input, cx)?, input.handle()?);
                let (real, name) = (objects.buffer.get(id)?, name(id, "Buffer", desc.label));
                let is_source = desc.usage.contains(wgpu::BufferUsages::COPY_SRC);
                let known =
                    self.resource(call, name, Real::Buffer(real.clone()), vec![], is_source)?;
                self.buffers.add(id, real, known);
            }
            ("Device", "create_texture") => {
                let (desc, id) = (read::texture_descriptor(input, cx)?, input.handle()?);
                let (mips, layers) = (desc.mip_level_count, desc.size.depth_or_array_layers);
                ensure!(mips <= 32 && layers <= 1 << 16, "no device has such a texture");
                let (real, name) = (objects.texture.get(id)?, name(id, "Texture", desc.label));
                let is_source = desc.usage.contains(wgpu::TextureUsages::COPY_SRC);
                let (kept, formats) = (Real::Texture(real.clone()), desc.view_formats.to_vec());
                self.textures.add(id, real, self.resource(call, name, kept, formats, is_source)?);
            }
            ("Texture", "create_view") => {
                let (desc, id) = (read::texture_view_descriptor(input, cx)?, input.handle()?);
                let parts = Parts {
                    resource: self.textures.get(this)?,
                    mips: span(desc.base_mip_level, desc.mip_level_count),
                    layers: span(
                        desc.base_array_layer,
                        desc.array_layer_count.or_else(|| {
                            use wgpu::TextureViewDimension::{Cube, D2};
                            [(Some(D2), 1), (Some(Cube), 6)]
                                .iter()
                                .find(|it| it.0 == desc.dimension)
                                .map(|it| it.1)
                        }),
                    ),
                };
                let name = name(id, "TextureView", desc.label);
                let view = View { name, parts, desc: unlabelled(&desc) };
                self.views.add(id, objects.texture_view.get(id)?, view);
            }
            ("Device", "create_external_texture") => {
                let desc = read::external_texture_descriptor(input, cx)?;
                let planes = each(&input.list(Decoder::handle)?, |id| self.views.get(*id))?;
                let id = input.handle()?;
                let name = name(id, "ExternalTexture", desc.label);
                let external = External { name, desc: desc.map_label(|_| None), planes };
                self.externals.add(id, objects.external_texture.get(id)?, external);
            }
            ("Device", "create_query_set") => {
                let values = match read::query_set_descriptor(input, cx)?.ty {
                    wgpu::QueryType::PipelineStatistics(kinds) => kinds.bits().count_ones(),
                    _ => 1,
                };
                self.query_sizes.insert(input.handle()?, u64::from(values * wgpu::QUERY_SIZE));
            }
            ("Device", "create_sampler") => {
                let (desc, id) = (read::sampler_descriptor(input, cx)?, input.handle()?);
                let modes = [desc.address_mode_u, desc.address_mode_v, desc.address_mode_w];
                let settings = json!({
                    "address_modes": modes.map(|mode| format!("{mode:?}")),
                    "mag_filter": format!("{:?}", desc.mag_filter),
                    "min_filter": format!("{:?}", desc.min_filter),
                    "mipmap_filter": format!("{:?}", desc.mipmap_filter),
                    "compare": desc.compare.map(|compare| format!("{compare:?}")),
                });
                let (real, name) = (objects.sampler.get(id)?, name(id, "Sampler", desc.label));
                self.samplers.add(id, real, Sampler { name, real: real.clone(), settings });
            }
            ("Device", "create_bind_group") => {
                let (desc, id) = (read::bind_group_descriptor(input, cx)?, input.handle()?);
                let mut entries = each(desc.entries, |entry| self.entry(entry))?;
                entries.sort_by_key(|entry| entry.binding);
                let layout = self.group_layouts.of(desc.layout).ok();
                let group = Group { name: name(id, "BindGroup", desc.label), layout, entries };
                self.groups.add(id, objects.bind_group.get(id)?, group);
            }
            ("Device", "create_bind_group_layout") => {
                let (desc, id) = (read::bind_group_layout_descriptor(input, cx)?, input.handle()?);
                let (real, entries) = (objects.bind_group_layout.get(id)?, desc.entries.to_vec());
                self.group_layouts.add(id, real, GroupLayout { real: real.clone(), entries });
            }
            (_, "get_bind_group_layout") => {
                let (index, id, pipeline) =
                    (input.u32()?, input.handle()?, self.pipelines.get(this)?);
                let known = pipeline.layout.as_ref().and_then(|it| it.groups.get(index as usize));
                if let Some(Some(known)) = known {
                    self.group_layouts.add(id, objects.bind_group_layout.get(id)?, known.clone());
                }
            }
            ("Device", "create_pipeline_layout") => {
                let (desc, id) = (read::pipeline_layout_descriptor(input, cx)?, input.handle()?);
                let known = |real: &Option<_>| real.map(|it| self.group_layouts.of(it)).transpose();
                let (groups, real) =
                    (each(desc.bind_group_layouts, known)?, objects.pipeline_layout.get(id)?);
                let immediate_size = desc.immediate_size;
                self.layouts.add(id, real, Layout { real: real.clone(), groups, immediate_size });
            }
            ("Device", "create_shader_module") => {
                let desc = read::shader_module_descriptor(input, cx)?;
                read::shader_runtime_checks(input, cx)?;
                self.add_shader(input.handle()?, desc.label, Source::of(&desc.source), cx)?;
            }
            ("Device", "create_shader_module_passthrough") => {
                let desc = read::shader_module_descriptor_passthrough(input, cx)?;
                self.add_shader(input.handle()?, desc.label, Source::opaque(), cx)?;
            }
            (
                "Device",
                "create_compute_pipeline" | "create_render_pipeline" | "create_mesh_pipeline",
            ) => {
                let pipeline = self.pipeline(call, method, cx)?;
                let id = pipeline.name.id;
                self.pipelines.add(id, &id, pipeline);
            }
            _ => {}
        }
        Ok(())
    }

    pub fn forget(&mut self, ty: &str, id: u64) {
        match ty {
            "Device" | "Queue" | "CommandEncoder" | "Surface" => _ = self.gpus.remove(&id),
            "Buffer" => self.buffers.forget(id),
            "Texture" => self.textures.forget(id),
            "TextureView" => self.views.forget(id),
            "ExternalTexture" => self.externals.forget(id),
            "QuerySet" => _ = self.query_sizes.remove(&id),
            "Sampler" => self.samplers.forget(id),
            "BindGroup" => self.groups.forget(id),
            "BindGroupLayout" => self.group_layouts.forget(id),
            "PipelineLayout" => self.layouts.forget(id),
            "ShaderModule" => self.shaders.forget(id),
            "RenderPipeline" | "ComputePipeline" => self.pipelines.forget(id),
            _ => {}
        }
    }

    fn resource(
        &self,
        call: &Call<'_>,
        name: Name,
        real: Real,
        view_formats: Vec<wgpu::TextureFormat>,
        is_source: bool,
    ) -> Result<Resource> {
        let (gpu, (changed, kept, memory)) = (self.gpu(call.receiver)?, Default::default());
        Ok(Resource { name, gpu, real, view_formats, is_source, changed, kept, memory })
    }

    fn add_shader(
        &mut self,
        id: u64,
        label: Option<&str>,
        source: Source,
        cx: Context<'_>,
    ) -> Result<()> {
        let real = cx.objects.shader_module.get(id)?;
        self.shaders.add(
            id,
            real,
            Shader::new(name(id, "ShaderModule", label), real.clone(), source),
        );
        Ok(())
    }

    fn entry(&self, entry: &wgpu::BindGroupEntry<'_>) -> Result<Entry> {
        use wgpu::BindingResource as R;
        let slice = |it: &wgpu::BufferBinding<'_>| {
            Ok(Slice { buffer: self.buffers.of(it.buffer)?, offset: it.offset, size: it.size })
        };
        let (is_array, bound) = match &entry.resource {
            R::Buffer(one) => (false, Bound::Buffers(vec![slice(one)?])),
            R::BufferArray(all) => (true, Bound::Buffers(each(all, slice)?)),
            R::Sampler(one) => (false, Bound::Samplers(vec![self.samplers.of(one)?])),
            R::SamplerArray(all) => (true, Bound::Samplers(each(all, |it| self.samplers.of(it))?)),
            R::TextureView(one) => (false, Bound::Views(vec![self.views.of(one)?])),
            R::TextureViewArray(all) => (true, Bound::Views(each(all, |it| self.views.of(it))?)),
            R::AccelerationStructure(one) => (false, Bound::Structures(vec![(*one).clone()])),
            R::AccelerationStructureArray(all) => {
                (true, Bound::Structures(all.iter().map(|it| (*it).clone()).collect()))
            }
            R::ExternalTexture(one) => (false, Bound::External(self.externals.of(one)?)),
            _ => apic_tools::anyhow::bail!("the binding is of an unknown kind"),
        };
        Ok(Entry { binding: entry.binding, is_array, bound })
    }
}

fn each<T, U>(items: &[T], convert: impl FnMut(&T) -> Result<U>) -> Result<Vec<U>> {
    items.iter().map(convert).collect()
}

fn unlabelled(desc: &wgpu::TextureViewDescriptor<'_>) -> wgpu::TextureViewDescriptor<'static> {
    wgpu::TextureViewDescriptor {
        label: None,
        format: desc.format,
        dimension: desc.dimension,
        usage: desc.usage,
        aspect: desc.aspect,
        base_mip_level: desc.base_mip_level,
        mip_level_count: desc.mip_level_count,
        base_array_layer: desc.base_array_layer,
        array_layer_count: desc.array_layer_count,
        #[cfg(not(wgpu = "30"))]
        swizzle: desc.swizzle,
    }
}
