//! Making buffers and textures so that they can be read, and reading one for `replay --save`.

use std::rc::Rc;

use apic_tools::anyhow::{Context as _, Result, bail, ensure};
use apic_tools::replay::Wanted;
use apic_tools::texels::Texels;
use apic_tools::{Call, Saved};
use wgpu::TextureUsages;

use super::contents::{Image, Reader, allow_reading_buffer, allow_reading_texture};
use super::{Gpu, Replayer, context};
use crate::read;

/// The object to save, and what its creation has told.
#[derive(Default)]
pub struct Saving {
    /// The object and what made it, which for a view is the texture.
    ids: [u64; 2],
    /// The pass that the replay stops in.
    within: u64,
    gpu: Option<Rc<Gpu>>,
    texture: Option<wgpu::Texture>,
    /// A buffer's recorded size. Copies need a multiple of four.
    size: u64,
    /// Where a view starts in its texture.
    first: Image,
}

impl Saving {
    pub fn of(wanted: &Wanted) -> Self {
        Self { ids: [wanted.id, wanted.maker], within: wanted.within, ..Self::default() }
    }
}

impl Replayer {
    /// If the call makes an object that will be read, makes it with the usage that reading takes.
    pub(super) fn make_readable(&mut self, call: &Call<'_>) -> Result<bool> {
        let is_all_readable = self.session.is_all_readable;
        let saving = self.session.saving.as_mut();
        let saving = |id| saving.filter(|it| it.ids.contains(&id));
        let input = &mut call.decoder();
        let gpu = || self.objects.device.get(call.receiver).map(|device| device.0.clone());
        match call.definition().name.as_str() {
            "Device.create_buffer" => {
                let mut desc = read::buffer_descriptor(input, context!(self))?;
                let id = input.handle()?;
                if let Some(saving) = saving(id) {
                    (saving.gpu, saving.size) = (Some(gpu()?), desc.size);
                    desc.size = desc.size.checked_next_multiple_of(4).unwrap_or(desc.size);
                } else if !is_all_readable {
                    return Ok(false);
                }
                allow_reading_buffer(&mut desc);
                self.objects.buffer.insert(id, gpu()?.device.create_buffer(&desc))?;
            }
            "Device.create_texture" => {
                let mut desc = read::texture_descriptor(input, context!(self))?;
                let id = input.handle()?;
                let saving = saving(id);
                if saving.is_some() {
                    desc.usage |= TextureUsages::TEXTURE_BINDING;
                } else if !is_all_readable {
                    return Ok(false);
                }
                allow_reading_texture(&mut desc);
                let texture = gpu()?.device.create_texture(&desc);
                if let Some(saving) = saving {
                    (saving.gpu, saving.texture) = (Some(gpu()?), Some(texture.clone()));
                }
                self.objects.texture.insert(id, texture)?;
            }
            "CommandEncoder.begin_render_pass" => return self.begin_storing(call),
            "Surface.get_current_texture" => {
                let id = input.handle()?;
                let Some(saving) = saving(id) else { return Ok(false) };
                let surface = self.objects.surface.get(call.receiver)?;
                let (device, texture) = surface.next_texture(TextureUsages::TEXTURE_BINDING)?;
                let mut gpus = self.objects.queue.iter().map(|(_, queue)| &queue.0);
                saving.gpu = gpus.find(|gpu| gpu.device == device).cloned();
                self.objects.texture.insert(id, texture)?;
            }
            "Texture.create_view" => {
                let desc = read::texture_view_descriptor(input, context!(self))?;
                if let Some(saving) = saving(input.handle()?) {
                    saving.first = Image::first_of(&desc);
                }
                return Ok(false);
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// The pass that the replay stops in has not ended, so it does not discard the wanted texture.
    fn begin_storing(&mut self, call: &Call<'_>) -> Result<bool> {
        let Some(Saving { within: within @ 1.., texture: Some(texture), .. }) =
            &self.session.saving
        else {
            return Ok(false);
        };
        let input = &mut call.decoder();
        let desc = read::render_pass_descriptor(input, context!(self))?;
        if input.handle()? != *within {
            return Ok(false);
        }
        let (mut colours, mut depth) =
            (desc.color_attachments.to_vec(), desc.depth_stencil_attachment.clone());
        for colour in colours.iter_mut().flatten().filter(|it| it.view.texture() == texture) {
            colour.ops.store = wgpu::StoreOp::Store;
        }
        if let Some(depth) = depth.as_mut().filter(|it| it.view.texture() == texture) {
            depth.depth_ops.iter_mut().for_each(|ops| ops.store = wgpu::StoreOp::Store);
            depth.stencil_ops.iter_mut().for_each(|ops| ops.store = wgpu::StoreOp::Store);
        }
        let desc = wgpu::RenderPassDescriptor {
            color_attachments: &colours,
            depth_stencil_attachment: depth,
            ..desc
        };
        let pass = self.encoders.command_encoder.get_mut(call.receiver)?.begin_render_pass(&desc);
        self.encoders.render_pass.insert(*within, pass.forget_lifetime()).map(|()| true)
    }

    pub(super) fn read_wanted(&self, wanted: &Wanted) -> Result<Saved> {
        let Some(Saving { gpu: Some(gpu), size, first, .. }) = &self.session.saving else {
            bail!("the replay did not make it");
        };
        let reader = Reader::new(&gpu.device, &gpu.queue);
        if let Ok(buffer) = self.objects.buffer.get(wanted.id) {
            ensure!(wanted.image == Default::default(), "a buffer has no layers, mips or aspects");
            // Whether it is mapped cannot be asked, so any error is thrown away.
            let _ = reader.checked(|| {
                buffer.unmap();
                Ok(())
            });
            return Ok(Saved { bytes: reader.buffer(buffer, 0..*size)?, ..Saved::default() });
        }
        let texture = match self.objects.texture_view.get(wanted.id) {
            Ok(view) => view.texture(),
            Err(_) => self.objects.texture.get(wanted.id)?,
        };
        let image = first.moved_by(&wanted.image)?;
        let texels = reader.texels(texture, image, None).map(Texels::mean);
        if !wanted.needs_bytes {
            return Ok(Saved { texels: texels?, ..Saved::default() });
        }
        let bytes = reader.bytes(texture, image)?;
        let bytes = bytes.context("wgpu does not give its bytes; save its values as npy or exr")?;
        Ok(Saved { bytes, image: None, texels: texels.ok().flatten() })
    }
}
