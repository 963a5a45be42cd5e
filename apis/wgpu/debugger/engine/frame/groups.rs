//! Makes the recorded views and bind groups again, for the bench's copies.

use std::rc::Rc;

use apic_tools::anyhow::{Context as _, Result};
use wgpu::BindingResource;

use super::{Bench, Built};
use crate::debugger::follow::*;
use crate::glue::contents::Reader;

impl Bench {
    pub(super) fn view(&mut self, view: &View) -> Result<wgpu::TextureView> {
        let texture = self.texture(&view.parts.resource)?;
        Ok(self
            .views
            .entry(view.name.id)
            .or_insert_with(|| texture.create_view(&view.desc))
            .clone())
    }

    pub(super) fn groups<'w>(
        &mut self,
        work: &'w Work,
        built: &Built,
    ) -> Result<Vec<(u32, wgpu::BindGroup, &'w [u32])>> {
        let mut groups = Vec::new();
        for (index, layout, bindings) in &built.groups {
            // An empty layout needs no group.
            let Some((group, offsets)) = work.bound.groups.get(index) else { continue };
            let key = (group.name.id, layout.clone());
            if !self.groups.contains_key(&key) {
                let made = self.group(&work.pipeline.gpu, group, layout, bindings)?;
                self.groups.insert(key.clone(), made);
            }
            groups.push((*index, self.groups[&key].clone(), &offsets[..]));
        }
        Ok(groups)
    }

    fn external(&mut self, gpu: &Reader, recorded: &External) -> Result<wgpu::ExternalTexture> {
        let planes = recorded.planes.iter().map(|it| self.view(it)).collect::<Result<Vec<_>>>()?;
        let desc = recorded.desc.map_label(|_| recorded.name.label.as_deref());
        Ok(gpu.device.create_external_texture(&desc, &Vec::from_iter(&planes)))
    }

    fn group(
        &mut self,
        gpu: &Reader,
        group: &Rc<Group>,
        layout: &wgpu::BindGroupLayout,
        bindings: &[u32],
    ) -> Result<wgpu::BindGroup> {
        let mut owned = Vec::new();
        for entry in group.entries.iter().filter(|entry| bindings.contains(&entry.binding)) {
            let (mut buffers, mut views, mut external) = (Vec::new(), Vec::new(), None);
            match &entry.bound {
                Bound::Buffers(slices) => {
                    for slice in slices {
                        buffers.push((self.buffer(&slice.buffer)?, slice.offset, slice.size));
                    }
                }
                Bound::Views(all) => {
                    views = all.iter().map(|it| self.view(it)).collect::<Result<_>>()?
                }
                Bound::External(recorded) => external = Some(self.external(gpu, recorded)?),
                _ => {}
            }
            owned.push((entry, buffers, views, external));
        }
        // wgpu takes arrays as slices of references, which must live somewhere.
        let lists = owned.iter().map(|(entry, buffers, views, external)| {
            let buffers = buffers.iter().map(|&(ref buffer, offset, size)| wgpu::BufferBinding {
                buffer,
                offset,
                size,
            });
            let samplers = match &entry.bound {
                Bound::Samplers(all) => all.iter().map(|it| &it.real).collect(),
                _ => Vec::new(),
            };
            let structures = Vec::from_iter(entry.bound.structures());
            (*entry, Vec::from_iter(buffers), Vec::from_iter(views), samplers, structures, external)
        });
        let lists: Vec<_> = lists.collect();
        let entries =
            lists.iter().map(|(entry, buffers, views, samplers, structures, external)| {
                let resource = match (&entry.bound, entry.is_array) {
                    (Bound::Buffers(_), true) => BindingResource::BufferArray(buffers),
                    (Bound::Buffers(_), false) => BindingResource::Buffer(buffers.first()?.clone()),
                    (Bound::Views(_), true) => BindingResource::TextureViewArray(views),
                    (Bound::Views(_), false) => BindingResource::TextureView(views.first()?),
                    (Bound::Samplers(_), true) => BindingResource::SamplerArray(samplers),
                    (Bound::Samplers(_), false) => BindingResource::Sampler(samplers.first()?),
                    (Bound::Structures(_), true) => {
                        BindingResource::AccelerationStructureArray(structures)
                    }
                    (Bound::Structures(_), false) => {
                        BindingResource::AccelerationStructure(structures.first()?)
                    }
                    (Bound::External(_), _) => BindingResource::ExternalTexture(external.as_ref()?),
                };
                Some(wgpu::BindGroupEntry { binding: entry.binding, resource })
            });
        let entries: &Vec<_> = &entries.collect::<Option<_>>().context("a binding is empty")?;
        let label = group.name.label.as_deref();
        Ok(gpu.device.create_bind_group(&wgpu::BindGroupDescriptor { label, layout, entries }))
    }
}
