//! Encoders: copying from textures, building acceleration structures, and finishing a bundle.

use wgpu::custom::*;

use super::super::*;
use crate::calls;

impl CommandEncoderInterface for CommandEncoder {
    command_encoder_methods!();

    fn copy_texture_to_buffer(
        &self,
        source: wgpu::TexelCopyTextureInfo<'_>,
        destination: wgpu::TexelCopyBufferInfo<'_>,
        size: wgpu::Extent3d,
    ) {
        let _turn = self.tag.enter();
        calls::command_encoder_copy_texture_to_buffer(*self.tag, source, destination, size);
        let destination = real::texel_copy_buffer_info(&destination);
        with_real_source(&source, |it| {
            self.real.lock().copy_texture_to_buffer(it, destination, size)
        });
    }

    fn copy_texture_to_texture(
        &self,
        source: wgpu::TexelCopyTextureInfo<'_>,
        destination: wgpu::TexelCopyTextureInfo<'_>,
        size: wgpu::Extent3d,
    ) {
        let _turn = self.tag.enter();
        calls::command_encoder_copy_texture_to_texture(*self.tag, source, destination, size);
        let destination = real::texel_copy_texture_info(&destination);
        with_real_source(&source, |it| {
            self.real.lock().copy_texture_to_texture(it, destination, size)
        });
    }

    fn build_acceleration_structures<'a>(
        &self,
        blas: &mut dyn Iterator<Item = &'a wgpu::BlasBuildEntry<'a>>,
        tlas: &mut dyn Iterator<Item = &'a wgpu::Tlas>,
    ) {
        let (blas, tlas): (Vec<_>, Vec<_>) = (blas.collect(), tlas.collect());
        calls::command_encoder_build_acceleration_structures(*self.tag, &blas, &tlas);
        let blas: Vec<_> = blas.into_iter().map(real::blas_build_entry).collect();
        let tlas: Vec<_> = tlas.into_iter().map(with_real_instances).collect();
        self.real.lock().build_acceleration_structures(&blas, &tlas);
    }
}

/// Keeping a window's frames must not let the program copy from them too.
fn with_real_source(
    source: &wgpu::TexelCopyTextureInfo<'_>,
    copy: impl FnOnce(wgpu::TexelCopyTextureInfo<'_>),
) {
    let stand_in = source.texture.as_custom::<Texture>().and_then(|it| it.real.as_configured());
    let real = real::texel_copy_texture_info(source);
    copy(wgpu::TexelCopyTextureInfo { texture: stand_in.as_ref().unwrap_or(real.texture), ..real });
}

/// The real TLAS, holding the instances that the program put in its own.
fn with_real_instances(tlas: &wgpu::Tlas) -> wgpu::Tlas {
    let mut real = tlas.real().clone();
    for (position, instance) in glue::write::modified_instances(tlas).iter().enumerate() {
        real[position] = instance.clone().map(|mut instance| {
            if let Some(blas) = instance.blas_as_custom::<Blas>().map(|blas| blas.real.clone()) {
                instance.set_blas(&blas);
            }
            instance
        });
    }
    real
}

impl RenderBundleEncoderInterface for RenderBundleEncoder {
    render_bundle_encoder_methods!();

    fn finish(self, desc: &wgpu::RenderBundleDescriptor<'_>) -> DispatchRenderBundle {
        let tag = calls::render_bundle_encoder_finish(*self.tag, desc);
        RenderBundle::wrap(tag, self.real.finish(desc))
    }

    fn finish_boxed(
        self: Box<Self>,
        desc: &wgpu::RenderBundleDescriptor<'_>,
    ) -> DispatchRenderBundle {
        (*self).finish(desc)
    }
}
